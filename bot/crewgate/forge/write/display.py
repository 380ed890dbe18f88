"""Shows a verdict: in the issue, the comment, the label and the status.

The status is set last, so nothing merges before it is explained.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial

from crewgate.analysis.secrets import redact
from crewgate.base.errors import CrewgateError
from crewgate.base.text import one_line
from crewgate.forge.actions import runner
from crewgate.forge.actions.events import MergeGroup
from crewgate.forge.actions.job import CREW_CONTEXT, JobContext
from crewgate.forge.actions.ticket import CrewRequest, Remark, Ticket
from crewgate.forge.api import Forge, ForgeError, RequestRefused, ignoring
from crewgate.forge.api.models import VERDICT_LABELS, Issue, Pull, State
from crewgate.forge.decide import verdicts
from crewgate.forge.read.conversation import (
    HEARD,
    mark,
    own_replies,
    question_of,
    read_marker,
    reply_line,
)
from crewgate.forge.read.people import Approvers
from crewgate.forge.read.state import PullState
from crewgate.forge.write import comments, views
from crewgate.records.base import Status
from crewgate.records.verdict import Verdict
from crewgate.reports.markdown import to_markdown


def show(job: JobContext, pr: PullState, notes: Sequence[str] = (), joined: bool = True) -> None:
    """Unless `joined`, the verdict is on crew work that the pull request does not hold."""
    pull, (path, verdict) = pr.pull, pr.history[-1]
    issue = show_issue(job, pr) if _may_have_issue(pr) else None
    report = views.VerdictView(pr, notes, issue.number if issue else None)
    text, url = views.comment_text(job, report), views.Links(job).record(path)
    question = question_of(verdict) if report.question_is_open else None
    with comments.unless_refused("the comment"):
        comments.keep_comment(job.forge, mark(pull.number, pull.head, question), text)
    _label(job, pull, None if verdict.abandoned else verdict.status)
    runner.annotate(verdict.findings)
    runner.write_summary(text)
    runner.say(f"{verdict.status}: {verdict.pmo_verdict.reason}")
    if pull.is_open:
        state, description = verdicts.status_of(verdict, pr.is_observing, joined)
        job.set_status(pull.head, pull.base_ref, state, description, url)


def show_queued(job: JobContext, pr: PullState, group: MergeGroup) -> None:
    """The verdict on a merge queue's commit. If that lands, the CLOSURE gate records it."""
    state, description = verdicts.status_of(pr.verdict, pr.is_observing)
    runner.annotate(pr.verdict.findings)
    runner.write_summary(to_markdown(pr.verdict))
    if state != "success":
        state = "failure"  # a queue cannot wait for a human
        why = f"With what is ahead of it in the merge queue, this is {description}."
        advice = "Merge the base into this branch, to have that judged here."
        text = comments.as_markdown(f"{why} {advice}")
        comments.reply(job.forge, pr.pull.number, group.head_sha, text)
    job.set_status(group.head_sha, group.base_branch, state, description, pr.pull.html_url)


def show_pending(job: JobContext, pr: PullState, text: str) -> None:
    pull, group = pr.pull, pr.target.group
    commit, base = (group.head_sha, group.base_branch) if group else (pull.head, pull.base_ref)
    if (group or pull.is_open) and not pr.is_observing:
        job.set_status(commit, base, "pending", text, pull.html_url)


def claim_crew(job: JobContext, pull: Pull, ticket: Ticket) -> bool:
    """Says that this run starts the crew. False if another run said so first, for the same cause.

    A commit's statuses are only added to, so of two runs that race, both see which came first.
    """
    cause = f"At work on {ticket.run_name} of #{pull.number}, in run "
    own = f"{cause}{runner.run_id()}"

    def first() -> str | None:
        return next((said for said in job.crews_at_work(pull) if said.startswith(cause)), None)

    if not (said := first()):
        job.set_status(pull.head, pull.base_ref, "pending", own, pull.html_url, CREW_CONTEXT)
    return (said or first() or own) == own


@contextmanager
def crew_ended(job: JobContext, ticket: Ticket) -> Iterator[None]:
    """Ends the claim, whatever happens."""
    state: State = "error"
    try:
        yield
        state = "success"
    finally:
        text = "The crew has ended" if state == "success" else "The crew's work was not received"
        with suppress(ForgeError):
            job.set_status(
                ticket.head, ticket.base_ref, state, text, runner.home_url(), CREW_CONTEXT
            )


def show_issue(job: JobContext, pr: PullState) -> Issue | None:
    """Opens, updates or closes it. Returns it while it is open."""
    report = views.VerdictView(pr)
    if not (pr.pull.draft and report.question_is_open):
        with comments.unless_refused("the issue"):
            return _keep_issue(job, report)
    return None


def reopen_issue(job: JobContext, pr: PullState, issue: Issue) -> None:
    """A person closed it. That decides nothing, so it opens again while a question waits."""
    if pr.latest and pr.latest.escalated and not (pr.is_observing or pr.is_abandoned):
        key = f"closed {issue.updated_at}"
        comments.reply(job.forge, issue.number, key, views.closing_text(pr))
        job.forge.set_issue(issue.number, state="open")


