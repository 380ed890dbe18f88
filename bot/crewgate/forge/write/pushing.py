"""Brings a crew's judged work onto the forge, and into the pull request. Nothing is forced."""

from dataclasses import replace

from crewgate.forge.actions import runner
from crewgate.forge.actions.job import JobContext
from crewgate.forge.read.state import PullState
from crewgate.pmo.decisions import lacks_evidence
from crewgate.records.base import Status
from crewgate.repository.remotes import PushRefused

_ORCHESTRATOR = "orchestrator@crewgate.invalid"


def push_branch(job: JobContext, pr: PullState, branch: str, commit: str) -> str:
    """Push `commit` as `branch`, or beside it if that would lose or change other work."""
    remote = job.remote
    for name in (branch, f"{branch}-{commit[:10]}"):
        if name == pr.pull.head_ref:
            continue
        old = remote.fetch_branch(name)
        if old and job.repository.is_ancestor(commit, old):
            return name
        follows = old is None or job.repository.is_ancestor(old, commit)
        if follows and remote.advance(name, commit, old):
            return name
    raise PushRefused(f"{branch} is taken by other work: delete it")


def update_pull(job: JobContext, pr: PullState) -> tuple[PullState, str | None]:
    """Fast-forward the pull request to the judged work. Also returns why it does not hold it."""
    pull, verdict = pr.pull, pr.history[-1].verdict
    if pr.withheld:
        return pr, "The crew's work holds a secret, so none of it was pushed. Try `/pmo run`."
    if not pull.is_open or not verdict.dossier.run:
        return pr, None
    judged, branch = pr.case.change.head, verdict.subject.head_ref or ""
    obstacle = _obstacle(job, pr)
    if obstacle is None:
        tip = _with_ledger_copies(job, pr) or judged
        obstacle = None if tip == pull.head else _advance(job, pr, tip)
        if obstacle is None:
            return replace(pr, pull=pull.model_copy(update={"head": tip})), None
    if judged == pull.head:
        return pr, None
    return pr, f"The crew's work stays on the branch `{branch}`: {obstacle}"


def _obstacle(job: JobContext, pr: PullState) -> str | None:
    pull = pr.pull
    faults = [f for f in pr.history[-1].verdict.findings if f.status is Status.NON_CONFORME]
    if faults and all(map(lacks_evidence, faults)):
        return "it is not checked on the base as that is now. `/pmo judge` checks it."
    if faults:
        return "it must be redone. Comment `/pmo run`, with advice if you have any."
    if pull.is_fork:
        return "crewgate cannot push to a fork. Merge that branch into yours."
    if pull.head_ref in (job.default_branch, job.settings.verdicts_branch):
        return f"crewgate pushes no work to `{pull.head_ref}`. Open a pull request from there."
    return None


def _advance(job: JobContext, pr: PullState, tip: str) -> str | None:
    remote, pull, judged = job.remote, pr.pull, pr.case.change.head
    try:
        if not remote.advance(pull.head_ref, tip, pull.head):
            return "this branch was pushed to meanwhile. Merge that one in, or comment `/pmo run`."
    except PushRefused as refusal:
        runner.say(f"warning: {refusal}")
        return f"the forge refused a push to `{pull.head_ref}`. Merge that branch into it."
    for past in reversed(pr.history):
        branch = past.verdict.subject.head_ref or ""
        if past.verdict.subject.head == judged != tip and branch != pull.head_ref:
            remote.advance(branch, tip, judged)
            break
    return None


def _with_ledger_copies(job: JobContext, pr: PullState) -> str | None:
    """A commit on a synthesis that passed, by which merging brings its records to `verdicts/`."""
    repository, change, workflow = job.repository, pr.case.change, pr.case.workflow
    is_synthesis = bool(change.commits) and change.commits[-1].author_email == _ORCHESTRATOR
    has_them = job.settings.verdicts_branch == pr.pull.base_ref
    if not pr.history[-1].verdict.status.may_merge or not is_synthesis or has_them:
        return None
    folder = f"verdicts/{workflow}"
    copies = {f"{folder}/{name}": entry for name, entry in pr.ledger.children(folder).items()}
    tree = repository.write_tree(change.head, copies)
    message = f"Copy the verdicts of {workflow}\n\nWorkflow: {workflow}\n"
    return repository.write_commit(tree, [change.head], message, "pmo")
