"""Runs Git's plumbing, which neither aliases, hooks nor the work tree can influence.

The judge starts on every push, so this module does without GitPython and its import time.
"""

import os
import subprocess
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Self

from crewgate.base.errors import CrewgateError
from crewgate.base.files import scratch_folder
from crewgate.base.text import one_line
from crewgate.records.change import Entry

MINIMUM_VERSION = (2, 38)  # merge-tree --write-tree

# Hooks run with these set, and each would point a command at the user's own index or tree.
LOCATING_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
PINNED_VARIABLES = {
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_GRAFT_FILE": "",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}
NO_CONFIGURATION = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_COUNT": "0",
    "GIT_CONFIG_PARAMETERS": "",
    "GIT_ATTR_NOSYSTEM": "1",
    "XDG_CONFIG_HOME": os.devnull,
}
_GIT = ("git", "-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=false")


class GitError(CrewgateError):
    pass


def decode(data: bytes) -> str:
    """Git's paths are bytes; those that are not UTF-8 survive the round trip."""
    return data.decode(errors="surrogateescape")


def encode(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


class Git:
    """Git, run in one folder."""

    def __init__(self, folder: Path, variables: Mapping[str, str] | None = None) -> None:
        self.folder = folder
        inherited = {k: v for k, v in os.environ.items() if k not in LOCATING_VARIABLES}
        self.environment = {**inherited, **PINNED_VARIABLES, **(variables or {})}

    def attempt(
        self, *arguments: str, stdin: bytes = b"", variables: Mapping[str, str] | None = None
    ) -> subprocess.CompletedProcess[bytes]:
        try:
            return subprocess.run(
                [*_GIT, *arguments],
                cwd=self.folder,
                env={**self.environment, **(variables or {})},
                input=stdin,
                capture_output=True,
                check=False,
                # Ctrl-C must not stop Git halfway through moving a branch.
                start_new_session=True,
            )
        except FileNotFoundError:
            raise GitError("git is not on PATH: install Git 2.38 or later") from None

    def run(
        self, *arguments: str, stdin: bytes = b"", variables: Mapping[str, str] | None = None
    ) -> bytes:
        done = self.attempt(*arguments, stdin=stdin, variables=variables)
        if done.returncode:
            verb = next(word for word in arguments[::2] if word != "-c")
            raise GitError(f"git {verb} failed: {one_line(decode(done.stderr), 400)}")
        return done.stdout

    def text(
        self, *arguments: str, stdin: bytes = b"", variables: Mapping[str, str] | None = None
    ) -> str:
        return decode(self.run(*arguments, stdin=stdin, variables=variables)).rstrip("\n")

    def optional(self, *arguments: str) -> str | None:
        done = self.attempt(*arguments)
        return None if done.returncode else decode(done.stdout).rstrip("\n")

    @contextmanager
    def started(self, *arguments: str) -> Iterator[Callable[[], bytes | None]]:
        """Runs a command that only reads, beside other work. It gives its output, or None."""
        with subprocess.Popen(
            [*_GIT, *arguments],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        ) as process:

            def output() -> bytes | None:
                data = process.communicate()[0]
                return None if process.returncode else data

            try:
                yield output
            finally:
                process.kill()

    def version(self) -> tuple[int, ...]:
        return tuple(int(part) for part in self.text("version").split()[2].split(".")[:2])

    def require_version(self) -> None:
        if self.version() < MINIMUM_VERSION:
            raise GitError(f"{self.text('version')} is too old: install Git 2.38 or later")


class Repository(Git):
    """One repository. Close it, or use it in `with`."""

    def __init__(self, folder: Path) -> None:
        done = Git(folder).attempt(
            "rev-parse",
            "--path-format=absolute",
            "--git-common-dir",
            "--show-object-format",
            "--show-cdup",
        )
        if done.returncode:
            cause = one_line(decode(done.stderr), 300)
            if "not a git repository" in cause:
                cause = "run crewgate inside one, or start one with `git init`"
            raise GitError(f"{folder} is not in a usable Git repository: {cause}")
        common, self.object_format, *up = decode(done.stdout).splitlines()
        self.common_dir = Path(common)
        super().__init__(folder.joinpath(*up).resolve())
        self.drafts: set[str] = set()  # the commits that stand for uncommitted work
        self._reader: subprocess.Popen[bytes] | None = None
        self._reader_lock = threading.Lock()
        self._reader_owner = os.getpid()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        if reader := self._reader:
            self._reader = None
            reader.kill()
            reader.__exit__(None, None, None)

    @property
    def state_dir(self) -> Path:
        """crewgate's own folder, outside every delivered tree."""
        return self.common_dir / "crewgate"

    @cached_property
    def shallow_boundary(self) -> frozenset[str]:
        file = self.common_dir / "shallow"
        return frozenset(file.read_text().split() if file.exists() else ())

    def find_commit(self, revision: str) -> str | None:
        parse = ("-c", "core.warnAmbiguousRefs=true", "rev-parse", "--verify", "--end-of-options")
        done = self.attempt(*parse, f"{revision}^{{commit}}")
        if b"is ambiguous" in done.stderr and not revision.startswith("refs/"):
            # Git prefers a tag, with which anyone could stand in for the base.
            names = (f"refs/heads/{revision}", f"refs/remotes/{revision}")
            return next(filter(None, map(self.find_commit, names)), None)
        return None if done.returncode else decode(done.stdout).rstrip("\n")

    def commit(self, revision: str) -> str:
        if sha := self.find_commit(revision):
            return sha
        if revision == "HEAD":
            raise GitError("this branch has no commits yet: make a first commit")
        raise GitError(f"'{revision}' names no commit here: check the spelling, or fetch it")

    def is_ancestor(self, older: str, newer: str) -> bool:
        return self.optional("merge-base", "--is-ancestor", older, newer) is not None

    def read_object(self, name: str) -> bytes:
        with self._reader_lock:
            if self._reader_owner != os.getpid():  # a fork must not talk over its parent
                self._reader, self._reader_owner = None, os.getpid()
            self._reader = self._reader or subprocess.Popen(
                [*_GIT, "cat-file", "--batch"],
                cwd=self.folder,
                env=self.environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
            requests, replies = self._reader.stdin, self._reader.stdout
            assert requests
            assert replies
            requests.write(f"{name}\n".encode())
            requests.flush()
            header = replies.readline().split()
            if len(header) != 3:
                self.close()  # Git exits when a partial clone cannot fetch the object
                raise GitError(f"Git cannot read the object {name}: run `git fsck`, or fetch it")
            data = replies.read(int(header[2]))
            if replies.read(1) != b"\n":
                raise GitError(f"Git stopped in the middle of the object {name}: run `git fsck`")
            return data

    def require_identity(self) -> None:
        if self.optional("var", "GIT_COMMITTER_IDENT") is None:
            raise GitError(
                "Git has no identity to commit with: run `git config user.name 'Your Name'` "
                "and `git config user.email you@example.com`"
            )

    def write_text(self, text: str, old: Entry | None = None) -> Entry:
        """A file's entry, with the mode of the one that it replaces."""
        blob = self.text("hash-object", "-w", "--stdin", stdin=text.encode())
        return Entry(old.mode if old and old.is_file else "100644", blob)

    def write_tree(self, commit: str, entries: Mapping[str, Entry | None]) -> str:
        """The tree of `commit` with these paths set, or removed by None. Uses its own index."""
        gone = ("0", "0" * len(commit))
        rows = "".join(f"{' '.join(entry or gone)}\t{path}\0" for path, entry in entries.items())
        with scratch_folder() as scratch:
            index = {"GIT_INDEX_FILE": str(scratch / "index")}
            self.run("read-tree", commit, variables=index)
            self.run("update-index", "-z", "--index-info", stdin=encode(rows), variables=index)
            return self.text("write-tree", variables=index)

    def write_commit(
        self,
        tree: str,
        parents: list[str],
        message: str,
        author: str,
        signing_key: Path | None = None,
    ) -> str:
        """Commit as the role `author`. The user is the committer."""
        flags = [flag for parent in parents for flag in ("-p", parent)]
        role = {"GIT_AUTHOR_NAME": author, "GIT_AUTHOR_EMAIL": f"{author}@crewgate.invalid"}
        command = ["commit-tree", *flags, tree]
        if signing_key:
            command = ["-c", "gpg.format=ssh", "commit-tree", f"-S{signing_key}", *flags, tree]
        return self.text(*command, stdin=encode(message), variables=role)
