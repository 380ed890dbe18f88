"""Whether a story was done, and what shows it: NOT-DONE, UNPROVEN and DOUBTFUL-FIX."""

from collections.abc import Iterator

from crewgate.base.text import one_line
from crewgate.pmo.case import Case
from crewgate.pmo.findings import built_in
from crewgate.pmo.rules.criteria import assess
from crewgate.pmo.rules.dossier import delivered_files
from crewgate.pmo.rules.evidence import (
    acceptance_commands,
    has_passed_acceptance,
    required_commands,
)
from crewgate.records.base import Status
from crewgate.records.verdict import Finding

_ABOUT = "criterion "


def criterion_of(finding: Finding) -> int | None:
    number = (finding.about or "").removeprefix(_ABOUT)
    return int(number) if finding.rule == "NOT-DONE" and number.isdecimal() else None


def story_is_done(case: Case) -> Iterator[Finding]:
    unproven = list(_unproven(case)) if has_passed_acceptance(case) else []
    if not _is_told_by_another_rule(case):
        for criterion, _, gap in assess(case):
            # One reserve is enough for a story that nothing proves.
            if gap and not (unproven and gap.status is Status.RESERVE):
                text = one_line(criterion.text, 200)
                yield built_in(
                    "NOT-DONE",
                    gap.status,
                    f'criterion {criterion.number}, "{text}": {gap.problem}',
                    gap.action,
                    agent=gap.agent,
                    about=f"{_ABOUT}{criterion.number}",
                )
    yield from unproven


def _is_told_by_another_rule(case: Case) -> bool:
    """INCOMPLETE says that work is missing, and CHECK that nothing has run."""
    statuses, evidence = case.policy.settings.statuses, case.dossier.evidence
    is_incomplete = case.dossier.missing or not delivered_files(case)
    has_run = evidence and evidence.tree == case.change.tree and evidence.checks
    is_unchecked = required_commands(case) and not has_run
    return bool(
        (is_incomplete and "INCOMPLETE" not in statuses)
        or (is_unchecked and "CHECK" not in statuses)
    )


def _unproven(case: Case) -> Iterator[Finding]:
    evidence = case.dossier.evidence
    if evidence is None or evidence.on_base is None:
        message = "the acceptance commands were not run on the base, so they prove nothing"
    elif all(result.passed for result in evidence.on_base):
        commands = ", ".join(f"`{command}`" for command in acceptance_commands(case).values())
        message = f"the acceptance commands already pass on the base, and prove nothing: {commands}"
    else:
        return
    action = "read the change, or give the story a command that fails without it"
    yield built_in("UNPROVEN", Status.RESERVE, message, action)


def doubtful_fix(case: Case) -> Iterator[Finding]:
    latest = {each.task: each for each in case.dossier.deliveries if each.files}
    for delivery in latest.values():
        compared = delivery.search and delivery.search.compared
        doubts = (each for each in compared.shown if each.doubt) if compared else None
        if doubts and (first := next(doubts, None)):
            yield built_in(
                "DOUBTFUL-FIX",
                Status.RESERVE,
                first.summary,
                "read the fix; if that result is wrong, add the right one to the story's example",
                agent=delivery.agent,
                about=delivery.task,
            )
