"""The GitHub double's front: Git over HTTP, validation, paging, tokens and injected faults."""

import base64
import json
import os
import subprocess
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

from support.forges.github_state import GitHubState, Refusal, routes

API = "/api/v3"  # as on GitHub Enterprise Server


@dataclass
class Fault:
    """For the next `times` requests of an operation."""

    operation: str
    status: int | None = None
    message: str = "Server Error"
    headers: dict = field(default_factory=dict)
    after_the_write: bool = False
    times: int = 1
    meanwhile: object = None  # called first


class GitHubDouble:
    def __init__(self, folder):
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler, bind_and_activate=False)
        self._http.request_queue_size = 100
        self._http.server_bind()
        self._http.server_activate()
        self._http.double = self
        self.url = f"http://127.0.0.1:{self._http.server_address[1]}"
        self.api = self.url + API
        self.state = GitHubState(folder, self.url, self.api)
        self.faults, self.violations = [], []
        self.requests = []  # the login and the operation of each
        self.addresses = []
        self.page_size = 100
        self.lock = threading.RLock()
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self._http.shutdown()
        self._http.server_close()

    def answer(self, verb, address, token, body):
        path, query = address.path.removeprefix(API), dict(parse_qsl(address.query))
        matches = ((each.match(verb, path), each, handle) for each, handle in routes())
        found, operation, handle = next((m for m in matches if m[0] is not None), (None,) * 3)
        if found is None:
            self.violations.append(f"the double has no {verb} {path}")
            return 404, {"message": "Not Found"}, {}
        given = {key: unquote(value) for key, value in found.items()} | query
        self.violations += operation.request_faults(given, body)
        login, may_write = self.state.holder(token)
        self.requests.append((login, operation.name))
        fault = self._fault_for(operation.name) if login.endswith("[bot]") else None
        if fault and fault.meanwhile:
            fault.meanwhile()
        status, reply, headers = None, None, {}
        if not (fault and fault.status) or fault.after_the_write:
            with self.lock:
                try:
                    if not login or (verb != "GET" and not may_write):
                        raise Refusal(403 if login else 401, "Resource not accessible")
                    status, reply = handle(self.state, operation, login, given, body)
                except Refusal as refusal:
                    status, reply = refusal.status, refusal.reply
        if fault and fault.status:
            status, reply, headers = fault.status, Refusal(0, fault.message).reply, fault.headers
        if isinstance(reply, list) and verb == "GET":
            reply, headers = self._page(reply, address.path, query)
        self.violations += operation.reply_faults(status, reply)
        return status, reply, headers

    def _fault_for(self, name):
        with self.lock:
            fault = next((f for f in self.faults if f.operation == name and f.times), None)
            if fault:
                fault.times -= 1
        return fault

    def _page(self, items, path, query):
        size, page = min(int(query.get("per_page", 30)), self.page_size), int(query.get("page", 1))
        link = {"Link": f'<{self.url}{path}?page={page + 1}>; rel="next"'}
        return items[(page - 1) * size : page * size], link if len(items) > page * size else {}


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def _serve(self):
        double, address = self.server.double, urlsplit(self.path)
        double.addresses.append(self.path)
        data = self._body()
        kind, _, token = self.headers.get("Authorization", "").partition(" ")
        if kind == "Basic":
            token = base64.b64decode(token).decode().partition(":")[2]
        if address.path.startswith(API):
            is_crewgates = "PyGithub" in self.headers.get("User-Agent", "")
            if is_crewgates and self.headers.get("X-GitHub-Api-Version") != "2022-11-28":
                double.violations.append("a request names another API version, or none")
            status, reply, headers = double.answer(
                self.command, address, token, json.loads(data or "null")
            )
            self._send(status, headers, b"" if reply is None else json.dumps(reply).encode())
            return
        login, may_write = double.state.holder(token)
        if not login or ("receive-pack" in self.path and not may_write):
            self._send(403, {}, b"")
            return
        self._git(double.state.folder, address, data)

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = _serve

    def _body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        data = b""
        while size := int(self.rfile.readline(), 16):
            data += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return data

    def _git(self, folder, address, data):
        variables = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "REMOTE_USER": "someone",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": address.path.partition(".git")[2],
            "QUERY_STRING": address.query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
        }
        done = subprocess.run(
            ["git", "http-backend"], input=data, env=variables, capture_output=True
        )
        head, _, body = done.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().split("\r\n"))
        self._send(int(headers.pop("Status", "200")[:3]), headers, body)

    def _send(self, status, headers, body):
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)
