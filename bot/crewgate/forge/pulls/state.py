"""A pull request as it stands now: its workflow, its past, and the case to judge."""

from dataclasses import dataclass, replace

from msgspec import structs

from crewgate.base.text import digest
from crewgate.crews import Story
from crewgate.forge.actions.context import JobContext
from crewgate.forge.api.models import Pull
from crewgate.forge.pulls import statuses, stories
from crewgate.gate import evidence
from crewgate.gate.cases import Request, open_case, read_case, with_decisions
from crewgate.gate.closure import open_closure
from crewgate.gate.history import dossier_so_far, open_exceptions
from crewgate.gate.signatures import untrusted
from crewgate.pmo import Case
from crewgate.pmo.authorship import agent_of_change
from crewgate.records.base import Gate
from crewgate.records.dossier import Dossier
from crewgate.records.names import in_pull_request, plain_workflow
from crewgate.records.verdict import Finding, Verdict
from crewgate.repository.git import Repository
from crewgate.repository.ledger import Ledger, Recorded


@dataclass(frozen=True)
class PullState:
    pull: Pull
    ledger: Ledger
    history: list[Recorded]  # the workflow's verdicts, oldest first
    story: Story | None  # from a file
    case: Case
    withheld: bool = False  # the last verdict is on crew work that holds a secret, and stands

    @property
    def latest(self) -> Recorded | None:
        return self.history[-1] if self.history else None

    @property
    def is_observing(self) -> bool:
        return self.case.policy.settings.mode == "observe"

    @property
    def issue(self) -> str | None:
        """The address of its escalation issue, as the ledger has it."""
        return next((each.issue for _, each in reversed(self.history) if each.issue), None)

    @property
    def is_abandoned(self) -> bool:
        return not self.pull.is_open and not self.pull.merged

    def paths_of(self, finding: Finding) -> list[str]:
        """The finding's own path, or else the changed paths that it is about."""
        if finding.path:
            return [finding.path]
        case, story = self.case, self.story and self.story.path
        module = next((each for each in case.policy.modules if each.name == finding.module), None)
        paths = dict.fromkeys(file.path for each in case.change.commits for file in each.files)
        if module:
            return [path for path in paths if path in module.paths]
        return [path for path in paths if path != story and path not in case.ledger_copies]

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


def read_pull_state(job: JobContext, number: int, as_pushed: bool = False) -> PullState:
    """Unless `as_pushed`, crew work that waits to join the head is judged in its place."""
    # In this order, a run that wins the ledger has seen a head no older than any record in it.
    ledger = job.clone.fetch_ledger()
    pull = job.forge.pull(number)
    job.clone.remote.fetch(pull.head)
    pr = _as_pushed(job, ledger, pull)
    last = pr.latest.verdict if pr.latest else None
    if pull.merged:
        pr = replace(pr, case=_landed(job, pr))
    elif last and pull.is_open and not as_pushed and _waits_to_join(last, pull):
        if holds_secret(last):
            return replace(pr, withheld=True)
        job.clone.remote.fetch(last.subject.head)
        request = pr.request(last.subject.head, _carried(last.dossier))
        request = replace(request, head_ref=last.subject.head_ref)
        pr = replace(pr, case=open_case(job.repository, request, ledger))
    is_on_forge = pull.merged or pr.case.change.head == pull.head
    case = statuses.with_statuses(job, pr.case, pull.head if is_on_forge else None)
    return replace(pr, case=_with_recorded_evidence(job.repository, pr, case))


def holds_secret(verdict: Verdict) -> bool:
    return any(finding.rule == "SECRET" for finding in verdict.findings)


def _as_pushed(job: JobContext, ledger: Ledger, pull: Pull) -> PullState:
    repository = job.repository
    if pull.is_open:
        base = job.clone.fetch_branch(pull.base_ref)
    else:
        job.clone.remote.fetch(base := pull.old_base)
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
    return PullState(pull, ledger, history, story, with_decisions(repository, ledger, case))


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
    runs = [each.verdict for each in past if each.verdict.dossier.run and not each.verdict.closes]
    if runs and (kept := dossier_so_far(repository, ledger, runs[-1], case.change, case.gate)).run:
        return kept
    return Dossier(story=story.reference if story else None)


def _waits_to_join(verdict: Verdict, pull: Pull) -> bool:
    is_ahead = verdict.dossier.start == pull.head != verdict.subject.head
    return is_ahead and verdict.subject.base_ref == pull.base_ref


def _carried(dossier: Dossier) -> Dossier:
    return structs.replace(dossier, evidence=None, exceptions=[])


def _landed(job: JobContext, pr: PullState) -> Case:
    repository, pull = job.repository, pr.pull
    landed = pull.merge_commit_sha or pull.head
    job.clone.remote.fetch(landed)
    request = pr.request(pull.head, pr.case.dossier, Gate.CLOSURE)
    as_reviewed = open_case(repository, request, pr.ledger)
    if landed == pull.head:
        return as_reviewed
    case = open_closure(repository, replace(request, base=landed), pr.ledger)
    # A squash pins people's files, such as the story, on the agents that its message names.
    is_blurred = len(case.change.commits) == 1 < len(as_reviewed.change.commits)
    if (
        is_blurred
        and case.files == as_reviewed.files
        and "agent" in case.change.commits[0].trailers
    ):
        return open_case(repository, replace(request, base=case.change.base), pr.ledger)
    return case


def _with_recorded_evidence(repository: Repository, pr: PullState, case: Case) -> Case:
    # Under another base, the same tree is another change, and checks are told what changed.
    asked = digest(case.files), case.policy.digest, case.change.tree
    recorded = {
        path: found
        for path, verdict in reversed(pr.history)
        if (found := verdict.dossier.evidence)
        and (verdict.subject.change, verdict.subject.policy, found.tree) == asked
    }
    doubted = untrusted(repository, pr.ledger, recorded)
    found = next((each for path, each in recorded.items() if path not in doubted), None)
    return evidence.without_stale_evidence(evidence.with_evidence(case, found))
