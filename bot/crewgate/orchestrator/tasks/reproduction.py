"""Shows that a new test fails on the code as it was before the fix."""

import posixpath
import re
from collections.abc import Sequence

from crewgate.analysis.files.roles import is_test_code
from crewgate.analysis.tools.explanation import explained
from crewgate.base.errors import CrewgateError
from crewgate.orchestrator.team.context import Run
from crewgate.records.dossier import COMMAND_NOT_FOUND, CheckResult, PlannedTask
from crewgate.repository.changes import diff
from crewgate.sandbox import SetupFailed

_WRITE_ONE = "Write a test that fails because of the bug."
_TEST_NAME = re.compile(r"^acceptance-|test|spec|unit", re.IGNORECASE)
_TEST_COMMAND = re.compile(r"\b(\w*test|jest|mocha|rspec|phpunit|tox|nox)(\s|$)")


class NotReproduced(Exception):
    """The message tells the agent why its test shows no bug."""


def require_reproducible(run: Run, plan: Sequence[PlannedTask]) -> None:
    for task in plan:
        if not run.crew.tasks[task.task].must_fail:
            continue
        problem = f"the task {task.task} must deliver a test that fails"
        if task.advisory:
            fix = f"name {task.agent} as the `owner` of the tests, in a contract"
            raise CrewgateError(f"{problem}, and its agent may write none: {fix}")
        if not _commands(run):
            fix = "add `checks` to contracts/pmo.yaml, or `acceptance` to the story"
            raise CrewgateError(f"{problem}, and no command runs tests: {fix}")


def _commands(run: Run) -> dict[str, str]:
    numbered = enumerate(run.config.story.acceptance, 1)
    every = {
        **{f"acceptance-{n}": command for n, command in numbered},
        **run.policy.settings.checks,
    }
    return {name: command for name, command in every.items() if not run.seal.is_named_in(command)}


def failing_check(run: Run, unfixed: str, delivered: str, files: Sequence[str]) -> CheckResult:
    """The command that the tests among `files` make fail. Raises NotReproduced."""
    # Copy only the tests: a new manifest would be installed before the judge had seen it.
    changes = diff(run.repository, unfixed, delivered)
    tests = [change for change in changes if change.path in files and is_test_code(change.path)]
    if not any(test.new for test in tests):
        raise NotReproduced(f"No test file was delivered. {_WRITE_ONE}")
    tree = run.synthesis.tree_with(unfixed, tests)
    trial = run.repository.write_commit(tree, [unfixed], "Try the test\n", "orchestrator")
    run.progress.say("Running the checks without the new test, and then with it")
    names = [posixpath.basename(test.path) for test in tests]
    results = list(zip(_results(run, unfixed), _results(run, trial), strict=False))
    for before, after in results:
        # A linter's failure on the new file does not show the bug.
        if _is_new_failure(before, after, names) and _runs_tests(after):
            return explained(after)
    if results and all(after.passed for _, after in results):
        raise NotReproduced(f"The test passes without any fix. {_WRITE_ONE}")
    raise NotReproduced(
        "The checks fail, and not as a run of the new test. Write a test that they run."
    )


def _results(run: Run, commit: str) -> list[CheckResult]:
    try:
        return [run.sandbox.result(commit, name, each) for name, each in _commands(run).items()]
    except SetupFailed:
        return []


def _is_new_failure(before: CheckResult, after: CheckResult, names: list[str]) -> bool:
    if after.passed or after.exit_code in (None, COMMAND_NOT_FOUND):
        return False
    # A command that names the new file also fails before it exists, with another exit code.
    named_before, named_after = (any(n in each.output for n in names) for each in (before, after))
    differs = not named_before or before.exit_code != after.exit_code
    return before.passed or (named_after and differs)


def _runs_tests(result: CheckResult) -> bool:
    return bool(_TEST_NAME.search(result.name) or _TEST_COMMAND.search(result.command))
