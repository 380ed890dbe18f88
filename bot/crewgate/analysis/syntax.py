"""Text to a syntax tree without errors, or Unreadable."""

from ast_grep_py import SgNode, SgRoot

from crewgate.analysis.facts import Unreadable
from crewgate.analysis.nodes import line_of


def parse(text: str, language: str, suffix: str) -> SgNode:
    root = SgRoot(text, "tsx" if suffix == "tsx" else language).root()
    error = first_error(root)
    if error is not None:
        raise Unreadable("it has a syntax error", line_of(error))
    return root


def first_error(root: SgNode) -> SgNode | None:
    # The parser marks what it skips as ERROR, and makes up what is missing as an empty node.
    for node in root.find_all(any=[{"kind": "ERROR"}, {"regex": r"\A\z"}]):
        if node.kind() == "ERROR" or node != root:
            return node
    return None
