"""Weighs the evidence for each thing that a story asks for. It reads no word of any language."""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from crewgate.analysis.files.languages import is_code
from crewgate.analysis.files.roles import is_page, is_product, is_test_code
from crewgate.pmo.case import Case
from crewgate.pmo.rules.dossier import delivered_files
from crewgate.pmo.rules.evidence import (
    acceptance_commands,
    due_checks,
    required_commands,
)
from crewgate.records.base import Status
from crewgate.records.dossier import Delivery
from crewgate.records.plan import Criterion, TriedTest, criteria_of

_MAX_COMPARED = 500_000  # bytes
_BY_A_HUMAN = "read the change: approve it if this is done, or reject it with advice"
_READ = "read the change, or add a test that fails without it"


class Shortfall(NamedTuple):
    status: Status
    problem: str
    action: str
    agent: str | None = None


class Assessment(NamedTuple):
    criterion: Criterion
    proofs: list[str]
    shortfall: Shortfall | None = None


def criteria_in(case: Case) -> list[Criterion]:
    """None unless a crew that writes more than reports had the story."""
    dossier, story = case.dossier, case.dossier.story
    if story is None or case.is_whole_tree or all(task.advisory for task in dossier.plan):
        return []
    return criteria_of(dossier.story_plan, story.title, story.bullets or ())


def cited_tests(case: Case) -> list[str]:
    """The tests that the sandbox must try with the change and without it."""
    weigher = _Weigher(case)
    wanted = (each for each in weigher.criteria if each.shown_by != "files")
    return sorted({test for each in wanted for test in weigher.tests_for(each)})


def checks_that_may_show_it(case: Case) -> list[str]:
    """Where a story of one criterion brings no test, its test may have been there, and failing."""
    is_alone = len(criteria_in(case)) == 1 and not (case.dossier.story_plan or cited_tests(case))
    return [name for name, check in due_checks(case).items() if check.run and is_alone]


def assess(case: Case) -> list[Assessment]:
    weigher = _Weigher(case)
    # A test speaks for one criterion, so those with the least choice choose first.
    in_turn = sorted(weigher.criteria, key=lambda each: len(weigher.tests_for(each)))
    return sorted(map(weigher.assess, in_turn), key=lambda each: each.criterion.number)


