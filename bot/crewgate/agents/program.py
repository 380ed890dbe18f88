"""Runs an outside program as an agent. Its perimeter is enforced only afterwards, by the judge."""

import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from crewgate.agents.prompt.builder import task_text
from crewgate.agents.prompt.relevance import named_in
from crewgate.agents.reply.parser import read_remarks
from crewgate.agents.task.assignment import Assignment, Work
from crewgate.agents.task.conversation import append_to_transcript
from crewgate.agents.task.workspace import Workspace
from crewgate.analysis.secrets import without_values
from crewgate.base.errors import CrewgateError
from crewgate.base.text import one_line, plain_output
from crewgate.llm.model import Halted
from crewgate.records.dossier import Outcome
from crewgate.repository.worktrees import Worktree
from crewgate.sandbox.environment import general_variables
from crewgate.sandbox.process import run_process

DEFAULT_SECONDS = 3600
_ALWAYS_PASSED = ("PATH", "HOME", "TMPDIR")
_PLACEHOLDER = re.compile(r"\{(task|task_file|model)\}")
# Kills the program's process group when our pipe to it closes, even if we are killed.
_WITH_WATCHDOG = (
    "exec 3<&0; { read -r _ <&3; kill -9 0; } >/dev/null 2>&1 & "
    'exec "$@" 3<&- <"$CREWGATE_TASK_FILE"'
)


def require_program(agent: str, program: str) -> None:
    if "/" not in program and not shutil.which(program):
        problem = f"the agent {agent} runs '{one_line(program, 100)}', which is not on PATH"
        raise CrewgateError(f"{problem}: install it, or correct its `command`")


@dataclass(frozen=True)
class Program:
    command: Sequence[str]
    model: str
    seconds: float  # the limit on the whole run
    silence: float  # the limit on time without output, in seconds
    check: Callable[[], None]  # raises Halted
    wrapper: Sequence[str] = ()  # goes before the command
    variables: Sequence[str] = ()  # the names of those that its crew passes on

    def work(self, job: Assignment, worktree: Worktree, audit: Path) -> Work:
        task = task_text(job)
        append_to_transcript(audit, "Task", task)
        with worktree.lent_to(job.agent) as files:
            output, fault = self._run(job, task, worktree.folder)
        append_to_transcript(audit, "Output", output)
        if fault:
            note = f"{one_line(self.command[0], 100)} {fault}"
            note += f": {one_line(output[-400:])}" if output.strip() else ""
            return Work(Outcome.DEGRADED if files else Outcome.FAILED, files, note)
        if job.perimeter.is_advisory and output.strip() and not files:
            report = job.output.path if job.output else job.report_path
            files = Workspace(worktree.folder, (), job.perimeter).land({report: output})
        own = (line for line in output.split("\n") if line.partition(":")[2].strip() not in task)
        said = read_remarks("\n".join(own))
        if files:
            return Work.of(said, Outcome.DELIVERED, files)
        outcome = Outcome.FAILED if said.questions else Outcome.NOTHING_TO_DO
        return Work.of(said, outcome, note="the program changed no file")

    def _run(self, job: Assignment, task: str, folder: Path) -> tuple[str, str | None]:
        """Runs the program. Returns its output and, if it failed, why."""
        faults: list[str] = []
        named = {name: os.environ[name] for name in self.variables if name in os.environ}

        def must_stop(silent_for: float) -> bool:
            try:
                self.check()
            except Halted as halt:
                faults.append(f"was stopped, as {halt}")
            if silent_for > self.silence:
                faults.append(f"was stopped, silent for {self.silence:g} s (see --timeout)")
            return bool(faults)

        with tempfile.NamedTemporaryFile("w", encoding="utf-8", suffix=".md") as task_file:
            print(task, file=task_file, flush=True)
            command = list(self._filled(job, task, task_file.name))
            variables = named | _environment(job, folder, task_file.name)
            arguments = ["/bin/sh", "-c", _WITH_WATCHDOG, "sh", *self.wrapper, *command]
            try:
                done = run_process(arguments, folder, variables, self.seconds, must_stop)
            except (OSError, ValueError) as error:
                return "", f"could not start ({error}); for a long task, use {{task_file}}"
        if done.exit_code is None:
            faults.append(f"was stopped after {self.seconds:g} s (see maxTotalDurationSeconds)")
        elif done.exit_code:
            faults.append(f"failed with exit code {done.exit_code}")
        return without_values(plain_output(done.output), named), next(iter(faults), None)

    def _filled(self, job: Assignment, task: str, task_file: str) -> Iterator[str]:
        values = {"task": task, "task_file": task_file, "model": self.model}
        for word in self.command:
            if word == "{files}":
                named = named_in(f"{job.description}\n{job.story}", job.files)
                own = (
                    path
                    for path in dict.fromkeys([*named, *job.earlier.delivered])
                    if path in job.perimeter
                )
                yield from (f"./{path}" if path.startswith("-") else path for path in own)
            else:
                yield _PLACEHOLDER.sub(lambda found: values[found[1]], word)


def _environment(job: Assignment, folder: Path, task_file: str) -> dict[str, str]:
    inherited = {name: os.environ[name] for name in _ALWAYS_PASSED if name in os.environ}
    return (
        general_variables()
        | inherited
        | {
            "CREWGATE_TASK_FILE": task_file,
            "CREWGATE_WORKFLOW": job.workflow,
            "CREWGATE_AGENT": job.agent,
            "CREWGATE_ROUND": str(job.round),
            "GIT_CEILING_DIRECTORIES": str(folder.parent),
            "PWD": str(folder),
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTHONUNBUFFERED": "1",  # buffered output would trip the limit on silence
        }
    )
