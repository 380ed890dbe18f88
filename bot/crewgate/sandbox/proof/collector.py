"""Collects the three facts of a proof, the cheapest first."""

import math
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from msgspec import structs

from crewgate.analysis import Facts
from crewgate.analysis.files.model import Test, Unreadable
from crewgate.analysis.files.roles import is_product, is_test_code
from crewgate.analysis.files.source import Source
from crewgate.analysis.mutation.targets import TargetFile, targets_in
from crewgate.base.text import one_line
from crewgate.records.change import Snapshot
from crewgate.records.proof import MeasuredFile, NewTest, Proof, ProofRequest
from crewgate.sandbox.proof.facts import file_of
from crewgate.sandbox.proof.mutating import Mutator
from crewgate.sandbox.proof.runner import HarnessFailure, SuiteRun, SuiteRunner
from crewgate.sandbox.proof.steadiness import Clock
from crewgate.sandbox.proof.suite import SuiteCommand, source_of
from crewgate.sandbox.session import SetupFailed
from crewgate.sandbox.workspace import SandboxCopy

_LEAST_SECONDS, _TIMES_THE_SUITE = 60, 3
_SECONDS_A_STATEMENT, _MOST_FOR_STATEMENTS = 3, 600
_MOST_NAMES = 20


@dataclass(frozen=True)
class Material:
    files: list[TargetFile]  # those whose code changes
    test_files: list[str]
    new_tests: list[NewTest]


def read_material(
    before: Snapshot, after: Snapshot, changed: Iterable[str], measured: Iterable[str]
) -> Material:
    sides = {path: (source_of(before, path), source_of(after, path)) for path in changed}
    pairs = [(old, new) for old, new in (sides[path] for path in measured if path in sides) if new]
    gone = [old for path, (old, new) in sides.items() if old and not new and is_product(path)]
    tests = {path: pair for path, pair in sides.items() if is_test_code(path)}
    return Material(
        files=[file for file in targets_in(pairs, gone) if file.changes_code],
        test_files=[path for path, (_, new) in tests.items() if new],
        new_tests=list(_new_tests(tests.values())),
    )


def _new_tests(pairs: Iterable[tuple[Source | None, Source | None]]) -> Iterator[NewTest]:
    suites = [
        (tests_in(old), new.path, tests_in(new)) if new else (tests_in(old), "", [])
        for old, new in pairs
    ]
    # A test that only moved, or got another name, is not new.
    known = {test.demands for old, _, _ in suites for test in old if test.demands}
    for old, path, new in suites:
        earlier = {test.name: test for test in old}
        for test in new:
            was = earlier.get(test.name)
            is_new = len(test.demands) > len(was.demands) if was else test.demands not in known
            if is_new:
                yield NewTest(path=path, line=test.line, name=test.name)


def tests_in(source: Source | None) -> list[Test]:
    with suppress(Unreadable):
        if source:
            return Facts(source.path, source.data).suite.tests
    return []


def collect_proof(request: ProofRequest, suite: SuiteCommand) -> Proof:
    sandbox, commit, base, _ = suite
    material = read_material(*suite.trees, sandbox.changed(base, commit), request.paths)
    statements = sum(len(file.targets) for file in material.files)
    seconds = request.seconds or usual_seconds(suite, statements)
    proof = Proof(check=request.check, seconds=seconds, new_tests=material.new_tests)
    if not material.files:
        return proof
    sandbox.say(f"{one_line(request.check)}: finding out what the tests prove")
    with suite.copy() as copy:
        try:
            facts = _Collector(suite, material, copy, Clock(seconds)).facts()
        except (HarnessFailure, SetupFailed) as failure:
            why = f"on the base, {failure}" if isinstance(failure, SetupFailed) else str(failure)
            files = [MeasuredFile(path=file.path, not_measured=why) for file in material.files]
            facts = {"files": files, "not_measured": why}
    return structs.replace(proof, **facts)


def usual_seconds(suite: SuiteCommand, statements: int) -> int:
    """A feature has many more statements to prove than a fix, however quick its suite."""
    by_size = min(_SECONDS_A_STATEMENT * statements, _MOST_FOR_STATEMENTS)
    return max(_LEAST_SECONDS, by_size, math.ceil(_TIMES_THE_SUITE * suite.seconds))


