"""Runs the set-up and the checks on the base, before any model is called."""

from crewgate.analysis.packages.paths import is_manifest
from crewgate.analysis.secrets import redact
from crewgate.analysis.tools.failures import failures_in
from crewgate.base.errors import CrewgateError
from crewgate.base.text import listed, one_line
from crewgate.orchestrator.team.context import Run
from crewgate.records.baseline import is_about_the_change
from crewgate.records.dossier import CheckResult
from crewgate.sandbox import SetupFailed

_NO_TEST_COLLECTED = 5  # pytest's exit code, in a new project or where all tests are sealed


def check_base(run: Run) -> None:
    """Says what already fails. Raises CrewgateError if no check could ever run."""
    base = run.journal.base
    if not run.policy.settings.checks:
        return
    run.progress.say(f"Running the checks on the base, {base[:10]}")
    try:
        lines = _failing(run)
    except SetupFailed as failure:
        if any(map(is_manifest, run.tree(base).files())):
            raise CrewgateError(
                f"before any change, {failure}\nNo model was called. Mend this machine, or "
                "`setup` in contracts/pmo.yaml and commit it, then run again with --fresh"
            ) from None
        lines = ["The set-up fails on the base, which has no manifest yet: the crew must write one"]
    for line in lines:
        run.progress.say(line)


def failing_on_base(run: Run) -> list[str]:
    """A short line for each check that fails before any change. Agents may read them."""
    try:
        return _failing(run)
    except SetupFailed as failure:
        return [f"Before any change, {failure}"]


def _failing(run: Run) -> list[str]:
    results = [
        run.sandbox.result(run.journal.base, name, command)
        for name, command in run.policy.settings.checks.items()
        if not (run.seal.is_named_in(command) or is_about_the_change(command))
    ]
    return [_line(result) for result in results if result.exit_code not in (0, _NO_TEST_COLLECTED)]


def _line(result: CheckResult) -> str:
    last = result.output.strip().rpartition("\n")[2] if result.exit_code else ""
    what = listed(failures_in(result)) or last or f"it {result.outcome}"
    return one_line(redact(f"The check {result.name} already fails on the base: {what}"), 400)
