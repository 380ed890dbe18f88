"""Collects the three facts of a proof, the cheapest first."""

import math
import re
from functools import partial

from crewgate.analysis.mutation.targets import TargetFile
from crewgate.records.proof import MeasuredFile, NewTest, Proof, ProofRequest
from crewgate.repository.snapshots import CommitSnapshot
from crewgate.sandbox.proof.material import read_material
from crewgate.sandbox.proof.mutating import Mutator
from crewgate.sandbox.proof.runner import SuiteRunner
from crewgate.sandbox.proof.steadiness import Clock
from crewgate.sandbox.proof.suite import Suite
from crewgate.text import one_line

_LEAST_SECONDS, _TIMES_THE_SUITE = 60, 3
_MOST_NAMES = 20


def collect_proof(request: ProofRequest, suite: Suite) -> Proof:
    sandbox, commit, base, _ = suite
    before, after = (CommitSnapshot(sandbox.repository, each) for each in (base, commit))
    material = read_material(before, after, sandbox.changed(base, commit), request.paths)
    seconds = request.seconds or max(_LEAST_SECONDS, math.ceil(_TIMES_THE_SUITE * suite.seconds))
    proof = Proof(check=request.check, seconds=seconds, new_tests=material.new_tests)
    if not material.files:
        return proof
    sandbox.say(f"{one_line(request.check)}: finding out what the tests prove")
    with suite.copy() as copy:
        clock, write = Clock(seconds), partial(sandbox.write, copy, commit)
        mutator = Mutator(material.files, SuiteRunner(copy, suite.check.command), write, clock)
        families: set[str] = set()
        failing, new_tests = None, material.new_tests
        # The change's own tests mostly prove it, and then the rest of the suite is spared.
        if material.test_files:
            own = mutator.probe(material.test_files)
            families |= own.families
            if not own.families:
                failing = _check_on_base(request.check, suite, clock)
            elif (steady := mutator.steadiness.steady(own.passed)) is not None:
                new_tests = [_with_problem(test, own.passed, steady) for test in new_tests]
                failing = _tests_on_base(steady, suite, clock)
                mutator.try_mutants(own, is_whole_suite=False)
        if mutator.has_gaps and (families or not material.test_files):
            whole = mutator.probe(None)
            families |= whole.families
            mutator.try_mutants(whole, is_whole_suite=True)

        def measured(file: TargetFile) -> MeasuredFile:
            why = file.problem
            if file.grammar and file.targets and not mutator.was_reached(file) and clock.left:
                if file.grammar.family not in families:
                    why = f"the check {request.check} ran no {file.grammar.runners}"
                elif file.path in copy.newer_than_setup:
                    why = "the tests run what the set-up built from it"
            return MeasuredFile(path=file.path, not_measured=why) if why else mutator.measured(file)

        facts = {
            "new_tests": new_tests,
            "files": list(map(measured, material.files)),
            "failing_on_base": None if failing is None else sorted(failing)[:_MOST_NAMES],
            "flaky": sorted(mutator.steadiness.flaky)[:_MOST_NAMES],
            "mutants": len(mutator.mutants),
        }
    return proof.model_copy(update=facts)


def _with_problem(test: NewTest, passed: set[str], steady: set[str]) -> NewTest:
    # The last part of its name, up to where a table's values are put in.
    title = re.split(r"[%$]", re.split(r"\.(?=test)| > ", test.name)[-1])[0]
    own = {name for name in passed if name.startswith(f"{test.path}::") and title in name}
    problem = None if own & steady else "flaky" if own else "not run"
    return test.model_copy(update={"problem": problem})


def _tests_on_base(tests: set[str], suite: Suite, clock: Clock) -> set[str] | None:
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


def _check_on_base(check: str, suite: Suite, clock: Clock) -> set[str] | None:
    """For a runner that has no hook: only the exit code tells."""
    with suite.copy_with_base_code() as copy:
        for _turn in range(2):
            exit_code, _output = copy.run(suite.check.command, clock.left)
            if not exit_code:
                return None if exit_code is None else set()
    return {check}
