"""Finds a file's path in a line, whatever Markdown or quotes surround it."""

import re
from collections.abc import Collection

_LEAD = re.compile(r"(?:#+ |[-*] |\d+\. |// |\*\*|(?:new )?(?:file(?:name)?|path) ?:\**\s*)*", re.I)
_REMARK = re.compile(r" \([^()]*\)$")
_PATH = re.compile(r"[^\s`\"'<>|=,;]*[./\\][^\s`\"'<>|=,;]*[\w-]|[\w.-]+/[\w ./-]+\.\w+")
_BARE_NAME = re.compile(r"[A-Z][a-z]+file|LICEN[CS]E|CHANGELOG|CHANGES|README|NOTICE|CODEOWNERS")


def path_in(line: str, known: Collection[str]) -> str | None:
    """The path, if the line holds nothing else."""
    line = line.strip()
    if line in known:
        return line
    bare = _LEAD.sub("", line, count=1).rstrip(":* ")
    bare = _REMARK.sub("", bare).strip("`\"'*: ")
    if len(bare) > 1000 or "://" in bare:
        return None
    return bare if bare in known or _PATH.fullmatch(bare) or _BARE_NAME.fullmatch(bare) else None


def path_introduced_by(sentence: str, known: Collection[str]) -> str | None:
    """The one file that a sentence such as "Here is `src/a.py`:" announces."""
    words = {word.strip("`\"'*:,()").rstrip(".") for word in sentence.split()}
    paths = [
        word for word in words if word in known or re.fullmatch(r"[\w./-]+/[\w.-]+\.\w+", word)
    ]
    return paths[0] if len(paths) == 1 and sentence.rstrip("* ").endswith(":") else None
