"""The calls in a failing example, and other inputs for them."""

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, zip_longest

from crewgate.analysis.python.interpreter import parsed
from crewgate.sandbox.calls import CallProbe

_OUTSIDE = ("/", "~", "..")  # without a sandbox, a call with another such path could do harm
_LONGEST_LINE = 300


def probes_in(script: str) -> list[CallProbe]:
    """What the script tests, prints or calls last, each with the statements that lead to it."""
    probes, setup = [], list[str]()
    statements = parsed(script).body
    for statement in statements:
        subject = _subject(statement, is_last=statement is statements[-1])
        if subject:
            probes.append(CallProbe("\n".join(setup), ast.unparse(subject)))
        is_for_its_effect = isinstance(statement, ast.Expr) and subject is statement.value
        if not subject or is_for_its_effect:
            setup.append(ast.unparse(statement))
    return probes


def varied(probes: Sequence[CallProbe]) -> list[CallProbe]:
    """The probes with one literal changed. Each literal has a turn before any has two."""
    by_literal = []
    for probe in probes:
        for part in ("expression", "setup"):
            text = getattr(probe, part)
            for node, value in _literals(parsed(text)):
                texts = (_with(text, node, other) for other in _others(value))
                by_literal.append([probe._replace(**{part: each}) for each in texts])
    return list(filter(None, chain.from_iterable(zip_longest(*by_literal))))


def names_called(probe: CallProbe) -> set[str]:
    return {_name(node) for node in ast.walk(parsed(probe.expression))} - {""}


def with_arguments_in(line: str, name: str, probe: CallProbe) -> CallProbe | None:
    """The probe, with the arguments that the line gives to `name`, if they are literals."""
    start = re.search(rf"\b{re.escape(name)}\(", line)
    if not (
        start and len(line) <= _LONGEST_LINE and (call := _literal_call(line[start.start() :]))
    ):
        return None
    tree = parsed(probe.expression)
    own = next(n for n in ast.walk(tree) if isinstance(n, ast.Call) and _name(n) == name)
    own.args, own.keywords = call.args, call.keywords
    return probe._replace(expression=ast.unparse(tree))


def label(probe: CallProbe, examples: Sequence[CallProbe]) -> str:
    """The probe on one line, without the statements that an example has too."""
    known = {line for each in examples for line in each.setup.split("\n")}
    own = (line.strip() for line in probe.setup.split("\n") if line not in known)
    return "; ".join([*own, probe.expression])


def _subject(statement: ast.stmt, is_last: bool) -> ast.expr | None:
    match statement:
        case ast.Assert(test=value) | ast.Expr(value=value):
            return _tested(value)
        case ast.If(test=value) | ast.Assign(value=value) if is_last:
            return _tested(value)
        case ast.Try(body=[ast.Expr() | ast.Assign() as only]):
            return _subject(only, is_last=True)
    return None


def _tested(value: ast.expr) -> ast.expr | None:
    match value:
        case ast.Compare(left=ast.Compare() as inner):
            return inner
        case ast.Compare(left=inner, comparators=[other]):
            return _tested(inner) or _tested(other)
        case ast.NamedExpr(value=inner) | ast.UnaryOp(op=ast.Not(), operand=inner):
            return _tested(inner)
        case ast.Call(args=[inner]) if _name(value) in ("print", "exit"):
            return _tested(inner)
    return value if any(isinstance(node, ast.Name) for node in ast.walk(value)) else None


def _name(node: ast.AST) -> str:
    match node:
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
            return name
    return ""


def _literal_call(text: str) -> ast.Call | None:
    for end in re.finditer(r"\)", text):
        with suppress(SyntaxError, ValueError, TypeError):
            match parsed(text[: end.end()]).body:
                case [ast.Expr(value=ast.Call(func=ast.Name()) as call)]:
                    for argument in (*call.args, *(each.value for each in call.keywords)):
                        ast.literal_eval(argument)
                    return call
    return None


def _literals(node: ast.AST) -> Iterator[tuple[ast.expr, object]]:
    for name, child in ast.iter_fields(node):
        for each in child if isinstance(child, list) else [child]:
            if name == "slice" or not isinstance(each, ast.AST) or isinstance(each, ast.JoinedStr):
                continue
            if isinstance(each, ast.expr):
                with suppress(ValueError, TypeError):
                    yield each, ast.literal_eval(each)
            yield from _literals(each)


def _with(text: str, node: ast.expr, other: str) -> str:
    """Replaces `node` in `text`, which came from `ast.unparse`. Column offsets count bytes."""
    lines = text.encode().split(b"\n")
    before = lines[node.lineno - 1][: node.col_offset]
    after = lines[(node.end_lineno or node.lineno) - 1][node.end_col_offset :]
    lines[node.lineno - 1 : node.end_lineno] = [before + other.encode() + after]
    return b"\n".join(lines).decode()


def _others(value: object) -> Iterable[str]:
    match value:
        case bool():
            return [repr(not value)]
        case int() | float():
            return map(repr, (value + 1, value - 1, 0, 1, -value, value * 2))
        case str() if not value.startswith(_OUTSIDE):
            some = value or "ab cd"
            texts = (some[:1], some[:-1], "", some * 2, some[1:], some.upper(), some[-1:])
            return (repr(each) for each in texts if not each.startswith(_OUTSIDE))
        case bytes():
            return (repr(value.decode(errors="replace")), repr(value[:-1]), "b''")
        case list():
            items = value or [1, 2, 3]
            lists = (items[:1], items * 2, items[::-1], items[:0])
            return (f"iter({value!r})", *map(repr, lists), f"iter({items!r})")
        case dict():
            return (repr(dict(list(value.items())[1:] if value else [("a", 1)])),)
    return ()
