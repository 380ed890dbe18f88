"""What was said on a pull request: crewgate's own marks, and people's commands and reviews."""

import datetime
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import msgspec

from crewgate.analysis.secrets import redact
from crewgate.base.text import digest, one_line, printable, shorten
from crewgate.forge.actions.events import Event
from crewgate.forge.actions.ticket import GeneralRemark, Origin, Remark
from crewgate.forge.api import Forge
from crewgate.forge.api.models import Account, Comment, Issue, PullReview, ReviewThread
from crewgate.forge.read.commands import CommandRefused, addresses_the_pmo
from crewgate.forge.read.state import PullState
from crewgate.records.base import Record
from crewgate.records.verdict import Verdict

PREFIX = "<!-- crewgate"
HIDDEN = re.compile(r"<!--.*?(-->|\Z)", re.DOTALL)  # what a page does not show
_LINE = re.compile(rf"{PREFIX} (\{{.*?\}}) -->")
_MAX_REMARK = 2000
_MAX_GENERAL_REMARKS = 20
HEARD = "heard"  # starts the key of a reply that settles the general remarks which it lists


class ShownSince(Record):
    """Something that was on display, and from when."""

    what: str
    since: datetime.datetime


class Marker(Record):
    """The hidden first line by which crewgate knows its comment or issue, and what that shows."""

    pull: int
    head: ShownSince | None = None
    question: ShownSince | None = None

    @property
    def line(self) -> str:
        return f"{PREFIX} {msgspec.json.encode(self.document()).decode()} -->\n"

    def after(self, old_body: str) -> "Marker":
        """What the old text showed too keeps its time."""
        old = read_marker(old_body) or self
        head, question = _older(self.head, old.head), _older(self.question, old.question)
        return Marker(pull=self.pull, head=head, question=question)


class OnDisplay(NamedTuple):
    """What was on display when a person spoke, and still is."""

    head: str | None
    question: str | None


@dataclass(frozen=True)
class Posted:
    """A comment that addresses the PMO."""

    pull: int
    thread: int  # the pull request, or its issue
    comment: Comment
    issue_marker: Marker | None  # as the issue stood when the comment was made

    @property
    def origin(self) -> Origin:
        return Origin(thread=self.thread, comment=self.comment.id)


def mark(pull: int, head: str | None, question: str | None) -> Marker:
    now = datetime.datetime.now(datetime.UTC).replace(microsecond=0)  # as a forge tells the time
    shown = [ShownSince(what=what, since=now) if what else None for what in (head, question)]
    return Marker(pull=pull, head=shown[0], question=shown[1])


def read_marker(body: str) -> Marker | None:
    if match := _LINE.match(body):
        with suppress(ValueError):
            return msgspec.json.decode(match[1], type=Marker)
    return None


def own_marker(forge: Forge, issue: Issue) -> Marker | None:
    """None unless crewgate opened the issue."""
    return read_marker(issue.body) if issue.user.is_called(forge.login) else None


def question_of(verdict: Verdict) -> str | None:
    """The same for two verdicts if one decision would cover the same things in both."""
    bindings = sorted({finding.binding for finding in verdict.escalated})
    return digest(verdict.pmo_verdict.workflow, bindings)[:32] if bindings else None


def reply_line(key: object) -> str:
    return f"{PREFIX}-reply {key} -->\n"


def verdict_comments(forge: Forge, number: int) -> list[Comment]:
    return [comment for comment in forge.own_comments(number) if read_marker(comment.body)]


def shown_at(marker: Marker | None, time: datetime.datetime | None) -> OnDisplay:
    def what(shown: ShownSince | None) -> str | None:
        return shown.what if shown and time and shown.since <= time else None

    return OnDisplay(what(marker.head), what(marker.question)) if marker else OnDisplay(None, None)


def read_posted(forge: Forge, event: Event) -> Posted | None:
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
        return Posted(issue.number, issue.number, comment, None)
    marker = own_marker(forge, issue)
    return Posted(marker.pull, issue.number, comment, marker) if marker else None


def require_unedited(forge: Forge, comment: Comment) -> None:
    """An event keeps the words that their author may since have taken back."""
    live = forge.comment(comment.id)
    if not live or live.body != comment.body or live.updated_at != live.created_at:
        raise CommandRefused("the comment was edited or deleted. Write a new one")


