"""A run from start to end: plan, produce, merge, review, check, judge and rework."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from crewgate.contracts.loader import load_policy
from crewgate.crews.checking import sent_off_the_machine
from crewgate.crews.owners import with_every_owner
from crewgate.orchestrator.limits.budget import Budget
from crewgate.orchestrator.limits.metering import Meter
from crewgate.orchestrator.planning.plan import plan_warnings
from crewgate.orchestrator.planning.planner import plan_run, with_planned_tasks
from crewgate.orchestrator.rounds import judging
from crewgate.orchestrator.rounds.disputes import review_round
from crewgate.orchestrator.rounds.judging import start_next_round
from crewgate.orchestrator.rounds.scheduler import produce
from crewgate.orchestrator.rounds.story_plan import settle_plan
from crewgate.orchestrator.state.config import Progress, RunConfig
from crewgate.orchestrator.state.folder import LiveFile, RunFolder
from crewgate.orchestrator.state.resuming import open_journal, resume_after_budget
from crewgate.orchestrator.state.synthesis import Synthesis
from crewgate.orchestrator.tasks.baseline import check_base
from crewgate.orchestrator.tasks.deliveries import merge_delivery, merge_waiting_work
from crewgate.orchestrator.tasks.reproduction import require_reproducible
from crewgate.orchestrator.team.context import Run
from crewgate.orchestrator.team.pool import AgentPool
from crewgate.orchestrator.team.sealing import Seal
from crewgate.records.dossier import TaskResult
from crewgate.records.verdict import Verdict
from crewgate.repository.git import Repository
from crewgate.repository.snapshots import CommitSnapshot
from crewgate.sandbox import Sandbox


@dataclass(frozen=True)
class Result:
    verdict: Verdict
    ledger: str  # the ledger's branch
    path: str  # of the verdict, in the ledger
    audit: Path  # the folder of prompts and replies
    stopped: str | None = None  # why work is left, if the budget ran out


def run_story(
    repository: Repository,
    config: RunConfig,
    progress: Progress,
    done_elsewhere: Iterable[TaskResult] = (),
) -> Result:
    """Takes a story to a verdict, from HEAD.

    The user's work tree, index and branch are untouched.
    """
    done_elsewhere = list(done_elsewhere)
    config = replace(config, has_kept_work=bool(done_elsewhere))
    with planned_run(repository, config, progress) as run:
        journal, audit = run.journal, run.agents.folder.audit
        for warning in plan_warnings(journal.tasks, run.crew, run.policy, run.workflow):
            progress.warn(warning)
        if asked := settle_plan(run):
            return Result(asked.verdict, run.ledger.name, asked.path, audit)
        run = with_its_tasks(run)
        for done in done_elsewhere:
            if done.delivery.task in journal.todo:
                merge_delivery(run, done.delivery, done.dispute)
                run.agents.meter.add(done.costs)
        merge_waiting_work(run)
        # Still stopped after resuming: a human approved the work as the last budget left it.
        is_approved = journal.stop is not None
        before = None
        while True:
            produce(run)  # which merges each delivery as it comes
            run.synthesis.drop_history_with_secrets()
            if not is_approved:
                review_round(run)
            recorded, rework = judging.check_and_judge(run, before)
            before = recorded.verdict
            if rework and run.budget.is_spent:
                journal.stop_before_rework(run.budget.reason, recorded.path)
            if not rework or journal.stop:
                break
            start_next_round(journal, recorded.verdict, rework)
        stopped = journal.stop.reason if journal.stop and not is_approved else None
        return Result(recorded.verdict, run.ledger.name, recorded.path, audit, stopped)


def run_task(
    repository: Repository, config: RunConfig, progress: Progress, task: str
) -> TaskResult:
    """Does one of the crew's `independent_tasks`, for `run_story` on another machine."""
    with planned_run(repository, replace(config, has_kept_work=True), progress) as run:
        produce(run, only=task)
        delivery = next(delivery for delivery in run.journal.deliveries if delivery.task == task)
        open_points = (each for each in run.journal.conflicts if each.kind in ("input", "dispute"))
        dispute = next(open_points, None)
        return TaskResult(delivery=delivery, costs=run.agents.meter.costs, dispute=dispute)


@contextmanager
def planned_run(repository: Repository, config: RunConfig, progress: Progress) -> Iterator[Run]:
    """A new or resumed run, with its plan. No other process can open it meanwhile."""
    with ExitStack() as cleanup:
        run = _open(repository, config, progress, cleanup)
        if not config.is_directed and (run.journal.todo or not run.journal.tasks):
            check_base(run)
        plan_run(run)
        run = with_its_tasks(run)
        require_reproducible(run, run.journal.tasks)
        resume_after_budget(run.journal, judging.current_verdict(run) if run.journal.stop else None)
        yield run


def with_its_tasks(run: Run) -> Run:
    """The run, whose crew has the tasks of the journal's plan."""
    run.agents.config = with_planned_tasks(run.config, run.journal.tasks)
    return replace(run, config=run.agents.config)


def _open(repository: Repository, config: RunConfig, progress: Progress, cleanup: ExitStack) -> Run:
    for notice in sent_off_the_machine(config.crew, config.is_directed):
        progress.warn(notice)
    repository.require_version()
    head = repository.commit(config.start)
    repository.require_identity()
    tree = CommitSnapshot(repository, repository.commit(config.base or head))
    policy = load_policy(tree).narrowed(config.story.paths)
    policy.require_single_owners(tree.files())

    folder, budget = RunFolder(repository, config.workflow), Budget(config.budget)
    cleanup.enter_context(folder.locked())
    folder.remove_worktrees()
    journal = open_journal(repository, config, head, policy, folder, progress.say)
    config = replace(config, crew=with_every_owner(config.crew, policy))
    progress = cleanup.enter_context(LiveFile(repository, config.workflow, journal, progress))
    meter = Meter(folder.costs, budget)
    meter.open(journal.run, is_new=config.fresh)
    sandbox = cleanup.enter_context(Sandbox.under(repository, policy.settings, progress.say))
    seal = Seal(repository, policy, journal.base, sandbox, progress.say, cleanup)
    agents = cleanup.enter_context(
        AgentPool(repository, config, policy, journal, folder, seal, meter, progress)
    )
    synthesis = Synthesis(repository, config, journal, progress.say)
    return Run(repository, config, policy, journal, synthesis, agents, sandbox, budget, progress)
