"""A real HTTP server that speaks Ollama's protocol, and answers each agent from a script."""

import contextlib
import hashlib
import json
import re
import socket
import threading
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

VERSION = "0.24.0"
IDLE_REPLY = "NOTHING TO DO: the story asks nothing of me."
CHARACTERS_A_TOKEN = 4


def file_reply(path: str, text: str) -> str:
    longest = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * max(3, longest + 1)
    return f"{path}\n{fence}\n{text.removesuffix(chr(10))}\n{fence}\n"


def edit_reply(path: str, search: str, replace: str) -> str:
    old, new = (text.removesuffix("\n") + "\n" if text else "" for text in (search, replace))
    return file_reply(path, f"<<<<<<< SEARCH\n{old}=======\n{new}>>>>>>> REPLACE")


@dataclass
class Request:
    body: dict

    @property
    def agent(self) -> str:
        match = re.match(r"You are ([^,\n]+),", self.body["messages"][0]["content"])
        return match[1] if match else ""

    @property
    def prompt(self) -> str:
        return "\n".join(message["content"] for message in self.body["messages"])

    @property
    def last_message(self) -> str:
        return self.body["messages"][-1]["content"]

    @property
    def form(self) -> str | None:
        """The name of the form that the orchestrator wants filled in."""
        return self.body.get("format", {}).get("title")

    @property
    def is_file_choice(self) -> bool:
        return list(self.body.get("format", {}).get("properties", ())) == ["files"]


@dataclass
class HttpError:
    status: int
    message: str = "server busy, please try again"


@dataclass
class Unfinished:
    """The reply stops at the token limit."""

    text: str


@dataclass
class Endless:
    """After `text`, repeats `filler` until the client hangs up."""

    text: str = ""
    filler: str = " \n"


@dataclass
class Dies:
    """The connection drops after `text`; with `error`, the server reports it first."""

    text: str = ""
    error: str | None = None


@dataclass
class Hangs:
    """Says nothing until `release` is set or the server stops; then answers `text`."""

    text: str = IDLE_REPLY
    reached: threading.Event = field(default_factory=threading.Event)
    release: threading.Event = field(default_factory=threading.Event)


@dataclass
class Thinks:
    """Thinks for `tokens` in the message's own field, even if told not to; then answers `text`."""

    tokens: int
    text: str


@dataclass
class NativeCall:
    """A tool call in the message's own field, with no text."""

    name: str
    arguments: dict


Fault = HttpError | Unfinished | Endless | Dies | Hangs | Thinks | NativeCall
Scripted = str | Fault | Callable[[Request], str | Fault]


