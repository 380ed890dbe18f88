"""Evaluates expressions on several versions of one file, each version in a fork of its own.

This file runs in the project's interpreter, which may be older than crewgate's. So it imports only
the standard library. Its argument is a folder with `job.json`, where it writes `results.jsonl`.
"""

from __future__ import annotations

import dis
import json
import os
import re
import signal
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from itertools import islice
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

_ADDRESS = re.compile(r" at 0x[0-9a-f]+")
_EXAMPLE = "<example>"
_SECONDS = 1  # of processor time for one expression: a version may loop for ever
_WAIT_SECONDS = 10
_MOST_ITEMS = 100
_MOST_CHARACTERS = 5000


class _NoResultInTime(BaseException):
    pass


class _Swap:
    """Gives another text to whoever imports a file, or an installed copy of it."""

    def __init__(self, path: str) -> None:
        self.text: str | None = None
        self.packages: set[str] = set()
        name, old, original = Path(path).name, Path(path).read_bytes(), SourceFileLoader.get_code

        def get_code(loader: SourceFileLoader, module: str) -> CodeType | None:
            if Path(loader.path).name == name and loader.get_data(loader.path) == old:
                self.packages.add(module.partition(".")[0])
                if self.text is not None:
                    return compile(self.text.encode(), loader.path, "exec", dont_inherit=True)
            return original(loader, module)

        SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]


def _interrupt(*_: object) -> None:
    raise _NoResultInTime


def _result(setup: str, expression: str) -> dict[str, Any]:
    names = {"__name__": "__main__"}
    signal.setitimer(signal.ITIMER_PROF, _SECONDS, _SECONDS)
    signal.alarm(_WAIT_SECONDS)
    try:
        exec(compile(setup, _EXAMPLE, "exec", dont_inherit=True), names)
        value = eval(compile(expression, _EXAMPLE, "eval", dont_inherit=True), names)
        kind = type(value).__name__
        if isinstance(value, Iterator):
            kind, value = "iterator", list(islice(value, _MOST_ITEMS))
        return {"kind": kind, "text": _short(repr(value))}
    except BaseException as error:
        if isinstance(error, SystemExit) and not error.code:
            return {"kind": "NoneType", "text": "None"}
        return _raised(error)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def _short(text: str) -> str:
    return _ADDRESS.sub("", text[:_MOST_CHARACTERS])


def _raised(error: BaseException) -> dict[str, Any]:
    last = error.__traceback__
    assert last
    while last.tb_next:
        last = last.tb_next
    code = last.tb_frame.f_code
    is_meant = dis.opname[code.co_code[last.tb_lasti]] in ("RAISE_VARARGS", "RERAISE")
    return {
        "kind": type(error).__name__.lstrip("_"),
        "text": _short(str(error)),
        "raised": True,
        "crash": "" if is_meant else code.co_name,
        "is_own_check": isinstance(error, SystemExit)
        or (is_meant and code.co_filename == _EXAMPLE),
    }


def _traced(setup: str, expression: str) -> dict[str, Any]:
    root, lines = f"{Path.cwd()}{os.sep}", set()

    def on_step(frame: FrameType, event: str, _: object) -> Any:
        file = os.path.abspath(frame.f_code.co_filename)  # noqa: PTH100
        if not file.startswith(root) or "site-packages" in file:
            return None
        if event == "line":
            lines.add((file[len(root) :], frame.f_lineno))
        return on_step

    sys.settrace(on_step)
    result = _result(setup, expression)
    sys.settrace(None)
    return {**result, "lines": list(lines)}


def _import(imports: list[str]) -> None:
    for statement in imports:
        with suppress(Exception):
            exec(statement, {})


def _evaluate(job: dict[str, Any], version: int, report: Path) -> None:
    signal.alarm(_WAIT_SECONDS)
    _import(job["imports"])
    signal.signal(signal.SIGPROF, _interrupt)
    signal.signal(signal.SIGALRM, _interrupt)
    if any(_result(script, "None").get("raised") for script in job["must_pass"]):
        return
    with report.open("a", buffering=1) as lines:
        print(json.dumps({"version": version}), file=lines)
        for number, call in enumerate(job["calls"]):
            result = (_traced if job["is_traced"] else _result)(*call)
            print(json.dumps({"version": version, "call": number, "result": result}), file=lines)


def _main(folder: Path) -> None:
    job = json.loads((folder / "job.json").read_text())
    swap = _Swap(job["path"]) if job["path"] else None
    if swap:  # all that the file does not bear on is imported once
        _import(job["imports"])
        for name in [name for name in sys.modules if name.partition(".")[0] in swap.packages]:
            del sys.modules[name]
    for version, text in enumerate(job["versions"]):
        if child := os.fork():
            os.waitpid(child, 0)
            continue
        try:
            if swap:
                swap.text = text
            _evaluate(job, version, folder / "results.jsonl")
        finally:
            os._exit(0)


if __name__ == "__main__":
    _main(Path(sys.argv.pop()))
