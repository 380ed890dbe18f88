"""Runs a command, and learns which of the project's code it ran."""

import json
import re
import shutil
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path
from urllib.parse import unquote

from pydantic import BaseModel

from crewgate.sandbox.startup import load_at_python_start, reports_in
from crewgate.sandbox.workspace import SandboxCopy

Lines = Mapping[str, Collection[int]]  # by path

_MODULE = "_crewgate_line_recorder"
_FRAME = re.compile(r"([\w./@+-]+\.\w+)(?::|\", line )(\d{1,9})")
_NODE_FRAME = re.compile(r"^\s*(?:at|\u276f) .*:\d+:\d+\)?$", re.MULTILINE)


@dataclass(frozen=True)
class Call:
    """The last call of a function, with its values as short texts."""

    path: str
    line: int  # where the function starts
    arguments: Mapping[str, str]
    variables: Mapping[str, str]  # those that it set or changed
    result: str | None  # none: it raised


@dataclass(frozen=True)
class Trace:
    failing: Lines = field(default_factory=dict)
    passing: Sequence[Lines] = ()  # one for each test
    calls: Sequence[Call] = ()  # of the failing run
    functions: Collection[tuple[str, str]] = ()  # path and name of those that ran, on Node.js


def frames_in(output: str, paths: Collection[str]) -> list[tuple[str, int]]:
    """The places in `paths` that a traceback names, from the innermost outwards."""
    frames = []
    for written, line in _FRAME.findall(output):
        parts = written.split("/")  # a pasted traceback has another machine's folders in front
        endings = ("/".join(parts[start:]) for start in range(len(parts)))
        tried = (path for ending in endings for path in (ending, f"src/{ending}"))
        if path := next((each for each in tried if each in paths), None):
            frames.append((path, int(line)))
    return frames if _NODE_FRAME.search(output) else frames[::-1]


class _Run(BaseModel):
    """One test, or what a Python process did outside tests."""

    test: str | None
    failed: bool | None
    lines: dict[str, list[int]]
    calls: list[Call]


def trace_of(copy: SandboxCopy, command: str, timeout: float, memory: int, fails: bool) -> Trace:
    """Under pytest each test counts by its own result. Any other process counts by `fails`.

    What was recorded before the timeout is kept. A command that records nothing gives no lines.
    """
    folder = copy.home / ".crewgate-trace"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    _install_recorder(copy, copy.home_inside / folder.name, keeps_values=fails)
    copy.run(command, timeout, memory=memory)
    runs = list(_python_runs(folder))
    tests = [run for run in runs if run.test]
    failing = [test for test in tests if test.failed] if tests else runs if fails else []
    return Trace(
        failing=_joined(each.lines for each in failing),
        passing=[test.lines for test in tests if not test.failed],
        calls=[call for each in failing for call in each.calls],
        functions=set(_node_functions(folder, copy.root)) if fails else set(),
    )


def _install_recorder(copy: SandboxCopy, reports: Path, keeps_values: bool) -> None:
    source = (resources.files(__package__) / "line_recorder.py").read_text(encoding="utf-8")
    call = f"record({str(copy.root)!a}, {str(reports)!a}, {keeps_values})"
    load_at_python_start(copy, _MODULE, source, call)
    copy.variables["PYTEST_PLUGINS"] = _MODULE
    if keeps_values:
        copy.variables["NODE_V8_COVERAGE"] = str(reports)


def _python_runs(folder: Path) -> Iterator[_Run]:
    for report in reports_in(folder, "*.jsonl"):
        for line in report.splitlines():
            with suppress(ValueError):  # cut off by the timeout
                yield _Run.model_validate_json(line)


def _node_functions(folder: Path, root: Path) -> Iterator[tuple[str, str]]:
    """By name: V8's offsets are those of the compiled text, and not of a TypeScript file."""
    for report in reports_in(folder, "coverage-*.json"):
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            for script in json.loads(report)["result"]:
                path = unquote(script["url"]).removeprefix("file://").removeprefix(f"{root}/")
                for function in script["functions"] if "node_modules/" not in path else ():
                    if function["ranges"][0]["count"]:
                        yield path, str(function["functionName"])


def _joined(runs: Iterable[Lines]) -> Lines:
    lines: dict[str, set[int]] = defaultdict(set)
    for run in runs:
        for path, numbers in run.items():
            lines[path].update(numbers)
    return dict(lines)
