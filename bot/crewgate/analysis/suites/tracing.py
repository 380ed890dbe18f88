"""Walks each function of a test file once, however many tests call it."""

from abc import ABC, abstractmethod

from ast_grep_py import SgNode

from crewgate.analysis.suites.model import BodyTrace


class BodyTracer(ABC):
    def __init__(self) -> None:
        self._traces: dict[SgNode, BodyTrace] = {}

    def trace(self, function: SgNode) -> BodyTrace:
        if function not in self._traces:
            self._traces[function] = BodyTrace()  # a helper may call itself
            trace = BodyTrace()
            self._walk(function.field("body"), trace, "")
            self._traces[function] = trace
        return self._traces[function]

    @abstractmethod
    def _walk(self, node: SgNode | None, trace: BodyTrace, guard: str, /) -> None:
        """Adds to `trace` what can run, and whose failure the runner would see."""
