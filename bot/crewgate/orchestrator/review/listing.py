"""A file's change as a reviewer sees it, and whether a citation points at a line of it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher

from crewgate.agents.reply.fences import fenced
from crewgate.base.text import one_line
from crewgate.records.change import Snapshot

_CONTEXT_LINES = 8
_LONGEST_LINE = 400
_SHORTEST_QUOTE = 8


@dataclass(frozen=True)
class ChangeListing:
    path: str
    added: dict[int, str]  # by line number
    rows: list[str]

    @property
    def text(self) -> str:
        return _block(self.path, self.rows)

    def find(self, line: int, code: str) -> int | None:
        """The new line that `code` quotes. Models count badly, so the nearest match is taken."""
        quote = one_line(code)
        matches = (
            number
            for number, text in self.added.items()
            if quote and (quote == text or (len(quote) >= _SHORTEST_QUOTE and quote in text))
        )
        return min(matches, key=lambda number: abs(number - line), default=None)


def listing_of(path: str, before: Snapshot, after: Snapshot) -> ChangeListing:
    return listing_of_lines(path, _lines(before, path), _lines(after, path))


def listing_of_lines(path: str, old: list[str], new: list[str]) -> ChangeListing:
    added, rows = {}, []
    for group in SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT_LINES):
        for kind, old_from, old_to, new_from, new_to in group:
            if kind != "equal":
                rows += [f"- {text[:_LONGEST_LINE]}" for text in old[old_from:old_to]]
            for number, text in enumerate(new[new_from:new_to], new_from + 1):
                rows.append(f"{number}{' ' if kind == 'equal' else '+'} {text[:_LONGEST_LINE]}")
                if kind != "equal":
                    added[number] = one_line(text)
    return ChangeListing(path, added, rows)


def pages(listings: Iterable[ChangeListing], size: int) -> Iterator[str]:
    """Splits the listings into pages of about `size` characters."""
    blocks: list[str] = []
    used = 0
    for listing in listings:
        rows: list[str] = []
        for row in listing.rows:
            if used + len(row) > size and used:
                yield "\n".join([*blocks, _block(listing.path, rows)] if rows else blocks)
                blocks, rows, used = [], [], 0
            rows.append(row)
            used += len(row) + 1
        blocks.append(_block(listing.path, rows))
        used += len(listing.path)
    if blocks:
        yield "\n".join(blocks)


def _block(path: str, rows: list[str]) -> str:
    return "\n".join([path, fenced("\n".join(rows))])


def _lines(tree: Snapshot, path: str) -> list[str]:
    entry = tree.entry(path)
    data = tree.read(entry) if entry and entry.is_file else b""
    return [] if b"\0" in data else [line.decode(errors="replace") for line in data.splitlines()]
