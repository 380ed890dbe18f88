"""Finds the commands that fail before a task, and must pass after it."""

import ast
import re
import shlex
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass

from crewgate.base.text import one_line
from crewgate.crews.examples import command_for, examples_in, script_of
from crewgate.orchestrator.team.assignments import assertion_in
from crewgate.orchestrator.team.context import Run
from crewgate.records.dossier import CheckResult
from crewgate.sandbox import SandboxCopy
from crewgate.sandbox.tracing import frames_in

_MEMORY = 4096  # megabytes for a candidate, unless the policy sets a cap
_RUNS_A_FILE = re.compile(r"python[\d.]* +(?:\./)?([\w./-]+\.py)")
_CANNOT_START = (126, 127)  # the shell's exit codes
_NO_TEST_RAN = (4, 5)  # pytest's
_SOURCE_PATH = re.compile(r"(?:\./)?([\w-][\w./-]*\.(?:py|[cm]?[jt]sx?|sh))(?:::.*)?")


@dataclass(frozen=True)
class Failure:
    results: Sequence[CheckResult]
    seconds: float  # the commands' total time
    examples: Sequence[int] = ()  # which of the story's examples these are

    @property
    def assertion(self) -> str:
        """The lines of the first output that say what went wrong."""
        first = self.results[0]
        return assertion_in(first.output) or f"a command that {first.outcome}"


@dataclass
class StartingCode:
    """The code before a task. Set-up comes from the base, since `start` has not been judged."""

    run: Run
    start: str  # the commit

    @property
    def checks(self) -> dict[str, str]:
        """Those of the policy that an agent may see."""
        checks = self.run.policy.settings.checks.items()
        return {name: command for name, command in checks if not self.run.seal.is_named_in(command)}

    @property
    def memory(self) -> int:
        return self.run.policy.settings.memory or _MEMORY

    def copy(
        self, changes: Mapping[str, str | None], commit: str | None = None
    ) -> AbstractContextManager[SandboxCopy]:
        base = self.run.journal.base
        return self.run.sandbox.copy_of(commit or self.start, changes, setup_of=base)

    def text(self, path: str, commit: str | None = None) -> str:
        """Empty if there is no such file."""
        tree = self.run.tree(self.run.seal.visible(commit or self.start))
        entry = tree.entry(path)
        return tree.read(entry).decode(errors="replace") if entry and entry.is_file else ""

    def changes_in(self, commit: str) -> dict[str, str]:
        paths = self.run.sandbox.changed(*map(self.run.seal.visible, (self.start, commit)))
        return {path: self.text(path, commit) for path in paths}

    def script_of(self, command: str) -> str | None:
        """The Python code that `python -c "…"` or `python repro.py` runs."""
        if not (file := _RUNS_A_FILE.fullmatch(command.strip())):
            return script_of(command)
        with suppress(SyntaxError, ValueError):
            body = ast.parse(self.text(file[1])).body
            match body[-1:]:
                case [ast.If(test=ast.Compare(left=ast.Name(id="__name__")), body=main)]:
                    body[-1:] = main
            return "\n".join(map(ast.unparse, body))
        return None

    def failure_of(self, commands: Sequence[str]) -> Failure | None:
        """Raises SetupFailed."""
        if not (commands := list(filter(self._has_its_files, dict.fromkeys(commands)))):
            return None
        results, seconds = self.timed("acceptance", commands)
        failing = [result for result in results if not result.passed and _has_run(result)]
        return Failure(failing, seconds) if failing else None

    def failure_in(self, story: str, runs_examples: bool) -> Failure | None:
        """The failure that the story's own examples show, if any. Raises SetupFailed."""
        if not (examples := examples_in(story, self.run.progress.say)):
            return None
        if not runs_examples:
            self.run.progress.say(
                "The story has an example. `run_examples: true` in pmo.yaml would run it"
            )
            return None
        results, seconds = self.timed("example", list(map(command_for, examples)))
        shown = {number: each for number, each in enumerate(results) if self._shows_a_bug(each)}
        return Failure(list(shown.values()), seconds, list(shown)) if shown else None

    def timed(self, name: str, commands: Sequence[str]) -> tuple[list[CheckResult], float]:
        results = [
            self.run.sandbox.result(self.start, name, command, self.run.journal.base)
            for command in commands
        ]
        return results, sum(self.run.sandbox.seconds.get(command, 0) for command in commands)

    def _has_its_files(self, command: str) -> bool:
        """Whether the files that the command names exist. If not, its failure shows no bug."""
        if self.run.seal.is_named_in(command):
            return False
        try:
            words = shlex.split(command)
        except ValueError:
            return True
        paths = (match[1] for match in map(_SOURCE_PATH.fullmatch, words) if match)
        return "cd" in words or all(map(self.run.tree(self.start).entry, paths))

    def _shows_a_bug(self, result: CheckResult) -> bool:
        last = one_line(result.output.strip().rpartition("\n")[2], 200)
        if result.passed:
            self.run.progress.say("An example in the story passes today, so it is no test of a fix")
        elif (
            result.exit_code is None
            or "AssertionError" in result.output
            or last.startswith("TypeError")
            or frames_in(result.output, self.run.tree(self.start).files())
        ):
            return True
        else:
            self.run.progress.say(
                f"An example in the story cannot run, so it is no test of a fix: {last}"
            )
        return False


def _has_run(result: CheckResult) -> bool:
    ran_no_test = "pytest" in result.command and result.exit_code in _NO_TEST_RAN
    return not ran_no_test and result.exit_code not in _CANNOT_START
