"""The contracts' rules on what code does (capability, imports, pattern, regex), and UNREADABLE."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from crewgate import analysis
from crewgate.analysis import Source, Unreadable, Use
from crewgate.base.text import digest, one_line
from crewgate.contracts.models import Check
from crewgate.contracts.policy import Module, Rule
from crewgate.pmo.case import Case
from crewgate.pmo.edits import Edit
from crewgate.pmo.findings import built_in, of_contract
from crewgate.pmo.novelty import Sighting, brought_in, sightings
from crewgate.pmo.rules.imports.bans import Bans
from crewgate.pmo.rules.imports.locator import SCRIPTS, Locator
from crewgate.records.base import Status
from crewgate.records.verdict import Finding

_CONTENT_KINDS = ("capability", "imports", "pattern", "regex")


class _Search(NamedTuple):
    module: Module
    rule: Rule
    check: Check


class _Reading(NamedTuple):
    """Of one file. Sightings are listed by the number of their search."""

    old: dict[int, list[Sighting]]
    new: dict[int, list[Sighting]]
    blind_spots: list[Finding]


class ContentRules:
    def __init__(self, case: Case) -> None:
        self._case = case
        self._before, self._after = Locator(case.change.before), Locator(case.change.after)
        self._bans = cache(Bans)
        self._searches: list[_Search] = []
        self._by_path: dict[str, list[int]] = {}
        for module, rule, paths in case.rules_in_play():
            if rule.check and rule.check.kind in _CONTENT_KINDS:
                for path in paths:
                    self._by_path.setdefault(path, []).append(len(self._searches))
                self._searches.append(_Search(module, rule, rule.check))
        self._read_here: list[_Reading] = []
        self._read_elsewhere: Iterable[_Reading] | None = None
        if case.spread:
            files = [file for file in case.files if file.path in self._by_path]
            self._read_elsewhere = case.spread(lambda file: self._search(Edit(case, file)), files)

    def read(self, edit: Edit) -> None:
        if self._read_elsewhere is None and edit.path in self._by_path:
            self._read_here.append(self._search(edit))

    def findings(self) -> Iterator[Finding]:
        readings = list(self._read_elsewhere or self._read_here)
        readers: dict[int, list[_Reading]] = {}
        for reading in readings:
            for number in reading.old.keys() | reading.new.keys():
                readers.setdefault(number, []).append(reading)
        for number, search in enumerate(self._searches):
            old = [seen for it in readers.get(number, ()) for seen in it.old.get(number, ())]
            new = [seen for it in readers.get(number, ()) for seen in it.new.get(number, ())]
            for path, use, _ in brought_in(old, new, is_code=not search.check.regex):
                what = _describe(search.check, use)
                yield of_contract(
                    search.module,
                    search.rule,
                    f"the change brings in {what}",
                    f"remove {what} at {path}:{use.line}",
                    path=path,
                    line=use.line,
                    agent=self._case.agent_of(path),
                    about=digest(use.name, use.code)[:12],
                )
        for reading in readings:
            yield from reading.blind_spots
        rules = (rule for module in self._case.policy.modules for rule in module.rules)
        if any(rule.check and rule.check.indirect for rule in rules):
            from crewgate.pmo.rules.imports.chains import indirect_imports

            yield from indirect_imports(self._case, self._before, self._after)

    def _search(self, edit: Edit) -> _Reading:
        reading, unreadable = _Reading({}, {}, []), None
        for number in self._by_path[edit.path]:
            search = self._searches[number]
            if edit.old and not _why_unchecked(search.check, edit.old):
                with suppress(Unreadable):  # then nothing old excuses anything new
                    reading.old[number] = self._find(search.check, edit.old, self._before)
            if edit.new and (reason := _why_unchecked(search.check, edit.new)):
                reading.blind_spots.append(self._unchecked(search, edit, reason))
            elif edit.new:
                try:
                    reading.new[number] = self._find(search.check, edit.new, self._after)
                except Unreadable as error:
                    unreadable = unreadable or _unreadable(search.module, edit, error)
        if unreadable:
            reading.blind_spots.append(unreadable)
        return reading

    def _find(self, check: Check, source: Source, locator: Locator) -> list[Sighting]:
        if not source.language and (not check.regex or (source := _as_utf8(source)).is_binary):
            return []
        if check.capability:
            uses = analysis.capability_uses(source, check.capability)
        elif check.imports:
            bans = self._bans(locator, tuple(check.imports))
            uses = bans.uses(source)
        elif check.pattern:
            uses = analysis.pattern_matches(source, check.pattern)
        else:
            uses = analysis.regex_matches(source, check.regex or "")
        return sightings(source, uses)

    def _unchecked(self, search: _Search, edit: Edit, reason: str) -> Finding:
        return of_contract(
            search.module,
            search.rule,
            f"this rule is unchecked in {edit.path}: {reason}",
            f'read {edit.path} against "{search.rule.text}"',
            status=Status(self._case.policy.settings.unchecked),
            path=edit.path,
            about="unchecked",
        )


def _why_unchecked(check: Check, source: Source) -> str | None:
    if not source.language and not analysis.is_code(source.path):
        return None
    if source.is_lfs_pointer:
        return "its content is in Git LFS"
    if check.regex:
        return None
    if not source.language:
        return "its language cannot be analysed"
    languages = {check.language, source.language}
    if check.pattern and len(languages) > 1 and languages != set(SCRIPTS):
        return f"the pattern is for {check.language}"
    return None


def _as_utf8(source: Source) -> Source:
    encoding = json.detect_encoding(source.data)  # tells UTF-16 and UTF-32 by their first bytes
    try:
        text = source.data.decode(encoding, "replace" if "utf-8" in encoding else "strict")
    except UnicodeDecodeError:
        text = "\0"  # binary data that starts as wide text does
    return Source(source.path, text.encode())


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
