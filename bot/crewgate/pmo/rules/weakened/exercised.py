"""Whether a change touches code that a file of tests exercises. In doubt, it does."""

import re
from collections import Counter
from contextlib import suppress
from functools import cache, cached_property

from crewgate.analysis import Facts, Unreadable, is_code, language_of
from crewgate.analysis.code.chunks import Chunk, depending_on, reached_from
from crewgate.analysis.demands.support import serves_tests
from crewgate.analysis.files.languages import pack_of
from crewgate.analysis.files.roles import is_page, is_test_code, module_name
from crewgate.pmo.case import Case
from crewgate.pmo.edits import Edit

_MOST_FOLLOWED = 150  # files. Past that, a test may reach any code
_STARTS_PROGRAMS = re.compile(
    r"subprocess|child_process|import_module|runpy|[cC]lient\b|playwright|cypress|request|exec"
)
_BEARS_ON_NO_TEST = re.compile(r"^(?:\.github|contracts|verdicts|crews)/|(?:^|/)\.git\w+$")


class ChangedCode:
    def __init__(self, case: Case) -> None:
        self._case = case
        self._exercised_by = cache(self._edits_for)

    def bears_on(self, path: str, names: set[str]) -> bool:
        """Of a test in that file, which uses these names."""
        edits = self._exercised_by(path)
        if not edits or not all(language_of(edit.path) for edit in edits):
            return bool(edits)
        old, touched = self._chunks
        # Where the test names code in these very files, it can be followed through them.
        used = reached_from(names, old)
        return not (used and used.isdisjoint(touched) and all(each.names for each in touched))

    @cached_property
    def _chunks(self) -> tuple[set[Chunk], set[Chunk]]:
        """The definitions that the changed files had, and those that the change bears on."""
        edits = [edit for edit in self._edits if language_of(edit.path)]
        old = {chunk for edit in edits if edit.old for chunk in edit.old.chunks}
        new = {chunk for edit in edits if edit.new for chunk in edit.new.chunks}
        return old, depending_on(old ^ new, old | new)

    @cached_property
    def _edits(self) -> list[Edit]:
        """Those that may change what a program does."""
        files = (
            file
            for file in self._case.files
            if is_code(file.path) or not (is_page(file.path) or _BEARS_ON_NO_TEST.search(file.path))
            if not (is_code(file.path) and serves_tests(file.path))
        )
        edits = (Edit(self._case, file) for file in files)
        return [edit for edit in edits if _behaviour(edit.old) != _behaviour(edit.new)]

    def _edits_for(self, path: str) -> list[Edit]:
        file = self._case.before.file(path)
        text = file.text if file else ""
        named = [
            Edit(self._case, each)
            for each in self._case.files
            if not is_code(each.path) and each.path.rpartition("/")[2] in text
        ]
        # Data, settings and other languages are reached in ways that imports do not show.
        family, reached = pack_of(path).family, self._reached_from(path) if self._edits else None
        return named + [
            edit
            for edit in self._edits
            if reached is None or edit.path in reached or pack_of(edit.path).family != family
            if edit.old or not is_test_code(edit.path)
        ]

    def _reached_from(self, path: str) -> set[str] | None:
        """None if imports do not tell."""
        project = self._case.before
        modules, reached, waiting = project.modules(pack_of(path)), {path}, [path]
        changed = {edit.path for edit in self._edits}
        while waiting and modules.finds_files and len(reached) < _MOST_FOLLOWED:
            file = project.file(importer := waiting.pop(0))
            if file is None or pack_of(importer).family != pack_of(path).family:
                continue
            if serves_tests(importer) and _STARTS_PROGRAMS.search(file.text):
                return None
            with suppress(Unreadable):
                found = {each for used in file.imports for each in modules.files(importer, used)}
                found.update(modules.sharing_names_with(importer))
                waiting += sorted(found - reached)
                reached |= found
            if changed <= reached:
                return reached
        is_whole = not waiting and any(not serves_tests(each) for each in reached)
        stem = module_name(path)
        return reached | {e for e in changed if module_name(e) in stem} if is_whole else None

    @cached_property
    def renamed(self) -> tuple[set[str], set[str]]:
        """The words that the code has fewer of, and those that are new in it."""
        old: Counter[str] = Counter()
        new: Counter[str] = Counter()
        for edit in self._edits:
            for words, side in ((old, edit.old), (new, edit.new)):
                words.update(re.findall(r"\w+", side.text) if side and is_code(edit.path) else ())
        return set(old - new), new.keys() - old.keys()


def _behaviour(file: Facts | None) -> object:
    """The same whatever its comments and its own tests say."""
    if file is None:
        return None
    with suppress(Unreadable):
        has_tests = file.language and file.inline_tests
        return (Facts(file.path, file.own_code.encode()) if has_tests else file).behaviour
    return file.data
