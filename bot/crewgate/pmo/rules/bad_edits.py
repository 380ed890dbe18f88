"""BAD-EDIT: an agent's tool does something to a file that nobody asked for."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from crewgate.analysis import Facts, Unreadable, is_code
from crewgate.analysis.files.roles import (
    artifact_of,
    is_entry_point,
    is_golden_file,
    is_lock_file,
    is_page,
    is_sample_data,
    is_test_code,
)
from crewgate.analysis.files.source import MAX_SOURCE_BYTES, folders_above, is_binary
from crewgate.base.lazy import lazy_regex
from crewgate.pmo.edits import Edit, FileRule
from crewgate.pmo.findings import built_in
from crewgate.records.base import Status
from crewgate.records.change import Entry
from crewgate.records.verdict import Finding

_EXECUTABLE = "100755"
_FEW_LINES = 3
_DOUBLED_CODE, _DOUBLED_TEXT = 0.6, 0.9  # the share of a file's lines that it holds twice
_QUOTES_TOOLS = (".diff", ".patch", ".log", ".jsonl", ".jinja", ".j2")
_NOT_ON_WINDOWS = lazy_regex(
    r'(?i)(?:^|/)(?:con|prn|aux|nul|com[1-9]|lpt[1-9]) *(?:[./]|$)|[<>:"|?*\\\x01-\x1f]|[. ](?:/|$)'
)
_REDACTION = lazy_regex(
    r"(?:[*\[<«]{1,3}|__)(?i:redacted|masked|secret.hidden)[\w :-]{0,40}[*\]>»]{0,3}|\bREDACTED\b"
)
_STARS = lazy_regex(r"""(?<=[=:"' ])(?:\w{2,8}-?)?\*{3,}+(?=["'@]|,?$)""")


class _Slip(NamedTuple):
    problem: str  # follows the path in a sentence
    remedy: str
    line: int | None = None
    status: Status = Status.NON_CONFORME


class BadEdits(FileRule[Finding]):
    def read(self, edit: Edit) -> Iterator[Finding]:
        if edit.agent and edit.file.new and not artifact_of(edit.path):
            for slip in self._slips(edit, edit.file.new):
                yield built_in(
                    "BAD-EDIT",
                    slip.status,
                    f"{edit.path} {slip.problem}",
                    slip.remedy,
                    path=edit.path,
                    line=slip.line,
                    agent=edit.agent,
                    about=slip.problem,
                )

    def findings(self, notes: list[Finding]) -> list[Finding]:
        return notes

    def _slips(self, edit: Edit, entry: Entry) -> Iterator[_Slip]:
        if not edit.file.old:
            yield from self._of_name(edit.path)
        new = edit.new if entry.is_file else None
        if new is None or is_sample_data(edit.path) or is_golden_file(edit.path):
            return
        was = edit.file.old or self._deleted.get(posixpath.basename(edit.path))
        if was and was.mode == _EXECUTABLE != entry.mode and new.data.startswith(b"#!"):
            status = Status.RESERVE if was.oid == entry.oid else Status.NON_CONFORME
            yield _Slip("is no longer executable", f"run `chmod +x` on {edit.path}", None, status)
        old = edit.old if edit.file.old else self.case.before.version(edit.path, was)
        if is_binary(new.data) or len(new.data) > MAX_SOURCE_BYTES:
            return
        if old and was and was.is_symlink:
            yield from _copied_link(old, new, self.case.change.before.read(was))
        elif old and edit.file.old and not (is_binary(old.data) or is_lock_file(edit.path)):
            yield from _emptied(old, new)
            yield from _doubled(old, new)
            yield from _redacted(old, new)
            yield from self._of_line_endings(old, new)
        if not edit.path.endswith(_QUOTES_TOOLS):
            yield from _tool_output(old, new)
        if new.hidden_characters and not is_test_code(edit.path):
            had = {use.name for use in old.hidden_characters} if old else ()
            for use in [use for use in new.hidden_characters if use.name not in had][:1]:
                remedy = f"remove {use.name} at {edit.path}:{use.line}, or write it as an escape"
                yield _Slip(f"holds the invisible character {use.name}", remedy, use.line)

    def _of_name(self, path: str) -> Iterator[_Slip]:
        before, after = self.case.change.before, self.case.change.after
        if _NOT_ON_WINDOWS.search(path) and not self._has_no_use_for_windows:
            yield _Slip("has a name that Windows cannot check out", f"rename or remove {path}")
        folder, name = posixpath.split(path)
        stem, dot, suffix = name.partition(".")
        stems = {stem.lower(), stem.upper(), stem.title(), stem[:1].swapcase() + stem[1:]} - {stem}
        for other in sorted(posixpath.join(folder, each + dot + suffix) for each in stems):
            if after.entry(other) and (before.entry(other) or other < path):
                problem = f"is the same file as {other} on Windows and macOS"
                yield _Slip(problem, f"rename {path}, or edit {other} instead")

    def _of_line_endings(self, old: Facts, new: Facts) -> Iterator[_Slip]:
        was_crlf, is_crlf = _has_crlf(old.data), _has_crlf(new.data)
        if was_crlf == is_crlf or min(old.data.count(b"\n"), new.data.count(b"\n")) < _FEW_LINES:
            return
        remedy = f"write {new.path} with its old line endings"
        if is_crlf and new.data.startswith(b"#!/bin/"):
            yield _Slip("now ends its lines in CRLF, which a shell cannot run", remedy)
        elif old.text != new.text and not self._is_ending_asked_for(new.path, is_crlf):
            problem = f"has all its line endings changed to {'CRLF' if is_crlf else 'LF'}"
            yield _Slip(problem, remedy, None, Status.RESERVE)

    def _is_ending_asked_for(self, path: str, is_crlf: bool) -> bool:
        wish = r"(?:eol|end_of_line) *= *" + ("crlf" if is_crlf else r"lf|(?m:^\* +text\b)")
        settings = (
            self.case.after.file(posixpath.join(folder, name))
            for folder in folders_above(path)
            for name in (".gitattributes", ".editorconfig")
        )
        return any(re.search(wish, file.text) for file in settings if file)

    @cached_property
    def _deleted(self) -> dict[str, Entry]:
        """By name, as a file that moves keeps its own."""
        gone = (file for file in self.case.files if not file.new)
        return {posixpath.basename(file.path): file.old for file in gone if file.old}

    @cached_property
    def _has_no_use_for_windows(self) -> bool:
        return any(map(_NOT_ON_WINDOWS.search, self.case.change.before.files()))


def _has_crlf(data: bytes) -> bool:
    return data.count(b"\r\n") * 2 > data.count(b"\n")


def _lines(file: Facts) -> list[bytes]:
    """Those that say something: a closing bracket does not."""
    return [line for line in map(bytes.strip, file.data.splitlines()) if len(line) > 3]


def _copied_link(target: Facts, new: Facts, link: bytes) -> Iterator[_Slip]:
    lines = set(_lines(target))
    if new.data.strip() == link or len(lines.intersection(_lines(new))) * 2 >= len(lines):
        remedy = f"make {new.path} a link again, and edit the file that it leads to"
        yield _Slip("was a link, and is now a copy", remedy, None, Status.RESERVE)


def _emptied(old: Facts, new: Facts) -> Iterator[_Slip]:
    # An empty `__init__.py` or `.gitignore` still does its job.
    may_be_empty = is_entry_point(new.path) or posixpath.basename(new.path).startswith(".")
    if not (new.data.strip() or may_be_empty) and len(_lines(old)) > 1:
        status = Status.NON_CONFORME if is_code(new.path) else Status.RESERVE
        remedy = f"put back the content of {new.path}, or delete the file if it is meant to go"
        yield _Slip("is emptied", remedy, None, status)


def _doubled(old: Facts, new: Facts) -> Iterator[_Slip]:
    if len(new.data) > len(old.data) * (1 + _DOUBLED_CODE / 2):
        once = [line for line, count in Counter(_lines(old)).items() if count == 1]
        counts = Counter(_lines(new))
        twice = [line for line in once if counts[line] > 1]
        share = _DOUBLED_CODE if new.language else _DOUBLED_TEXT
        # A list of records that are alike starts with a line that is meant to come again.
        is_list = b"\n---" in new.data or (once and once[0].startswith((b"[[", b"- ", b"<")))
        if len(twice) >= max(len(once) * share, 2) and twice[0] == once[0] and not is_list:
            yield _Slip("holds its content twice", f"keep one copy in {new.path}")
            return
    if new.pack.functions and not is_test_code(new.path):
        gained = new.definition_counts - old.definition_counts
        with suppress(Unreadable):  # DAMAGE answers for that
            if any(new.definition_counts[name] > 1 for name in gained) and new.redefinitions:
                had = {use.name for use in old.redefinitions}
                for use in [use for use in new.redefinitions if use.name not in had][:1]:
                    remedy = f"keep one definition of {use.name} in {new.path}"
                    yield _Slip(f"defines {use.name} twice", remedy, use.line)


def _redacted(old: Facts, new: Facts) -> Iterator[_Slip]:
    """A line is as it was, but for a mark in place of its value. Hiding a secret is no slip."""
    hints = (b"***", b"REDACTED", b"redacted", b"MASKED", b"-hidden")
    if all(new.data.count(hint) <= old.data.count(hint) for hint in hints):
        return
    if is_page(new.path) or is_test_code(new.path) or re.search("example|sample", new.path):
        return
    were, are = old.text.split("\n"), new.text.split("\n")
    kept = {*are, *(were[secret.line - 1] for secret in old.secrets)}
    lost = "\n".join(line for line in were if line not in kept and not _mark_in(line))
    known = set(were)
    for number, line in enumerate(are, 1):
        mark = None if line in known else _mark_in(line)
        if not mark or (new.language and mark[0].startswith("****")):  # a password field's dots
            continue
        start, end = re.escape(line[: mark.start()]), re.escape(line[mark.end() :])
        # Code that used to print a variable hides it on purpose.
        value = r"[^{}$\n]+" if new.language else ".+"
        if re.search(r"\w", start) and re.search(rf"(?m)^{start}{value}{end}$", lost):
            remedy = f"put back the value at {new.path}:{number}"
            yield _Slip("has a redaction mark in place of a value", remedy, number)
            return


def _mark_in(line: str) -> re.Match[str] | None:
    return _REDACTION.search(line) or _STARS.search(line)


def _tool_output(old: Facts | None, new: Facts) -> Iterator[_Slip]:
    had = {use.code for use in old.tool_markup} if old and new.tool_markup else ()
    for use in [use for use in new.tool_markup if use.code not in had][:1]:
        is_at_an_end = use.line in (1, new.text.rstrip().count("\n") + 1)
        if is_at_an_end or not _may_quote(new):
            remedy = f"remove what the tool wrote at {new.path}:{use.line}"
            yield _Slip(f"holds {use.name}", remedy, use.line)
    own_lines = set(map(str.strip, old.text.split("\n"))) if old and new.listings else set()
    for run in new.listings:
        is_whole_program = run[0].line == 1 and (new.language or is_code(new.path))
        were_plain = sum(use.name in own_lines and use.code.strip() not in own_lines for use in run)
        if (were_plain * 2 > len(run) and not old.listings) if old else is_whole_program:
            remedy = f"write {new.path} without the numbers"
            yield _Slip("has a reader's line numbers written into it", remedy, run[0].line)
            return


def _may_quote(file: Facts) -> bool:
    """In code that parses, markup is inside a string. Tests may hold it as input."""
    return file.fits_grammar if file.language else is_test_code(file.path)
