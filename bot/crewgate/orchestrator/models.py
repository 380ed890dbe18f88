"""The servers and models that a crew uses, each reached once, and each agent's pace."""

import threading
from contextlib import ExitStack
from dataclasses import asdict

from crewgate.agents.hosts import host_for
from crewgate.agents.model import OPENAI_PREFIX, Model, Tuning
from crewgate.agents.openai_server import OpenAiServer, connect_openai
from crewgate.agents.server import Server, connect
from crewgate.crews.sections import Llm
from crewgate.orchestrator.breaker import TaskMachine
from crewgate.orchestrator.order import Connection
from crewgate.orchestrator.progress import Progress
from crewgate.orchestrator.supervision import SupervisedModel, Throttle


class Models:
    def __init__(self, connection: Connection, progress: Progress, cleanup: ExitStack) -> None:
        self._connection = connection
        self._progress = progress
        self._cleanup = cleanup
        self._servers: dict[tuple[str, bool], Server | OpenAiServer] = {}
        self._models: dict[tuple[str, str, Tuning], Model] = {}
        self._throttles: dict[str, Throttle] = {}
        self._claude_code: Model | None = None
        self._lock = threading.Lock()

    def get(
        self, name: str, llm: Llm, agent: str, max_rpm: int | None, machine: TaskMachine | None
    ) -> Model:
        host, tuning = host_for(name, llm.host).url, _tuning(llm)
        with self._lock:
            if (host, name, tuning) not in self._models:
                server = self._server(host, is_openai=name.startswith(OPENAI_PREFIX))
                self._models[host, name, tuning] = server.model(name, tuning)
            if max_rpm and agent not in self._throttles:
                self._throttles[agent] = Throttle(
                    max_rpm, lambda wait: self._progress.say(f"{agent} waits {wait:.0f} s: maxRpm")
                )
        return SupervisedModel(
            self._models[host, name, tuning], self._throttles.get(agent), machine
        )

    def claude_code(self) -> Model:
        from crewgate.orchestrator.claude_code import find_claude_code

        with self._lock:
            if self._claude_code is None:
                self._claude_code = find_claude_code(self._connection.timeout)
                self._progress.say("Claude Code orchestrates: it is sent the story and the change")
        return self._claude_code

    def _server(self, host: str, is_openai: bool) -> Server | OpenAiServer:
        if (host, is_openai) not in self._servers:
            settings = {**asdict(self._connection), "say": self._progress.say}
            self._servers[host, is_openai] = (
                self._cleanup.enter_context(connect_openai(host, **settings))
                if is_openai
                else self._cleanup.enter_context(
                    connect(host, **settings, on_download=self._progress.download)
                )
            )
        return self._servers[host, is_openai]


def _tuning(llm: Llm) -> Tuning:
    thinking = llm.thinking
    if thinking is None:
        return Tuning(llm.top_p)
    return Tuning(
        llm.top_p, thinking.enabled is not False and (thinking.effort or thinking.enabled)
    )
