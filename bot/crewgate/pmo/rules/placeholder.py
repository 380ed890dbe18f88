"""PLACEHOLDER: an agent lets working code give way to an elision or a stub."""

import posixpath
from collections.abc import Iterator
from contextlib import suppress

from msgspec import structs

from crewgate.analysis import (
    Facts,
    Unreadable,
    is_code,
)
from crewgate.analysis.files.model import Body, Does
from crewgate.analysis.files.roles import (
    is_markup_or_settings,
    is_sample_data,
    is_test_code,
)
from crewgate.pmo.edits import Edit, FileRule
from crewgate.pmo.findings import built_in
from crewgate.pmo.shortlist import Shortlist
from crewgate.records.base import Status
from crewgate.records.verdict import Finding

_SHARED_FOR_A_RENAME = 0.3  # of the added file's lines
_LINES_OF_A_PART = 3


class Placeholders(FileRule[Finding]):
    def read(self, edit: Edit) -> Iterator[Finding]:
        if edit.agent and edit.file.old and edit.old and edit.new:
            yield from _compare(edit.old, edit.new, edit.agent)

    def findings(self, notes: list[Finding]) -> Iterator[Finding]:
        yield from notes
        for old, new in self._renames():
            yield from _compare(old, new, self.case.agent_of(new.path))

    def _renames(self) -> Iterator[tuple[Facts, Facts]]:
        """Each added file with the deleted one that it has most lines of, the same name first."""
        files = [
            file for file in self.case.files if is_code(file.path) and self.case.agent_of(file.path)
        ]
        deleted = [gone for file in files if not file.new and (gone := Edit(self.case, file).old)]
        held = [_code_lines(gone) for gone in deleted]
        names = [posixpath.basename(gone.path) for gone in deleted]
        shortlist = Shortlist([{*lines, name} for lines, name in zip(held, names, strict=True)])
        for file in files if deleted else ():
            if not file.old and (new := Edit(self.case, file).new):
                lines, name = _code_lines(new), posixpath.basename(file.path)
                shared = {i: len(held[i] & lines) for i in shortlist.like(lines, [name])}
                enough = max(len(lines) * _SHARED_FOR_A_RENAME, 1)
                near = [index for index, count in shared.items() if count >= enough]
                near.sort(key=lambda index: (names[index] != name, -shared[index]))
                # Read afresh, so that its tree is not kept.
                if near and (old := self.case.before.file(deleted[near[0]].path)):
                    yield old, new


def _compare(old: Facts, new: Facts, agent: str | None) -> Iterator[Finding]:
    if not (new.language or is_code(new.path) or _loses_a_part(old, new)):
        return
    loses_code = bool(_code_lines(old) - _code_lines(new))
    marks = new.elisions if loses_code else []
    if marks:
        had = {use.code for use in old.elisions}
        marks = [use for use in marks if use.code not in had]
    for use in marks:
        yield _finding("an elision stands where code was", "the comment", new.path, use.line, agent)
    may_stub = loses_code or any(
        new.data.count(word) > old.data.count(word) for word in (b"mplemented", b"return")
    )
    if may_stub and not marks and not is_test_code(new.path):
        with suppress(Unreadable):  # UNREADABLE and the checks answer for that
            for name, was, body in _stubbed(old, new):
                message = f"{name} had a working body, and is now a stub"
                finding = _finding(message, name, new.path, body.line, agent)
                # With its parameters gone, a function may have nothing left to work out.
                needs_no_work = was.has_parameters and not (body.has_parameters or body.admits_it)
                may_be_meant = body.is_retired or (body.does is Does.CONSTANT and needs_no_work)
                yield structs.replace(finding, status=Status.RESERVE) if may_be_meant else finding


def _loses_a_part(old: Facts, new: Facts) -> bool:
    """Of markup or settings, where `# ... other options` often stands beside an edited value."""
    if not is_markup_or_settings(new.path) or is_sample_data(new.path):
        return False
    were, are = _code_lines(old), _code_lines(new)
    are = {line for line in are if not line.startswith((b"<!--", b"-- "))}
    return len(are) < len(were) or len(were - are) >= _LINES_OF_A_PART


def _stubbed(old: Facts, new: Facts) -> Iterator[tuple[str, Body, Body]]:
    now = new.functions
    if all(
        body.does is Does.WORK and not body.admits_it
        for namesakes in now.values()
        for body in namesakes
    ):
        return
    for name, were in old.functions.items():
        # A namesake defined later wins, so a stub need not replace the body that it undoes.
        for was, body in zip(reversed(were), reversed(now.get(name, ())), strict=False):
            if was.does is Does.WORK and _is_stub_for(was, body):
                yield name, was, body


def _is_stub_for(was: Body, now: Body) -> bool:
    if now.does is Does.CONSTANT:
        return now.admits_it or (was.reads_parameters and was.lines > 1)
    is_cut_short = now.admits_it and not was.admits_it and was.has_result and not now.has_result
    return now.does is Does.NOTHING or is_cut_short


def _code_lines(source: Facts) -> set[bytes]:
    lines = map(bytes.strip, source.data.splitlines())
    return {line for line in lines if line and not line.startswith((b"#", b"//", b"/*", b"* "))}


def _finding(message: str, what: str, path: str, line: int, agent: str | None) -> Finding:
    return built_in(
        "PLACEHOLDER",
        Status.NON_CONFORME,
        f"{message} in {path}",
        f"put back the code that {what} at {path}:{line} replaced, and write the file in full",
        path=path,
        line=line,
        agent=agent,
        about=what,
    )
