"""A model that answers at once: to crewgate in Ollama's protocol, and to CrewAI in OpenAI's."""

import json
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_: object) -> None:
        pass

    def do_GET(self) -> None:
        self._send({"version": "0.24.0", "models": []})

    def do_POST(self) -> None:
        request = self.rfile.read(int(self.headers["Content-Length"])).decode()
        if self.path == "/api/show":
            self._send({"capabilities": ["completion"]})
            return
        self.server.chats += 1
        path = re.findall(r"Write (src/\w+/value\.py)", request)[-1]
        message = {"role": "assistant", "content": f"{path}\n```python\nVALUE = 1\n```\n"}
        if self.path == "/api/chat":
            self._send({"message": message, "done": True, "done_reason": "stop"})
            return
        self._send(
            {
                "id": "1",
                "object": "chat.completion",
                "created": 0,
                "model": "instant",
                "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
                "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
            }
        )

    def _send(self, value: object) -> None:
        data = json.dumps(value).encode() + b"\n"
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)


@contextmanager
def instant_model() -> Iterator[ThreadingHTTPServer]:
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.chats = 0
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()
