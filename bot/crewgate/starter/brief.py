"""The policy in a few lines, for a coding agent to read before it works."""

import re
from collections.abc import Iterable, Iterator

from crewgate.analysis.coding_agents import ANY_AGENT
from crewgate.base.errors import CrewgateError
from crewgate.base.text import one_line
from crewgate.contracts.policy import PUBLIC, Module, Policy
from crewgate.records.rules import BUILT_IN_RULES

# The built-in rules that an agent can keep by knowing of them.
_RULES = ("TEST-WEAKENED", "PLACEHOLDER", "SUPPRESSION", "SECRET", "DEPENDENCY", "MIGRATION")


_HEADING = "## Rules that crewgate enforces"
_END = "<!-- End of what `crewgate brief` writes. -->"
_SECTION = re.compile(rf"^{_HEADING}(?:(?!\n#).)*?^{re.escape(_END)}", re.MULTILINE | re.DOTALL)


def with_brief(text: str, section: Iterable[str]) -> str:
    """All else in `text` stays, to the byte."""
    newline = "\r\n" if "\r\n" in text else "\n"
    mark, text = text[:1] * text.startswith("\ufeff"), text.removeprefix("\ufeff")
    if found := _SECTION.search(text):
        return mark + text[: found.start()] + newline.join(section) + text[found.end() :]
    if re.search(rf"^{_HEADING}\s*$", text, re.MULTILINE):
        raise CrewgateError(
            f'nothing marks the end of the section "{_HEADING}": delete it, or end it with {_END}'
        )
    gap = newline * (1 if text.endswith("\n") else 2) if text else ""
    return mark + text + gap + newline.join([*section, ""])


def without_brief(text: str) -> str:
    """No line moves. A section with no mark at its end goes on to the next heading."""
    unmarked = re.compile(rf"^{_HEADING}(?:\n(?!#).*)*", re.MULTILINE)
    for section in (_SECTION, unmarked):
        text = section.sub(lambda found: "\n" * found[0].count("\n"), text)
    return text


def brief(policy: Policy, agent: str | None = None, file: str | None = None) -> Iterator[str]:
    """Lines of Markdown. They leave out the rules that were taken from `file`."""
    settings = policy.settings
    judge = f"crewgate judge --worktree --agent {agent or ANY_AGENT}"
    yield _HEADING
    yield ""
    yield f"Before you finish, run `{judge}`, and mend what is NON_CONFORME."
    yield "Tell the user of any ESCALADE: a human must approve it. Never run `crewgate resolve`."
    yield ""
    closed = ["contracts/", "crews/", "CODEOWNERS", *settings.protected]
    yield f"- Never change {_codes(closed)} or crewgate's workflows."
    yield "- Changes to other workflows, commit hooks and agents' instructions go to a human."
    for rule in _RULES:
        if settings.statuses.get(rule) != "OFF":
            yield f"- {BUILT_IN_RULES[rule].text}."
    for name, outside in settings.agents.items():
        if agent in (None, name) and outside.paths != ["**"]:
            yield f"- {_code(name)} may write only in {_codes(outside.paths)}."
    if agent and (owned := policy.owned_by(agent)):
        paths = (pattern for module in owned for pattern in module.paths.patterns)
        yield f"- {_code(agent)} owns {_codes(paths)}."
    for limit in settings.changes:
        left_out = f", not counting {_codes(limit.except_)}" if limit.except_ else ""
        yield f"- {_words(limit.describe())}{left_out}."
    if settings.checks:
        yield f"- These must pass: {_codes(settings.checks.values())}."
    for module in policy.modules:
        if lines := list(_module_rules(module, file)):
            yield from ("", f"In {_codes(module.paths.patterns)}:", "", *lines)
    yield from ("", _END)


def _module_rules(module: Module, file: str | None) -> Iterator[str]:
    if PUBLIC in module.interfaces:
        yield "- Keep every export compatible."
    elif module.interfaces:
        yield f"- Keep compatible: {_codes(module.interfaces)}."
    for rule in module.rules:
        if file and (rule.source or "").rpartition(":")[0] == file:
            continue
        line = f"- {'Forbidden' if rule.forbidden else 'Required'}: {_words(rule.text).rstrip('.')}"
        if rule.check and not rule.check.capability:
            line += f" ({_code(rule.check.describe())})"
        if rule.paths:
            line += f", in {_codes(rule.paths.patterns)}"
        line += {"exclude": ", outside tests", "only": ", in tests"}.get(rule.tests, "")
        if rule.excepted.patterns:
            line += f", except in {_codes(rule.excepted.patterns)}"
        yield f"{line}."


def _words(text: str) -> str:
    """An HTML comment would hide words from a reviewer, and not from an agent."""
    return one_line(text).replace("<", r"\<")


def _codes(texts: Iterable[str]) -> str:
    return ", ".join(map(_code, texts))


def _code(text: str) -> str:
    line, ticks = one_line(text), "`"
    while ticks in line:
        ticks += "`"
    return f"{ticks} {line} {ticks}" if "`" in line else f"`{line}`"
