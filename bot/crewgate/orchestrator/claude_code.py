"""Claude Code in the orchestrator's seat: `claude -p`, with no tools, in an empty folder."""

import json
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ValidationError

from crewgate.agents.model import Message, ModelUnavailable, Reply, Speed
from crewgate.analysis.secrets import redact
from crewgate.text import one_line, plain_output

_CONTEXT_TOKENS = 150_000
_FLAGS = (
    *("-p", "--output-format", "json", "--no-session-persistence", "--disable-slash-commands"),
    *("--tools", ""),
    "--strict-mcp-config",  # --tools leaves those of MCP servers
)
_WAY_OUT = "or remove `orchestrator: claude-code` from the crew"


class _Usage(BaseModel):
    input_tokens: int = 0
    output_tokens: int = 0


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
    calls_tools: bool = False
    speed: Speed | None = None

    def chat(
        self, messages: Sequence[Message], *, schema: Mapping[str, Any] | None = None, **_: Any
    ) -> Reply:
        system, *rest = (redact(message.content) for message in messages)
        form = ("--json-schema", json.dumps(schema)) if schema else ()
        said = self._ask([*_FLAGS, *form, "--system-prompt", system], "\n\n".join(rest))
        if said.subtype.startswith("error_max_"):  # of turns, or of tries at the schema
            return Reply("", unfinished=one_line(said.subtype, 100))
        if said.is_error or said.subtype != "success":
            raise _unavailable(f"it failed: {said.result or said.subtype}")
        structured = said.structured_output
        text = (said.result or "") if structured is None else json.dumps(structured)
        return Reply(text, (), None, said.usage.input_tokens, said.usage.output_tokens)

    def _ask(self, flags: list[str], prompt: str) -> _Result:
        with tempfile.TemporaryDirectory(prefix="crewgate-") as empty:
            try:
                done = subprocess.run(
                    [self.program, *flags],
                    input=prompt.encode(errors="replace"),
                    cwd=empty,
                    capture_output=True,
                    timeout=self.timeout,
                    check=False,
                )
            except subprocess.TimeoutExpired:
                raise _unavailable(f"it gave no answer in {self.timeout:g} s (--timeout)") from None
        try:
            said = _Result.model_validate_json(done.stdout)
        except ValidationError:
            output = plain_output(done.stderr or done.stdout)
            raise _unavailable(f"it left with {done.returncode} and no result: {output}") from None
        return said.model_copy(update={"is_error": said.is_error or done.returncode != 0})


def find_claude_code(timeout: float) -> ClaudeCode:
    if program := shutil.which("claude"):
        return ClaudeCode(program, timeout)
    raise ModelUnavailable(f"`claude` is not on PATH: install Claude Code, {_WAY_OUT}")


def _unavailable(why: str) -> ModelUnavailable:
    problem = f"Claude Code cannot orchestrate, as {one_line(redact(why), 300)}"
    return ModelUnavailable(f"{problem}. See that `claude -p hello` works, {_WAY_OUT}")
