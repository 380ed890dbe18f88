"""Whether a pull request gets a crew, and which of its tasks run again."""

from msgspec import structs

from crewgate.base.errors import CrewgateError
from crewgate.contracts.policy import is_workflow_path
from crewgate.crews import Crew, Story
from crewgate.forge.actions.events import Event
from crewgate.forge.actions.ticket import CrewRequest, GeneralRemark, Remark
from crewgate.forge.read import stories
from crewgate.forge.read.people import Authors
from crewgate.forge.read.state import PullState
from crewgate.orchestrator.planning.plan import independent_tasks, upstream
from crewgate.pmo.rules.dossier import awaited_task, is_before_work
from crewgate.records.base import Status
from crewgate.records.decision import Choice, Decision
from crewgate.records.dossier import BY_PROGRAM, Delivery, Dossier
from crewgate.records.verdict import Finding


def story_to_start(pr: PullState, event: Event, is_edited: bool) -> Story | None:
    """The story that this event brings, unless a crew has had it. Forks wait for `/pmo run`."""
    pull, change, story = pr.pull, pr.case.change, pr.story
    if not (pull.is_open and pr.runs_crews) or pull.draft or pull.is_fork:
        return None
    is_labelled = stories.labelled_crew(pull) is not None
    if not (story and (is_labelled or stories.changed_stories(change) == [story.path])):
        is_due = is_labelled and not event.is_push
        story = stories.described_story(pull, pr.case.workflow) if is_due else None
        return story if story and not has_run(pr, story) else None
    if has_run(pr, story):
        return None
    if event.is_push:
        return story if is_edited else None
    # A run that was made on a laptop arrives with its story, and needs no second crew.
    was_published = stories.holds_crew_commits(change) and not has_run(pr)
    is_asked_for = event.rerun or (is_labelled and event.labels_a_crew)
    return story if is_asked_for or not was_published else None


def story_to_run(pr: PullState) -> Story:
    """For `/pmo run`."""
    if not pr.pull.is_open:
        raise CrewgateError("the pull request is closed")
    if not pr.runs_crews:
        raise CrewgateError("the workflow is the gate alone: run `crewgate init` without `--gate`")
    touched = (file.path for commit in pr.case.change.commits for file in commit.files)
    if pr.pull.is_fork and any(map(is_workflow_path, touched)):
        # The crew's branches hold the fork's commits, and a branch's workflows get the secrets.
        raise CrewgateError("this fork changes a workflow, which a crew's branch would set running")
    if len(paths := stories.changed_stories(pr.case.change)) > 1:
        raise CrewgateError(f"a crew takes one story, and this changes {len(paths)}: split it")
    return pr.story or stories.described_story(pr.pull, pr.case.workflow)


def has_run(pr: PullState, story: Story | None = None) -> bool:
    """Whether a crew has worked here on `story`, or on any."""
    runs = (past.verdict.dossier for past in pr.history if past.verdict.dossier.run)
    digests = {dossier.story.digest for dossier in runs if dossier.story}
    return story.reference.digest in digests if story else bool(digests)


def was_done(pr: PullState, run: str) -> bool:
    return any(past.verdict.dossier.run == run for past in pr.history)


def crew_name(pr: PullState, story: Story) -> str | None:
    return stories.labelled_crew(pr.pull) or story.crew


def crew_request(
    pr: PullState,
    story: Story,
    crew: Crew,
    remarks: list[Remark],
    general_remarks: list[GeneralRemark],
    answer: str,
) -> CrewRequest:
    """Unless words are about the whole, only the tasks that they are about run again."""
    advice = [f"A reviewer wrote: {remark.text}" for remark in general_remarks]
    advice += [f"A human answered: {answer}"] if answer else []
    dossier = pr.case.dossier
    is_same = dossier.story and dossier.story.digest == story.reference.digest
    targets = [_tasks_of(pr, finding) for finding in _sent_back(pr)]
    kept = []
    is_narrow = (remarks or targets) and all(targets) and not advice
    if is_narrow and is_same and dossier.crew == crew.name and pr.case.change.head == pr.pull.head:
        redone = {remark.task for remark in remarks if remark.task}
        kept = _kept_deliveries(dossier, redone.union(*targets))
    is_disputed = targets or dossier.conflicts or advice
    is_approved = is_same and is_before_work(pr.case) and not is_disputed
    story_plan = dossier.story_plan if kept or is_approved else None
    tasks = [] if kept or story_plan else independent_tasks(crew)
    return CrewRequest(
        story=story,
        crew=crew_name(pr, story),
        base=pr.case.change.base,
        ledger=pr.ledger.tip,
        advice=[*(f"A human answered: {text}" for text in _answers(pr)), *advice],
        tasks=tasks if len(tasks) > 1 else [],
        kept=kept,
        story_plan=story_plan,
        remarks=remarks,
        general_remarks=general_remarks,
    )


