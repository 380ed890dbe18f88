"""Operators and built-in functions. They give a value if their operands are known, else a term."""

import operator
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import product

from crewgate.analysis.demands.terms import (
    CONSTANTS,
    Term,
    Value,
    call,
    is_known,
    plain,
    rows_of,
    term,
    truth,
)

MOST_ROWS = 2000
_LONGEST = 100_000  # characters of a string that is worked out
_MOST_JOINED = 200  # conditions
UNKNOWN = object()

_SPELLINGS = {
    "===": "==",
    "!==": "!=",
    "<>": "!=",
    "&&": "and",
    "||": "or",
    "!": "not",
    "-eq": "==",
    "-ne": "!=",
    "-lt": "<",
    "-le": "<=",
    "-gt": ">",
    "-ge": ">=",
    "=": "==",
    "instanceof": "is a",
    "!in": "not in",
    "isnot": "is not",
    "notin": "not in",
}
_OPERATORS: dict[str, Callable[[Value, Value], Value]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": operator.pow,
    "==": operator.eq,
    "!=": operator.ne,
    "is": operator.eq,
    "<": operator.lt,
    "<=": operator.le,
    "in": lambda item, holder: item in holder,
}
_OPPOSITES = {"==": "!=", "!=": "==", "<": "<=", "<=": "<"}
_NAMED_OPERATORS = {
    "eq": "==",
    "ne": "!=",
    "lt": "<",
    "le": "<=",
    "gt": ">",
    "ge": ">=",
    "is_": "is",
}
_FAILURES = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)


def binary(op: str, left: Value, right: Value) -> Value:
    op = _SPELLINGS.get(op, op)
    if op in (">", ">="):
        op, left, right = op.replace(">", "<"), right, left
    if op in ("is not", "not in"):
        return negated(binary(op.replace("not", "").strip(), left, right))
    if op in ("and", "or"):
        return _logical(op, left, right)
    if op == "+" and isinstance(left, list) and isinstance(right, list):
        return left + right if len(left) + len(right) <= MOST_ROWS else Term(op, left, right)
    if op in ("==", "!=") and (same := _item_by_item(left, right)) is not UNKNOWN:
        return same if op == "==" else negated(same)
    is_known_side = is_known(left) or (op == "*" and isinstance(left, list))
    if op in _OPERATORS and is_known_side and is_known(right) and _is_small(op, left, right):
        with suppress(*_FAILURES):
            return _OPERATORS[op](left, right)
    one, other = term(left), term(right)
    if op in ("==", "is", "<=", "!=", "<") and one == other:
        return op in ("==", "is", "<=")
    if op == "<=" and left == 0 and other.path in ("len()", "abs()"):
        return True
    if op == "in" and (left == "" or one in map(term, rows_of(right) or ())):
        return True
    if op == "in" and isinstance(right, list) and len(right) == 1 and rows_of(right):
        return binary("==", left, right[0])
    if op == "is" and not (one.op == other.op == "call"):
        op = "=="  # with a constant, the two say the same of any sane value
    return Term(op, one, other)


def _item_by_item(left: Value, right: Value) -> Value:
    """Whether two collections are equal, where their forms tell."""
    for one, other in ((left, right), (right, left)):
        held = one.parts[1] if type(one) is Term and one.path == "len()" and one.parts[1:] else one
        if other == ([] if held is one else 0) and (found := has_items(plain(held))) is not UNKNOWN:
            return negated(found)
    if isinstance(left, dict) and isinstance(right, dict) and left.keys() == right.keys():
        left, right = list(left.values()), [right[key] for key in left]
    are_lists = isinstance(left, list) and isinstance(right, list) and len(left) == len(right)
    if not are_lists or None in (rows_of(left), rows_of(right)) or len(left) > _MOST_JOINED:
        return UNKNOWN
    return _every("and")([binary("==", *pair) for pair in zip(left, right, strict=True)])


