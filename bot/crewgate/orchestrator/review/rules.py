"""Asks for the reviews that the contracts' `review` rules name."""

import re
from collections.abc import Iterator

from crewgate.analysis.secrets import redact
from crewgate.base.text import one_line
from crewgate.orchestrator.context import Run
from crewgate.pmo import Case
from crewgate.records.dossier import Concern, PlannedTask, Review
from crewgate.records.names import as_name


def collect_reviews(run: Run, case: Case) -> Iterator[Review]:
    for module, rule, paths in case.rules_in_play():
        reviewer = rule.check.review if rule.check else None
        if reviewer is None or reviewer not in run.crew.agents:
            continue
        task = PlannedTask(
            task=as_name(f"review-{module.name}-{rule.id}"),
            agent=reviewer,
            description=(
                f'Does the change to {", ".join(paths[:20])} break the rule "{rule.text}"? '
                "For each changed line that does, write one line: PATH:LINE: why. "
                "If none does, write: No concern."
            ),
            advisory=True,
        )
        run.progress.say(f"{reviewer} reviews {module.name} against {rule.id}")
        if (report := run.agents.report_on_synthesis(task)[1]) is not None:
            concerns = list(_cited(report, paths))
            yield Review(agent=reviewer, module=module.name, rule=rule.id, concerns=concerns)


def _cited(report: str, paths: list[str]) -> Iterator[Concern]:
    for line in report.splitlines():
        for path in paths:
            if cited := re.search(rf"{re.escape(path)}`?(?::|,? line )(\d{{1,9}})", line):
                yield Concern(path=path, line=int(cited[1]), text=one_line(redact(line), 1000))
