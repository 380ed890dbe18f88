"""Decides whether a run carries on or starts anew."""

import uuid
from collections.abc import Callable

from crewgate.contracts.policy import Policy
from crewgate.orchestrator.journal import Journal, RunFolder
from crewgate.orchestrator.order import Order
from crewgate.orchestrator.synthesis import Synthesis
from crewgate.records.base import Status
from crewgate.records.names import agent_branch, synthesis_branch
from crewgate.records.verdict import Verdict
from crewgate.repository import branches
from crewgate.repository.git import Repository
from crewgate.repository.ledger import Ledger, Recorded


def open_journal(
    repository: Repository,
    order: Order,
    head: str,
    policy: Policy,
    folder: RunFolder,
    say: Callable[[str], None],
) -> Journal:
    ledger = Ledger.local(repository, policy.settings.verdicts_branch)
    latest = ledger.latest(order.workflow)
    ours = [agent_branch(order.workflow, agent) for agent in order.crew.roster]
    branches.require_movable(repository, [*ours, synthesis_branch(order.workflow), ledger.name])

    old = None if order.fresh else folder.load()
    if old and (reason := _why_start_anew(repository, order, head, policy, old, latest)):
        say(f"{reason}: {order.workflow} starts a new round")
    elif old:
        moved = f", from {old.base[:10]}; --fresh starts from HEAD" if old.base != head else ""
        say(f"Resuming {order.workflow} at round {old.round}{moved}")
        old.model = order.model
        if not _has_ended(old, latest):
            old.options = order.options
        return old

    recorded_round = latest.verdict.dossier.round or 0 if latest else 0
    first_round = max(recorded_round, old.round if old else 0) + 1
    journal = Journal(
        run=uuid.uuid4().hex,
        key=order.key,
        model=order.model,
        options=order.options,
        policy=policy.digest,
        base=head,
        base_ref=branches.branch_name(repository, order.base or order.start),
        synthesis=head,
        first_round=first_round,
        round=first_round,
        todo={},
    )
    Synthesis(repository, order, journal, say).archive_all()
    folder.save(journal)
    return journal


def _why_start_anew(
    repository: Repository,
    order: Order,
    head: str,
    policy: Policy,
    old: Journal,
    latest: Recorded | None,
) -> str | None:
    if old.key != order.key:
        return "The story, its inputs or the crew changed"
    if old.policy != policy.digest:
        return "The contracts changed"
    if not repository.is_ancestor(old.base, head):
        return "HEAD no longer follows from where the last run began"
    if not all(map(repository.find_commit, [old.synthesis, *old.heads.values()])):
        return "The last run's commits are gone"
    if latest is None or not _has_ended(old, latest):
        return None
    if old.model != order.model:
        return "The model changed"
    changed = [name for name, value in order.options.items() if old.options.get(name) != value]
    if changed and not order.is_directed and _has_failed(latest.verdict):
        return f"{changed[0]} changed"
    has_landed = old.synthesis != old.base and repository.is_ancestor(old.synthesis, head)
    if old.base != head and not has_landed and latest.verdict.status is not Status.ESCALADE:
        return "HEAD has moved"
    return None


def _has_ended(old: Journal, latest: Recorded | None) -> bool:
    """Not if it was cut short, or a human has decided since."""
    if latest is None or latest.path != old.ended_on:
        return False
    return old.stop is None or accepts_unfinished_work(latest.verdict)


def accepts_unfinished_work(verdict: Verdict) -> bool:
    return verdict.status.may_merge and any(each.rule == "INCOMPLETE" for each in verdict.waived)


def _has_failed(verdict: Verdict) -> bool:
    """A question for a human is no failure."""
    if verdict.status is Status.ESCALADE:
        return any(each.exception or each.rule == "INCOMPLETE" for each in verdict.escalated)
    return verdict.status is Status.NON_CONFORME
