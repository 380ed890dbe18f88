"""Judges a crew's work afresh, round by round, and only then pushes it."""

from dataclasses import replace

from msgspec import structs

from crewgate import pmo
from crewgate.base.errors import CrewgateError
from crewgate.forge.actions import runner
from crewgate.forge.actions.job import JobContext
from crewgate.forge.actions.ticket import CrewRequest, CrewWork, Round, Ticket
from crewgate.forge.decide import crews, verdicts
from crewgate.forge.read import crew_work, stories
from crewgate.forge.read.state import PullState, holds_secret
from crewgate.forge.write import comments, display, pushing, recording
from crewgate.gate import evidence
from crewgate.gate.cases import open_case
from crewgate.pmo import Case
from crewgate.records.base import Gate
from crewgate.records.dossier import Dossier
from crewgate.records.names import agent_branch, synthesis_branch


def receive(job: JobContext, pr: PullState, ticket: Ticket, wanted: CrewRequest) -> None:
    work = crew_work.read_work(job, ticket.head, wanted)
    for current in recording.until_pushed(job, pr):
        if crews.was_done(current, ticket.run_name):
            _show_again(job, current, ticket, wanted)
            return
        is_late = verdicts.is_superseded(ticket, current) or not current.pull.is_open
        if current.case.workflow != wanted.story.id and not is_late:
            raise CrewgateError(f"another pull request took the id {wanted.story.id}")
        rounds = crew_work.checked_rounds(job.repository, current.case.policy, ticket, wanted, work)
        received = _pushed_and_recorded(job, current, rounds, work, ticket.head, is_late)
        # After the crew's late rounds, the latest verdict must again be about the head.
        if is_late and current.latest and not verdicts.lags_a_decision(current):
            current.ledger.append(current.latest)
    if is_late:
        _say_it_came_late(job, ticket, received)
    else:
        recording.show_latest(job, received, [])
        display.answer_remarks(job, received, wanted)


def _pushed_and_recorded(
    job: JobContext, pr: PullState, rounds: list[Round], work: CrewWork, start: str, is_late: bool
) -> PullState:
    workflow, last = pr.case.workflow, rounds[-1]

    def case_of(head: str, dossier: Dossier, gate: Gate = Gate.CONFORMITY_CHECK) -> Case:
        case = open_case(job.repository, pr.request(head, dossier, gate), pr.ledger)
        return evidence.without_stale_evidence(case)

    def is_clean(head: str) -> bool:
        return not holds_secret(pmo.judge(case_of(head, Dossier())))

    branch, withheld = synthesis_branch(workflow), not is_clean(last.head)
    if withheld:
        # Nobody can read it, so nobody is asked to waive it.
        rounds = [handed for handed in rounds if handed.gate is not Gate.EXCEPTION]
        rounds = rounds or [structs.replace(last, gate=Gate.CONFORMITY_CHECK)]
    else:
        for agent, tip in sorted(work.agents.items()):
            if tip != start and is_clean(tip):
                pushing.push_branch(job, pr, agent_branch(workflow, agent), tip)
        if last.head != start:
            branch = pushing.push_branch(job, pr, branch, last.head)
    for handed in rounds:
        case = case_of(handed.head, handed.dossier, handed.gate)
        if not is_late:
            dossier = stories.with_undelivered(case.dossier, case.change, pr.pull, pr.story)
            case = replace(case, dossier=dossier)
        pr = replace(pr, case=replace(case, head_ref=branch))
        verdict = pr.verdict
        if handed is rounds[-1] and not is_late:
            verdict = recording.with_issue(job, pr, verdict)
        pr = recording.record(pr, verdict)
    return replace(pr, withheld=withheld)


def _say_it_came_late(job: JobContext, ticket: Ticket, received: PullState) -> None:
    verdict = received.history[-1].verdict
    fate = f"It stays on the branch `{verdict.subject.head_ref}`: merge that in, or comment"
    if received.withheld:
        fate = "It holds a secret, and was not pushed: comment"
    text = (
        "This pull request changed while the crew worked, so crewgate left its branch alone. "
        f"The crew's work is {verdict.status}. {fate} `/pmo run` to start from here."
    )
    runner.say(text)
    comments.reply(job.forge, ticket.pull, verdict.dossier.run, comments.as_markdown(text))


def _show_again(job: JobContext, pr: PullState, ticket: Ticket, wanted: CrewRequest) -> None:
    """For the rerun of a job that was killed after it had recorded its verdict."""
    if pr.withheld or not pr.awaits_evidence:
        recording.give_verdict(job, pr, verdicts.ticket_for(pr))
    if pr.latest and pr.latest.dossier.run == ticket.run_name:
        display.answer_remarks(job, pr, wanted)
