"""What one session of an agent has written in one work tree, kept between its hooks."""

import fcntl
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec

from crewgate.base.text import digest
from crewgate.gate.turns.versions import Entries, Kept, Versions
from crewgate.records.change import Entry
from crewgate.repository.git import Repository, decode, encode
from crewgate.repository.snapshots import CommitSnapshot

T = TypeVar("T")
_KEPT_SECONDS = 7 * 24 * 3600
_WORK_TREE = "work-tree"


class Head(NamedTuple):
    commit: str
    branch: str | None


class Stretch(NamedTuple):
    """One writer's edits to one file, with nobody else's between them."""

    before: Entry | None
    after: Entry | None
    writer: str  # a subagent's id, or "" for the agent itself


class TurnNotes(msgspec.Struct):
    start: Head | None = None  # at the turn's first tool
    written: dict[str, list[Stretch]] = {}  # by path, the latest last
    allowed: dict[str, Stretch] = {}  # writes that were let through, and may not have happened
    by_commands: list[str] = []  # paths that the user may have saved while a command ran
    commits: dict[str, str] = {}  # each with its writer
    times_sent_back: dict[str, int] = {}  # by writer


class _Notes(msgspec.Struct):
    turn: TurnNotes = msgspec.field(default_factory=TurnNotes)
    kept: Kept = {}


class AgentSession:
    def __init__(self, repository: Repository, folder: Path, notes: _Notes) -> None:
        self.repository = repository
        self.folder = folder
        self.versions = Versions(repository, folder / "objects", notes.kept)
        self._notes = notes

    @property
    def turn(self) -> TurnNotes:
        return self._notes.turn

    @property
    def known_paths(self) -> list[str]:
        """The files that a version was kept of, in any turn."""
        return list(self._notes.kept)

    @cached_property
    def head(self) -> Head:
        found = self.repository.optional("rev-parse", "HEAD", "--symbolic-full-name", "HEAD", "--")
        commit, ref, *_ = (found or f"{self.repository.commit('HEAD')} HEAD").split()
        return Head(commit, None if ref == "HEAD" else ref.removeprefix("refs/heads/"))

    @cached_property
    def committed(self) -> CommitSnapshot:
        return CommitSnapshot(self.repository, self.head.commit)

    def start_turn(self) -> None:
        self.turn.start = self.turn.start or self.head

    def note(self, path: str, stretch: Stretch) -> None:
        if stretch.before == stretch.after:
            return
        stretches = self.turn.written.pop(path, [])
        last = stretches[-1] if stretches else None
        if last and last.after == stretch.before and last.writer == stretch.writer:
            stretch = stretch._replace(before=stretches.pop().before)
        self.turn.written[path] = [*stretches, stretch]

    def note_writes(self, paths: list[str], writer: str) -> None:
        """A tool has written these files."""
        for path, entry in self.versions.keep(paths).items():
            stretches = self.turn.written.get(path)
            before = stretches[-1].after if stretches else self.committed.entry(path)
            if allowed := self.turn.allowed.pop(path, None):
                before = allowed.before
            self.note(path, Stretch(before, entry, writer))

    def note_unreported_writes(self) -> None:
        """Those that have happened, though no hook has said so."""
        for path, entry in self.versions.keep(self.turn.allowed).items():
            if entry == self.turn.allowed[path].after:
                self.note(path, self.turn.allowed.pop(path))

    def uncommitted(self) -> tuple[Entries, Entries]:
        """The tracked files that differ from HEAD, and the untracked ones, which are not read."""
        flags = ("-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=all")
        rows = decode(self.repository.run("status", "--porcelain", *flags)).split("\0")[:-1]
        tracked = [row[3:] for row in rows if not row.startswith("??")]
        untracked = [row[3:] for row in rows if row.startswith("??") and not row.endswith("/")]
        return self.versions.keep(tracked), {path: self.versions.glance(path) for path in untracked}

    def unignored(self, paths: list[str]) -> list[str]:
        asked = self.repository.attempt(
            *("check-ignore", "--stdin", "-z"),
            stdin=encode("".join(f"./{path}\0" for path in paths)),
            variables={"GIT_LITERAL_PATHSPECS": "0"},  # which this command refuses
        )
        ignored = set(decode(asked.stdout).split("\0"))
        return [path for path in paths if f"./{path}" not in ignored]

    def end_turn(self) -> None:
        self._notes.turn = TurnNotes()


@contextmanager
def open_session(repository: Repository, name: str) -> Iterator[AgentSession]:
    """Tools run side by side, so their hooks take turns."""
    folder = _folder_of(repository, name) / digest(str(repository.folder))[:16]
    if not folder.exists():
        _remove_old_sessions(folder.parent.parent)
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir(exist_ok=True)
        (folder / _WORK_TREE).write_bytes(os.fsencode(repository.folder))
    os.utime(folder.parent)
    with (folder / _WORK_TREE).open("ab") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        notes = load(folder / "notes", _Notes) or _Notes()
        try:
            yield AgentSession(repository, folder, notes)
        finally:
            save(folder / "notes", notes)


def work_trees(repository: Repository, name: str) -> list[Path]:
    """Those of this repository where the session has used a tool."""
    files = sorted(_folder_of(repository, name).glob(f"*/{_WORK_TREE}"))
    folders = (Path(os.fsdecode(file.read_bytes())) for file in files)
    return [folder for folder in folders if (folder / ".git").exists()]


def load(file: Path, kind: type[T]) -> T | None:
    try:
        return msgspec.convert(json.loads(file.read_bytes()), kind)
    except (FileNotFoundError, ValueError):
        return None


def save(file: Path, value: object) -> None:
    # json keeps a path that is not UTF-8. And no hook should wait for the disk, as write_file does.
    draft = file.with_suffix(".new")
    draft.write_text(json.dumps(value, default=msgspec.structs.asdict))
    draft.replace(file)


def _folder_of(repository: Repository, name: str) -> Path:
    return repository.state_dir / "sessions" / digest(name)[:32]


def _remove_old_sessions(sessions: Path) -> None:
    for folder in sessions.glob("*"):
        with suppress(OSError):  # another hook may be removing it too
            if time.time() - folder.stat().st_mtime > _KEPT_SECONDS:
                import shutil  # it loads three compressors

                shutil.rmtree(folder)
