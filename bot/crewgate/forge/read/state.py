"""A pull request as it stands now: its workflow, its past, and the case to judge."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from msgspec import structs

from crewgate import pmo
from crewgate.base.text import digest
from crewgate.crews import Story
from crewgate.forge.actions.events import Event, MergeGroup
from crewgate.forge.actions.job import JobContext
from crewgate.forge.actions.runner import runs_crews, say
from crewgate.forge.actions.ticket import CheckReport
from crewgate.forge.api.models import CiResult, Pull
from crewgate.forge.read import stories
from crewgate.gate import evidence
from crewgate.gate.cases import (
    Request,
    dossier_so_far,
    open_case,
    open_exceptions,
    read_case,
    today,
    with_decisions,
)
from crewgate.gate.closure import open_closure
from crewgate.gate.signatures import untrusted
from crewgate.pmo import Case
from crewgate.pmo.authorship import agent_of_change
from crewgate.pmo.rules.evidence import required_statuses
from crewgate.records.base import Gate
from crewgate.records.dossier import Dossier, Evidence, StatusResult
from crewgate.records.names import in_pull_request, plain_workflow
from crewgate.records.verdict import Finding, Verdict
from crewgate.repository.git import Repository
from crewgate.repository.ledger import DamagedRecord, Ledger, Recorded
from crewgate.repository.snapshots import CommitSnapshot


@dataclass(frozen=True)
class PullTarget:
    """Which pull request to read, and how."""

    number: int
    as_pushed: bool = False  # take the head, even if a crew's work waits to join it
    after_push: bool = False  # which may have dropped that work
    group: MergeGroup | None = None  # take the merge queue's commit
    report: CheckReport | None = None  # of the checks that have just run


@dataclass(frozen=True)
class PullState:
    target: PullTarget
    pull: Pull
    login: str  # crewgate's own
    ledger: Ledger
    history: list[Recorded]  # the workflow's verdicts, oldest first
    story: Story | None  # from a file
    case: Case
    runs_crews: bool  # the workflow has jobs for them
    withheld: bool = False  # the last verdict is on crew work that holds a secret, and stands

    @cached_property
    def verdict(self) -> Verdict:
        """On the case as it is now. It is not recorded yet."""
        return pmo.judge(self.case)

    @property
    def awaits_evidence(self) -> bool:
        return evidence.awaits_evidence(self.case, lambda: self.verdict)

    @property
    def latest(self) -> Verdict | None:
        """The last that was recorded."""
        return self.history[-1].verdict if self.history else None

    @property
    def is_observing(self) -> bool:
        return self.case.policy.settings.mode == "observe"

    @property
    def is_abandoned(self) -> bool:
        return not self.pull.is_open and not self.pull.merged

    @property
    def issue(self) -> str | None:
        """The address of its escalation issue, as the ledger has it."""
        return next((past.issue for _, past in reversed(self.history) if past.issue), None)

    def paths_of(self, finding: Finding) -> list[str]:
        """The finding's own path, or else the changed paths that it is about."""
        if finding.path:
            return [finding.path]
        case, story = self.case, self.story and self.story.path
        paths = dict.fromkeys(file.path for commit in case.change.commits for file in commit.files)
        for module in case.policy.modules:
            if module.name == finding.module:
                return [path for path in paths if path in module.paths]
        return [path for path in paths if path != story and path not in case.ledger_copies]

    def task_for(self, path: str) -> str | None:
        """The crew's task that last wrote the file, or else the first of the file's owner."""
        plan, owner = self.case.dossier.plan, self.case.policy.owner_of(path)
        planned = {task.task for task in plan}
        for commit in reversed(self.case.change.commits):
            tasks = [task for task in commit.trailers.get("task", ()) if task in planned]
            if tasks and any(file.path == path for file in commit.files):
                return tasks[0]
        return next((task.task for task in plan if task.agent == owner and not task.advisory), None)

    def request(self, head: str, dossier: Dossier, gate: Gate = Gate.CONFORMITY_CHECK) -> Request:
        """For another commit under this pull request's name."""
        return Request(
            base=self.case.change.base,
            head=head,
            workflow=self.case.workflow,
            agent=self.case.claimed_by,
            gate=gate,
            dossier=dossier,
            base_ref=self.pull.base_ref,
            head_ref=self.pull.head_ref,
            pull_request=self.pull.number,
        )


