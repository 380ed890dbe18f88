"""Trees of files: a commit's, the work tree's, and the empty one."""

import os
import posixpath
import stat
from collections.abc import Callable, Iterable, Mapping, Sequence

from crewgate.base.text import digest
from crewgate.records.change import Entry
from crewgate.records.names import is_ledger_path
from crewgate.records.pinned import PinnedPolicy
from crewgate.repository.git import Repository, decode
from crewgate.repository.pinned import fetch_policy


class CommitSnapshot:
    def __init__(self, repository: Repository, commit: str) -> None:
        self._repository = repository
        self._commit = commit
        self._children: dict[str, dict[str, Entry]] = {}
        self._files: dict[str, dict[str, Entry]] = {}

    def children(self, folder: str = "") -> dict[str, Entry]:
        """The entries directly in `folder`, by name."""
        if folder not in self._children:
            entry = self.entry(folder) if folder else Entry("040000", f"{self._commit}^{{tree}}")
            self._children[folder] = self._read_tree(entry.oid) if entry and entry.is_folder else {}
        return self._children[folder]

    def entry(self, path: str) -> Entry | None:
        folder, name = posixpath.split(path)
        return self.children(folder).get(name) if name else None

    def files(self, folder: str = "") -> dict[str, Entry]:
        if folder not in self._files:
            children = self.children(folder)
            if any(entry.is_folder for entry in children.values()):
                self._files[folder] = self._list("-r", folder)
            else:  # which spares a process
                self._files[folder] = {posixpath.join(folder, n): e for n, e in children.items()}
        return self._files[folder]

    def folders(self) -> Sequence[str]:
        return [path for path, entry in self._list("-rd").items() if entry.is_folder]

    def read(self, entry: Entry) -> bytes:
        return self._repository.read_object(entry.oid)

    def fetch_policy(self, url: str, commit: str) -> PinnedPolicy:
        return fetch_policy(self._repository, url, commit)

    def evidence_digest(self) -> str:
        """Identifies the tree without the ledger's copies, which come after the evidence."""
        top = dict(self.children())
        if "verdicts" in top and top["verdicts"].is_folder:
            del top["verdicts"]
        rest = {path: e for path, e in self.files("verdicts").items() if not is_ledger_path(path)}
        return digest(top, rest)

    def _list(self, flags: str, folder: str = "") -> dict[str, Entry]:
        scope = [f"{folder}/"] if folder else []
        listing = self._repository.run("ls-tree", flags, "-z", self._commit, "--", *scope)
        entries = {}
        for row in decode(listing).split("\0")[:-1]:
            details, _, path = row.partition("\t")
            mode, _, oid = details.split()
            entries[path] = Entry(mode, oid)
        return entries

    def _read_tree(self, name: str) -> dict[str, Entry]:
        data = self._repository.read_object(name)
        oid_size = len(self._commit) // 2
        entries, start = {}, 0
        while start < len(data):
            end = data.index(b"\0", start)
            mode, _, child = decode(data[start:end]).partition(" ")
            start = end + 1 + oid_size
            entries[child] = Entry(mode.zfill(6), data[end + 1 : start].hex())
        return entries


class EditedSnapshot:
    """A commit's tree with some files set, or removed by None. Git is given nothing."""

    def __init__(
        self,
        tree: CommitSnapshot,
        edits: Mapping[str, Entry | None],
        read: Callable[[Entry], bytes],
    ) -> None:
        self._tree = tree
        self._edits = edits
        self._read = read
        self.fetch_policy = tree.fetch_policy
        self._filled = _folders_of(path for path, entry in edits.items() if entry)
        self._thinned = _folders_of(path for path, entry in edits.items() if not entry)
        self._files: dict[str, dict[str, Entry]] = {}

    def entry(self, path: str) -> Entry | None:
        if path in self._filled:
            return Entry("040000", path)
        if path in self._edits:
            return self._edits[path]
        return None if self._is_emptied(path) else self._tree.entry(path)

    def files(self, folder: str = "") -> dict[str, Entry]:
        if folder not in self._files:
            prefix = f"{folder}/" if folder else ""
            edits = {path: entry for path, entry in self._edits.items() if path.startswith(prefix)}
            entries = sorted({**self._tree.files(folder), **edits}.items())
            self._files[folder] = {path: entry for path, entry in entries if entry}
        return self._files[folder]

    def folders(self) -> Sequence[str]:
        kept = (folder for folder in self._tree.folders() if not self._is_emptied(folder))
        return sorted(self._filled.union(kept))

    def read(self, entry: Entry) -> bytes:
        return self._read(entry)

    def _is_emptied(self, folder: str) -> bool:
        return folder in self._thinned and not self.files(folder)


def _folders_of(paths: Iterable[str]) -> set[str]:
    parts = (path.split("/") for path in paths)
    return {"/".join(path[:depth]) for path in parts for depth in range(1, len(path))}


class WorkTreeSnapshot:
    """The user's files as they are now, less those that Git ignores. An entry's id is its path."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._root = repository.folder
        listing = repository.run("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        found = ((path, self.entry(path)) for path in sorted(decode(listing).split("\0")[:-1]))
        self._files = {path: entry for path, entry in found if entry and not entry.is_folder}

    def entry(self, path: str) -> Entry | None:
        if not os.path.lexists(self._root / path):
            return None
        kind = stat.S_IFMT((self._root / path).lstat().st_mode)
        return Entry({stat.S_IFDIR: "040000", stat.S_IFLNK: "120000"}.get(kind, "100644"), path)

    def files(self, folder: str = "") -> dict[str, Entry]:
        prefix = f"{folder}/" if folder else ""
        return {path: entry for path, entry in self._files.items() if path.startswith(prefix)}

    def folders(self) -> Sequence[str]:
        return sorted(_folders_of(self._files))

    def read(self, entry: Entry) -> bytes:
        file = self._root / entry.oid
        return os.fsencode(file.readlink()) if entry.is_symlink else file.read_bytes()

    def fetch_policy(self, url: str, commit: str) -> PinnedPolicy:
        return fetch_policy(self._repository, url, commit)


class EmptySnapshot:
    def entry(self, path: str) -> Entry | None:
        return None

    def files(self, folder: str = "") -> dict[str, Entry]:
        return {}

    def folders(self) -> Sequence[str]:
        return []

    def read(self, entry: Entry) -> bytes:
        raise KeyError(entry)
