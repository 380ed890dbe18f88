"""The versions of the work tree's files that a session has seen.

They are Git objects, so that Git's filters and line endings apply. They lie in the session's own
folder, never among the repository's objects.
"""

import hashlib
import os
import stat
from collections.abc import Collection
from pathlib import Path

from crewgate.records.change import Entry
from crewgate.repository.git import Repository, encode

Entries = dict[str, Entry | None]  # by path. None: there is no such file
Kept = dict[str, tuple[str, Entry]]  # by path: the last version that was copied, after its stamp

# Starts the id of a version that was not copied. Reading it gives the file as it is now.
_ON_DISK = "disk:"
_MOST_BYTES_COPIED = 2_000_000
_MOST_FILES_COPIED = 500


class Versions:
    def __init__(self, repository: Repository, objects: Path, kept: Kept) -> None:
        """Make it before `repository` has read an object."""
        self._repository = repository
        self._objects = objects
        self._kept = kept
        self._proposed: dict[str, bytes] = {}
        objects.mkdir(exist_ok=True)
        self._alternates = repository.environment.get("GIT_ALTERNATE_OBJECT_DIRECTORIES", "")
        both = filter(None, [_quoted(str(objects)), self._alternates])
        repository.environment["GIT_ALTERNATE_OBJECT_DIRECTORIES"] = os.pathsep.join(both)

    def glance(self, path: str) -> Entry | None:
        """The file's version, without reading it. It is another whenever the file has changed."""
        entry = self._on_disk(path)
        stamp, copy = self._kept.get(path, (None, None))
        return copy if entry and entry.oid == stamp else entry

    def keep(self, paths: Collection[str]) -> Entries:
        """The files' versions, which can still be read after the files have changed."""
        entries = {path: self.glance(path) for path in paths}
        uncopied = [
            (path, entry)
            for path, entry in entries.items()
            if entry and entry.is_file and not is_copy(entry) and self._can_copy(path)
        ][:_MOST_FILES_COPIED]
        if uncopied:
            names = encode("".join(f"{_quoted(path)}\n" for path, _ in uncopied))
            blobs = self._hash("-w", "--stdin-paths", stdin=names).split()
            for (path, entry), blob in zip(uncopied, blobs, strict=True):
                entries[path] = copy = Entry(entry.mode, blob)
                self._kept[path] = (entry.oid, copy)
        return entries

    def propose(self, path: str, content: bytes) -> Entry:
        """The version that a write would leave. It may hold a secret, so it stays in memory."""
        flags = ("--stdin", f"--path={path}")
        blob = self._hash(*flags, stdin=content)
        unfiltered = b"blob %d\0%b" % (len(content), content)
        if blob == hashlib.new(self._repository.object_format, unfiltered).hexdigest():
            self._proposed[blob] = content
        else:
            self._hash("-w", *flags, stdin=content)
        now = self._on_disk(path)
        return Entry(now.mode if now and now.is_file else "100644", blob)

    def read(self, entry: Entry) -> bytes:
        if entry.oid in self._proposed:
            return self._proposed[entry.oid]
        if is_copy(entry):
            return self._repository.read_object(entry.oid)
        file = self._repository.folder / entry.oid.split(":", 2)[2]
        if file.is_symlink():
            return os.fsencode(file.readlink())
        return file.read_bytes() if file.is_file() else b""

    def _on_disk(self, path: str) -> Entry | None:
        try:
            found = os.lstat(f"{self._repository.folder}/{path}")
        except (FileNotFoundError, NotADirectoryError):
            return None
        stamp = f"{_ON_DISK}{found.st_ino}-{found.st_size}-{found.st_ctime_ns}:{path}"
        if stat.S_ISREG(found.st_mode):
            return Entry("100755" if found.st_mode & stat.S_IXUSR else "100644", stamp)
        return Entry("120000", stamp) if stat.S_ISLNK(found.st_mode) else None

    def _can_copy(self, path: str) -> bool:
        file = self._repository.folder / path
        return os.access(file, os.R_OK) and file.stat().st_size <= _MOST_BYTES_COPIED

    def _hash(self, *flags: str, stdin: bytes) -> str:
        place = {
            "GIT_OBJECT_DIRECTORY": str(self._objects),
            "GIT_ALTERNATE_OBJECT_DIRECTORIES": self._alternates,
        }
        command = ("-c", "core.safecrlf=false", "hash-object", *flags)
        return self._repository.text(*command, stdin=stdin, variables=place)


def is_copy(entry: Entry) -> bool:
    return not entry.oid.startswith(_ON_DISK)


def _quoted(path: str) -> str:
    """As Git reads a path that may hold a separator."""
    escaped = path.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return f'"{escaped}"'
