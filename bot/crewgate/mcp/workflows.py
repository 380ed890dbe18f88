"""The workflows that a client directs. Their state is in their journals, not in this process."""

import sys
import threading
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial

from pydantic import BaseModel, ValidationError

from crewgate.base.errors import CrewgateError
from crewgate.base.files import write_file
from crewgate.base.text import one_line
from crewgate.crews import Story, find_crew
from crewgate.gate.cases import named
from crewgate.llm.model import Connection
from crewgate.orchestrator.external import DirectedRun, TaskRequest
from crewgate.orchestrator.run import planned_run
from crewgate.orchestrator.state.config import RunConfig, configure_run
from crewgate.orchestrator.state.folder import RunFolder
from crewgate.orchestrator.tasks.attempts import TaskRun
from crewgate.records.dossier import Delivery, PlannedTask
from crewgate.repository.git import Repository
from crewgate.repository.snapshots import CommitSnapshot

_LINES_KEPT = 20


class WorkflowInputs(BaseModel):
    story: Story
    crew: str | None
    inputs: dict[str, str]
    model: str | None
    crew_commit: str  # a crew may run programs, so only a committed one counts


class ProgressLog:
    """A run's progress, for whoever polls."""

    def __init__(self) -> None:
        self.lines: deque[str] = deque(maxlen=_LINES_KEPT)
        self.latest = ""

    def say(self, message: str) -> None:
        self.latest = one_line(message, 500)
        self.lines.append(self.latest)
        print(self.latest, file=sys.stderr, flush=True)

    def warn(self, message: str) -> None:
        self.say(f"warning: {message}")

    def download(self, label: str, done: int, total: int) -> None:
        self.latest = f"{one_line(label)}: {done} of {total}"

    def started(self, task: PlannedTask, round: int) -> None:
        self.say(f"{task.agent} starts {task.task}")

    def tokens(self, task: PlannedTask, count: int, per_second: float) -> None:
        self.latest = f"{task.agent} has written {count} tokens of {task.task}"

    def ended(self, delivery: Delivery) -> None:
        self.say(f"{delivery.task}: {delivery.outcome}")


class Workflow:
    """One workflow. Its run is locked only during a call, or while an agent is at work."""

    def __init__(self, repository: Repository, name: str, connection: Connection) -> None:
        self.log = ProgressLog()
        # By task: errors of the environment, such as a dead server.
        self.faults: dict[str, str] = {}
        self.idle = threading.Event()
        self.idle.set()
        self._repository = repository
        self._name = named(name, "workflow id")
        self._folder = RunFolder(repository, name)
        self._connection = connection
        self._lock = threading.RLock()
        self._cleanup = ExitStack()
        self._directed: DirectedRun | None = None

    @contextmanager
    def opened(self, inputs: WorkflowInputs, fresh: bool) -> Iterator[DirectedRun]:
        """As `crewgate run` does, it resumes an earlier run unless its inputs have changed."""
        with self._lock:
            if self._directed:
                raise CrewgateError(
                    f"{self._name} is open, with agents at work: collect deliveries"
                )
            self._open(replace(self._config(inputs), fresh=fresh))
            with self.directed() as directed:
                write_file(self._folder.inputs, inputs.model_dump_json())
                directed.run.synthesis.save()
                yield directed

    @contextmanager
    def directed(self) -> Iterator[DirectedRun]:
        with self._lock:
            directed = self._directed or self._open(self._saved_config())
            try:
                yield directed
            finally:
                if not directed.at_work:
                    self._directed = None
                    self._cleanup.close()
                    self.idle.set()

    def assign(self, request: TaskRequest) -> bool:
        """Assigns a task. Returns whether an agent started on it."""
        with self.directed() as directed:
            if (started := directed.assign(request)) is None:
                return False
            self.faults.pop(request.task, None)
            self.idle.clear()
            [task] = (each for each in directed.at_work.values() if each.task == request.task)
        started[0].add_done_callback(partial(self._on_end, task, started[1]))
        return True

    def _on_end(self, task: PlannedTask, task_run: TaskRun, ended: Future[Delivery]) -> None:
        with self.directed() as directed:
            del directed.at_work[task.agent]
            try:
                directed.hold(ended.result(), task_run)
            except Exception as error:  # in a background thread: keep it for the client's next call
                self.faults[task.task] = f"{one_line(str(error), 500)}. Assign the task again"

    def _open(self, config: RunConfig) -> DirectedRun:
        run = self._cleanup.enter_context(planned_run(self._repository, config, self.log))
        self._directed = DirectedRun(run, config.crew)
        return self._directed

    def _config(self, inputs: WorkflowInputs) -> RunConfig:
        tree, say = CommitSnapshot(self._repository, inputs.crew_commit), self.log.say
        crew = find_crew(tree, inputs.crew or inputs.story.crew, say)
        config = configure_run(
            inputs.story,
            crew,
            inputs.inputs,
            say,
            model=inputs.model,
            connection=self._connection,
        )
        return replace(config, is_directed=True)

    def _saved_config(self) -> RunConfig:
        journal = self._folder.load_journal()
        try:
            config = self._config(
                WorkflowInputs.model_validate_json(self._folder.inputs.read_bytes())
            )
        except (FileNotFoundError, ValidationError):
            config = None
        if not (journal and config and config.key == journal.key):
            raise CrewgateError(f"{self._name} is not open here: call open_workflow first")
        return replace(config, start=journal.base, model=journal.model)
