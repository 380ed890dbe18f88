"""The one issue of a pull request: open while a human is needed, and closed otherwise."""

from crewgate.forge.actions.context import JobContext
from crewgate.forge.api import RequestRefused
from crewgate.forge.api.models import Issue
from crewgate.forge.output import comments, views
from crewgate.forge.output.markers import mark, question_of, read_marker
from crewgate.forge.output.views import VerdictView

_MAX_ASSIGNEES = 10


def keep_issue(job: JobContext, report: VerdictView) -> int | None:
    """The issue's number while it is open."""
    forge = job.forge
    question = question_of(report.recorded.verdict) if report.question_is_open else None
    marker = mark(report.pull, None, question)
    title, text = views.issue_title(report), views.issue_text(job, report)
    found = _issues_of(job, report.pull)
    if not found and question:
        made = _open(job, report.pull, title, marker.line + text)
        # Another run may have opened one at the same moment. Both keep the older.
        found = _issues_of(job, report.pull) or [made]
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


def _issues_of(job: JobContext, pull: int) -> list[Issue]:
    marked = ((issue, read_marker(issue.body)) for issue in job.forge.own_issues())
    return [issue for issue, marker in marked if marker and marker.pull == pull]


def _open(job: JobContext, pull: int, title: str, body: str) -> Issue:
    def find() -> Issue | None:
        return next(iter(_issues_of(job, pull)), None)

    assignees = _assignees(job)
    try:
        return job.forge.open_issue(title, body, assignees, find)
    except RequestRefused as refusal:
        if refusal.status != 422 or not assignees:
            raise
    return find() or job.forge.open_issue(title, body, [], find)


def _assignees(job: JobContext) -> list[str]:
    forge, named = job.forge, job.clone.settings.approvers
    writers = [login for login in forge.writers() if login != forge.login]
    if not named:
        return writers if len(writers) <= _MAX_ASSIGNEES else []
    approvers = {name.removeprefix("@").casefold() for name in named}
    return [login for login in writers if login.casefold() in approvers][:_MAX_ASSIGNEES]
