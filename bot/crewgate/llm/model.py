"""What an agent needs of a model, whichever server runs it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from crewgate.base.errors import CrewgateError

DEFAULT_MODEL = "qwen2.5-coder:7b"
OPENAI_PREFIX = "openai:"  # of a model on an OpenAI-compatible server
CHARACTERS_A_TOKEN = 4  # on average, for estimates
FEWEST_CHARACTERS_A_TOKEN = 3  # in dense code, for sizing a text that must fit

OnTokens = Callable[[int, float], None]  # tokens of the reply so far, tokens a second
# Given a partial reply: the final text to stop at, or None to go on.
Trim = Callable[[str], str | None]


class ModelUnavailable(CrewgateError):
    """The server is down, dying or too slow. No fault of the agent's: the run can be resumed."""


class PromptTooLong(Exception):
    """The server refused a prompt that does not fit the model's context."""


class Halted(Exception):
    """A budget or a circuit breaker has stopped the task. The message says why."""

    def __init__(self, reason: str, keeps_partial_work: bool) -> None:
        super().__init__(reason)
        self.keeps_partial_work = keeps_partial_work


@dataclass(frozen=True)
class Connection:
    """How to reach the model servers."""

    allow_remote: bool = False
    timeout: float = 600  # the longest silence, in seconds
    context_tokens: int | None = None
    jobs: int = 2  # requests in flight


DEFAULT_CONNECTION = Connection()


class Listener(Protocol):
    """Receives progress messages, warnings and download progress."""

    def say(self, message: str) -> None: ...

    def warn(self, message: str) -> None: ...

    def download(self, label: str, done: int, total: int) -> None: ...


class Silent:
    def say(self, message: str) -> None:
        pass

    def warn(self, message: str) -> None:
        pass

    def download(self, label: str, done: int, total: int) -> None:
        pass


SILENT = Silent()


@dataclass(frozen=True)
class Tuning:
    top_p: float | None = None
    think: bool | str | None = None  # a string is an effort level, such as "low"


@dataclass(frozen=True)
class Speed:
    """In tokens a second."""

    reads: float  # of a prompt that the server has not cached
    writes: float


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: Mapping[str, Any]


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    tool_call: ToolCall | None = None  # that the assistant made
    tool_name: str | None = None  # whose result this is

    def __post_init__(self) -> None:
        # A file's name may hold bytes that are not UTF-8, which no request can carry.
        object.__setattr__(self, "content", self.content.encode(errors="backslashreplace").decode())


@dataclass(frozen=True)
class Reply:
    text: str
    tool_calls: Sequence[ToolCall] = ()
    unfinished: str | None = None  # why the reply stops before its end
    prompt_tokens: int = 0
    reply_tokens: int = 0


class Model(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def context_tokens(self) -> int: ...

    @property
    def reply_tokens(self) -> int:
        """The longest reply to ask for."""
        ...

    @property
    def is_small(self) -> bool:
        """Whether it is too weak or too slow to plan, or to learn from a long conversation."""
        ...

    @property
    def calls_tools(self) -> bool:
        """Whether the model calls tools natively. Only then may `chat` be given `tools`."""
        ...

    @property
    def speed(self) -> Speed | None:
        """None until it has been measured."""
        ...

    def chat(
        self,
        messages: Sequence[Message],
        *,
        max_tokens: int,
        temperature: float,
        schema: Mapping[str, Any] | None = None,
        tools: Sequence[Mapping[str, Any]] = (),
        on_tokens: OnTokens | None = None,
        trim: Trim | None = None,
    ) -> Reply:
        """Raises PromptTooLong or ModelUnavailable.

        A last message of the assistant's is continued, and the reply is only the continuation.
        """
        ...
