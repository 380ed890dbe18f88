"""Values as a test computes them. What the code under test gives is unknown, and stays a term."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

Value = Any  # a Term, a constant, a list or a dict of values, or one of `objects.py`
CONSTANTS = (str, int, float, type(None))
_SHOWN = 100  # characters
_DEEPEST_SHOWN = 8


class Term:
    """Equal to another if both are computed in the same way, however they were written."""

    __slots__ = ("_shape", "key", "op", "parts", "spelling", "value")

    def __init__(self, op: str, *parts: Value, value: Value = None, spelling: str = "") -> None:
        self.op = op
        self.parts = tuple([part if type(part) is Term else term(part) for part in parts])
        self.value = value  # of a constant; the name of a name, a member or a keyword
        self.spelling = spelling  # of a name, with its module
        keys = [part.key for part in self.parts]
        self.key: int = hash((op, repr(value), *(sorted(keys) if op in _UNORDERED else keys)))
        self._shape: int | None = None

    def __hash__(self) -> int:
        return self.key

    def __eq__(self, other: object) -> bool:
        return type(other) is Term and other.key == self.key

    def __str__(self) -> str:
        text = _shown(self, _DEEPEST_SHOWN)
        return text if len(text) <= _SHOWN else f"{text[:60]}…{text[61 - _SHOWN :]}"

    @property
    def shape(self) -> int:
        """The same for terms that differ only in their data."""
        if self._shape is None:
            shapes = [part.shape for part in self.parts]
            is_data = self.op == "constant" or (self.op in _DATA and not any(shapes))
            self._shape = 0 if is_data else hash((self.op, self.value, *shapes))
        return self._shape

    @property
    def is_data(self) -> bool:
        return not self.shape

    def walk(self) -> Iterator[Term]:
        """Itself and all that it is made of, each once."""
        seen, waiting = {self.key}, [self]
        while waiting:
            yield (each := waiting.pop())
            for part in each.parts:
                if part.key not in seen:
                    seen.add(part.key)
                    waiting.append(part)

    def names(self) -> set[str]:
        return {each.value for each in self.walk() if each.op in ("name", "member", "given")}

    @property
    def path(self) -> str:
        """Of a chain of names and calls, such as `s.Require().Equal`."""
        if self.op == "member":
            return f"{self.parts[0].path}.{self.value}"
        if self.op == "call":
            return f"{self.parts[0].path}()"
        return self.spelling or self.value if self.op in ("name", "given") else "_"


_UNORDERED = ("==", "!=", "is", "and", "or", "dict", "set")
_DATA = ("list", "dict", "set", "pair")


def term(value: Value) -> Term:
    if type(value) is Term:
        return value
    if isinstance(value, CONSTANTS):
        whole = int(value) if isinstance(value, float) and value.is_integer() else value
        return Term("constant", value=whole)
    if isinstance(value, list):
        return Term("list", *value)
    if isinstance(value, dict):
        return Term("dict", *(Term("pair", key, each) for key, each in value.items()))
    found: Term = value.as_term()
    return found


def name(text: str, spelling: str = "") -> Term:
    return Term("name", value=text, spelling=spelling)


def call(callee: str, *arguments: Value) -> Term:
    return Term("call", name(callee), *arguments)


def plain(value: Value) -> Value:
    """A term that holds only data, as that data."""
    if type(value) is not Term:
        return value
    if value.op == "list":
        return [plain(part) for part in value.parts]
    if value.op == "dict" and all(pair.parts[0].op == "constant" for pair in value.parts):
        return {pair.parts[0].value: plain(pair.parts[1]) for pair in value.parts}
    return value.value if value.op == "constant" else value


def is_known(value: Value) -> bool:
    if isinstance(value, list | dict):
        return term(value).is_data
    return isinstance(value, CONSTANTS)


def rows_of(value: Value) -> list[Value] | None:
    """The items of a collection, if they can be counted."""
    if type(value) is Term:
        return [plain(part) for part in value.parts] if value.op in ("list", "set") else None
    if not isinstance(value, list | dict | str):
        return None
    is_open = any(type(each) is Term and each.op == "spread" for each in value)
    return None if is_open else list(value)


def truth(value: Value) -> bool | None:
    """None unless it is the same whatever the code under test does."""
    if type(value) is Term:
        return bool(value.value) if value.op == "constant" else None
    if isinstance(value, list | dict):
        return None if rows_of(value) is None else bool(value)
    return bool(value)


def _shown(shown: Term, depth: int) -> str:
    op, value = shown.op, shown.value
    if op == "constant":
        return repr(value) if not isinstance(value, int) or value.bit_length() < 256 else "…"
    if op in ("name", "given"):
        return str(value)
    if not depth:
        return "…"
    parts = [_shown(part, depth - 1)[: 2 * _SHOWN] for part in shown.parts[:6]]
    if op in _LAYOUTS and len(parts) >= _LAYOUTS[op].count("{}"):
        return _LAYOUTS[op].format(*parts, name=value, all=", ".join(parts))
    if op in ("call", "own"):
        return f"{parts[0]}({', '.join(parts[1:])})"
    if op == "matches":
        return f"{parts[0]} {value} {', '.join(parts[1:])}".strip()
    is_operator = len(parts) > 1 and not op.replace("_", "").isalpha()
    if is_operator or op in ("and", "or", "is", "in"):
        return f" {op} ".join(parts)
    return f"{op}({', '.join(parts)})"


_LAYOUTS = {
    "member": "{}.{name}",
    "index": "{}[{}]",
    "keyword": "{name}={}",
    "pair": "{}: {}",
    "list": "[{all}]",
    "dict": "{{{all}}}",
    "set": "{{{all}}}",
    "not": "not {}",
    "routine": "{}",
    "raises": "{} raises {}",
    "near": "{} is {} ± {}",
    "if": "({} ? {} : {})",
}
