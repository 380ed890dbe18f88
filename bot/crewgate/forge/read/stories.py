"""Finds a pull request's story."""

import re
from dataclasses import replace

from msgspec import structs

from crewgate.base.errors import CrewgateError
from crewgate.base.text import printable
from crewgate.crews import Story, parse_story
from crewgate.forge.actions.job import JobContext
from crewgate.forge.actions.runner import say
from crewgate.forge.api.models import CREW_LABEL, Issue, Pull
from crewgate.records.change import Change, Snapshot
from crewgate.records.dossier import Dossier
from crewgate.repository.snapshots import CommitSnapshot

_COMMITS_SEARCHED = 20
DESCRIPTION = "the pull request's description"
_STORY = re.compile(r"stories/(.*/)?(?!README\.)[^/]+\.md", re.IGNORECASE)


def changed_stories(change: Change) -> list[str]:
    """Those that are added or edited. One that only moves asks for nothing new."""
    gone = {file.old.oid for file in change.files if file.old and not file.new}
    return [
        file.path
        for file in change.files
        if _STORY.fullmatch(file.path) and file.new and file.new.is_file
        if file.new.oid not in gone and (not file.old or file.old.oid != file.new.oid)
    ]


def with_undelivered(dossier: Dossier, change: Change, pull: Pull, story: Story | None) -> Dossier:
    """The dossier, naming each story that asks for a crew's work and has had none."""
    written = {path for delivery in dossier.deliveries for path in delivery.files}
    wanted = [path for path in changed_stories(change) if path not in written]
    if not wanted and any(name.startswith(CREW_LABEL) for name in pull.labels):
        wanted = [story.path if story else DESCRIPTION]
    done = _delivered(dossier, change, pull, story) if wanted else None
    left = [printable(path) for path in wanted if path != done]
    return structs.replace(dossier, undelivered=left or None)


def _delivered(dossier: Dossier, change: Change, pull: Pull, story: Story | None) -> str | None:
    """The story that a crew has worked on, unless its text has changed since."""
    if not (dossier.run and dossier.story):  # a run on a laptop leaves only its commits
        return (story.path if story else DESCRIPTION) if holds_crew_commits(change) else None
    if dossier.story.path == DESCRIPTION:
        if not pull.is_open or not pull.body.strip():
            return DESCRIPTION
        story = described_story(pull, "story")
    return story.path if story and story.reference.digest == dossier.story.digest else None


def holds_crew_commits(change: Change) -> bool:
    return any({"agent", "task"} <= commit.trailers.keys() for commit in change.commits)


def read_story(tree: Snapshot, path: str) -> Story | None:
    entry = tree.entry(path)
    return parse_story(path, tree.read(entry), say) if entry and entry.is_file else None


def described_story(pull: Pull, workflow: str) -> Story:
    if not pull.body.strip():
        raise CrewgateError(
            "the crew has no story: add one under stories/, or write it as the description"
        )
    story = parse_story(f"{workflow}.md", pull.body.encode(errors="replace"), say)
    return replace(story, id=workflow, path=DESCRIPTION)


def labelled_crew(pull: Pull | Issue) -> str | None:
    names = [name.removeprefix(CREW_LABEL) for name in pull.labels if name.startswith(CREW_LABEL)]
    if len(names) > 1:
        raise CrewgateError(f"labels name the crews {' and '.join(names)}: keep one")
    return names[0].strip() if names else None


def was_different(
    job: JobContext, pull: Pull, change: Change, story: Story, before: str | None
) -> bool:
    """Whether the story was another at the last head that was judged before this push."""
    # Gitea does not tell `before`, and this push may have cancelled the run that was to judge it.
    earlier = [commit.sha for commit in change.commits[-2::-1][:_COMMITS_SEARCHED]]
    heads = dict.fromkeys(filter(None, [before, *earlier]))
    before = next((sha for sha in heads if job.has_seen(sha, pull.base_ref)), None)
    if before is None:
        return True
    try:
        job.remote.fetch(before)
        old = read_story(CommitSnapshot(job.repository, before), story.path)
    except CrewgateError:  # the commit is gone, or the story was invalid
        return True
    return old is None or old.reference.digest != story.reference.digest
