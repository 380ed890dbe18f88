"""The parts of a file that a contract's rule may be about, and where one breaks that rule."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from crewgate.analysis.code.matching import matching_lines, searchable_text
from crewgate.analysis.files import nodes
from crewgate.analysis.files.model import PartRule, Unchecked, Unreadable, Use
from crewgate.analysis.files.source import Source

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_CODE, _COMMENT, _STRING = b"c", b"#", b"s"
_KEPT = {
    "code": _CODE,
    "comments": _COMMENT,
    "strings": _STRING,
    "code_and_strings": _CODE + _STRING,
}
# For a file that has no grammar, or does not fit it: as most languages spell the two.
_COMMENT_OR_STRING = (
    r"(?P<comment>(?<![:\\])//.*|/\*[\s\S]*?\*/|<!--[\s\S]*?-->|(?<!\S)(?:#+|--)(?!\S).*)"
    r"""|\"\"\"[\s\S]*?\"\"\"|"(?:\\.|[^"\\\n])*"|(?<!\w)'(?:\\.|[^'\\\n])*'"""
)
_CODE_IN_A_STRING = ("interpolation", "template_substitution")


class _Part(NamedTuple):
    name: str  # empty for a whole file
    line: int
    text: str
    heading: str = ""  # the comments and marks above a function


def breaches(source: Source, rule: PartRule) -> list[Use]:
    """Each is named after its part. Only a line that `regex` matches has its code."""
    found = []
    for part in _parts(source, rule.part):
        whole, first = part.heading + part.text, part.line - part.heading.count("\n")
        if not whole.strip() or (rule.when and not matching_lines(whole, rule.when)):
            continue
        if rule.regex:
            lines = list(matching_lines(whole, rule.regex).items())[rule.at_most :]
            for number, code in lines:
                # Beyond a limit, any line is one too many.
                code = "" if rule.at_most else nodes.squeeze(code)
                found.append(Use(part.name, first + number - 1, code))
        elif _falls_short(source, rule, part):
            found.append(Use(part.name, part.line, ""))
    return found


def inline_tests(source: Source) -> list[tuple[int, int]]:
    """The first and last lines of each test, or group of tests, that a source file holds."""
    tests, functions = source.pack.tests, source.pack.functions
    if not (tests and functions and re.search(tests.inline_marks, source.plain)):
        return []
    spans = []
    for mark in nodes.of_kinds(source.root, *functions.marks):
        if re.match(tests.inline_marks, mark.text()):
            skipped = (*functions.marks, *source.syntax.comments)
            item = next((each for each in mark.next_all() if each.kind() not in skipped), mark)
            spans.append((nodes.line_of(mark), item.range().end.line + 1))
    return spans


def _falls_short(source: Source, rule: PartRule, part: _Part) -> bool:
    if rule.require:
        return not matching_lines(part.heading + part.text, rule.require)
    lines = part.text.rstrip("\n").split("\n")
    if len(lines) <= rule.max_lines:
        return False
    spans = inline_tests(source) if rule.spares_tests else []
    spared = {number for first, last in spans for number in range(first, last + 1)}
    counted = (
        number
        for number, line in enumerate(lines, part.line)
        if number not in spared and (line.strip() or rule.part not in _KEPT)
    )
    return sum(1 for _ in counted) > rule.max_lines


def _parts(source: Source, kind: str) -> Iterator[_Part]:
    if kind in ("path", "file_name"):
        yield _Part("", 1, source.path if kind == "path" else posixpath.basename(source.path))
    elif kind == "function":
        yield from _functions(source)
    elif kind == "function_name":
        yield from (_Part(each.name, each.line, each.name) for each in _functions(source))
    else:
        yield _Part("", 1, _only(source, _KEPT[kind]) if kind in _KEPT else searchable_text(source))


def _only(source: Source, kinds: bytes) -> str:
    """The text with all other characters blanked. Quotes count as code, and no line moves."""
    text, kind_of = source.derive(_classified)
    pieces = (
        text[run.start() : run.end()]
        if run[1] in kinds
        else re.sub(".", " ", text[run.start() : run.end()])
        for run in re.finditer(rb"(?=(.))(?:c+|#+|s+)", kind_of)
    )
    return "".join(pieces)


def _classified(source: Source) -> tuple[str, bytes]:
    """The text, and the kind of each of its characters."""
    text = searchable_text(source)
    spans = None
    with suppress(Unreadable):
        padding = "\n" * (nodes.line_of(source.root) - 1) + " " * source.root.range().start.column
        shift = len(padding) - nodes.start_of(source.root)
        spans = [(start + shift, end + shift, kind) for start, end, kind in _spans(source)]
        text = padding + source.root.text()
    if spans is None:
        spans = [
            (*found.span(), _COMMENT if found["comment"] else _STRING)
            for found in re.finditer(_COMMENT_OR_STRING, text)
        ]
    kind_of = bytearray(_CODE * len(text))
    for start, end, kind in spans:
        start, end = (start + 1, end - 1) if kind == _STRING else (start, end)
        kind_of[start:end] = kind * (end - start)
    return text, bytes(kind_of)


def _spans(source: Source) -> Iterator[tuple[int, int, bytes]]:
    """An inner one comes after the one around it."""
    syntax = source.syntax
    for node in nodes.of_kinds(source.root, *syntax.comments, *syntax.strings):
        kind = _COMMENT if node.kind() in syntax.comments else _STRING
        yield nodes.start_of(node), nodes.end_of(node), kind
        for child in node.children():
            if child.kind() in _CODE_IN_A_STRING:
                yield nodes.start_of(child), nodes.end_of(child), _CODE


def _functions(source: Source) -> Iterator[_Part]:
    """Those that have a name, as whole lines."""
    rules = source.pack.functions
    if not source.pack.suffixes:  # it is no program
        return
    if rules is None:
        raise Unchecked("its language cannot be analysed")
    lines = source.text.split("\n")
    for function in nodes.of_kinds(source.root, *rules.kinds):
        name, parent = function.field("name"), nodes.parent_of(function)
        if not name and parent.kind() in rules.named_by:
            name = nodes.first_field(parent, "name", "key", "left", "property")
        if name:
            start, end = name.range().start.line, function.range().end.line + 1
            top = min(start, _top_of(function, (*rules.marks, *source.syntax.comments)))
            heading = "".join(f"{line}\n" for line in lines[top:start])
            yield _Part(name.text(), start + 1, "\n".join(lines[start:end]), heading)


def _top_of(node: SgNode, kinds: tuple[str, ...]) -> int:
    """The first line, from 0, of the comments and marks that stand right above a node."""
    top = node.range().start.line
    for outer in (node, *nodes.ancestors(node)):
        if outer.range().start.line < top:
            break
        previous = outer.prev()
        while previous and previous.kind() in kinds and _last_line(previous) >= top - 1:
            top, previous = previous.range().start.line, previous.prev()
    return top


def _last_line(node: SgNode) -> int:
    end = node.range().end  # a comment's node may take in the end of its line
    return end.line - (end.column == 0)
