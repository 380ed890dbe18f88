"""The dossier: all that the orchestrator hands to the PMO at a gate."""

from enum import StrEnum
from typing import Literal

from crewgate.records.base import Record

SETUP = "setup"


class CheckResult(Record):
    name: str
    command: str
    exit_code: int | None = None  # none: stopped at the timeout
    output: str = ""

    @property
    def passed(self) -> bool:
        return self.exit_code == 0

    @property
    def outcome(self) -> str:
        if self.exit_code is None:
            return "timed out"
        return "passed" if self.passed else f"failed with exit code {self.exit_code}"


class Evidence(Record):
    """What commands did on one exact tree."""

    tree: str
    sandbox: Literal["bubblewrap", "none"]
    setup: CheckResult | None = None
    checks: list[CheckResult] = []


class StoryReference(Record):
    title: str
    path: str
    digest: str
    acceptance: list[str] = []


class PlannedTask(Record):
    """Who builds what, behind which interfaces."""

    task: str
    agent: str
    description: str
    dependencies: list[str] = []
    modules: list[str] = []
    interfaces: list[str] = []
    advisory: bool = False


class Outcome(StrEnum):
    DELIVERED = "delivered"
    NOTHING_TO_DO = "nothing-to-do"
    FAILED = "failed"
    SKIPPED = "skipped"

    @property
    def finished(self) -> bool:
        return self in (Outcome.DELIVERED, Outcome.NOTHING_TO_DO)


class Delivery(Record):
    """How one task ended in one round."""

    task: str
    agent: str
    round: int
    outcome: Outcome
    note: str | None = None
    model: str | None = None
    commit: str | None = None
    files: list[str] = []
    assumptions: list[str] = []
    questions: list[str] = []
    prompt_tokens: int = 0
    reply_tokens: int = 0


class Position(Record):
    agent: str
    text: str


class Conflict(Record):
    """Something that the orchestrator may not settle."""

    kind: Literal["question", "merge"]
    positions: list[Position]
    paths: list[str] = []


class Concern(Record):
    path: str
    line: int
    text: str


class Review(Record):
    """A model's reading of a change against one rule."""

    agent: str
    module: str
    rule: str
    concerns: list[Concern] = []


class ExceptionRequest(Record):
    """Asks a human to waive the findings of a rule."""

    rule: str
    reason: str
    by: str


class Dossier(Record):
    run: str | None = None
    round: int | None = None
    start: str | None = None  # on a forge: the pull request's head that the crew started from
    story: StoryReference | None = None
    crew: str | None = None
    plan: list[PlannedTask] = []
    deliveries: list[Delivery] = []
    missing: list[str] = []  # planned tasks that no round finished
    conflicts: list[Conflict] = []
    reviews: list[Review] = []
    exceptions: list[ExceptionRequest] = []
    evidence: Evidence | None = None
