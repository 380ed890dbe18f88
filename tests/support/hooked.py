"""A coding agent that a test plays: it sends Claude Code's events, and its tools really write."""

import json
import subprocess

from crewgate.cli.agent_hook import answer


class HookedAgent:
    def __init__(self, repo, client="claude", **fields):
        self.repo, self.client = repo, client
        self.fields = {"session_id": "s", "cwd": str(repo.folder)} | fields

    def subagent(self, name):
        return HookedAgent(self.repo, self.client, **self.fields | {"agent_id": name})

    def send(self, name, **fields):
        event = {"hook_event_name": name, **self.fields, **fields}
        return answer(self.client, json.dumps(event).encode(), None, None)

    def refusal(self, tool, given):
        said = self.send("PreToolUse", tool_name=tool, tool_input=given)
        if not said:
            return None
        assert said["hookSpecificOutput"]["permissionDecision"] == "deny"
        return said["hookSpecificOutput"]["permissionDecisionReason"]

    def write(self, path, content):
        """Gives what the agent is told afterwards."""
        given = {"file_path": str(self.repo.folder / path), "content": content}
        return self._use("Write", given, lambda: self.repo.write({path: content.encode()}))

    def run(self, command):
        def run():
            subprocess.run(command, shell=True, cwd=self.repo.folder, capture_output=True)

        return self._use("Bash", {"command": command}, run)

    def stop(self):
        """Gives why it is sent back, if it is."""
        said = self.send("SubagentStop" if "agent_id" in self.fields else "Stop")
        assert "could not judge" not in said.get("systemMessage", "")
        return said.get("reason")

    def _use(self, tool, given, act):
        assert self.refusal(tool, given) is None
        act()
        said = self.send("PostToolUse", tool_name=tool, tool_input=given)
        return said["hookSpecificOutput"]["additionalContext"] if said else None