def calls_for_a_crew(pr: PullState, decision: Decision, authors: Authors) -> bool:
    """Whether this decision sends back a crew's work, or is the last that its plan waits for."""
    if not pr.pull.is_open:
        return False
    if pr.case.dossier.run and is_before_work(pr.case):
        return all(finding.status is not Status.ESCALADE for finding in pr.verdict.findings)
    escalation = decision.pmo_decision.escalation
    return _sends_back(decision) and any(
        authors.is_crews(finding)
        for finding in _sent_back(pr)
        if finding.decision and finding.decision.escalation == escalation
    )


def _sends_back(decision: Decision) -> bool:
    """A rejection does, and so does any answer that a task waits for."""
    choice = decision.pmo_decision.choice
    is_awaited = choice is Choice.APPROVE and any(map(awaited_task, decision.covers))
    return is_awaited or choice in (Choice.REJECT, Choice.ANSWER)


def _sent_back(pr: PullState) -> list[Finding]:
    """The findings that a human has rejected or answered."""
    findings = pr.verdict.findings if pr.case.decisions else []
    return [finding for finding in findings if finding.decision]


def _answers(pr: PullState) -> list[str]:
    """What humans have told the crew so far, less what they took back."""
    revoked = {decision.pmo_decision.revokes for decision in pr.case.decisions}
    rulings = (decision.pmo_decision for decision in pr.case.decisions if _sends_back(decision))
    return [ruling.reason for ruling in rulings if ruling.escalation not in revoked]


def _tasks_of(pr: PullState, finding: Finding) -> set[str]:
    """Empty if it may concern any."""
    dossier = pr.case.dossier
    if finding.rule == "INCOMPLETE":
        return {task.task for task in dossier.plan if task.task == finding.about}
    if finding.rule == "CONFLICT":
        asked = (each for each in dossier.conflicts if each.positions[0].text in finding.message)
        return {conflict.task for conflict in asked if conflict.task}
    paths = pr.paths_of(finding) if finding.path or finding.module else []
    return set(filter(None, map(pr.task_for, paths)))


def _kept_deliveries(dossier: Dossier, redone: set[str]) -> list[Delivery]:
    """Of the tasks that need not run again, as the pull request holds their finished work."""
    disputed = {conflict.task for conflict in dossier.conflicts if conflict.task}
    redone = redone | disputed | set(dossier.missing)
    finished = [delivery for delivery in dossier.deliveries if delivery.outcome.finished]
    kept = []
    for task in dossier.plan:
        own = [delivery for delivery in finished if delivery.task == task.task]
        if not own or task.task in redone or task.assigned_by == BY_PROGRAM:
            continue
        # A report on work that is redone would be out of date, and so would having no part.
        follows = task.advisory or own[-1].left_out
        if not follows or upstream(dossier.plan, task.task).isdisjoint(redone):
            kept.append(_summed_up(own))
    return kept


def _summed_up(own: list[Delivery]) -> Delivery:
    """A task's deliveries as one, without what only mattered to their run."""
    last = next((delivery for delivery in reversed(own) if delivery.files), own[-1])
    claims = [claim for delivery in own for claim in delivery.claims or () if claim.proof]
    return structs.replace(
        last,
        files=sorted({path for delivery in own for path in delivery.files}),
        claims=claims or None,
        commit=None,
        questions=[],
        exchanges=[],
        failing=None,
        needs=None,
    )
