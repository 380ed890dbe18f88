"""Tool calls, which some models make whether or not they were offered any."""

import json
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress

from crewgate.agents.reply.actions import Answer, Delete, Refused, Replace, Write
from crewgate.base.text import one_line
from crewgate.llm.model import ToolCall

_START = re.compile(r'\{\s*"(?:name|type|function|tool|arguments|parameters)"')
_DECODER = json.JSONDecoder(strict=False)  # models leave real line breaks in strings


def calls_in(text: str) -> Iterator[ToolCall]:
    """The calls that are written out as JSON."""
    position = 0
    while start := _START.search(text, position):
        try:
            value, position = _DECODER.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            position = start.end()
            continue
        call = value["function"] if isinstance(value.get("function"), dict) else value
        name = call.get("name", call.get("tool"))
        arguments = call.get("arguments", call.get("parameters"))
        if isinstance(arguments, str):
            with suppress(ValueError):
                arguments = _DECODER.decode(arguments)
        if isinstance(name, str) and isinstance(arguments, dict):
            yield ToolCall(name, arguments)


def add_call(answer: Answer, call: ToolCall) -> None:
    def argument(*names: str) -> str:
        for name in names:
            if isinstance(value := call.arguments.get(name), str):
                return value
        raise Refused(f"The call to {one_line(call.name, 60)} needs the text '{names[0]}'.")

    def path() -> str:
        return argument("path", "file_path", "filename", "file")

    match call.name.lower().rpartition(".")[2].removesuffix("file").rstrip("_"):
        case "read" | "open":
            answer.reads.append(path())
        case "search" | "grep":
            answer.searches.append(argument("pattern", "query", "text"))
        case "run_tests":
            tests = call.arguments.get("tests") or ""
            is_list = isinstance(tests, list)
            answer.runs.append(shlex.join(map(str, tests)) if is_list else str(tests))
        case "run" | "bash" | "shell":
            answer.runs.append(argument("command"))
        case "write" | "create":
            answer.edits.append(Write(path(), argument("content", "text")))
        case "edit" | "replace":
            old, new = argument("search", "old_string"), argument("replace", "new_string")
            answer.edits.append(Replace(path(), old, new))
        case "delete" | "remove":
            answer.edits.append(Delete(path()))
        case _:
            raise Refused(f"There is no tool {one_line(call.name, 60)}. Reply in plain text.")
