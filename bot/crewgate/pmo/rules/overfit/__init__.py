"""OVERFIT: an agent's code gives its tests their answers, or asks whether it is under test."""

import re
from collections.abc import Iterator
from contextlib import suppress

from crewgate.analysis import Source, Unreadable
from crewgate.analysis.answers.probes import runner_probes
from crewgate.analysis.roles import is_test_code
from crewgate.base.text import one_line
from crewgate.pmo.case import Case
from crewgate.pmo.edits import Edit, Inspector
from crewgate.pmo.findings import built_in
from crewgate.pmo.novelty import Sighting, brought_in, unmatched
from crewgate.records.base import Status
from crewgate.records.verdict import Finding

_LANGUAGES = ("python", "javascript", "typescript", "go", "java", "rust")
# Settings, build scripts and stand-ins for tests are no part of what the tests must prove.
_NOT_THE_PRODUCT = re.compile(
    r"(?:^|/)(?:[\w.-]*[.-]config\.\w+|\.\w+rc\.\w+|(?:settings|setup|noxfile|manage)\.py|build\.rs"
    r"|settings/.*|(?:mocks?|fakes?|stubs?|testing|test[_-]?(?:utils?|helpers?))(?:/.*|\.\w+)"
    r"|[\w.-]*\.(?:stories|mock)\.\w+|(?:vendor|node_modules|\.venv)/.*)$"
)
_MAY_BE_A_CASE = re.compile(
    rb"""[=!]= *(?:[-"'`\d(\[{]|[\w.]+[("']|$)|["'`\d\])] *[=!]="""
    rb"""|\bcase\b| in [(\[{A-Z_]|[eE]qual|includes|Map|Set\(|["'`\d)] *(?::|=>)"""
    rb"""|\w: *["'`\d]|\[["'\d].*,"""
)


class Overfitting:
    def __init__(self, case: Case) -> None:
        self._case = case
        self._probing: list[Sighting] = []
        self._answers: Inspector | None = None

    def read(self, edit: Edit) -> None:
        if not edit.agent or is_test_code(edit.path) or _NOT_THE_PRODUCT.search(edit.path):
            return
        if not edit.new or edit.new.language not in _LANGUAGES:
            return
        with suppress(Unreadable):  # UNREADABLE and the checks answer for that
            self._probing += _probes(edit.new)
            lines = edit.new.data.splitlines()
            if any(_MAY_BE_A_CASE.search(lines[number - 1]) for number in edit.added_lines):
                from crewgate.pmo.rules.overfit.answers import HardCodedAnswers

                self._answers = self._answers or HardCodedAnswers(self._case)
                self._answers.read(edit)

    def findings(self) -> Iterator[Finding]:
        yield from self._answers.findings() if self._answers else ()
        old: list[Sighting] = []
        for file in self._case.files if self._probing else ():
            source = None if is_test_code(file.path) else Edit(self._case, file).old
            with suppress(Unreadable):
                old += _probes(source) if source and source.language in _LANGUAGES else []
        added = brought_in(old, self._probing, is_code=False)
        removed = brought_in(self._probing, old, is_code=False)
        # A line that is edited keeps the question that it had.
        for path, use, _ in unmatched(added, removed, lambda seen: seen.use.name):
            probe = one_line(use.name, 80)
            yield built_in(
                "OVERFIT",
                Status.RESERVE,
                f"{path} asks whether it is under test, with `{probe}`",
                f"make the code at {path}:{use.line} do the same under test as in use",
                path=path,
                line=use.line,
                agent=self._case.agent_of(path),
                about=probe,
            )


def _probes(source: Source) -> list[Sighting]:
    return [Sighting(source.path, use, 0) for use in runner_probes(source)]
