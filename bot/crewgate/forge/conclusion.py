"""The last job. It takes what the others made, checks it, and gives the verdict."""

from crewgate.errors import CrewgateError
from crewgate.forge import queueing, receiving, settling
from crewgate.forge.display import failure_shown
from crewgate.forge.docket import open_docket
from crewgate.forge.office import Office
from crewgate.forge.ticket import CheckReport, Ticket, unpack
from crewgate.gate import judging


def conclude(office: Office, ticket: Ticket, packed_report: str) -> None:
    group = ticket.group
    commit, base = (group.head_sha, group.base_branch) if group else (ticket.head, ticket.base_ref)
    with failure_shown(office, ticket.pull, commit, base):
        if ticket.crew:
            receiving.receive(office, ticket, ticket.crew)
            return
        if not packed_report:
            raise CrewgateError(
                "the job that runs the checks did not finish, and its log tells why"
            )
        report = unpack(packed_report, CheckReport)
        if group is None:
            settling.settle(office, ticket, report)
            return
        docket = open_docket(office, ticket.pull, as_pushed=True)
        case = judging.with_evidence(queueing.queued_case(office, docket, group), report.evidence)
        queueing.settle_queued(office, docket, group, judging.without_stale_evidence(case))
