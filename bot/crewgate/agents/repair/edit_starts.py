"""The starts of small edits, for a model to finish.

A small model that is asked for a function mostly copies it. Given `if ready and` it cannot, and
it writes a few tokens where the function would take a hundred.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from crewgate.agents.edits.staging import indent_of
from crewgate.agents.repair.listing import Listing

Kind = Literal["extend", "insert", "replace"]

_CONDITION = {
    "python": re.compile(r"\s*(?:if|elif|while) .*(?=:$)"),
    "other": re.compile(r"\s*(?:\} else )?(?:if|while) \(.*(?=\) *\{$)"),
}
_JOINERS = {"python": (" and", " or"), "other": (" &&", " ||")}
_LIST_END = re.compile(r"(?<=[^(\[{,\s])\)|(?<=['\"])[\]}]")
_NO_STATEMENT = re.compile(r"\s*(?:[)\]}.@'\"+|&?:-]|(?:and|or|except|finally|catch|try)\b)")
_OTHER_BRANCH = re.compile(r"\s*(?:elif|else)\b")
_WEIGHTS = {
    "condition": 1.0,
    "guard": 1.0,
    "replace": 0.9,
    "list": 0.9,
    "insert": 0.6,
    "argument": 0.4,
}
_LIKELIHOOD_STEP = 0.85  # the weight is multiplied by this for each less suspect line


@dataclass(frozen=True)
class EditStart:
    kind: Kind
    at: int  # an index into the listing's lines
    start: str  # the first characters of the new line

    def prefill(self, listing: Listing) -> str:
        if self.kind == "replace":
            above = "".join(f" {line}\n" for line in listing.lines[: self.at][-1:])
            return f"Here is the fix:\n```diff\n{above}-{listing.lines[self.at]}\n+"
        above = "".join(f"{line}\n" for line in listing.lines[: self.at][-2:])
        return f"Here is the fix:\n```{listing.language}\n{above}{self.start}"

    def end_of(self, text: str) -> int | None:
        """Where the edit ends in the model's continuation, once that is known."""
        indent = len(indent_of(self.start))
        pattern = {
            "extend": r"\n",
            "replace": r"\n(?=[^+])",
            "insert": rf"\n(?=[ \t]{{0,{indent}}}[^\s)\]}}])|(?<=\n[ \t]{{{indent}}}\}})\n",
        }[self.kind]
        return end.start() if (end := re.search(pattern, text)) else None

    def applied(self, listing: Listing, text: str) -> list[str]:
        new = (self.start + text[: self.end_of(text)]).split("\n")
        if self.kind == "replace":
            new = [new[0], *(line[1:] for line in new[1:])]
        rest = listing.lines[self.at + (self.kind != "insert") :]
        return [*listing.lines[: self.at], *filter(str.strip, new), *rest]


def edit_starts(listing: Listing, suspect_lines: Sequence[int]) -> list[EditStart]:
    """Edit starts, the likeliest first. `suspect_lines` index the listing, most suspect first."""
    weighted = [
        (_WEIGHTS[what] * _LIKELIHOOD_STEP**rank, start)
        for rank, at in enumerate(suspect_lines)
        for what, start in _at_line(listing, at)
    ]
    first = min(suspect_lines, default=len(listing.lines) - 1)
    line = listing.lines[first]
    # Given only `if`, a model would copy the existing condition.
    is_copyable = listing.language == "python" and line.lstrip().startswith("if ")
    guard = EditStart("insert", first, indent_of(line) + ("if not" if is_copyable else "if"))
    ordered = sorted([(_WEIGHTS["guard"], guard), *weighted], key=lambda each: -each[0])
    return list(dict.fromkeys(start for _, start in ordered))


def _at_line(listing: Listing, at: int) -> Iterator[tuple[str, EditStart]]:
    line, family = listing.lines[at], "python" if listing.language == "python" else "other"
    if condition := _CONDITION[family].match(line):
        for joiner in _JOINERS[family]:
            yield "condition", EditStart("extend", at, condition[0] + joiner)
    yield "replace", EditStart("replace", at, "")
    if end := _LIST_END.search(line):
        what = "list" if line[end.start() - 1] in "'\"" else "argument"
        yield what, EditStart("extend", at, f"{line[: end.start()]},")
    continues = at and listing.lines[at - 1].rstrip().endswith(("(", "[", ",", "\\"))
    if not (continues or _NO_STATEMENT.match(line)):
        word = "elif" if family == "python" and _OTHER_BRANCH.match(line) else "if"
        yield "insert", EditStart("insert", at, indent_of(line) + word)
