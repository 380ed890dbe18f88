"""Finds the pull request that an event is about, though it came through the relay."""

from crewgate.base.errors import CrewgateError
from crewgate.forge.actions.events import Event
from crewgate.forge.api import Forge
from crewgate.forge.api.models import Pull


def pull_of(forge: Forge, event: Event) -> Pull | None:
    """The relay ran the pull request's own workflow, so only the forge's API is trusted."""
    if event.pull_request or not (relay := event.workflow_run):
        return event.pull_request
    branch = relay.head_branch
    # The run of a review may name the base as the home of a fork's branch.
    is_named = branch and not event.is_review
    for pull in forge.pulls_from(relay.owner, branch) if is_named else forge.open_pulls():
        # A push may have come since the event, or have had its run cancelled by this one.
        is_it = pull.number == relay.number if relay.number else pull.head == relay.head_sha
        if is_it and branch in ("", pull.head_ref):
            return None if pull.is_fork and relay.awaits_approval else pull
    return None


def pushed_pull(forge: Forge, event: Event) -> Pull | None:
    """For a job that was given no ticket."""
    if not event.is_push:
        raise CrewgateError("this job has no ticket, and only a push needs none")
    return pull_of(forge, event)
