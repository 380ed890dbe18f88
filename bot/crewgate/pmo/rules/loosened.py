"""CHECK-WEAKENED: an agent makes a lint, type or coverage check demand less."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from crewgate.analysis import Unreadable
from crewgate.analysis.artifacts import artifact_of
from crewgate.analysis.lint_settings import is_lint_settings, switched_off
from crewgate.analysis.roles import is_sample_data
from crewgate.base.text import one_line
from crewgate.pmo.case import Case
from crewgate.pmo.edits import Edit
from crewgate.pmo.findings import built_in
from crewgate.records.base import Status
from crewgate.records.verdict import Finding

if TYPE_CHECKING:
    from crewgate.analysis.strictness import Demand

# The starts of the files' names, in lower case and without a leading dot.
_SETTINGS = (
    *("package.json", "pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini", "coveragerc"),
    *("mypy.ini", "ruff.toml", "flake8", "pylintrc", "pyrightconfig.", "tsconfig", "jsconfig"),
    *("eslintrc", "eslint.config.", "eslintignore", "biome.json", "oxlintrc", "stylelintignore"),
    *("jest.config.", "vitest.config.", "vite.config.", "next.config.", "nycrc", "c8rc"),
    *("codecov.y", "golangci.", "cargo.toml", "pom.xml", "build.gradle", "simplecov"),
    *("makefile", "gnumakefile", "justfile", "taskfile.", "gitlab-ci.", "pre-commit-config."),
)
_CI_FOLDERS = (".github/workflows/", ".gitea/workflows/", ".forgejo/workflows/", ".circleci/")


class LoosenedChecks:
    def __init__(self, case: Case) -> None:
        self._case = case
        self._were: dict[str, dict[str, list[Demand]]] = {}
        self._are: dict[str, dict[str, list[Demand]]] = {}
        self._switched_off: dict[str, set[str]] = {}
        self._found: list[Finding] = []

    def read(self, edit: Edit) -> None:
        if not (edit.agent and _may_set_up_a_check(edit.path)):
            return
        from crewgate.analysis.strictness import demands, exemptions

        with suppress(Unreadable):
            self._are[edit.path] = demands(edit.new) if edit.new else {}
            # A file that goes with its folder leaves no code unchecked.
            folder = edit.path.rpartition("/")[0]
            if edit.old and (not folder or self._case.change.after.entry(folder)):
                self._were[edit.path] = demands(edit.old)
            if edit.old and edit.new:
                had = Counter(use.name for use in exemptions(edit.old))
                for use in exemptions(edit.new):
                    had[use.name] -= 1
                    if had[use.name] < 0:
                        self._found.append(self._finding(edit.path, use.line, use.name))
                keys = switched_off(edit.new) if is_lint_settings(edit.path) else ()
                self._switched_off[edit.path] = {key.rpartition(".")[2] for key, _ in keys}

    def findings(self) -> Iterator[Finding]:
        yield from self._found
        for path, were in self._were.items():
            for namesakes in were.values():
                yield from self._compare(path, namesakes)

    def _compare(self, path: str, were: list[Demand]) -> Iterator[Finding]:
        name = were[0].name
        are = self._are[path].get(name)
        if not are:  # it may have moved to another file
            moved = ((p, it) for p, found in self._are.items() for it in found.get(name, ()))
            path, best = max(moved, key=lambda pair: pair[1].level, default=(path, None))
            if best is None:
                if not self._is_covered(name, path):
                    yield self._finding(path, None, f"dropping {name}")
                return
            are = [best]
        lost = Counter(it.level for it in were) - Counter(it.level for it in are)
        gained = Counter(it.level for it in are) - Counter(it.level for it in were)
        for was, now in zip(sorted(lost.elements()), sorted(gained.elements()), strict=False):
            if now < was:
                old = next(it.value for it in were if it.level == was)
                new = next(it for it in are if it.level == now)
                what = f"changing {name} from {old} to" if old else f"running {name} in"
                yield self._finding(path, new.line, f"{what} {new.value}")
                return

    def _is_covered(self, name: str, path: str) -> bool:
        """By a wider setting, or by SUPPRESSION, which reports one that is turned off."""
        wider = {"strict"} if name.isidentifier() else set()
        if name.startswith("the rule "):
            wider = {"the rule ALL", *(name[:end] for end in range(len("the rule "), len(name)))}
        is_implied = any(it in found for found in self._are.values() for it in wider)
        return is_implied or name.removeprefix("the rule ") in self._switched_off.get(path, ())

    def _finding(self, path: str, line: int | None, how: str) -> Finding:
        how = one_line(how, 160)
        return built_in(
            "CHECK-WEAKENED",
            Status.RESERVE,
            f"{path} loosens a check by {how}",
            f"mend what the check reports and undo this in {path}, or see that it is wanted",
            path=path,
            line=line,
            agent=self._case.agent_of(path),
            about=how,
        )


def _may_set_up_a_check(path: str) -> bool:
    name = path.rpartition("/")[2].lower().removeprefix(".")
    is_known = name.startswith(_SETTINGS) or name.endswith((".sh", ".bash", ".mk"))
    return (is_known or path.startswith(_CI_FOLDERS)) and not (
        is_sample_data(path) or artifact_of(path)
    )
