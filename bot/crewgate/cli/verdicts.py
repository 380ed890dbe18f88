"""Shows a verdict, and leaves with its exit code."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from typing import NoReturn

from crewgate.base.text import counted, one_line, printable
from crewgate.cli import output
from crewgate.cli.options import VerdictFormat
from crewgate.records.base import Status, to_json
from crewgate.records.dossier import Evidence
from crewgate.records.plan import CheckedCriterion
from crewgate.records.verdict import Finding, Verdict

EXIT_CODES = {Status.GO: 0, Status.RESERVE: 0, Status.NON_CONFORME: 1, Status.ESCALADE: 3}
_COLOURS = {
    Status.GO: "green",
    Status.RESERVE: "yellow",
    Status.NON_CONFORME: "red",
    Status.ESCALADE: "magenta",
}
_FINDINGS_SHOWN = 50
_OUTPUT_LINES_SHOWN = 15


def finish(verdict: Verdict, form: VerdictFormat, epilogue: Iterable[str] = ()) -> NoReturn:
    if form is VerdictFormat.TEXT:
        output.write(output.coloured(verdict.status, _COLOURS[verdict.status]))
        output.write(printable("\n".join([*describe(verdict), *epilogue])) + "\n")
    elif form is VerdictFormat.MARKDOWN:
        from crewgate.reports.markdown import to_markdown

        output.write(to_markdown(verdict))
    elif form is VerdictFormat.SARIF:
        from crewgate.reports.sarif import to_sarif

        output.write(to_json(to_sarif(verdict)))
    else:
        output.show(verdict.document(), (), form)
    raise SystemExit(EXIT_CODES[verdict.status])


def describe(verdict: Verdict) -> Iterator[str]:
    """What follows the status."""
    canonical = verdict.pmo_verdict
    yield f"  {canonical.workflow}: {canonical.reason}"
    if verdict.findings:
        yield f"Required action: {canonical.required_action}"
    if verdict.basis:
        yield f"Rests on: {verdict.basis.describe()}"
    yield from _criteria(verdict.basis.criteria or ()) if verdict.basis else ()
    yield from list_findings(verdict.findings)
    yield from list_findings(verdict.waived, waived=True)
    if verdict.dossier.evidence:
        yield from _evidence(verdict.dossier.evidence)


def list_findings(findings: Sequence[Finding], waived: bool = False) -> Iterator[str]:
    for finding in findings[:_FINDINGS_SHOWN]:
        yield ""
        yield from _finding(finding, waived)
    if (hidden := len(findings) - _FINDINGS_SHOWN) > 0:
        yield f"\n  … and {counted(hidden, 'more finding')}: `--format yaml` has them all"


def how_to_decide(verdict: Verdict) -> list[str]:
    """The epilogue of a recorded escalation."""
    command = f"crewgate resolve {verdict.pmo_verdict.workflow} approve|reject --reason TEXT"
    return ["", f"A human decides: {command}", *how_to_name(verdict)] if verdict.escalated else []


def how_to_name(verdict: Verdict) -> Iterator[str]:
    """With several open findings, the flag that decides each alone."""
    if len(verdict.escalated) < 2:
        return
    from crewgate.gate.decisions import finding_id

    yield "`resolve` decides them all. To decide one and leave the others open, add:"
    for finding in verdict.escalated[:_FINDINGS_SHOWN]:
        yield f"  --finding {finding_id(finding)}  {finding.name}: {one_line(finding.message, 100)}"


def _criteria(criteria: Sequence[CheckedCriterion]) -> Iterator[str]:
    if criteria:
        yield "\nCriteria:"
    for each in criteria:
        yield f"  {each.number}. {one_line(each.text, 300)}"
        lines = [f"not met: {each.problem}"] if each.problem else each.proofs
        yield from (f"       {one_line(line, 300)}" for line in lines)


def _finding(finding: Finding, waived: bool) -> Iterator[str]:
    rule = f"{finding.rule} of {finding.module}" if finding.module else finding.rule
    by = f"({finding.agent})" if finding.agent else ""
    state = "waived" if waived else finding.status
    yield "  " + "  ".join(filter(None, [state, rule, finding.place, by]))
    request, lapse = finding.exception, finding.lapsed
    for label, text in (
        ("rule", finding.rule_text),
        ("seen", finding.message),
        ("to do", None if waived else finding.required_action),
        ("asked", request and f"{request.by} asks to waive it: {request.reason}"),
        ("ruled", finding.decision and finding.decision.describe()),
        ("lapse", lapse and f"{lapse.why}. It had been {lapse.decision.describe()}"),
    ):
        if text:
            yield f"    {label + ':':7}" + text.replace("\n", "\n" + " " * 11)


def _evidence(evidence: Evidence) -> Iterator[str]:
    yield f"\nEvidence, {evidence.origin}:"
    for result in filter(None, [evidence.setup, *evidence.checks]):
        before = evidence.before_change(result.name)
        there = f"; on the base it {before.outcome}" if before else ""
        yield f"  {result.name} {result.outcome}{there}"
        if not result.passed and result.output.strip():
            tail = result.output.rstrip().split("\n")[-_OUTPUT_LINES_SHOWN:]
            yield textwrap.indent("\n".join(tail), "    | ", lambda line: True)
    for result in evidence.on_base or ():
        proof = ", so it proves nothing" if result.passed else ""
        yield f"  on the base, {result.name} {result.outcome}{proof}"
