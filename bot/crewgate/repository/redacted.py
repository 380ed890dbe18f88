"""A repository as seen by someone who must not read some of its files, now or in its history."""

import threading
from collections.abc import Callable
from pathlib import Path

from crewgate.records.change import Entry
from crewgate.repository.git import Repository
from crewgate.repository.snapshots import CommitSnapshot

_SAME_EVERY_TIME = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "crewgate"), ("EMAIL", "crewgate"), ("DATE", "@946684800 +0000"))
}


class RedactedRepository(Repository):
    """Has the real one's folder, and a Git folder of its own with only what `redact` puts there."""

    def __init__(self, real: Repository, is_hidden: Callable[[str], bool], git_dir: Path) -> None:
        super().__init__(real.folder)
        kind = f"--object-format={real.object_format}"
        real.run("init", "--quiet", "--bare", "--template=", kind, str(git_dir))
        self.common_dir = git_dir
        self.environment["GIT_DIR"] = str(git_dir)
        self._real = real
        self._is_hidden = is_hidden
        self._twins: dict[str, str] = {}
        self._writing = threading.Lock()

    def hidden_in(self, commit: str) -> dict[str, Entry]:
        files = CommitSnapshot(self._real, commit).files()
        return {path: entry for path, entry in files.items() if self._is_hidden(path)}

    def redact(self, commit: str) -> str:
        """A commit of the other files, in both repositories.

        The first one made has no parent, and is the parent of all the others.
        """
        with self._writing:
            if commit not in self._twins:
                twin = self._write_twin(commit, next(iter(self._twins.values()), None))
                self._twins |= {commit: twin, twin: twin}
        return self._twins[commit]

    def _write_twin(self, commit: str, first: str | None) -> str:
        tree = self._real.write_tree(commit, dict.fromkeys(self.hidden_in(commit)))
        flags = ("--no-gpg-sign", "-m", "Files", *(("-p", first) if first else ()))
        twin = self._real.text("commit-tree", *flags, tree, variables=_SAME_EVERY_TIME)
        wanted = f"{twin}\n^{first}\n" if first else f"{twin}\n"
        pack = self._real.run("pack-objects", "-q", "--revs", "--stdout", stdin=wanted.encode())
        self.run("index-pack", "--stdin", stdin=pack)
        return twin
