"""What a coding agent's writing tool would leave in each file."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from msgspec import Struct, convert

from crewgate.base.lazy import lazy_regex

# Clients name the same arguments differently, and Cursor does not document its own.
_SYNONYMS = {
    **dict.fromkeys(("path", "filePath", "notebook_path"), "file_path"),
    **dict.fromkeys(("contents", "file_text"), "content"),
    **dict.fromkeys(("old_str", "oldString"), "old_string"),
    **dict.fromkeys(("new_str", "newString"), "new_string"),
    **dict.fromkeys(("replaceAll", "allow_multiple"), "replace_all"),
}
_PATCH_HEADER = lazy_regex(r"^\*\*\* (Add|Update|Delete) File: (.*?)\s*?$\n?", re.MULTILINE)
_MOVE = "*** Move to: "


class FileWrite(NamedTuple):
    path: str
    source: str  # the file that it starts from: another one, if it moves
    edit: Callable[[bytes], bytes] | None  # none: the file is deleted

    def applied_to(self, data: bytes) -> bytes | None:
        try:
            return self.edit(data) if self.edit else None
        except (LookupError, TypeError, ValueError):
            # The tool may fail, or match more loosely. The path can be judged in any case.
            return data + b"\n"


def file_writes(tool: str, given: object) -> list[FileWrite]:
    named = _in_our_words(given)
    if not (isinstance(named, dict) and "file_path" in named):
        for text in named.values() if isinstance(named, dict) else [named]:
            if isinstance(text, str) and _PATCH_HEADER.search(text):
                return list(_patch_writes(text))
    call = convert(named, _Call, strict=False)
    if call.command == "view":  # some models read with the tool that edits
        return []
    return [FileWrite(call.file_path, call.file_path, None if tool == "Delete" else call.apply)]


def _in_our_words(given: object) -> object:
    if not isinstance(given, dict):
        return given
    named = {_SYNONYMS.get(key, key): value for key, value in given.items() if value is not None}
    if isinstance(named.get("edits"), list):
        named["edits"] = list(map(_in_our_words, named["edits"]))
    return named


class _Replacement(Struct, kw_only=True):
    old_string: str | None = None
    new_string: str = ""
    replace_all: bool = False


class _Call(_Replacement, kw_only=True):
    file_path: str
    command: str = ""
    content: str | None = None
    edits: list[_Replacement] = []
    new_source: str | None = None  # the rest is for notebooks
    cell_id: str | None = None
    cell_type: str | None = None
    edit_mode: str = "replace"

    def apply(self, data: bytes) -> bytes:
        if self.content is not None:
            return _encoded(self.content)
        if self.new_source is not None:
            return self._with_cell(json.loads(data))
        for edit in self.edits or [self]:
            old, new = _encoded(edit.old_string or ""), _encoded(edit.new_string)
            if old not in data:  # the tools match line feeds in a file that has CRLF
                old, new = old.replace(b"\n", b"\r\n"), new.replace(b"\n", b"\r\n")
            if edit.old_string is None or old not in data:
                raise LookupError
            data = data.replace(old, new, -1 if edit.replace_all and old else 1)
        return data

    def _with_cell(self, notebook: dict[str, Any]) -> bytes:
        cells = notebook["cells"]
        ids = [cell.get("id") if isinstance(cell, dict) else None for cell in cells]
        if self.cell_id is None:
            index = -1 if self.edit_mode == "insert" else 0
        elif self.cell_id in ids:
            index = ids.index(self.cell_id)
        else:  # a cell with no id goes by its place
            index = int(self.cell_id.removeprefix("cell-"))
        source = (self.new_source or "").splitlines(keepends=True)
        if self.edit_mode == "delete":
            del cells[index]
        elif self.edit_mode == "insert":
            cell = {"cell_type": self.cell_type or "code", "metadata": {}, "source": source}
            cells.insert(index + 1, cell)
        else:
            cells[index]["source"] = source
        return _encoded(json.dumps(notebook, indent=1, ensure_ascii=False) + "\n")


def _patch_writes(patch: str) -> Iterator[FileWrite]:
    """OpenAI's format, which starts with `*** Begin Patch`."""
    _, *parts = _PATCH_HEADER.split(patch.replace("\r\n", "\n"))
    for verb, path, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        lines = re.split(r"(?m)^\*\*\* End Patch", body)[0].rstrip("\n").split("\n")
        target = lines.pop(0).removeprefix(_MOVE).strip() if lines[0].startswith(_MOVE) else path
        if verb == "Delete" or target != path:
            yield FileWrite(path, path, None)
        if verb != "Delete":
            yield FileWrite(target, path, _Hunks(lines, is_new_file=verb == "Add").apply)


class _Hunks(NamedTuple):
    lines: list[str]
    is_new_file: bool

    def apply(self, data: bytes) -> bytes:
        text = "" if self.is_new_file else data.decode(errors="surrogateescape")
        lines = text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []
        position = 0
        for anchor, hunk in self._split():
            if anchor:
                position = _find(lines, [anchor], position) + 1
            is_at_the_end = "*** End of File" in hunk
            old = [line[1:] for line in hunk if line[:1] in (" ", "-", "")]
            new = [line[1:] for line in hunk if line[:1] in (" ", "+", "")]
            if old:
                first = max(len(lines) - len(old), 0) if is_at_the_end else position
                position = _find(lines, old, first)
                lines[position : position + len(old)] = new
                position += len(new)
            else:
                lines += new
        ending = "\r\n" if "\r\n" in text else "\n"
        return "".join(line + ending for line in lines).encode(errors="surrogateescape")

    def _split(self) -> list[tuple[str, list[str]]]:
        """Each hunk, after the line that its `@@` says it follows."""
        hunks: list[tuple[str, list[str]]] = [("", [])]
        for line in self.lines:
            if line.startswith("@@"):
                hunks.append((line[3:], []))
            else:
                hunks[-1][1].append(line)
        return [(anchor, _without_last_blanks(hunk)) for anchor, hunk in hunks]


def _without_last_blanks(lines: list[str]) -> list[str]:
    text = "\n".join(lines).rstrip("\n")
    return text.split("\n") if text else []


def _find(lines: list[str], wanted: list[str], first: int) -> int:
    """As the clients do: exactly, and failing that whatever the spaces at a line's ends."""
    for cleaned in (str, str.rstrip, str.strip):
        have, want = list(map(cleaned, lines)), list(map(cleaned, wanted))
        for index in range(first, len(have)):
            if have[index] == want[0] and have[index : index + len(want)] == want:
                return index
    raise LookupError


def _encoded(text: str) -> bytes:
    return text.encode(errors="replace")
