"""One workflow may be in several ledgers: the clone's own, and its copies of the remotes'."""

from crewgate.gate.ledgers import is_remote
from crewgate.gate.overview.summaries import Summary
from crewgate.repository.ledger import Ledger

Copy = tuple[Ledger, Summary]


def distinct_histories(copies: list[Copy]) -> list[Copy]:
    """The one that counts comes first. A copy that is merely behind another is left out."""
    if len(copies) == 1:
        return copies
    kept: list[Copy] = []
    for copy in sorted(copies, key=_rank, reverse=True):
        if not any(_records(copy) <= _records(other) for other in kept):
            kept.append(copy)
    return kept


def is_forges(ledger: Ledger, pull_request: int | None) -> bool:
    """Only the forge's own decisions count for a pull request, whatever a clone records."""
    return is_remote(ledger) and pull_request is not None


def _rank(copy: Copy) -> tuple[object, ...]:
    ledger, summary = copy
    on_forge = is_forges(ledger, (summary["subject"] or {}).get("pull_request"))
    # A damaged record has no date, and must not be hidden behind an older copy.
    day = summary["date"] or "9999"
    return on_forge, day, summary["verdicts"] + len(summary["decisions"]), not is_remote(ledger)


def _records(copy: Copy) -> set[tuple[str, str]]:
    ledger, summary = copy
    children = ledger.children(f"verdicts/{summary['workflow']}")
    return {(name, entry.oid) for name, entry in children.items()}
