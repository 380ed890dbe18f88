"""Which work tree a file or a folder belongs to, where one repository lies inside another."""

from pathlib import Path

from crewgate.repository.git import Git


def work_tree_of(path: Path) -> Path | None:
    """The innermost, unless it has no commit, or one around it tracks the same folder."""
    tops = [folder for folder in (path, *path.parents) if (folder / ".git").exists()]
    found = next(iter(tops), None)
    for outer in tops[1:]:
        assert found
        inner = found.relative_to(outer).as_posix()
        is_tracked = Git(outer).optional("cat-file", "-t", f"HEAD:{inner}") == "tree"
        if is_tracked or not Git(found).optional("rev-parse", "--verify", "HEAD"):
            found = outer
    return found
