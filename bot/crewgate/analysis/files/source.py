"""One version of one file, decoded and parsed on demand."""

from __future__ import annotations

import json
import posixpath
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property
from importlib import import_module
from importlib.util import decode_source
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeVar, cast

from crewgate.analysis.files.languages import pack_of, pack_of_script, suffix_of
from crewgate.analysis.files.model import Unchecked, Unreadable
from crewgate.analysis.files.packs import Syntax
from crewgate.records.change import Entry, Snapshot, follow_links

if TYPE_CHECKING:
    from ast_grep_py import SgNode

MAX_SOURCE_BYTES = 4 * 1024 * 1024
TOO_LARGE = f"it is larger than {MAX_SOURCE_BYTES // 2**20} MiB"
BINARY_PROBE = 8000  # bytes, as Git does
_MAX_LFS_POINTER_BYTES = 1024
_WIDE_PROBE = 200  # bytes
_WIDE_MARKS = (b"\xff\xfe", b"\xfe\xff", b"\0\0\xfe\xff")

Fact = TypeVar("Fact")


def as_text(data: bytes) -> str:
    """For searching any file. Every line ends in a bare line feed."""
    # Any file may start with a zero, but only wide text has one in every other byte.
    start = data[:_WIDE_PROBE]
    is_wide = start.startswith(_WIDE_MARKS) or start.count(0) * 3 > len(start)
    encoding = json.detect_encoding(data) if is_wide else "utf-8-sig"
    return data.decode(encoding, "replace").replace("\r\n", "\n").replace("\r", "\n")


def is_binary(data: bytes) -> bool:
    return b"\0" in data[:BINARY_PROBE]


class Source:
    """Keeps its syntax tree, which is many times the size of the text: drop it after use."""

    def __init__(self, path: str, data: bytes) -> None:
        self.path = path
        self.data = data
        self.pack = pack_of(path) if suffix_of(path) else pack_of_script(data)
        self.language = self.pack.name if self.pack.syntax else None
        self._derived: dict[object, object] = {}

    @property
    def is_lfs_pointer(self) -> bool:
        if len(self.data) > _MAX_LFS_POINTER_BYTES:
            return False
        keys = [line.partition(b" ")[0] for line in self.data.splitlines()]
        keys = [key for key in keys if not key.startswith(b"ext-")]
        is_lfs = self.data.startswith(b"version https://git-lfs.github.com/spec/")
        return is_lfs and keys == [b"version", b"oid", b"size"]

    @cached_property
    def plain(self) -> str:
        return as_text(self.data)

    @cached_property
    def text(self) -> str:
        """As its compiler reads it. Unlike `plain`, it raises Unreadable where that would fail."""
        if len(self.data) > MAX_SOURCE_BYTES:
            raise Unreadable(TOO_LARGE)
        syntax, data = self.pack.syntax, self.data.replace(b"\r\n", b"\n")
        if not syntax or syntax.carriage_return_ends_line:
            data = data.replace(b"\r", b"\n")
        try:
            is_declared = syntax and syntax.declares_encoding and b"coding" in data
            return _as_declared(data) if is_declared else data.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise Unreadable(f"it is not valid {error.encoding}", line) from None
        except (SyntaxError, LookupError, ValueError):
            raise Unreadable("it is not in UTF-8 or in a valid declared encoding", 1) from None

    @property
    def syntax(self) -> Syntax:
        if self.pack.syntax is None:
            raise Unchecked("its language cannot be analysed")
        return self.pack.syntax

    @property
    def root(self) -> SgNode:
        """The syntax tree. Syntax that the grammar lacks is respelt in it, on the same lines."""
        return self.derive(_parse)

    @property
    def script(self) -> Source:
        """The program inside a component, on the same lines. Any other file as it is."""
        return self.derive(code_named(self.pack.script)) if self.pack.script else self

    def lines_with(self, words: Iterable[str]) -> list[tuple[int, str]]:
        """The numbered lines that hold one of the words, whatever their case."""
        numbers = set()
        for word in words:
            number, counted_to = 1, 0
            for position in positions(self._lower, word):
                number += self._lower.count("\n", counted_to, position)
                counted_to = position
                numbers.add(number)
        lines = self.plain.split("\n") if numbers else []
        return [(number, lines[number - 1]) for number in sorted(numbers)]

    def derive(self, compute: Callable[[Source], Fact]) -> Fact:
        return once(self._derived, compute, lambda: compute(self))

    @cached_property
    def _lower(self) -> str:
        return self.plain.lower()


def once(known: dict[object, object], key: object, compute: Callable[[], Fact]) -> Fact:
    """`compute()`, worked out once, whether it succeeds or finds the file unreadable."""
    if key not in known:
        try:
            known[key] = compute()
        except Unreadable as error:  # kept without its traceback, which holds the tree
            known[key] = type(error)(error.reason, error.line)
        except RecursionError:
            known[key] = Unreadable("it is nested too deeply")
    result = known[key]
    if isinstance(result, Unreadable):
        raise type(result)(result.reason, result.line)
    return cast(Fact, result)


def code_named(reference: str) -> Any:
    """What a pack names as "module:name". It is imported on first use."""
    module, _, name = reference.partition(":")
    return getattr(_module(module), name)


@cache
def _module(name: str) -> ModuleType:
    return import_module(f"crewgate.analysis.{name}")


def positions(text: str, word: str) -> Iterator[int]:
    position = text.find(word)
    while position >= 0:
        yield position
        position = text.find(word, position + len(word))


def folders_above(path: str) -> Iterator[str]:
    """The nearest first, and the root last."""
    path = path.lstrip("/")
    while path:
        path = posixpath.dirname(path)
        yield path


def blob_at(tree: Snapshot, path: str, entry: Entry | None) -> Entry | None:
    """What a link leads to runs under the link's name."""
    if entry and entry.is_symlink:
        target = follow_links(tree, path)
        entry = tree.entry(target) if target else None
    return entry if entry and entry.is_file else None


def source_at(tree: Snapshot, path: str) -> Source | None:
    blob = blob_at(tree, path, tree.entry(path))
    return Source(path, tree.read(blob)) if blob else None


def _as_declared(data: bytes) -> str:
    text = decode_source(data)
    text.encode()  # some codecs yield lone surrogates, which no parser takes
    return text


def _parse(source: Source) -> SgNode:
    if source.syntax and source.is_lfs_pointer:
        raise Unreadable("its content is in Git LFS")
    root: SgNode = code_named("files.syntax:parse")(
        source.text, source.pack, suffix_of(source.path)
    )
    return root
