"""A change as the judge sees it. Plain tuples, for there can be very many files."""

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

_MAX_LINKS = 40


class Entry(NamedTuple):
    mode: str
    oid: str

    @property
    def is_file(self) -> bool:
        return self.mode.startswith("100")

    @property
    def is_symlink(self) -> bool:
        return self.mode == "120000"

    @property
    def is_submodule(self) -> bool:
        return self.mode == "160000"

    @property
    def is_folder(self) -> bool:
        return self.mode == "040000"


class Snapshot(Protocol):
    """An immutable tree of files."""

    def entry(self, path: str) -> Entry | None: ...

    def files(self, folder: str = "") -> dict[str, Entry]:
        """Every file, link and submodule below `folder`. Its cost follows that folder's size."""

    def folders(self) -> Sequence[str]: ...

    def read(self, entry: Entry) -> bytes: ...


class FileChange(NamedTuple):
    """One path. A rename is two of them."""

    path: str
    old: Entry | None
    new: Entry | None


class Commit(NamedTuple):
    sha: str
    is_merge: bool
    author_name: str
    author_email: str
    trailers: dict[str, list[str]]  # by lower-case key
    files: Sequence[FileChange]  # for a merge: where it differs from Git's automatic merge
    conflicts: frozenset[str]  # for a merge: where the automatic merge stopped
    message: str = ""
    is_draft: bool = False  # it stands for uncommitted work, so its message is nobody's


@dataclass(frozen=True)
class Change:
    base: str
    merge_base: str | None  # none: the change is the whole tree
    head: str
    tree: str  # the digest that evidence is bound to: that of the head merged into the base
    files: Sequence[FileChange]
    commits: Sequence[Commit]
    before: Snapshot
    after: Snapshot
    # At most one of these is set, and only if the base has moved on since the merge base.
    merged_paths: Sequence[str] | None = None  # where the merge differs from the base
    conflicts: frozenset[str] = frozenset()  # with any, `tree` is the head's own

    @property
    def checked_base(self) -> str | None:
        """The commit that is `tree` without the change."""
        return self.merge_base if self.merged_paths is None else self.base


def follow_links(snapshot: Snapshot, path: str) -> str | None:
    """Where `path` really leads, or None if it leaves the tree or loops."""
    resolved, parts, links = "", path.split("/"), 0
    while parts:
        part = parts.pop(0)
        if part == "..":
            if not resolved:
                return None
            resolved = posixpath.dirname(resolved)
        elif part not in ("", "."):
            step = posixpath.join(resolved, part)
            entry = snapshot.entry(step)
            if entry is None or not entry.is_symlink:
                resolved = step
                continue
            target = snapshot.read(entry).decode(errors="surrogateescape")
            links += 1
            if target.startswith("/") or links > _MAX_LINKS:
                return None
            parts[:0] = target.split("/")
    return resolved
