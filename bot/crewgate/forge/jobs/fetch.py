"""The first step of the checks and crew jobs. Its token only reads, and no later step has one."""

from crewgate.forge.actions import runner
from crewgate.forge.actions.events import read_event
from crewgate.forge.actions.job import forge_remote, job_repository, open_job
from crewgate.forge.actions.ticket import Ticket, pack
from crewgate.forge.decide import crews, verdicts
from crewgate.forge.read.relay import pushed_pull
from crewgate.forge.read.state import PullTarget, read_pull_state, story_was_edited
from crewgate.forge.toolchains import wanted_versions
from crewgate.repository.snapshots import CommitSnapshot


def run(ticket: Ticket | None) -> None:
    ticket = ticket or _ticket_for_a_push()
    if ticket is None:
        runner.say("This push needs no checks.")
        return
    with job_repository() as repository:
        remote = forge_remote(repository, runner.setting("GITHUB_TOKEN"))
        if ticket.checks:
            remote.fetch(ticket.checks.commit, *filter(None, [ticket.checks.base]))
        if ticket.crew:
            remote.fetch(ticket.head, ticket.crew.base, *filter(None, [ticket.crew.ledger]))
        remote.fetch_tags()  # many builds take their version from them
        tree = CommitSnapshot(repository, ticket.checks.commit if ticket.checks else ticket.head)
        runner.set_outputs(ticket=pack(ticket), **wanted_versions(tree))


def _ticket_for_a_push() -> Ticket | None:
    """On GitHub a push skips the intake job, which saves a third of its jobs."""
    event = read_event()
    with open_job(event.default_branch) as job:
        if not (pull := pushed_pull(job.forge, event)):
            return None
        pr = read_pull_state(job, PullTarget(pull.number, after_push=True))
        if crews.story_to_start(pr, event, story_was_edited(job, pr, event)):
            return None  # a crew runs the checks itself
        ticket = verdicts.with_checks(pr, verdicts.ticket_for(pr), pr.pull.is_trusted)
    return ticket if ticket.checks else None
