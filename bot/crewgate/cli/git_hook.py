"""`crewgate hook pre-commit` and `crewgate hook pre-push`."""

from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

from crewgate.cli import output, verdicts
from crewgate.cli.options import Format
from crewgate.gate import evidence, hooks
from crewgate.gate.service import GateService
from crewgate.records.base import Status
from crewgate.records.verdict import Finding
from crewgate.repository.git import Repository


def judge_and_exit(is_push: bool, base: str | None, agent: str | None, form: Format) -> NoReturn:
    with Repository(Path.cwd()) as repository:
        if is_push:
            pushed = hooks.pushed_case(repository, base, agent)
            findings = GateService(repository, output.say).judge(pushed).findings
        else:
            staged = hooks.staged_case(repository, base, agent)
            findings = evidence.findings_without_checks(staged) if staged else []
    # An escalation passes: the human who decides it needs the commit to look at.
    stops = any(finding.status is Status.NON_CONFORME for finding in findings)
    document = {"stopped": stops, "findings": [finding.document() for finding in findings]}
    output.show(document, _lines(findings, stops), form)
    raise SystemExit(int(stops))


def _lines(findings: list[Finding], stops: bool) -> Iterator[str]:
    if stops:
        yield "Stopped: this would be NON_CONFORME."
    elif findings:
        yield "Let through, with findings that the pull request will meet again."
    yield from verdicts.list_findings(findings)
