"""What a model is sent at each turn of a task, within its context."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from crewgate.agents.prompt.builder import Prompt, Prompter
from crewgate.agents.reply.parser import without_thinking, without_trailing_prose
from crewgate.agents.task.conversation import Conversation
from crewgate.agents.task.history import Turn, TurnHistory
from crewgate.agents.task.workspace import Workspace
from crewgate.analysis import is_code
from crewgate.llm.model import FEWEST_CHARACTERS_A_TOKEN, PromptTooLong, Reply, Trim

_SHRINK = 0.7
_FIRST_TEMPERATURE = 0.2
_RETRY_TEMPERATURE = 0.7  # higher, so that a small model's retry differs from its failed reply


class Dialogue:
    """A large model sees its own replies. A small one would copy their mistakes, and does not."""

    def __init__(
        self, conversation: Conversation, workspace: Workspace, prompter: Prompter
    ) -> None:
        model, settings = conversation.model, conversation.assignment.settings
        self.max_tokens = min(settings.max_tokens or model.reply_tokens, model.context_tokens // 2)
        self.size = (model.context_tokens - self.max_tokens) * FEWEST_CHARACTERS_A_TOKEN
        self.history = TurnHistory(model.calls_tools)
        self.opening = Prompt((), (), None)
        self.tools: Sequence[Mapping[str, Any]] = ()  # that are offered natively
        self._conversation = conversation
        self._workspace = workspace
        self._prompter = prompter
        self._is_small = model.is_small

    def ask(
        self, closing: str, schema: Mapping[str, Any] | None, is_retry: bool, may_rewrite: bool
    ) -> Reply:
        """Raises PromptTooLong if not even the story and the task fit."""
        job = self._conversation.assignment
        temperature = job.settings.temperature
        if temperature is None:
            is_retry = is_retry or bool(job.earlier.feedback) or (job.sample or 1) > 1
            temperature = _RETRY_TEMPERATURE if is_retry and self._is_small else _FIRST_TEMPERATURE
        while True:
            self._fit(may_rewrite)
            messages = self.history.messages(self.opening.messages, closing)
            try:
                reply = self._conversation.ask(
                    messages, self.max_tokens, temperature, schema, self.tools, self._trim()
                )
            except PromptTooLong:
                sent = sum(len(message.content) for message in messages)
                self.size, self.opening = int(min(sent, self.size) * _SHRINK), Prompt((), (), None)
                continue
            if not self._is_small:
                self.history.turns.append(Turn(_as_said(reply), ""))
            return reply

    def tell(self, text: str, read_whole: Sequence[str] = ()) -> None:
        """Adds to what the model is told of its last reply."""
        turns = self.history.turns
        if self._is_small or not isinstance(turns[-1].said, str):
            turn = Turn("", text, read_whole)
            self.history.turns = [*(old for old in turns if old != turn), turn]
        else:
            last = turns.pop()
            result = f"{last.result}\n\n{text}".strip()
            turns.append(Turn(last.said, result, [*last.read_whole, *read_whole]))

    def add_calls(self, calls: Sequence[Turn]) -> None:
        """In place of the reply that made them."""
        if not self._is_small:
            self.history.turns.pop()
        self.history.turns += calls

    def forget_results(self) -> None:
        """After a small model's edits, which it cannot set against what it read before."""
        self.history.turns = [turn for turn in self.history.turns if turn.said]

    def shows_whole(self, path: str) -> bool:
        in_opening = any(file.path == path and file.whole for file in self.opening.shown)
        return in_opening or path in self.history.read_whole

    def _fit(self, may_rewrite: bool) -> None:
        size = self.size - len(json.dumps(self.tools))
        if size < self._prompter.least_size:
            raise PromptTooLong
        if self._is_small:  # its files are shown as they are now, since it never sees its edits
            share = size * 7 // 8 if self.history.size <= size // 8 else size // 3
            self.opening = self._prompter.prompt(share, may_rewrite)
        elif not self.opening.messages:
            # Among a large model's words, a fence with no path is an example.
            self.opening = replace(self._prompter.prompt(size // 3, False), focus=None)
        self.history.fit(size - sum(len(message.content) for message in self.opening.messages))
        # A file that has left the conversation may no longer be replaced whole.
        self._workspace.read_whole = self.history.read_whole

    def _trim(self) -> Trim | None:
        """Stops a sample's reply at the prose after its file.

        This could cut off a second file, so it is only for samples, which the checks then test.
        """
        job, path = self._conversation.assignment, self.opening.rewrite
        if job.sample and not job.resources.tools and path and is_code(path):
            return partial(without_trailing_prose, path=path, known=self._workspace.files)
        return None


def _as_said(reply: Reply) -> str:
    """The reply as the conversation keeps it. Its native calls are written out."""
    calls = (json.dumps(asdict(call), ensure_ascii=False) for call in reply.tool_calls)
    return "\n".join([without_thinking(reply.text).strip(), *calls]).strip() or "(no reply)"
