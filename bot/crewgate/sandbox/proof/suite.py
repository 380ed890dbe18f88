"""The command that runs the tests, and the copies that it runs in: the change's and the base's."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from typing import NamedTuple

from crewgate.analysis.files.languages import is_code
from crewgate.analysis.files.roles import is_lock_file, is_test_code
from crewgate.analysis.files.source import Source
from crewgate.analysis.packages.paths import is_manifest
from crewgate.records.change import Snapshot
from crewgate.records.dossier import CheckResult
from crewgate.repository.snapshots import CommitSnapshot
from crewgate.sandbox.session import Sandbox
from crewgate.sandbox.workspace import SandboxCopy

Texts = Mapping[str, str | None]  # by path. None removes the file

# Tests may loop for ever on code that they were not written for. This much slower is a failure.
_SLOWER, _SPARE_SECONDS = 4, 30


class SuiteCommand(NamedTuple):
    sandbox: Sandbox
    commit: str
    base: str
    check: CheckResult  # what it has just done on `commit`, with no hook

    @property
    def seconds(self) -> float:
        return self.sandbox.seconds[self.check.command]

    @property
    def patience(self) -> float:
        return min(self.sandbox.timeout, _SLOWER * self.seconds + _SPARE_SECONDS)

    @property
    def trees(self) -> tuple[CommitSnapshot, CommitSnapshot]:
        """The base's and the change's."""
        repository = self.sandbox.repository
        return CommitSnapshot(repository, self.base), CommitSnapshot(repository, self.commit)

    def copy(self) -> AbstractContextManager[SandboxCopy]:
        return self.sandbox.copy_of(self.commit, base=self.base)

    @contextmanager
    def copy_with_base_code(self, test_files: Collection[str] = ()) -> Iterator[SandboxCopy]:
        """The tests keep the packages that they came with. Raises `SetupFailed`."""
        before, after = self.trees
        changed = {path for path, _ in before.files().items() ^ after.files().items()}
        kept = {
            path
            for path in changed
            if path in test_files or is_test_code(path) or is_manifest(path) or is_lock_file(path)
        }
        undone = _texts(before, changed - kept)
        with self.sandbox.copy_of(self.commit, undone, base=self.base) as copy:
            if not any(map(is_code, copy.newer_than_setup)):
                yield copy
                return
        # The set-up built something from the change's code, so only the base's own will do.
        with self.sandbox.copy_of(self.base, _texts(after, kept)) as copy:
            yield copy


def source_of(tree: Snapshot, path: str) -> Source | None:
    entry = tree.entry(path)
    return Source(path, tree.read(entry)) if entry and entry.is_file else None


def text_of(tree: CommitSnapshot, path: str) -> str | None:
    entry = tree.files().get(path)
    return tree.read(entry).decode(errors="surrogateescape") if entry and entry.is_file else None


def _texts(tree: CommitSnapshot, paths: Collection[str]) -> dict[str, str | None]:
    """Removals come first, as a folder may have taken a file's place. Links stay as they are."""
    gone: dict[str, str | None] = dict.fromkeys(path for path in paths if path not in tree.files())
    texts = {path: text_of(tree, path) for path in paths}
    return gone | {path: text for path, text in texts.items() if text is not None}
