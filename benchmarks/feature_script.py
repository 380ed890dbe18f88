"""A server with no model, which plans a story from its data and sends upstream's patch."""

import json
import re
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from feature_stories import Story

from crewgate.agents.reply.fences import fenced
from crewgate.contracts.loader import load_policy
from crewgate.repository.git import Repository
from crewgate.repository.snapshots import WorkTreeSnapshot

MODEL = "scripted"


@dataclass
class Script:
    """`left_out` is a bullet's number. Its files stay unchanged, or no test is named for it."""

    story: Story
    project: Path
    left_out: int | None = None

    def __post_init__(self) -> None:
        with Repository(self.project) as repository:
            self._owner_of = load_policy(WorkTreeSnapshot(repository)).owner_of
        self._files = defaultdict(list)
        for path, text in self.story.patch.items():
            if text is not None or path not in {move.old for move in self.story.moves}:
                self._files[self._owner_of(path)].append(path)
        self._has_worked: set[str] = set()

    def reply(self, request: dict) -> str:
        messages = request["messages"]
        agent = re.match(r"You are ([^,]+),", messages[0]["content"])[1]
        if "response_format" in request:  # a reviewer's form, or the comparison of assumptions
            return json.dumps({"is_correct": True, "assumptions_hold": True})
        if agent == "orchestrator":
            return fenced(json.dumps(self._plan()), "json")
        if "You change no code" in messages[0]["content"]:
            return "No weakness was found."
        if agent in self._has_worked or agent not in self._files:
            return "DONE"
        if len(messages) == 2:  # a file is replaced whole only once it has been read
            return "\n".join(f"READ: {path}" for path in self._files[agent])
        self._has_worked.add(agent)
        return "\n".join([*self._edits(agent), *self._proofs(agent), "DONE"])

    def _plan(self) -> dict:
        story, criteria = self.story, []
        for number, bullet in enumerate(story.bullets, 1):
            kind = "new test" if bullet.tests else "kept test" if bullet.kept else "files"
            files = bullet.files if kind == "files" else []
            builder = self._owner_of(files[0]) if files else "backend"
            keys = {"number": number, "bullet": number, "text": bullet.text, "agent": builder}
            criteria.append(keys | {"shown_by": kind, "files": files})
        parts = [
            {"agent": agent, "description": "Do as the story says.", "files": files}
            for agent, files in self._files.items()
        ]
        declared = story.model_dump(include={"packages", "moves", "renames"})
        return {"criteria": criteria, "parts": parts, **declared}

    def _edits(self, agent: str) -> Iterator[str]:
        bullet = self.story.bullets[self.left_out - 1] if self.left_out else None
        skipped = bullet.files if bullet and not (bullet.tests or bullet.kept) else []
        origins = {move.new: move.old for move in self.story.moves}
        for path in (each for each in self._files[agent] if each not in skipped):
            text, old = self.story.patch[path], self.project / origins.get(path, path)
            yield f"DELETE: {path}" if text is None else f"{path}\n{fenced(text)}"
            names = [
                set(re.findall(r"\w+", it or "")) for it in (old.exists() and old.read_text(), text)
            ]
            if gone := sorted(names[0] - names[1]):
                yield f"ASSUMPTION: {path} can do without {' '.join(gone)}"

    def _proofs(self, agent: str) -> Iterator[str]:
        for number, bullet in enumerate(self.story.bullets, 1):
            if agent == "tests" and number != self.left_out:
                yield from (f"PROOF: {number} {test}" for test in bullet.tests or bullet.kept)


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass

    def do_GET(self) -> None:
        listing = {"data": [{"id": MODEL, "context_length": 1_000_000}]}
        self._send(json.dumps(listing), 200 if self.path.endswith("/v1/models") else 404)

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        delta = {"content": self.server.script.reply(request)}
        chunk = {"choices": [{"delta": delta, "finish_reason": "stop"}]}
        self._send(f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n")

    def _send(self, text: str, status: int = 200) -> None:
        self.send_response(status)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())


@contextmanager
def serving(script: Script) -> Iterator[str]:
    """The server's address."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.script = script
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1"
        server.shutdown()
