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

_FAULTS, _SKIPS = ("errors", "failures", "unexpectedSuccesses"), ("skipped", "expectedFailures")
_NO_TESTS = 5  # the exit code of both runners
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

    def report_test(self, test: str | None, passed: bool | None, cause: str | None) -> None:
        text = cause and cause.encode(errors="replace").decode()  # a lone surrogate is not JSON
        self.report(test=test, passed=passed, cause=text)

    def probe(self, number: int) -> None:
        if (self.test, number) not in self._reached:
            self._reached.add((self.test, number))
            self.report(probe=number, by=self.test)

    def relative(self, file: object) -> str:
        return os.path.relpath(os.path.realpath(str(file)), self._root)

    def wants(self, test: str) -> bool:
        in_files = self.files is None or test.partition("::")[0] in self.files
        return in_files and (self._tests is None or test in self._tests)

    def end(self, exit_code: object) -> None:
        """The caller keeps a failure from the shell, so that the rest of the command runs too."""
        self.report(failed=exit_code not in (None, 0, _NO_TESTS))

    def enter(self, test: str) -> None:
        self.test = os.environ[_RUNNING] = test

    def leave(self) -> None:
        self.test = self.node = None
        os.environ.pop(_RUNNING, None)


_reporter: Reporter
_run_case = unittest.TestCase.run
_run_program = unittest.TestProgram.runTests


def start(folder: str) -> None:
    global _reporter
    if not hasattr(sys, "crewgate_probe"):
        _reporter = Reporter(folder)
        sys.crewgate_probe = _reporter.probe  # type: ignore[attr-defined]
        unittest.TestCase.run = _run_if_wanted  # type: ignore[method-assign]
        unittest.TestProgram.runTests = _run_and_go_on  # type: ignore[method-assign]
        plugins = set(filter(None, os.environ.get("PYTEST_PLUGINS", "").split(",")))
        os.environ["PYTEST_PLUGINS"] = ",".join(sorted(plugins | {__name__}))


def _run_and_go_on(self: unittest.TestProgram) -> None:
    try:
        _run_program(self)
    except SystemExit as end:
        if _reporter.test:
            raise
        _reporter.end(end.code)
        sys.exit(0)


def _count(result: Any, *kinds: str) -> int:
    return sum(len(getattr(result, kind, ())) for kind in kinds)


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
    faults, skips = _count(result, *_FAULTS), _count(result, *_SKIPS)
    _reporter.enter(test)
    try:
        _run_case(self, result)
    finally:
        _reporter.leave()
    passed = _count(result, *_FAULTS) == faults
    is_skipped = passed and _count(result, *_SKIPS) > skips
    cause = None if passed else _cause_of(self, result)
    _reporter.report_test(test, None if is_skipped else passed, cause)
    result.shouldStop = not passed and _reporter.stops_at_failure
    return result


def _cause_of(case: unittest.TestCase, result: Any) -> str | None:
    """The first line of a traceback that is not a frame."""
    faults = [*result.errors, *result.failures]
    own = [text for test, text in faults if getattr(test, "test_case", test) is case]
    lines = str(own[0]).splitlines()[1:] if own else []
    return next((line for line in lines if not line.startswith(" ")), None)


def _name_of(item: Any) -> str:
    """Without its parameters, whose spelling may change from run to run."""
    name = item.nodeid.partition("::")[2].partition("[")[0]
    return f"{_reporter.relative(getattr(item, 'path', None) or item.fspath)}::{name}"


def pytest_addoption() -> None:  # the first hook, before any conftest.py is imported
    _reporter.is_pytest = True
    _reporter.report(started=True)


def pytest_configure(config: Any) -> None:
    if not _reporter.test:
        config.option.maxfail = 0
        config.option.continue_on_collection_errors = True
        if _reporter.files is not None:
            config.option.dist = "no"  # starting xdist's workers takes longer than a few tests
            is_old = not hasattr(sys.modules["pytest"], "version_tuple")
            config.pluginmanager.register(_OtherFilesBefore7() if is_old else _OtherFiles())
        config.pluginmanager.register(_Ending())


def _is_other_file(path: object) -> bool | None:
    """Importing every test file would take most of each run."""
    file = Path(str(path))
    is_module = file.suffix == ".py" and file.name != "__init__.py"
    return (is_module and _reporter.relative(file) not in (_reporter.files or ())) or None


# pytest refuses a hook that names an argument which it does not have.
class _OtherFiles:
    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        return _is_other_file(collection_path)


class _OtherFilesBefore7:
    def pytest_ignore_collect(self, path: object) -> bool | None:
        return _is_other_file(path)


class _Ending:
    def pytest_sessionstart(self, session: Any) -> None:
        self._session = session

    def pytest_unconfigure(self) -> None:  # after every plugin has had its say on the status
        if hasattr(self, "_session"):
            _reporter.end(self._session.exitstatus)
            self._session.exitstatus = 0


def pytest_collection_modifyitems(config: Any, items: list[Any]) -> None:
    if not _reporter.test:
        # Not before now: a file that cannot be imported counts as a failure too.
        config.option.maxfail = int(_reporter.stops_at_failure)
        items[:] = [item for item in items if _reporter.wants(_name_of(item))]


def pytest_runtest_protocol(item: Any) -> None:
    if not _reporter.test:
        _reporter.enter(_name_of(item))
        _reporter.node = item.nodeid


def pytest_runtest_logreport(report: Any) -> None:
    if report.nodeid == _reporter.node and (report.when == "call" or not report.passed):
        passed = None if report.skipped else report.passed
        cause = getattr(getattr(report.longrepr, "reprcrash", None), "message", None)
        _reporter.report_test(_reporter.test, passed, cause)


def pytest_runtest_logfinish(nodeid: str) -> None:
    if nodeid == _reporter.node:
        _reporter.leave()
