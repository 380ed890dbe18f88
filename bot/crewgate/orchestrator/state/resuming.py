"""Decides whether a run resumes or starts again."""

import uuid
from collections.abc import Callable

from crewgate.contracts.policy import Policy
from crewgate.orchestrator.state.config import RunConfig
from crewgate.orchestrator.state.folder import RunFolder
from crewgate.orchestrator.state.journal import Journal
from crewgate.orchestrator.state.synthesis import Synthesis
from crewgate.records.base import Status
from crewgate.records.names import agent_branch, synthesis_branch
from crewgate.records.verdict import Verdict
from crewgate.repository import branches
from crewgate.repository.git import Repository
from crewgate.repository.ledger import Ledger, Recorded


def open_journal(
    repository: Repository,
    config: RunConfig,
    head: str,
    policy: Policy,
    folder: RunFolder,
    say: Callable[[str], None],
) -> Journal:
    ledger = Ledger.local(repository, policy.settings.verdicts_branch)
    latest = ledger.latest(config.workflow)
    ours = [agent_branch(config.workflow, agent) for agent in config.crew.roster]
    branches.require_movable(repository, [*ours, synthesis_branch(config.workflow), ledger.name])

    old = None if config.fresh else folder.load_journal()
    if old and (reason := _why_start_anew(repository, config, head, policy, old, latest)):
        say(f"{reason}: {config.workflow} starts a new round")
    elif old:
        moved = f", from {old.base[:10]}; --fresh starts from HEAD" if old.base != head else ""
        say(f"Resuming {config.workflow} at round {old.round}{moved}")
        old.resume_with(config.model, old.options if _has_ended(old, latest) else config.options)
        return old

    recorded_round = latest.verdict.dossier.round or 0 if latest else 0
    first_round = max(recorded_round, old.round if old else 0) + 1
    journal = Journal(
        run=uuid.uuid4().hex,
        key=config.key,
        model=config.model,
        options=config.options,
        policy=policy.digest,
        base=head,
        base_ref=branches.branch_name(repository, config.base or config.start),
        synthesis=head,
        first_round=first_round,
        round=first_round,
        todo={},
    ).kept_in(folder.journal)
    Synthesis(repository, config, journal, say).archive_all()
    journal.save()
    return journal


def resume_after_budget(journal: Journal, recorded: Recorded | None) -> None:
    """Requeues the work that the last budget cut off, unless a human approved without it."""
    if journal.stop is None or (recorded and _accepts_unfinished_work(recorded.verdict)):
        return
    todo = {task: list(feedback) for task, feedback in journal.stop.todo.items()}
    for finding in recorded.verdict.findings if recorded else ():
        if finding.rule == "INCOMPLETE" and finding.status is Status.NON_CONFORME:
            todo.get(finding.about or "", []).append(f"A human answered: {finding.required_action}")
    journal.resume_stopped(todo, recorded.path if recorded else None)


def _why_start_anew(
    repository: Repository,
    config: RunConfig,
    head: str,
    policy: Policy,
    old: Journal,
    latest: Recorded | None,
) -> str | None:
    if old.key != config.key:
        return "The story, its inputs or the crew changed"
    if old.policy != policy.digest:
        return "The contracts changed"
    if not repository.is_ancestor(old.base, head):
        return "HEAD no longer follows from where the last run began"
    if not all(map(repository.find_commit, [old.synthesis, *old.heads.values()])):
        return "The last run's commits are gone"
    if latest is None or not _has_ended(old, latest):
        return None
    if old.model != config.model:
        return "The model changed"
    changed = [name for name, value in config.options.items() if old.options.get(name) != value]
    if changed and not config.is_directed and _has_failed(latest.verdict):
        return f"{changed[0]} changed"
    has_landed = old.synthesis != old.base and repository.is_ancestor(old.synthesis, head)
    if old.base != head and not has_landed and latest.verdict.status is not Status.ESCALADE:
        return "HEAD has moved"
    return None


def _has_ended(old: Journal, latest: Recorded | None) -> bool:
    """False if the run was cut short, or if a human has decided since."""
    if latest is None or latest.path != old.ended_on:
        return False
    return old.stop is None or _accepts_unfinished_work(latest.verdict)


def _accepts_unfinished_work(verdict: Verdict) -> bool:
    return verdict.status.may_merge and any(each.rule == "INCOMPLETE" for each in verdict.waived)


def _has_failed(verdict: Verdict) -> bool:
    """Whether the run failed. An escalation that only asks a question is not a failure."""
    if verdict.status is Status.ESCALADE:
        return any(each.exception or each.rule == "INCOMPLETE" for each in verdict.escalated)
    return verdict.status is Status.NON_CONFORME
