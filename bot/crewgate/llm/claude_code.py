"""Claude Code as the orchestrator: `claude -p`, with no tools, in an empty folder."""

import json
import shutil
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from crewgate.analysis.secrets import redact
from crewgate.base.text import one_line, plain_output
from crewgate.llm.model import Message, ModelUnavailable, OnTokens, Reply, Speed

_CONTEXT_TOKENS = 150_000
_POLL_SECONDS = 0.1
_FLAGS = (
    *("-p", "--output-format", "json", "--no-session-persistence", "--disable-slash-commands"),
    *("--tools", ""),
    "--strict-mcp-config",  # --tools leaves those of MCP servers
    # The user's hooks would run, and could change the answer. --bare would drop their login too.
    *("--settings", '{"disableAllHooks": true}'),
)
_WAY_OUT = "or remove `orchestrator: claude-code` from the crew"


class _Usage(BaseModel):
    input_tokens: int = 0
    cache_creation_input_tokens: int = 0
    cache_read_input_tokens: int = 0
    output_tokens: int = 0

    @property
    def prompt_tokens(self) -> int:
        return self.input_tokens + self.cache_creation_input_tokens + self.cache_read_input_tokens


class _Result(BaseModel):
    subtype: str
    is_error: bool
    result: str | None = None
    structured_output: Any = None
    usage: _Usage = _Usage()


@dataclass(frozen=True)
class ClaudeCode:
    program: str
    timeout: float
    name: str = "claude-code"
    context_tokens: int = _CONTEXT_TOKENS
    reply_tokens: int = _CONTEXT_TOKENS // 5
    is_small: bool = False
    calls_tools: bool = False
    speed: Speed | None = None

    def chat(
        self,
        messages: Sequence[Message],
        *,
        schema: Mapping[str, Any] | None = None,
        on_tokens: OnTokens | None = None,
        **_: Any,
    ) -> Reply:
        system, *rest = (redact(message.content) for message in messages)
        form = ("--json-schema", json.dumps(schema)) if schema else ()
        said = self._ask([*_FLAGS, *form, "--system-prompt", system], "\n\n".join(rest), on_tokens)
        if said.subtype.startswith("error_max_"):  # of turns, or of tries at the schema
            return Reply("", unfinished=one_line(said.subtype, 100))
        if said.is_error or said.subtype != "success":
            raise _unavailable(f"it failed: {said.result or said.subtype}")
        structured = said.structured_output
        text = (said.result or "") if structured is None else json.dumps(structured)
        return Reply(text, (), None, said.usage.prompt_tokens, said.usage.output_tokens)

    def _ask(self, flags: list[str], prompt: str, on_tokens: OnTokens | None) -> _Result:
        with (
            tempfile.TemporaryDirectory(prefix="crewgate-") as empty,
            tempfile.TemporaryFile() as question,
        ):
            question.write(prompt.encode(errors="replace"))
            question.seek(0)
            pipe, command = subprocess.PIPE, [self.program, *flags]
            with subprocess.Popen(
                command, cwd=empty, stdin=question, stdout=pipe, stderr=pipe
            ) as process:
                try:
                    out, errors = self._output(process, on_tokens)
                finally:
                    process.kill()
        code = process.returncode
        try:
            said = _result_in(json.loads(out))
        except ValueError:
            output = plain_output(errors or out)
            raise _unavailable(f"it left with {code} and no result: {output}") from None
        return said.model_copy(update={"is_error": said.is_error or code != 0})

    def _output(
        self, process: subprocess.Popen[bytes], on_tokens: OnTokens | None
    ) -> tuple[bytes, bytes]:
        deadline = time.monotonic() + self.timeout
        while time.monotonic() < deadline:
            with suppress(subprocess.TimeoutExpired):
                return process.communicate(timeout=_POLL_SECONDS)
            if on_tokens:
                on_tokens(0, 0)  # it streams nothing, and this is how a budget stops it
        raise _unavailable(f"it gave no answer in {self.timeout:g} s (--timeout)")


def _result_in(answer: object) -> _Result:
    """With the user's `verbose` setting, the answer is an array of all the session's messages."""
    if isinstance(answer, list):
        messages = (message for message in answer if isinstance(message, dict))
        results = [message for message in messages if message.get("type") == "result"]
        answer = results[-1] if results else None
    return _Result.model_validate(answer)


def find_claude_code(timeout: float) -> ClaudeCode:
    if program := shutil.which("claude"):
        return ClaudeCode(program, timeout)
    raise ModelUnavailable(f"`claude` is not on PATH: install Claude Code, {_WAY_OUT}")


def _unavailable(why: str) -> ModelUnavailable:
    problem = f"Claude Code cannot orchestrate, as {one_line(redact(why), 300)}"
    return ModelUnavailable(f"{problem}. See that `claude -p hello` works, {_WAY_OUT}")
