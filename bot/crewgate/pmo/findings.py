"""Makes findings, each with its rule's own words."""

from crewgate.base.text import printable
from crewgate.contracts.policy import Module, Rule
from crewgate.records.base import Status
from crewgate.records.rules import BUILT_IN_RULES
from crewgate.records.verdict import Finding


def built_in(
    rule: str,
    status: Status,
    message: str,
    action: str,
    *,
    path: str | None = None,
    line: int | None = None,
    agent: str | None = None,
    module: str | None = None,
    about: str | None = None,
) -> Finding:
    return Finding(
        rule=rule,
        module=module,
        status=status,
        path=path and printable(path),
        line=line,
        agent=agent and printable(agent),
        message=printable(message),
        rule_text=BUILT_IN_RULES[rule].text,
        required_action=printable(action),
        about=about and printable(about),
    )


def of_contract(
    module: Module,
    rule: Rule,
    message: str,
    action: str,
    *,
    status: Status | None = None,
    path: str | None = None,
    line: int | None = None,
    agent: str | None = None,
    about: str | None = None,
) -> Finding:
    return Finding(
        rule=rule.id,
        module=module.name,
        status=status or rule.status,
        path=path and printable(path),
        line=line,
        agent=agent and printable(agent),
        message=printable(message),
        rule_text=printable(rule.text),
        required_action=printable(action),
        about=about and printable(about),
    )
