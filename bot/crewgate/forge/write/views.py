"""The comment, the issue and the replies, as Markdown."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple
from urllib.parse import quote

import jinja2

from crewgate.analysis.secrets import redact
from crewgate.base.text import one_line
from crewgate.contracts.policy import Rule, is_contract_path
from crewgate.forge.actions import runner
from crewgate.forge.actions.job import JobContext
from crewgate.forge.actions.ticket import GeneralRemark, Remark
from crewgate.forge.api.forge import MAX_BODY
from crewgate.forge.read.conversation import HIDDEN
from crewgate.forge.read.people import Approvers
from crewgate.forge.read.state import PullState
from crewgate.forge.write.comments import as_markdown, mentions
from crewgate.forge.write.excerpts import Excerpts, in_words
from crewgate.gate.decisions import finding_id, is_question
from crewgate.orchestrator.state.commit_messages import inert
from crewgate.pmo.decisions import can_be_waived
from crewgate.pmo.rules.dossier import awaited_call
from crewgate.records.base import Status, to_yaml
from crewgate.records.decision import Decision
from crewgate.records.verdict import Finding, Verdict
from crewgate.reports.escaping import Markdown
from crewgate.reports.markdown import environment
from crewgate.repository.ledger import Recorded, decision_path

ICONS = {Status.GO: "✅", Status.RESERVE: "🟡", Status.ESCALADE: "✋", Status.NON_CONFORME: "❌"}
_ROOM = MAX_BODY - 500  # the marker takes the rest
# Rows of each list and characters of each text, from the roomiest to one that always fits.
_SIZES = ((50, 4000), (50, 600), (20, 600), (10, 300), (3, 150), (0, 100))
_FINDINGS_BRIEFED = 50
_FILES_QUOTED = 3


@dataclass(frozen=True)
class Links:
    job: JobContext

    def record(self, path: str) -> Markdown:
        return self._file("branch", self.job.settings.verdicts_branch, path)

    def line(self, commit: str, path: str, line: int | None = None) -> Markdown:
        # Markdown files show their lines only as source.
        source = "?plain=1&display=source" if path.lower().endswith(".md") else ""
        return Markdown(self._file("commit", commit, path) + (f"{source}#L{line}" if line else ""))

    def commit(self, sha: str) -> Markdown:
        return Markdown(f"{runner.home_url()}/commit/{quote(sha, safe='')}")

    def _file(self, kind: str, revision: str, path: str) -> Markdown:
        place = f"{self.job.forge.file_path(kind, revision)}/{path}"
        return Markdown(f"{runner.home_url()}/{quote(place, errors='replace')}")


class PlanRow(NamedTuple):
    """An agent's share of a story."""

    agent: str
    description: str
    files: list[str]
    is_written: bool
    problem: str = ""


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
        broken = (finding for finding in verdict.findings if finding.status is Status.NON_CONFORME)
        return next((fault for fault in filter(can_be_waived, broken) if not fault.decision), None)

    @cached_property
    def parts(self) -> list[PlanRow]:
        """Of the tasks that wrote something, or did not finish. Before any work, those planned."""
        dossier = self.recorded.verdict.dossier
        planned = (
            {each.agent: each for each in dossier.story_plan.parts} if dossier.story_plan else {}
        )
        if not dossier.deliveries:
            return [
                PlanRow(each.agent, each.description, each.files, False)
                for each in planned.values()
            ]
        parts = []
        for task in dossier.plan:
            own = [delivery for delivery in dossier.deliveries if delivery.task == task.task]
            files = sorted({path for delivery in own for path in delivery.files})
            problem = "" if own else "Not started"
            if own and not own[-1].outcome.finished:
                problem = ": ".join(filter(None, [own[-1].outcome.capitalize(), own[-1].note]))
            if files or problem:
                description = (planned.get(task.agent) or task).description
                parts.append(PlanRow(task.agent, description, files, True, problem))
        return parts

    @property
    def idle_agents(self) -> list[str]:
        called = {delivery.agent for delivery in self.recorded.verdict.dossier.deliveries}
        return sorted(called - {part.agent for part in self.parts})

    def commit_with(self, path: str) -> str:
        """Only the base has a file that the change removes."""
        subject, is_there = self.recorded.verdict.subject, self.pr.case.change.after.entry(path)
        return subject.head if is_there else subject.merge_base or subject.head


@dataclass(frozen=True)
class Brief:
    finding: Finding
    rule: Rule | None  # none: a built-in one
    contract: str | None  # the file that holds it
    approvers: str
    excluded: list[str]  # the authors who may not approve
    is_crews: bool
    in_words: list[str]
    lines: dict[str, str]  # by path
    files_left: int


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
    return _fitted("issue", job, report, takes_reviews=job.settings.reviews, **values)


def issue_title(report: VerdictView) -> str:
    escalated = _to_decide(report.recorded.verdict)
    subject = _subject_of(escalated[0]) if escalated else "none"
    more = f", and {len(escalated) - 1} more" if len(escalated) > 1 else ""
    return inert(f"Decision needed: {subject}{more}", 200) + f" (pull request {report.pull})"


