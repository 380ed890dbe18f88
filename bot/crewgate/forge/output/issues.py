"""The one issue of a pull request: open while a human is needed, and closed otherwise."""

from crewgate.forge.actions.context import JobContext
from crewgate.forge.api import RequestRefused
from crewgate.forge.api.forge import ignoring
from crewgate.forge.api.models import Issue
from crewgate.forge.decisions.approvers import Approvers
from crewgate.forge.output import briefing, comments, views
from crewgate.forge.output.markers import mark, own_marker, question_of, read_marker
from crewgate.forge.output.views import VerdictView
from crewgate.forge.pulls.state import read_pull_state


def keep_issue(job: JobContext, report: VerdictView) -> Issue | None:
    """The issue while it is open."""
    forge, verdict, approvers = job.forge, report.recorded.verdict, Approvers(job, report.pr)
    question = question_of(verdict) if report.question_is_open else None
    briefs = list(briefing.briefs(report.pr, approvers)) if question else []
    assignees = approvers.assignees(brief.finding for brief in briefs)
    marker, title = mark(report.pull, None, question), views.issue_title(report)
    text = views.issue_text(job, report, briefs, assignees, approvers.authors.of_the_pull)
    found = _issues_of(job, report.pull)
    if not found and question:
        made = _open(job, report.pull, title, marker.line + text, assignees)
        # Another run may have opened one at the same moment. Both keep the older.
        found = _issues_of(job, report.pull) or [made]
    if not found:
        return None
    first, *twins = found
    body, state = marker.after(first.body).line + text, "open" if question else "closed"
    if (first.body.strip(), first.state) != (body.strip(), state):
        forge.edit_issue(first.number, title if question else first.title, body, state)
    old = read_marker(first.body)
    asked = old.question.what if old and old.question else None
    if question and asked != question:
        with ignoring(422):
            forge.set_issue(first.number, assignees=assignees)
    counts = {each.subject.decisions for _, each in report.pr.history[-2:]}
    if question and asked and asked != question and len(counts) == 1:  # a decision had its reply
        # An edit notifies nobody.
        notice = "The question above has changed. Read it again before you decide."
        comments.reply(forge, first.number, question, notice)
    for twin in twins:
        forge.edit_issue(twin.number, title, f"Duplicate of #{first.number}", "closed")
    return first if question else None


def answer_closing(job: JobContext, issue: Issue) -> None:
    """A person closed it. That decides nothing, so it opens again while a question waits."""
    marker = own_marker(job.forge, issue)
    if marker is None or marker.question is None:
        return
    pr = read_pull_state(job, marker.pull)
    if pr.latest and pr.latest.verdict.escalated and not (pr.is_observing or pr.is_abandoned):
        key = f"closed {issue.updated_at}"
        comments.reply(job.forge, issue.number, key, views.closing_text(pr))
        job.forge.set_issue(issue.number, state="open")


def _issues_of(job: JobContext, pull: int) -> list[Issue]:
    marked = ((issue, read_marker(issue.body)) for issue in job.forge.own_issues())
    return [issue for issue, marker in marked if marker and marker.pull == pull]


def _open(job: JobContext, pull: int, title: str, body: str, assignees: list[str]) -> Issue:
    def find() -> Issue | None:
        return next(iter(_issues_of(job, pull)), None)

    try:
        return job.forge.open_issue(title, body, assignees, find)
    except RequestRefused as refusal:
        if refusal.status != 422 or not assignees:
            raise
    return find() or job.forge.open_issue(title, body, [], find)
