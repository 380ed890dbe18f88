"""What a reply asks for, in lines of text or as tool calls."""

import json
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

from crewgate.base.text import one_line
from crewgate.llm.model import ToolCall
from crewgate.records.dossier import Position
from crewgate.records.plan import Claim

_START = re.compile(r'\{\s*"(?:name|type|function|tool|arguments|parameters)"')
_DECODER = json.JSONDecoder(strict=False)  # models leave real line breaks in strings


class Refused(Exception):
    """A reply cannot be accepted. The message tells the model why, and what to do instead."""


@dataclass(frozen=True)
class Write:
    path: str
    text: str


@dataclass(frozen=True)
class Replace:
    path: str
    search: str  # an empty text means append
    replacement: str
    line: int | None = None  # for a diff's hunk, the line where it claims to start, or 0


@dataclass(frozen=True)
class Delete:
    path: str


Edit = Write | Replace | Delete


class Mismatch(Refused):
    """Some SEARCH texts do not match exactly once. The reply's other edits are valid."""

    def __init__(self, reason: str, right: list[Edit], wrong: list[Replace]) -> None:
        super().__init__(reason)
        self.right = right
        self.wrong = wrong


@dataclass
class Answer:
    edits: list[Edit] = field(default_factory=list)
    reads: list[str] = field(default_factory=list)
    searches: list[str] = field(default_factory=list)
    runs: list[str] = field(default_factory=list)
    assumptions: list[str] = field(default_factory=list)
    questions: list[str] = field(default_factory=list)
    claims: list[Claim] = field(default_factory=list)
    needs: list[Position] = field(default_factory=list)
    is_done: bool = False
    nothing_to_do: str | None = None  # the reason
    diagnosis: str = ""
    prose: str = ""  # the text around the files

    @property
    def looks_up(self) -> bool:
        return bool(self.reads or self.searches or self.runs)

    def after(self, earlier: "Answer") -> "Answer":
        """This answer, plus the remarks of an earlier one."""
        again = {claim.criterion for claim in self.claims}
        return replace(
            self,
            assumptions=list(dict.fromkeys([*earlier.assumptions, *self.assumptions])),
            questions=list(dict.fromkeys([*earlier.questions, *self.questions])),
            claims=[*(old for old in earlier.claims if old.criterion not in again), *self.claims],
            needs=[*(old for old in earlier.needs if old not in self.needs), *self.needs],
            diagnosis=self.diagnosis or earlier.diagnosis,
        )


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