def read_pull_state(job: JobContext, target: PullTarget) -> PullState:
    """Crew work that waits to join the head is taken in its place, unless `target` says not."""
    # In this order, a run that wins the ledger has seen a head no older than any record in it.
    ledger = job.fetch_ledger()
    pull = job.forge.pull(target.number)
    job.remote.fetch(pull.head)
    pr = _as_pushed(job, replace(target, after_push=False), ledger, pull)
    work = None if target.as_pushed else _waiting_to_join(pr)
    if pull.merged:
        pr = replace(pr, case=_landed(job, pr))
    elif work and holds_secret(work):
        return replace(pr, withheld=True)
    elif work and target.after_push and _was_dropped(job, work, pull):
        pr = replace(pr, target=replace(pr.target, as_pushed=True))
    elif work:
        pr = replace(pr, case=_crews_case(job, pr, work))
    pr = _with_evidence(job.repository, pr)
    if target.group:
        return with_ci(job, _queued(job, pr, target.group), target.group.head_sha)
    is_on_forge = pull.merged or pr.case.change.head == pull.head
    return with_ci(job, pr, pull.head if is_on_forge else None)


def with_ci(job: JobContext, pr: PullState, commit: str | None) -> PullState:
    """With the results of the project's own CI, for the checks that name a `status`.

    They are never taken from the ledger, since CI can be run again. None: no CI has seen this work.
    """
    names = dict.fromkeys(required_statuses(pr.case).values())
    found = [_ci_result(job, pr.case, commit, name) for name in names] if commit else []
    dossier = structs.replace(pr.case.dossier, statuses=found or None)
    return replace(pr, case=replace(pr.case, dossier=dossier))


def story_was_edited(job: JobContext, pr: PullState, event: Event) -> bool:
    """By the push that this event is about."""
    if not (event.is_push and pr.story and pr.runs_crews):
        return False
    return stories.was_different(job, pr.pull, pr.case.change, pr.story, event.before)


def holds_secret(verdict: Verdict) -> bool:
    return any(finding.rule == "SECRET" for finding in verdict.findings)


def expired_pulls(ledger: Ledger) -> Iterator[int]:
    """Those whose verdict rests on a decision that has since expired. It costs no request."""
    for workflow in ledger.workflows():
        try:
            last_days = [decision.pmo_decision.until for decision in ledger.decisions(workflow)]
            passed = [day for day in last_days if day and day < today()]
            latest = ledger.latest(workflow) if passed else None
        except DamagedRecord as error:
            say(f"warning: {error}")
            continue
        if latest is None or latest.verdict.closes or latest.verdict.date > max(passed):
            continue
        verdict = latest.verdict
        # Of several approvals, a finding quotes only the last.
        has_lapsed = any(
            finding.decision and (finding.approvers or not finding.decision.holds_on(today()))
            for finding in [*verdict.findings, *verdict.waived]
        )
        if has_lapsed and verdict.subject.pull_request:
            yield verdict.subject.pull_request


def _as_pushed(job: JobContext, target: PullTarget, ledger: Ledger, pull: Pull) -> PullState:
    repository = job.repository
    if pull.is_open:
        base = job.fetch_branch(pull.base_ref)
    else:
        base = pull.old_base
        job.remote.fetch(base)
    request = Request(
        base, pull.head, base_ref=pull.base_ref, head_ref=pull.head_ref, pull_request=pull.number
    )
    case = read_case(repository, request, ledger)
    story, wanted = _story_and_name(case, pull)
    workflow = _own_workflow(ledger, wanted, pull.number)
    story = story and replace(story, id=workflow)
    history = [Recorded(path, ledger.read(path)) for path in ledger.verdict_paths(workflow)]
    dossier = _dossier(repository, ledger, case, history, story)
    case = replace(
        case,
        workflow=workflow,
        claimed_by=agent_of_change(
            case.policy.settings, case.change.commits, pull.head_ref, pull.user.login
        ),
        dossier=stories.with_undelivered(dossier, case.change, pull, story),
        open_exceptions=open_exceptions(history[-1].verdict if history else None),
    )
    case = with_decisions(repository, ledger, case)
    return PullState(target, pull, job.forge.login, ledger, history, story, case, runs_crews())


def _story_and_name(case: Case, pull: Pull) -> tuple[Story | None, str]:
    tree, paths = case.change.after, stories.changed_stories(case.change)
    if len(paths) == 1 and (story := stories.read_story(tree, paths[0])):
        return story, story.id
    if any("workflow" in commit.trailers for commit in case.change.commits):
        path = f"stories/{plain_workflow(case.workflow)}.md"
        return stories.read_story(tree, path), case.workflow
    return None, f"PR-{pull.number}"


def _own_workflow(ledger: Ledger, workflow: str, number: int) -> str:
    """Decisions belong to a workflow, so a workflow belongs to one pull request."""
    paths = ledger.verdict_paths(workflow)
    if not paths or ledger.read(paths[0]).subject.pull_request == number:
        return workflow
    renamed = in_pull_request(workflow, number)
    return _own_workflow(ledger, f"PR-{number}" if renamed == workflow else renamed, number)


