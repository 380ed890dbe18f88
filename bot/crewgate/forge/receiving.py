"""Judges a crew's work afresh, round by round, and only then pushes it."""

from dataclasses import replace

from crewgate import pmo
from crewgate.crews import find_crew
from crewgate.errors import CrewgateError
from crewgate.forge import comments, delivery, inspection, runner, settling, summoning
from crewgate.forge.docket import Docket, holds_secret, open_docket
from crewgate.forge.handover import CREW, CrewWork, Round, take_over
from crewgate.forge.office import Office, attempts_on_the_ledger
from crewgate.forge.ticket import CrewOrder, Ticket
from crewgate.gate import judging
from crewgate.gate.cases import open_case
from crewgate.pmo import Case
from crewgate.records.base import Gate
from crewgate.records.dossier import Dossier
from crewgate.records.names import agent_branch, synthesis_branch
from crewgate.repository.snapshots import CommitSnapshot


def receive(office: Office, ticket: Ticket, order: CrewOrder) -> None:
    office.clone.remote.fetch(ticket.head, order.base)
    work = take_over(office.repository, runner.scratch("incoming"), CREW, CrewWork)
    if work is None or work.problem:
        problem = work.problem if work else "its job handed nothing over, and its log tells why"
        raise CrewgateError(f"the crew did not finish: {problem}. Comment `/pmo run` to try again")
    for _ in attempts_on_the_ledger():
        docket = open_docket(office, ticket.pull)
        if summoning.was_done(docket, summoning.run_name(ticket)):
            _show_again(office, docket)
            return
        is_late = settling.is_superseded(ticket, docket) or not docket.pull.is_open
        if docket.case.workflow != order.story.id and not is_late:
            raise CrewgateError(f"another pull request took the id {order.story.id}: `/pmo run`")
        rounds = _rounds(office, docket, ticket, order, work)
        received = _pushed_and_recorded(office, docket, rounds, work, ticket.head)
        if is_late:
            _restore_the_last_word(docket)
        if office.clone.push_ledger(docket.ledger):
            break
    if is_late:
        _say_it_came_late(office, ticket, received)
    else:
        settling.announce(office, received, [])


def _rounds(
    office: Office, docket: Docket, ticket: Ticket, order: CrewOrder, work: CrewWork
) -> list[Round]:
    """Less those whose commits were rebuilt, to be rid of a secret."""
    repository, start = office.repository, ticket.head
    crew = find_crew(CommitSnapshot(repository, order.base), order.crew, lambda _: None)
    commits = inspection.inspect_commits(
        repository, work, crew, docket.case.policy, order.story.id, start
    )
    last, run = work.rounds[-1].head, summoning.run_name(ticket)
    return [
        inspection.checked_round(each, order, crew, commits, run, start)
        for each in work.rounds
        if each.head in {start, *commits} and repository.is_ancestor(each.head, last)
    ]


def _pushed_and_recorded(
    office: Office, docket: Docket, rounds: list[Round], work: CrewWork, start: str
) -> Docket:
    workflow, last = docket.case.workflow, rounds[-1]

    def case_of(head: str, dossier: Dossier, gate: Gate = Gate.CONFORMITY_CHECK) -> Case:
        case = open_case(office.repository, docket.request(head, dossier, gate), docket.ledger)
        return judging.without_stale_evidence(case)

    def is_clean(head: str) -> bool:
        return not holds_secret(pmo.judge(case_of(head, Dossier())))

    branch, withheld = synthesis_branch(workflow), not is_clean(last.head)
    if withheld:
        # Nobody can read it, so nobody is asked to waive it.
        rounds = [each for each in rounds if each.gate is not Gate.EXCEPTION] or [
            last.model_copy(update={"gate": Gate.CONFORMITY_CHECK})
        ]
    else:
        for agent, tip in sorted(work.agents.items()):
            if tip != start and is_clean(tip):
                delivery.keep(office, docket, agent_branch(workflow, agent), tip)
        if last.head != start:
            branch = delivery.keep(office, docket, branch, last.head)
    for each in rounds:
        case = replace(case_of(each.head, each.dossier, each.gate), head_ref=branch)
        docket = settling.record(replace(docket, case=case), pmo.judge(case))
    return replace(docket, withheld=withheld)


def _restore_the_last_word(before: Docket) -> None:
    """The crew's rounds are on record, and the last word is still about the pull request's head."""
    newer = before.latest.verdict if before.latest else None
    if newer and newer.subject.decisions == len(before.case.decisions):
        before.ledger.append(newer)


def _say_it_came_late(office: Office, ticket: Ticket, received: Docket) -> None:
    verdict = received.history[-1].verdict
    fate = f"It stays on the branch `{verdict.subject.head_ref}`: merge that in, or comment"
    if received.withheld:
        fate = "It holds a secret, and was not pushed: comment"
    text = (
        "This pull request changed while the crew worked, so crewgate left its branch alone. "
        f"The crew's work is {verdict.status}. {fate} `/pmo run` to start from here."
    )
    runner.say(text)
    comments.reply(office.forge, ticket.pull, verdict.dossier.run, comments.as_markdown(text))


def _show_again(office: Office, docket: Docket) -> None:
    """A second go at a job that was killed after it had recorded."""
    if docket.withheld or not judging.awaits_evidence(docket.case):
        settling.settle(office, settling.ticket_for(office, docket), docket=docket)
