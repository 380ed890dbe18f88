"""The comment and the issue, as Markdown."""

from dataclasses import dataclass, field
from urllib.parse import quote

from crewgate.forge.actions import runner
from crewgate.forge.actions.context import JobContext
from crewgate.forge.api.forge import MAX_BODY
from crewgate.forge.output.comments import as_markdown
from crewgate.records.base import Status, to_yaml
from crewgate.records.decision import Ruling
from crewgate.records.verdict import Finding
from crewgate.reports.escaping import Markdown
from crewgate.reports.markdown import environment
from crewgate.repository.ledger import Recorded

ICONS = {Status.GO: "✅", Status.RESERVE: "🟡", Status.ESCALADE: "✋", Status.NON_CONFORME: "❌"}
_ROOM = MAX_BODY - 500  # the marker takes the rest
# Rows of each list and characters of each text, from the roomiest to one that always fits.
_SIZES = ((50, 4000), (50, 600), (20, 600), (10, 300), (3, 150), (0, 100))

_TEMPLATES = environment("crewgate.forge")
_TEMPLATES.filters["message"] = lambda text: Markdown(as_markdown(text))
_TEMPLATES.filters["markdown"] = Markdown
_TEMPLATES.globals["icons"] = ICONS


@dataclass(frozen=True)
class Links:
    job: JobContext

    def record(self, path: str) -> Markdown:
        return self._file("branch", self.job.clone.settings.verdicts_branch, path)

    def line(self, finding: Finding, commit: str) -> Markdown:
        # Markdown files show their lines only as source.
        anchor = f"?plain=1&display=source#L{finding.line}" if finding.line else ""
        if not (finding.path or "").lower().endswith(".md"):
            anchor = anchor.removeprefix("?plain=1&display=source")
        return Markdown(self._file("commit", commit, finding.path or "") + anchor)

    def commit(self, sha: str) -> Markdown:
        return Markdown(f"{runner.home_url()}/commit/{quote(sha, safe='')}")

    def _file(self, kind: str, revision: str, path: str) -> Markdown:
        place = f"{self.job.forge.file_path(kind, revision)}/{path}"
        return Markdown(f"{runner.home_url()}/{quote(place, errors='replace')}")


@dataclass(frozen=True)
class VerdictView:
    """All that is shown about one verdict."""

    pull: int
    recorded: Recorded
    earlier: list[Recorded]
    rulings: list[Ruling]
    observing: bool
    removed: frozenset[str]  # paths that only the base has
    pushed: bool = True  # whether the forge has the judged commit
    notes: list[str] = field(default_factory=list)
    issue: int | None = None

    @property
    def question_is_open(self) -> bool:
        return bool(self.recorded.verdict.escalated) and not self.observing


def comment_text(job: JobContext, report: VerdictView) -> str:
    return _fitted("comment", job, report)


def issue_text(job: JobContext, report: VerdictView) -> str:
    return _fitted("issue", job, report)


def issue_title(report: VerdictView) -> str:
    verdict = report.recorded.verdict
    return f"Decision needed on {verdict.pmo_verdict.workflow} (pull request {report.pull})"


def failure_text(problem: str) -> str:
    return _TEMPLATES.get_template("failure.md.j2").render(problem=problem[:4000])


def _fitted(name: str, job: JobContext, report: VerdictView) -> str:
    verdict = report.recorded.verdict
    values = {
        "report": report,
        "verdict": verdict,
        "canonical": to_yaml({"pmo_verdict": verdict.pmo_verdict.document()}),
        "links": Links(job),
        "approvers": job.clone.settings.approvers,
    }
    template = _TEMPLATES.get_template(f"{name}.md.j2")
    for rows, width in _SIZES:
        text = template.render(values, rows=rows, width=width)
        if len(text.encode()) <= _ROOM:
            break
    return text
