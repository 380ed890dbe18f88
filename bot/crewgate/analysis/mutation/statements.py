"""A file's statements, and which of them a change brought."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache, partial

from ast_grep_py import SgNode

from crewgate.analysis.code.renamings import OldNames
from crewgate.analysis.files.model import Unreadable
from crewgate.analysis.files.nodes import end_of, field_text, line_of, parts, spelling, start_of
from crewgate.analysis.files.source import Source
from crewgate.analysis.mutation import go
from crewgate.analysis.mutation.grammars import GRAMMARS, Grammar

DECLARATIONS = ("lexical_declaration", "variable_declaration", "export_statement")
_CASES = ("switch_case", "switch_default")
_BODIES = ("body", "consequence")
CALLS = ("call", "call_expression", "new_expression")
ASSIGNMENTS = (
    *("assignment", "augmented_assignment", "variable_declarator"),
    *("assignment_expression", "augmented_assignment_expression"),
    *("assignment_statement", "short_var_declaration", "const_spec", "var_spec"),
)
_NAMED_VALUES = (
    *("keyword_argument", "pair", "default_parameter", "typed_default_parameter"),
    *("assignment_pattern", "required_parameter", "field_definition", "public_field_definition"),
    "keyed_element",
)
_TYPES = ("type", "type_annotation", "type_arguments", "type_parameters", "decorator")
_QUIET_CALL = re.compile(
    r"(^|\.)[_#]*(\w*logger|log|logging|console|warnings|metrics?|statsd|tracer|std(err|out))\."
    r"|(^|\.)_*(print|pprint|s?echo|log|debug|warn|warning|sleep|flush|close|getLogger|TypeVar)$"
    r"|^(gc\.collect|require|NewType)$"
    r"|^(slog\.|fmt\.Print)|(?-i:\.R?(Lock|Unlock)$|^cancel$)",
    re.IGNORECASE,
)
_QUIET_NAME = re.compile(
    r"(^|\.)__\w+__$"
    r"|(^|[._])(msg|message|help|description|hint|stacklevel|maxsize|version)$"
    r"|timeout|delay|interval|backoff|(buffer|chunk|batch|pool)_?size|(cache|memo)\w*\[",
    re.IGNORECASE,
)
_OTHER_MACHINES = re.compile(
    r"\b(TYPE_CHECKING|__name__ *==|version_info|sys\.platform|os\.name|process\.platform"
    r"|require\.main|import\.meta\.main|isEnabledFor)"
)
# What they are given is the text of an error, or room to spare.
_QUIET_ARGUMENTS = ("errors.New", "fmt.Errorf", "panic", "make")
_MISSING_IMPORT = re.compile(r"except\W+(ImportError|ModuleNotFoundError)\b")
_QUIET_FUNCTIONS = ("__repr__", "__del__")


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
    """Of a language in `GRAMMARS`. Raises Unreadable."""
    return source.derive(_reader(names))


def changed(old: Sequence[Statement], new: Sequence[Statement]) -> list[Statement]:
    """Moving code into a block changes none of it, unless that is all that happened."""
    only_depth = [each.code for each in old] == [each.code for each in new]
    before, after = (
        [(statement.code, only_depth and statement.depth) for statement in side]
        for side in (old, new)
    )
    steps = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    return [
        statement
        for step, _, _, start, end in steps
        if step != "equal"
        for statement in new[start:end]
    ]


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
    code = spelling(names.restored(_without(node, [*inner, *left_out])), grammar.comment_start)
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


def is_exempt_block(node: SgNode) -> bool:
    """Whether all that the statement holds is exempt."""
    return bool(
        _OTHER_MACHINES.search(field_text(node, "condition"))
        or _only_passes_an_error_on(node)
        or (node.kind() == "except_clause" and _MISSING_IMPORT.match(node.text()))
        or (node.kind() == "function_definition" and field_text(node, "name") in _QUIET_FUNCTIONS)
    )


def _only_passes_an_error_on(node: SgNode) -> bool:
    if not go.checks_for_an_error(node) or len(parts(node)) > 2:
        return False
    body = (each for listed in parts(node.field("consequence")) for each in parts(listed))
    return all(map(is_exempt_statement, body))


def is_exempt_statement(node: SgNode) -> bool:
    inner = parts(node)
    if go.passes_an_error_on(node):
        return True
    if node.kind() in ("defer_statement", *ASSIGNMENTS):
        return is_exempt_part(inner[0] if node.kind() == "defer_statement" else node)
    if node.kind() in ("raise_statement", "throw_statement"):
        return "NotImplemented" in node.text() or "AssertionError" in node.text()
    if node.kind() == "expression_statement" and len(inner) == 1:
        only = parts(inner[0])[-1] if inner[0].kind() in ("await", "await_expression") else inner[0]
        is_annotation = only.kind() == "assignment" and only.field("right") is None
        is_inert = only.kind() in ("string", "concatenated_string", "ellipsis")
        return is_annotation or is_inert or is_exempt_part(only)
    is_declaration = node.kind() in ("lexical_declaration", "variable_declaration")
    return is_declaration and all(is_exempt_part(part) or not part.field("value") for part in inner)


def is_exempt_part(node: SgNode) -> bool:
    kind = node.kind()
    if kind in CALLS:
        return bool(_QUIET_CALL.search(field_text(node, "function")))
    if kind in ASSIGNMENTS or kind in _NAMED_VALUES:
        name = parts(node)[0].text().strip("'\"")
        value = node.field("right") or node.field("value")
        is_tuning = _QUIET_NAME.search(name) and not (value and "function" in value.kind())
        return bool(is_tuning or (value and value.kind() in CALLS and is_exempt_part(value)))
    if kind in ("argument_list", "arguments"):
        call = node.parent() or node
        is_raised = (call.parent() or call).kind() in ("raise_statement", "throw_statement")
        return is_raised or field_text(call, "function") in _QUIET_ARGUMENTS
    return kind in _TYPES
