"""Wraps an agent's model: limits its rate, counts its use, and holds it to the budget."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from crewgate.agents.task.assignment import Work
from crewgate.base.errors import CrewgateError
from crewgate.base.files import write_file
from crewgate.llm.model import CHARACTERS_A_TOKEN, Halted, Message, Model, OnTokens, Reply
from crewgate.orchestrator.limits.breaker import State, TaskMachine
from crewgate.orchestrator.limits.budget import Budget
from crewgate.records.cost import Cost, by_agent
from crewgate.records.dossier import Outcome

T = TypeVar("T")
_MINUTE = 60
_POLL_SECONDS = 0.05
_SECONDS_TO_HANG_UP = 0.5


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


class _Saved(msgspec.Struct):
    run: str
    costs: list[Cost]


class Meter:
    """The run's costs. They have their own file, since only one thread may write the journal."""

    def __init__(self, file: Path, budget: Budget) -> None:
        self.budget = budget
        self.costs: list[Cost] = []
        self._file = file
        self._run = ""
        self._lock = threading.Lock()

    def open(self, run: str, is_new: bool) -> None:
        """Loads the costs that `run` has had so far."""
        self._run = run
        if is_new:
            self._file.unlink(missing_ok=True)
        elif self._file.exists():
            try:
                saved = msgspec.json.decode(self._file.read_bytes(), type=_Saved)
            except ValueError:
                fix = "delete it, and the run's cost is counted from here"
                raise CrewgateError(f"{self._file} is damaged: {fix}") from None
            self.costs = saved.costs if saved.run == run else []

    def add(self, costs: Iterable[Cost]) -> None:
        with self._lock:
            self.costs = by_agent([*self.costs, *costs])
            write_file(self._file, msgspec.json.encode(_Saved(run=self._run, costs=self.costs)))

    def run_program(self, agent: str, job: Callable[[], Work], machine: TaskMachine | None) -> Work:
        """A program's calls cannot be seen, so only its time counts."""
        if self.budget.is_spent:
            self.budget.stops += 1
            return Work(Outcome.FAILED, note=self.budget.reason)
        if machine:
            machine.budget = self.budget
        began, stops = time.monotonic(), self.budget.stops
        try:
            work = job()
        finally:
            self.add([Cost(agent=agent, seconds=time.monotonic() - began)])
        is_stopped = work.outcome is Outcome.DEGRADED and self.budget.stops > stops
        return replace(work, outcome=Outcome.FAILED, files=[]) if is_stopped else work


@dataclass(frozen=True)
class MeteredModel:
    model: Model
    agent: str
    meter: Meter
    machine: TaskMachine | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self.model, name)

    def chat(
        self, messages: Sequence[Message], *, on_tokens: OnTokens | None = None, **options: Any
    ) -> Reply:
        """Raises Halted."""
        budget = self.meter.budget
        estimate = sum(len(message.content) for message in messages) // CHARACTERS_A_TOKEN
        budget.check(estimate)
        budget.charge(estimate)
        began, streamed = time.monotonic(), 0

        def watched(count: int, per_second: float) -> None:
            nonlocal streamed
            budget.charge(count - streamed)
            streamed = count
            budget.check()  # raises Halted, which closes the connection
            if on_tokens and count:
                on_tokens(count, per_second)

        def record(prompt_tokens: int, reply_tokens: int, calls: int = 1) -> None:
            budget.charge(prompt_tokens + reply_tokens - estimate - streamed)
            cost = Cost(
                agent=self.agent,
                calls=calls,
                prompt_tokens=prompt_tokens,
                reply_tokens=reply_tokens,
                seconds=time.monotonic() - began,
            )
            self.meter.add([cost])

        try:
            reply = self._in_budget(lambda: self.model.chat(messages, on_tokens=watched, **options))
        except (Halted, KeyboardInterrupt):
            # A circuit breaker may trip before the request leaves.
            was_sent = streamed or not self.machine or self.machine.states[-1] is State.EXECUTING
            record(estimate if was_sent else 0, streamed, calls=1 if was_sent else 0)
            raise
        except Exception:
            record(estimate if streamed else 0, streamed)
            raise
        record(reply.prompt_tokens or estimate, reply.reply_tokens or streamed)
        return reply

    def _in_budget(self, ask: Callable[[], Reply]) -> Reply:
        """Asks in another thread, so that the budget can end a call that has sent no token yet."""
        budget = self.meter.budget
        if budget.limit is None:
            return ask()
        asked = in_background(ask)
        while not wait([asked], _POLL_SECONDS).done:
            if budget.is_spent and not wait([asked], _SECONDS_TO_HANG_UP).done:
                budget.check()
        return asked.result()
