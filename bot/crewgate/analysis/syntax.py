"""Text to a syntax tree without errors, or Unreadable."""

from collections.abc import Iterable, Iterator

from ast_grep_py import Rule, SgNode, SgRoot

from crewgate.analysis.facts import Unreadable
from crewgate.analysis.nodes import end_of, line_of, start_of

# The parser marks what it skips as ERROR, and makes up what is missing as an empty node.
_FAULTS: list[Rule] = [{"kind": "ERROR"}, {"regex": r"\A\z"}]
_MAY_BE_EMPTY = ("raw_string_literal_content", "string_content")  # of Go and of Rust


def parse(text: str, language: str, suffix: str) -> SgNode:
    furthest = 1
    for spelling, grammar in _attempts(text, "tsx" if suffix == "tsx" else language):
        root = SgRoot(spelling, grammar).root()
        fault = first_fault(root)
        if fault is None:
            return root
        furthest = max(furthest, line_of(fault))
    raise Unreadable("it has a syntax error", furthest)


def first_fault(root: SgNode) -> SgNode | None:
    faults = [
        it
        for it in root.find_all(any=_FAULTS)
        if (it != root or it.kind() == "ERROR") and it.kind() not in _MAY_BE_EMPTY
    ]
    if not faults:
        return None
    # An error that swallows the whole file says less than one inside it.
    return faults[1] if faults[0] == root and len(faults) > 1 else faults[0]


def blanked(root: SgNode, nodes: Iterable[SgNode]) -> str:
    """The file's text with these nodes, given in order, left out. No line moves."""
    text, offset = root.text(), start_of(root)
    pieces, position = ["\n" * (line_of(root) - 1)], 0
    for node in nodes:
        start, end = start_of(node) - offset, end_of(node) - offset
        if start >= position:
            pieces += [text[position:start], " ", "\n" * text.count("\n", start, end)]
            position = end
    return "".join([*pieces, text[position:]])


def _attempts(text: str, grammar: str) -> Iterator[tuple[str, str]]:
    yield text, grammar
    from crewgate.analysis.respelling import respellings

    for spelling in respellings(text, grammar):
        yield spelling, grammar
    if grammar == "javascript":  # type annotations, as Flow has them
        yield from _attempts(text, "tsx")
