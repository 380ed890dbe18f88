"""Makes any text inert in a forge's Markdown."""

import re

from crewgate.base.text import printable

# A forge looks for mentions and references after it has undone backslashes, so each is broken
# by a character that has no width.
_BREAK = "\u200b"
_TRIGGER = re.compile(
    r"@|[#!](?=\d)|\bgh-(?=\d)|\bwww(?=\.)|:(?=//)|\b(?:mailto|xmpp)(?=:)"
    r"|(?<!\w):(?=[\w+-]+:)",  # an emoji, unlike the tag in a model's name such as qwen3:8b:
    re.IGNORECASE,
)
_MARKUP = re.compile(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])")
_BLOCK_START = re.compile(r"^(\d+(?=[.)](?:\s|$))|(?=[-+=]))")
_COMMAND_START = re.compile(r"^([ \t]*)(?=/|::)|(?<=#)(?=#\[)", re.MULTILINE)
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


class Markdown(str):
    """Already escaped: a template inserts it as it is."""


def text(value: object) -> Markdown:
    """One line of Markdown that reads as `value`, and mentions, links and commands nothing."""
    if isinstance(value, Markdown):
        return value
    lines = (line.strip() for line in printable(str(value)).strip().split("\n"))
    return Markdown("<br>".join(map(_inert, lines)))


def code(value: object) -> Markdown:
    """A code span, for outside tables. What is copied from it is exact."""
    line = " ".join(printable(str(value)).split("\n")).strip()
    fence = _fence(line, 1)
    pad = " " if "`" in line else ""
    return Markdown(f"{fence}{pad}{line}{pad}{fence}" if line else "")


def block(value: object, language: str = "text") -> Markdown:
    """A fenced block, for the start of a line. Bots and runners read lines, fenced or not."""
    body = _without_commands(printable(str(value)).rstrip("\n"))
    fence = _fence(body, 3)
    return Markdown(f"{fence}{language}\n{body}\n{fence}")


def _inert(line: str) -> str:
    line = _TRIGGER.sub(rf"\g<0>{_BREAK}", _without_commands(line))
    line = _MARKUP.sub(r"\\\g<0>", line).translate(_ENTITIES)
    return _BLOCK_START.sub(r"\1\\", line)


def _without_commands(lines: str) -> str:
    return _COMMAND_START.sub(rf"\1{_BREAK}", lines)


def _fence(content: str, shortest: int) -> str:
    longest = max(map(len, re.findall("`+", content)), default=0)
    return "`" * max(shortest, longest + 1)
