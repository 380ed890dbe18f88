"""Ways to put work off, or to skip it, so that a command pays only for what it uses."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from importlib import import_module
from typing import Any, AnyStr, cast

# `cache(key, compute)` is `compute()`, perhaps from an earlier run. Keys and values are JSON, so
# a tuple may come back as a list. None is never kept.
Cache = Callable[[Sequence[object], Callable[[], Any]], Any]


def no_cache(key: Sequence[object], compute: Callable[[], Any]) -> Any:
    return compute()


def load(package: str, reference: str) -> Any:
    """`reference` is "module:name", with the module relative to `package`."""
    module, _, name = reference.partition(":")
    return getattr(import_module(f"{package}.{module}"), name)


class _LazyRegex:
    def __init__(self, expression: Any, flags: int) -> None:
        self._arguments = expression, flags

    @cached_property
    def _compiled(self) -> re.Pattern[Any]:
        return re.compile(*self._arguments)

    def __getattr__(self, name: str) -> Any:
        setattr(self, name, member := getattr(self._compiled, name))
        return member


def lazy_regex(expression: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """`re.compile`, put off until a method is used. Most judgements use few of the judge's."""
    return cast(re.Pattern[AnyStr], _LazyRegex(expression, flags))
