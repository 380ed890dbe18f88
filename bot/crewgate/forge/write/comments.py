"""The one comment on a pull request, and short replies. Each is written once, however often run."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from crewgate.forge.actions.runner import say
from crewgate.forge.actions.ticket import Origin
from crewgate.forge.api import Forge, RequestRefused
from crewgate.forge.api.models import Comment
from crewgate.forge.read.commands import CommandRefused
from crewgate.forge.read.conversation import Marker, reply_line, verdict_comments
from crewgate.reports import escaping

# Only apart from its neighbours: spans that touch would run into one, and let text out.
_CODE = re.compile(r"(?<![^\s(])`([^`\s](?:[^`\n]*[^`\s])?)`(?![^\s.,:;)])")


def mentions(logins: Iterable[str]) -> str:
    """The only way that crewgate notifies anyone. Give it logins that came from the forge."""
    return " ".join(f"@{login}" for login in sorted(logins) if re.fullmatch(r"[\w.-]+", login))


def keep_comment(forge: Forge, marker: Marker, text: str) -> Comment:
    def find() -> Comment | None:
        return next(iter(verdict_comments(forge, marker.pull)), None)

    found = verdict_comments(forge, marker.pull)
    if not found:
        made = forge.add_comment(marker.pull, marker.line + text, find)
        # Another run may have made one at the same moment. Both keep the older.
        found = verdict_comments(forge, marker.pull) or [made]
    first, *twins = found
    body = marker.after(first.body).line + text
    if first.body.strip() != body.strip():
        forge.edit_comment(first.id, body)
    for twin in twins:
        forge.delete_comment(twin.id)
    return first


def reply(forge: Forge, thread: int, key: object, markdown: str) -> None:
    """Say it unless something was said under `key` already."""
    line = reply_line(key)

    def said() -> list[Comment]:
        return [own for own in forge.own_comments(thread) if own.body.startswith(line)]

    with unless_refused("the reply"):
        if not said():
            forge.add_comment(thread, line + markdown, lambda: next(iter(said()), None))
            for twin in said()[1:]:
                forge.delete_comment(twin.id)


def refuse(forge: Forge, origin: Origin, why: str) -> None:
    say(f"The command is refused: {why}")
    reply(forge, origin.thread, origin.comment, as_markdown(f"Nothing was done: {why}."))


@contextmanager
def refusal_told(forge: Forge, origin: Origin) -> Iterator[None]:
    try:
        yield
    except CommandRefused as refusal:
        refuse(forge, origin, str(refusal))


def as_markdown(message: str) -> str:
    """A message with what it puts in backticks as code. All of it is inert."""
    pieces = _CODE.split(message)
    for index, piece in enumerate(pieces):
        before, after = (" " if end.isspace() else "" for end in (piece[:1], piece[-1:]))
        pieces[index] = escaping.code(piece) if index % 2 else before + escaping.text(piece) + after
    return "".join(pieces).strip()


@contextmanager
def unless_refused(what: str) -> Iterator[None]:
    """A display is no record: a locked conversation must not keep the status from being set."""
    try:
        yield
    except RequestRefused as refusal:
        say(f"warning: {what} is missing, as {refusal}")
