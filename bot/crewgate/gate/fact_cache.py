"""Keeps parsed contracts and facts about files on disk, for verdicts that are not recorded.

An entry is one line: key, checksum, JSON. Lines are only appended, so that any number of
processes can share the files. A file that has grown too large starts again.
"""

import hashlib
import json
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import crewgate
from crewgate.analysis.secrets import redact
from crewgate.base.files import cache_folder
from crewgate.base.lazy import Cache, no_cache
from crewgate.base.text import digest
from crewgate.repository.git import Repository

FILES = 64
MAX_FILE_BYTES = 512 * 1024
_MAX_ENTRY_BYTES = 64 * 1024
# All the code that an entry can depend on, besides crewgate's top folder.
_PACKAGES = ("analysis", "contracts", "pmo")
_PARSERS = ("ast_grep_py", "yaml")
_FORGE_VARIABLES = ("CI", "GITHUB_ACTIONS", "GITEA_ACTIONS")


def local_cache(repository: Repository) -> Cache:
    """The user's cache, unless this is a forge's runner or somebody else could have written it."""
    if os.environ.get("CREWGATE_CACHE") == "false" or any(map(os.environ.get, _FORGE_VARIABLES)):
        return no_cache
    with suppress(OSError, RuntimeError):  # then the judge is only slower
        folder = (cache_folder() / "facts").resolve()
        if not folder.is_relative_to(repository.folder):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            status = folder.stat()
            if status.st_uid == os.getuid() and not status.st_mode & 0o077:
                return FactCache(folder, code_version())
    return no_cache


def code_version() -> str:
    """Changes with any file of the code, which `__version__` does not."""
    root = Path(crewgate.__file__).parent
    files = [entry.path for entry in os.scandir(root) if entry.is_file()]
    files += [file for package in _PACKAGES for file in _files_below(root / package)]
    files += [spec.origin for spec in map(find_spec, _PARSERS) if spec and spec.origin]
    found = ((file, os.stat(file)) for file in sorted(files))  # noqa: PTH116
    return digest(sys.version, [(file, it.st_size, it.st_ctime_ns) for file, it in found])


def _files_below(folder: Path) -> Iterator[str]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name != "__pycache__"]
        yield from (f"{parent}/{name}" for name in names)


class FactCache:
    def __init__(self, folder: Path, version: str) -> None:
        self._folder = folder
        self._version = version
        self._contents: dict[int, bytes] = {}

    def __call__(self, key: Sequence[object], compute: Callable[[], Any]) -> Any:
        name = hashlib.sha256(json.dumps([self._version, key]).encode()).hexdigest()[:32]
        number = int(name, 16) % FILES
        _, found, rest = self._content(number).rpartition(f"\n{name} ".encode())
        if found:
            checksum, _, text = rest.partition(b"\n")[0].decode(errors="replace").partition(" ")
            if checksum == _checksum(name, text):
                return json.loads(text)
        value = compute()
        text = json.dumps(value)
        if value is not None and len(text) <= _MAX_ENTRY_BYTES and not _may_hold_secret(value):
            self._append(number, f"\n{name} {_checksum(name, text)} {text}\n".encode())
        return value

    def _content(self, number: int) -> bytes:
        if number not in self._contents:
            self._contents[number] = b""
            with suppress(OSError):
                self._contents[number] = (self._folder / str(number)).read_bytes()
        return self._contents[number]

    def _append(self, number: int, line: bytes) -> None:
        with suppress(OSError):  # with no file object, which would cost more than the write
            file = os.open(
                f"{self._folder}/{number}", os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600
            )
            try:
                if os.lseek(file, 0, os.SEEK_END) > MAX_FILE_BYTES:
                    os.ftruncate(file, 0)
                os.write(file, line)
            finally:
                os.close(file)


def _checksum(name: str, text: str) -> str:
    return hashlib.sha256(f"{name}{text}".encode()).hexdigest()[:16]


def _may_hold_secret(value: object) -> bool:
    text = "\n".join(_texts(value))
    return bool(text) and redact(text) != text


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
