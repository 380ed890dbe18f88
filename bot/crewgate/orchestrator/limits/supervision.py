"""Wraps an agent's model: limits its request rate, and drives the task's state machine."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass
from typing import Any, TypeVar

from crewgate.llm.model import Message, Model, OnTokens, Reply
from crewgate.orchestrator.limits.breaker import State, TaskMachine

T = TypeVar("T")

_MINUTE = 60
_POLL_SECONDS = 0.05


def in_background(job: Callable[[], T]) -> Future[T]:
    """Runs `job` in a daemon thread, so that Ctrl-C or a breaker need not wait for a model."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(job())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


class Throttle:
    """At most `most` requests in any minute."""

    def __init__(
        self,
        most: int,
        on_wait: Callable[[float], None],
        clock: Callable[[], float] = time.monotonic,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        self._sent: deque[float] = deque(maxlen=most)
        self._on_wait = on_wait
        self._clock = clock
        self._sleep = sleep

    def wait(self) -> float:
        """Returns the seconds that it waited."""
        is_full = len(self._sent) == self._sent.maxlen
        pause = max(self._sent[0] + _MINUTE - self._clock(), 0) if is_full else 0
        if pause:
            self._on_wait(pause)
            self._sleep(pause)
        self._sent.append(self._clock())
        return pause


@dataclass(frozen=True)
class SupervisedModel:
    model: Model
    throttle: Throttle | None
    machine: TaskMachine | None

    def __getattr__(self, name: str) -> Any:
        return getattr(self.model, name)

    def chat(
        self, messages: Sequence[Message], *, on_tokens: OnTokens | None = None, **options: Any
    ) -> Reply:
        """Raises Halted."""
        waited, machine = self.throttle.wait() if self.throttle else 0, self.machine
        if machine is None:
            return self.model.chat(messages, on_tokens=on_tokens, **options)

        def watched(count: int, per_second: float) -> None:
            machine.check()  # raises Halted, which closes the connection
            if on_tokens:
                on_tokens(count, per_second)

        def ask() -> Reply:
            return self.model.chat(messages, on_tokens=watched, **options)

        machine.discount(waited)
        machine.enter(State.EXECUTING)
        reply = _while_in_time(ask, machine) if machine.is_timed else ask()
        machine.enter(State.VALIDATING)
        return reply


def _while_in_time(ask: Callable[[], Reply], machine: TaskMachine) -> Reply:
    """Asks in another thread, so that a breaker can end a call that has sent no token yet."""
    asked = in_background(ask)
    while not wait([asked], _POLL_SECONDS).done:
        machine.check()
    return asked.result()
