"""Chooses which pytest and unittest tests run, and reports their results and the probes they reach.

This file is copied into the project's interpreter, which may be older than crewgate's, and runs
at its start. So it imports only the standard library. It is also a pytest plugin.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import json
import os
import sys
import unittest
from pathlib import Path
from typing import Any

_RUNNING = "CREWGATE_TEST"  # tells the processes that a test starts which test that is


class Reporter:
    def __init__(self, folder: str) -> None:
        # Opened now, and written without `open`, which tests replace.
        self._report = os.open(
            f"{folder}/{os.getpid()}.jsonl", os.O_WRONLY | os.O_CREAT | os.O_APPEND
        )
        self._write, self._dumps = os.write, json.dumps
        asked = json.loads(Path(folder, "asked").read_text(encoding="utf-8"))
        self._root = os.path.realpath(asked["root"])
        self._tests = None if asked["tests"] is None else set(asked["tests"])
        self.files = None if asked["files"] is None else set(asked["files"])
        self.stops_at_failure = asked["stops_at_failure"]
        self.test = os.environ.get(_RUNNING)
        self.node: str | None = None  # pytest's id of that test
        self.is_pytest = False
        self._reached: set[tuple[str | None, int]] = set()

    def report(self, **facts: object) -> None:
        try:
            self._write(self._report, self._dumps({"family": "python", **facts}).encode() + b"\n")
        except OSError:  # a daemon closes every file
            return

    def probe(self, number: int) -> None:
        if (self.test, number) not in self._reached:
            self._reached.add((self.test, number))
            self.report(probe=number, by=self.test)

    def relative(self, file: object) -> str:
        return os.path.relpath(os.path.realpath(str(file)), self._root)

    def wants(self, test: str) -> bool:
        in_files = self.files is None or test.partition("::")[0] in self.files
        return in_files and (self._tests is None or test in self._tests)

    def enter(self, test: str) -> None:
        self.test = os.environ[_RUNNING] = test

    def leave(self) -> None:
        self.test = self.node = None
        os.environ.pop(_RUNNING, None)


_reporter: Reporter
_run_case = unittest.TestCase.run


def start(folder: str) -> None:
    global _reporter
    if not hasattr(sys, "crewgate_probe"):
        _reporter = Reporter(folder)
        sys.crewgate_probe = _reporter.probe  # type: ignore[attr-defined]
        unittest.TestCase.run = _run_if_wanted  # type: ignore[method-assign]
        plugins = set(filter(None, os.environ.get("PYTEST_PLUGINS", "").split(",")))
        os.environ["PYTEST_PLUGINS"] = ",".join(sorted(plugins | {__name__}))


def _run_if_wanted(self: unittest.TestCase, result: Any = None) -> Any:
    module = type(self).__module__
    if _reporter.test or _reporter.is_pytest or not hasattr(result, "errors"):
        return _run_case(self, result)
    if module == "unittest.loader":  # it stands for a file that could not be imported
        _reporter.report(started=True)
        return _run_case(self, result)
    file = _reporter.relative(getattr(sys.modules.get(module), "__file__", module))
    test = f"{file}::{self.id().replace(f'{module}.', '', 1)}"
    _reporter.report(started=True)
    if not _reporter.wants(test):
        return result
    faults, skips = len(result.errors) + len(result.failures), len(result.skipped)
    _reporter.enter(test)
    try:
        _run_case(self, result)
    finally:
        _reporter.leave()
    passed = len(result.errors) + len(result.failures) == faults
    if len(result.skipped) == skips or not passed:
        _reporter.report(test=test, passed=passed)
    result.shouldStop = not passed and _reporter.stops_at_failure
    return result


def _name_of(item: Any) -> str:
    """Without its parameters, whose spelling may change from run to run."""
    name = item.nodeid.partition("::")[2].partition("[")[0]
    return f"{_reporter.relative(getattr(item, 'path', None) or item.fspath)}::{name}"


def pytest_addoption() -> None:  # the first hook, before any conftest.py is imported
    _reporter.is_pytest = True
    _reporter.report(started=True)


def pytest_configure(config: Any) -> None:
    if not _reporter.test:
        config.option.maxfail = int(_reporter.stops_at_failure)
        config.option.continue_on_collection_errors = True
        if _reporter.files is not None:
            config.option.dist = "no"  # starting xdist's workers takes longer than a few tests
            config.pluginmanager.register(_OtherFiles())


class _OtherFiles:
    """Importing every test file would take most of each run."""

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        is_module = collection_path.suffix == ".py" and collection_path.name != "__init__.py"
        is_other = _reporter.relative(collection_path) not in (_reporter.files or ())
        return (is_module and is_other) or None


def pytest_collection_modifyitems(items: list[Any]) -> None:
    if not _reporter.test:
        items[:] = [item for item in items if _reporter.wants(_name_of(item))]


def pytest_runtest_protocol(item: Any) -> None:
    if not _reporter.test:
        _reporter.enter(_name_of(item))
        _reporter.node = item.nodeid


def pytest_runtest_logreport(report: Any) -> None:
    has_result = report.failed or (report.when == "call" and report.passed)
    if report.nodeid == _reporter.node and has_result:
        _reporter.report(test=_reporter.test, passed=report.passed)


def pytest_runtest_logfinish(nodeid: str) -> None:
    if nodeid == _reporter.node:
        _reporter.leave()