def has_items(held: Value) -> Value:
    """Of a list that collects items on conditions, as one of failures does."""
    if not isinstance(held, list) or not 0 < len(held) <= _MOST_JOINED:
        return UNKNOWN
    if not all(type(each) is Term and each.op == "spread" and each.value for each in held):
        return UNKNOWN
    return _every("or")([_every("and")(list(each.parts[1:])) for each in held])


def maybe(item: Value, conditions: list[Value]) -> Term:
    """An item of a list that is only there if these hold. With none, any number of times."""
    return Term("spread", item, *conditions, value=bool(conditions) or None)


def _is_small(op: str, left: Value, right: Value) -> bool:
    """So that no test can make the judge work without end."""
    sizes = [len(each) if isinstance(each, str | list) else None for each in (left, right)]
    numbers = [abs(each) for each in (left, right) if isinstance(each, int | float)]
    if op == "**":
        return len(numbers) == 2 and numbers[0] < 2**32 and numbers[1] <= 64
    if op == "*" and len(numbers) == 1:
        limit = _LONGEST if str in (type(left), type(right)) else MOST_ROWS
        return numbers[0] * (sizes[0] or sizes[1] or 0) <= limit
    if op == "%" and sizes[0] is not None:
        return False
    return sum(filter(None, sizes)) <= _LONGEST and all(each < 2**512 for each in numbers)


def _logical(op: str, left: Value, right: Value) -> Value:
    decisive = op == "or"
    if truth(left) is not None:
        return left if truth(left) is decisive else right
    if isinstance(right, bool):
        return right if right is decisive else left
    sides = (term(left), term(right))
    parts = [part for side in sides for part in (side.parts if side.op == op else [side])]
    if any(negated(part) in parts for part in parts[:8]):
        return decisive
    return Term(op, *parts)


def negated(value: Value) -> Value:
    if (known := truth(value)) is not None:
        return not known
    if (found := has_items(value)) is not UNKNOWN:
        return negated(found)
    value = term(value)
    if value.op == "not":
        return value.parts[0]
    if value.op in _OPPOSITES:
        parts = value.parts if "=" in value.op and "<" not in value.op else value.parts[::-1]
        return Term(_OPPOSITES[value.op], *parts)
    if value.op in ("and", "or"):
        return Term("or" if value.op == "and" else "and", *map(negated, value.parts))
    return Term("not", value)


def unary(op: str, value: Value) -> Value:
    op = _SPELLINGS.get(op, op)
    if op == "not":
        return negated(value)
    if op == "-" and isinstance(value, int | float):
        return -value
    return value if op in ("+", "&", "*", "!!", "&mut", ".", "") else Term(op, value)


def chosen(condition: Value, one: Value, other: Value) -> Value:
    if (known := truth(condition)) is not None:
        return one if known else other
    if one is True and other is False:
        return condition
    if isinstance(one, bool):
        return binary("or" if one else "and", condition if one else negated(condition), other)
    return one if term(one) == term(other) else Term("if", condition, one, other)


def indexed(holder: Value, index: Value) -> Value:
    if type(index) is Term and index.op == "slice" and all(each.is_data for each in index.parts):
        index, shown = slice(*map(plain, index.parts)), index
    else:
        shown = index
    is_countable = rows_of(holder) is not None or isinstance(holder, dict)
    if is_countable and not isinstance(index, list | dict):
        with suppress(*_FAILURES):
            return holder[index]
    return Term("index", holder, shown)


def joined(pieces: list[Value]) -> Value:
    """Of a string with values in it."""
    if all(isinstance(piece, CONSTANTS) for piece in pieces):
        return "".join(map(str, pieces))[:_LONGEST]
    pieces = [piece for piece in pieces if piece != ""]
    return term(pieces[0]) if len(pieces) == 1 else Term("text", *pieces)


def _pairs(table: Value) -> Value:
    return [[key, value] for key, value in table.items()]


def _every(op: str) -> Callable[[Value], Value]:
    def fold(items: Value) -> Value:
        result: Value = op == "and"
        for item in _rows(items):
            result = binary(op, result, item)
        return result

    return fold


