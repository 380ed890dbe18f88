"""Agents produce. The orchestrator assembles. The PMO judges. A human decides."""

TYPE_CHECKING = False  # importing `typing` for it would cost the judge time

if TYPE_CHECKING:
    from crewgate.agents.sdk.context import Ctx as Ctx
    from crewgate.agents.sdk.decorators import agent as agent
    from crewgate.agents.sdk.decorators import on_message as on_message
    from crewgate.agents.sdk.decorators import orchestrated as orchestrated
    from crewgate.agents.sdk.decorators import skill as skill
    from crewgate.agents.sdk.errors import AgentConfigError as AgentConfigError
    from crewgate.agents.sdk.errors import AgentError as AgentError
    from crewgate.agents.sdk.errors import NeedHumanInput as NeedHumanInput
    from crewgate.agents.sdk.react import react as react
    from crewgate.crews.builders import AgentBuilder as AgentBuilder
    from crewgate.crews.builders import BuilderValidationError as BuilderValidationError
    from crewgate.crews.builders import CrewBuilder as CrewBuilder
    from crewgate.crews.builders import CrewTaskBuilder as CrewTaskBuilder
    from crewgate.crews.factory import CrewFactory as CrewFactory
    from crewgate.llm.model import Connection as Connection
    from crewgate.orchestrator.library import run_crew as run_crew
    from crewgate.tools.definition import ToolError as ToolError
    from crewgate.tools.definition import tool as tool

__version__ = "0.2.0"

# The library's names, by module. Each is imported on first use.
_EXPORTS = {
    "agents.sdk.context": ("Ctx",),
    "agents.sdk.decorators": ("agent", "on_message", "orchestrated", "skill"),
    "agents.sdk.errors": ("AgentConfigError", "AgentError", "NeedHumanInput"),
    "agents.sdk.react": ("react",),
    "crews.builders": ("AgentBuilder", "BuilderValidationError", "CrewBuilder", "CrewTaskBuilder"),
    "crews.factory": ("CrewFactory",),
    "llm.model": ("Connection",),
    "orchestrator.library": ("run_crew",),
    "tools.definition": ("ToolError", "tool"),
}
__all__ = [name for names in _EXPORTS.values() for name in names]


def __getattr__(name: str) -> object:
    import importlib

    for module, names in _EXPORTS.items():
        if name in names:
            return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module '{__name__}' has no attribute '{name}'")


def __dir__() -> list[str]:
    return [*globals(), *__all__]
