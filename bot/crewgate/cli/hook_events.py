"""What Claude Code and Cursor send to a hook, and the answers that each understands."""

import json
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct, convert

Client = Literal["claude", "cursor"]
Step = Literal["prompt", "before", "after", "stop"]

_STEPS: dict[Client, dict[str, Step]] = {
    "claude": {
        "UserPromptSubmit": "prompt",
        "PreToolUse": "before",
        "PostToolUse": "after",
        "Stop": "stop",
    },
    "cursor": {
        "beforeSubmitPrompt": "prompt",
        "preToolUse": "before",
        "postToolUse": "after",
        "stop": "stop",
    },
}
_WRITING_TOOLS = ("Write", "Edit", "MultiEdit", "NotebookEdit", "StrReplace", "Delete")
# Cursor does not document the arguments of its writing tools, so each usual name is read.
_SYNONYMS = {
    "conversation_id": "session_id",
    "path": "file_path",
    "notebook_path": "file_path",
    "contents": "content",
}


class _Replacement(Struct, kw_only=True):
    old_string: str | None = None
    new_string: str = ""
    replace_all: bool = False


class FileWrite(_Replacement, kw_only=True):
    file_path: str
    content: str | None = None
    edits: list[_Replacement] = []

    def applied_to(self, data: bytes) -> bytes:
        if self.content is not None:
            return _encoded(self.content)
        for edit in self.edits or [self]:
            old, new = _encoded(edit.old_string or ""), _encoded(edit.new_string)
            if old not in data:  # the tools match line feeds in a file that has CRLF
                old, new = old.replace(b"\n", b"\r\n"), new.replace(b"\n", b"\r\n")
            if edit.old_string is None or old not in data:
                return data + b"\n"  # the result is unknown, but the path can still be judged
            data = data.replace(old, new, -1 if edit.replace_all and old else 1)
        return data


class HookEvent(Struct):
    hook_event_name: str
    session_id: str = ""
    cwd: str | None = None
    workspace_roots: list[str] = []
    prompt: str = ""
    tool_name: str = ""
    tool_input: Any = None
    stop_hook_active: bool = False  # Claude Code's
    cursor_version: str | None = None  # the rest is Cursor's
    status: str = "completed"
    loop_count: int = 0

    def step(self, client: Client) -> Step | None:
        if client == "claude" and self.cursor_version:
            return None  # Cursor may run Claude Code's hooks beside its own
        return _STEPS[client].get(self.hook_event_name)

    @property
    def folder(self) -> Path:
        return Path(self.cwd or next(iter(self.workspace_roots), ".")).absolute()

    @property
    def write(self) -> FileWrite | None:
        if self.tool_name not in _WRITING_TOOLS:
            return None
        return convert(_in_our_words(self.tool_input), FileWrite, strict=False)


def read_event(data: bytes) -> HookEvent:
    return convert(_in_our_words(json.loads(data)), HookEvent, strict=False)


def _in_our_words(given: object) -> object:
    if not isinstance(given, dict):
        return given
    named = {_SYNONYMS.get(key, key): value for key, value in given.items() if value is not None}
    if isinstance(named.get("edits"), list):
        named["edits"] = list(map(_in_our_words, named["edits"]))
    return named


def reply(client: Client, step: Step | None, to_agent: str, to_user: str) -> dict[str, object]:
    """With words for the agent, a write or a stop is refused."""
    if client == "cursor":
        return _cursor_reply(step, to_agent)
    answer: dict[str, object] = {"systemMessage": to_user} if to_user else {}
    if not to_agent:
        return answer  # never "allow", which would skip the user's own permission prompt
    if step == "stop":
        return answer | {"decision": "block", "reason": to_agent}
    details = {"hookEventName": "PostToolUse", "additionalContext": to_agent}
    if step == "before":
        details = {
            "hookEventName": "PreToolUse",
            "permissionDecision": "deny",
            "permissionDecisionReason": to_agent,
        }
    return answer | {"hookSpecificOutput": details}


def _cursor_reply(step: Step | None, to_agent: str) -> dict[str, object]:
    if step == "prompt":
        return {"continue": True}
    if step == "before" and to_agent:
        return {"permission": "deny", "user_message": to_agent, "agent_message": to_agent}
    if step == "before":
        return {"permission": "allow"}
    key = "followup_message" if step == "stop" else "additional_context"
    return {key: to_agent} if to_agent else {}


def _encoded(text: str) -> bytes:
    return text.encode(errors="replace")
