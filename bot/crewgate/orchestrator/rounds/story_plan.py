"""Has the orchestrator plan a story, and puts the plan's questions to a human before any work."""

from collections import defaultdict
from functools import partial

import msgspec

from crewgate.agents.reply.actions import Refused
from crewgate.agents.task.asking import templates_of
from crewgate.agents.task.assignment import Output
from crewgate.base.errors import CrewgateError
from crewgate.base.text import digest, one_line
from crewgate.orchestrator.planning.planner import plans_the_story
from crewgate.orchestrator.planning.refactorings import refactoring_tasks
from crewgate.orchestrator.planning.validation import can_test, faults_of, owners_in
from crewgate.orchestrator.rounds import judging
from crewgate.orchestrator.state.commit_messages import safe, safe_record
from crewgate.orchestrator.team.context import Run
from crewgate.orchestrator.team.questions import ORCHESTRATOR
from crewgate.records.base import Status
from crewgate.records.dossier import Conflict, PlannedTask, Position
from crewgate.records.plan import StoryPlan
from crewgate.repository.ledger import Recorded

_TASK = "Plan this story for the owners below."
_FILES_LISTED = 150  # for each owner
_FAULTS_TOLD = 20


def settle_plan(run: Run) -> Recorded | None:
    """Returns the verdict if the work must wait for a human. A refused plan is made again."""
    journal = run.journal
    while journal.is_planning:
        if not (journal.story_plan or journal.conflicts) and plans_the_story(run):
            _draft(run)
        recorded = judging.ask_first(run)
        findings = recorded.verdict.findings if recorded else []
        if any(finding.status is Status.ESCALADE for finding in findings):
            return recorded
        decided = [*findings, *recorded.verdict.waived] if recorded else []
        answered = [
            asked
            for asked in decided
            if asked.decision and (asked in findings or journal.conflicts)
        ]
        if not (recorded and answered):
            journal.start_work(_first_tasks(run), recorded.path if recorded else None)
            break
        rulings = {digest(each.decision.document()) for each in answered if each.decision}
        if not journal.note_rejections(rulings):  # the new plan insists on what was refused
            return recorded
        advice = [
            f"{each.message}. A human {each.decision.choice.past} that: {each.decision.reason}"
            for each in answered
            if each.decision
        ]
        journal.plan_again(advice, recorded.path)
        if run.config.is_directed:
            return recorded
    return None


def record_plan(run: Run, plan: StoryPlan) -> None:
    """The plan must be valid."""
    plan = safe_record(plan)
    run.journal.set_story_plan(plan)
    for criterion in plan.criteria:
        run.progress.say(f"criterion {criterion.number}: {one_line(criterion.text, 200)}")
    for part in plan.parts:
        run.progress.say(f"{part.agent} will write {one_line(', '.join(part.files), 200)}")


def _draft(run: Run) -> None:
    run.progress.say("The orchestrator reads the code, and plans the story")
    path = f"{run.perimeter(ORCHESTRATOR).reports}plan.json"
    task = PlannedTask(task="plan", agent=ORCHESTRATOR, description=_TASK, advisory=True)
    output = Output(
        path, is_reply=False, format="json", guide=_guide(run), check=partial(_checked, run)
    )
    work, text = run.agents.report_on_synthesis(task, output)
    if text is None and run.budget.is_spent:
        problem = f"{run.budget.reason} before the plan was made, so there is nothing to judge"
        raise CrewgateError(f"{problem}: run again with a larger budget")
    for question in work.questions:
        asked = [Position(agent=ORCHESTRATOR, text=safe(question))]
        run.journal.add_conflict(Conflict(kind="question", positions=asked))
    if text and work.outcome.finished:
        record_plan(run, _read_plan(text))
    elif not work.questions:
        why = one_line(safe(work.note), 300)
        run.progress.warn(f"there is no plan ({why}), so the story's bullets are the criteria")


def _read_plan(text: str) -> StoryPlan:
    return msgspec.json.decode(text, type=StoryPlan, strict=False)  # a model may quote a number


def _checked(run: Run, text: str) -> None:
    try:
        faults = list(faults_of(_read_plan(text), run))
    except msgspec.DecodeError as error:
        faults = [str(error)]
    if faults:
        listed = "".join(f"\n- {one_line(fault, 300)}" for fault in faults[:_FAULTS_TOLD])
        raise Refused(f"The plan is not valid. Send it again, or edit it:{listed}")


def _guide(run: Run) -> str:
    files = defaultdict(list)
    for path in run.tree(run.seal.visible(run.journal.base)).files():
        files[run.policy.owner_of(path)].append(path)
    template = templates_of("crewgate.orchestrator").get_template("story_plan.j2")
    return template.render(
        run=run,
        owners=owners_in(run),
        files=files,
        most=_FILES_LISTED,
        can_test=can_test(run),
        advice=[*run.config.advice, *run.journal.advice],
    )


def _first_tasks(run: Run) -> list[list[PlannedTask]]:
    """What all other work waits for: the refactorings, and then whoever declares new packages."""
    if (plan := run.journal.story_plan) is None:
        return []
    declarers = {run.policy.owner_of(package.manifest) for package in plan.packages}
    free = (task for task in run.journal.tasks if not (task.dependencies or task.advisory))
    # Work that was kept from an earlier run has its refactorings already.
    refactorings = [] if run.config.has_kept_work else refactoring_tasks(run, plan)
    return [refactorings, [task for task in free if task.agent in declarers]]