def read_shown(forge: Forge, posted: Posted) -> OnDisplay:
    """On the issue, the question is the issue's own."""
    marker, time = _first_marker(forge.own_comments(posted.pull)), posted.comment.created_at
    question = shown_at(posted.issue_marker or marker, time).question
    return OnDisplay(shown_at(marker, time).head, question)


def unanswered_reviews(forge: Forge, number: int) -> list[tuple[PullReview, OnDisplay]]:
    """Each person's last, oldest first. A relay does not tell which review woke it."""
    last = {
        review.user.login: review
        for review in forge.reviews(number)
        if not review.user.is_bot
        if review.approves or review.requests_changes or addresses_the_pmo(review.body)
    }
    own = forge.own_comments(number)
    answered, heard = {_first_line(comment.body) for comment in own}, _heard(own)
    return [
        (review, shown_at(_first_marker(own), review.submitted_at))
        for review in sorted(last.values(), key=lambda review: review.id)
        if reply_line(f"review {review.id}") not in answered and f"review-{review.id}" not in heard
    ]


def open_remarks(forge: Forge, pr: PullState) -> list[Remark]:
    """One for each review thread in which a writer has spoken since crewgate last settled it."""
    threads, is_writer = forge.review_threads(pr.pull.number), _is_writer(forge)
    answered = own_replies(forge, pr.pull.number, threads) if threads else set()
    remarks = []
    for thread in threads:
        said = [comment for comment in thread.comments if is_writer(comment.user)]
        if not said or reply_line(f"line {said[-1].id}") in answered:
            continue
        place = f"{thread.path}:{thread.line}" if thread.line else thread.path
        code = thread.hunk.rstrip("\n").rpartition("\n")[2][1:].strip() if thread.line else ""
        quoted = f", `{one_line(code, 200)}`" if code else ""
        words = shorten("\n".join(comment.body.strip() for comment in said), _MAX_REMARK)
        text = printable(redact(f"A reviewer commented on {place}{quoted}: {words}"))
        task = pr.task_for(thread.path)
        remarks.append(Remark(comment=said[-1].id, path=thread.path, task=task, text=text))
    return remarks


def open_general_remarks(forge: Forge, number: int) -> list[GeneralRemark]:
    """What writers said of the whole pull request, and no crew has settled. The latest only."""
    comments, is_writer = forge.comments(number), _is_writer(forge)
    reviews = [review for review in forge.reviews(number) if not review.is_settled]
    said: dict[str, Comment | PullReview] = {f"comment-{each.id}": each for each in comments}
    said |= {f"review-{review.id}": review for review in reviews}
    heard = _heard([comment for comment in comments if comment.user.is_called(forge.login)])
    remarks = []
    for key, each in said.items():
        text = shorten(HIDDEN.sub("", each.body).strip(), _MAX_REMARK)
        if text and key not in heard and not addresses_the_pmo(text) and is_writer(each.user):
            text = printable(redact(text))
            remarks.append(GeneralRemark(key=key, login=each.user.login, text=text))
    return remarks[-_MAX_GENERAL_REMARKS:]


def request_for_changes(forge: Forge, number: int) -> PullReview | None:
    """A writer's that has had no answer."""
    is_writer = _is_writer(forge)
    reviews = (review for review, _ in unanswered_reviews(forge, number) if review.requests_changes)
    return next((r for r in reviews if not addresses_the_pmo(r.body) and is_writer(r.user)), None)


def own_replies(forge: Forge, number: int, threads: list[ReviewThread]) -> set[str]:
    """The hidden first line of each, in these threads or in the conversation."""
    inline = (comment for thread in threads for comment in thread.comments)
    bodies = [comment.body for comment in inline if comment.user.is_called(forge.login)]
    bodies += [comment.body for comment in forge.own_comments(number)]
    return set(map(_first_line, bodies))


def _is_writer(forge: Forge) -> Callable[[Account], bool]:
    """Only a writer's words reach a model."""
    may_write = cache(forge.may_write)
    return lambda user: not (user.is_bot or user.is_called(forge.login)) and may_write(user.login)


def _heard(own: list[Comment]) -> set[str]:
    lines = (_first_line(comment.body).split() for comment in own)
    return {key for words in lines if words[1:3] == ["crewgate-reply", HEARD] for key in words}


def _first_marker(own: list[Comment]) -> Marker | None:
    return next(filter(None, (read_marker(comment.body) for comment in own)), None)


def _first_line(body: str) -> str:
    return body.partition("\n")[0] + "\n"


def _older(new: ShownSince | None, old: ShownSince | None) -> ShownSince | None:
    return old if new and old and new.what == old.what else new
