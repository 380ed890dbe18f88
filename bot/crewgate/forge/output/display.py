"""Shows a recorded verdict. The status is set last, so nothing merges before it is explained."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from crewgate.base.errors import CrewgateError
from crewgate.forge.actions import runner
from crewgate.forge.actions.context import JobContext
from crewgate.forge.api import ForgeError
from crewgate.forge.api.labels import VERDICT_LABELS
from crewgate.forge.api.models import Issue, Pull, State
from crewgate.forge.output import comments, issues, views
from crewgate.forge.output.comments import unless_refused
from crewgate.forge.output.markers import mark, question_of
from crewgate.forge.pulls.state import PullState
from crewgate.pmo.rules.evidence import awaits_status
from crewgate.records.base import Status
from crewgate.records.verdict import Verdict

_STATES: dict[Status, State] = {
    Status.GO: "success",
    Status.RESERVE: "success",
    Status.ESCALADE: "pending",
    Status.NON_CONFORME: "failure",
}


def show(job: JobContext, pr: PullState, notes: Sequence[str] = (), joined: bool = True) -> None:
    """Unless `joined`, the verdict is on crew work that the pull request does not hold."""
    pull, (path, verdict) = pr.pull, pr.history[-1]
    issue = show_issue(job, pr) if _may_have_issue(pr) else None
    report = views.VerdictView(pr, notes, issue.number if issue else None)
    text, url = views.comment_text(job, report), views.Links(job).record(path)
    question = question_of(verdict) if report.question_is_open else None
    with unless_refused("the comment"):
        comments.keep_comment(job.forge, mark(pull.number, pull.head, question), text)
    _label(job, pull, None if verdict.abandoned else verdict.status)
    runner.annotate(verdict.findings)
    runner.write_summary(text)
    runner.say(f"{verdict.status}: {verdict.pmo_verdict.reason}")
    if pull.is_open:
        state, description = status_of(verdict, pr.is_observing, joined)
        job.set_status(pull.head, pull.base_ref, state, description, url)


def show_issue(job: JobContext, pr: PullState) -> Issue | None:
    """Opens, updates or closes it. Returns it while it is open."""
    report = views.VerdictView(pr)
    if not (pr.pull.draft and report.question_is_open):
        with unless_refused("the issue"):
            return issues.keep_issue(job, report)
    return None


def status_of(verdict: Verdict, observing: bool, joined: bool = True) -> tuple[State, str]:
    description = f"{verdict.status}: {verdict.pmo_verdict.reason}"
    if observing:
        return "success", f"Observing only. {description}"
    if verdict.status.may_merge and not joined:
        return "pending", f"The crew's work passed, and waits on {verdict.subject.head_ref}"
    awaited = [each for each in verdict.findings if awaits_status(each)]
    faults = [each for each in verdict.findings if not (each.status.may_merge or each in awaited)]
    if awaited and not faults:
        return "pending", f"Comment /pmo judge once CI has ended: {awaited[0].message}"
    return _STATES[verdict.status], description


@contextmanager
def failure_shown(
    job: JobContext, number: int, commit: str | None = None, base: str = ""
) -> Iterator[None]:
    """Whatever stops the judging becomes the status `error`, on `commit` or else on the head."""
    try:
        yield
    except Exception as error:
        is_ours = isinstance(error, CrewgateError)
        problem = str(error) if is_ours else "crewgate failed, and the job's log tells how"
        text = views.failure_text(problem)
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
    has_escalated = any(each.verdict.escalated for each in pr.history)
    return has_escalated or VERDICT_LABELS[Status.ESCALADE].name in pr.pull.labels


def _label(job: JobContext, pull: Pull, status: Status | None) -> None:
    with unless_refused("the label"):
        for each, label in VERDICT_LABELS.items():
            if each is not status and label.name in pull.labels:
                job.forge.remove_label(pull.number, label.name)
        if status and VERDICT_LABELS[status].name not in pull.labels:
            job.forge.add_label(pull.number, VERDICT_LABELS[status])
