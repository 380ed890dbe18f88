"""Regular expressions that cost nothing at start-up."""

import re
from functools import cached_property
from typing import Any, AnyStr, cast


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
