"""Runs chosen tests through the project's own command, and learns what each did."""

import json
import re
import shutil
import time
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import resources

import msgspec
from msgspec import structs

from crewgate.analysis.tools.failures import compare
from crewgate.base.text import one_line
from crewgate.records.dossier import CheckResult
from crewgate.sandbox import overlay
from crewgate.sandbox.proof import go
from crewgate.sandbox.proof.facts import RunFact, file_of
from crewgate.sandbox.proof.junit import JUnitReports
from crewgate.sandbox.startup import load_at_python_start, reports_in
from crewgate.sandbox.workspace import SandboxCopy

_FOLDER = ".crewgate-proof"


class HarnessFailure(Exception):
    """crewgate could not watch the tests. It says nothing about them."""


@dataclass
class SuiteRun:
    """A test is named `path::name`."""

    exit_code: int | None  # none: stopped at the timeout. Hooks keep a runner's failure out of it
    seconds: float
    output: str
    has_failures: bool = False  # a runner would have failed the command
    families: set[str] = field(default_factory=set)  # of the runners that a hook followed
    results: dict[str, bool] = field(default_factory=dict)
    causes: dict[str, str] = field(default_factory=dict)  # of the failures
    seen: set[str] = field(default_factory=set)  # those, and the skipped ones
    # For each probe, the tests or test files that reached it. None stands for code outside tests.
    reached: dict[int, set[str | None]] = field(default_factory=lambda: defaultdict(set))

    @property
    def passed(self) -> set[str]:
        return {test for test, has_passed in self.results.items() if has_passed}

    @property
    def failures(self) -> set[str]:
        return self.results.keys() - self.passed

    @property
    def skipped(self) -> set[str]:
        return self.seen - self.results.keys()

    @property
    def has_passed(self) -> bool:
        return self.exit_code == 0 and not self.has_failures

    def harness_failure(self, plain: CheckResult) -> str | None:
        """For a run of the whole suite: how it did worse than the same command with no hook."""
        if self.has_passed:
            return None
        if plain.passed:
            return f"the check {plain.name} passes, but not while crewgate watches it: {self.cause}"
        new = compare(plain, structs.replace(plain, output=self.output)).new
        return one_line(f"{new[0]} fails only while crewgate watches it", 300) if new else None

    @property
    def cause(self) -> str:
        """Of a failure."""
        if self.exit_code is None:
            return "it timed out"
        last_line = self.output.strip().rpartition("\n")[2] or "it printed nothing"
        return one_line(f"{min(self.failures)} failed" if self.failures else last_line, 200)

    def failed(self, tests: Collection[str]) -> set[str]:
        """With those that never ran because their file, or what it imports, is broken."""
        unskipped = set(tests) - self.skipped
        return {test for test in unskipped if not self.results.get(test, self.has_passed)}

    def reaching(self, probe: int) -> set[str]:
        sources = self.reached.get(probe, set())
        is_shared = None in sources
        return {
            test for test in self.passed if is_shared or test in sources or file_of(test) in sources
        }


class SuiteRunner:
    """The command stays as the user wrote it: hooks in Python, Node.js and Go do the choosing.

    Any other runner runs all its tests, and may name them in JUnit XML.
    """

    def __init__(self, copy: SandboxCopy, command: str) -> None:
        self._copy = copy
        self._reports = copy.home / _FOLDER / "reports"
        inside, own = copy.home_inside / _FOLDER, resources.files(__package__)
        shutil.rmtree(self._reports.parent, ignore_errors=True)
        self._reports.parent.mkdir()
        (self._reports.parent / "hook.cjs").write_bytes((own / "node_hook.cjs").read_bytes())
        go.install_hook(copy, _FOLDER)
        self._is_followed = False  # by a hook, in any run so far
        source = (own / "python_hook.py").read_text(encoding="utf-8")
        call = f"start({str(inside / 'reports')!a})"
        modules = load_at_python_start(copy, "_crewgate_proof", source, call)
        node_option = f"--require={inside / 'hook.cjs'}"
        copy.variables["NODE_OPTIONS"] = node_option
        copy.variables.pop("PYTHONDONTWRITEBYTECODE", None)  # the copy is run many times
        # A command that sets these variables itself would drop the hooks.
        command = re.sub(r"\bPYTHONPATH=", lambda found: f"{found[0]}{modules}:", command)
        self._command = re.sub(
            r"\bNODE_OPTIONS=", lambda match: f"{match[0]}'{node_option} '", command
        )

    def run(
        self,
        timeout: float,
        *,
        files: Collection[str] | None = None,
        tests: Collection[str] | None = None,
        stops_at_failure: bool = False,
    ) -> SuiteRun:
        """With neither `files` nor `tests`, the whole suite. A runner may run more than asked."""
        files = files if tests is None else set(map(file_of, tests))
        asked = {
            "root": str(self._copy.root),
            "files": None if files is None else sorted(files),
            "tests": None if tests is None else sorted(tests),
            "stops_at_failure": stops_at_failure,
        }
        self._clear_reports()
        (self._reports / "asked").write_text(json.dumps(asked), encoding="utf-8")
        go.ask(self._copy, self._reports, files, tests, stops_at_failure)
        junit = None if self._is_followed else JUnitReports(self._copy)
        started = time.monotonic()
        exit_code, output = self._copy.run(self._command, timeout)
        run = SuiteRun(exit_code, time.monotonic() - started, output)
        facts = list(self._facts())
        self._is_followed |= any(fact.started for fact in facts)
        for fact in [*facts, *junit.facts()] if junit and not self._is_followed else facts:
            run.has_failures |= fact.failed
            if fact.started:
                run.families.add(fact.family)
            elif fact.probe is not None:
                run.reached[fact.probe].add(fact.by)
            elif fact.test:
                run.seen.add(fact.test)
                if fact.cause:
                    run.causes.setdefault(fact.test, fact.cause)
                if fact.passed is not None:
                    run.results[fact.test] = run.results.get(fact.test, True) and fact.passed
        return run

    def _clear_reports(self) -> None:
        # The last run may have put links here, which lead out of the sandbox.
        overlay.clear(self._copy.home, f"{_FOLDER}/reports", make_folders=True)
        self._reports.mkdir()

    def _facts(self) -> Iterator[RunFact]:
        yield from go.facts(self._copy, self._reports)
        for report in reports_in(self._reports, "*.jsonl"):
            for line in report.splitlines():
                with suppress(ValueError):  # cut off by the timeout
                    yield msgspec.json.decode(line, type=RunFact)
