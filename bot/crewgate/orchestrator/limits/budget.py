"""A limit on the tokens or the time that one command may spend."""

import re
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from crewgate.base.errors import CrewgateError
from crewgate.base.text import one_line
from crewgate.llm.model import Halted

_AMOUNT = re.compile(r"(\d{1,3}(?:[,_]\d{3}){1,4}|\d{1,15}(?:\.\d{1,6})?) ?([A-Za-z ]*)", re.ASCII)
_TOKENS = {"": 1, "token": 1, "tokens": 1, "k": 1000, "k tokens": 1000}
_SECONDS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hour", "hours"), 3600),
}


@dataclass(frozen=True)
class Limit:
    tokens: int | None = None  # in and out
    seconds: float | None = None

    def __str__(self) -> str:
        if self.seconds is None:
            return f"{self.tokens:,} tokens"
        return f"{self.seconds:g} s" if self.seconds % 60 else f"{self.seconds / 60:g} min"


def parse_limit(given: str | int) -> Limit:
    text = str(given).strip()
    # A capital M could mean millions of tokens as well as minutes.
    if (found := _AMOUNT.fullmatch(text)) and found[2] != "M":
        amount, unit = float(found[1].replace(",", "")), found[2].lower()
        if unit in _SECONDS and amount:
            return Limit(seconds=amount * _SECONDS[unit])
        if (tokens := round(amount * _TOKENS.get(unit, 0), 6)) and tokens.is_integer():
            return Limit(tokens=int(tokens))
    raise CrewgateError(
        f"'{one_line(text, 60)}' is no budget: give whole tokens, as 20000 or 20k, "
        "or a time, as 90s, 10m or 2h, above zero"
    )


class Budget:
    """Tracks spending against a limit, if there is one. Once spent, it stays spent."""

    def __init__(self, limit: Limit | None, clock: Callable[[], float] = time.monotonic) -> None:
        self.limit = limit
        self.stops = 0  # how often it has stopped or refused something
        self._clock = clock
        self._deadline = clock() + limit.seconds if limit and limit.seconds else float("inf")
        self._most = limit.tokens if limit and limit.tokens else float("inf")
        self._tokens = 0
        self._lock = threading.Lock()

    @property
    def is_spent(self) -> bool:
        return bool(self.stops) or self._tokens >= self._most or self._clock() >= self._deadline

    @property
    def reason(self) -> str:
        return f"the budget of {self.limit} ran out"

    def charge(self, tokens: int) -> None:
        with self._lock:
            self._tokens += tokens

    def check(self, tokens_needed: int = 0) -> None:
        """Raises Halted, also if `tokens_needed` would leave nothing."""
        if self.is_spent or self._tokens + tokens_needed >= self._most:
            with self._lock:
                self.stops += 1
            raise Halted(self.reason, keeps_partial_work=False)
