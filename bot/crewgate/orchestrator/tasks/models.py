"""Each agent's model, with the crew's settings and the agent's limit on requests."""

import threading
from contextlib import ExitStack
from functools import cached_property
from typing import cast

from crewgate.crews.sections import Llm
from crewgate.llm.claude_code import find_claude_code
from crewgate.llm.model import OPENAI_PREFIX, Connection, Model, Tuning
from crewgate.llm.servers import Servers
from crewgate.memory.vectors import Embedder
from crewgate.orchestrator.limits.breaker import TaskMachine
from crewgate.orchestrator.limits.supervision import SupervisedModel, Throttle
from crewgate.orchestrator.progress import Progress


class Models:
    def __init__(self, connection: Connection, progress: Progress, cleanup: ExitStack) -> None:
        self._timeout = connection.timeout
        self._progress = progress
        self._servers = Servers(connection, progress, cleanup)
        self._throttles: dict[str, Throttle] = {}
        self._lock = threading.Lock()

    def get(
        self, name: str, llm: Llm, agent: str, max_rpm: int | None, machine: TaskMachine | None
    ) -> Model:
        with self._lock:
            model = self._servers.model(name, llm.host, _tuning(llm))
            if max_rpm and agent not in self._throttles:
                self._throttles[agent] = Throttle(
                    max_rpm, lambda wait: self._progress.say(f"{agent} waits {wait:.0f} s: maxRpm")
                )
        return cast(Model, SupervisedModel(model, self._throttles.get(agent), machine))

    def embedder(self, name: str, llm: Llm) -> Embedder:
        """On the crew's `llm.host`, unless that is the server of an `openai:` model."""
        host = None if (llm.model or "").startswith(OPENAI_PREFIX) else llm.host
        with self._lock:
            return Embedder(name, self._servers.embeddings(name, host).embed)

    @cached_property
    def claude_code(self) -> Model:
        model = find_claude_code(self._timeout)
        self._progress.say("Claude Code orchestrates: it is sent the story and the change")
        return model


def _tuning(llm: Llm) -> Tuning:
    thinking = llm.thinking
    if thinking is None:
        return Tuning(llm.top_p)
    return Tuning(
        llm.top_p, thinking.enabled is not False and (thinking.effort or thinking.enabled)
    )
