"""Judges a crew's work afresh, round by round, and only then pushes it."""

from dataclasses import replace

from msgspec import structs

from crewgate.base.errors import CrewgateError
from crewgate.crews import find_crew
from crewgate.crews.owners import with_every_owner
from crewgate.forge.actions import runner
from crewgate.forge.actions.artifacts import CREW, CrewWork, Round, read_artifact
from crewgate.forge.actions.context import JobContext, ledger_attempts
from crewgate.forge.actions.ticket import CrewRequest, Ticket
from crewgate.forge.crews import pushing, requests, threads, validation
from crewgate.forge.output import comments
from crewgate.forge.pulls import judging, stories
from crewgate.forge.pulls.state import PullState, holds_secret, read_pull_state
from crewgate.gate import evidence
from crewgate.gate.cases import open_case
from crewgate.pmo import Case
from crewgate.records.base import Gate
from crewgate.records.dossier import Dossier
from crewgate.records.names import agent_branch, synthesis_branch
from crewgate.repository.snapshots import CommitSnapshot


def receive(job: JobContext, ticket: Ticket, wanted: CrewRequest) -> None:
    job.clone.remote.fetch(ticket.head, wanted.base)
    work = read_artifact(job.repository, runner.scratch("incoming"), CREW, CrewWork)
    if work is None or work.problem:
        problem = work.problem if work else "its job handed nothing over, and its log tells why"
        raise CrewgateError(f"the crew did not finish: {problem}. Comment `/pmo run` to try again")
    for _ in ledger_attempts():
        pr = read_pull_state(job, ticket.pull)
        if requests.was_done(pr, requests.run_name(ticket)):
            _show_again(job, pr)
            if pr.latest and pr.latest.verdict.dossier.run == requests.run_name(ticket):
                threads.answer(job, pr, wanted.remarks)
            return
        is_late = judging.is_superseded(ticket, pr) or not pr.pull.is_open
        if pr.case.workflow != wanted.story.id and not is_late:
            raise CrewgateError(f"another pull request took the id {wanted.story.id}: `/pmo run`")
        rounds = _rounds(job, pr, ticket, wanted, work)
        received = _pushed_and_recorded(job, pr, rounds, work, ticket.head, is_late)
        if is_late:
            _restore_latest_verdict(pr)
        if job.clone.push_ledger(pr.ledger):
            break
    if is_late:
        _say_it_came_late(job, ticket, received)
    else:
        judging.show_latest(job, received, [])
        threads.answer(job, received, wanted.remarks)


def _rounds(
    job: JobContext, pr: PullState, ticket: Ticket, wanted: CrewRequest, work: CrewWork
) -> list[Round]:
    """Less those whose commits were rebuilt, to be rid of a secret."""
    repository, start = job.repository, ticket.head
    crew = find_crew(CommitSnapshot(repository, wanted.base), wanted.crew, lambda _: None)
    crew = with_every_owner(crew, pr.case.policy)
    commits = validation.inspect_commits(
        repository, work, crew, pr.case.policy, wanted.story.id, start
    )
    last, run = work.rounds[-1].head, requests.run_name(ticket)
    return [
        validation.checked_round(each, wanted, crew, commits, run, start)
        for each in work.rounds
        if each.head in {start, *commits} and repository.is_ancestor(each.head, last)
    ]


def _pushed_and_recorded(
    job: JobContext, pr: PullState, rounds: list[Round], work: CrewWork, start: str, is_late: bool
) -> PullState:
    workflow, last, gate = pr.case.workflow, rounds[-1], job.gate(pr.ledger)

    def case_of(head: str, dossier: Dossier, at: Gate = Gate.CONFORMITY_CHECK) -> Case:
        case = open_case(job.repository, pr.request(head, dossier, at), pr.ledger)
        return evidence.without_stale_evidence(case)

    def is_clean(head: str) -> bool:
        return not holds_secret(gate.judge(case_of(head, Dossier())))

    branch, withheld = synthesis_branch(workflow), not is_clean(last.head)
    if withheld:
        # Nobody can read it, so nobody is asked to waive it.
        rounds = [each for each in rounds if each.gate is not Gate.EXCEPTION] or [
            structs.replace(last, gate=Gate.CONFORMITY_CHECK)
        ]
    else:
        for agent, tip in sorted(work.agents.items()):
            if tip != start and is_clean(tip):
                pushing.push_branch(job, pr, agent_branch(workflow, agent), tip)
        if last.head != start:
            branch = pushing.push_branch(job, pr, branch, last.head)
    for each in rounds:
        case = case_of(each.head, each.dossier, each.gate)
        if not is_late:
            dossier = stories.with_undelivered(case.dossier, case.change, pr.pull, pr.story)
            case = replace(case, dossier=dossier)
        pr = replace(pr, case=replace(case, head_ref=branch))
        verdict = gate.judge(pr.case)
        if each is rounds[-1] and not is_late:
            verdict = judging.with_issue(job, pr, verdict)
        pr = judging.record(pr, verdict)
    return replace(pr, withheld=withheld)


def _restore_latest_verdict(before: PullState) -> None:
    """After the crew's late rounds, the latest verdict must again be about the head."""
    newer = before.latest.verdict if before.latest else None
    if newer and newer.subject.decisions == len(before.case.decisions):
        before.ledger.append(newer)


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


def _show_again(job: JobContext, pr: PullState) -> None:
    """For the rerun of a job that was killed after it had recorded its verdict."""
    if pr.withheld or not evidence.awaits_evidence(pr.case):
        judging.judge_pull(job, judging.ticket_for(job, pr), pr=pr)
