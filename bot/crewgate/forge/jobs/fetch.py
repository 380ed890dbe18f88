"""The first step of the checks and crew jobs. Its token only reads, and no later step has one."""

from crewgate.forge.actions import runner
from crewgate.forge.actions.job import forge_remote, job_repository
from crewgate.forge.actions.ticket import Ticket


def run(ticket: Ticket) -> None:
    with job_repository() as repository:
        remote = forge_remote(repository, runner.setting("GITHUB_TOKEN"))
        if ticket.checks:
            remote.fetch(ticket.checks.commit, *filter(None, [ticket.checks.base]))
        if ticket.crew:
            remote.fetch(ticket.head, ticket.crew.base, *filter(None, [ticket.crew.ledger]))
        remote.fetch_tags()  # many builds take their version from them
