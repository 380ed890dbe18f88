"""The ledgers' records, each with the commit that added it."""

import datetime
from typing import NamedTuple

from crewgate.gate.overview.skimming import skim
from crewgate.gate.signatures import check_signatures
from crewgate.records.decision import Decision
from crewgate.records.verdict import Verdict
from crewgate.repository.git import Repository
from crewgate.repository.ledger import DamagedRecord, Ledger

_DAMAGED = "it was edited or damaged, so it counts for nothing: `crewgate verify` tells more"


class Period(NamedTuple):
    """Both days are included. Days are UTC's, as in verdicts."""

    since: datetime.date
    until: datetime.date

    def holds(self, day: datetime.date) -> bool:
        return self.since <= day <= self.until


class Stored(NamedTuple):
    ledger: Ledger
    path: str
    commit: str
    time: int  # of the commit, in seconds
    position: int  # in its ledger


def day_of(time: int) -> datetime.date:
    return datetime.datetime.fromtimestamp(time, datetime.UTC).date()


class Records:
    def __init__(self, repository: Repository, ledgers: list[Ledger]) -> None:
        self.ledgers = ledgers
        added = (stored for ledger in ledgers for stored in _added(repository, ledger))
        self.stored = {(stored.ledger, stored.path): stored for stored in added}
        self.problems: dict[str, str] = {}
        self._signatures = {ledger: check_signatures(repository, ledger) for ledger in ledgers}
        self._verdicts: dict[Stored, Verdict] = {}

    def distinct(self) -> list[Stored]:
        """A record that several ledgers hold comes once."""
        found = {(path, ledger.entry(path)): one for (ledger, path), one in self.stored.items()}
        return [stored for (_, entry), stored in found.items() if entry]

    def verdict(self, stored: Stored) -> Verdict | None:
        """Without its dossier's long lists. None if it cannot be relied on."""
        ledger, path = stored.ledger, stored.path
        if stored not in self._verdicts:
            try:
                ledger.require_intact(path)
                self._verdicts[stored] = skim(ledger, path, ledger.content(path))[0]
            except DamagedRecord:
                self.problems[f"{ledger.name}:{path}"] = _DAMAGED
        return self._verdicts.get(stored)

    def decision(self, ledger: Ledger, path: str) -> Decision | None:
        try:
            return ledger.read_decision(path)
        except DamagedRecord:
            self.problems[f"{ledger.name}:{path}"] = _DAMAGED
            return None

    def signature(self, ledger: Ledger, path: str) -> str:
        signers, missing = self._signatures[ledger]
        if path in signers:
            return f"signed by {signers[path]}"
        return "not signed, though the policy requires it" if path in missing else "not signed"

    def lacks_signature(self, verdict: Stored) -> bool:
        """A verdict rests on its workflow's earlier records, so those must be signed too."""
        ledger, missing = verdict.ledger, self._signatures[verdict.ledger].missing
        folder = verdict.path.rpartition("/")[0]
        records = (
            self.stored.get((ledger, f"{folder}/{name}")) for name in ledger.children(folder)
        )
        unsigned = (stored for stored in records if stored and stored.path in missing)
        return any(stored.position <= verdict.position for stored in unsigned)


def _added(repository: Repository, ledger: Ledger) -> list[Stored]:
    """Oldest first."""
    flags = ("--reverse", "--first-parent", "--root", "--no-renames", "--no-show-signature", "-z")
    listing = ("--diff-filter=A", "--name-only", "--format=%x01%H %ct")
    log = repository.text("log", *flags, *listing, ledger.ref, "--", "verdicts/")
    found = []
    for position, entry in enumerate(log.split("\x01")[1:]):
        header, *paths = (part.strip("\n") for part in entry.split("\0"))
        commit, time = header.split()
        records = (path for path in paths if path.endswith(".yaml") and path.count("/") == 2)
        found += [Stored(ledger, path, commit, int(time), position) for path in records]
    return found
