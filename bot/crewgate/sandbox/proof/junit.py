"""Reads the JUnit XML that a command wrote anywhere in its copy."""

import glob
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree

from crewgate.analysis.files.languages import is_code
from crewgate.analysis.files.roles import is_test_code
from crewgate.sandbox.proof.facts import RunFact
from crewgate.sandbox.startup import reports_in
from crewgate.sandbox.workspace import SandboxCopy

_NOT_SEARCHED = (".git", ".venv", "node_modules")
_SUITE = re.compile(rb"<testsuites?[\s>]")


class JUnitReports:
    """Make it before the command runs: a report that was there already says nothing of this run."""

    def __init__(self, copy: SandboxCopy) -> None:
        self._copy = copy
        self._old = self._written(self._paths())

    def facts(self) -> Iterator[RunFact]:
        paths = self._paths()
        sources: dict[str, list[str]] = {}
        for path in paths:
            if is_code(path) and is_test_code(path):
                sources.setdefault(PurePosixPath(path).name.partition(".")[0], []).append(path)
        for path, _ in sorted(self._written(paths).items() - self._old.items()):
            file = self._copy.copy / path
            for data in filter(_SUITE.search, reports_in(file.parent, glob.escape(file.name))):
                with suppress(ElementTree.ParseError, ValueError, LookupError):  # cut off, or odd
                    yield from _cases(ElementTree.fromstring(data), sources)

    def _paths(self) -> list[str]:
        paths = []
        for folder, folders, names in os.walk(self._copy.copy):
            folders[:] = [name for name in folders if name not in _NOT_SEARCHED]
            place = Path(folder).relative_to(self._copy.copy)
            paths += [str(place / name) for name in names]
        return paths

    def _written(self, paths: list[str]) -> dict[str, int]:
        reports = (path for path in paths if path.endswith(".xml"))
        return {path: (self._copy.copy / path).lstat().st_ctime_ns for path in reports}


def _cases(root: ElementTree.Element, sources: Mapping[str, list[str]]) -> Iterator[RunFact]:
    for suite in root.iter("testsuite"):
        for case in suite.findall("testcase"):
            group = case.get("classname") or suite.get("name") or ""
            path = _source(case.get("file") or suite.get("file") or group, sources)
            test = f"{path or group}::{case.get('name', '')}"
            if faults := [*case.findall("failure"), *case.findall("error")]:
                said = faults[0].get("message") or (faults[0].text or "").strip()
                cause = ": ".join(filter(None, [faults[0].get("type"), said]))
                yield RunFact(family="junit", test=test, passed=False, cause=cause)
            else:
                yield RunFact(
                    family="junit", test=test, passed=case.find("skipped") is None or None
                )


def _source(place: str, sources: Mapping[str, list[str]]) -> str | None:
    """The test file that a path or a class's name stands for: the one that shares most words."""
    words = _words(place)
    candidates = [path for word in words for path in sources.get(word, ())]
    return max(
        sorted(candidates, key=len),
        key=lambda path: len(set(_words(path)) & set(words)),
        default=None,
    )


def _words(place: str) -> list[str]:
    return re.split(r"[/\\.:$+]+", place)
