"""What coding agents send to a hook, and the answers that each understands."""

import json
import os
from pathlib import Path
from typing import Any

from msgspec import Struct, convert

from crewgate.gate.clients import CLIENTS, Moment


class HookEvent(Struct):
    hook_event_name: str
    session_id: str = ""
    cwd: str | None = None
    tool_name: str = ""
    tool_input: Any = None
    tool_use_id: str = ""
    agent_id: str = ""  # a subagent's
    parent_agent_id: str = ""  # these two: Copilot's
    timestamp: Any = None
    cursor_version: str | None = None  # the rest is Cursor's
    conversation_id: str = ""
    workspace_roots: list[str] = []
    modified_files: list[str] | None = None
    status: str = "completed"

    def sender(self, client: str) -> str:
        """Cursor and Copilot also run the hooks in Claude Code's settings."""
        if client == "claude" and self.cursor_version:
            return "cursor"
        return "copilot" if client == "claude" and self.timestamp else client

    def moment(self, client: str) -> Moment | None:
        moment = CLIENTS[client].events.get(self.hook_event_name)
        return "subagent's stop" if moment == "stop" and self.agent_id else moment

    @property
    def session(self) -> str:
        return self.parent_agent_id or self.conversation_id or self.session_id

    @property
    def call(self) -> str:
        """The same before and after one use of a tool."""
        return self.tool_use_id or json.dumps([self.agent_id, self.tool_input], sort_keys=True)

    @property
    def folder(self) -> Path:
        """Where relative paths start."""
        return Path(self.cwd or next(iter(self.workspace_roots), ".")).absolute()

    @property
    def roots(self) -> list[Path]:
        """The agent may have left its project's folder for another."""
        named = [*self.workspace_roots, os.environ.get("CLAUDE_PROJECT_DIR")]
        return [*(Path(name).absolute() for name in named if name), self.folder]

    @property
    def is_write(self) -> bool:
        """Clients run each other's settings, so any client's tool counts."""
        return any(self._is_among(each.writing_tools) for each in CLIENTS.values())

    @property
    def is_command(self) -> bool:
        return any(self._is_among(each.command_tools) for each in CLIENTS.values())

    @property
    def has_finished_work(self) -> bool:
        """Not if the user has interrupted it, or it is a subagent that changed nothing."""
        return self.status == "completed" and self.modified_files != []

    @property
    def has_failed(self) -> bool:
        return self.hook_event_name.endswith("Failure")

    def _is_among(self, tools: str) -> bool:
        names = tools.split("|")
        starts = tuple(name.removesuffix(".*") for name in names if name.endswith(".*"))
        return self.tool_name in names or self.tool_name.startswith(starts)


def read_event(data: bytes) -> HookEvent:
    given = json.loads(data)
    if isinstance(given, dict):
        given = {key: value for key, value in given.items() if value is not None}
    return convert(given, HookEvent, strict=False)


def reply(client: str, event: HookEvent, to_agent: str, to_user: str) -> dict[str, object]:
    """With words for the agent, a write or a stop is refused."""
    moment = event.moment(client)
    if client == "cursor":
        return _cursor_reply(moment, to_agent)
    answer: dict[str, object] = {"systemMessage": to_user} if to_user else {}
    if not to_agent:
        return answer  # never "allow", which would skip the user's own permission prompt
    details = {"hookEventName": event.hook_event_name}
    if moment == "after":
        context = {"additionalContext": to_agent}
        if client == "copilot":
            return answer | context
        return answer | {"hookSpecificOutput": details | context}
    if moment == "before" and client != "gemini":
        details |= {"permissionDecision": "deny", "permissionDecisionReason": to_agent}
        return answer | {"hookSpecificOutput": details}
    return answer | {"decision": "deny" if moment == "before" else "block", "reason": to_agent}


def _cursor_reply(moment: Moment | None, to_agent: str) -> dict[str, object]:
    if moment == "prompt":
        return {"continue": True}
    if moment == "before" and to_agent:
        return {"permission": "deny", "user_message": to_agent, "agent_message": to_agent}
    if moment == "before":
        return {"permission": "allow"}  # it refuses the tool if this is missing
    key = "additional_context" if moment == "after" else "followup_message"
    return {key: to_agent} if to_agent else {}