def _rows(value: Value) -> list[Value]:
    rows = rows_of(value)
    if rows is None:
        raise TypeError
    return rows


def _range(*bounds: Value) -> Value:
    return list(numbers) if len(numbers := range(*bounds)) <= MOST_ROWS else UNKNOWN


def _product(*tables: Value) -> Value:
    rows = list(map(_rows, tables))
    is_small = len(rows) <= 4 and all(len(each) ** len(rows) <= MOST_ROWS for each in rows)
    return list(map(list, product(*rows))) if is_small else UNKNOWN


# These need only the form of their arguments, whose items may be unknown.
_OF_COLLECTIONS: dict[str, Callable[..., Value]] = {
    **dict.fromkeys(("list", "tuple", "iter", "Array.from"), lambda items=[]: _rows(items)),
    **dict.fromkeys(
        ("listOf", "arrayOf", "List.of", "Arrays.asList", "Stream.of", "Arguments.of", "vec!"),
        lambda *items: list(items),
    ),
    "len": lambda items: len(_rows(items)),
    "enumerate": lambda items, start=0: list(map(list, enumerate(_rows(items), start))),
    "zip": lambda *tables: list(map(list, zip(*map(_rows, tables), strict=False))),
    "reversed": lambda items: _rows(items)[::-1],
    **dict.fromkeys(
        ("chain", "itertools.chain"), lambda *tables: [e for t in tables for e in _rows(t)]
    ),
    "product": _product,
    "itertools.product": _product,
    "range": _range,
    "all": _every("and"),
    "any": _every("or"),
    "bool": lambda value: Term("bool", value) if truth(value) is None else truth(value),
    **{f"operator.{name}": partial(binary, sign) for name, sign in _NAMED_OPERATORS.items()},
    "Object.entries": _pairs,
    "Object.keys": lambda table: list(table.keys()),
    "Object.values": lambda table: list(table.values()),
    "Object.freeze": lambda value: value,
    "isinstance": lambda value, kind: (
        True if term(kind).path == "object" else Term("is a", value, kind)
    ),
}
_OF_CONSTANTS: dict[str, Callable[..., Value]] = {
    each.__name__: each for each in (abs, max, min, sum, sorted, str, int, float, repr)
}
_METHODS: dict[str, Callable[..., Value]] = {
    **dict.fromkeys(("items", "entries"), _pairs),
    **dict.fromkeys(("iter", "into_iter", "stream", "copy", "to_vec"), lambda held: held.copy()),
    **dict.fromkeys(("to_string", "to_owned", "into", "freeze"), lambda held: held),
    "keys": lambda table: list(table.keys()),
    "values": lambda table: list(table.values()),
    "get": lambda table, key, other=None: table.get(
        term(key).value if is_known(key) else [], other
    ),
    "slice": lambda held, start=0, end=None: held[start:end],
}
_OF_STRINGS = frozenset(
    {"lower", "upper", "strip", "lstrip", "rstrip", "split", "splitlines", "startswith", "endswith"}
)


def built_in(path: str, arguments: list[Value]) -> Value:
    """UNKNOWN unless it is a function that can be worked out."""
    with suppress(*_FAILURES):
        if path in _OF_COLLECTIONS:
            return _OF_COLLECTIONS[path](*arguments)
        if path in _OF_CONSTANTS and all(map(is_known, arguments)):
            return _OF_CONSTANTS[path](*arguments)
    return UNKNOWN


def method(holder: Value, title: str, arguments: list[Value]) -> Value:
    """The same for a method of a string, a list or a dict."""
    with suppress(*_FAILURES):
        if title in _METHODS:
            return _METHODS[title](holder, *arguments)
        if title in _OF_STRINGS and all(map(is_known, arguments)):
            return getattr(holder, title)(*arguments)
    return UNKNOWN


def size_of(value: Value) -> Value:
    rows = rows_of(value)
    return call("len", value) if rows is None else len(rows)
