"""Spares most changes the start-up time of TEST-WEAKENED."""

import re
from collections.abc import Iterable

from crewgate.analysis import language_of
from crewgate.analysis.roles import is_test_code, is_unread_test
from crewgate.pmo.case import Case
from crewgate.pmo.edits import Edit, Inspector
from crewgate.records.verdict import Finding

# Wider than all that the rule looks for in the name of a source file.
_MAY_STEER_A_RUNNER = re.compile(r"test|jest|vite|sitecustomize|playwright|cypress", re.IGNORECASE)


class WeakenedTestsOnDemand:
    def __init__(self, case: Case) -> None:
        self._case = case
        self._rule: Inspector | None = None

    def read(self, edit: Edit) -> None:
        if _is_plain_source(edit):
            return
        if self._rule is None:
            from crewgate.pmo.rules.weakened import WeakenedTests

            self._rule = WeakenedTests(self._case)
        self._rule.read(edit)

    def findings(self) -> Iterable[Finding]:
        return self._rule.findings() if self._rule else ()


def _is_plain_source(edit: Edit) -> bool:
    path = edit.path
    if not language_of(path) or is_test_code(path) or is_unread_test(path):
        return False
    if _MAY_STEER_A_RUNNER.search(path):
        return False
    if path.endswith(".rs"):  # which holds its own tests
        return not any(it and b"test" in it.data for it in (edit.old, edit.new))
    return not (edit.new and b"def pytest_" in edit.new.data)
