"""The exceptions of the SDK for Python agents."""

from crewgate.base.errors import CrewgateError
from crewgate.base.text import digest


class AgentError(CrewgateError):
    """The agent cannot do its task."""


class AgentConfigError(AgentError):
    """The agent is declared wrongly. Raised as its file loads."""


class NeedHumanInput(AgentError):
    """Ends the task with a question for a human, which is this error's message."""


class ApprovalNeeded(NeedHumanInput):
    """Pauses the task before one call of a tool."""

    def __init__(self, question: str, *call: object) -> None:
        super().__init__(question)
        self.key = digest(*call)[:16]  # a human's answer holds for this call alone
