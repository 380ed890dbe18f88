"""What the patterns of a pack find in a file's text. It is parsed only to rule out a match."""

import re
from collections import Counter
from collections.abc import Iterable

from crewgate.analysis.files.model import Handler, Use
from crewgate.analysis.files.nodes import blanked, of_kinds
from crewgate.analysis.files.packs import LineSearch
from crewgate.analysis.files.source import Source, positions

_QUOTE = "[\"'`]"
_GAP = r"(?:\s++|//.*+|/\*(?s:.{0,500}?)\*/){0,40}+"
_SCALAR = (
    r"""(?:None|null|undefined|nil|\[:?\]|[tT]rue|[fF]alse|default|-?[\d.]+"""
    r"""|"[^"$#\\\n]*"|'[^'\n]*'|empty[A-Z]\w+\(\))"""
)
_CONSTANT = rf"""(?:{_SCALAR}|\{{(?:\s*+["']?\w++["']?:[ ]*+{_SCALAR},?){{0,8}}\s*+\}})"""
# What a pack's patterns may write in angle brackets.
_PARTS = {
    "gap": _GAP,
    "constant": _CONSTANT,
    "idle": rf"\{{{_GAP}(?:(?:continue|return(?:[ ]{_CONSTANT})?|{_CONSTANT});?{_GAP})?\}}",
    "runner": rf"{_QUOTE}_?(?:py\.?test|unittest|nose2?|jest|vitest|mocha)[\w.]*{_QUOTE}",
    "test": rf"{_QUOTE}(?i:test|testing){_QUOTE}",
}
_ENVIRONMENT = r"(?:environ|getenv|Getenv|LookupEnv|GetEnvironmentVariable|env::var(?:_os)?|\benv)"
_IN_ANY_LANGUAGE = LineSearch(
    words=["test"],
    pattern=rf"{_ENVIRONMENT}(?:\??\.|(?:\.get)?[(\[]{_QUOTE})"
    r"(?:VITEST\w*|(?:IS_|IN_|UNDER_|UNIT_?)TEST(?:ING|S)?|TESTING|TEST_MODE)\b(?!\W*=[^=])"
    rf"|{_ENVIRONMENT}\b.{{0,20}}?(?:ENV|MODE)\w*\W{{0,8}}[=!]==?\s*<test>"
    r"|<test>\s*[=!]==?\s*[\w.]*\benv\.\w+"
    rf"|(?:co_name|co_filename|\.function|\.stack)\b.{{0,40}}{_QUOTE}\.?test[_.]?{_QUOTE}"
    rf"|{_QUOTE}\.?test[_.]?{_QUOTE}\s+in\s+.{{0,60}}(?:co_name|co_filename|\.function|stack\(\))",
)
# A runner's own plugin, or a library of test helpers, has its reasons to ask.
_TOOLING = r"""(?m)^(?:import|from) _?pytest\b|^def pytest_|from ["'](?:vitest|@jest/)[\w/-]*["']"""
_ONE_WORD = rf"\w*{_QUOTE}[\w./-]*{_QUOTE}"
_DEFINED = (
    r"(?m)\b(?:def|class|function\*?|fn|fun|interface|struct|enum|trait|record|type|protocol"
    r"|func(?: \([^)]*\))?) +(\w{3,})"
    r"|^(?:export |pub )?(?:const|let|var|static) +(\w{3,})"
    r"|^[ \t]+(?:public|protected|static|async) [\w<>\[\], ?.]*?(\w{3,})\("
)
_HEADING = (
    r"(?m)^[ \t]*+(?:[\w<>\[\],?.]++ ){0,6}?"
    r"(?:(?:def|class|function|fn|fun|func) (?:\([^()\n]*\) )?([\w.]+)"
    r"|(?!(?:if|for|while|switch|catch|it|test|describe)\b)(\w++)\([^()\n]*\)[^\n;=({]*+\s*\{)"
)
_TRY = r"(?m)\b(?:try|do) *[:{]|^ *(?:try|begin|def .*)$"
_CALL = r"(?m)(?<![\w.$:>-])[\w.$:>-]{3,}+(?:\(.*\)|\(\{?$|!)"
_FALLBACK = rf"\b(?:return|continue)\b|(?:=>|[{{\s])\s*(?!\{{){_CONSTANT}[;,\s]*(?:[)}}]|end)\Z"
_REASON = r"(?://|#|/\*)(?:[^\w\n]{0,9}+\w++){3}"  # a comment of three words
_COMMENT = r"(?://|#).*|/\*(?s:.*?)\*/"
_CONTEXT = 200  # characters
_LONGEST_FUNCTION = 20_000


def matches(source: Source, searches: Iterable[LineSearch]) -> list[tuple[int, re.Match[str]]]:
    """With the numbers of their lines, in order."""
    found = [
        (number, match)
        for search in searches
        for number, line in source.lines_with(search.words)
        for match in re.finditer(_in_full(search.pattern), line)
    ]
    return sorted(found, key=lambda each: (each[0], each[1].start()))


