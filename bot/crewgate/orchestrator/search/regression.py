"""After a fix, turns what showed the bug into a test of the project's suite, with no model."""

import ast
import posixpath
import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from msgspec import structs

from crewgate.analysis.files.source import Source
from crewgate.analysis.mutation.targets import targets_in
from crewgate.analysis.tools.failures import failures_in
from crewgate.contracts.policy import Perimeter
from crewgate.crews.examples import assertion_that
from crewgate.orchestrator.search.failing import StartingCode
from crewgate.orchestrator.search.neighbours import Neighbours
from crewgate.orchestrator.team.context import Run
from crewgate.records.change import Snapshot
from crewgate.records.dossier import CheckResult, Delivery, Outcome, PlannedTask
from crewgate.sandbox import SetupFailed
from crewgate.sandbox.calls import CallProbe, Observed

_TEST_FILE = re.compile(r"(?:^|/)test_\w+\.py$")
_MUTANT_SECONDS = 30  # for each file
_LONGEST_VALUE = 300
_RUNS_A_COMMAND = """\
import subprocess
from pathlib import Path
root = Path(__file__).resolve().parents[{depth}]
assert subprocess.run(['bash', '-c', {command!r}], cwd=root, check=False).returncode == 0"""


def regression_test(run: Run, task: PlannedTask) -> Delivery | None:
    """The delivery of a `fromExample` task, or None if a model must write the test."""
    journal = run.journal
    is_fixed = any(each.search and each.task in task.dependencies for each in journal.merged)
    is_due = run.crew.tasks[task.task].from_example and is_fixed and not task.advisory
    # A plan's criteria each need a test of their own.
    if not is_due or journal.story_plan or journal.todo[task.task] or journal.files_of(task.task):
        return None
    try:
        return _delivery(StartingCode(run, journal.base), task)
    except SetupFailed:
        return None


def _delivery(base: StartingCode, task: PlannedTask) -> Delivery | None:
    run, start = base.run, base.run.journal.synthesis
    failure = base.failure_of(run.config.story.acceptance)
    failed = failure.results if failure else []
    commands = [each for each in failed if not _is_in_the_suite(base, each)]
    examples = run.config.story.failed_examples(run.journal.deliveries)
    done = task.ended(run.journal.round, Outcome.NOTHING_TO_DO)
    if not (examples or commands):
        return structs.replace(done, note="a test that shows the bug is there already")
    name = "test_" + re.sub(r"\W", "_", run.workflow, flags=re.ASCII).lower()
    path = _path(name, run.tree(start), run.perimeter(task.agent))
    # A test that started a test runner might start itself.
    if path is None or any(map(failures_in, commands)):
        return None
    scripts = [base.script_of(command.command) for command in commands]
    started = [_RUNS_A_COMMAND.format(depth=path.count("/"), command=c.command) for c in commands]
    inlined = [script or other for script, other in zip(scripts, started, strict=True)]
    pins = list(_pins(Neighbours(base, [*examples, *filter(None, scripts)]), start))
    suite = _suite(base)
    texts = (
        _text(name, [*examples, *own], kept, is_unittest="unittest" in suite)
        for own in (inlined, started)
        for kept in (pins, [])
    )
    text = next((t for t in dict.fromkeys(texts) if _shows(base, suite, name, {path: t})), None)
    if text is None:
        return None
    note = "what showed the bug, as a test"
    done = structs.replace(done, outcome=Outcome.DELIVERED, note=note, files=[path])
    tree = run.repository.write_tree(start, {path: run.repository.write_text(text)})
    return structs.replace(done, commit=run.synthesis.commit(tree, start, [done]))


def _is_in_the_suite(base: StartingCode, failed: CheckResult) -> bool:
    """Whether a check of the policy fails on the base for the same tests."""
    tests = set(failures_in(failed))
    checks = (base.timed(name, [command])[0][0] for name, command in base.checks.items())
    return any(
        check.command == failed.command or (tests and tests.issubset(failures_in(check)))
        for check in checks
    )


def _suite(base: StartingCode) -> str:
    proof = base.run.policy.settings.proof
    named = [base.checks.get(proof.check, "")] if proof else []
    runners = [check for check in base.checks.values() if "pytest" in check or "unittest" in check]
    return next(filter(None, [*named, *runners]), "python3 -m pytest -q")


