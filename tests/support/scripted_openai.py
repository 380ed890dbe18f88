"""A real HTTP server that speaks OpenAI's chat protocol, and answers from a script."""

import contextlib
import json
import threading
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def delta(**fields) -> dict:
    return {"choices": [{"delta": fields, "finish_reason": None}]}


def end(reason="stop") -> dict:
    return {"choices": [{"delta": {}, "finish_reason": reason}]}


def says(*pieces: str) -> list:
    usage = {"prompt_tokens": 70, "completion_tokens": len(pieces)}
    return [*(delta(content=each) for each in pieces), end(), {"choices": [], "usage": usage}]


class ScriptedOpenAi:
    """A reply is a list of events, where bytes go as they are; or a status and a document."""

    def __init__(self) -> None:
        self.pages = {"/v1/models": {"data": [{"id": "coder", "max_model_len": 8192}]}}
        self.replies: deque[list | tuple[int, dict]] = deque()
        self.bodies: list[dict] = []
        self.authorizations: list[str | None] = []  # of every request
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.script = self
        self.url = f"http://127.0.0.1:{self._http.server_address[1]}/v1"

    def __enter__(self) -> "ScriptedOpenAi":
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_) -> None:
        self._http.shutdown()
        self._http.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_) -> None:
        pass

    def handle(self) -> None:
        with contextlib.suppress(OSError):
            super().handle()

    def do_GET(self) -> None:
        page = self.server.script.pages.get(self.path)
        self._send(200 if page else 404, json.dumps(page or {"error": "not found"}).encode())

    def do_POST(self) -> None:
        script = self.server.script
        script.bodies.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        reply = script.replies.popleft()
        if isinstance(reply, tuple):
            self._send(reply[0], json.dumps(reply[1]).encode())
        else:
            self._send(200, b"".join(map(_event, reply)) + b"data: [DONE]\n\n")

    def _send(self, status: int, data: bytes) -> None:
        self.server.script.authorizations.append(self.headers["Authorization"])
        self.send_response(status)
        self.end_headers()
        self.wfile.write(data)


def _event(event: dict | bytes) -> bytes:
    if isinstance(event, bytes):
        return event
    return f"data: {json.dumps(event, ensure_ascii=False)}\r\n\r\n".encode()
