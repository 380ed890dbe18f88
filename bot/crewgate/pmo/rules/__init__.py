"""The rules, a file for each family."""

from collections.abc import Callable, Iterable, Iterator

from crewgate.pmo.case import STORY_RULES, Case
from crewgate.pmo.edits import Edit, Inspector
from crewgate.pmo.rules import boundaries, dossier, evidence, governance, prose
from crewgate.pmo.rules.content import ContentRules
from crewgate.records.verdict import Finding

PlainRule = Callable[[Case], Iterable[Finding]]
InspectingRule = Callable[[Case], Inspector]

# A whole tree has no authors and no history, so only the contracts' rules bind it.
CONTRACT_RULES: tuple[PlainRule, ...] = (prose.unverifiable_rules, evidence.required_checks)
CONTRACT_INSPECTORS: tuple[InspectingRule, ...] = (ContentRules,)
CHANGE_RULES: tuple[PlainRule, ...] = (
    boundaries.perimeter,
    boundaries.shared_file,
    boundaries.synthesis,
    governance.policy,
    governance.ledger,
    dossier.conflict,
    dossier.incomplete,
)


def _change_inspectors(case: Case) -> Iterator[InspectingRule]:
    """Imported late: most changes need only some, and each costs start-up time."""
    from crewgate.pmo.rules.on_demand import WeakenedTestsOnDemand
    from crewgate.pmo.rules.secrets import Secrets

    yield from (Secrets, WeakenedTestsOnDemand)
    if any(module.interfaces for module, _ in case.touched):
        from crewgate.pmo.rules.interface import Interfaces

        yield Interfaces
    if any(case.agents_of(file.path) for file in case.files):
        from crewgate.pmo.rules.dependency import Dependencies
        from crewgate.pmo.rules.placeholder import Placeholders
        from crewgate.pmo.rules.suppression import Suppressions

        yield from (Placeholders, Suppressions, Dependencies)


def apply_rules(case: Case) -> Iterator[Finding]:
    rules, inspecting = CONTRACT_RULES, CONTRACT_INSPECTORS
    if not case.is_whole_tree:
        rules, inspecting = CHANGE_RULES + rules, (*inspecting, *_change_inspectors(case))
        if case.dossier.story and case.rules >= STORY_RULES:
            from crewgate.pmo.rules.story import story_is_done

            rules = (*rules, story_is_done)
    for rule in rules:
        yield from rule(case)
    inspectors = [start(case) for start in inspecting]
    for file in case.files:
        edit = Edit(case, file)
        for inspector in inspectors:
            inspector.read(edit)
    for inspector in inspectors:
        yield from inspector.findings()
