"""Finds the tests that reach each changed statement, and runs them on its mutants."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

from crewgate.analysis.mutation.mutants import Mutant
from crewgate.analysis.mutation.targets import Target, TargetFile
from crewgate.base.text import one_line
from crewgate.records.proof import MeasuredFile, MissedFault
from crewgate.sandbox.proof.runner import SuiteRun, SuiteRunner
from crewgate.sandbox.proof.steadiness import Clock, Steadiness

Write = Callable[[Mapping[str, str | None]], None]

# A mutant may loop for ever. Tests that take this much longer than usual have noticed it.
_SLOWER, _SPARE_SECONDS = 4, 3


@dataclass
class _Progress:
    file: TargetFile
    target: Target
    alive: list[Mutant]  # that no test has failed on
    tests: set[str] = field(default_factory=set)  # that reach it, and are yet to be tried
    tried: set[str] = field(default_factory=set)
    survivor: Mutant | None = None  # of all the tests that were tried
    is_run: bool = False

    @property
    def is_proved(self) -> bool:
        return self.is_run and not self.alive


class Mutator:
    def __init__(
        self, files: Sequence[TargetFile], runner: SuiteRunner, write: Write, clock: Clock
    ) -> None:
        self._files = [file for file in files if file.targets]
        self._runner = runner
        self._write = write
        self._clock = clock
        self._all = [
            _Progress(f, target, list(target.mutants)) for f in self._files for target in f.targets
        ]
        self._is_complete = False  # every test has had its chance
        self.steadiness = Steadiness(runner, clock)
        self.mutants: set[tuple[str, Mutant]] = set()  # that were run

    @property
    def has_gaps(self) -> bool:
        return not all(each.is_proved for each in self._all)

    def probe(self, test_files: Collection[str] | None) -> SuiteRun:
        """Runs those files, or else the whole suite, to learn which tests reach what."""
        self._write({file.path: file.probed() for file in self._files})
        run = self._runner.run(self._clock.left, files=test_files)
        self._write({file.path: file.text for file in self._files})
        return run

    def try_mutants(self, probed: SuiteRun, is_whole_suite: bool) -> None:
        """The first mutant of every statement comes before the second of any."""
        gaps = [each for each in self._all if not each.is_proved]
        for gap in gaps:
            reaching = probed.reaching(gap.target.number) if gap.target.probe else probed.passed
            gap.tests = reaching - gap.tried
        steady = self.steadiness.steady({test for gap in gaps for test in gap.tests})
        if steady is None or probed.exit_code is None:
            return
        for each in gaps:
            each.tests &= steady
            each.tried |= each.tests
            each.is_run |= bool(each.tests)
            each.survivor = None if each.tests else each.survivor
        while waiting := [gap for gap in gaps if gap.tests and gap.alive and not gap.survivor]:
            for each in waiting:
                if not self._try_next(each, patience_after(probed)):
                    return
        self._is_complete = is_whole_suite

    def _try_next(self, progress: _Progress, patience: float) -> bool:
        """False once the time is up."""
        file, mutant, left = progress.file, progress.alive[0], self._clock.left
        # A mutant that survived the first tests is known to; a later one has yet to meet them.
        tests = progress.tests if (file.path, mutant) in self.mutants else progress.tried
        self._write({file.path: file.mutated(mutant)})
        run = self._runner.run(min(patience, left), tests=tests, stops_at_failure=True)
        self._write({file.path: file.text})
        if run.exit_code is None and left < patience:
            return False
        self.mutants.add((file.path, mutant))
        if run.failed(tests):
            progress.alive.pop(0)
        else:
            progress.survivor = mutant
        return True

    def was_reached(self, file: TargetFile) -> bool:
        return any(each.is_run for each in self._all if each.file is file)

    def measured(self, file: TargetFile) -> MeasuredFile:
        own = [each for each in self._all if each.file is file]
        gaps = [each for each in own if not each.is_proved]
        known = gaps if self._is_complete else []
        survivors = (each.survivor for each in known if each.survivor)
        return MeasuredFile(
            path=file.path,
            proved=[each.target.line for each in own if each.is_proved],
            not_run=[each.target.line for each in known if not each.is_run],
            survivors=list(map(missed_fault, survivors)),
            not_reached=[] if self._is_complete else [gap.target.line for gap in gaps],
        )


def patience_after(probed: SuiteRun) -> float:
    return _SLOWER * probed.seconds + _SPARE_SECONDS


def missed_fault(mutant: Mutant) -> MissedFault:
    old, new = one_line(mutant.old, 80), mutant.new and one_line(mutant.new, 80)
    return MissedFault(line=mutant.line, old=old, new=new)
