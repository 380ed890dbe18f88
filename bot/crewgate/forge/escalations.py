"""The one issue of a pull request: open while a human is needed, and closed otherwise."""

from crewgate.forge import comments, views
from crewgate.forge.hosts import Refused
from crewgate.forge.markers import mark, question_of, read_marker
from crewgate.forge.models import Issue
from crewgate.forge.office import Office
from crewgate.forge.views import Report

_MAX_ASSIGNEES = 10


def keep_issue(office: Office, report: Report) -> int | None:
    """The issue's number while it is open."""
    forge = office.forge
    question = question_of(report.recorded.verdict) if report.question_is_open else None
    marker = mark(report.pull, None, question)
    title, text = views.issue_title(report), views.issue_text(office, report)
    found = _issues_of(office, report.pull)
    if not found and question:
        made = _open(office, report.pull, title, marker.line + text)
        # Another run may have opened one at the same moment. Both keep the older.
        found = _issues_of(office, report.pull) or [made]
    if not found:
        return None
    first, *twins = found
    body, state = marker.after(first.body).line + text, "open" if question else "closed"
    if (first.body.strip(), first.state) != (body.strip(), state):
        forge.edit_issue(first.number, title, body, state)
    old = read_marker(first.body)
    if question and old and old.question and old.question.what != question:
        # An edit notifies nobody.
        notice = "The question above has changed. Read it again before you decide."
        comments.reply(forge, first.number, question, notice)
    for twin in twins:
        forge.edit_issue(twin.number, title, f"Duplicate of #{first.number}", "closed")
    return first.number if question else None


def _issues_of(office: Office, pull: int) -> list[Issue]:
    marked = ((issue, read_marker(issue.body)) for issue in office.forge.own_issues())
    return [issue for issue, marker in marked if marker and marker.pull == pull]


def _open(office: Office, pull: int, title: str, body: str) -> Issue:
    def find() -> Issue | None:
        return next(iter(_issues_of(office, pull)), None)

    assignees = _assignees(office)
    try:
        return office.forge.open_issue(title, body, assignees, find)
    except Refused as refusal:
        if refusal.status != 422 or not assignees:
            raise
    return find() or office.forge.open_issue(title, body, [], find)


def _assignees(office: Office) -> list[str]:
    forge, named = office.forge, office.clone.settings.approvers
    writers = [login for login in forge.writers() if login != forge.login]
    if not named:
        return writers if len(writers) <= _MAX_ASSIGNEES else []
    approvers = {name.removeprefix("@").casefold() for name in named}
    return [login for login in writers if login.casefold() in approvers][:_MAX_ASSIGNEES]
