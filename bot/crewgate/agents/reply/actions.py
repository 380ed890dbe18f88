"""What a reply asks for."""

from dataclasses import dataclass, field, replace

from crewgate.records.dossier import Position
from crewgate.records.plan import Claim


class Refused(Exception):
    """A reply cannot be accepted. The message tells the model why, and what to do instead."""


@dataclass(frozen=True)
class Write:
    path: str
    text: str


@dataclass(frozen=True)
class Replace:
    path: str
    search: str  # an empty text means append
    replacement: str
    line: int | None = None  # for a diff's hunk, the line where it claims to start, or 0


@dataclass(frozen=True)
class Delete:
    path: str


Edit = Write | Replace | Delete


class Mismatch(Refused):
    """Some SEARCH texts do not match exactly once. The reply's other edits are valid."""

    def __init__(self, reason: str, right: list[Edit], wrong: list[Replace]) -> None:
        super().__init__(reason)
        self.right = right
        self.wrong = wrong


@dataclass
class Answer:
    edits: list[Edit] = field(default_factory=list)
    reads: list[str] = field(default_factory=list)
    searches: list[str] = field(default_factory=list)
    runs: list[str] = field(default_factory=list)
    assumptions: list[str] = field(default_factory=list)
    questions: list[str] = field(default_factory=list)
    claims: list[Claim] = field(default_factory=list)
    needs: list[Position] = field(default_factory=list)
    is_done: bool = False
    nothing_to_do: str | None = None  # the reason
    diagnosis: str = ""
    prose: str = ""  # the text around the files

    @property
    def looks_up(self) -> bool:
        return bool(self.reads or self.searches or self.runs)

    def after(self, earlier: "Answer") -> "Answer":
        """This answer, plus the remarks of an earlier one."""
        again = {claim.criterion for claim in self.claims}
        return replace(
            self,
            assumptions=list(dict.fromkeys([*earlier.assumptions, *self.assumptions])),
            questions=list(dict.fromkeys([*earlier.questions, *self.questions])),
            claims=[*(old for old in earlier.claims if old.criterion not in again), *self.claims],
            needs=[*(old for old in earlier.needs if old not in self.needs), *self.needs],
            diagnosis=self.diagnosis or earlier.diagnosis,
        )
