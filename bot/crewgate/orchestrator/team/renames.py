"""Finds the symbols that a change renames, and the places that still use their old names."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import PurePosixPath

from crewgate.analysis import Source, language_of
from crewgate.analysis.code.renamings import renamed_symbols
from crewgate.analysis.code.symbols import Symbol
from crewgate.base.text import printable
from crewgate.contracts.policy import Policy
from crewgate.records.change import Entry
from crewgate.refactoring import CannotRefactor, Texts, stale_uses
from crewgate.repository.changes import diff
from crewgate.repository.git import Repository
from crewgate.repository.snapshots import CommitSnapshot

_MOST_PLACES = 30  # in one notice
_HISTORY = re.compile(r"(?i)(^|/)(change(s|log)|history|news|releases?)\b|^(reports|stories)/")


@dataclass(frozen=True)
class UnfinishedRename:
    path: str
    old: str
    new: str
    places: Sequence[tuple[str, int]]  # that still hold the old name

    def notice_for(self, agent: str, policy: Policy) -> str | None:
        own = [f"{path}:{line}" for path, line in self.places if policy.owner_of(path) == agent]
        if not own:
            return None
        more = f" and {len(own) - _MOST_PLACES} more" if len(own) > _MOST_PLACES else ""
        return printable(
            f"`{self.old}` is renamed `{self.new}`. Use the new name where your files mean it: "
            f"{', '.join(own[:_MOST_PLACES])}{more}."
        )

    def owners(self, policy: Policy) -> set[str]:
        return {owner for path, _ in self.places if (owner := policy.owner_of(path))}


class CommitTexts(Mapping[str, str]):
    """A commit's files, each read when it is first asked for."""

    def __init__(self, repository: Repository, commit: str) -> None:
        files = CommitSnapshot(repository, commit).files()
        self._entries = {path: entry for path, entry in files.items() if entry.is_file}
        self._read = cache(repository.read_object)

    def __getitem__(self, path: str) -> str:
        return self._read(self._entries[path].oid).decode(errors="replace")

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)


def unfinished_renames(repository: Repository, base: str, head: str) -> list[UnfinishedRename]:
    renames = []
    texts = cache(partial(CommitTexts, repository, head))
    for file in diff(repository, base, head) if base != head else ():
        if file.old and file.new and language_of(file.path):
            before, after = (
                _source(repository, file.path, entry) for entry in (file.old, file.new)
            )
            for old, new in renamed_symbols(before, after):
                mentions = _mentions(repository, head, old.short_name)
                if mentions and (places := _places(texts(), old, new.short_name, mentions)):
                    renames.append(
                        UnfinishedRename(file.path, old.short_name, new.short_name, places)
                    )
    # A method and its overrides are one rename.
    return list({(rename.old, rename.new, *rename.places): rename for rename in renames}.values())


def notices_for(agent: str, policy: Policy, renames: Sequence[UnfinishedRename]) -> list[str]:
    return list(filter(None, (rename.notice_for(agent, policy) for rename in renames)))


def _source(repository: Repository, path: str, entry: Entry) -> Source:
    return Source(path, repository.read_object(entry.oid) if entry.is_file else b"")


def _mentions(repository: Repository, head: str, name: str) -> dict[tuple[str, int], str]:
    """The lines that hold the word, by file and number."""
    flags = ("-I", "-n", "-z", "-w", "-F", "--no-color", "--no-column", "--full-name")
    found = repository.optional("grep", *flags, "-e", name, head, "--") or ""
    lines = re.findall(rf"^{head}:([^\0]+)\0(\d+)\0(.*)", found, re.MULTILINE)
    return {(path, int(number)): text for path, number, text in lines}


def _places(
    texts: Texts, old: Symbol, new: str, mentions: dict[tuple[str, int], str]
) -> list[tuple[str, int]]:
    name = re.sub(r"^(?:module\.)?exports\.", "", old.name)
    try:
        in_code = stale_uses(texts, old.path, name, new)
    except CannotRefactor:
        return []
    # Where code calls something else by the old name, a page must say whose name it means.
    call = re.compile(rf"(?<![\w$]){re.escape(old.short_name)}\(")
    others = (
        text for place, text in mentions.items() if language_of(place[0]) and place not in in_code
    )
    reference = _reference(old.path, name, is_shared=any(map(call.search, others)))
    new_name = re.compile(rf"[`.]{re.escape(new)}\b|\b{re.escape(new)}\(")
    in_pages = [
        (path, number)
        for (path, number), text in mentions.items()
        if not language_of(path) and not _HISTORY.search(path) and reference.search(text)
        if not new_name.search(texts[path])
    ]
    return sorted([*in_code, *in_pages])


def _reference(path: str, name: str, is_shared: bool) -> re.Pattern[str]:
    """How a page writes the definition as code."""
    owner, _, short = map(re.escape, name.replace(".prototype.", ".").rpartition("."))
    holder = owner or re.escape(PurePosixPath(path).stem)
    forms = [rf"\b{holder}[.:#]{short}\b"]
    if not is_shared and owner:
        forms += [rf"[`.]{short}\(", rf"(?::meth:|:attr:)`[\w.~]*\b{short}`"]
    elif not is_shared:
        forms += [
            rf"\b{short}\(",
            rf"`[\w.~]*\b{short}`",
            rf"^\W*(?:from \S+ )?import .*\b{short}\b",
        ]
    return re.compile("|".join(forms))
