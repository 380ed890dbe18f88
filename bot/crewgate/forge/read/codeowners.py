"""Reads a CODEOWNERS file, as GitHub or as Gitea does."""

import re
from collections.abc import Callable
from contextlib import suppress

from pathspec import PathSpec

from crewgate.records.change import Snapshot

_PLACES = {
    "GitHub": (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"),
    "Gitea": ("CODEOWNERS", "docs/CODEOWNERS", ".gitea/CODEOWNERS"),
}
_COMMENT = re.compile(r"(?<!\\)#.*")
_WORD = re.compile(r"(?:\\.|[^\s\\])+")


class CodeOwners:
    def __init__(self, text: str, forge: str) -> None:
        self._is_gitea = forge == "Gitea"
        self._rules: list[tuple[Callable[[str], bool], list[str]]] = []
        rows = (_WORD.findall(_COMMENT.sub("", line)) for line in text.splitlines())
        for words in filter(None, rows):
            with suppress(re.error, ValueError):  # both forges skip a faulty line
                matches = _regex(words[0]) if self._is_gitea else _glob(words[0])
                self._rules.append((matches, words[1:]))

    @classmethod
    def read(cls, tree: Snapshot, forge: str) -> "CodeOwners | None":
        """None if there is no file, or if it names no owner, as one that is not UTF-8 would not."""
        entry = next((e for e in map(tree.entry, _PLACES[forge]) if e and e.is_file), None)
        found = cls(tree.read(entry).decode("utf-8-sig", "replace") if entry else "", forge)
        names = (name for _, owners in found._rules for name in owners)
        return found if any("@" in name and name.isprintable() for name in names) else None

    def of(self, path: str) -> list[str]:
        """On GitHub the last line that matches counts, and on Gitea every one."""
        found = [owners for matches, owners in self._rules if matches(path)]
        return [name for owners in (found if self._is_gitea else found[-1:]) for name in owners]


def _glob(pattern: str) -> Callable[[str], bool]:
    if pattern.startswith("!"):
        raise ValueError("GitHub has no negation")
    pattern = re.sub(r"(?<!\\)[\[\]]", r"\\\g<0>", pattern)  # nor any range
    matches = PathSpec.from_lines("gitignore", [pattern], backend="simple").match_file
    if not pattern.endswith("/*"):
        return matches
    # Unlike in a .gitignore, `docs/*` leaves out the folders in docs/.
    return lambda path: matches(path) and not matches(path.rpartition("/")[0])


def _regex(pattern: str) -> Callable[[str], bool]:
    compiled = re.compile(re.sub(r"\\(.)", r"\1", pattern.removeprefix("!")))
    return lambda path: bool(compiled.fullmatch(path)) != pattern.startswith("!")
