"""Decides whether a pull request gets a crew, and what the crew is asked."""

from crewgate.base.errors import CrewgateError
from crewgate.contracts.policy import is_workflow_path
from crewgate.crews import Story, find_crew
from crewgate.forge.actions.context import JobContext
from crewgate.forge.actions.events import Event
from crewgate.forge.actions.runner import say
from crewgate.forge.actions.ticket import CrewRequest, Ticket
from crewgate.forge.crews import rework, threads
from crewgate.forge.pulls import stories
from crewgate.forge.pulls.state import PullState
from crewgate.orchestrator.planning.plan import independent_tasks
from crewgate.pmo.rules.dossier import is_before_work
from crewgate.repository.snapshots import CommitSnapshot

_COMMITS_SEARCHED = 20


def story_to_start(job: JobContext, pr: PullState, event: Event) -> Story | None:
    """The story that this event brings, unless a crew has had it. Forks wait for `/pmo run`."""
    pull, change = pr.pull, pr.case.change
    if not pull.is_open or pull.draft or pull.is_fork:
        return None
    is_labelled = stories.labelled_crew(pull) is not None
    is_new_label = is_labelled and event.labels_a_crew
    story = pr.story
    if story and (is_labelled or stories.changed_stories(change) == [story.path]):
        is_new = event.is_push and _was_different(job, pr, story, event.before)
        is_due = is_new or is_new_label or (event.is_start and not _was_published(pr))
    elif is_labelled:
        story = stories.described_story(pull, pr.case.workflow)
        is_due = event.is_start or is_new_label or event.old_description is not None
    else:
        return None
    return story if is_due and not has_run(pr, story) else None


def story_to_run(pr: PullState) -> Story:
    """For `/pmo run`."""
    if not pr.pull.is_open:
        raise CrewgateError("the pull request is closed")
    touched = (file.path for commit in pr.case.change.commits for file in commit.files)
    if pr.pull.is_fork and any(map(is_workflow_path, touched)):
        # The crew's branches hold the fork's commits, and a branch's workflows get the secrets.
        raise CrewgateError("this fork changes a workflow, which a crew's branch would set running")
    if len(paths := stories.changed_stories(pr.case.change)) > 1:
        raise CrewgateError(f"a crew takes one story, and this changes {len(paths)}: split it")
    return pr.story or stories.described_story(pr.pull, pr.case.workflow)


def has_run(pr: PullState, story: Story | None = None) -> bool:
    """Whether a crew has worked here on `story`, or on any."""
    runs = (each.verdict.dossier for each in pr.history if each.verdict.dossier.run)
    digests = {dossier.story.digest for dossier in runs if dossier.story}
    return story.reference.digest in digests if story else bool(digests)


def run_name(ticket: Ticket) -> str:
    """What asked for the run: an event that comes twice names the same one."""
    if ticket.origin:
        return f"comment-{ticket.origin.comment}"
    assert ticket.crew
    return f"story-{ticket.crew.story.reference.digest[:12]}"


def was_done(pr: PullState, run: str) -> bool:
    return any(each.verdict.dossier.run == run for each in pr.history)


def request_crew(job: JobContext, pr: PullState, story: Story, advice: str = "") -> CrewRequest:
    """With no advice, only the tasks that a decision or a review comment is about run again."""
    name, base = stories.labelled_crew(pr.pull) or story.crew, pr.case.change.base
    crew = find_crew(CommitSnapshot(job.repository, base), name, say)
    remarks = threads.open_remarks(job, pr) if has_run(pr) else []
    redone = {each.task for each in remarks if each.task}
    targets = [rework.tasks_of(pr, finding) for finding in rework.sent_back(pr)]
    kept = []
    if (remarks or targets) and all(targets) and not advice:
        kept = rework.kept_deliveries(pr, story, crew.name, redone.union(*targets))
    dossier = pr.case.dossier
    is_same = dossier.story and dossier.story.digest == story.reference.digest
    is_approved = (
        is_same and is_before_work(pr.case) and not (targets or dossier.conflicts or advice)
    )
    story_plan = dossier.story_plan if kept or is_approved else None
    tasks = [] if kept or story_plan else independent_tasks(crew)
    return CrewRequest(
        story=story,
        crew=name,
        base=base,
        ledger=pr.ledger.tip,
        advice=[f"A human answered: {text}" for text in [*rework.answers(pr), advice] if text],
        tasks=tasks if len(tasks) > 1 else [],
        kept=kept,
        story_plan=story_plan,
        remarks=remarks,
    )


def _was_published(pr: PullState) -> bool:
    """A run that was made on a laptop arrives with its story, and needs no second crew."""
    return stories.holds_crew_commits(pr.case.change) and not has_run(pr)


def _was_different(job: JobContext, pr: PullState, story: Story, before: str | None) -> bool:
    if before is None:  # Gitea does not tell the head before a push
        earlier = [each.sha for each in pr.case.change.commits[-2::-1][:_COMMITS_SEARCHED]]
        before = next((sha for sha in earlier if job.has_seen(sha, pr.pull.base_ref)), None)
    if before is None:
        return True
    try:
        job.clone.remote.fetch(before)
        old = stories.read_story(CommitSnapshot(job.repository, before), story.path)
    except CrewgateError:  # the commit is gone, or the story was invalid
        return True
    return old is None or old.reference.digest != story.reference.digest
