"""Comments that say something to a tool or a reader: suppressions and elisions."""

import re
from collections.abc import Iterator
from contextlib import suppress

from crewgate.analysis.facts import Unreadable, Use
from crewgate.analysis.nodes import line_of, squeeze
from crewgate.analysis.source import Source

_OPENER = r"(?:#|//+|/\*+|<!--)[ \t]*"
_CODES = r"(?: ?[:=\[(] ?[\w/@-]+(?:, ?[\w/@-]+)*[\])]?)?"
_SUPPRESSION = (
    rf"{_OPENER}((?:(?:ruff|flake8): ?)?noqa\b{_CODES}"
    rf"|(?:type|pyright|ty|pyrefly|ruff): ?ignore{_CODES}"
    rf"|(?:pylint|pytype|ruff): ?(?:disable[\w-]*|skip-file){_CODES}|pyre-(?:ignore|fixme)[\w-]*"
    r"|mypy: ?(?:ignore|disable|allow)-[\w-]+|pyright: ?report\w+ ?= ?(?:false|none)"
    rf"|no(?:sec|semgrep|sonar|lint)\b{_CODES}|@ts-(?:ignore|expect-error|nocheck)|\$FlowFixMe"
    r"|(?:es|ox)lint-disable[\w-]*(?: [\w/@]+[\w/@-]*(?:, ?[\w/@-]+)*)?|tslint:disable[\w-]*"
    r"|eslint [\w/@-]+: ?\W?(?:off|0)|(?:biome|deno-lint)-ignore[\w-]*(?: [\w/-]+)?)"
)
_ANNOTATION = (
    r"^\s*(#!?\[allow\([^)]*\)\]|@SuppressWarnings"
    r"|@(?:\w+\.)?no_type_check|#pragma warning disable)"
)
_SUPPRESSION_HINTS = (
    *(b"noqa", b"ignore", b"disable", b"skip-file", b"pyre-", b"mypy:", b"pyright:", b"nose"),
    *(b"nosonar", b"lint", b"@ts-", b"$flow", b"[allow(", b"@suppress", b"no_type_check"),
)
_CODE = (
    r"(?:code|implementation|logic|methods?|functions?|body|file|class(?:es)?|imports|contents?"
    r"|tests?|module|components?|routes|handlers|cases)"
)
_DOTS = r"(?:\.\.\.|…)"
_KEPT = r"(?:unchanged|the same|as (?:before|is|it was)|omitted|elided|truncated|inchangée?s?)"
_ELISION = (
    rf"{_OPENER}[\[(<]?(?:{_DOTS} ?[\[(]?(?:the )?(?:existing|rest|remaining|other|previous"
    rf"|original|same|keep|unchanged|more|reste|{_CODE})\b"
    rf"|(?:keep )?(?:all |the )?(?:existing|rest of(?: the| your)?"
    r"|remaining|other|previous|original)"
    rf"(?: \w+)? {_CODE}(?: ?{_DOTS}| (?:goes |go )?here| (?:is |are |remains? |stays? )?{_KEPT})"
    rf"|(?:rest of(?: the)?|keep(?: the)? existing) {_CODE}\W*$"
    rf"|(?:your )?{_CODE} (?:goes )?here\W*$"
    rf"|(?:{_CODE} |everything else |the rest )?(?:remains? |stays? |is )?{_KEPT}"
    rf"(?: for brevity)? ?{_DOTS}"
    rf"|(?:{_CODE}|everything else|(?:the )?rest) (?:remains? |stays? |is )?{_KEPT}\W*$"
    rf"|(?:\w+ ){{0,3}}(?:omitted|elided|truncated) for brevity|same as before\W*$"
    rf"|(?:le )?reste du (?:code|fichier)|code existant)"
    rf"|^\s*+(?:#|//) ?{_DOTS}\s*$"
)


def suppressions(source: Source) -> list[Use]:
    """Each is named by its directive, without the reason that may follow."""
    lower = source.data.lower()
    if not any(hint in lower for hint in _SUPPRESSION_HINTS):
        return []
    lines = _lines(source)
    found = list(_in_comments(source, _SUPPRESSION))
    for number, line in enumerate(lines, 1):
        if line.lstrip().startswith(("@", "#[", "#!", "#p")) and (
            match := re.match(_ANNOTATION, line)
        ):
            found.append((number, match))
    # The code beside the directive tells one suppression from another.
    return [Use(squeeze(match[1]), line, squeeze(lines[line - 1])) for line, match in found]


def elisions(source: Source) -> list[Use]:
    """What stands for code left out: `# ... existing code ...`, or the dots alone."""
    found = [Use("elision", line, squeeze(m.string)) for line, m in _in_comments(source, _ELISION)]
    found = [use for use in found if not use.code.startswith("*")]  # an example in a doc comment
    if source.language == "python" and re.search(rb"(?m)^\.\.\.\s*$", source.data):
        with suppress(Unreadable):
            dots = (it for it in source.root.children() if it.text() == "...")
            found += [Use("elision", line_of(it), "...") for it in dots]
    return found


def _lines(source: Source) -> list[str]:
    return [line.decode(errors="replace") for line in source.data.splitlines()]


def _in_comments(source: Source, pattern: str) -> Iterator[tuple[int, re.Match[str]]]:
    """The file is parsed only if a line matches, to tell comments from strings."""
    search = re.compile(pattern, re.IGNORECASE).finditer
    lines = _lines(source)
    marked = (
        (n, line) for n, line in enumerate(lines, 1) if "#" in line or "/" in line or "<!" in line
    )
    found = [(number, match) for number, line in marked for match in search(line)]
    comments = _comment_lines(source) if found else None
    for number, match in found:
        if comments is None or match[0].strip() in comments.get(number, ""):
            yield number, match


def _comment_lines(source: Source) -> dict[int, str] | None:
    if source.language not in ("python", "typescript", "javascript"):
        return None
    try:
        comments = source.root.find_all(kind="comment")
    except Unreadable:
        return None
    lines: dict[int, str] = {}
    for comment in comments:
        for number, text in enumerate(comment.text().split("\n"), line_of(comment)):
            lines[number] = lines.get(number, "") + text
    return lines
