"""A file's statements, and which of them a change brought."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache, partial

from ast_grep_py import SgNode

from crewgate.analysis.facts import Unreadable
from crewgate.analysis.mutation.exempt import is_exempt_block, is_exempt_part, is_exempt_statement
from crewgate.analysis.mutation.grammars import GRAMMARS, Grammar
from crewgate.analysis.nodes import end_of, field_text, line_of, parts, start_of
from crewgate.analysis.renamings import OldNames
from crewgate.analysis.source import Source
from crewgate.analysis.suites.model import spelling

DECLARATIONS = ("lexical_declaration", "variable_declaration", "export_statement")
_CASES = ("switch_case", "switch_default")
_BODIES = ("body", "consequence")


@dataclass(frozen=True)
class Statement:
    """A simple statement, the header of a compound one, or the value of an arrow function."""

    node: SgNode
    own: Sequence[SgNode]  # its nodes, less the statements inside it and what is exempt
    code: str  # the same for code that a formatter or a rename has been over
    depth: int

    @property
    def line(self) -> int:
        return line_of(self.node)


# By the name of the function or class that holds them, which is empty at the top of a file.
Statements = Mapping[str, Sequence[Statement]]


def statements_of(source: Source, names: OldNames) -> Statements:
    """Of Python, JavaScript or TypeScript. Raises Unreadable."""
    return source.derive(_reader(names))


def changed(old: Sequence[Statement], new: Sequence[Statement]) -> list[Statement]:
    """Moving code into a block changes none of it, unless that is all that happened."""
    only_depth = [each.code for each in old] == [each.code for each in new]
    before, after = ([(it.code, only_depth and it.depth) for it in side] for side in (old, new))
    steps = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    return [it for step, _, _, start, end in steps if step != "equal" for it in new[start:end]]


@lru_cache(maxsize=1)
def _reader(names: OldNames) -> Callable[[Source], Statements]:
    """The same function for the same names, so that a source is read once."""
    return partial(_read, names)


def _read(names: OldNames, source: Source) -> Statements:
    root, grammar = source.root, GRAMMARS[source.language or ""]
    if source.text[start_of(root) : end_of(root)] != root.text():
        raise Unreadable("it uses syntax that the parser only approximates")
    found: dict[str, list[Statement]] = {}
    for holder, statement in _walk(root, grammar, names, "", 0):
        found.setdefault(holder, []).append(statement)
    return found


def _walk(
    node: SgNode, grammar: Grammar, names: OldNames, holder: str, depth: int
) -> Iterator[tuple[str, Statement]]:
    if node.kind() in grammar.blocks or node.kind() == "else_clause":
        for child in parts(node):
            yield from _walk(child, grammar, names, holder, depth)
        return
    if node.kind() in grammar.declarations or is_exempt_block(node) or is_exempt_statement(node):
        return
    own: list[SgNode] = []
    inner: list[SgNode] = []
    left_out: list[SgNode] = []
    _split(node, grammar, own, inner, left_out)
    if name := names.restored(_name_of(node)):
        holder, depth = f"{holder}.{name}".lstrip("."), 0
    code = spelling(names.restored(_without(node, [*inner, *left_out])), grammar.family)
    yield holder, Statement(node, own, code, depth)
    for child in inner:
        yield from _walk(child, grammar, names, holder, depth + 1)


def _split(
    node: SgNode, grammar: Grammar, own: list[SgNode], inner: list[SgNode], left_out: list[SgNode]
) -> None:
    own.append(node)
    is_script = grammar.family == "script"
    bodies = [node.field(name) for name in _BODIES if node.kind() != "ternary_expression"]
    for child in parts(node):
        is_body = is_script and any(body is not None and body == child for body in bodies)
        is_in_case = node.kind() in _CASES and child.kind().endswith(("statement", "declaration"))
        if is_body or is_in_case or child.kind() in grammar.blocks | grammar.clauses:
            inner.append(child)
        elif is_exempt_part(child) or child.kind() in grammar.declarations:
            left_out.append(child)
        else:
            _split(child, grammar, own, inner, left_out)


def _name_of(node: SgNode) -> str:
    if node.field("body"):
        return field_text(node, "name")
    # As in `const total = (items) => ...`.
    declarator = node.find(kind="variable_declarator") if node.kind() in DECLARATIONS else None
    value = declarator and declarator.field("value")
    is_function = (
        value is not None and "function" in value.kind() and line_of(value) == line_of(node)
    )
    return field_text(declarator, "name") if declarator and is_function else ""


def _without(node: SgNode, holes: list[SgNode]) -> str:
    text, offset, kept, position = node.text(), start_of(node), [], 0
    for hole in sorted(holes, key=start_of):
        kept.append(text[position : start_of(hole) - offset])
        position = end_of(hole) - offset
    return " ".join([*kept, text[position:]])
