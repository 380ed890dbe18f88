"""Decides whether a pull request gets a crew, and writes the order."""

from crewgate.contracts.policy import is_workflow_path
from crewgate.crews import Story, find_crew
from crewgate.errors import CrewgateError
from crewgate.forge import stories
from crewgate.forge.docket import Docket
from crewgate.forge.events import Event
from crewgate.forge.office import Office
from crewgate.forge.runner import say
from crewgate.forge.ticket import CrewOrder, Ticket
from crewgate.pmo.rules.dossier import awaited_task
from crewgate.records.decision import Choice
from crewgate.repository.snapshots import CommitSnapshot

_COMMITS_SEARCHED = 20


def story_to_start(office: Office, docket: Docket, event: Event) -> Story | None:
    """The story that this event brings, unless a crew has had it. Forks wait for `/pmo run`."""
    pull, change = docket.pull, docket.case.change
    if not pull.is_open or pull.draft or pull.is_fork:
        return None
    is_labelled = stories.labelled_crew(pull) is not None
    is_new_label = is_labelled and event.labels_a_crew
    story = docket.story
    if story and (is_labelled or stories.changed_stories(change) == [story.path]):
        is_new = event.is_push and _was_different(office, docket, story, event.before)
        is_due = is_new or is_new_label or (event.is_start and not _was_published(docket))
    elif is_labelled:
        story = stories.described_story(pull, docket.case.workflow)
        is_due = event.is_start or is_new_label or event.old_description is not None
    else:
        return None
    return story if is_due and not has_run(docket, story) else None


def story_to_run(docket: Docket) -> Story:
    """For `/pmo run`."""
    if not docket.pull.is_open:
        raise CrewgateError("the pull request is closed")
    touched = (file.path for commit in docket.case.change.commits for file in commit.files)
    if docket.pull.is_fork and any(map(is_workflow_path, touched)):
        # The crew's branches hold the fork's commits, and a branch's workflows get the secrets.
        raise CrewgateError("this fork changes a workflow, which a crew's branch would set running")
    if len(paths := stories.changed_stories(docket.case.change)) > 1:
        raise CrewgateError(f"a crew takes one story, and this changes {len(paths)}: split it")
    return docket.story or stories.described_story(docket.pull, docket.case.workflow)


def has_run(docket: Docket, story: Story | None = None) -> bool:
    """Whether a crew has worked here on `story`, or on any."""
    runs = (each.verdict.dossier for each in docket.history if each.verdict.dossier.run)
    digests = {dossier.story.digest for dossier in runs if dossier.story}
    return story.reference.digest in digests if story else bool(digests)


def run_name(ticket: Ticket) -> str:
    """What asked for the run: an event that comes twice names the same one."""
    if ticket.origin:
        return f"comment-{ticket.origin.comment}"
    assert ticket.crew
    return f"story-{ticket.crew.story.reference.digest[:12]}"


def was_done(docket: Docket, run: str) -> bool:
    return any(each.verdict.dossier.run == run for each in docket.history)


def order_crew(office: Office, docket: Docket, story: Story, advice: str = "") -> CrewOrder:
    from crewgate.orchestrator.plan import independent_tasks

    name, base = stories.labelled_crew(docket.pull) or story.crew, docket.case.change.base
    tasks = independent_tasks(find_crew(CommitSnapshot(office.repository, base), name, say))
    answers = [
        each.pmo_decision.reason
        for each in docket.case.decisions
        if each.pmo_decision.choice is Choice.REJECT or any(map(awaited_task, each.covers))
    ]
    return CrewOrder(
        story=story,
        crew=name,
        base=base,
        ledger=docket.ledger.tip,
        advice=[f"A human answered: {text}" for text in [*answers, advice] if text],
        tasks=tasks if len(tasks) > 1 else [],
    )


def _was_published(docket: Docket) -> bool:
    """A run that was made on a laptop arrives with its story, and needs no second crew."""
    commits = docket.case.change.commits
    return any({"agent", "task"} <= each.trailers.keys() for each in commits) and not has_run(
        docket
    )


def _was_different(office: Office, docket: Docket, story: Story, before: str | None) -> bool:
    if before is None:  # Gitea does not tell the head before a push
        earlier = [each.sha for each in docket.case.change.commits[-2::-1][:_COMMITS_SEARCHED]]
        before = next((sha for sha in earlier if office.has_seen(sha, docket.pull.base_ref)), None)
    if before is None:
        return True
    try:
        office.clone.remote.fetch(before)
        old = stories.read_story(CommitSnapshot(office.repository, before), story.path)
    except CrewgateError:  # the commit is gone, or the story was invalid
        return True
    return old is None or old.reference.digest != story.reference.digest
