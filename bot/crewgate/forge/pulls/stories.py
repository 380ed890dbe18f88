"""Finds a pull request's story."""

import re
from dataclasses import replace

from crewgate.crews import Story, parse_story
from crewgate.errors import CrewgateError
from crewgate.forge.actions.runner import say
from crewgate.forge.api.models import Pull
from crewgate.records.change import Change, Snapshot

CREW_LABEL = "crew:"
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


def labelled_crew(pull: Pull) -> str | None:
    names = [name.removeprefix(CREW_LABEL) for name in pull.labels if name.startswith(CREW_LABEL)]
    if len(names) > 1:
        raise CrewgateError(f"labels name the crews {' and '.join(names)}: keep one")
    return names[0].strip() if names else None
