"""A project's symbols, and which use which."""

import re
from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property

from crewgate.analysis.code.symbols import Symbol, symbols_in
from crewgate.analysis.files.languages import language_of

_IDENTIFIER = re.compile(r"[^\W\d][\w$]*")
_CONSTRUCTORS = ("__init__", "__new__", "constructor")
_MOST_NAMESAKES = 3  # a name such as `get` says nothing about which function is meant
_NOT_SOURCE = re.compile(
    r"(^|/)(tests?|specs?|__tests__|node_modules|vendor|docs?|examples)/|(^|/)(test_|conftest)"
    r"|[._](tests?|spec|min|d)\.\w+$|(^|/)tests?\.py$|\.pyi$"
)


def is_indexed(path: str) -> bool:
    is_known = language_of(path) in ("python", "typescript", "javascript")
    return is_known and not _NOT_SOURCE.search(path)


class Index:
    """Uses are matched by name, so they are likely and not certain."""

    def __init__(self, files: Mapping[str, str]) -> None:
        self.by_path = {path: symbols_in(path, text) for path, text in files.items()}
        self.symbols = [symbol for symbols in self.by_path.values() for symbol in symbols]
        self.functions = [symbol for symbol in self.symbols if symbol.kind == "function"]
        self._by_name: dict[str, list[Symbol]] = defaultdict(list)
        for symbol in self.symbols:
            self._by_name[symbol.short_name].append(symbol)

    def function_at(self, path: str, line: int) -> Symbol | None:
        inside = (each for each in self.by_path.get(path, ()) if line in each.lines)
        return next((each for each in inside if each.kind == "function"), None)

    def functions_called(self, name: str) -> list[Symbol]:
        """A class stands for its constructors."""
        found = [each for each in self._by_name.get(name, ()) if each.kind == "function"]
        constructors = (each for word in _CONSTRUCTORS for each in self._by_name.get(word, ()))
        return found + [each for each in constructors if each.name.split(".")[-2:-1] == [name]]

    def used_by(self, user: Symbol) -> list[Symbol]:
        """In the order of first use. Of namesakes, those of the user's own file."""
        used: list[Symbol] = []
        for name in dict.fromkeys(_IDENTIFIER.findall(user.text)):
            namesakes = self._by_name.get(name, []) if name != user.short_name else []
            meant = [each for each in namesakes if each.path == user.path] or namesakes
            used += meant if len(meant) <= _MOST_NAMESAKES else []
        return used

    def callees(self, caller: Symbol) -> list[Symbol]:
        used = self.used_by(caller)
        classes = [each.short_name for each in used if each.kind == "class"]
        constructors = [each for name in classes for each in self.functions_called(name)]
        return [each for each in used if each.kind == "function"] + constructors

    def callers(self, callee: Symbol) -> list[Symbol]:
        return self._callers.get(callee, [])

    @cached_property
    def _callers(self) -> dict[Symbol, list[Symbol]]:
        callers = defaultdict(list)
        for caller in self.functions:
            for callee in self.callees(caller):
                callers[callee].append(caller)
        return callers
