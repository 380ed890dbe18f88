"""What a shell command wrote: the work tree is compared before and after it.

What the command only fetched is not its work: a pull, another branch, a merge or an earlier stash.
"""

from pathlib import Path

import msgspec

from crewgate.base.text import digest
from crewgate.gate.turns.session import AgentSession, Stretch, load, save
from crewgate.gate.turns.versions import Entries, is_copy
from crewgate.records.change import Entry
from crewgate.repository.changes import RAW_DIFF, parse_diffs
from crewgate.repository.git import Repository
from crewgate.repository.snapshots import CommitSnapshot

_MOST_MOVES_OF_HEAD = 200


class _Before(msgspec.Struct):
    head: str
    uncommitted: Entries
    stashes: list[list[str]]  # each one's commit, then its parents


def before_command(session: AgentSession, call: str) -> None:
    session.start_turn()
    session.note_unreported_writes()
    session.versions.keep(session.known_paths)
    tracked, untracked = session.uncommitted()
    before = _Before(session.head.commit, tracked | untracked, _stashes(session.repository))
    save(_file(session, call), before)


def is_running(session: AgentSession, call: str) -> bool:
    return _file(session, call).exists()


def after_command(session: AgentSession, call: str, writer: str) -> list[str]:
    """Notes what the command wrote, and gives its paths."""
    before = load(_file(session, call), _Before)
    if before is None:
        return []
    _file(session, call).unlink()
    repository, turn = session.repository, session.turn
    commits = _commits_made(repository, before.head) if before.head != session.head.commit else []
    turn.commits |= dict.fromkeys(commits, writer)
    tracked, untracked = session.uncommitted()
    candidates = {*tracked, *untracked, *_paths_in(repository, commits)}
    old_tree = CommitSnapshot(repository, before.head)

    def old(path: str) -> Entry | None:
        return before.uncommitted[path] if path in before.uncommitted else old_tree.entry(path)

    # With no copy of what a file held, the user's lines cannot be told from the command's.
    unknown = {path for path, entry in before.uncommitted.items() if entry and not is_copy(entry)}
    comparable = sorted(candidates - unknown)
    changed = [path for path in comparable if session.versions.glance(path) != old(path)]
    new = session.versions.keep(changed)
    fetched = _fetched(repository, before, new) if new else set()
    paths = [path for path in changed if new[path] != old(path) and path not in fetched]
    for path in paths:
        # A tool that ran beside the command has noted its own write.
        if path not in turn.written or turn.written[path][-1].after != new[path]:
            session.note(path, Stretch(old(path), new[path], writer))
            turn.by_commands.append(path)
    return paths


def _file(session: AgentSession, call: str) -> Path:
    return session.folder / f"command-{digest(call)[:16]}"


def _stashes(repository: Repository) -> list[list[str]]:
    rows = repository.optional("rev-list", "--walk-reflogs", "--parents", "refs/stash", "--")
    return [row.split() for row in (rows or "").splitlines()]


def _commits_made(repository: Repository, old_head: str) -> list[str]:
    """By `git commit`, since HEAD was there."""
    log = ("log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs")
    rows = repository.optional(*log, f"--max-count={_MOST_MOVES_OF_HEAD}", "HEAD", "--") or ""
    commits = []
    for commit, _, action in (row.partition(" ") for row in rows.split("\n")):
        if commit == old_head:
            break
        if action.startswith(("commit:", "commit (amend):")):
            commits.append(commit)
    return commits


def _paths_in(repository: Repository, commits: list[str]) -> set[str]:
    if not commits:
        return set()
    listed = "".join(f"{commit}\n" for commit in commits).encode()
    diffs = parse_diffs(repository.run(*RAW_DIFF, "--stdin", stdin=listed))
    files = (file for files in diffs.values() for file in files)
    return {file.path for file in files if not (file.new and file.new.is_submodule)}


def _fetched(repository: Repository, before: _Before, new: Entries) -> set[str]:
    """The paths whose new versions come from a stash or from a merge that is under way."""
    sources = []  # each a commit, the one that it changes, and whether it was surely applied
    left = _stashes(repository) if before.stashes else []
    for stash in before.stashes:
        work, base, _index, *untracked = stash
        sources += [(commit, base, stash not in left) for commit in (work, *untracked)]
    for name in ("MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD"):
        if commit := repository.find_commit(name):
            sources.append((commit, before.head, False))
    fetched = set()
    for commit, base, is_applied in sources:
        theirs, original = CommitSnapshot(repository, commit), CommitSnapshot(repository, base)
        for path, entry in new.items():
            # Where Git had to merge, the file is neither side's.
            is_brought = theirs.entry(path) == entry or (is_applied and theirs.entry(path))
            if is_brought and theirs.entry(path) != original.entry(path):
                fetched.add(path)
    return fetched
