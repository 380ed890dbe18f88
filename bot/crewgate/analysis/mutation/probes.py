"""Makes statements report that they ran. Every line keeps its number among the others."""

from collections.abc import Iterable
from typing import NamedTuple

from ast_grep_py import SgNode

from crewgate.analysis.mutation.grammars import Grammar
from crewgate.analysis.mutation.mutants import is_arrow_value
from crewgate.analysis.nodes import end_of, parent_of, parts, start_of

_SCRIPT_LISTS = ("program", "statement_block", "switch_case", "switch_default")
_SCRIPT_STATEMENTS = ("statement", "lexical_declaration", "variable_declaration")
_PYTHON_HEADERS = ("condition", "right", "subject")


class Insertion(NamedTuple):
    """Text to put around a span of the source."""

    start: int
    end: int
    before: str
    after: str


def probe_for(node: SgNode, grammar: Grammar, number: int) -> Insertion | None:
    """None for what only holds other statements, such as `def` and `try`."""
    call = grammar.probe.format(number)
    if grammar.family == "python":
        if header := _header_of(node):
            return _around(header, f"({call}, (", "))[1]")
        is_simple = node.kind().endswith("statement") and node.field("body") is None
        return _around(node, f"{call}; ", "") if is_simple else None
    if is_arrow_value(node):
        return _around(node, f"({call}, ", ")")
    only_declares = node.kind() == "export_statement" and not _has_own_value(node)
    if only_declares or node.kind() == "try_statement":
        return None
    if (
        not node.kind().endswith(_SCRIPT_STATEMENTS)
        or parent_of(node).kind() == "labeled_statement"
    ):
        return None
    if parent_of(node).kind() in _SCRIPT_LISTS:
        return _around(node, f"{call}; ", "")
    return _around(node, f"{{ {call}; ", " }")


def with_probes(source: str, probes: Iterable[Insertion]) -> str:
    # At one position, what closes comes first, the innermost first; what opens, the outermost.
    insertions = sorted(
        row
        for it in probes
        for row in ((it.end, 0, -it.start, it.after), (it.start, 1, -it.end, it.before))
    )
    pieces, position = [], 0
    for at, _, _, text in insertions:
        pieces += [source[position:at], text]
        position = at
    return "".join([*pieces, source[position:]])


def _header_of(node: SgNode) -> SgNode | None:
    if node.kind() == "with_statement" and (item := node.find(kind="with_item")):
        value = parts(item)[0]
        return parts(value)[0] if value.kind() == "as_pattern" else value
    return next(filter(None, map(node.field, _PYTHON_HEADERS)), None)


def _has_own_value(export: SgNode) -> bool:
    declaration = export.field("declaration")
    return declaration is not None and declaration.kind().endswith(_SCRIPT_STATEMENTS)


def _around(node: SgNode, before: str, after: str) -> Insertion:
    return Insertion(start_of(node), end_of(node), before, after)
