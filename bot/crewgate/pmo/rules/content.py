"""The contracts' rules on what code does (capability, imports, pattern, regex), and UNREADABLE."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from crewgate.analysis import (
    Facts,
    ProjectFacts,
    Unchecked,
    Unreadable,
    Use,
    is_code,
)
from crewgate.analysis.files.languages import pack_named
from crewgate.base.lazy import load
from crewgate.base.text import digest, one_line
from crewgate.contracts.models import Check
from crewgate.contracts.policy import Module, Rule
from crewgate.pmo.case import Case
from crewgate.pmo.edits import Edit, FileRule
from crewgate.pmo.findings import built_in, of_contract
from crewgate.pmo.sightings import Sighting, brought_in
from crewgate.records.base import Status
from crewgate.records.verdict import Finding

_CONTENT_KINDS = ("capability", "imports", "pattern", "regex")


class _Search(NamedTuple):
    module: Module
    rule: Rule
    check: Check


class ContentRules(FileRule[Finding | tuple[int, Sighting]]):
    """Each sighting is noted with the number of its search."""

    def __init__(self, case: Case) -> None:
        super().__init__(case)
        self._bans = cache(lambda project, names: load(__package__, "bans:Bans")(project, names))
        self._searches: list[_Search] = []
        self._by_path: dict[str, list[int]] = {}
        for module, rule, paths in case.rules_in_play():
            if rule.check and rule.check.kind in _CONTENT_KINDS:
                for path in paths:
                    self._by_path.setdefault(path, []).append(len(self._searches))
                self._searches.append(_Search(module, rule, rule.check))
        self._capabilities = sorted({each.check.capability or "" for each in self._searches} - {""})

    def read(self, edit: Edit) -> Iterator[Finding | tuple[int, Sighting]]:
        unreadable = None
        for number in self._by_path.get(edit.path, ()):
            search = self._searches[number]
            with suppress(Unreadable):  # then nothing old excuses anything new
                yield from ((number, seen) for seen in self._find(search.check, edit.old, False))
            try:
                yield from ((number, seen) for seen in self._find(search.check, edit.new, True))
            except Unchecked as gap:
                yield self._unchecked(search, edit, gap.reason)
            except Unreadable as error:
                unreadable = unreadable or _unreadable(search.module, edit, error)
        yield from [unreadable] if unreadable else []

    def findings(self, notes: list[Finding | tuple[int, Sighting]]) -> Iterator[Finding]:
        seen: dict[int, list[Sighting]] = {}
        for note in notes:
            if isinstance(note, Finding):
                yield note
            else:
                seen.setdefault(note[0], []).append(note[1])
        for number, found in seen.items():
            module, rule, check = self._searches[number]
            for path, use, *_ in brought_in(found, is_code=not check.regex):
                what = _describe(check, use)
                yield of_contract(
                    module,
                    rule,
                    f"the change brings in {what}",
                    f"remove {what} at {path}:{use.line}",
                    path=path,
                    line=use.line,
                    agent=self.case.agent_of(path),
                    about=digest(use.name, use.code)[:12],
                )
        rules = (rule for module in self.case.policy.modules for rule in module.rules)
        if any(rule.check and rule.check.indirect for rule in rules):
            yield from load(__package__, "chains:indirect_imports")(self.case)

    def _find(self, check: Check, file: Facts | None, is_new: bool) -> list[Sighting]:
        uses = (
            self._uses(check, file, self.case.after if is_new else self.case.before) if file else []
        )
        if not (file and uses):
            return []
        lines = file.text.split("\n")
        around = ("\n".join(lines[max(use.line - 2, 0) : use.line + 1]) for use in uses)
        return [
            Sighting(file.path, use, is_new, text) for use, text in zip(uses, around, strict=True)
        ]

    def _uses(self, check: Check, file: Facts, project: ProjectFacts) -> list[Use]:
        is_a_program = file.language or is_code(file.path)
        if is_a_program and file.is_lfs_pointer:
            raise Unchecked("its content is in Git LFS")
        if check.regex:
            return file.lines_matching(check.regex)
        if not is_a_program:
            return []
        if check.capability:
            return file.capabilities(self._capabilities).get(check.capability, [])
        if check.imports:
            uses: list[Use] = self._bans(project, tuple(check.imports)).uses(file)
            return uses
        if file.language and pack_named(check.language or "").family != file.pack.family:
            raise Unchecked(f"the pattern is for {check.language}")
        return file.code_matching(check.pattern or "")

    def _unchecked(self, search: _Search, edit: Edit, reason: str) -> Finding:
        return of_contract(
            search.module,
            search.rule,
            f"this rule is unchecked in {edit.path}: {reason}",
            f'read {edit.path} against "{search.rule.text}"',
            status=Status(self.case.policy.settings.unchecked),
            path=edit.path,
            about="unchecked",
        )


def _describe(check: Check, use: Use) -> str:
    # Never the code itself, which may hold a secret.
    name = one_line(use.name, 120)
    if check.capability:
        return f"the use of {name} ({check.capability})"
    if check.imports:
        return f"the import of {name}"
    return f"the code that matches `{name}`"


def _unreadable(module: Module, edit: Edit, error: Unreadable) -> Finding:
    return built_in(
        "UNREADABLE",
        Status.NON_CONFORME if edit.agent else Status.ESCALADE,
        f"{edit.path} cannot be analysed: {error.reason}",
        f"mend {edit.path}{f':{error.line}' if error.line else ''}, as {error.reason}",
        path=edit.path,
        line=error.line,
        agent=edit.agent,
        module=module.name,
    )
