"""A comment with a `/pmo` command: whether it counts, and what its author had been shown."""

from dataclasses import dataclass

from crewgate.forge.actions.events import Event
from crewgate.forge.actions.ticket import Origin
from crewgate.forge.api import Forge, RequestRefused
from crewgate.forge.api.models import Comment
from crewgate.forge.decisions.commands import CommandRefused, addresses_the_pmo
from crewgate.forge.output import comments
from crewgate.forge.output.markers import PREFIX, Marker, read_marker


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
        marker = self.issue_marker or self._comment_marker(forge)
        shown = marker.question if marker else None
        return shown is not None and shown.was_up(question, self.comment.created_at)

    def saw_head(self, forge: Forge, head: str) -> bool:
        marker = self._comment_marker(forge)
        shown = marker.head if marker else None
        return shown is not None and shown.was_up(head, self.comment.created_at)

    def _comment_marker(self, forge: Forge) -> Marker | None:
        found = comments.verdict_comments(forge, self.pull)
        return read_marker(found[0].body) if found else None


def read_posted_command(forge: Forge, event: Event) -> PostedCommand | None:
    """None for what deserves no reply: bots, edits, quotations, and other people's issues."""
    comment, issue = event.comment, event.issue
    if not comment or not issue or event.action != "created":
        return None
    if (
        comment.user.is_bot
        or comment.body.startswith(PREFIX)
        or not addresses_the_pmo(comment.body)
    ):
        return None
    if comment.user.is_called(forge.login):
        return None
    if issue.pull_request:
        return PostedCommand(issue.number, issue.number, comment, None)
    marker = read_marker(issue.body) if issue.user.is_called(forge.login) else None
    return PostedCommand(marker.pull, issue.number, comment, marker) if marker else None
