"""What landed on a branch in a period, and on whose word: the document of `crewgate report`."""

import datetime
from collections import Counter
from typing import Any

from crewgate.gate.audit.changes import OUTCOMES, landed_changes
from crewgate.gate.audit.figures import figures
from crewgate.gate.audit.records import Period, Records
from crewgate.gate.cases import today
from crewgate.gate.ledgers import all_ledgers
from crewgate.repository.git import GitError, Repository

__all__ = ["audit"]

FORMAT = 1


def audit(
    repository: Repository, branch: str, since: datetime.date, until: datetime.date
) -> dict[str, Any]:
    if repository.shallow_boundary:
        raise GitError(
            "this clone is shallow, so changes would be missing: `git fetch --unshallow`"
        )
    tip, period = repository.commit(branch), Period(since, until)
    records = Records(repository, all_ledgers(repository))
    changes = landed_changes(repository, tip, period, records)
    outcomes = Counter(change["outcome"] for change in changes)
    return {
        "format": FORMAT,
        "date": str(today()),
        "since": str(since),
        "until": str(until),
        "branch": branch,
        "tip": tip,
        "ledgers": [{"ledger": ledger.name, "tip": ledger.tip} for ledger in records.ledgers],
        "totals": {
            "changes": len(changes),
            "by_agents": sum(bool(change["agents"]) for change in changes),
            "by_outcome": {outcome: outcomes[outcome] for outcome in OUTCOMES},
        },
        "changes": changes,
        "figures": figures(records, period),
        "problems": [{"path": path, "message": text} for path, text in records.problems.items()],
    }
