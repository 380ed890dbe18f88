"""A contract's own searches: ast-grep patterns and regular expressions."""

import re
import time
import unicodedata
from typing import TYPE_CHECKING

from crewgate.analysis.files.languages import languages, pack_named
from crewgate.analysis.files.model import Unreadable, Use
from crewgate.analysis.files.nodes import squeeze, use_at
from crewgate.analysis.files.source import BINARY_PROBE, MAX_SOURCE_BYTES, TOO_LARGE, Source
from crewgate.base.lazy import lazy_regex

if TYPE_CHECKING:
    from ast_grep_py import Pattern, SgNode

REGEX_SECONDS_PER_FILE = 2.0
_CALL = lazy_regex(r"[\w$.]+\(.*\)", re.DOTALL)
_LINE_BREAK = lazy_regex(r"\n|\\n")
_SET_OR_BACKSLASH = lazy_regex(r"\\[\\\[]|\[(?:\\.|[^\]\\])*\]")
_QUOTED = lazy_regex(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`[^`]*`|\\.""")


def pattern_matches(source: Source, pattern: str) -> list[Use]:
    root = source.root
    try:
        found = root.find_all(pattern=pattern)
        if source.syntax.call_context and _CALL.fullmatch(pattern.strip()):
            call: Pattern = {
                "context": source.syntax.call_context.replace("CALL", pattern),
                "selector": source.syntax.calls[0],
                "strictness": "smart",
            }
            found = root.find_all(any=[{"pattern": pattern}, {"pattern": call}])
        if pattern.isidentifier() and "$" not in pattern:
            # The parser takes a lone word for a variable, and it may be a type or a keyword.
            words = root.find_all(regex=f"^{pattern}$")
            found += [node for node in words if node not in found and _is_type_or_keyword(node)]
        return [use_at(node, squeeze(pattern)) for node in found]
    except RuntimeError:
        raise Unreadable(f"the pattern is not valid {source.language}") from None


def _is_type_or_keyword(node: "SgNode") -> bool:
    return node.is_leaf() and (not node.is_named() or "type" in node.kind())


def pattern_problem(pattern: str, language: str) -> str | None:
    """Why the pattern can match nothing in that language, if so."""
    from ast_grep_py import SgRoot

    if language not in languages():
        return f"the language must be one of {', '.join(languages())}"
    if not pattern.strip():
        return "the pattern is empty"
    # The parser mends a pattern in silence, and what it makes of it then matches nothing.
    code = _QUOTED.sub("", pattern)
    if any(code.count(opening) != code.count(closing) for opening, closing in ("()", "[]", "{}")):
        return "the pattern has a syntax error: its brackets do not pair up"
    try:
        SgRoot("", pack_named(language).grammar).root().find(pattern=pattern)
    except RuntimeError:
        return f"the pattern must be one {language} expression or statement"
    return None


def regex_matches(source: Source, expression: str) -> list[Use]:
    """A Use is named after the expression: the match may be a secret."""
    found = matching_lines(searchable_text(source), expression)
    return [Use(expression, number, squeeze(code)) for number, code in found.items()]


def searchable_text(source: Source) -> str:
    """Empty for a binary file."""
    text = source.text if source.language else source.plain
    if not source.language and "\0" in text[:BINARY_PROBE]:
        return ""
    if len(source.data) > MAX_SOURCE_BYTES:
        raise Unreadable(TOO_LARGE)
    return text


def matching_lines(text: str, expression: str) -> dict[int, str]:
    """By number, in order. Only an expression that spells a line break can span lines."""
    import regex

    try:
        compiled = regex.compile(expression, regex.MULTILINE)
    except (regex.error, RecursionError) as error:
        raise Unreadable(f"the regular expression is invalid: {error}") from None
    text = text if expression.isascii() else unicodedata.normalize("NFC", text)
    lines = text.removesuffix("\n").split("\n") if text else []
    deadline = time.process_time() + REGEX_SECONDS_PER_FILE
    found, number = {}, 1
    try:
        for number, line in enumerate(lines, 1):
            if compiled.search(line, timeout=max(deadline - time.process_time(), 0)):
                found[number] = line
        if _LINE_BREAK.search(_SET_OR_BACKSLASH.sub("", expression)):
            number, position = 1, 0
            for match in compiled.finditer(text, timeout=max(deadline - time.process_time(), 0)):
                number += text.count("\n", position, match.start())
                position = match.start()
                if "\n" in match[0]:
                    found.setdefault(number, match[0])
    except (TimeoutError, MemoryError):
        raise Unreadable("the regular expression takes too long on it", number) from None
    return dict(sorted(found.items()))
