"""Candidates that need no model: the commonest one-line fixes, tried on a Python function.

Each moves a bound or adds a case. None negates or drops a condition: switching code off passes
one example far more often than it is right.
"""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from itertools import chain, islice

from crewgate.agents.edits.staging import indent_of
from crewgate.analysis.code.symbols import Symbol
from crewgate.analysis.python.interpreter import parsed

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_BOUNDS = {ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt}
# Functions of the standard library that are taken for one another.
_SIBLINGS = (
    ("int", "round"),
    ("min", "max"),
    ("any", "all"),
    ("floor", "ceil"),
    ("startswith", "endswith"),
    ("strip", "lstrip", "rstrip"),
    ("match", "fullmatch", "search"),
    ("find", "rfind"),
    ("split", "rsplit"),
    ("partition", "rpartition"),
    ("append", "extend"),
)
_EMPTY = ('""', "[]", "None", "0", "False", "{}")
_FALSE = re.compile(r"None|0(\.0)?|b?''|\w*(\(\)|\[\]|\{\})")  # an empty value, as a trace shows it
_MOST_VERSIONS = 300


def versions_of(
    file: str, function: Symbol, lines: Sequence[int], values: Mapping[str, str]
) -> list[str]:
    """The file, with one change each.

    `lines` are those to change, the most suspect first. `values` are the example's arguments.
    """
    try:
        nodes = [n for n in ast.walk(parsed(file)) if isinstance(n, _Function)]
    except (SyntaxError, ValueError):
        return []
    node = next((node for node in nodes if node.lineno in function.lines), None)
    if node is None or node.body[0].lineno == node.lineno:
        return []
    rows = file.encode().splitlines(keepends=True)
    # A flag that is off is no forgotten case.
    names = [name for name in _inputs(node) if _FALSE.fullmatch(values.get(name, "None"))]
    holders = (ast.If, ast.IfExp, ast.While)
    tests = {each.test for each in ast.walk(node) if isinstance(each, holders)}
    # A factor is never off by one, and a product that is nearly right may pass one example.
    factors = {
        side
        for each in ast.walk(node)
        if isinstance(each, ast.BinOp) and not isinstance(each.op, ast.Add | ast.Sub)
        for side in (each.left, each.right)
        if isinstance(side, ast.Constant)
    }
    parts = [
        part
        for statement in node.body
        for part in ast.walk(statement)
        if isinstance(part, ast.expr) and part.lineno in lines and part not in factors
    ]
    parts.sort(key=lambda part: lines.index(part.lineno))
    slips = (_replaced(rows, part, other) for part in parts for other in _slips(part))
    conditions = (
        _replaced(rows, part, other)
        for part in parts
        if part in tests
        for other in _conditions(part, names)
    )
    guards = _guarded(rows, node, [name for name in names if "." not in name])
    return list(dict.fromkeys(islice(chain(slips, guards, conditions), _MOST_VERSIONS)))


def _inputs(function: _Function) -> list[str]:
    """Its parameters, and the attributes of `self` that it reads."""
    arguments = function.args
    names = [each.arg for each in (*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs)]
    attributes = [
        f"self.{node.attr}"
        for node in ast.walk(function)
        if isinstance(node, ast.Attribute) and ast.unparse(node.value) == "self"
    ]
    return [name for name in dict.fromkeys(names + attributes) if name not in ("self", "cls")]


def _slips(node: ast.expr) -> Iterator[ast.expr]:
    """What the author may have meant."""
    match node:
        case ast.Compare(ops=[operator]) if type(operator) in _BOUNDS:
            yield _with(node, ops=[_BOUNDS[type(operator)]()])
        case ast.Constant(value=int(number)) if not isinstance(number, bool):
            yield from (ast.Constant(number + 1), ast.Constant(number - 1))
        case ast.Call(func=ast.Name(id=name)):
            yield from (_with(node, func=ast.Name(other)) for other in _siblings(name))
        case ast.Call(func=ast.Attribute(attr=name) as method):
            yield from (_with(node, func=_with(method, attr=other)) for other in _siblings(name))
        case ast.Subscript(slice=ast.Constant(value=0), ctx=ast.Load()):
            yield _with(node, slice=ast.Slice(upper=ast.Constant(1)))
        case ast.Subscript(
            slice=ast.UnaryOp(operand=ast.Constant(value=1)) as last, ctx=ast.Load()
        ):
            yield _with(node, slice=ast.Slice(lower=last))


def _conditions(test: ast.expr, names: Sequence[str]) -> Iterator[ast.expr]:
    """The condition, with a case that it may have forgotten."""
    match test:
        case ast.Name() | ast.Attribute():
            yield _expression(f"{ast.unparse(test)} is not None")
        case ast.UnaryOp(op=ast.Not(), operand=ast.Name() | ast.Attribute() as value):
            yield _expression(f"{ast.unparse(value)} is None")
    for name in names:
        for joiner, cases in ((ast.And, ("{}", "{} is not None")), (ast.Or, ("not {}",))):
            is_joined = isinstance(test, ast.BoolOp) and isinstance(test.op, joiner)
            old = test.values if isinstance(test, ast.BoolOp) and is_joined else [test]
            yield from (ast.BoolOp(joiner(), [_expression(c.format(name)), *old]) for c in cases)


def _guarded(rows: list[bytes], function: _Function, names: Sequence[str]) -> Iterator[str]:
    """The file, with an early return for an empty argument."""
    has_docstring = ast.get_docstring(function) is not None and len(function.body) > 1
    at = function.body[has_docstring].lineno - 1
    row = rows[at].decode()
    indent, end = indent_of(row), "\r\n" if row.endswith("\r\n") else "\n"
    step = "\t" if "\t" in indent else " " * 4
    for name in names:
        for result in (*_EMPTY, *(each for each in _inputs(function) if "." not in each)):
            guard = f"{indent}if not {name}:{end}{indent}{step}return {result}{end}"
            yield b"".join([*rows[:at], guard.encode(), *rows[at:]]).decode()


def _replaced(rows: list[bytes], old: ast.expr, new: ast.expr) -> str:
    """Column offsets count bytes."""
    last = old.end_lineno or old.lineno
    before, after = rows[old.lineno - 1][: old.col_offset], rows[last - 1][old.end_col_offset :]
    text = ast.unparse(new)
    if b"'" not in b"".join(rows[old.lineno - 1 : last]) and '"' not in text:
        text = text.replace("'", '"')  # the file's own quotes
    return b"".join([*rows[: old.lineno - 1], before, text.encode(), after, *rows[last:]]).decode()


def _siblings(name: str) -> list[str]:
    return [other for family in _SIBLINGS if name in family for other in family if other != name]


def _with(node: ast.expr, **fields: object) -> ast.expr:
    changed = copy(node)
    vars(changed).update(fields)
    return changed


def _expression(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body
