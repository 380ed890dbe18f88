"""Records a Python agent's model replies and tool results, to replay them after an approval."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from crewgate.base.errors import CrewgateError
from crewgate.base.files import write_file
from crewgate.base.text import digest
from crewgate.llm.model import Message, Model, OnTokens, Reply, Speed, ToolCall


class _Recording(BaseModel):
    message: str
    occasion: int
    answers: dict[str, Any] = {}
    files: dict[str, str | None] = {}


class CallLog:
    def __init__(self, file: Path, message: str, occasion: int = 0) -> None:
        self._file = file
        self._asked: Counter[str] = Counter()
        self._recording = _Recording(message=message, occasion=occasion)
        if file.exists():
            try:
                self._recording = _Recording.model_validate_json(file.read_bytes())
            except ValidationError:
                raise CrewgateError(
                    f"{file} is damaged: delete it to start the task anew"
                ) from None
        self.message = self._recording.message  # as it was before the pause
        # Distinguishes this attempt at the task from later ones.
        self.occasion = self._recording.occasion
        self.files = self._recording.files  # written by tools, and not delivered yet

    def play(self, request: object, answer: Callable[[int], Any]) -> Any:
        """The recorded answer, else a new one from `answer`, which is given the repeat count."""
        subject, answers = digest(request), self._recording.answers
        self._asked[subject] += 1
        key = f"{subject}-{self._asked[subject]}"
        if key not in answers:
            answers[key] = answer(self._asked[subject])
            self.save()
        return answers[key]

    def save(self) -> None:
        write_file(self._file, self._recording.model_dump_json())

    def discard(self) -> None:
        self._file.unlink(missing_ok=True)


@dataclass(frozen=True)
class ReplayingModel:
    """A model whose replies are recorded. It connects on first need, as an agent may never ask."""

    name: str
    reach: Callable[[], Model]
    log: CallLog

    @property
    def context_tokens(self) -> int:
        return self.reach().context_tokens

    @property
    def reply_tokens(self) -> int:
        return self.reach().reply_tokens

    @property
    def is_small(self) -> bool:
        return self.reach().is_small

    @property
    def calls_tools(self) -> bool:
        return self.reach().calls_tools

    @property
    def speed(self) -> Speed | None:
        return self.reach().speed

    def chat(
        self, messages: Sequence[Message], *, on_tokens: OnTokens | None = None, **options: Any
    ) -> Reply:
        fresh: list[Reply] = []

        def ask(_: int) -> dict[str, Any]:
            fresh.append(self.reach().chat(messages, on_tokens=on_tokens, **options))
            return asdict(fresh[0])

        said = self.log.play([list(map(asdict, messages)), options], ask)
        calls = [ToolCall(**call) for call in said["tool_calls"]]
        return fresh[0] if fresh else Reply(said["text"], calls, said["unfinished"])
