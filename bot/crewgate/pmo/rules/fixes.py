"""DOUBTFUL-FIX: on another input, a bug's fix does what its example cannot account for."""

from collections.abc import Iterator

from crewgate.pmo.case import Case
from crewgate.pmo.findings import built_in
from crewgate.records.base import Status
from crewgate.records.verdict import Finding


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
