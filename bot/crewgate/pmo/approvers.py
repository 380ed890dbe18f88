"""Gives each finding the approvers that its rule or its contract names."""

from collections.abc import Mapping, Sequence

from msgspec import structs

from crewgate.base.text import digest
from crewgate.contracts.policy import Module, Policy
from crewgate.pmo.case import Case
from crewgate.records.decision import Choice, RequiredApprovers, Ruling
from crewgate.records.verdict import Finding

Rulings = Mapping[str, Sequence[Ruling]]  # by the binding that they cover, oldest first


def with_approvers(case: Case, findings: Sequence[Finding], rulings: Rulings) -> Sequence[Finding]:
    policy = case.policy
    rules = [rule for module in policy.modules for rule in module.rules]
    named = [it.approvers or it.approvals for it in policy.modules]
    if not any([*named, *(it.approvers or it.approvals for it in rules)]):
        return findings
    return [_with_its_own(policy, finding, rulings) for finding in findings]


def _with_its_own(policy: Policy, finding: Finding, rulings: Rulings) -> Finding:
    module = _module_of(policy, finding)
    if module is None:
        return finding
    rule = next((each for each in module.rules if each.id == finding.rule), module)
    names, needed = rule.approvers or module.approvers, rule.approvals or module.approvals or 1
    if not names and needed == 1:
        return finding
    # Part of the rule, so that an approval given under a base with other approvers never counts.
    wording, _, content = finding.binding.partition(".")
    binding = f"{digest(wording, sorted(names))[:16]}.{content}" if names else finding.binding
    given = {each.by for each in rulings.get(binding, ()) if each.choice is Choice.APPROVE}
    approvers = RequiredApprovers(names=list(names), needed=needed, given=sorted(given))
    return structs.replace(finding, approvers=approvers, binding=binding)


def _module_of(policy: Policy, finding: Finding) -> Module | None:
    """A contract's approvers also decide on built-in findings in its paths, and on its file."""
    if finding.module:
        return next((each for each in policy.modules if each.name == finding.module), None)
    path = finding.path
    guarded = [each for each in policy.modules if each.approvers or each.approvals]
    own_file = (each for each in guarded if path == each.file)
    holders = (each for each in guarded if path and path in each.paths)
    return next(own_file, None) or next(holders, None)
