"""Finds the commands that fail before a task, and must pass after it."""

import re
import shlex
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from crewgate.analysis.localization.traces import frames_in
from crewgate.crews.examples import command_for, examples_in
from crewgate.crews.story import Story
from crewgate.records.change import Snapshot
from crewgate.records.dossier import CheckResult
from crewgate.sandbox import Sandbox
from crewgate.text import one_line

_NO_TEST_RAN = (4, 5, 126, 127)  # pytest's exit codes for that, and the shell's
_SOURCE_PATH = re.compile(r"(?:\./)?([\w-][\w./-]*\.(?:py|[cm]?[jt]sx?|sh))(?:::.*)?")


@dataclass(frozen=True)
class Failure:
    results: Sequence[CheckResult]
    seconds: float  # that they took together
    examples: Sequence[int] = ()  # which of the story's examples these are


@dataclass
class Baseline:
    """The code as a task finds it. Its set-up is the base's, as nobody has judged `start`."""

    sandbox: Sandbox
    base: str
    start: str
    tree: Snapshot  # of `start`
    say: Callable[[str], None]

    def failure(self, story: Story, handed: Sequence[str], runs_examples: bool) -> Failure | None:
        """`handed` holds the commands that an earlier task made fail. Raises SetupFailed."""
        commands = [each for each in (*handed, *story.acceptance) if self._has_its_files(each)]
        examples = examples_in(story.text) if story.is_bug_report and not story.acceptance else []
        if examples and not runs_examples and not handed:
            self.say("The story has an example. `run_examples: true` in pmo.yaml would run it")
        if not commands and not (examples and runs_examples):
            return None
        with self.sandbox.copy_of(self.start, setup_of=self.base):
            started = time.monotonic()  # after the set-up
        if commands:
            results = (self.result("acceptance", each) for each in dict.fromkeys(commands))
            failing = [each for each in results if each.exit_code not in (0, *_NO_TEST_RAN)]
            return Failure(failing, time.monotonic() - started) if failing else None
        shown = {
            number: result
            for number, script in enumerate(examples)
            if self._shows_a_bug(result := self.result("example", command_for(script)))
        }
        seconds = time.monotonic() - started
        return Failure(list(shown.values()), seconds, list(shown)) if shown else None

    def result(self, name: str, command: str) -> CheckResult:
        if self.start == self.base:
            return self.sandbox.result(self.base, name, command)
        with self.sandbox.copy_of(self.start, setup_of=self.base) as copy:
            exit_code, output = copy.run(command, self.sandbox.timeout)
        return CheckResult(name=name, command=command, exit_code=exit_code, output=output)

    def _has_its_files(self, command: str) -> bool:
        """A test that another task has yet to write fails too, and shows nothing."""
        try:
            words = shlex.split(command)
        except ValueError:
            return True
        paths = (match[1] for match in map(_SOURCE_PATH.fullmatch, words) if match)
        return "cd" in words or all(map(self.tree.entry, paths))

    def _shows_a_bug(self, result: CheckResult) -> bool:
        last = one_line(result.output.strip().rpartition("\n")[2], 200)
        if result.passed:
            self.say("An example in the story passes today, so it is no test of a fix")
        elif result.exit_code is None or "AssertionError" in result.output:
            return True
        elif last.startswith("TypeError") or frames_in(result.output, self.tree.files()):
            return True
        else:
            self.say(f"An example in the story cannot run, so it is no test of a fix: {last}")
        return False
