"""Runs a real coding agent against a scripted model, in a namespace that has only loopback.

Its one argument is a plan in JSON. It prints each request that the model got, as a line.
"""

import json
import socket
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MODEL_PORT, SERVER_PORT = 8801, 8802  # the namespace is this process's own
SUBTASK = "Do the subtask"


def chat_events(step, name):
    delta = {"role": "assistant", "content": step}
    if isinstance(step, list):
        function = {"name": step[0], "arguments": json.dumps(step[1])}
        calls = [{"index": 0, "id": name, "type": "function", "function": function}]
        delta = {"role": "assistant", "tool_calls": calls}
    reason = "tool_calls" if "tool_calls" in delta else "stop"
    choices = [{"index": 0, "delta": delta, "finish_reason": reason}]
    return [{"id": name, "object": "chat.completion.chunk", "model": "m", "choices": choices}]


def responses_events(step, name):
    if isinstance(step, str):
        content = [{"type": "output_text", "text": step, "annotations": []}]
        item = {"type": "message", "role": "assistant", "content": content}
    elif isinstance(step[1], str):
        item = {"type": "custom_tool_call", "name": step[0], "input": step[1]}
    else:
        *namespace, tool = step[0].split(".")
        item = {"type": "function_call", "name": tool, "arguments": json.dumps(step[1])}
        item |= {"namespace": namespace[0]} if namespace else {}
    item |= {"id": name, "call_id": name, "status": "completed"}
    usage = dict.fromkeys(("input_tokens", "output_tokens", "total_tokens"), 1)
    response = {"id": name, "object": "response", "created_at": 0, "model": "m", "usage": usage}
    return [
        {"type": "response.created", "response": response | {"output": []}},
        {"type": "response.output_item.added", "output_index": 0, "item": item},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {
            "type": "response.completed",
            "response": response | {"status": "completed", "output": [item]},
        },
    ]


def gemini_events(step, _):
    part = {"text": step}
    if isinstance(step, list):
        part = {"functionCall": {"name": step[0], "args": step[1]}}
    return [
        {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}
    ]


class Model(BaseHTTPRequestHandler):
    """A step is a text, or a tool and its arguments. A subagent has a script of its own."""

    def log_message(self, *_):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        messages = body.get("messages") or body.get("input") or body.get("contents")
        prompts = json.dumps([each for each in messages if each.get("role") == "user"])
        who = "subagent" if SUBTASK in prompts else "agent"
        step = "Done."
        if body.get("tools"):  # else it asks for a title, or the like
            print(json.dumps({"who": who, "messages": messages}), flush=True)
            script = self.server.plan[who]
            step = script.pop(0) if script else step
        events = gemini_events
        if "contents" not in body:
            events = chat_events if "messages" in body else responses_events
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in events(step, f"call_{time.monotonic_ns()}"):
            label = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{label}data: {json.dumps(event)}\n\n".encode())
        if events is chat_events:
            self.wfile.write(b"data: [DONE]\n\n")


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.1)


def is_listening():
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", SERVER_PORT)) == 0


def main(plan):
    assert [name for _, name in socket.if_nameindex()] == ["lo"]
    model = ThreadingHTTPServer(("127.0.0.1", MODEL_PORT), Model)
    model.plan = plan
    threading.Thread(target=model.serve_forever, daemon=True).start()
    streams = {"stdin": subprocess.DEVNULL, "stdout": sys.stderr}
    if plan["server"]:
        subprocess.Popen(plan["server"], **streams)  # it ends with the namespace
        wait_until(is_listening)
    subprocess.run(plan["command"], check=True, timeout=180, **streams)
    if plan["server"]:  # which goes on after the command has left
        wait_until(lambda: not plan["agent"])


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
