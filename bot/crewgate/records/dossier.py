"""The dossier: all that the orchestrator hands to the PMO at a gate."""

from collections.abc import Callable
from enum import StrEnum
from typing import Literal

from msgspec import structs

from crewgate.records.base import Record
from crewgate.records.cost import Cost
from crewgate.records.old_tests import OldTests
from crewgate.records.plan import Claim, StoryPlan, TriedTest
from crewgate.records.proof import Proof
from crewgate.records.search import Search

SETUP = "setup"
COMMAND_NOT_FOUND = 127  # the exit code of a shell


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


SandboxKind = Literal["bubblewrap", "landlock", "seatbelt", "none"]


class Evidence(Record):
    """What commands did on one exact tree."""

    tree: str
    sandbox: SandboxKind
    file: str | None = None  # that it was read from, if crewgate did not run the commands
    setup: CheckResult | None = None
    checks: list[CheckResult] = []
    # The story's acceptance commands without the change, or else the set-up that failed there.
    on_base: list[CheckResult] | None = None
    before: list[CheckResult] | None = None  # the set-up or checks that failed, run on the base
    proof: Proof | None = None
    old_tests: list[OldTests] | None = None  # for each check that may run them
    tests: list[TriedTest] | None = None  # those that are cited as proof of a story's criteria

    @property
    def origin(self) -> str:
        if self.file:
            return f"read from the file {self.file}"
        return f"collected {'with no sandbox' if self.sandbox == 'none' else f'in {self.sandbox}'}"

    def with_results(self, change: Callable[[CheckResult], CheckResult]) -> "Evidence":
        lists = {"checks": self.checks, "on_base": self.on_base, "before": self.before}
        changed = {key: results and list(map(change, results)) for key, results in lists.items()}
        return structs.replace(self, setup=self.setup and change(self.setup), **changed)

    def before_change(self, name: str) -> CheckResult | None:
        return next((result for result in self.before or () if result.name == name), None)


class StatusResult(Record):
    """What the project's own CI said of a commit, when the forge was asked."""

    status: str  # its name
    commit: str
    tree: str  # the judged one, for which it was read
    state: str  # "success", "pending", "missing", or the forge's word for any other end
    url: str | None = None
    predates_base: bool | None = None  # it started before a commit of the base that the head lacks

    @property
    def passed(self) -> bool:
        return self.state == "success"

    @property
    def is_pending(self) -> bool:
        return self.state in ("pending", "missing")


class StoryReference(Record):
    title: str
    path: str
    digest: str
    acceptance: list[str] = []
    paths: list[str] | None = None  # that it narrows every perimeter to
    bullets: list[str] | None = None  # each asks for something


BY_PROGRAM = "program"  # in `assigned_by`


class PlannedTask(Record):
    """Who builds what, behind which interfaces."""

    task: str
    agent: str
    description: str
    dependencies: list[str] = []
    modules: list[str] = []
    interfaces: list[str] = []
    advisory: bool = False
    assigned_by: str | None = None  # none: the crew's file
    steps: list[str] = []  # with `planning`

    def ended(self, round: int, outcome: "Outcome", note: str | None = None) -> "Delivery":
        """With no work from its agent."""
        return Delivery(task=self.task, agent=self.agent, round=round, outcome=outcome, note=note)


class Outcome(StrEnum):
    DELIVERED = "delivered"
    NOTHING_TO_DO = "nothing-to-do"
    FAILED = "failed"
    SKIPPED = "skipped"
    DEGRADED = "degraded"  # cut short; its partial work is delivered
    WAITING = "waiting"  # for a human's input

    @property
    def finished(self) -> bool:
        return self in (Outcome.DELIVERED, Outcome.NOTHING_TO_DO)


class Exchange(Record):
    """Words about a task that passed through the orchestrator."""

    kind: Literal["answer", "ballot", "review", "retry", "delegation"]
    agent: str
    text: str


class Position(Record):
    agent: str
    text: str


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
    handed: list[str] = []  # the tasks whose work it was given
    exchanges: list[Exchange] = []
    states: list[str] | None = None  # under a circuit breaker: those that it went through
    failing: CheckResult | None = None  # with `mustFail`: its tests, run without the fix
    search: Search | None = None  # for the fix of a bug
    diagnosis: str | None = None  # the cause that the agent found, for the tasks that follow
    left_out: bool | None = None  # its `when` did not hold, so no model was called
    claims: list[Claim] | None = None
    needs: list[Position] | None = None  # what it asks of each other owner


class Conflict(Record):
    """Something that the orchestrator may not settle."""

    kind: Literal["question", "merge", "dispute", "input"]
    positions: list[Position]  # the first is that of the agent who would redo the work
    paths: list[str] = []
    task: str | None = None
    key: str | None = None  # of an input: the one call of a tool that waits for approval


class TaskResult(Record):
    """Of a task that was done on another machine."""

    delivery: Delivery
    costs: list[Cost] = []
    dispute: Conflict | None = None  # such as a call of a tool that waits for approval


class Objection(Record):
    """One agent's case against a line that another wrote, and what came of it."""

    agent: str
    path: str
    line: int
    code: str
    text: str
    outcome: Literal["unfounded", "discounted", "open", "mended", "withdrawn", "disputed"]
    owner: str | None = None
    task: str | None = None
    answer: str | None = None  # the owner's
    rejoinder: str | None = None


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
    story_plan: StoryPlan | None = None
    plan: list[PlannedTask] = []
    deliveries: list[Delivery] = []
    missing: list[str] = []  # planned tasks that no round finished
    undelivered: list[str] | None = None  # on a forge: the stories that no crew has worked on
    conflicts: list[Conflict] = []
    objections: list[Objection] = []
    reviews: list[Review] = []
    exceptions: list[ExceptionRequest] = []
    evidence: Evidence | None = None
    statuses: list[StatusResult] | None = None
    costs: list[Cost] | None = None  # by agent, since the run began
