"""Applies the rules that `records/rules.py` lists. Each family of rules has a file here."""

from collections.abc import Iterator

from crewgate.base.lazy import load
from crewgate.pmo.case import Case
from crewgate.pmo.edits import Edit, Inspector
from crewgate.pmo.rules.prose import unverifiable_rules
from crewgate.records.rules import BUILT_IN_RULES, Scope
from crewgate.records.verdict import Finding


def apply_rules(case: Case) -> Iterator[Finding]:
    """Each changed file is read once, and shown to every Inspector."""
    scopes = _scopes(case)
    due = (r.code for r in BUILT_IN_RULES.values() if r.scope in scopes)
    inspectors: list[Inspector] = []
    yield from unverifiable_rules(case)
    for rule in (load(__name__, code) for code in dict.fromkeys(due)):
        if isinstance(rule, type):
            inspectors.append(rule(case))
        else:
            yield from rule(case)
    for file in case.files:
        edit = Edit(case, file)
        for inspector in inspectors:
            inspector.read(edit)
    for inspector in inspectors:
        yield from inspector.findings()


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
