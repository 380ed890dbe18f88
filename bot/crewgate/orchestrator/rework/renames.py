"""Finds the symbols that a change renames, and the places that still use their old names."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from crewgate.analysis import is_code
from crewgate.analysis.symbols import Symbol, symbols_in
from crewgate.contracts.policy import Policy
from crewgate.records.change import Entry
from crewgate.repository.changes import diff
from crewgate.repository.git import Repository
from crewgate.text import printable

_LIKENESS = 0.75
_MOST_PLACES = 30  # in one notice
_MOST_COMPARED = 400  # pairs of symbols, in one file
_HISTORY = re.compile(r"(?i)(^|/)(change(s|log)|history|news|releases?)\b|^(reports|stories)/")
_TEST_FUNCTION = re.compile(r"(?i)test")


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


def unfinished_renames(repository: Repository, base: str, head: str) -> list[UnfinishedRename]:
    renames = []
    for file in diff(repository, base, head) if base != head else ():
        if file.old and file.new and is_code(file.path):
            before, after = (_symbols(repository, file.path, each) for each in (file.old, file.new))
            for old, new in _pairs(before, after):
                if places := _places(repository, head, old):
                    renames.append(
                        UnfinishedRename(file.path, old.short_name, new.short_name, places)
                    )
    return renames


def notices_for(agent: str, policy: Policy, renames: Sequence[UnfinishedRename]) -> list[str]:
    return list(filter(None, (each.notice_for(agent, policy) for each in renames)))


def _symbols(repository: Repository, path: str, entry: Entry) -> list[Symbol]:
    data = repository.read_object(entry.oid) if entry.is_file else b""
    return symbols_in(path, data.decode(errors="replace"))


def _pairs(before: list[Symbol], after: list[Symbol]) -> Iterator[tuple[Symbol, Symbol]]:
    """A name that stays, if only as an alias, breaks nobody."""
    old_names, new_names = ({each.short_name for each in side} for side in (before, after))
    gone = [each for each in before if each.short_name not in new_names]
    added = [each for each in after if each.short_name not in old_names]
    for old in gone[: _MOST_COMPARED // max(len(added), 1)]:
        peers = [new for new in added if (new.kind, _parent(new)) == (old.kind, _parent(old))]
        best = max(((_likeness(old, new), at) for at, new in enumerate(peers)), default=(0, 0))
        if best[0] >= _LIKENESS and not _TEST_FUNCTION.match(old.short_name):
            yield old, peers[best[1]]


def _parent(symbol: Symbol) -> str:
    return symbol.name.rpartition(".")[0]


def _likeness(old: Symbol, new: Symbol) -> float:
    ours, theirs = (
        [word for word in re.findall(r"\w+", each.text)[:1000] if word != each.short_name]
        for each in (old, new)
    )
    return SequenceMatcher(None, ours, theirs, autojunk=False).ratio()


def _places(repository: Repository, head: str, old: Symbol) -> list[tuple[str, int]]:
    flags = ("-I", "-n", "-z", "-w", "-F", "--no-color", "--no-column", "--full-name")
    found = repository.optional("grep", *flags, "-e", old.short_name, head, "--") or ""
    name = re.escape(old.short_name)
    lines = re.findall(rf"^{head}:([^\0]+)\0(\d+)\0(.*)", found, re.MULTILINE)
    definition = re.compile(rf"(?:export |async )*(?:def|class|function) +{name}\b")
    with_their_own = {path for path, _, text in lines if definition.match(text)}
    # A name that is also a plain word counts in prose only where it is written as code.
    as_code = re.compile(rf"[`.]{name}\b|\b{name}[`(]|\bimport\b")
    is_word = old.short_name.isalpha() and old.short_name[1:].islower()
    return [
        (path, int(number))
        for path, number, text in lines
        if path not in with_their_own
        and (is_code(path) or not (_HISTORY.search(path) or (is_word and not as_code.search(text))))
    ]
