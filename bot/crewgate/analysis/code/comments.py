"""Comments that say something to a tool or a reader: suppressions and elisions."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from crewgate.analysis.code import searches
from crewgate.analysis.files.model import Unreadable, Use
from crewgate.analysis.files.nodes import line_of, of_kinds, squeeze
from crewgate.analysis.files.source import Source, is_binary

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
_STYLE = (
    r"(?i)too.?(?:many|long)|complexity|length$|^(?:long|large)[a-z]+$|count$|magic.?number|naming"
    r"|^(?:metrics|layout)/|^max-|^(?:E501|E402|C901|PLR09\d\d|N8\d\d|D[1-4]\d\d)$"
)
_DIRECTIVE_WORDS = (
    *("noqa", "ignore", "disable", "skip-file", "pyre-", "mypy:", "pyright:", "nose", "nosonar"),
    *("lint", "@ts-", "$flow", "pragma", "lcov_", ":nocov:"),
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
    lines = source.lines_with(_DIRECTIVE_WORDS)
    found = list(_in_comments(source, lines, f"{_SUPPRESSION}|{_COVERAGE_EXCLUSION}"))
    found += searches.matches(source, source.pack.suppressions)
    # The code beside the directive tells one suppression from another.
    uses = (
        Use(squeeze(match[1] or match[2]), line, squeeze(match.string)) for line, match in found
    )
    return [use for use in uses if not _is_about_style(use.name)]


def _is_about_style(directive: str) -> bool:
    """Whether each rule that it names is a limit on size or layout, which can hide no fault."""
    _, *rules = re.split(r"""[\s,"'()\[\]=]+""", re.sub(r"^\W+|\W+$", "", directive))
    rules = [rule for rule in rules if rule not in ("disable", "todo")]
    return bool(rules) and all(re.search(_STYLE, rule) for rule in rules)


def lines_of_code(source: Source) -> list[str]:
    lines = map(str.strip, source.plain.split("\n"))
    return [line for line in lines if line and not line.startswith("// ")]


def code_lines_with(source: Source, words: Iterable[str]) -> dict[int, str]:
    if is_binary(source.data):
        return {}
    comment = r"^\s*(?:#(?!\[)|//|/?\*|-- |<!--).*|\s(?:#|//) .*"
    lines = {number: re.sub(comment, "", line) for number, line in source.lines_with(words)}
    return {number: line.strip() for number, line in lines.items() if line}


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
    lines = outside_code_blocks(source.path, source.plain.split("\n"))
    matches = _in_comments(source, lines, _elision(opener, noun))
    found = [Use("elision", line, squeeze(match.string)) for line, match in matches]
    found = [use for use in found if not use.code.startswith("*")]  # an example in a doc comment
    if source.language and re.search(r"(?m)^\.\.\.\s*$", source.plain):
        with suppress(Unreadable):
            dots = (node for node in source.root.children() if node.text() == "...")
            found += [Use("elision", line_of(node), "...") for node in dots]
    return found


def _in_comments(
    source: Source, lines: Iterable[tuple[int, str]], pattern: str
) -> Iterator[tuple[int, re.Match[str]]]:
    """The file is parsed only if a line matches, to tell comments from strings."""
    if source.language:
        lines = ((number, line) for number, line in lines if re.search(_OPENER, line))
    for number, line in lines:
        for match in re.finditer(pattern, line, re.IGNORECASE):
            comments = source.derive(_comments_by_line)
            if comments is None or match[0].strip() in comments.get(number, ""):
                yield number, match


def _comments_by_line(source: Source) -> dict[int, str] | None:
    """None if they cannot be told from the code."""
    try:
        comments = of_kinds(source.root, *source.syntax.comments)
    except Unreadable:
        return None
    lines: dict[int, str] = {}
    for comment in comments:
        for number, text in enumerate(comment.text().split("\n"), line_of(comment)):
            lines[number] = lines.get(number, "") + text
    return lines
