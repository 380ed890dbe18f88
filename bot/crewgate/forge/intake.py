"""The first job. It hears an event, and gives the verdict itself unless something must run."""

from crewgate import pmo
from crewgate.errors import CrewgateError
from crewgate.forge import comments, deciding, queueing, runner, settling, summoning
from crewgate.forge.commands import Command, CommandRefused, parse_command
from crewgate.forge.display import failure_shown, is_observing
from crewgate.forge.docket import Docket, open_docket
from crewgate.forge.events import Event, MergeGroup, Relay
from crewgate.forge.models import Pull
from crewgate.forge.office import Office
from crewgate.forge.petitions import Petition, read_petition
from crewgate.forge.ticket import MAX_PACKED, Checks, Ticket, pack
from crewgate.gate import judging
from crewgate.pmo import Case
from crewgate.records.dossier import ExceptionRequest


def take_in(office: Office, event: Event) -> Ticket | None:
    """What is left for the other jobs, if anything."""
    if group := event.merge_group:
        with failure_shown(office, group.pull_number, group.head_sha, group.base_branch):
            return _queued(office, group)
    if petition := read_petition(office.forge, event):
        return _petitioned(office, petition)
    if pull := event.pull_request or (event.workflow_run and _relayed(office, event.workflow_run)):
        with failure_shown(office, pull.number, pull.head, pull.base_ref):
            return _changed(office, pull.number, event)
    runner.say("This event asks nothing of the PMO.")
    return None


def _relayed(office: Office, relay: Relay) -> Pull | None:
    """The relay ran the pull request's own workflow, so only the forge's word about it is used."""
    pulls = office.forge.pulls_from(relay.owner, relay.head_branch)
    return next((pull for pull in pulls if pull.head == relay.head_sha), None)


def _changed(office: Office, number: int, event: Event) -> Ticket | None:
    docket = open_docket(office, number)
    as_pushed = _drops_the_crews_work(office, docket, event)
    if as_pushed:
        docket = open_docket(office, number, as_pushed)
    ticket = settling.ticket_for(office, docket, as_pushed=as_pushed)
    if story := summoning.story_to_start(office, docket, event):
        order = summoning.order_crew(office, docket, story)
        return _handed_on(office, docket, ticket.model_copy(update={"crew": order}))
    return _judged(office, docket, ticket, trusted=not docket.pull.is_fork or docket.pull.merged)


def _drops_the_crews_work(office: Office, docket: Docket, event: Event) -> bool:
    """Whether this push takes the branch back to where the crew started."""
    pull, case = docket.pull, docket.case
    if not (event.is_push and pull.is_open) or case.change.head == pull.head:
        return False
    synthesis = office.clone.remote.tip(case.head_ref or "")
    return office.has_seen(synthesis or case.change.head, pull.base_ref)


def _petitioned(office: Office, petition: Petition) -> Ticket | None:
    forge = office.forge
    try:
        command = parse_command(petition.comment.body)
        petition.require_unedited(forge)
        is_writer = petition.is_from_a_writer(forge)
        if not is_writer and not _is_the_authors_right(office, petition, command):
            raise CommandRefused(f"`/pmo {command.verb}` takes write permission")
    except CommandRefused as refusal:
        comments.refuse(forge, petition.origin, str(refusal))
        return None
    with failure_shown(office, petition.pull):
        try:
            return _obeyed(office, petition, command, is_writer)
        except CommandRefused as refusal:
            comments.refuse(forge, petition.origin, str(refusal))
            return None


def _is_the_authors_right(office: Office, petition: Petition, command: Command) -> bool:
    only_asks = command.verb in ("judge", "exception")
    return only_asks and office.forge.pull(petition.pull).user.is_called(
        petition.comment.user.login
    )


def _obeyed(office: Office, petition: Petition, command: Command, is_writer: bool) -> Ticket | None:
    if command.verb in ("approve", "reject"):
        deciding.record_decision(office, petition, command)
    docket = open_docket(office, petition.pull)
    pull, ticket = docket.pull, settling.ticket_for(office, docket, origin=petition.origin)
    # A maintainer's word is for the commit that was on show, and not for one pushed since.
    vouches = is_writer and command.verb != "reject"
    trusted = (
        not pull.is_fork or pull.merged or (vouches and petition.saw_head(office.forge, pull.head))
    )
    if command.verb == "run":
        return _run(office, docket, ticket, command, trusted)
    if command.rule:
        by = petition.comment.user.login
        asked = ExceptionRequest(rule=command.rule, reason=command.text, by=by)
        ticket = ticket.model_copy(update={"exception": asked})
    return _judged(office, docket, ticket, trusted, afresh=command.verb == "judge")


def _run(
    office: Office, docket: Docket, ticket: Ticket, command: Command, trusted: bool
) -> Ticket | None:
    if summoning.was_done(docket, summoning.run_name(ticket)):
        return _judged(office, docket, ticket, trusted)
    if not trusted:
        raise CommandRefused("this fork's last commit was not yet judged. Read it, then ask again")
    try:
        story = summoning.story_to_run(docket)
        order = summoning.order_crew(office, docket, story, command.text)
    except CrewgateError as error:
        raise CommandRefused(str(error)) from None
    return _handed_on(office, docket, ticket.model_copy(update={"crew": order}))


def _judged(
    office: Office, docket: Docket, ticket: Ticket, trusted: bool, afresh: bool = False
) -> Ticket | None:
    case = judging.with_evidence(docket.case, None) if afresh and trusted else docket.case
    if docket.is_abandoned or docket.withheld or not judging.awaits_evidence(case):
        settling.settle(office, ticket, docket=docket)
        return None
    checks = _checks(case, case.change.head, trusted)
    return _handed_on(office, docket, ticket.model_copy(update={"checks": checks}))


def _queued(office: Office, group: MergeGroup) -> Ticket | None:
    docket = open_docket(office, group.pull_number, as_pushed=True)
    case = queueing.queued_case(office, docket, group)
    if judging.awaits_evidence(case):
        # A maintainer put it in the queue.
        return settling.ticket_for(
            office, docket, group=group, checks=_checks(case, group.head_sha, True)
        )
    queueing.settle_queued(office, docket, group, case)
    return None


def _checks(case: Case, commit: str, trusted: bool) -> Checks:
    settings = case.policy.settings
    return Checks(
        commit=commit,
        tree=case.change.tree,
        setup=settings.setup,
        commands=pmo.required_commands(case),
        timeout=settings.timeout,
        memory=settings.memory,
        baseline=judging.baseline_of(case),
        trusted=trusted,
    )


def _handed_on(office: Office, docket: Docket, ticket: Ticket) -> Ticket:
    if len(pack(ticket)) > MAX_PACKED:
        raise CrewgateError("the story is too long to pass between jobs: shorten it")
    pull = docket.pull
    if pull.is_open and not is_observing(docket):
        text = "The crew is at work" if ticket.crew else "The checks are running"
        office.set_status(pull.head, pull.base_ref, "pending", text, pull.html_url)
    return ticket
