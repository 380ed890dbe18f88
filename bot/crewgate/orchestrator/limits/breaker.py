"""Circuit breakers, and the state machine that each task runs on."""

import time
from collections import Counter
from collections.abc import Callable, Mapping
from enum import StrEnum

from crewgate.agents.task.assignment import Event
from crewgate.crews.models import Crew
from crewgate.crews.sections import CircuitBreaker
from crewgate.llm.model import Halted
from crewgate.orchestrator.limits.budget import Budget

_PRESETS = {  # transitions, seconds in a state, visits of a state, seconds in all, degraded
    "strict": (50, 120, 5, 600, True),
    "default": (100, 300, 10, 1800, False),
    "permissive": (1000, 1800, 50, 7200, False),
}


class State(StrEnum):
    ASSIGNED = "assigned"
    EXECUTING = "executing"
    VALIDATING = "validating"
    TOOL_CALLING = "tool-calling"
    RETRYING = "retrying"
    COMPLETED = "completed"
    DEGRADED = "degraded"
    FAILED = "failed"


def task_limits(crew: Crew, task: str) -> CircuitBreaker:
    return _with_preset(crew.circuit_breaker.overridden_by(crew.tasks[task].circuit_breaker))


def graph_breaker(crew: Crew) -> "Breaker | None":
    """The breaker that limits one round of the graph process."""
    if crew.process != "graph":
        return None
    return Breaker("the graph's circuit breaker", graph_limits(crew))


def graph_limits(crew: Crew) -> CircuitBreaker:
    given = crew.graph_config.model_dump(exclude={"max_retry_cycles"})
    return _with_preset(CircuitBreaker(preset=given.pop("circuit_breaker_preset"), **given))


def _with_preset(given: CircuitBreaker) -> CircuitBreaker:
    if given.preset is None:
        return given
    transitions, in_state, visits, in_all, is_degraded = _PRESETS[given.preset]
    preset = CircuitBreaker(
        max_transitions=transitions,
        state_timeout_seconds=in_state,
        max_state_visits=visits,
        max_total_duration_seconds=in_all,
        use_degraded_mode=is_degraded,
    )
    return preset.overridden_by(given)


class Breaker:
    """Counts moves between states, and the time that they take. Once tripped, it stays so."""

    def __init__(
        self, name: str, limits: CircuitBreaker, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self.limits = limits
        self._name = name
        self._clock = clock
        self._state: str = State.ASSIGNED
        self._visits: Counter[str] = Counter()
        self._began = self._entered = clock()
        self._tripped: Halted | None = None

    @property
    def is_timed(self) -> bool:
        return bool(self.limits.state_timeout_seconds or self.limits.max_total_duration_seconds)

    @property
    def spent(self) -> tuple[dict[str, int], float]:
        """The visits of each state, and the seconds in all."""
        return dict(self._visits), self._clock() - self._began

    def resume(self, visits: Mapping[str, int], seconds: float) -> None:
        """Restores the counts that `spent` gave."""
        self._visits.update(visits)
        self._began -= seconds

    def enter(self, state: str) -> None:
        """Raises Halted, as do `check` and `limit`."""
        self._state, self._entered = state, self._clock()
        self._visits[state] += 1
        self.limit("maxTransitions", self.limits.max_transitions, self._visits.total())
        self.limit("maxStateVisits", self.limits.max_state_visits, max(self._visits.values()))

    def check(self) -> None:
        now, limits = self._clock(), self.limits
        self.limit("maxTotalDurationSeconds", limits.max_total_duration_seconds, now - self._began)
        self.limit("stateTimeoutSeconds", limits.state_timeout_seconds, now - self._entered)

    def limit(self, key: str, most: float | None, reached: float) -> None:
        if self._tripped is None and most is not None and reached > most:
            reason = f"{self._name} tripped on {key} ({most:g}), in the state {self._state}"
            self._tripped = Halted(reason, bool(self.limits.use_degraded_mode))
        if self._tripped:
            raise self._tripped

    def discount(self, seconds: float) -> None:
        """Excludes time spent waiting for `maxRpm` from the limits."""
        self._began += seconds
        self._entered += seconds


class TaskMachine:
    """assigned → executing → validating → completed, degraded or failed.

    From validating, a refused reply leads back to executing, a request for a tool or a file leads
    there through tool-calling, and a failure through retrying.
    """

    def __init__(
        self, limits: CircuitBreaker, graph: Breaker | None, watch: Callable[[State], None]
    ) -> None:
        self._own = Breaker("the task's circuit breaker", limits)
        self._breakers = [self._own, graph] if graph else [self._own]
        self._watch = watch
        self._events: Counter[Event] = Counter()
        # Checked here for outside programs, whose calls are not metered.
        self.budget: Budget | None = None
        self.states: list[State] = []
        self.note(State.ASSIGNED)

    @property
    def is_timed(self) -> bool:
        return any(breaker.is_timed for breaker in self._breakers)

    @property
    def may_retry(self) -> bool:
        return self.states.count(State.RETRYING) < (self._own.limits.max_retries or 0)

    def enter(self, state: State) -> None:
        """Raises Halted, as do `check` and `on_event`."""
        self.check()
        if state is not self.states[-1]:
            self._own.enter(state)
            self.note(state)
        if state is State.RETRYING:
            self._events.clear()

    def note(self, state: State) -> None:
        """Enters the initial state or a final one, without checking any limit."""
        self.states.append(state)
        self._watch(state)

    def check(self) -> None:
        for breaker in self._breakers:
            breaker.check()
        if self.budget:
            self.budget.check()

    def discount(self, seconds: float) -> None:
        for breaker in self._breakers:
            breaker.discount(seconds)

    def on_event(self, event: Event) -> None:
        self._events[event] += 1
        limits, count = self._own.limits, self._events[event]
        if event == "refusal":
            self._own.limit("maxValidationRetries", limits.max_validation_retries, count)
        else:
            self.enter(State.TOOL_CALLING)
            self._own.limit("maxToolCallsPerRound", limits.max_tool_calls_per_round, count)