def decision_text(job: JobContext, pr: PullState, decision: Decision, left_out: list[str]) -> str:
    """The reply to a decision: what exactly was recorded."""
    ruling, bindings = decision.pmo_decision, {covered.binding for covered in decision.covers}
    shown = pr.ledger.read(ruling.escalation)
    covered = [each for each in [*shown.findings, *shown.waived] if each.binding in bindings]
    link = Links(job).record(decision_path(ruling.escalation))
    return _reply("decision", ruling, covered, left_out, link)


def remark_answer(job: JobContext, pr: PullState, remark: Remark, said: str) -> str:
    """What became of a review comment, in the run that `pr` last recorded."""
    verdict = pr.history[-1].verdict
    own = [delivery for delivery in verdict.dossier.deliveries if delivery.task == remark.task]
    commits = [delivery for delivery in own if delivery.commit and not pr.withheld]
    changed = next((commit for commit in reversed(commits) if remark.path in commit.files), None)
    delivery = changed or next(reversed(commits or own), None)
    return _reply("remark", remark, said, delivery, verdict, Links(job))


def general_answer(job: JobContext, pr: PullState, remarks: list[GeneralRemark]) -> str:
    """The same for what was said of the whole pull request."""
    verdict = pr.history[-1].verdict
    deliveries = [] if pr.withheld else verdict.dossier.deliveries
    worked = [each for each in deliveries if each.commit or each.prompt_tokens or each.questions]
    names = mentions({remark.login for remark in remarks})
    return f"{names} {_reply('general', remarks, worked, verdict, Links(job))}"


def closing_text(pr: PullState) -> str:
    return _reply("closing", pr.pull.number, pr.history[-1].verdict)


def help_text() -> str:
    return _reply("help")


def failure_text(problem: str, is_of_a_crew: bool) -> str:
    action = "comment `/pmo run`" if is_of_a_crew else "push again or comment `/pmo judge`"
    template = _templates().get_template("failure.md.j2")
    return template.render(problem=problem[:4000], action=action)


def _subject_of(finding: Finding) -> str:
    """For a title."""
    if is_question(finding) or awaited_call(finding):
        return one_line(finding.message, 100)
    if finding.rule == "POLICY" and not finding.exception:
        return f"a change to the rules in {finding.path}"
    text = f'"{one_line(finding.rule_text, 80)}"'
    where = finding.path or finding.module
    if finding.exception:
        return f"an exception to {text}" + (f" in {where}" if where else "")
    return f"{text} in {where}" if finding.module else one_line(finding.message, 100)


def _to_decide(verdict: Verdict) -> list[Finding]:
    """Questions first. While one is open, the tasks that are not done only follow from it."""
    questions = list(filter(is_question, verdict.escalated))
    others = (finding for finding in verdict.escalated if finding not in questions)
    return [*questions, *(other for other in others if not questions or other.rule != "INCOMPLETE")]


def briefs(pr: PullState, approvers: Approvers) -> Iterator[Brief]:
    verdict, quoted = pr.history[-1].verdict, set[tuple[str, int | None]]()
    excerpts = Excerpts(pr.case, verdict)
    rules = {(m.name, rule.id): (rule, m.file) for m in pr.case.policy.modules for rule in m.rules}
    for finding in _to_decide(verdict)[:_FINDINGS_BRIEFED]:
        rule, contract = rules.get((finding.module or "", finding.rule), (None, None))
        has_no_lines = not finding.path and finding.rule in ("CONFLICT", "INCOMPLETE")
        paths = [] if has_no_lines else pr.paths_of(finding)
        places = [
            (p, finding.line) for p in paths[:_FILES_QUOTED] if (p, finding.line) not in quoted
        ]
        quoted.update(places)
        yield Brief(
            finding=finding,
            rule=rule,
            contract=contract,
            approvers=approvers.of(finding).describe(),
            excluded=sorted(approvers.excluded(finding) & approvers.candidates(finding)),
            is_crews=approvers.authors.is_crews(finding),
            in_words=_in_words(excerpts, finding),
            lines={path: text for path, line in places if (text := excerpts.lines(path, line))},
            files_left=len(paths[_FILES_QUOTED:]),
        )


def _in_words(excerpts: Excerpts, finding: Finding) -> list[str]:
    path, change = finding.path or "", excerpts.case.change
    if finding.rule != "POLICY" or not is_contract_path(path):
        return []
    old, new = (excerpts.read(tree, path) for tree in (change.before, change.after))
    return [] if old is None or new is None else in_words(path, old, new)


@cache
def _templates() -> jinja2.Environment:
    templates = environment("crewgate.forge")
    templates.filters["message"] = lambda text: Markdown(as_markdown(text))
    templates.filters.update(markdown=Markdown, one_line=one_line, id=finding_id)
    templates.filters.update(subject=_subject_of, to_decide=_to_decide)
    templates.tests.update(question=is_question, tool_call=awaited_call)
    templates.globals["icons"] = ICONS
    return templates


def _reply(macro: str, *arguments: object) -> str:
    macros = _templates().get_template("replies.md.j2").module
    return str(getattr(macros, macro)(*arguments)).strip()


def _fitted(name: str, job: JobContext, report: VerdictView, **more: object) -> str:
    values = {"report": report, "pr": report.pr, "verdict": report.recorded.verdict, **more}
    template = _templates().get_template(f"{name}.md.j2")
    for rows, width in _SIZES:
        text = template.render(values, links=Links(job), rows=rows, width=width)
        if len(text.encode()) <= _ROOM:
            break
    return text
