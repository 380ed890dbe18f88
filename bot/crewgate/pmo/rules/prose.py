"""The contracts' rules that no program checks: unbound prose, `review` and `human`."""

from collections.abc import Iterator

from crewgate.contracts.policy import Module, Rule
from crewgate.pmo.case import Case
from crewgate.pmo.edits import Edit
from crewgate.pmo.findings import of_contract
from crewgate.records.base import Status
from crewgate.records.verdict import Finding


def unverifiable_rules(case: Case) -> Iterator[Finding]:
    for module, rule, paths in case.rules_in_play():
        read = f'read the change to {module.name} against "{rule.text}"'
        if rule.check is None:
            yield of_contract(
                module,
                rule,
                f"{module.name} changes, and nothing checks this rule",
                f"{read}, or give the rule a `check` at {module.file}:{rule.line}",
                status=Status(case.policy.settings.unchecked),
            )
        elif rule.check.human:
            message = f"{module.name} changes, and this rule is a human's to check"
            action = f"{read}, then approve or reject it"
            yield of_contract(module, rule, message, action, status=Status.ESCALADE)
        elif rule.check.review:
            yield from _review(case, module, rule, paths, read)


def _review(
    case: Case, module: Module, rule: Rule, paths: list[str], read: str
) -> Iterator[Finding]:
    """A model's word can call a human, and can never clear a rule."""
    reviewer = rule.check.review if rule.check else None
    reviews = [
        review
        for review in case.dossier.reviews
        if (review.agent, review.module, review.rule) == (reviewer, module.name, rule.id)
    ]
    files = {file.path: file for file in case.files}
    concerns = [
        concern
        for review in reviews
        for concern in review.concerns
        if concern.path in paths and concern.line in Edit(case, files[concern.path]).added_lines
    ]
    for concern in concerns:
        yield of_contract(
            module,
            rule,
            f"{reviewer} has a concern: {concern.text}",
            f"weigh the concern about {concern.path}:{concern.line}, then approve or reject",
            status=Status.ESCALADE,
            path=concern.path,
            line=concern.line,
            agent=case.agent_of(concern.path),
        )
    if not concerns:
        message = f"{reviewer} has not reviewed this change"
        if reviews:
            message = f"{reviewer} raised no concern on a changed line, which proves nothing"
        yield of_contract(module, rule, message, read, status=Status.RESERVE)
