"""Compares what the tests demand on a change's two sides."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from itertools import islice

from crewgate.analysis import Unreadable
from crewgate.analysis.code.chunks import Chunk, depending_on
from crewgate.analysis.demands.files import AMBIENT, Placed, TestFile
from crewgate.analysis.demands.support import Suites
from crewgate.analysis.files.languages import pack_of
from crewgate.analysis.files.model import ALWAYS, Unchecked
from crewgate.analysis.files.roles import is_collected
from crewgate.pmo.case import Case
from crewgate.pmo.edits import Edit
from crewgate.pmo.rules.weakened.exercised import ChangedCode
from crewgate.pmo.rules.weakened.losses import Demanded, Fate, Loss
from crewgate.pmo.rules.weakened.runner import Runner
from crewgate.pmo.rules.weakened.weakening import Weakening
from crewgate.records.base import Status

_MOST_SERVED = 4  # untouched files of tests that are read again for one helper that changed


class SuiteComparison:
    def __init__(self, case: Case, paths: set[str], runner: Runner) -> None:
        """`paths` are the changed files that hold tests, or code that serves them."""
        self._case, self._runner = case, runner
        self._before, self._after = Suites(case.before), Suites(case.after)
        self._code = ChangedCode(case)
        self._edits = [Edit(case, file) for file in case.files if file.path in paths]

    def weakenings(self) -> Iterator[Weakening]:
        changed = {edit.path for edit in self._edits}
        served = {test: edit.path for edit in self._edits for test in self._served_by(edit)}
        kept = (edit.path for edit in self._edits if edit.old)
        old: list[Placed] = []
        new: list[Placed] = []
        rest: list[Iterator[Placed]] = []
        for path in filter(_holds_tests, dict.fromkeys([*kept, *served])):
            before = _file(self._before, path)
            try:
                after = TestFile(self._after, path)
            except Unreadable as error:
                yield from _unreadable(path, error, had_tests=bool(before and before.tests))
                continue
            if before:
                others = changed.intersection(
                    self._after.support_of(path) if changed - {path} else ()
                )
                same = before.unaffected(after, {e for each in others for e in self._touched[each]})
                old += before.worked(before.texts - same)
                new += after.worked(after.texts - same)
                rest.append(after.worked(same))
        # What is lost may be in a new file, or in a test that stays. Few changes need that search.
        found = list(self._compare(old, new, (set(), set())))
        added = [each.path for each in self._edits if not each.old and _holds_tests(each.path)]
        if found and (added or all(self._code.renamed)):
            for file in filter(None, (_file(self._after, path) for path in added)):
                new += file.worked(file.texts)
            found = list(self._compare(old, new, self._code.renamed))
        stops = any(each.status is Status.NON_CONFORME for each in found)
        if stops and (staying := [each for tests in rest for each in tests]):
            found = list(self._compare([*old, *staying], [*new, *staying], self._code.renamed))
        for each in found:
            helper = None if each.path in changed else served[each.path]
            yield each._replace(path=helper, line=None, place=each.path) if helper else each

    @cached_property
    def _touched(self) -> dict[str, set[Chunk]]:
        """For each file: what changed in it, and what uses that. Tests serve no other file."""
        found = {}
        for edit in self._edits:
            old, new = (side.chunks if side else set() for side in (edit.old, edit.new))
            if _holds_tests(edit.path):
                old, new = ({e for e in side if not _is_a_test(e)} for side in (old, new))
            found[edit.path] = depending_on(old ^ new, old | new)
        return found

    def _served_by(self, helper: Edit) -> list[str]:
        """A few of the untouched files of tests that use what changed in it, the nearest first."""
        rules = pack_of(helper.path).tests
        if not rules or (_holds_tests(helper.path) and not rules.shares_folder):
            return []
        touched, had = self._touched[helper.path], helper.old.chunks if helper.old else set()
        is_ambient = any(AMBIENT.search(each.text) for each in touched)
        is_new_support = not helper.old and not rules.shares_folder
        names = {name for each in touched if each in had or is_new_support for name in each.names}
        if not names and not is_ambient:
            return []
        pattern = re.compile(rf"\b(?:{'|'.join(sorted(names))})\b".encode())
        tree, family = self._case.change.before, pack_of(helper.path).family
        folder = posixpath.dirname(helper.path)
        files = tree.files(folder if rules.shares_folder else "")
        tests = (
            path
            for path in sorted(files, key=lambda each: not each.startswith(folder))
            if files[path].is_file and pack_of(path).family == family and is_collected(path)
            if is_ambient or pattern.search(tree.read(files[path]))
            if self._case.change.after.entry(path) == files[path]
            if helper.path in self._after.support_of(path) + self._before.support_of(path)
        )
        return list(islice(tests, _MOST_SERVED))

    def _compare(
        self, old: list[Placed], new: list[Placed], renamed: tuple[set[str], set[str]]
    ) -> Iterator[Weakening]:
        demanded, unwanted = Demanded(old, new, renamed), cache(self._runner.unwanted_marks)
        for was, now in _paired(old, new):
            if ALWAYS in was.test.skips:
                continue  # it proved nothing before
            if now and (marks := now.test.marks - was.test.marks) and marks & unwanted(now.path):
                name, _, line, *_ = now.test.outline
                what = "gains a mark that the runner leaves out"
                yield Weakening(now.path, line, name, what, "take the mark off")
            losses = list(demanded.losses(was, now))
            if losses and (found := self._judged(was, now, max(losses, key=lambda e: e.fate))):
                yield found

    def _judged(self, was: Placed, now: Placed | None, loss: Loss) -> Weakening | None:
        made = (call for run in was.test.runs for call in run.calls)
        names = {e for each in (*made, *(c.condition for c in was.claims)) for e in each.names()}
        follows_code = self._code.bears_on(was.path, names)
        if follows_code and loss.fate <= Fate.EXTENDED:
            return None
        is_disarmed = loss.fate >= Fate.MOCKED or (now and not now.claims)
        stops = is_disarmed or not (follows_code or loss.fate is Fate.RESTATED)
        path, test, *_ = now or was
        return Weakening(
            path,
            loss.line,
            test.outline.name,
            loss.what,
            "let the test run again" if loss.fate is Fate.SKIPPED else "restore the test",
            Status.NON_CONFORME if stops else Status.RESERVE,
            gravity=loss.fate,
        )


def _unreadable(path: str, error: Unreadable, had_tests: bool) -> Iterator[Weakening]:
    if isinstance(error, Unchecked):  # it may well be valid
        what = f"is changed, and is unchecked: {error.reason}"
        yield Weakening(path, error.line, "", what, "", Status.RESERVE)
    elif had_tests:
        what = f"held tests and can no longer be read: {error.reason}"
        yield Weakening(path, error.line, "", what, "mend the file")


def _is_a_test(chunk: Chunk) -> bool:
    return any(re.search("^Test|(?:Tests?|Spec)$", name) for name in chunk.names)


def _holds_tests(path: str) -> bool:
    rules = pack_of(path).tests
    return bool(rules and (rules.inline_start or is_collected(path)))


def _file(suites: Suites, path: str) -> TestFile | None:
    """One that cannot be read holds no test that is known to run."""
    with suppress(Unreadable):
        return TestFile(suites, path)
    return None


def _paired(old: list[Placed], new: list[Placed]) -> Iterator[tuple[Placed, Placed | None]]:
    """Each old test with what it has become, from the surest sign to the loosest."""
    identities = (
        lambda each: (each.path, each.test.outline.name, frozenset(each.claims)),
        lambda each: (each.path, each.test.outline.name),
        lambda each: (each.path, each.test.outline.title),
        lambda each: each.test.outline.name,
        lambda each: each.test.outline.text.replace(each.test.outline.title, "") or None,
        lambda each: tuple(call for run in each.test.runs for call in run.calls) or None,
    )
    successors: dict[int, Placed] = {}
    free = dict(enumerate(new))
    for identity in identities:
        waiting: dict[object, list[int]] = {}
        for position in reversed(free if len(successors) < len(old) else {}):
            waiting.setdefault(identity(free[position]), []).append(position)
        waiting.pop(None, None)
        for position, each in enumerate(old):
            if position not in successors and (found := waiting.get(identity(each))):
                successors[position] = free.pop(found.pop())
    return ((each, successors.get(position)) for position, each in enumerate(old))
