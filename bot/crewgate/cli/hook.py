"""`crewgate hook`: what `.pre-commit-hooks.yaml` and the coding agents' hooks run."""

import json
import sys
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path

from crewgate.cli import output, verdicts
from crewgate.cli.options import (
    Format,
    Parser,
    one_of,
)
from crewgate.gate import evidence, hooks
from crewgate.gate.service import GateService
from crewgate.records.base import Status
from crewgate.records.verdict import Finding
from crewgate.repository.git import Repository


class Stage(StrEnum):
    COMMIT = "pre-commit"
    PUSH = "pre-push"
    CLAUDE = "claude"
    CURSOR = "cursor"


def add_to(parent: Parser) -> None:
    parser = parent.command("hook", command)
    parser.argument("stage", metavar="|".join(Stage), type=one_of(Stage))
    parser.option("--base", "REF", "Where the change would land. Default: main.")
    parser.option("--agent", "ID", "Treat the whole change as this agent's.")
    parser.formats(Format.TEXT)


def command(stage: Stage, base: str | None, agent: str | None, form: Format) -> None:
    """Judge what is about to be committed or pushed. Only NON_CONFORME stops it, with exit 1.

    `claude` and `cursor` answer a hook's JSON event on standard input: see `init --hooks`.
    """
    if stage in (Stage.CLAUDE, Stage.CURSOR):
        from crewgate.cli.agent_hook import answer

        event = sys.stdin.buffer.read()
        said = answer("claude" if stage is Stage.CLAUDE else "cursor", event, base, agent)
        output.write(json.dumps(said) + "\n")
        return
    with Repository(Path.cwd()) as repository:
        if stage is Stage.PUSH:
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
