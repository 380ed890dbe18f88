"""Whether each function of a file does work, or only stands for some."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from ast_grep_py import SgNode

from crewgate.analysis.compiled.syntax import attributes, statements_of
from crewgate.analysis.nodes import ancestors, field_text, line_of, of_kinds, parent_of, parts
from crewgate.analysis.python.definitions import base_names, decorators, last_name, qualified_name
from crewgate.analysis.source import Source
from crewgate.base.lazy import lazy_regex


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


_EMPTY = lazy_regex(r"(?:pass|\.\.\.|return(?: None| NotImplemented| undefined| null)?);?")
_UNIMPLEMENTED = lazy_regex(
    r"raise NotImplemented|(?:return )?(?:todo|unimplemented)!"
    r"|throw new UnsupportedOperationException\(\)"
    r"|(?:raise|throw|(?:return )?panic|return (?:[\w\"{}]+, )*(?:errors\.New|fmt\.Errorf|Err))\b"
    r".*(?:not.?(?:yet.?)?implemented|unimplemented|todo)",
    re.IGNORECASE | re.DOTALL,
)
_RESULT = lazy_regex(r"\b(?:return|yield)\b *+(?!None\b|null\b|;)\S")
_VALUE = (
    r"""(?:-?[\d.]+|[Tt]rue|[Ff]alse|b?"[^"]*"|b?'[^']*'|\[\]|\{\}|\(\)|nil|None|vec!\[\]"""
    r"|[\w.\[\]]+\{\}|(?:Default::default|(?:String|Vec)::new|(?:List|Map|Set)\.of"
    r"|Optional\.empty|Collections\.empty\w+|new \w+<>)\(\))"
)
_CONSTANT = lazy_regex(rf"return (?:{_VALUE}(?:, {_VALUE})*|(?:Ok|Some)\({_VALUE}\))(?: as \w+)?;?")
_UNFINISHED = lazy_regex(
    r"\b(?:todo|fixme|stub|placeholder|for now|not implemented|implement (?:me|this|later))\b",
    re.IGNORECASE,
)
_SCRIPT_FUNCTIONS = (
    *("function_declaration", "generator_function_declaration", "method_definition"),
    *("arrow_function", "function_expression"),
)
_COMPILED_FUNCTIONS = {
    "go": ("function_declaration", "method_declaration"),
    "java": ("method_declaration",),
    "rust": ("function_item",),
}
BODY_LANGUAGES = ("python", "typescript", "javascript", *_COMPILED_FUNCTIONS)


def bodies(source: Source) -> dict[str, list[Body]]:
    """By qualified name, in one of BODY_LANGUAGES. Raises Unreadable."""
    found: dict[str, list[Body]] = {}
    if kinds := _COMPILED_FUNCTIONS.get(source.language or ""):
        functions = _compiled_functions(source.root, kinds)
    else:
        read = _python_functions if source.language == "python" else _script_functions
        functions = read(source.root)
    for name, function in functions:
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


def _compiled_functions(root: SgNode, kinds: tuple[str, ...]) -> Iterator[tuple[str, SgNode]]:
    """Java's overloads are told apart by their parameters' types, and Rust's by their `cfg`."""
    for function in of_kinds(root, *kinds):
        if not function.field("body"):
            continue
        holders = [it for it in reversed(ancestors(function)) if it.field("body")]
        owners = [field_text(it, "name") or _implemented(it) for it in holders]
        owners += [field_text(it, "type").lstrip("*") for it in parts(function.field("receiver"))]
        name = ".".join(filter(None, [*owners, field_text(function, "name")]))
        if kinds == _COMPILED_FUNCTIONS["java"]:
            types = (field_text(it, "type") for it in parts(function.field("parameters")))
            name += f"({', '.join(types)})"
        elif kinds == _COMPILED_FUNCTIONS["rust"]:
            marks = [it for node in (*holders, function) for it in attributes(node)]
            if any(re.search(r"\btest\b", it) for it in marks):
                continue
            name += "".join(f" #[{it}]" for it in marks if it.startswith("cfg("))
        yield name, function


def _implemented(block: SgNode) -> str:
    return " as ".join(filter(None, (field_text(block, "type"), field_text(block, "trait"))))


def _script_name(node: SgNode) -> str:
    if node.kind() == "assignment_expression":
        return field_text(node, "left")
    return field_text(node, "name") or field_text(node, "key") or field_text(node, "property")


def _body(function: SgNode) -> Body:
    block = function.field("body") or function
    is_block = block.kind() in ("block", "statement_block")
    inner = [it for it in statements_of(block) if not _is_docstring(it)] if is_block else [block]
    code = [it.text() for it in inner]
    # In Rust, a block's last expression is its result.
    is_rust_result = function.kind() == "function_item" and function.field("return_type")
    if code and (not is_block or (is_rust_result and not code[-1].endswith(";"))):
        code[-1] = f"return {code[-1].removeprefix('return ')}"
    first = next((it for it in code if it not in ("pass", "...")), "pass")
    last = code[-1] if code else ""
    does = Does.WORK
    if _EMPTY.fullmatch(first) or _UNIMPLEMENTED.match(first):
        does = Does.NOTHING
    elif _CONSTANT.fullmatch(first):
        does = Does.CONSTANT
    declared = set(re.findall(r"[(,]\s*\**(\w+)", field_text(function, "parameters")))
    declared |= {
        field_text(it, "name") or field_text(it, "pattern")
        for it in parts(function.field("parameters"))
    }
    declared -= {"self", "cls"}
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
