"""Reads a change from Git's objects."""

import re

from crewgate.base.lazy import lazy_regex
from crewgate.records.change import Change, Commit, Entry, FileChange
from crewgate.repository.git import Git, GitError, Repository, decode
from crewgate.repository.merges import automatic_merge, neutral_git
from crewgate.repository.snapshots import CommitSnapshot, EmptySnapshot

RAW_DIFF = ("diff-tree", "-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none")
_TRAILER = lazy_regex(r"([A-Za-z][\w-]*)[ \t]*:[ \t]*(\S.*?)\s*")
_AUTHOR = lazy_regex(r"^author (.*?) ?<(.*?)>", re.MULTILINE)
_SHALLOW = "this clone is shallow, and lacks part of the change: run `git fetch --unshallow`"


def read_change(repository: Repository, base: str, head: str) -> Change:
    """The net difference from the merge base to `head`, and the commits that make it."""
    merge_base = repository.optional("merge-base", base, head)
    if merge_base is None:
        unrelated = f"{base[:12]} and {head[:12]} share no history: name another --base"
        raise GitError(_SHALLOW if repository.shallow_boundary else unrelated)
    after, commits = CommitSnapshot(repository, head), _read_commits(repository, base, head)
    is_one_commit = len(commits) == 1 and not commits[0].is_merge
    return Change(
        base=base,
        merge_base=merge_base,
        head=head,
        tree=after.evidence_digest(),
        files=commits[0].files if is_one_commit else diff(repository, merge_base, head),
        commits=commits,
        before=CommitSnapshot(repository, merge_base),
        after=after,
    )


def read_whole_tree(repository: Repository, base: str, head: str) -> Change:
    """A change that adds every file of `head`."""
    after = CommitSnapshot(repository, head)
    files = [FileChange(path, None, entry) for path, entry in after.files().items()]
    return Change(base, None, head, after.evidence_digest(), files, [], EmptySnapshot(), after)


def diff(git: Git, old: str, new: str) -> list[FileChange]:
    return parse_diffs(git.run(*RAW_DIFF, old, new)).get("", [])


def patch(git: Git, old: str, new: str, paths: list[str]) -> str:
    """A unified diff, for reading only."""
    flags = ("-r", "-p", "--find-renames", "--no-color", "--no-ext-diff", "--no-textconv")
    return git.run("diff-tree", *flags, old, new, "--", *paths).decode(errors="replace")


def parse_trailers(message: str) -> dict[str, list[str]]:
    """Read by hand, as Git's own reading follows its settings and misses squashed commits'."""
    paragraphs = re.split(r"\n\s*\n", message.strip())[1:]
    trailers: dict[str, list[str]] = {}
    for paragraph in paragraphs:
        matches = [_TRAILER.fullmatch(line.strip()) for line in paragraph.split("\n")]
        if all(matches) or paragraph is paragraphs[-1]:
            for match in filter(None, matches):
                trailers.setdefault(match[1].lower(), []).append(match[2])
    return trailers


def _read_commits(repository: Repository, base: str, head: str) -> list[Commit]:
    rows = repository.text("rev-list", "--parents", "--topo-order", "--reverse", head, f"^{base}")
    history = {sha: parents for sha, *parents in map(str.split, rows.splitlines())}
    if not repository.shallow_boundary.isdisjoint(history):
        raise GitError(_SHALLOW)
    plain = "".join(f"{sha}\n" for sha, parents in history.items() if len(parents) < 2)
    files = parse_diffs(repository.run(*RAW_DIFF, "--root", "--stdin", stdin=plain.encode()))
    conflicts: dict[str, frozenset[str]] = {}
    if merges := {sha: parents for sha, parents in history.items() if len(parents) > 1}:
        with neutral_git(repository) as git:
            for sha, parents in merges.items():
                tree, conflicts[sha] = automatic_merge(git, parents)
                files[sha] = diff(git, tree, sha)

    commits = []
    for sha in history:
        headers, _, message = repository.read_object(sha).decode(errors="replace").partition("\n\n")
        name, email = author.groups() if (author := _AUTHOR.search(headers)) else ("", "")
        commits.append(
            Commit(
                sha=sha,
                is_merge=sha in merges,
                author_name=name,
                author_email=email,
                trailers=parse_trailers(message),
                files=files.get(sha, []),
                conflicts=conflicts.get(sha, frozenset()),
                message=message,
                is_draft=sha in repository.drafts,
            )
        )
    return commits


def parse_diffs(output: bytes) -> dict[str, list[FileChange]]:
    """Raw diffs by commit; a lone diff of two trees is under the empty name."""
    diffs: dict[str, list[FileChange]] = {}
    commit = ""
    fields = iter(decode(output).split("\0")[:-1])
    for field in fields:
        if not field.startswith(":"):
            commit = field
            continue
        old_mode, new_mode, old_oid, new_oid, _ = field[1:].split()
        old, new = _entry(old_mode, old_oid), _entry(new_mode, new_oid)
        diffs.setdefault(commit, []).append(FileChange(next(fields), old, new))
    return diffs


def _entry(mode: str, oid: str) -> Entry | None:
    return None if mode == "000000" else Entry(mode, oid)
