"""What a tool leaves in a file by mistake, and characters that no reader sees."""

import re
from collections.abc import Iterator

from crewgate.analysis.code.comments import outside_code_blocks
from crewgate.analysis.files.languages import is_code, suffix_of
from crewgate.analysis.files.model import Use
from crewgate.analysis.files.roles import is_markup_or_settings, is_page
from crewgate.analysis.files.source import Source
from crewgate.base.lazy import lazy_regex

_TOOL_TAG = lazy_regex(
    r"</((?:\w+:)?(?:content|invoke|parameter|function|file|arguments|\w+_(?:calls?|use|file|text"
    r"|str|string|content|value)))>[ \t]*$"
)
_TOOL_LINE = lazy_regex(
    r"\*\*\* (?:(?:Begin|End) Patch|End of File|(?:Add|Update) File: \S+)|<\|\w+\|>"
    r"|\\ No newline at end of file|</?system-reminder>"
)
_TOOL_HINTS = (b"</", b"*** ", b"<|", b"\\ No newline")
_NUMBERED = lazy_regex(r"(?m)^ *L?(\d{1,6})(?: ?\| ?|→|\t|: )(.*)")
_SHORTEST_LISTING = 3  # lines
_END = 300  # characters: enough for a file's first or last line

_RIGHT_TO_LEFT = lazy_regex("[\u05d0-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_HIDDEN = lazy_regex(
    "(?P<reordering>[\u202a-\u202e\u2066-\u2069])"
    # Tags and variation selectors can spell a whole text. A flag and an emoji need a few.
    "|(?P<spelling>(?<![\U0001f3f4\U000e0000-\U000e007f])[\U000e0000-\U000e007f]"
    "|[\ufe00-\ufe0f\U000e0100-\U000e01ef]{4}|[\u200b-\u200d\u2060-\u2064]{4})"
    # Other scripts and emoji need joiners, and Latin words do not.
    r"|(?P<blank>(?<=[\w \"'])(?<![^\0-\x7f])[\u200b-\u200d\u2060-\u2064\ufeff\u3164]++(?=[ -~]))"
)
_HIDDEN_HINTS = (b"\xe2\x80", b"\xe2\x81", b"\xf3\xa0", b"\xef\xb8", b"\xef\xbb", b"\xe3\x85")


def tool_markup(source: Source) -> list[Use]:
    """A tool call's tags, a patch's own lines, and a code fence around the file."""
    found = list(_fences(source))
    if source.data[-8:].rstrip().endswith(b"\nEOF") and b"<<" not in source.data:
        found.append(
            Use("the end of a here-document", source.plain.rstrip().count("\n") + 1, "EOF")
        )
    if not any(hint in source.data for hint in _TOOL_HINTS):
        return found
    text = source.plain.rstrip()
    lines = text.split("\n")
    for number, line in outside_code_blocks(source.path, lines):
        tag = _TOOL_TAG.search(line) if "</" in line else None
        if tag and (tag.start() == 0 or number == len(lines)):
            if not re.search(rf"<{tag[1]}[\s>=]", text):
                found.append(Use("a tool's closing tag", number, tag[0]))
        elif _TOOL_LINE.fullmatch(line):
            found.append(Use("a line of a tool's own", number, line))
    return found


def _fences(source: Source) -> Iterator[Use]:
    if b"```" not in source.data:
        return
    text = source.plain.rstrip()
    first, last = text[:_END].lstrip().partition("\n")[0], text[-_END:].rpartition("\n")[2]
    if is_page(source.path):
        if re.fullmatch(r"`{3,}(?:md|markdown)", first) and re.fullmatch("`{3,}", last):
            yield Use("a code fence", 1, first)
    elif is_program_or_settings(source):
        if re.fullmatch(r"```[\w+#-]*", first):
            yield Use("a code fence", 1, first)
        elif last == "```" and text.count("```") % 2:
            yield Use("a code fence", text.count("\n") + 1, last)


def is_program_or_settings(source: Source) -> bool:
    path = source.path
    is_named_so = is_code(path) or is_markup_or_settings(path) or suffix_of(path) == "json"
    return (is_named_so or bool(source.language)) and not is_page(path)


def listings(source: Source) -> list[list[Use]]:
    """Runs of lines that start with consecutive numbers. Each is named by what follows its own."""
    text = source.plain
    runs: list[list[Use]] = []
    line, counted_to, offset = 1, 0, 0
    for match in _NUMBERED.finditer(text):
        line, counted_to = line + text.count("\n", counted_to, match.start()), match.start()
        if not runs or (runs[-1][-1].line + 1, offset) != (line, int(match[1]) - line):
            runs.append([])
        offset = int(match[1]) - line
        runs[-1].append(Use(match[2].strip(), line, match[0]))
    shown = {number for number, _ in _lines(source)} if runs else set()
    return [run for run in runs if len(run) >= _SHORTEST_LISTING and run[0].line in shown]


def _lines(source: Source) -> Iterator[tuple[int, str]]:
    return outside_code_blocks(source.path, source.plain.split("\n"))


def hidden_characters(source: Source) -> list[Use]:
    """Each is named by its code point."""
    if source.data.isascii() or not any(hint in source.data for hint in _HIDDEN_HINTS):
        return []
    is_prose = not is_program_or_settings(source)
    # A translation needs controls of direction, even in a line that is only a placeholder.
    is_translation = not source.language and _RIGHT_TO_LEFT.search(source.plain)
    found = []
    for number, line in enumerate(source.plain.split("\n"), 1):
        for match in () if line.isascii() else _HIDDEN.finditer(line):
            if match["reordering"] and (is_translation or _RIGHT_TO_LEFT.search(line)):
                continue
            # Machine translations leave harmless blanks between words.
            is_by_a_space = " " in line[max(match.start() - 1, 0) : match.end() + 1]
            if not (match["blank"] and (is_prose or (is_by_a_space and not source.language))):
                found.append(Use(f"U+{ord(match[0][0]):04X}", number, line.strip()))
    return found