def _path(name: str, tree: Snapshot, perimeter: Perimeter) -> str | None:
    """A new file in the folder that holds most of the agent's tests."""
    own = (path for path in tree.files() if _TEST_FILE.search(path) and path in perimeter)
    folders = Counter(map(posixpath.dirname, own))
    paths = (posixpath.join(each, f"{name}.py") for each, _ in folders.most_common())
    return next((path for path in paths if path in perimeter and not tree.entry(path)), None)


def _pins(neighbours: Neighbours, fixed: str) -> Iterator[str]:
    """Scripts that fail on the mutants of the fix that the example lets live.

    Each asserts a result that the old code gives too: nothing here has only the fix's word.
    """
    base = neighbours.code
    if not neighbours.before:
        return
    pairs = [
        (Source(path, base.text(path).encode()), Source(path, text.encode()))
        for path, text in base.changes_in(fixed).items()
        if text and path.endswith(".py")
    ]
    with base.copy({}, fixed) as copy:
        kept = {
            probe: result
            for probe, result in neighbours.after(copy).items()
            if result == neighbours.before[probe] and _can_be_written(result)
        }
        killers = []  # for each mutant
        for file in targets_in(pairs, ()):
            texts = [mutant.applied_to(file.text) for t in file.targets for mutant in t.mutants]
            for results in neighbours.under(copy, file.path, texts, _MUTANT_SECONDS).values():
                killers.append([p for p in kept if results.get(p, kept[p]) != kept[p]])
    while counts := Counter(probe for probes in killers for probe in probes):
        best = max(counts, key=lambda probe: (counts[probe], -len(probe.expression)))
        killers = [probes for probes in killers if best not in probes]
        yield _asserting(best, kept[best])


def _can_be_written(result: Observed) -> bool:
    has_object = "<" in result.text and result.kind != "str"  # its address differs in each run
    return not (result.raised or has_object) and len(result.text) <= _LONGEST_VALUE


def _asserting(probe: CallProbe, result: Observed) -> str:
    value = f"list({probe.expression})" if result.kind == "iterator" else probe.expression
    return f"{probe.setup}\n{assertion_that(ast.parse(value, mode='eval').body, result.text)}"


def _text(name: str, scripts: Sequence[str], pins: Sequence[str], is_unittest: bool) -> str:
    imports = dict.fromkeys(["import unittest"] if is_unittest else [])
    tests = []
    for stem, group in ((name, scripts), (f"{name}_keeps_another_result", pins)):
        for number, script in enumerate(group, 1):
            statements = ast.parse(script).body
            tops = [each for each in statements if isinstance(each, ast.Import | ast.ImportFrom)]
            imports |= dict.fromkeys(map(ast.unparse, tops))
            suffix = f"_{number}" if len(group) > 1 else ""
            test = ast.parse(f"def {stem}{suffix}({'self' * is_unittest}): pass").body[0]
            assert isinstance(test, ast.FunctionDef)
            test.body = [each for each in statements if each not in tops] or test.body
            tests.append(ast.unparse(test))
    if is_unittest:
        tests = [
            "class Regression(unittest.TestCase):\n" + textwrap.indent("\n\n".join(tests), " " * 4)
        ]
    return "\n\n\n".join(filter(None, ["\n".join(imports), *tests])) + "\n"


def _shows(base: StartingCode, suite: str, name: str, test: Mapping[str, str]) -> bool:
    """Whether the suite runs the test, which fails on the base and passes now."""

    def fails(commit: str) -> bool:
        with base.copy(test, commit) as copy:
            copy.variables["PYTEST_ADDOPTS"] = f"-k {name}"
            exit_code, output = copy.run(suite, base.run.sandbox.timeout)
        # A suite may fail for another reason, such as its coverage of so few tests.
        report = CheckResult(name=name, command=suite, exit_code=exit_code, output=output)
        return exit_code is None or (
            exit_code != 0 and name in "".join(failures_in(report) or output)
        )

    return not fails(base.run.journal.synthesis) and fails(base.start)