class _Collector:
    """Raises `HarnessFailure` rather than blame the tests for what the hooks did."""

    def __init__(
        self, suite: SuiteCommand, material: Material, copy: SandboxCopy, clock: Clock
    ) -> None:
        self._suite = suite
        self._material = material
        self._copy = copy
        self._clock = clock
        self._runner = SuiteRunner(copy, suite.check.command)
        write = partial(suite.sandbox.write, copy, suite.commit)
        self._mutator = Mutator(material.files, self._runner, write, clock)
        self._families: set[str] = set()

    def facts(self) -> dict[str, object]:
        mutator, material = self._mutator, self._material
        failing, new_tests = None, material.new_tests
        # The change's own tests mostly prove it, and then the rest of the suite is spared.
        if material.test_files:
            run = self._probe(material.test_files)
            if run.families:
                failing = self._failing_on_base(run)
                mutator.try_mutants(run, is_whole_suite=False)
            # Only a whole run can be compared with the check's own, to see what went wrong.
            is_in_doubt = not (run.has_passed or failing)
            if is_in_doubt or (run.families and mutator.has_gaps):
                whole = self._probe(None)
                if is_in_doubt:
                    run, failing = whole, self._failing_on_base(whole)
                mutator.try_mutants(whole, is_whole_suite=True)
            if not self._families:
                failing = _all_on_base(run, material.test_files, self._suite, self._clock)
            elif failing is not None:
                new_tests = [
                    _with_problem(test, run, mutator.steadiness.flaky) for test in new_tests
                ]
        elif mutator.has_gaps:
            mutator.try_mutants(self._probe(None), is_whole_suite=True)
        return {
            "new_tests": new_tests,
            "files": list(map(self._measured, material.files)),
            "failing_on_base": None if failing is None else sorted(failing)[:_MOST_NAMES],
            "flaky": sorted(mutator.steadiness.flaky)[:_MOST_NAMES],
            "mutants": len(mutator.mutants),
        }

    def _probe(self, test_files: Collection[str] | None) -> SuiteRun:
        check = self._suite.check
        run = self._mutator.probe(test_files)
        self._families |= run.families
        if test_files or run.exit_code is None:
            return run
        if not (check.passed or run.passed):
            raise HarnessFailure(f"the check {check.name} fails, and names no test that passes")
        # A step that checks the code's layout refuses the probes, and may still bear the hooks.
        witness = run if run.families or run.has_passed else self._runner.run(self._clock.left)
        is_explained = witness.failures and witness.failures <= self._mutator.steadiness.flaky
        why = witness.harness_failure(check)
        if why and witness.exit_code is not None and not is_explained:
            raise HarnessFailure(why)
        return run

    def _failing_on_base(self, run: SuiteRun) -> set[str] | None:
        """Of the changed files' tests. None: out of time."""
        own = {test for test in run.passed if file_of(test) in self._material.test_files}
        steady = self._mutator.steadiness.steady(own)
        if steady is None or run.exit_code is None:
            return None
        return _tests_on_base(steady, self._suite, self._clock)

    def _measured(self, file: TargetFile) -> MeasuredFile:
        why = file.problem
        is_unreached = file.targets and not self._mutator.was_reached(file)
        if file.grammar and is_unreached and self._clock.left:
            if file.grammar.family not in self._families:
                why = f"the check {self._suite.check.name} ran no {file.grammar.runners}"
            elif file.path in self._copy.newer_than_setup:
                why = "the tests run what the set-up built from it"
        if why:
            return MeasuredFile(path=file.path, not_measured=why)
        return self._mutator.measured(file)


def _with_problem(test: NewTest, run: SuiteRun, flaky: set[str]) -> NewTest:
    # The last part of its name, up to where a table's values are put in.
    title = re.split(r"[%$]", re.split(r"\.(?=test)| > ", test.name)[-1])[0]
    own = {
        name for name in run.results.keys() | flaky if file_of(name) == test.path and title in name
    }
    # Go runs a suite's methods as parts of one test, so their names never show.
    is_unnamed = test.path.endswith(".go") and not any(title in name for name in run.seen)
    has_run = own - flaky or (is_unnamed and test.path in map(file_of, run.passed))
    problem = None if has_run else "flaky" if own else "not run"
    return structs.replace(test, problem=problem)


def _tests_on_base(tests: set[str], suite: SuiteCommand, clock: Clock) -> set[str] | None:
    """Those that fail there both times. None: out of time."""
    if not tests:
        return tests
    with suite.copy_with_base_code() as copy:
        runner = SuiteRunner(copy, suite.check.command)
        for _turn in range(2):
            # The bug may be an endless loop, which must leave time for the rest.
            run = runner.run(clock.left / 3, tests=tests)
            if run.exit_code is None and run.seconds < 2 * suite.seconds:
                return None
            tests = run.failed(tests)
            if not tests or run.exit_code is None:
                break
    return tests


def _all_on_base(
    run: SuiteRun, test_files: Collection[str], suite: SuiteCommand, clock: Clock
) -> set[str] | None:
    """For a runner that has no hook, and so runs whole. With no JUnit XML, its exit code tells."""
    check = suite.check
    if not (check.passed or run.passed):
        raise HarnessFailure(f"the check {check.name} fails, and names no test that passes")
    # A report may not say which file a test is in.
    own = {test for test in run.seen if file_of(test) in test_files}
    tests = run.passed & (own or run.seen)
    with suite.copy_with_base_code() as copy:
        runner = SuiteRunner(copy, check.command)
        for _turn in range(2):
            on_base = runner.run(clock.left)
            if on_base.exit_code is None:
                return None
            tests = on_base.failed(tests)
            if not tests and (run.seen or on_base.has_passed):
                return set()
    return tests or {check.name}
