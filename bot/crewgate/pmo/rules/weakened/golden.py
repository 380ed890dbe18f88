"""Files that hold a test's expected output."""

import posixpath
import re
from collections.abc import Iterator

from crewgate.analysis.files.roles import is_golden_file
from crewgate.pmo.case import Case
from crewgate.pmo.edits import Edit
from crewgate.pmo.rules.weakened.weakening import Weakening
from crewgate.records.base import Status

# Where an entry starts, in the files of jest, vitest and syrupy that hold many.
_ENTRY = re.compile(rb"(?m)^(exports\[`.*`\] =|# name: .*)")
_INSTA_HEADER = re.compile(rb"\A---\n(?:.*\n)*?---\n")


def rewritten_golden_files(case: Case) -> Iterator[Weakening]:
    """One for each folder. A file that is only moved, or only gains entries, is not rewritten."""
    files = [file for file in case.files if is_golden_file(file.path) and case.agent_of(file.path)]
    added = {file.new.oid for file in files if file.new and not file.old}
    by_folder: dict[str, list[str]] = {}
    for file in files:
        edit = Edit(case, file)
        if not file.old or not edit.old or (not file.new and file.old.oid in added):
            continue
        if edit.new is None or _differs(edit.old.data, edit.new.data):
            by_folder.setdefault(posixpath.dirname(file.path), []).append(file.path)
    for first, *others in by_folder.values():
        what = "holds a test's expected output, and is rewritten or removed"
        what += f" (as with {len(others)} more in its folder)" if others else ""
        yield Weakening(first, None, "", what, "", status=Status.RESERVE)


def _differs(old: bytes, new: bytes) -> bool:
    were, are = _entries(old), _entries(new)
    return any(are.get(name) != value for name, value in were.items())


def _entries(data: bytes) -> dict[bytes, bytes]:
    head, *rest = _ENTRY.split(_INSTA_HEADER.sub(b"", data.replace(b"\r\n", b"\n")))
    return dict(zip(rest[::2], map(bytes.strip, rest[1::2]), strict=True)) or {b"": head}
