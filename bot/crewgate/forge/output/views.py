"""The comment, the issue and the replies, as Markdown."""

from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import quote

from crewgate.analysis.secrets import redact
from crewgate.forge.actions import runner
from crewgate.forge.actions.context import JobContext
from crewgate.forge.actions.ticket import Remark
from crewgate.forge.api.forge import MAX_BODY
from crewgate.forge.output.briefing import Brief, subject_of, to_decide
from crewgate.forge.output.comments import as_markdown
from crewgate.forge.output.excerpts import Excerpts
from crewgate.forge.output.markers import HIDDEN
from crewgate.forge.pulls.state import PullState
from crewgate.gate.decisions import finding_id, is_question
from crewgate.orchestrator.commit_messages import inert
from crewgate.pmo.decisions import can_be_waived
from crewgate.pmo.rules.dossier import awaited_call
from crewgate.records.base import Status, to_yaml
from crewgate.records.decision import Decision
from crewgate.records.verdict import Finding
from crewgate.reports.escaping import Markdown
from crewgate.reports.markdown import environment
from crewgate.repository.ledger import Recorded, decision_path

ICONS = {Status.GO: "✅", Status.RESERVE: "🟡", Status.ESCALADE: "✋", Status.NON_CONFORME: "❌"}
_ROOM = MAX_BODY - 500  # the marker takes the rest
# Rows of each list and characters of each text, from the roomiest to one that always fits.
_SIZES = ((50, 4000), (50, 600), (20, 600), (10, 300), (3, 150), (0, 100))

_TEMPLATES = environment("crewgate.forge")
_TEMPLATES.filters["message"] = lambda text: Markdown(as_markdown(text))
_TEMPLATES.filters["markdown"] = Markdown
_TEMPLATES.filters.update(id=finding_id, subject=subject_of, to_decide=to_decide)
_TEMPLATES.tests.update(question=is_question, tool_call=awaited_call)
_TEMPLATES.globals["icons"] = ICONS


@dataclass(frozen=True)
class Links:
    job: JobContext

    def record(self, path: str) -> Markdown:
        return self._file("branch", self.job.clone.settings.verdicts_branch, path)

    def line(self, commit: str, path: str, line: int | None = None) -> Markdown:
        # Markdown files show their lines only as source.
        source = "?plain=1&display=source" if path.lower().endswith(".md") else ""
        return Markdown(self._file("commit", commit, path) + (f"{source}#L{line}" if line else ""))

    def commit(self, sha: str) -> Markdown:
        return Markdown(f"{runner.home_url()}/commit/{quote(sha, safe='')}")

    def _file(self, kind: str, revision: str, path: str) -> Markdown:
        place = f"{self.job.forge.file_path(kind, revision)}/{path}"
        return Markdown(f"{runner.home_url()}/{quote(place, errors='replace')}")


@dataclass(frozen=True)
class VerdictView:
    """All that is shown about a pull request's last verdict."""

    pr: PullState
    notes: Sequence[str] = ()
    issue: int | None = None

    @property
    def pull(self) -> int:
        return self.pr.pull.number

    @property
    def recorded(self) -> Recorded:
        return self.pr.history[-1]

    @property
    def question_is_open(self) -> bool:
        return bool(self.recorded.verdict.escalated) and not self.pr.is_observing

    @property
    def waivable(self) -> Finding | None:
        """A finding that stops the change, for which one could ask an exception."""
        verdict = self.recorded.verdict
        if self.pr.withheld or self.pr.is_observing or verdict.closes:
            return None
        broken = (each for each in verdict.findings if each.status is Status.NON_CONFORME)
        return next((each for each in broken if can_be_waived(each) and not each.decision), None)

    def commit_with(self, path: str) -> str:
        """Only the base has a file that the change removes."""
        subject, is_there = self.recorded.verdict.subject, self.pr.case.change.after.entry(path)
        return subject.head if is_there else subject.merge_base or subject.head


def comment_text(job: JobContext, report: VerdictView) -> str:
    pr, verdict = report.pr, report.recorded.verdict
    is_readable = not pr.withheld and not verdict.abandoned
    reports = Excerpts(pr.case, verdict).reports() if is_readable else []
    canonical = to_yaml({"pmo_verdict": verdict.pmo_verdict.document()})
    return _fitted("comment", job, report, canonical=canonical, reviews=reports)


def issue_text(
    job: JobContext, report: VerdictView, briefs: list[Brief], assignees: list[str], by: set[str]
) -> str:
    pr = report.pr
    secrets = Excerpts(pr.case, report.recorded.verdict).secrets
    title, why, story = (
        redact(HIDDEN.sub("", text), secrets).strip()
        for text in (pr.pull.title, pr.pull.body, pr.story.text if pr.story else "")
    )
    values: dict[str, object] = {"briefs": briefs, "assignees": assignees, "by": sorted(by)}
    values |= {"title": title, "why": why, "story": story}
    return _fitted("issue", job, report, takes_reviews=job.clone.settings.reviews, **values)


def issue_title(report: VerdictView) -> str:
    escalated = to_decide(report.recorded.verdict)
    subject = subject_of(escalated[0]) if escalated else "none"
    more = f", and {len(escalated) - 1} more" if len(escalated) > 1 else ""
    return inert(f"Decision needed: {subject}{more}", 200) + f" (pull request {report.pull})"


def decision_text(job: JobContext, pr: PullState, decision: Decision, left_out: list[str]) -> str:
    """The reply to a decision: what exactly was recorded."""
    ruling, bindings = decision.pmo_decision, {each.binding for each in decision.covers}
    shown = pr.ledger.read(ruling.escalation)
    covered = [each for each in [*shown.findings, *shown.waived] if each.binding in bindings]
    link = Links(job).record(decision_path(ruling.escalation))
    return _reply("decision", ruling, covered, left_out, link)


def remark_answer(job: JobContext, pr: PullState, remark: Remark, said: str) -> str:
    """What became of a review comment, in the run that `pr` last recorded."""
    verdict = pr.history[-1].verdict
    own = [each for each in verdict.dossier.deliveries if each.task == remark.task]
    commits = [each for each in own if each.commit and not pr.withheld]
    changed = next((each for each in reversed(commits) if remark.path in each.files), None)
    delivery = changed or next(reversed(commits or own), None)
    return _reply("remark", remark, said, delivery, verdict, Links(job))


def closing_text(pr: PullState) -> str:
    return _reply("closing", pr.pull.number, pr.history[-1].verdict)


def help_text() -> str:
    return _reply("help")


def failure_text(problem: str) -> str:
    return _TEMPLATES.get_template("failure.md.j2").render(problem=problem[:4000])


def _reply(macro: str, *arguments: object) -> str:
    return str(getattr(_TEMPLATES.get_template("replies.md.j2").module, macro)(*arguments)).strip()


def _fitted(name: str, job: JobContext, report: VerdictView, **more: object) -> str:
    values = {"report": report, "pr": report.pr, "verdict": report.recorded.verdict, **more}
    template = _TEMPLATES.get_template(f"{name}.md.j2")
    for rows, width in _SIZES:
        text = template.render(values, links=Links(job), rows=rows, width=width)
        if len(text.encode()) <= _ROOM:
            break
    return text
