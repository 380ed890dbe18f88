"""Applies the rules that `records/rules.py` lists. Each family of rules has a file here."""

from collections.abc import Iterable, Iterator
from typing import Any

from crewgate.base.lazy import load
from crewgate.pmo.case import Case
from crewgate.pmo.edits import Edit, FileRule
from crewgate.pmo.rules.prose import unverifiable_rules
from crewgate.records.change import FileChange
from crewgate.records.rules import BUILT_IN_RULES, Scope
from crewgate.records.verdict import Finding

_READ_EVIDENCE = ("CHECK", "NOT-DONE", "UNPROVEN")


def apply_rules(case: Case) -> Iterator[Finding]:
    found = static_findings(case) if case.static_findings is None else case.static_findings
    evidence = case.dossier.evidence
    if evidence and evidence.old_tests and evidence.tree == case.change.tree:
        found = load(__name__, "old_tests:weighed")(case, found, evidence.old_tests)
    yield from found
    for rule in _due(case, _READ_EVIDENCE):
        yield from rule(case)


def static_findings(case: Case) -> list[Finding]:
    """They are the same before and after the checks have run."""
    return findings_of(case, [name for name in BUILT_IN_RULES if name not in _READ_EVIDENCE])


def contract_findings(case: Case) -> list[Finding]:
    """Those of the contracts alone, less their commands."""
    return findings_of(case, ["UNREADABLE", "INTERFACE"])


def findings_of(case: Case, names: Iterable[str]) -> list[Finding]:
    """Those of the built-in rules with these names."""
    rules = _due(case, names)
    file_rules: list[FileRule[Any]] = [rule(case) for rule in rules if isinstance(rule, type)]

    def read(file: FileChange) -> list[list[Any]]:
        edit = Edit(case, file)
        return [list(rule.read(edit)) for rule in file_rules]

    # Other processes may start reading now, while this one applies the other rules.
    readings = (case.spread and case.spread(read, case.files)) or map(read, case.files)
    found = list(unverifiable_rules(case))
    for rule in rules:
        found += () if isinstance(rule, type) else rule(case)
    notes = list(readings)
    for number, rule in enumerate(file_rules):
        found += rule.findings([note for of_a_file in notes for note in of_a_file[number]])
    return found


def _due(case: Case, names: Iterable[str]) -> list[Any]:
    """Each is a function from a Case to findings, or a FileRule."""
    scopes, rules = _scopes(case), (BUILT_IN_RULES[name] for name in names)
    return [load(__name__, rule.code) for rule in rules if rule.scope in scopes]


def _scopes(case: Case) -> set[Scope]:
    if case.is_whole_tree:  # which has no authors and no history
        return {"always"}
    applies: dict[Scope, object] = {
        "always": True,
        "any change": True,
        "agents' changes": any(case.agents_of(file.path) for file in case.files),
        "listed interfaces": any(module.interfaces for module, _ in case.touched),
        "stories": case.dossier.story,
        "proofs": case.policy.settings.proof,
    }
    return {scope for scope, holds in applies.items() if holds}