def answer_remarks(job: JobContext, pr: PullState, asked: CrewRequest) -> None:
    """With what the run that `pr` last recorded did about them."""
    verdict = pr.history[-1].verdict
    if general := asked.general_remarks:
        is_settled = verdict.status is not Status.NON_CONFORME and not verdict.dossier.missing
        keys = [HEARD, *(remark.key for remark in general)] if is_settled else []
        key = " ".join(keys) or f"unsettled in {verdict.dossier.run}"
        comments.reply(job.forge, pr.pull.number, key, views.general_answer(job, pr, general))
    if asked.remarks:
        _answer_threads(job, pr, asked.remarks)


def _answer_threads(job: JobContext, pr: PullState, remarks: list[Remark]) -> None:
    forge, number, verdict = job.forge, pr.pull.number, pr.history[-1].verdict
    threads = forge.review_threads(number)
    answered = own_replies(forge, number, threads)
    by_id = {comment.id: (thread, comment) for thread in threads for comment in thread.comments}
    for remark in remarks:
        key = f"line {remark.comment}"
        key += "" if _is_settled(remark, verdict) else f" in {verdict.dossier.run}"
        line = reply_line(key)
        if remark.comment not in by_id or line in answered:
            continue
        thread, comment = by_id[remark.comment]
        text = views.remark_answer(job, pr, remark, one_line(redact(comment.body), 120))
        find = partial(_has_reply, forge, number, line)
        try:
            forge.answer_thread(number, thread, line + text, find)
        except ForgeError as error:  # such as for a line that is gone
            runner.say(f"warning: an answer goes to the conversation, as {error}")
            comments.reply(forge, number, key, text)


@contextmanager
def failure_shown(
    job: JobContext, number: int, commit: str | None = None, base: str = "", of_a_crew: bool = False
) -> Iterator[None]:
    """Whatever stops the judging becomes the status `error`, on `commit` or else on the head."""
    try:
        yield
    except Exception as error:
        is_ours = isinstance(error, CrewgateError)
        problem = str(error) if is_ours else "crewgate failed, and the job's log tells how"
        text = views.failure_text(problem, of_a_crew)
        runner.write_summary(text)
        pull = None
        with suppress(ForgeError):
            pull = job.forge.pull(number)
            commit, base = commit or pull.head, base or pull.base_ref
            if (commit, base) == (pull.head, pull.base_ref):
                comments.keep_comment(job.forge, mark(number, None, None), text)
                _label(job, pull, None)
        with suppress(ForgeError):  # the first cause is the one to tell
            if commit:
                url = pull.html_url if pull else runner.home_url()
                job.set_status(commit, base, "error", f"No verdict: {problem}", url)
        raise


def _may_have_issue(pr: PullState) -> bool:
    """Spares most pull requests the listing. The label tells of one under an earlier id."""
    has_escalated = any(past.verdict.escalated for past in pr.history)
    return has_escalated or VERDICT_LABELS[Status.ESCALADE].name in pr.pull.labels


def _label(job: JobContext, pull: Pull, status: Status | None) -> None:
    with comments.unless_refused("the label"):
        for each, label in VERDICT_LABELS.items():
            if each is not status and label.name in pull.labels:
                job.forge.remove_label(pull.number, label.name)
        if status and VERDICT_LABELS[status].name not in pull.labels:
            job.forge.add_label(pull.number, VERDICT_LABELS[status])


def _keep_issue(job: JobContext, report: views.VerdictView) -> Issue | None:
    """A pull request has one, which is open while a human is needed. Returns it while open."""
    forge, verdict, approvers = job.forge, report.recorded.verdict, Approvers(job, report.pr)
    question = question_of(verdict) if report.question_is_open else None
    briefs = list(views.briefs(report.pr, approvers)) if question else []
    assignees = approvers.assignees(brief.finding for brief in briefs)
    marker, title = mark(report.pull, None, question), views.issue_title(report)
    text = views.issue_text(job, report, briefs, assignees, approvers.authors.of_the_pull)
    found = _issues_of(job, report.pull)
    if not found and question:
        made = _open_issue(job, report.pull, title, marker.line + text, assignees)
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


def _issues_of(job: JobContext, pull: int) -> list[Issue]:
    marked = ((issue, read_marker(issue.body)) for issue in job.forge.own_issues())
    return [issue for issue, marker in marked if marker and marker.pull == pull]


def _open_issue(job: JobContext, pull: int, title: str, body: str, assignees: list[str]) -> Issue:
    def find() -> Issue | None:
        return next(iter(_issues_of(job, pull)), None)

    try:
        return job.forge.open_issue(title, body, assignees, find)
    except RequestRefused as refusal:
        if refusal.status != 422 or not assignees:
            raise
    return find() or job.forge.open_issue(title, body, [], find)


def _is_settled(remark: Remark, verdict: Verdict) -> bool:
    """Work that is unfinished, or that must be redone, leaves the thread for the next run."""
    own = [delivery for delivery in verdict.dossier.deliveries if delivery.task == remark.task]
    return not own or (own[-1].outcome.finished and verdict.status is not Status.NON_CONFORME)


def _has_reply(forge: Forge, number: int, line: str) -> bool:
    return line in own_replies(forge, number, forge.review_threads(number))
