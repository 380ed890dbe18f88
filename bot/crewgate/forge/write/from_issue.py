"""Turns an issue that a writer labelled `crew:NAME` into a pull request with its story."""

from dataclasses import replace
from itertools import count

from crewgate.analysis.secrets import redact
from crewgate.base.errors import CrewgateError
from crewgate.base.text import digest
from crewgate.crews import Story, find_crew, parse_story
from crewgate.crews.story import FRONT_KEYS
from crewgate.forge.actions.events import Event
from crewgate.forge.actions.job import JobContext
from crewgate.forge.actions.runner import say
from crewgate.forge.api import RequestRefused
from crewgate.forge.api.models import CREW_LABEL, Issue, Pull
from crewgate.forge.read import stories
from crewgate.forge.read.conversation import HIDDEN
from crewgate.forge.write import comments
from crewgate.orchestrator.state.commit_messages import inert
from crewgate.records.base import to_yaml
from crewgate.records.change import Entry
from crewgate.repository.snapshots import CommitSnapshot

BRANCH = "crew/issue-"


def pull_for(job: JobContext, event: Event, issue: Issue) -> Pull | None:
    """The issue is taken from the event, which has its text as it was when the label was set."""
    if not _sets_a_crew_label(job, event, issue):
        return None
    key = f"label-{digest(str(issue.updated_at), issue.body, event.sender.login)[:12]}"
    try:
        pull = _open(job, event, issue)
    except CrewgateError as error:
        say(f"The label is refused: {error}")
        comments.reply(
            job.forge, issue.number, key, comments.as_markdown(f"No crew starts: {error}.")
        )
        return None
    text = (
        f"The crew works on this in #{pull.number}. To hand it a later edit, set the label again."
    )
    comments.reply(job.forge, issue.number, key, text)
    return pull


def _sets_a_crew_label(job: JobContext, event: Event, issue: Issue) -> bool:
    if not event.labels_a_crew or not any(n.startswith(CREW_LABEL) for n in issue.labels):
        return False
    added = [event.label] if event.label else job.forge.labels_just_set(issue, event.sender.login)
    return any(name.startswith(CREW_LABEL) for name in added)


def _open(job: JobContext, event: Event, issue: Issue) -> Pull:
    forge, sender = job.forge, event.sender
    if sender.is_bot or not forge.may_write(sender.login):
        raise CrewgateError(
            "the label counts only from a person with write permission, who can remove it and "
            "set it again"
        )
    if issue.state != "open":
        raise CrewgateError("the issue is closed")
    crew = stories.labelled_crew(issue)
    base = job.fetch_branch(job.default_branch)
    find_crew(CommitSnapshot(job.repository, base), crew, say)
    story = _story_of(issue, crew)
    branch = _push(job, base, issue.number, story)
    body = (
        f"Closes #{issue.number}.\n\n{comments.mentions([sender.login])} handed that issue to a "
        f"crew. Its text is the story, in `{story.path}`."
    )
    try:
        return forge.open_pull(branch, job.default_branch, inert(story.title, 200), body)
    except RequestRefused as refusal:
        if refusal.status != 403:
            raise
        raise CrewgateError(
            f"the story is on the branch `{branch}`, but {refusal}. Open the pull request "
            "yourself, or turn on 'Allow GitHub Actions to create and approve pull requests' "
            "in the repository's settings and set the label again"
        ) from None


def _story_of(issue: Issue, crew: str | None) -> Story:
    """Without what the page hides, which whoever set the label has not read."""
    name, body = f"issue-{issue.number}", redact(HIDDEN.sub("", issue.body)).strip()
    story = parse_story(f"stories/{name}.md", (body or issue.title).encode(errors="replace"), say)
    return replace(story, id=name, title=redact(issue.title), crew=crew)


def _push(job: JobContext, base: str, issue: int, story: Story) -> str:
    """The branch that now holds the story: that of its open pull request, or a new one."""
    repository, remote, owner = job.repository, job.remote, job.forge.repository.split("/")[0]
    front = {key: getattr(story, key) for key in FRONT_KEYS}
    front = {key: value for key, value in front.items() if value not in (None, [], {})}
    text = f"---\n{to_yaml(front)}---\n# {story.title}\n\n{story.text}\n"
    blob = repository.text("hash-object", "-w", "--stdin", stdin=text.encode(errors="replace"))
    entry = Entry("100644", blob)
    if CommitSnapshot(repository, base).entry(story.path) == entry:
        raise CrewgateError(f"this text has landed already, as `{story.path}`")
    names = (f"{BRANCH}{issue}" + (f"-{number}" if number > 1 else "") for number in count(1))
    branch = next(n for n in names if all(p.is_open for p in job.forge.pulls_from(owner, n)))
    tip = remote.fetch_branch(branch)
    if tip is None or CommitSnapshot(repository, tip).entry(story.path) != entry:
        tree = repository.write_tree(tip or base, {story.path: entry})
        message = f"Write the story of {story.id}\n\nWorkflow: {story.id}\n"
        if not remote.advance(
            branch, repository.write_commit(tree, [tip or base], message, "pmo"), tip
        ):
            raise CrewgateError(f"the branch `{branch}` moved meanwhile: set the label again")
    return branch