class ScriptedOllama:
    """Has every model, unless `models` lists the installed ones; `pullable` ones can be fetched."""

    def __init__(self, models=None, pullable=(), context_tokens=32768, characters_a_token=None):
        self.models = None if models is None else set(models)
        self.pullable = set(pullable)
        self.context_tokens = context_tokens
        self.characters_a_token = characters_a_token or CHARACTERS_A_TOKEN
        self.parameters = None  # with many, the model is a large one
        self.reads, self.writes = 100_000, 10_000  # tokens a second that it claims
        self.details: dict[str, dict] = {}  # more keys for a model's /api/show
        self.embedders: dict[str, Callable[[str], list[float]]] = {}  # by model
        self.requests: list[Request] = []
        self.created: list[dict] = []
        self.blobs: dict[str, bytes] = {}
        self._replies: dict[str, deque[Scripted]] = defaultdict(deque)
        self._choices: dict[str, deque[Scripted]] = defaultdict(deque)
        self._for_anyone: deque[Scripted] = deque()
        self._stopping = threading.Event()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.ollama = self
        self.port = self._http.server_address[1]
        self.host = f"http://127.0.0.1:{self.port}"

    def __enter__(self) -> "ScriptedOllama":
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_) -> None:
        self.stop()

    def stop(self) -> None:
        if not self._stopping.is_set():
            self._stopping.set()
            self._http.shutdown()
            self._http.server_close()

    def script(self, agent: str, *replies: Scripted) -> None:
        self._replies[agent].extend(replies)

    def script_choice(self, agent: str, *replies: Scripted) -> None:
        """For the question that precedes work in a big perimeter: which files to show."""
        self._choices[agent].extend(replies)

    def script_form(self, agent: str, form: str, *replies: Scripted | dict) -> None:
        texts = (json.dumps(each) if isinstance(each, dict) else each for each in replies)
        self._choices[f"{agent} {form}"].extend(texts)

    def script_all(self, *replies: Scripted) -> deque[Scripted]:
        """For the next requests, whoever makes them. Returns those that are left."""
        self._for_anyone.extend(replies)
        return self._for_anyone

    def requests_of(self, agent: str) -> list[Request]:
        return [request for request in self.requests if request.agent == agent]

    def _has(self, model: str) -> bool:
        return self.models is None or model in self.models

    def _next_reply(self, request: Request) -> str | Fault:
        if self._for_anyone:
            return self._for_anyone.popleft()
        queue, idle = self._replies[request.agent], IDLE_REPLY
        if request.is_file_choice:
            queue, idle = self._choices[request.agent], '{"files": []}'
        elif request.form:
            queue, idle = self._choices[f"{request.agent} {request.form}"], "{}"
        reply = queue.popleft() if queue else idle
        return reply(request) if callable(reply) else reply


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    @property
    def ollama(self) -> ScriptedOllama:
        return self.server.ollama

    def log_message(self, *_) -> None:
        pass

    def handle(self) -> None:
        with contextlib.suppress(OSError):
            super().handle()

    def do_GET(self) -> None:
        if self.path == "/api/version":
            self._json({"version": VERSION})
        elif self.path == "/api/tags":
            self._json({"models": [{"model": name} for name in sorted(self.ollama.models or ())]})
        else:
            self._json({"error": "not found"}, 404)

    def do_POST(self) -> None:
        data = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path.startswith("/api/blobs/"):
            self.ollama.blobs[f"sha256:{hashlib.sha256(data).hexdigest()}"] = data
            self._json({}, 201)
            return
        body, action = json.loads(data), self.path.removeprefix("/api/")
        if action in ("show", "chat") and not self.ollama._has(body["model"]):
            self._json({"error": f"model '{body['model']}' not found"}, 404)
        else:
            getattr(self, f"_{action}")(body)

    def _show(self, body: dict) -> None:
        info = {"general.architecture": "llama", "llama.context_length": self.ollama.context_tokens}
        info["general.parameter_count"] = self.ollama.parameters
        details = self.ollama.details.get(body["model"], {})
        self._json({"model_info": info, "capabilities": ["completion"], **details})

    def _embed(self, body: dict) -> None:
        self._json({"embeddings": list(map(self.ollama.embedders[body["model"]], body["input"]))})

    def _pull(self, body: dict) -> None:
        self._start_stream()
        if body["model"] in self.ollama.pullable:
            for done in (0, 50, 100):
                self._line({"status": "pulling", "digest": "a", "total": 100, "completed": done})
            self.ollama.models.add(body["model"])
            self._line({"status": "success"})
        else:
            self._line({"error": "pull model manifest: file does not exist"})
        self._end_stream()

    def _create(self, body: dict) -> None:
        self.ollama.created.append(body)
        self.ollama.models.add(body["model"])
        self._start_stream()
        self._line({"status": "success"})
        self._end_stream()

    def _chat(self, body: dict) -> None:
        request = Request(body)
        self.ollama.requests.append(request)
        prompt_tokens = int(len(request.prompt) / self.ollama.characters_a_token)
        capabilities = self.ollama.details.get(body["model"], {}).get("capabilities", ())
        if body.get("tools") and "tools" not in capabilities:
            reply = HttpError(400, f"{body['model']} does not support tools")
        elif prompt_tokens > body["options"]["num_ctx"] and body.get("truncate") is False:
            reply = HttpError(400, "the input length exceeds the context length")
        else:
            reply = self.ollama._next_reply(request)
        if isinstance(reply, Hangs):
            reply.reached.set()
            while not (reply.release.wait(0.01) or self.ollama._stopping.is_set()):
                pass
            reply = reply.text if reply.release.is_set() else Dies()
        if isinstance(reply, HttpError):
            self._json({"error": reply.message}, reply.status)
        else:
            self._stream(reply, prompt_tokens, body["options"]["num_predict"])

    def _stream(self, reply: str | Fault, prompt_tokens: int, limit: int) -> None:
        self._start_stream()
        if isinstance(reply, Thinks):
            for number in range(min(reply.tokens, limit)):
                self._say("", thinking=f"{number} ")
            reply = reply.text if reply.tokens < limit else Unfinished("")
        text = reply if isinstance(reply, str) else getattr(reply, "text", "")
        pieces = re.findall(r".{1,16}", text, re.DOTALL)
        for piece in pieces:
            self._say(piece)
        while isinstance(reply, Endless) and not self.ollama._stopping.is_set():
            self._say(reply.filler)
        if isinstance(reply, NativeCall):
            call = {"function": {"name": reply.name, "arguments": reply.arguments}}
            self._say("", tool_calls=[call])
        if isinstance(reply, Dies):
            if reply.error:
                self._line({"error": reply.error})
            self.connection.shutdown(socket.SHUT_RDWR)
            return
        self._line(
            {
                "message": {"role": "assistant", "content": ""},
                "done": True,
                "done_reason": "length" if isinstance(reply, Unfinished) else "stop",
                "prompt_eval_count": prompt_tokens,
                "eval_count": len(pieces),
                "prompt_eval_duration": int(prompt_tokens / self.ollama.reads * 1e9),
                "eval_duration": int(len(pieces) / self.ollama.writes * 1e9),
            }
        )
        self._end_stream()

    def _say(self, content: str, **more) -> None:
        self._line({"message": {"role": "assistant", "content": content, **more}, "done": False})

    def _json(self, value: dict, status: int = 200) -> None:
        data = json.dumps(value).encode()
        self._head(status, {"Content-Type": "application/json", "Content-Length": len(data)})
        self.wfile.write(data)

    def _start_stream(self) -> None:
        self._head(200, {"Content-Type": "application/x-ndjson", "Transfer-Encoding": "chunked"})

    def _head(self, status: int, headers: dict) -> None:
        self.send_response(status)
        # One request a connection, so that a stopped server is really gone.
        for name, value in {**headers, "Connection": "close"}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def _line(self, value: dict) -> None:
        data = json.dumps(value).encode() + b"\n"
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def _end_stream(self) -> None:
        self.wfile.write(b"0\r\n\r\n")
