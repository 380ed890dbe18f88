"""Gives the verdict in the intake job, or writes the ticket for the jobs that must run first."""

from msgspec import structs

from crewgate import pmo
from crewgate.base.errors import CrewgateError
from crewgate.forge.actions.context import JobContext
from crewgate.forge.actions.ticket import MAX_PACKED, Checks, CrewRequest, Ticket, pack
from crewgate.forge.pulls import judging
from crewgate.forge.pulls.state import PullState
from crewgate.gate import evidence
from crewgate.pmo import Case


def judge_or_check(
    job: JobContext, pr: PullState, ticket: Ticket, trusted: bool, afresh: bool = False
) -> Ticket | None:
    """Gives the verdict, unless the checks must run first."""
    case = evidence.with_evidence(pr.case, None) if afresh and trusted else pr.case
    if pr.is_abandoned or pr.withheld or not evidence.awaits_evidence(case):
        judging.judge_pull(job, ticket, pr=pr)
        return None
    checks = checks_for(case, case.change.head, trusted)
    return _pass_to_next_job(job, pr, structs.replace(ticket, checks=checks))


def run_crew(job: JobContext, pr: PullState, ticket: Ticket, crew: CrewRequest) -> Ticket:
    return _pass_to_next_job(job, pr, structs.replace(ticket, crew=crew))


def checks_for(case: Case, commit: str, trusted: bool) -> Checks:
    settings = case.policy.settings
    return Checks(
        commit=commit,
        base=case.change.checked_base,
        tree=case.change.tree,
        setup=settings.setup,
        commands=pmo.required_commands(case),
        timeout=settings.timeout,
        memory=settings.memory,
        baseline=evidence.baseline_of(case),
        proof=evidence.proof_request(case),
        cited=evidence.cited_tests(case),
        trusted=trusted,
    )


def _pass_to_next_job(job: JobContext, pr: PullState, ticket: Ticket) -> Ticket:
    if len(pack(ticket)) > MAX_PACKED:
        raise CrewgateError("the story is too long to pass between jobs: shorten it")
    pull = pr.pull
    if pull.is_open and not pr.is_observing:
        text = "The crew is at work" if ticket.crew else "The checks are running"
        job.set_status(pull.head, pull.base_ref, "pending", text, pull.html_url)
    return ticket
