"""What `crewgate verify` found."""

from typing import Literal

from crewgate.records.base import Record

Kind = Literal["edited", "removed", "reordered", "inserted", "damaged", "wrong", "unsigned"]


class Fault(Record):
    path: str
    kind: Kind  # wrong: it does not follow from its inputs
    message: str


class Unreplayed(Record):
    """No fault: this clone, or this crewgate, cannot judge it again."""

    path: str
    why: str


class LedgerReport(Record):
    ledger: str
    tip: str
    verdicts: int
    decisions: int
    replayed: int
    signed: dict[str, int]  # by signer, how many records
    unsigned: int
    faults: list[Fault]
    not_replayable: list[Unreplayed]


class Report(Record):
    sound: bool
    ledgers: list[LedgerReport]
    copies: list[Fault]  # of the files under `verdicts/` in HEAD
