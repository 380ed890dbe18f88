"""Stands between a contender and a model server, and counts its tokens.

On Ollama it also gives all the same limits. Another server is llama.cpp's, or reports `usage`.
"""

import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

CONTEXT_TOKENS = 4096  # one size for all, as a change makes Ollama reload the model
REPLY_TOKENS = 512


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if is_chat := self.path == "/api/chat":
            body = _limited(body)
        if is_completion := self.path == "/v1/chat/completions":
            # Each piece then holds the counts so far, so a reply that is cut off counts too.
            counted = {"timings_per_token": True, "return_progress": True}
            body = json.dumps(json.loads(body) | counted).encode()
        read = written = 0
        meter, lines, last = self.server, 0, b"{}"
        request = object()
        if is_chat:
            meter.unanswered.add(request)
        with (
            suppress(ConnectionError),  # a contender may hang up on a reply
            meter.upstream.stream(self.command, self.path, content=body) as reply,
        ):
            self.send_response(reply.status_code)
            self.send_header("Content-Type", reply.headers.get("Content-Type", "text/plain"))
            self.end_headers()
            for line in reply.iter_lines():
                lines, last = lines + 1, line.encode()
                if is_completion and "{" in line:
                    piece = json.loads(line.removeprefix("data:"))
                    progress, timings = piece.get("prompt_progress", {}), piece.get("timings", {})
                    so_far = progress.get("processed", 0) - progress.get("cache", 0)
                    if so_far > 0 and progress["time_ms"]:
                        left = (progress["total"] - progress["processed"]) / so_far
                        meter.reads_until = time.monotonic() + left * progress["time_ms"] / 1000
                    read = max(read, so_far, timings.get("prompt_n", 0))
                    written = written if progress else timings.get("predicted_n", written)
                    if not timings and (usage := piece.get("usage")):
                        read, written = usage["prompt_tokens"], usage["completion_tokens"]
                self.wfile.write(last + b"\n")
        meter.calls += is_chat or is_completion
        meter.prompt_tokens += read
        meter.reply_tokens += written
        if is_chat:
            totals = json.loads(last)
            if "error" not in totals or reply.status_code == 400:  # a prompt that is too long
                meter.unanswered.remove(request)
            meter.prompt_tokens += totals.get("prompt_eval_count", 0)
            meter.reply_tokens += totals.get("eval_count", lines)

    do_GET = do_POST


def _limited(body: bytes) -> bytes:
    request = json.loads(body)
    options = request.setdefault("options", {})
    options["num_ctx"] = CONTEXT_TOKENS
    options["num_predict"] = min(options.get("num_predict") or REPLY_TOKENS, REPLY_TOKENS)
    return json.dumps(request).encode()


@contextmanager
def token_meter(server: str) -> Iterator[ThreadingHTTPServer]:
    with (
        httpx.Client(base_url=server, timeout=None, trust_env=False) as upstream,
        ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as meter,
    ):
        meter.daemon_threads = False  # so that the last reply is counted before the meter is read
        meter.upstream, meter.url = upstream, f"http://127.0.0.1:{meter.server_port}"
        meter.prompt_tokens, meter.reply_tokens, meter.unanswered = 0, 0, set()
        meter.calls = 0
        meter.reads_until = 0  # when llama.cpp will have read the prompt, at its pace so far
        threading.Thread(target=meter.serve_forever, daemon=True).start()
        try:
            yield meter
        finally:
            meter.shutdown()
