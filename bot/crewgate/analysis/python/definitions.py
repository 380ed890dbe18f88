"""Python's function and class statements."""

from collections.abc import Iterator

from ast_grep_py import SgNode

from crewgate.analysis.nodes import ancestors, field_text, parent_of, parts

DEFINITIONS = ("function_definition", "class_definition")
_COMPOUND = ("block", "decorated_definition", "if_statement", "try_statement", "with_statement")


def statements(body: SgNode | None) -> Iterator[SgNode]:
    """Those of one scope, through `if`, `try`, `with` and decorators."""
    for node in parts(body):
        if node.kind() in _COMPOUND or node.kind().endswith("_clause"):
            yield from statements(node)
        elif node.kind() != "decorator":
            yield node


def decorators(definition: SgNode) -> list[SgNode]:
    """Their expressions."""
    holder = parent_of(definition)
    found = parts(holder) if holder.kind() == "decorated_definition" else []
    return [parts(it)[0] for it in found if it.kind() == "decorator"]


def last_name(node: SgNode) -> str:
    """`skip` for `pytest.mark.skip(...)`, and `Protocol` for `typing.Protocol[T]`."""
    while inner := {"call": node.field("function"), "subscript": node.field("value")}.get(
        node.kind()
    ):
        node = inner
    return field_text(node, "attribute") if node.kind() == "attribute" else node.text()


def base_names(definition: SgNode) -> list[str]:
    listed = parts(definition.field("superclasses"))
    return [last_name(it) for it in listed if it.kind() != "keyword_argument"]


def assignment_in(statement: SgNode) -> SgNode | None:
    inner = statement.child(0) if statement.kind() == "expression_statement" else statement
    return inner if inner and inner.kind() == "assignment" else None


def qualified_name(definition: SgNode) -> str:
    around = [it for it in ancestors(definition) if it.kind() in DEFINITIONS]
    return ".".join(field_text(it, "name") for it in (*reversed(around), definition))
