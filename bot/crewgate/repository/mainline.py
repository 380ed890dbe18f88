"""A branch's first-parent history: the places where work landed."""

from collections.abc import Iterable, Sequence

from crewgate.records.change import FileChange
from crewgate.repository.changes import RAW_DIFF, parse_diffs
from crewgate.repository.git import Repository


class Mainline:
    """Oldest first."""

    def __init__(self, repository: Repository, tip: str, last: int | None = None) -> None:
        self._repository = repository
        limit = [f"--max-count={last}"] if last else []
        rows = repository.text("rev-list", "--first-parent", "--parents", *limit, tip, "--")
        self.parents = {sha: rest for sha, *rest in map(str.split, reversed(rows.splitlines()))}
        self.commits = list(self.parents)
        self.positions = {sha: position for position, sha in enumerate(self.commits)}

    def diffs(self, commits: Iterable[str], *paths: str) -> dict[str, list[FileChange]]:
        """What each commit changes against its first parent."""
        pairs = [[sha, *self.parents[sha][:1]] for sha in commits]
        return diff_many(self._repository, pairs, *paths)


def diff_many(
    repository: Repository, pairs: Sequence[Sequence[str]], *paths: str
) -> dict[str, list[FileChange]]:
    """The difference of each `(commit, older commit)` that has one, in one process."""
    lines = "".join(f"{' '.join(pair)}\n" for pair in pairs).encode()
    return parse_diffs(repository.run(*RAW_DIFF, "--root", "--stdin", "--", *paths, stdin=lines))


def existing_commits(repository: Repository, names: Iterable[str]) -> set[str]:
    """Those of these full commit ids that this clone has. A partial clone fetches none."""
    ids = [name for name in set(names) if name.isalnum()]
    rows = repository.text(
        "cat-file",
        "--batch-check=%(objectname) %(objecttype)",
        stdin="".join(f"{name}\n" for name in ids).encode(),
        variables={"GIT_NO_LAZY_FETCH": "1"},
    )
    return {row.removesuffix(" commit") for row in rows.splitlines() if row.endswith(" commit")}


def describe_commit(repository: Repository, commit: str) -> dict[str, str]:
    fields = {"author": "%an <%ae>", "committer": "%cn <%ce>", "date": "%cs", "title": "%s"}
    layout = f"--format={'%x00'.join(fields.values())}"
    row = repository.run("rev-list", "-1", "--no-commit-header", layout, commit, "--")
    values = row.decode(errors="replace").rstrip("\n").split("\0")
    return {"commit": commit, **dict(zip(fields, values, strict=False))}