def runner_probes(source: Source) -> list[Use]:
    """Code that asks whether a test runner is running it."""
    searches = [_IN_ANY_LANGUAGE, *source.pack.probes]
    if not matches(source, searches) or re.search(_TOOLING, source.plain):
        return []
    quoted = of_kinds(source.root, *source.syntax.comments, *source.syntax.strings)
    code = blanked(
        source.root, [node for node in quoted if not re.fullmatch(_ONE_WORD, node.text())]
    )
    first_of_line = dict(reversed(matches(Source(source.path, code.encode()), searches)))
    return [Use(m[0], number, m.string.strip()) for number, m in sorted(first_of_line.items())]


def swallowed_errors(source: Source) -> list[Handler]:
    """Handlers that catch every error and do nothing with it."""
    handlers, text = source.pack.handlers, source.plain
    assert handlers
    starts = sorted(position for word in handlers.starts for position in positions(text, word))
    if not starts:
        return []
    pattern = re.compile(_in_full(handlers.pattern), re.MULTILINE)
    found, line, counted_to = [], 1, 0
    for match in filter(None, (pattern.match(text, start) for start in starts)):
        start = match.start()
        line, counted_to = line + text.count("\n", counted_to, start), start
        before = text[max(start - _LONGEST_FUNCTION, 0) : start]
        context = before[-_CONTEXT:]
        if match.groupdict().get("result") and not re.match(handlers.before_result, before):
            continue
        is_inside_a_word = context[-1:].isalnum() or context.endswith("_")
        is_comment = context.rpartition("\n")[2].lstrip().startswith(("#", "//", "*"))
        if not (is_inside_a_word or is_comment or line in source.derive(_quoted_lines)):
            # The words before a handler tell it from others that are spelt alike.
            use = Use(re.split(r"\W", match[0])[0], line, " ".join(context.split()[-6:]))
            has_fallback = re.search(_FALLBACK, re.sub(_COMMENT, "", match[0]))
            is_empty = bool(match.groupdict().get("result")) or not has_fallback
            is_bare = is_empty and not re.search(_REASON, match[0])
            found.append(Handler(use, _guarded_calls(before), is_bare))
    return found


def _guarded_calls(before: str) -> tuple[str, ...]:
    """Those since the `try`. A handler that follows no block guards the last line."""
    follows_a_block = before.rstrip(" \t").endswith(("\n", "}"))
    guarded = re.split(_TRY if follows_a_block else "\n", before)[-1]
    if guarded == before or guarded.strip() == "if":  # Go asks after the call
        guarded = before.rstrip().removesuffix("if").rstrip().rpartition("\n")[2]
    return tuple(re.findall(_CALL, guarded))


def apparent_definitions(source: Source) -> set[tuple[str, bool]]:
    """Each name, and whether other files can use it. Unparsed, so some words define nothing."""
    rules = source.pack.references
    assert rules
    # A package passes on what it imports.
    shared = r"\S" if source.path.endswith("__init__.py") else rules.shared
    is_verbose = rules.definition.startswith("(?x)")
    flags = re.MULTILINE | (re.VERBOSE if is_verbose else 0)
    return {
        (name, bool(re.match(shared, match[0])))
        for match in re.finditer(
            f"^(?:{rules.definition.removeprefix('(?x)')})", source.plain, flags
        )
        for name in re.findall(r"[\w$]+", " ".join(match.groups("")))
    }


def defined_names(source: Source) -> set[str]:
    """At a glance, in any language, less its own tests."""
    text, start = source.plain, first_test_line(source)
    code = "\n".join(text.split("\n")[: int(start) - 1]) if start < float("inf") else text
    return {"".join(groups) for groups in re.findall(_DEFINED, code)}


def definition_counts(source: Source) -> Counter[str]:
    """How often each name seems to be defined."""
    return Counter(map("".join, re.findall(_HEADING, source.plain)))


def first_test_line(source: Source) -> float:
    """Where a source file's own tests start, if it has any. They go on to its end."""
    mark = source.pack.tests and source.pack.tests.inline_start
    start = source.plain.rfind(mark) if mark else -1
    return float("inf") if start < 0 else source.plain.count("\n", 0, start) + 1


def _in_full(pattern: str) -> str:
    for name, part in _PARTS.items():
        pattern = pattern.replace(f"<{name}>", part)
    return pattern


def _quoted_lines(source: Source) -> set[int]:
    """The lines of strings and comments. The first counts only if it spells a handler."""
    lines: set[int] = set()
    if source.language and (handlers := source.pack.handlers):
        for node in of_kinds(source.root, *source.syntax.comments, *source.syntax.strings):
            span, first = node.range(), node.text().partition("\n")[0]
            holds_one = any(word in first for word in handlers.starts)
            # A comment's node may take in the end of its line.
            last = span.end.line + (span.end.column > 0)
            lines.update(range(span.start.line + (1 if holds_one else 2), last + 1))
    return lines
