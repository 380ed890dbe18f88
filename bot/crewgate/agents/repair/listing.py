"""Shortens a function for a prompt, starts small edits to it, and maps those back to the file.

A small model that is asked for a function mostly copies it. Given `if ready and` it cannot, and
it writes a few tokens where the function would take a hundred.
"""

import ast
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import groupby
from typing import Literal

from crewgate.agents.edits.staging import indent_of
from crewgate.analysis import language_of
from crewgate.analysis.code.symbols import Symbol
from crewgate.analysis.python.interpreter import parsed

LONG = 30  # lines of code, above which the parts that did not run are left out
_SHORTEST_GAP = 4
_STRING = r"""(?P<quote>["'])(?P<content>(?:\\.|(?!(?P=quote)).)*)(?P=quote)"""
_MOST_SUMMARY = 200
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


class Listing:
    """A function without its docstring, comments and indentation, which a model would only copy."""

    def __init__(self, function: Symbol, run: Collection[int] = ()) -> None:
        self.function = function
        self.language = language_of(function.path) or ""
        self._comment = "#" if self.language == "python" else "//"
        self._original = function.text.removesuffix("\n").split("\n")
        self._indent = indent_of(self._original[0])
        self._docstring, self.summary = self._docstring_of(self._original)
        code = self._code_lines(self._original)
        self.run = {number - function.first for number in run if number in function.lines}
        self._gaps = self._not_run(code) if len(code) > LONG and self.run else set()
        self.places = [at for at in code if at not in self._gaps]  # indexes in the function
        self.lines = [self._original[at].removeprefix(self._indent) for at in self.places]

    @property
    def is_whole(self) -> bool:
        return not self._gaps

    @property
    def signature(self) -> int:
        """The index of the line that names the function, below any decorators."""
        name = re.compile(rf"(?![@\s]).*(?<![\w$]){re.escape(self.function.short_name)}")
        return next((at for at, line in enumerate(self.lines) if name.match(line)), 0)

    @property
    def text(self) -> str:
        shown = []
        for at, line in enumerate(self._original):
            if at in self.places:
                shown.append(line.removeprefix(self._indent))
            elif at in self._gaps and not shown[-1].endswith(f"{self._comment} ..."):
                shown.append(f"{indent_of(line).removeprefix(self._indent)}{self._comment} ...")
        return "\n".join(shown)

    def code_of(self, function: str) -> list[str]:
        """The lines of `function`, stripped in the same way as this listing's."""
        lines = function.removesuffix("\n").split("\n")
        return [lines[at].removeprefix(indent_of(lines[0])) for at in self._code_lines(lines)]

    def changed_to(self, lines: Sequence[str]) -> list[str]:
        """The function's new lines in the file, given the model's version of the listing.

        Lines that were hidden, or that the model only reformatted, stay as they are.
        """
        old, new = (list(map(self._meaning, each)) for each in (self.lines, lines))
        before: dict[int, list[str]] = {}  # new lines, by the original line that they precede
        dropped: set[int] = set()
        for tag, start, end, first, last in SequenceMatcher(None, old, new, False).get_opcodes():
            if tag != "equal":
                dropped.update(self.places[start:end])
                at = self.places[start] if end > start else self._after(start - 1)
                before[at] = [self._indent + line for line in lines[first:last]]
        result = []
        for at, line in enumerate(self._original):
            result += before.get(at, []) + ([] if at in dropped else [line])
        return result + before.get(len(self._original), [])

    def _after(self, position: int) -> int:
        at = self.places[position] + 1 if position >= 0 else 0
        while at in self._docstring or at in self._gaps:
            at += 1
        return at

    def _meaning(self, line: str) -> str:
        """A key that ignores spaces, the kind of quotes and a trailing comment."""
        pattern = rf"{_STRING}|\s+|{self._comment}.*"
        code = re.sub(pattern, lambda m: f"'{m['content']}'" if m["quote"] else "", line)
        return indent_of(line) + code

    def _code_lines(self, lines: Sequence[str]) -> list[int]:
        docstring = self._docstring_of(lines)[0]
        return [
            at
            for at, line in enumerate(lines)
            if line.strip() and not line.lstrip().startswith(self._comment) and at not in docstring
        ]

    def _docstring_of(self, lines: Sequence[str]) -> tuple[range, str]:
        """The docstring's lines, and its first paragraph."""
        try:
            node = _python_function(lines) if self.language == "python" else None
        except SyntaxError:
            node = None
        if node is None or len(node.body) < 2 or (text := ast.get_docstring(node)) is None:
            return range(0), ""
        summary = " ".join(text.split("\n\n")[0].split())[:_MOST_SUMMARY]
        return range(node.body[0].lineno - 2, (node.body[0].end_lineno or 0) - 1), summary

    def _not_run(self, code: Sequence[int]) -> set[int]:
        """Long stretches inside blocks that the example never entered."""
        try:
            node = _python_function(self._original) if self.language == "python" else None
        except SyntaxError:
            node = None
        skipped: set[int] = set()
        for statement in ast.walk(node) if node else ():
            if isinstance(statement, ast.stmt) and statement is not node:
                lines = range(statement.lineno - 2, (statement.end_lineno or 0) - 1)
                skipped.update(lines if self.run.isdisjoint(lines) else ())
        stretches = (list(group) for gone, group in groupby(code, skipped.__contains__) if gone)
        return {
            at
            for each in stretches
            if len(each) >= _SHORTEST_GAP or len(code) > 2 * LONG
            for at in range(each[0], each[-1] + 1)
        }


def _python_function(lines: Sequence[str]) -> ast.FunctionDef | ast.AsyncFunctionDef | None:
    """Parses the function inside a wrapping block, so that an indented method parses too."""
    start = "if 1:" if indent_of(lines[0]) else ""
    nodes = ast.walk(parsed("\n".join([start, *lines])))
    return next((n for n in nodes if isinstance(n, ast.FunctionDef | ast.AsyncFunctionDef)), None)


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
