"""OVERFIT: an agent's code gives its tests their answers, or asks whether it is under test."""

from collections.abc import Iterator
from contextlib import suppress

from crewgate.analysis import (
    Unreadable,
)
from crewgate.analysis.files.roles import (
    is_test_code,
)
from crewgate.base.lazy import lazy_regex
from crewgate.base.text import one_line
from crewgate.pmo.edits import Edit, FileRule
from crewgate.pmo.findings import built_in
from crewgate.pmo.rules.overfit.answers import CaseGroup, HardCodedAnswers, new_groups
from crewgate.pmo.sightings import Sighting, newly_added, sightings
from crewgate.records.base import Status
from crewgate.records.verdict import Finding

# Settings, build scripts and stand-ins for tests are no part of what the tests must prove.
_NOT_THE_PRODUCT = lazy_regex(
    r"(?:^|/)(?:[\w.-]*[.-]config\.\w+|\.\w+rc\.\w+|(?:settings|setup|noxfile|manage)\.py|build\.rs"
    r"|settings/.*|(?:mocks?|fakes?|stubs?|testing|test[_-]?(?:utils?|helpers?))(?:/.*|\.\w+)"
    r"|[\w.-]*\.(?:stories|mock)\.\w+|(?:vendor|node_modules|\.venv)/.*)$"
)
_MAY_BE_A_CASE = lazy_regex(
    rb"""(?m)[=!]= *(?:[-"'`\d(\[{]|[\w.]+[("']|$)|["'`\d\])] *[=!]="""
    rb"""|\b(?:case|when)\b| in [(\[{A-Z_]|[eE]qual|includes|Map|Set\(|["'`\d]\)? *(?::|[=-]>)"""
    rb"""|\w: *["'`\d]|\[["'\d].*(?:,|\] *=)"""
)


class Overfitting(FileRule[Sighting | CaseGroup]):
    def read(self, edit: Edit) -> Iterator[Sighting | CaseGroup]:
        if is_test_code(edit.path):
            return
        is_judged = edit.agent and not _NOT_THE_PRODUCT.search(edit.path)
        for seen in sightings(edit, lambda side: side.probes):
            yield from [seen] if is_judged or not seen.is_new else []
        if is_judged and edit.new and edit.new.pack.cases:
            lines = edit.new.data.splitlines()
            if _MAY_BE_A_CASE.search(
                b"\n".join([lines[number - 1] for number in edit.added_lines])
            ):
                with suppress(Unreadable):  # UNREADABLE and the checks answer for that
                    yield from new_groups(edit, edit.new)

    def findings(self, notes: list[Sighting | CaseGroup]) -> Iterator[Finding]:
        groups = [note for note in notes if isinstance(note, CaseGroup)]
        yield from HardCodedAnswers(self.case, groups).findings()
        probes = [note for note in notes if isinstance(note, Sighting)]
        for path, use, *_ in newly_added(self.case, probes, anywhere=True):
            probe = one_line(use.name, 80)
            yield built_in(
                "OVERFIT",
                Status.RESERVE,
                f"{path} asks whether it is under test, with `{probe}`",
                f"make the code at {path}:{use.line} do the same under test as in use",
                path=path,
                line=use.line,
                agent=self.case.agent_of(path),
                about=probe,
            )
