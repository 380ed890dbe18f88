"""Runs a command, and learns which of the project's code it ran."""

import json
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib import resources
from pathlib import Path
from urllib.parse import unquote

from pydantic import BaseModel

from crewgate.analysis.localization.traces import Call, Lines, Trace
from crewgate.sandbox.workspace import SandboxCopy

_MODULE = "_crewgate_line_recorder"
_MAX_REPORT_BYTES = 100 * 2**20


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
    tests = [each for each in runs if each.test]
    failing = [each for each in tests if each.failed] if tests else runs if fails else []
    return Trace(
        failing=_joined(each.lines for each in failing),
        passing=[each.lines for each in tests if not each.failed],
        calls=[call for each in failing for call in each.calls],
        functions=set(_node_functions(folder, copy.root)) if fails else set(),
    )


def _install_recorder(copy: SandboxCopy, reports: Path, keeps_values: bool) -> None:
    source = (resources.files(__package__) / "line_recorder.py").read_text(encoding="utf-8")
    start = f"{_MODULE}.record({str(copy.root)!a}, {str(reports)!a}, {keeps_values})"
    packages = [
        folder
        for folder in copy.copy.glob(".venv/lib/*/site-packages")
        if folder.resolve().is_relative_to(copy.copy)
    ]
    # A command may set PYTHONPATH itself, so an environment of the copy's own is the better place.
    for folder in packages or [copy.home / ".crewgate"]:
        folder.mkdir(exist_ok=True)
        module = folder / f"{_MODULE}.py"
        hook = folder / (f"{_MODULE}.pth" if packages else "sitecustomize.py")
        if folder.is_symlink() or module.is_symlink() or hook.is_symlink():
            return
        module.write_text(source, encoding="utf-8")
        with hook.open("a", encoding="utf-8") as file:
            file.write(f"\nimport {_MODULE}; {start}\n")
    if not packages:
        copy.variables["PYTHONPATH"] = str(copy.home_inside / ".crewgate")
    copy.variables["PYTEST_PLUGINS"] = _MODULE
    if keeps_values:
        copy.variables["NODE_V8_COVERAGE"] = str(reports)


def _reports(folder: Path, pattern: str) -> Iterator[bytes]:
    """The command wrote them, so a link among them is not followed."""
    for file in sorted(folder.glob(pattern)) if not folder.is_symlink() else ():
        if file.is_file() and not file.is_symlink() and file.stat().st_size < _MAX_REPORT_BYTES:
            yield file.read_bytes()


def _python_runs(folder: Path) -> Iterator[_Run]:
    for report in _reports(folder, "*.jsonl"):
        for line in report.splitlines():
            with suppress(ValueError):  # cut off by the timeout
                yield _Run.model_validate_json(line)


def _node_functions(folder: Path, root: Path) -> Iterator[tuple[str, str]]:
    """By name: V8's offsets are those of the compiled text, and not of a TypeScript file."""
    for report in _reports(folder, "coverage-*.json"):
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
