"""The job that a step runs in: its settings, log, outputs, annotations and summary."""

import io
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stderr
from pathlib import Path
from typing import TextIO

from crewgate.base.errors import CrewgateError
from crewgate.base.text import one_line, printable
from crewgate.records.base import Status
from crewgate.records.verdict import Finding

_TOKENS = ("GITHUB_TOKEN", "GH_TOKEN", "CREWGATE_APP_KEY", "CREWGATE_SIGNING_KEY")
_ANNOTATIONS_A_LEVEL = 10
_LEVELS = {Status.NON_CONFORME: "error", Status.ESCALADE: "warning", Status.RESERVE: "notice"}
# The runner obeys the first at the start of a line, and the second anywhere in it.
_COMMAND = re.compile(r"^([^\w\n]*:)(?=:)|(##)(?=\[)", re.MULTILINE)
_ESCAPES = {"%": "%25", "\r": "%0D", "\n": "%0A"}
_PROPERTY_ESCAPES = _ESCAPES | {":": "%3A", ",": "%2C"}


def setting(name: str) -> str:
    if value := os.environ.get(name):
        return value
    raise CrewgateError(f"{name} is not set: `crewgate github` runs inside the crewgate workflow")


def scratch(name: str) -> Path:
    """A folder that lasts as long as the job."""
    folder = Path(setting("RUNNER_TEMP"), "crewgate", name)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def home_url() -> str:
    return f"{setting('GITHUB_SERVER_URL').rstrip('/')}/{setting('GITHUB_REPOSITORY')}"


def is_disposable() -> bool:
    """Whether the machine is thrown away after this job."""
    return os.environ.get("RUNNER_ENVIRONMENT") == "github-hosted"


def runs_crews() -> bool:
    """The workflow of `init --gate` has no job for them."""
    return os.environ.get("CREWGATE_GATE_ONLY") != "true"


def run_id() -> str:
    return os.environ.get("GITHUB_RUN_ID", "")


def require_no_token() -> None:
    if name := next((name for name in _TOKENS if os.environ.get(name)), None):
        raise CrewgateError(f"{name} is set in a step that runs judged code: remove it from there")


def say(message: str) -> None:
    print(_inert(message), file=sys.stderr, flush=True)


@contextmanager
def guarded_log() -> Iterator[None]:
    """Whoever writes to stderr meanwhile, the runner finds no command in it."""
    with redirect_stderr(_GuardedLog(sys.stderr)):
        yield


class _GuardedLog(io.StringIO):
    def __init__(self, log: TextIO) -> None:
        super().__init__()
        self._log = log

    def write(self, text: str) -> int:
        self._log.write(_inert(text))
        self._log.flush()
        return len(text)


def set_outputs(**values: str) -> None:
    """Each value is one line."""
    with Path(setting("GITHUB_OUTPUT")).open("a", encoding="utf-8") as file:
        file.writelines(f"{name}={value}\n" for name, value in values.items())


def write_summary(markdown: str) -> None:
    if file := os.environ.get("GITHUB_STEP_SUMMARY"):
        Path(file).write_text(markdown, encoding="utf-8")


def annotate(findings: Iterable[Finding]) -> None:
    """An annotation lands on the run's own commit, which is mostly the default branch's."""
    if os.environ.get("GITHUB_EVENT_NAME") not in (None, "pull_request_target", "merge_group"):
        return
    by_level: dict[str, list[Finding]] = {}
    for finding in findings:
        by_level.setdefault(_LEVELS[finding.status], []).append(finding)
    for level, found in by_level.items():
        for finding in found[:_ANNOTATIONS_A_LEVEL]:
            title = f"{finding.status} {finding.name}"
            given = {"title": title, "file": finding.path, "line": finding.line}
            properties = ",".join(
                f"{key}={_escaped(str(value), _PROPERTY_ESCAPES)}"
                for key, value in given.items()
                if value
            )
            text = one_line(f"{finding.message}. To do: {finding.required_action}", 1000)
            print(f"::{level} {properties}::{_escaped(text, _ESCAPES)}", flush=True)


def _inert(text: str) -> str:
    return _COMMAND.sub(r"\1\2 ", printable(text))


def _escaped(text: str, escapes: dict[str, str]) -> str:
    return _inert(text).translate(str.maketrans(escapes))
