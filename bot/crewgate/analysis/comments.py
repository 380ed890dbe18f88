"""Comments that say something to a tool or a reader: suppressions and elisions."""

import re
from collections.abc import Iterable, Iterator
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
_COVERAGE_EXCLUSION = (
    rf"{_OPENER}(pragma: ?no ?(?:cover|branch)|(?:istanbul|[cv]8|node:coverage) (?:ignore|disable)"
    r"|LCOV_EXCL_(?:LINE|START)|:nocov:)"
)
_ANNOTATION = (
    r"^\s*(#!?\[allow\([^)]*\)\]|@SuppressWarnings"
    r"|@(?:\w+\.)?no_type_check|#pragma warning disable)"
)
_SUPPRESSION_HINTS = (
    *(b"noqa", b"ignore", b"disable", b"skip-file", b"pyre-", b"mypy:", b"pyright:", b"nose"),
    *(b"nosonar", b"lint", b"@ts-", b"$flow", b"[allow(", b"@suppress", b"no_type_check"),
    *(b"pragma", b"lcov_", b":nocov:"),
)
_CODE = (
    r"(?:code|implementation|logic|methods?|functions?|body|file|class(?:es)?|imports|contents?"
    r"|tests?|module|components?|routes|handlers|cases)"
)
_DOTS = r"(?:\.\.\.|…)"
_KEPT = r"(?:unchanged|the same|as (?:before|is|it was)|omitted|elided|truncated|inchangée?s?)"
_MARKUP = (
    r"(?:config(?:uration)?s?|settings|options|services|steps|jobs|stages|entries|keys|values"
    r"|dependencies|variables|resources|instructions|commands|targets|dockerfile|ya?ml|html|markup"
    r"|template|page|document|sections?|elements|items|css|styles?|stylesheet|rules|sql|schema"
    rf"|tables|columns|fields|statements|quer(?:y|ies)|{_CODE})"
)
_OTHER_FILES = """
    yaml yml toml ini cfg conf properties env jsonc json5 tf tfvars hcl nix gradle cmake mk proto
    graphql gql prisma sql html htm xml svg j2 jinja jinja2 twig hbs liquid css scss sass less
    md mdx
"""
_OTHER_NAMES = ("dockerfile", "containerfile", "makefile", "justfile", "jenkinsfile", "gemfile")
_MARKDOWN = (".md", ".mdx", ".mdc", ".markdown")


def _elision(opener: str, noun: str) -> str:
    return (
        rf"{opener}[\[(<]?(?:{_DOTS} ?[\[(]?(?:the )?(?:existing|rest|remaining|other|previous"
        rf"|original|same|keep|unchanged|more|reste|{noun})\b"
        rf"|(?:keep )?(?:all |the )?(?:existing|rest of(?: the| your)?"
        r"|remaining|other|previous|original)"
        rf"(?: \w+)? {noun}(?: ?{_DOTS}| (?:goes |go )?here"
        rf"| (?:is |are |remains? |stays? )?{_KEPT})"
        rf"|(?:rest of(?: the)?|keep(?: the)? existing) {noun}\W*$"
        rf"|(?:your )?{noun} (?:goes )?here\W*$"
        rf"|(?:{noun} |everything else |the rest )?(?:remains? |stays? |is )?{_KEPT}"
        rf"(?: for brevity)? ?{_DOTS}"
        rf"|(?:{noun}|everything else|(?:the )?rest) (?:remains? |stays? |is )?{_KEPT}\W*$"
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
    found += _in_comments(source, _COVERAGE_EXCLUSION)
    for number, line in enumerate(lines, 1):
        if line.lstrip().startswith(("@", "#[", "#!", "#p")) and (
            match := re.match(_ANNOTATION, line)
        ):
            found.append((number, match))
    # The code beside the directive tells one suppression from another.
    return [Use(squeeze(match[1]), line, squeeze(lines[line - 1])) for line, match in found]


def is_markup_or_settings(path: str) -> bool:
    """Whether the file is no program, and has comments that can stand for a part of it."""
    name = path.rpartition("/")[2].lower()
    parts = name.split(".")
    return parts[-1] in (*_OTHER_FILES.split(), *_OTHER_NAMES) or parts[0] in _OTHER_NAMES


def outside_code_blocks(path: str, lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """The numbered lines, less those that Markdown shows as an example."""
    fence, is_markdown = "", path.endswith(_MARKDOWN)
    for number, line in enumerate(lines, 1):
        mark = re.match(r"\s*(`{3,}|~{3,})", line) if is_markdown else None
        if mark and mark[1].startswith(fence):
            fence = "" if fence else mark[1]
        elif not fence:
            yield number, line


def elisions(source: Source) -> list[Use]:
    """What stands for code left out: `# ... existing code ...`, or the dots alone."""
    opener, noun = _OPENER, _CODE
    if not source.language:
        # In Markdown, `#` starts a heading.
        others = r"(?:#|//+|/\*+|<!--|(?<!\S)--|\{\{!-*|^;)[ \t]*"
        opener, noun = (
            r"(?:<!--[ \t]*|^(?=\[))" if source.path.endswith(_MARKDOWN) else others,
            _MARKUP,
        )
    matches = _in_comments(source, _elision(opener, noun))
    found = [Use("elision", line, squeeze(match.string)) for line, match in matches]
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
    marked = outside_code_blocks(source.path, _lines(source))
    if source.language:
        marked = ((n, line) for n, line in marked if "#" in line or "/" in line or "<!" in line)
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
