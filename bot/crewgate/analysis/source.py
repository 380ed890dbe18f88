"""One version of one file, decoded and parsed on demand."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar, cast

from crewgate.analysis.facts import Unreadable
from crewgate.analysis.languages import language_of, language_of_script, suffix_of
from crewgate.base.lazy import Cache, no_cache

if TYPE_CHECKING:
    from ast_grep_py import SgNode

MAX_SOURCE_BYTES = 4 * 1024 * 1024
_BINARY_PROBE_BYTES = 8000  # as Git does
_MAX_LFS_POINTER_BYTES = 1024

Fact = TypeVar("Fact")


class Source:
    """Keeps its syntax tree, which is many times the size of the text: drop it after use."""

    def __init__(self, path: str, data: bytes, cache: Cache = no_cache) -> None:
        self.path = path
        self.data = data
        self.language = language_of(path) if suffix_of(path) else language_of_script(data)
        self._cache = cache
        self._derived: dict[object, object] = {}

    @property
    def is_binary(self) -> bool:
        return b"\0" in self.data[:_BINARY_PROBE_BYTES]

    @property
    def is_lfs_pointer(self) -> bool:
        if len(self.data) > _MAX_LFS_POINTER_BYTES:
            return False
        keys = [line.partition(b" ")[0] for line in self.data.splitlines()]
        keys = [key for key in keys if not key.startswith(b"ext-")]
        is_lfs = self.data.startswith(b"version https://git-lfs.github.com/spec/")
        return is_lfs and keys == [b"version", b"oid", b"size"]

    @cached_property
    def text(self) -> str:
        """The decoded file. Every line ends in a bare line feed."""
        if len(self.data) > MAX_SOURCE_BYTES:
            raise Unreadable(f"it is larger than {MAX_SOURCE_BYTES // 2**20} MiB")
        try:
            if self.language == "python":
                return _decode_python(self.data)
            text = self.data.decode("utf-8-sig").replace("\r\n", "\n")
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise Unreadable(f"it is not valid {error.encoding}", line) from None
        except (SyntaxError, LookupError, ValueError):
            raise Unreadable("it is not in UTF-8 or in a valid declared encoding", 1) from None
        # A lone CR ends a line, and so a comment, everywhere but in Go and Rust.
        return text if self.language in ("go", "rust") else text.replace("\r", "\n")

    @property
    def root(self) -> SgNode:
        """The syntax tree. Syntax that the grammar lacks is respelt in it, on the same lines."""
        return self.derive(_parse)

    def derive(self, compute: Callable[[Source], Fact]) -> Fact:
        """`compute(self)`, worked out once, whether it succeeds or finds the file unreadable."""
        if compute not in self._derived:
            try:
                self._derived[compute] = compute(self)
            except Unreadable as error:
                self._derived[compute] = Unreadable(error.reason, error.line)
            except RecursionError:
                self._derived[compute] = Unreadable("it is nested too deeply")
        result = self._derived[compute]
        if isinstance(result, Unreadable):
            raise Unreadable(result.reason, result.line)
        return cast(Fact, result)

    def cached(self, question: Sequence[object], compute: Callable[[], object]) -> Any:
        """`compute()` as JSON, perhaps from an earlier run. It must follow from this file alone."""
        if self._cache is no_cache:
            return compute()
        return self._cache((self.path, self._content_hash, *question), compute)

    @cached_property
    def _content_hash(self) -> str:
        return hashlib.sha256(self.data).hexdigest()


def _decode_python(data: bytes) -> str:
    from importlib.util import decode_source

    # Python ends lines before it looks for the declaration; decode_source alone does not.
    text = decode_source(data.replace(b"\r\n", b"\n").replace(b"\r", b"\n"))
    text.encode()  # some codecs yield lone surrogates, which no parser takes
    return text


def _parse(source: Source) -> SgNode:
    from crewgate.analysis.syntax import parse

    if source.language is None:
        raise Unreadable("it is in no language that can be analysed")
    if source.is_lfs_pointer:
        raise Unreadable("its content is in Git LFS")
    return parse(source.text, source.language, suffix_of(source.path))
