"""Records which lines of a project a Python process runs, for each test or for the whole process.

This file is copied into the project's interpreter, which may be older than crewgate's, and runs
at its start. So it imports only the standard library. It is also a pytest plugin.
"""

from __future__ import annotations

import atexit
import json
import os
import re
import reprlib
import sys
import threading
from types import FrameType
from typing import Any

_INSTALLED = re.compile(r"(^|/)(site-packages|dist-packages|\.venv)/")
_ADDRESS = re.compile(r" at 0x[0-9a-f]+")
_MOST_CALLS = 50  # of one function, whose values are kept
_MOST_VALUES = 12


class Recorder:
    def __init__(self, root: str, folder: str, keeps_values: bool) -> None:
        self._root = os.path.realpath(root) + os.sep
        self._folder = folder
        self._keeps_values = keeps_values
        self._paths: dict[str, str | None] = {}
        self._importing = 0
        self._short = reprlib.Repr()
        self._short.maxstring = self._short.maxother = 80
        self.reset()

    def reset(self) -> None:
        self._lines: dict[str, set[int]] = {}
        self._calls: dict[tuple[str, int], dict[str, Any]] = {}
        self._counts: dict[tuple[str, int], int] = {}

    def start(self) -> None:
        threading.settrace(self._on_call)
        sys.settrace(self._on_call)

    def save(self, test: str | None = None, failed: bool | None = None) -> None:
        lines = {path: sorted(numbers) for path, numbers in list(self._lines.items())}
        calls = list(self._calls.values()) if failed is not False else []
        record = {"test": test, "failed": failed, "lines": lines, "calls": calls}
        with open(f"{self._folder}/{os.getpid()}.jsonl", "a") as file:  # noqa: PTH123
            file.write(json.dumps(record) + "\n")
        self.reset()

    def _on_call(self, frame: FrameType, event: str, _: object) -> Any:
        code = frame.f_code
        if code.co_name == "_find_and_load":  # what runs on import runs for every test alike
            self._importing += 1
            return self._in_import
        if code.co_filename not in self._paths:
            self._paths[code.co_filename] = self._project_path(code.co_filename)
        path = self._paths[code.co_filename]
        if path is None or self._importing:
            return None
        lines, key = self._lines.setdefault(path, set()), (path, code.co_firstlineno)
        count = self._counts[key] = self._counts.get(key, 0) + 1
        arguments = self._values(frame) if self._keeps_values and count <= _MOST_CALLS else None
        raised = False

        def on_step(frame: FrameType, event: str, value: object) -> Any:
            nonlocal raised
            if event == "line":
                lines.add(frame.f_lineno)
            elif event == "return" and arguments is not None:
                values = self._values(frame).items()
                self._calls[key] = {
                    "path": path,
                    "line": key[1],
                    "arguments": arguments,
                    "variables": {name: v for name, v in values if arguments.get(name) != v},
                    "result": None if raised else self._text(value),
                }
            raised = event == "exception"
            return on_step

        return on_step

    def _in_import(self, frame: FrameType, event: str, _: object) -> Any:
        self._importing -= event == "return"
        return self._in_import

    def _project_path(self, file: str) -> str | None:
        path = os.path.realpath(file)
        is_ours = path.startswith(self._root) and path.endswith(".py")
        relative = path[len(self._root) :]
        return relative if is_ours and not _INSTALLED.search(relative) else None

    def _values(self, frame: FrameType) -> dict[str, str]:
        values = list(frame.f_locals.items())[:_MOST_VALUES]
        return {name: self._text(value) for name, value in values}

    def _text(self, value: object) -> str:
        try:
            return _ADDRESS.sub("", self._short.repr(value))
        except Exception:  # a half-built object
            return f"<{type(value).__name__}>"


_recorder: Recorder | None = None


def record(root: str, folder: str, keeps_values: bool) -> None:
    global _recorder
    if _recorder is None:
        _recorder = Recorder(root, folder, keeps_values)
        atexit.register(_recorder.save)
        _recorder.start()


def pytest_configure() -> None:
    sys.settrace(None)  # collecting tests is slow when traced, and tells nothing


def pytest_runtest_setup() -> None:
    if _recorder:
        _recorder.reset()
        _recorder.start()


def pytest_runtest_logreport(report: Any) -> None:
    if _recorder and sys.gettrace() and (report.when == "call" or report.failed):
        sys.settrace(None)
        _recorder.save(report.nodeid, report.failed)