class _Weigher:
    def __init__(self, case: Case) -> None:
        self.criteria = criteria_in(case)
        self._case = case
        self._files = {file.path: file for file in delivered_files(case)}
        evidence = case.dossier.evidence
        self._evidence = evidence if evidence and evidence.tree == case.change.tree else None
        tried = self._evidence.tests if self._evidence else None
        self._tried = {each.test: each for each in tried or ()}
        self._taken: dict[str, int] = {}  # the criterion that each test speaks for

    def tests_for(self, criterion: Criterion) -> list[str]:
        cited = [each for each in self._cited(criterion) if self._is_a_test(each)]
        is_accepted = bool(acceptance_commands(self._case))
        if cited or len(self.criteria) > 1 or criterion.shown_by or is_accepted:
            return cited
        # With one criterion, every test of the change is a test of it.
        return [path for path, file in self._files.items() if file.new and self._is_a_test(path)]

    def assess(self, criterion: Criterion) -> Assessment:
        if admitted := self._admission(criterion):
            return Assessment(criterion, [], admitted)
        if criterion.shown_by == "files":
            return self._by_files(criterion)
        by_tests = self._by_tests(criterion)
        if criterion.shown_by or by_tests.proofs:
            return by_tests
        return self._unplanned(criterion)

    def _admission(self, criterion: Criterion) -> Shortfall | None:
        """An omission stands until the task that admitted it is done again."""
        latest = {each.task: each for each in self._deliveries if not each.left_out}
        for delivery in latest.values():
            for claim in delivery.claims or ():
                if claim.criterion == criterion.number and claim.omission:
                    problem = f"{delivery.agent} says that it is not done: {claim.omission}"
                    return Shortfall(Status.NON_CONFORME, problem, "do it", delivery.agent)
        return None

    def _by_files(self, criterion: Criterion) -> Assessment:
        if lacking := [path for path in criterion.files if path not in self._files]:
            problem, action = f"{lacking[0]} has not changed", f"change {', '.join(lacking)}"
            owner = self._case.policy.owner_of(lacking[0]) or criterion.agent
            return Assessment(criterion, [], Shortfall(Status.NON_CONFORME, problem, action, owner))
        plan = self._case.dossier.story_plan
        moved = {path for move in (plan.moves if plan else ()) for path in (move.old, move.new)}
        is_a_move = moved.issuperset(criterion.files)
        if self._can_test and not is_a_move and all(map(self._changes_behaviour, criterion.files)):
            problem = "only changed source speaks for it, and no test"
            return Assessment(criterion, [], Shortfall(Status.RESERVE, problem, _READ))
        return Assessment(criterion, [f"{path} changed" for path in criterion.files])

    def _by_tests(self, criterion: Criterion) -> Assessment:
        is_kept = criterion.shown_by == "kept test"
        tests = [self._tried.get(each, _untried(each)) for each in self.tests_for(criterion)]
        faults = {each.test: self._fault_of(each, is_kept) for each in tests}
        if good := [test for test, fault in faults.items() if not fault]:
            self._taken[good[0]] = criterion.number
            what = "passes" if is_kept else "fails on the base, and passes now"
            return Assessment(criterion, [f"{test} {what}" for test in good])
        problem = "; ".join(f"{test} {fault}" for test, fault in faults.items())
        if any(each.not_measured for each in tests):  # our own failure starts no rework
            return Assessment(criterion, [], Shortfall(Status.ESCALADE, problem, _BY_A_HUMAN))
        wanted = "passes" if is_kept else "fails without the change"
        action = f"do it if it is not done, and name a test of its own that {wanted}"
        shortfall = Shortfall(
            Status.NON_CONFORME, problem or "no test is named for it", action, criterion.agent
        )
        return Assessment(criterion, [], shortfall)

    def _fault_of(self, tried: TriedTest, is_kept: bool) -> str | None:
        if tried.not_measured:
            return f"was not tried: {tried.not_measured}"
        if not tried.passes:
            return "fails, is skipped, or does not exist"
        if not (is_kept or tried.fails_on_base):
            return "passes without the change too"
        if tried.test in self._taken:
            return f"is the test of criterion {self._taken[tried.test]}"
        return None

    def _unplanned(self, criterion: Criterion) -> Assessment:
        """Nobody said what would show it, so an agent's choice of a file earns no GO."""
        is_alone, whole = len(self.criteria) == 1, self._whole_proofs
        has_code = any(map(self._is_more_than_words, self._files))
        if is_alone and whole and (has_code or not any(map(is_test_code, self._files))):
            return Assessment(criterion, whole)
        is_enough = has_code or not self._has_coder
        no_test_can = not (self._can_test and self._has_coder)
        cited = [path for path in self._cited(criterion) if path in self._files]
        if is_enough and no_test_can and (cited or is_alone):
            return Assessment(criterion, [f"{path} changed" for path in cited or self._files])
        if is_enough and not is_alone and (named := list(self._pages_named_in(criterion))):
            return Assessment(criterion, [f"{path} changed" for path in named])
        problem = "no test that fails without the change is known to show it"
        if not is_enough:
            problem = "the crew changed no behaviour of the code"
        is_likely = is_enough and (is_alone or whole or cited)
        status, action = (Status.RESERVE, _READ) if is_likely else (Status.ESCALADE, _BY_A_HUMAN)
        return Assessment(criterion, [], Shortfall(status, problem, action))

    def _pages_named_in(self, criterion: Criterion) -> Iterator[str]:
        """The files that an agent cites, that are pages, and whose name the bullet holds."""
        words = set(re.findall(r"\w+", criterion.text.casefold()))
        for path in self._cited(criterion):
            names = {posixpath.basename(path).partition(".")[0], path.partition("/")[0]}
            if (
                path in self._files
                and is_page(path)
                and words & {name.casefold() for name in names}
            ):
                yield path

    def _cited(self, criterion: Criterion) -> list[str]:
        """A task that names proofs again takes back its earlier ones."""
        by_task = {}
        for delivery in self._deliveries:
            own = (each for each in delivery.claims or () if each.criterion == criterion.number)
            if proofs := [claim.proof for claim in own if claim.proof]:
                by_task[delivery.task] = proofs
        return list(dict.fromkeys(proof for proofs in by_task.values() for proof in proofs))

    def _is_a_test(self, citation: str) -> bool:
        path = citation.partition("::")[0]
        return self._can_test and (citation != path or (is_test_code(path) and is_code(path)))

    def _is_more_than_words(self, path: str) -> bool:
        """Unlike tests, pages and comments, it may be what a story asks of the product."""
        if is_product(path) and self._files[path].new:
            return self._changes_behaviour(path)
        return not (is_test_code(path) or is_page(path))

    def _changes_behaviour(self, path: str) -> bool:
        """Whether it is the product's source, with more than its comments changed."""
        file = self._files[path]
        if not (is_product(path) and file.new):
            return False
        if not (file.old and file.old.is_file and file.old.mode == file.new.mode):
            return True
        old, new = self._case.before.file(path), self._case.after.file(path)
        if not (old and new and new.language) or max(len(old.data), len(new.data)) > _MAX_COMPARED:
            return True
        return old.behaviour != new.behaviour

    @property
    def _deliveries(self) -> list[Delivery]:
        return self._case.dossier.deliveries

    @cached_property
    def _can_test(self) -> bool:
        return bool(required_commands(self._case))

    @cached_property
    def _has_coder(self) -> bool:
        """Whether the crew may write the product's source. In a new project, anyone might."""
        case = self._case
        policy = case.policy.narrowed(case.dossier.story.paths if case.dossier.story else None)
        writers = {task.agent for task in case.dossier.plan if not task.advisory}
        perimeters = [policy.perimeter(agent, case.workflow) for agent in writers]
        sources = list(filter(is_product, case.change.before.files()))
        return not sources or any(path in each for each in perimeters for path in sources)

    @cached_property
    def _whole_proofs(self) -> list[str]:
        """The commands that were run on the base, failed there, and pass now."""
        evidence = self._evidence
        passed = {each.name for each in evidence.checks if each.passed} if evidence else ()
        failed = (each for each in (evidence and evidence.on_base) or () if each.exit_code)
        names = (each.name for each in failed if each.name in passed)
        return [f"{name} fails on the base, and passes now" for name in names]


def _untried(test: str) -> TriedTest:
    return TriedTest(test=test, not_measured="the evidence does not hold it")
