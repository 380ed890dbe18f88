"""A real HTTP server on this machine, which answers with a function and notes each request."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Visit:
    method: str
    path: str
    headers: Message
    body: bytes


@dataclass
class Response:
    body: str | bytes | dict = ""
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Site:
    host: str
    visits: list[Visit]

    @property
    def url(self) -> str:
        return f"http://{self.host}"


@contextmanager
def web_site(answer):
    visits = []

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            visits.append(visit := Visit(self.command, self.path, self.headers, sent))
            response = answer(visit)
            body = json.dumps(response.body) if isinstance(response.body, dict) else response.body
            data = body.encode() if isinstance(body, str) else body
            self.send_response(response.status)
            for name, value in {"Content-Length": len(data), **response.headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            with suppress(ConnectionError):
                self.wfile.write(data)

        do_GET = do_POST = respond

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield Site(f"127.0.0.1:{server.server_port}", visits)
        finally:
            server.shutdown()
