"""DAMAGE and STILL-USED: an agent breaks a file, or removes what other code still uses."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from crewgate.analysis import (
    Facts,
    Unreadable,
    Use,
)
from crewgate.analysis.files.languages import pack_of
from crewgate.analysis.files.model import Removal
from crewgate.analysis.files.roles import (
    artifact_of,
    is_sample_data,
    is_test_code,
)
from crewgate.analysis.files.source import is_binary
from crewgate.base.text import counted
from crewgate.pmo.edits import Edit, FileRule, edits_of
from crewgate.pmo.findings import built_in
from crewgate.pmo.sightings import Sighting, brought_in, sightings
from crewgate.records.base import Status
from crewgate.records.verdict import Finding

_WRONG_ENCODINGS = ("cp1252", "latin-1", "cp437", "cp850", "mac-roman", "cp1250", "cp1251")
_REPLACEMENT = "\ufffd"
_CHARACTERS_TRIED = 20  # the most often lost, which keeps the search linear
_MAY_QUOTE_MARKERS = (".diff", ".patch", ".snap", ".golden")


class DamagedFiles(FileRule[Finding | Sighting]):
    def read(self, edit: Edit) -> Iterator[Finding | Sighting]:
        if not (edit.agent and _is_own_code(edit.path)):
            return
        markers = list(sightings(edit, _markers))
        # More of the very markers that a file holds already are its content, as in a list of cases.
        usual = {seen.use.code for seen in markers if not seen.is_new}
        yield from (seen for seen in markers if not (seen.is_new and seen.use.code in usual))
        old, new = edit.old, edit.new
        if not (old and new) or any(seen.is_new for seen in markers):
            return
        if (error := _new_syntax_error(old, new)) and not self._is_reported_unreadable(new):
            problem = f"no longer parses: {error.reason}"
            yield self._finding(edit.path, error.line, problem, "mend the syntax")
        elif line := _garbled_line(old.data, new.data):
            problem = "has characters that a wrong encoding has garbled"
            action = "write the file as UTF-8, and put back the characters"
            yield self._finding(edit.path, line, problem, action)

    def findings(self, notes: list[Finding | Sighting]) -> Iterator[Finding]:
        yield from (note for note in notes if isinstance(note, Finding))
        added = brought_in([note for note in notes if isinstance(note, Sighting)])
        for path, line in {seen.path: seen.use.line for seen in reversed(added)}.items():
            action = "settle the conflict, and remove its markers"
            yield self._finding(path, line, "holds conflict markers", action)

    def _is_reported_unreadable(self, source: Facts) -> bool:
        if self.case.policy.settings.statuses.get("UNREADABLE") or not source.language:
            return False
        checks = (
            rule.check for _, rule, paths in self.case.rules_in_play() if source.path in paths
        )
        return (
            any(assertion and (assertion.capability or assertion.imports) for assertion in checks)
            and not source.fits_grammar
        )

    def _finding(self, path: str, line: int | None, problem: str, action: str) -> Finding:
        return built_in(
            "DAMAGE",
            Status.NON_CONFORME,
            f"{path} {problem}",
            f"{action} at {path}:{line}" if line else f"{action} of {path}",
            path=path,
            line=line,
            agent=self.case.agent_of(path),
            about=problem.partition(":")[0],
        )


def _markers(file: Facts) -> list[Use]:
    if is_binary(file.data) or file.path.endswith(_MAY_QUOTE_MARKERS) or not file.conflict_markers:
        return []
    # In code that parses they are inside a string. Other tests may hold them as input.
    is_content = file.fits_grammar if file.language else is_test_code(file.path)
    return [] if is_content else file.conflict_markers


def _new_syntax_error(old: Facts, new: Facts) -> Unreadable | None:
    """From the strictest parser that took the old file."""
    if new.is_well_formed:
        return None
    errors = zip(old.syntax_errors, new.syntax_errors, strict=False)
    return next((now for was, now in errors if not (was and now)), None)


def _garbled_line(old: bytes, new: bytes) -> int | None:
    """The first line where a character of `old` has become what a wrong encoding makes of it."""
    if old.isascii() or is_binary(old) or is_binary(new):
        return None
    try:
        were = old.decode().split("\n")
    except UnicodeDecodeError:
        return None
    are = new.decode(errors="replace").split("\n")
    removed, added = Counter(were) - Counter(are), Counter(are) - Counter(were)
    before, after = "\n".join(removed.elements()), "\n".join(added.elements())
    lost = Counter(
        character for character in before if not character.isascii() and character != "\ufeff"
    ) - Counter(after)
    if not lost:
        return None
    signs = {_REPLACEMENT}
    for character, _ in lost.most_common(_CHARACTERS_TRIED):
        readings = (character.encode().decode(name, errors="ignore") for name in _WRONG_ENCODINGS)
        signs.update(reading for reading in readings if len(reading) > 1)
    signs = {sign for sign in signs if after.count(sign) > before.count(sign)}
    # An encoding that lacks a character writes a question mark for it, or one for each byte.
    questioned = {
        re.sub(r"[^\0-\x7f]", "?", spelling)
        for line in removed
        if not line.isascii() and "\N{FULLWIDTH QUESTION MARK}" not in line
        for spelling in (line, line.encode().decode("latin-1"))
    }
    for number, line in enumerate(are, 1):
        if line in added and (line in questioned or any(sign in line for sign in signs)):
            return number
    return None


class Removals(FileRule[Removal]):
    """Reads the rest of the tree only when a changed file seems to have lost a definition."""

    def read(self, edit: Edit) -> Iterator[Removal]:
        is_read = edit.agent and pack_of(edit.path).references and _is_own_code(edit.path)
        old, new = (edit.old, edit.new) if is_read else (None, None)
        if not old or (new and set(old.data.splitlines()) <= set(new.data.splitlines())):
            return
        lost = old.definitions - (new.definitions if new else set())
        if lost if new else not self._may_be_generated_now(edit.path):
            names = frozenset(name for name, _ in lost)
            shared = frozenset(name for name, is_shared in lost if is_shared)
            yield Removal(edit.path, names, shared, is_deleted=not new)

    def findings(self, notes: list[Removal]) -> Iterator[Finding]:
        uses: dict[tuple[str, str], list[tuple[str, int]]] = {}
        for removal, path, use in self.case.after.uses_of_removed(self.case.before, notes):
            uses.setdefault((removal.path, use.name), []).append((path, use.line))
        for (owner, name), places in uses.items():
            path, line = min(places)
            others = len({other for other, _ in places}) - 1
            users = f"{path}:{line}" + (f" and in {counted(others, 'more file')}" if others else "")
            what = name if name == owner else f"{name} of {owner}"
            yield built_in(
                "STILL-USED",
                Status.NON_CONFORME,
                f"{what} is removed, and still used at {users}",
                f"put back {what}, or stop using it at {users}",
                path=owner,
                line=line if path == owner else None,
                agent=self.case.agent_of(owner),
                about=name,
            )

    def _may_be_generated_now(self, path: str) -> bool:
        """A deleted file that a changed `.gitignore` names is one that the build writes."""
        for edit in self._ignore_files:
            folder = edit.path.removesuffix(".gitignore")
            with suppress(ValueError):  # a pattern that Git passes over too
                if edit.new and path.startswith(folder):
                    from pathspec import GitIgnoreSpec  # slow to import, and seldom needed

                    ignored = GitIgnoreSpec.from_lines(edit.new.text.splitlines())
                    if ignored.match_file(path.removeprefix(folder)):
                        return True
        return False

    @cached_property
    def _ignore_files(self) -> list[Edit]:
        return list(edits_of(self.case, lambda path: path.endswith(".gitignore")))


def _is_own_code(path: str) -> bool:
    return not (is_sample_data(path) or artifact_of(path))
