"""A comment with a `/pmo` command: whether it counts, and what its author had been shown."""

from dataclasses import dataclass

from crewgate.forge.actions.events import Event
from crewgate.forge.actions.ticket import Origin
from crewgate.forge.api import Forge, RequestRefused
from crewgate.forge.api.models import Comment
from crewgate.forge.decisions.commands import CommandRefused, addresses_the_pmo
from crewgate.forge.output import comments
from crewgate.forge.output.markers import PREFIX, Marker, own_marker


@dataclass(frozen=True)
class PostedCommand:
    pull: int
    thread: int
    comment: Comment
    issue_marker: Marker | None  # as the issue stood when the comment was made

    @property
    def origin(self) -> Origin:
        return Origin(thread=self.thread, comment=self.comment.id)

    def require_unedited(self, forge: Forge) -> None:
        live = forge.comment(self.comment.id)
        if not live or live.body != self.comment.body or live.updated_at != live.created_at:
            raise CommandRefused("the comment was edited or deleted. Write a new one")

    def is_from_a_writer(self, forge: Forge) -> bool:
        try:
            return forge.may_write(self.comment.user.login)
        except RequestRefused as refusal:
            raise CommandRefused(f"your permission could not be checked: {refusal}") from None

    def saw_question(self, forge: Forge, question: str | None) -> bool:
        marker = self.issue_marker or comments.verdict_marker(forge, self.pull)
        return marker is not None and marker.asked(question, self.comment.created_at)

    def saw_head(self, forge: Forge, head: str) -> bool:
        marker = comments.verdict_marker(forge, self.pull)
        shown = marker.head if marker else None
        return shown is not None and shown.was_up(head, self.comment.created_at)


def read_posted_command(forge: Forge, event: Event) -> PostedCommand | None:
    """None for what deserves no reply: bots, edits, quotations, and other people's issues."""
    comment, issue = event.comment, event.issue
    if not comment or not issue or event.action != "created":
        return None
    is_addressed = addresses_the_pmo(comment.body, issue.body.startswith(PREFIX))
    if comment.user.is_bot or comment.body.startswith(PREFIX) or not is_addressed:
        return None
    if comment.user.is_called(forge.login):
        return None
    if issue.pull_request:
        return PostedCommand(issue.number, issue.number, comment, None)
    marker = own_marker(forge, issue)
    return PostedCommand(marker.pull, issue.number, comment, marker) if marker else None