def _dossier(
    repository: Repository, ledger: Ledger, case: Case, past: list[Recorded], story: Story | None
) -> Dossier:
    """The crew's, if the change holds its work. Else the story's acceptance still binds."""
    runs = [verdict for _, verdict in past if verdict.dossier.run and not verdict.closes]
    kept = dossier_so_far(repository, ledger, runs[-1], case.change, case.gate) if runs else None
    if kept and kept.run:
        return kept
    return Dossier(story=story.reference if story else None)


def _waiting_to_join(pr: PullState) -> Verdict | None:
    """The last verdict, if it is on a crew's work that started from the head and is not in it."""
    last, pull = pr.latest, pr.pull
    if last is None or not pull.is_open or last.subject.base_ref != pull.base_ref:
        return None
    return last if last.dossier.start == pull.head != last.subject.head else None


def _was_dropped(job: JobContext, work: Verdict, pull: Pull) -> bool:
    """The pull request held that work, and a push took it back to where the crew started."""
    synthesis = job.remote.tip(work.subject.head_ref or "")
    return job.has_seen(synthesis or work.subject.head, pull.base_ref)


def _crews_case(job: JobContext, pr: PullState, work: Verdict) -> Case:
    job.remote.fetch(work.subject.head)
    dossier = structs.replace(work.dossier, evidence=None, exceptions=[])
    request = replace(pr.request(work.subject.head, dossier), head_ref=work.subject.head_ref)
    return open_case(job.repository, request, pr.ledger)


def _landed(job: JobContext, pr: PullState) -> Case:
    repository, pull = job.repository, pr.pull
    landed = pull.merge_commit_sha or pull.head
    job.remote.fetch(landed)
    request = pr.request(pull.head, pr.case.dossier, Gate.CLOSURE)
    as_reviewed = open_case(repository, request, pr.ledger)
    if landed == pull.head:
        return as_reviewed
    case = open_closure(repository, replace(request, base=landed), pr.ledger)
    # A squash pins people's files, such as the story, on the agents that its message names.
    is_blurred = len(case.change.commits) == 1 < len(as_reviewed.change.commits)
    names_agents = is_blurred and "agent" in case.change.commits[0].trailers
    if names_agents and case.files == as_reviewed.files:
        return open_case(repository, replace(request, base=case.change.base), pr.ledger)
    return case


def _queued(job: JobContext, pr: PullState, group: MergeGroup) -> PullState:
    """The queue's tree as a merge of the pull request, so that a squash hides no author."""
    job.remote.fetch(group.head_sha, group.base_sha)
    parents = [group.base_sha, pr.pull.head]
    merge = job.repository.write_commit(f"{group.head_sha}^{{tree}}", parents, "Merge\n", "queue")
    request = replace(pr.request(merge, pr.case.dossier), base=group.base_sha)
    case = open_case(job.repository, request, pr.ledger)
    if pr.target.report:
        case = evidence.with_evidence(case, pr.target.report.evidence)
    return replace(pr, case=evidence.without_stale_evidence(case))


def _with_evidence(repository: Repository, pr: PullState) -> PullState:
    """That of the checks that have just run, or else the ledger's."""
    report = pr.target.report
    found = report.evidence if report and report.evidence else _recorded_evidence(repository, pr)
    return replace(pr, case=evidence.without_stale_evidence(evidence.with_evidence(pr.case, found)))


def _recorded_evidence(repository: Repository, pr: PullState) -> Evidence | None:
    # Under another base, the same tree is another change, and checks are told what changed.
    asked = digest(pr.case.files), pr.case.policy.digest, pr.case.change.tree
    recorded = {}
    for path, verdict in reversed(pr.history):
        found = verdict.dossier.evidence
        if found and (verdict.subject.change, verdict.subject.policy, found.tree) == asked:
            recorded[path] = found
    doubted = untrusted(repository, pr.ledger, recorded)
    return next((found for path, found in recorded.items() if path not in doubted), None)


def _ci_result(job: JobContext, case: Case, commit: str, name: str) -> StatusResult:
    results = job.forge.ci_results(commit, name)
    # Several workflows may have a job of this name, and all must pass.
    worst = max(
        results, key=lambda run: (run.state != "success", run.state != "pending"), default=None
    )
    return StatusResult(
        status=name,
        commit=commit,
        tree=case.change.tree,
        state=worst.state if worst else "missing",
        url=worst.url if worst else None,
        predates_base=_predates_base(job, case, results) or None,
    )


def _predates_base(job: JobContext, case: Case, results: Sequence[CiResult]) -> bool:
    """CI reports on the head, and does not say which base it merged that into."""
    change = case.change
    if CommitSnapshot(job.repository, change.head).evidence_digest() == change.tree:
        return False
    moved = job.repository.text("rev-list", "-1", "--no-commit-header", "--format=%ct", change.base)
    return any(result.started and result.started.timestamp() < int(moved) for result in results)
