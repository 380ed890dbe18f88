"""Records a human's `/pmo approve` or `/pmo reject`."""

from crewgate.errors import CrewgateError
from crewgate.forge import authority, comments
from crewgate.forge.commands import Command, CommandRefused
from crewgate.forge.display import is_observing
from crewgate.forge.docket import Docket, open_docket
from crewgate.forge.markers import question_of
from crewgate.forge.office import Office, attempts_on_the_ledger
from crewgate.forge.petitions import Petition
from crewgate.forge.views import Links
from crewgate.gate import deciding
from crewgate.records.decision import Choice, Ruling
from crewgate.reports import escaping
from crewgate.repository.ledger import decision_path


def record_decision(office: Office, petition: Petition, command: Command) -> None:
    authority.require_approver(office, petition.comment.user)
    for _ in attempts_on_the_ledger():
        docket = open_docket(office, petition.pull)
        ruling = _decide(office, docket, petition, command)
        if office.clone.push_ledger(docket.ledger):
            link = Links(office).record(decision_path(ruling.escalation))
            text = f"[Recorded]({link}): {escaping.text(ruling.describe()[:1000])}"
            comments.reply(office.forge, petition.thread, petition.comment.id, text)
            return


def _decide(office: Office, docket: Docket, petition: Petition, command: Command) -> Ruling:
    comment, choice = petition.comment, Choice(command.verb)
    established = f"authenticated by {office.forge.name}, in comment {comment.id}"
    for earlier in docket.case.decisions:
        if earlier.pmo_decision.established == established:
            return earlier.pmo_decision  # the same event again
    latest = docket.latest
    if is_observing(docket) or latest is None or not latest.verdict.escalated:
        raise CommandRefused("nothing waits for a decision here")
    if not petition.saw_question(office.forge, question_of(latest.verdict)):
        raise CommandRefused("the question is no longer the one that you saw. Read it again")
    if choice is Choice.APPROVE:
        authority.forbid_self_approval(office, docket, comment.user)
    decider = deciding.Decider(comment.user.login, established)
    office.clone.remote.fetch(latest.verdict.subject.head)
    try:
        return deciding.decide(
            office.repository, docket.ledger, latest, choice, command.text, decider, command.until
        ).pmo_decision
    except CrewgateError as error:
        raise CommandRefused(str(error)) from None
