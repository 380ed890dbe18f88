"""Checks that a workflow's records follow from one another. It needs no judged commit."""

from collections.abc import Iterator, Mapping

from msgspec import structs

from crewgate import __version__
from crewgate.gate.cases import open_exceptions
from crewgate.gate.verifying.report import Fault
from crewgate.pmo import evidence_must_wait
from crewgate.pmo.canonical import sum_up
from crewgate.pmo.decisions import can_be_waived, decision_on, ruling_on, rulings_in_force, topic_of
from crewgate.pmo.rules.dossier import awaited_task
from crewgate.pmo.rules.evidence import NO_EVIDENCE
from crewgate.records.base import Gate, Status
from crewgate.records.decision import Choice, Decision, Ruling
from crewgate.records.dossier import SETUP
from crewgate.records.verdict import Finding, Verdict
from crewgate.repository.ledger import Ledger, decision_path


class History:
    """One workflow's readable records, oldest first."""

    def __init__(
        self,
        ledger: Ledger,
        workflow: str,
        verdicts: Mapping[str, Verdict],
        decisions: Mapping[str, Decision],
    ) -> None:
        self._workflow = workflow
        self.verdicts = {p: verdicts[p] for p in ledger.verdict_paths(workflow) if p in verdicts}
        self._decisions = {
            p: decisions[p] for p in ledger.decision_paths(workflow) if p in decisions
        }

    def decisions_before(self, path: str) -> list[Decision]:
        # A decision is only ever recorded while its escalation is the latest verdict.
        return [each for at, each in self._decisions.items() if _number(at) < _number(path)]

    def faults(self) -> Iterator[Fault]:
        asked: list[Finding] = []
        for path, verdict in self.verdicts.items():
            problems = [
                *_summary(self._workflow, verdict),
                *_evidence(verdict),
                *_decisions(verdict, self.decisions_before(path)),
                *_exceptions(verdict, asked),
            ]
            asked += open_exceptions(verdict)
            yield from (Fault(path=path, kind="wrong", message=problem) for problem in problems)
        for path, decision in self._decisions.items():
            if problem := self._answer(path, decision):
                yield Fault(path=path, kind="wrong", message=problem)

    def _answer(self, path: str, decision: Decision) -> str | None:
        ruling = decision.pmo_decision
        escalation = self.verdicts.get(ruling.escalation)
        is_due = escalation and (escalation.escalated or ruling.choice is Choice.REVOKE)
        if not escalation or not is_due or decision_path(ruling.escalation) != path:
            return f"it answers {ruling.escalation}, which is not the escalation beside it"
        due = decision_on(escalation, ruling)
        covers_the_same = (due.covers, due.files) == (decision.covers, decision.files)
        if ruling.workflow != self._workflow or not covers_the_same:
            return f"it does not cover what {ruling.escalation} showed"
        return None


def _number(path: str) -> int:
    return int(path.rpartition("/")[2].partition(".")[0])


def _summary(workflow: str, verdict: Verdict) -> Iterator[str]:
    said = verdict.pmo_verdict
    due = sum_up(workflow, verdict.gate, verdict.findings, verdict.waived, verdict.basis)
    if said.workflow != workflow:
        yield f"it is the verdict of {said.workflow}"
    elif (said.status, said.escalation) != (due.status, due.escalation):
        yield f"it says {said.status}, escalation {said.escalation}; its findings give {due.status}"
    elif verdict.crewgate == __version__ and said != due:
        yield "its reason or required action is not that of its findings"


def _evidence(verdict: Verdict) -> Iterator[str]:
    evidence = verdict.dossier.evidence
    if evidence and evidence.tree != verdict.subject.tree:
        evidence = None
    results = {result.name: result for result in evidence.checks} if evidence else {}
    reported = {finding.about for finding in [*verdict.findings, *verdict.waived]}
    if evidence and evidence.setup and not evidence.setup.passed and verdict.subject.checks:
        if SETUP not in reported:
            yield "its set-up failed, and no finding says so"
        return
    for name in verdict.subject.checks:
        result = results.get(name)
        if (result and result.passed) or reported & {name, f"{NO_EVIDENCE}: {name}"}:
            continue
        if not evidence_must_wait(verdict.findings):
            outcome = result.outcome if result else "has no evidence"
            yield f"the check {name} {outcome}, and no finding says so"


def _decisions(verdict: Verdict, decisions: list[Decision]) -> Iterator[str]:
    if verdict.subject.decisions != len(decisions):
        yield f"it was given {verdict.subject.decisions} decisions; {len(decisions)} precede it"
    if any(verdict.date < decision.pmo_decision.date for decision in decisions):
        yield "it is dated before a decision that precedes it"
    rulings = rulings_in_force(
        decisions, verdict.pmo_verdict.workflow, verdict.date, verdict.subject.unsigned
    )
    for finding in verdict.waived:
        ruling = ruling_on(finding, rulings) if can_be_waived(finding) else None
        if awaited_task(finding):
            ruling = None  # an input is answered, and never waived
        if not (ruling and ruling.choice is Choice.APPROVE and _quotes(finding.decision, ruling)):
            yield f"it waives {finding.name}, which no approval covers on {verdict.date}"
    for finding in filter(can_be_waived, verdict.findings):
        ruling = ruling_on(finding, rulings)
        if ruling is None and finding.decision:
            yield f"it quotes a decision on {finding.name} that does not hold"
        elif ruling and (
            finding.status is not Status.NON_CONFORME
            or not (ruling.choice is not Choice.APPROVE or awaited_task(finding))
            or not _quotes(finding.decision, ruling)
        ):
            yield f"it ignores that {finding.name} was {ruling.choice.past}"


def _quotes(quoted: Ruling | None, ruling: Ruling) -> bool:
    # A verdict may mask more of the reason than was known to be secret when it was given.
    return quoted is not None and structs.replace(quoted, reason=ruling.reason) == ruling


def _exceptions(verdict: Verdict, asked: list[Finding]) -> Iterator[str]:
    requests = verdict.dossier.exceptions if verdict.gate is Gate.EXCEPTION else []
    known = {key for old in asked for key in (old.binding, old.fingerprint)}
    edited = {(topic_of(old), old.exception.reason) for old in asked if old.exception}
    for finding in verdict.findings:
        is_new = known.isdisjoint((finding.binding, finding.fingerprint))
        if finding.exception and (topic_of(finding), finding.exception.reason) in edited:
            continue
        if finding.exception and is_new and finding.exception not in requests:
            yield f"it softens {finding.name}, for which nobody asked an exception"
