"""The contracts' rules on what a file holds, and UNREADABLE."""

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
from crewgate.analysis.files.roles import is_test_code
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

_PARTS = {"path": "the path", "file_name": "the name of", "function_name": "the name"}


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
            if rule.check and rule.check.is_on_content:
                for path in paths:
                    self._by_path.setdefault(path, []).append(len(self._searches))
                self._searches.append(_Search(module, rule, rule.check))
        self._capabilities = sorted({each.check.capability or "" for each in self._searches} - {""})

    def read(self, edit: Edit) -> Iterator[Finding | tuple[int, Sighting]]:
        unreadable = None
        for number in self._by_path.get(edit.path, ()):
            search = self._searches[number]
            with suppress(Unreadable):  # then nothing old excuses anything new
                yield from ((number, seen) for seen in self._find(search, edit.old, False))
            try:
                yield from ((number, seen) for seen in self._find(search, edit.new, True))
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
            for path, use, *_ in brought_in(found, is_code=not check.is_on_a_part):
                yield of_contract(
                    module,
                    rule,
                    *_words(check, use, path),
                    path=path,
                    line=use.line,
                    agent=self.case.agent_of(path),
                    about=digest(use.name, use.code)[:12],
                )
        checks = [rule.check for module in self.case.policy.modules for rule in module.rules]
        if any(check and check.is_on_form for check in checks):
            yield from load(__package__, "forms:form_rules")(self.case)
        if any(check and check.indirect for check in checks):
            yield from load(__package__, "chains:indirect_imports")(self.case)

    def _find(self, search: _Search, file: Facts | None, is_new: bool) -> list[Sighting]:
        if not file:
            return []
        uses = self._uses(search, file, self.case.after if is_new else self.case.before)
        if uses and search.rule.tests != "include" and not is_test_code(file.path):
            is_for_tests, spans = search.rule.tests == "only", file.inline_tests
            uses = [
                use
                for use in uses
                if any(first <= use.line <= last for first, last in spans) == is_for_tests
            ]
        if not any(use.code for use in uses):
            return [Sighting(file.path, use, is_new) for use in uses]
        lines = file.text.split("\n")
        around = ("\n".join(lines[max(use.line - 2, 0) : use.line + 1]) for use in uses)
        return [
            Sighting(file.path, use, is_new, text) for use, text in zip(uses, around, strict=True)
        ]

    def _uses(self, search: _Search, file: Facts, project: ProjectFacts) -> list[Use]:
        check = search.check
        is_a_program = file.language or is_code(file.path)
        if check.is_on_paths:  # no other path excuses it
            return [Use(file.path, 1, "") for _ in file.breaches(check.part_rule())]
        if is_a_program and file.is_lfs_pointer:
            raise Unchecked("its content is in Git LFS")
        if check.is_plain_regex:
            return file.lines_matching(check.regex or "")
        if check.is_on_a_part:
            return file.breaches(check.part_rule(spares_tests=search.rule.tests == "exclude"))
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


def _words(check: Check, use: Use, path: str) -> tuple[str, str]:
    """The message and the action. Neither has the code itself, which may hold a secret."""
    name, place = one_line(use.name, 120), f"{path}:{use.line}"
    if check.capability:
        what = f"the use of {name} ({check.capability})"
    elif check.imports:
        what = f"the import of {name}"
    elif check.pattern or (use.code and check.in_ != "function_name"):
        what = f"the code that matches `{one_line(check.regex or use.name, 120)}`"
    else:
        part = f"{_PARTS.get(check.in_, 'the function')} {name}" if name else path
        return f"{part} {check.fault()}", f"mend {part}, at {place}"
    return f"the change brings in {what}", f"remove {what} at {place}"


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
