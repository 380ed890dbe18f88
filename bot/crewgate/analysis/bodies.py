"""Whether each function of a file does work, or only stands for some."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from ast_grep_py import SgNode

from crewgate.analysis.nodes import ancestors, field_text, line_of, of_kinds, parent_of, parts
from crewgate.analysis.python.definitions import base_names, decorators, last_name, qualified_name
from crewgate.analysis.source import Source


class Does(Enum):
    NOTHING = auto()  # pass, an ellipsis, a bare return, or "not implemented"
    CONSTANT = auto()  # returns a literal
    WORK = auto()


class Body(NamedTuple):
    line: int
    does: Does
    lines: int
    reads_parameters: bool
    has_result: bool
    admits_it: bool  # a comment, a string or its last statement says that it is unfinished


_EMPTY = re.compile(r"(?:pass|\.\.\.|return(?: None| NotImplemented| undefined| null)?);?")
_UNIMPLEMENTED = re.compile(
    r"raise NotImplemented|(?:raise|throw)\b.*(?:not.?(?:yet.?)?implemented|unimplemented|todo)",
    re.IGNORECASE | re.DOTALL,
)
_RESULT = re.compile(r"\b(?:return|yield)\b *+(?!None\b|null\b|;)\S")
_CONSTANT = re.compile(
    r"""return (?:-?[\d.]+|[Tt]rue|[Ff]alse|b?"[^"]*"|b?'[^']*'|\[\]|\{\}|\(\))(?: as \w+)?;?"""
)
_UNFINISHED = re.compile(
    r"\b(?:todo|fixme|stub|placeholder|for now|not implemented|implement (?:me|this|later))\b",
    re.IGNORECASE,
)
_SCRIPT_FUNCTIONS = (
    *("function_declaration", "generator_function_declaration", "method_definition"),
    *("arrow_function", "function_expression"),
)


def bodies(source: Source) -> dict[str, list[Body]]:
    """By qualified name, in Python, TypeScript or JavaScript. Raises Unreadable."""
    found: dict[str, list[Body]] = {}
    read = _python_functions if source.language == "python" else _script_functions
    for name, function in read(source.root):
        found.setdefault(name, []).append(_body(function))
    return found


def _python_functions(root: SgNode) -> Iterator[tuple[str, SgNode]]:
    """Less those whose body is empty by design."""
    for function in root.find_all(kind="function_definition"):
        marks = set(map(last_name, decorators(function)))
        owner = next((it for it in ancestors(function) if it.kind() == "class_definition"), None)
        is_declared = bool(marks & {"abstractmethod", "overload"})
        if not is_declared and not (owner and "Protocol" in base_names(owner)):
            yield qualified_name(function), function


def _script_functions(root: SgNode) -> Iterator[tuple[str, SgNode]]:
    for function in of_kinds(root, *_SCRIPT_FUNCTIONS):
        if _script_name(function) or _script_name(parent_of(function)):
            names = map(_script_name, (*reversed(ancestors(function)), function))
            yield ".".join(filter(None, names)), function


def _script_name(node: SgNode) -> str:
    if node.kind() == "assignment_expression":
        return field_text(node, "left")
    return field_text(node, "name") or field_text(node, "key") or field_text(node, "property")


def _body(function: SgNode) -> Body:
    block = function.field("body") or function
    is_block = block.kind() in ("block", "statement_block")
    inner = [it for it in parts(block) if not _is_docstring(it)] if is_block else [block]
    code = [it.text() if is_block else f"return {it.text()}" for it in inner]
    first = next((it for it in code if it not in ("pass", "...")), "pass")
    last = code[-1] if code else ""
    does = Does.WORK
    if _EMPTY.fullmatch(first) or _UNIMPLEMENTED.match(first):
        does = Does.NOTHING
    elif _CONSTANT.fullmatch(first):
        does = Does.CONSTANT
    declared = set(re.findall(r"[(,]\s*\**(\w+)", field_text(function, "parameters"))) - {
        "self",
        "cls",
    }
    return Body(
        line_of(function),
        does,
        lines=sum(it.count("\n") + 1 for it in code),
        reads_parameters=not declared.isdisjoint(re.findall(r"\w+", " ".join(code))),
        has_result=any(_RESULT.search(it) for it in code),
        admits_it=bool(
            _UNFINISHED.search(function.text()) or last == "..." or _UNIMPLEMENTED.match(last)
        ),
    )


def _is_docstring(statement: SgNode) -> bool:
    inner = statement.child(0) if statement.kind() == "expression_statement" else statement
    return inner is not None and inner.kind() == "string"
