"""Shows that a new test fails on the code as it was before the fix."""

import posixpath
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from crewgate.contracts.policy import Policy
from crewgate.errors import CrewgateError
from crewgate.orchestrator.order import Order
from crewgate.orchestrator.rework import COMMAND_NOT_FOUND, is_test
from crewgate.orchestrator.synthesis import Synthesis
from crewgate.records.dossier import CheckResult, PlannedTask
from crewgate.repository.changes import diff
from crewgate.repository.git import Repository
from crewgate.sandbox import Sandbox, SetupFailed

_TEST_NAME = re.compile(r"^acceptance-|test|spec|unit", re.IGNORECASE)
_TEST_COMMAND = re.compile(r"\b(\w*test|jest|mocha|rspec|phpunit|tox|nox)(\s|$)")


def require_reproducible(plan: list[PlannedTask], order: Order, policy: Policy) -> None:
    for task in plan:
        if not order.crew.tasks[task.task].must_fail:
            continue
        problem = f"the task {task.task} must deliver a test that fails"
        if task.advisory:
            fix = f"name {task.agent} as the `owner` of the tests, in a contract"
            raise CrewgateError(f"{problem}, and its agent may write none: {fix}")
        if not _commands(order, policy):
            fix = "add `checks` to contracts/pmo.yaml, or `acceptance` to the story"
            raise CrewgateError(f"{problem}, and no command runs tests: {fix}")


def _commands(order: Order, policy: Policy) -> dict[str, str]:
    numbered = enumerate(order.story.acceptance, 1)
    return {**{f"acceptance-{n}": command for n, command in numbered}, **policy.settings.checks}


@dataclass
class Reproduction:
    repository: Repository
    order: Order
    policy: Policy
    synthesis: Synthesis
    say: Callable[[str], None]
    sandbox: Sandbox

    def failure(self, unfixed: str, delivered: str, files: Sequence[str]) -> CheckResult | str:
        """The command that the tests among `files` make fail, or else why there is none."""
        # Tests alone: a new manifest would be installed before the judge had seen it.
        changes = diff(self.repository, unfixed, delivered)
        tests = [each for each in changes if each.path in files and is_test(each.path)]
        if not any(each.new for each in tests):
            return "No test file was delivered. Write a test that fails because of the bug."
        tree = self.synthesis.tree_with(unfixed, tests)
        trial = self.repository.write_commit(tree, [unfixed], "Try the test\n", "orchestrator")
        self.say("Running the checks without the new test, and then with it")
        names = [posixpath.basename(each.path) for each in tests]
        results = list(zip(self._results(unfixed), self._results(trial), strict=False))
        shown = [after for before, after in results if _is_new_failure(before, after, names)]
        # A linter may dislike the file too, and shows no bug.
        if proofs := [each for each in shown if _runs_tests(each)]:
            return proofs[0]
        if results and all(after.passed for _, after in results):
            return "The test passes without any fix. Write a test that fails because of the bug."
        return "The checks fail, and not as a run of the new test. Write a test that they run."

    def _results(self, commit: str) -> list[CheckResult]:
        commands = _commands(self.order, self.policy).items()
        try:
            return [self.sandbox.result(commit, name, command) for name, command in commands]
        except SetupFailed:
            return []


def _is_new_failure(before: CheckResult, after: CheckResult, names: list[str]) -> bool:
    if after.passed or after.exit_code in (None, COMMAND_NOT_FOUND):
        return False
    # A command that names the new file fails without it too, but in another way.
    named_before, named_after = (any(n in each.output for n in names) for each in (before, after))
    differs = not named_before or before.exit_code != after.exit_code
    return before.passed or (named_after and differs)


def _runs_tests(result: CheckResult) -> bool:
    return bool(_TEST_NAME.search(result.name) or _TEST_COMMAND.search(result.command))
