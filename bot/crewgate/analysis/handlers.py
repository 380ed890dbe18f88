"""Handlers that catch every error and do nothing with it."""

import re
from collections.abc import Iterator
from contextlib import suppress

from crewgate.analysis.facts import Unreadable, Use
from crewgate.analysis.languages import suffix_of
from crewgate.analysis.source import Source

_GAP = r"(?:\s++|//.*+|/\*(?s:.{0,500}?)\*/){0,40}+"
_EMPTY_VALUE = r"""(?:None|null|undefined|nil|\[\]|\{\}|""|'')"""
_IDLE_BLOCK = rf"\{{{_GAP}(?:(?:continue|return(?: {_EMPTY_VALUE})?);?{_GAP})?\}}"
_ANY_ERROR = r"(?:\\|java\.lang\.|System\.)?(?:Exception|Throwable|RuntimeException)"
_PYTHON = (
    r"except(?: +\(?(?:[\w.]+, *)*+(?<=[ (])(?:Base)?Exception\b[\w., ]*+\)?(?: as \w+)?"
    r"| +\((?:[\w.]+, *)*(?:Base)?Exception\b[\w., ]*+\)(?: as \w+)?)? *:(?:\s++|#.*+){0,40}+"
    rf"(?:pass|\.\.\.|continue|return(?: {_EMPTY_VALUE})?)[ \t]*+(?:#.*)?$"
    r"|suppress\((?:[\w.]+, *)*(?:Base)?Exception\b"
)
_SCRIPT = (
    rf"catch\s*+(?:\([\w$: ]*\)\s*+)?{_IDLE_BLOCK}"
    rf"|catch\(\s*+(?:async )?(?:(?:\([\w$: ]*\)|[\w$]+) *=>\s*+(?:{_IDLE_BLOCK}|null|undefined)"
    rf"|function *\([\w$]*\) *{_IDLE_BLOCK}|noop),?\s*\)"
)
_TYPED = rf"catch\s*+(?:\((?:(?:final |\w+: )?{_ANY_ERROR}(?: \$?\w+)?|\.\.\.)\)\s*+)?{_IDLE_BLOCK}"
_GO = rf"err != nil \{{{_GAP}(?:return nil{_GAP})?\}}|_ = err$|_ = recover\(\)"
_CONTEXT = 200  # characters
# By suffix: words of which a file must hold one, and the pattern.
_HANDLERS = (
    ("py pyw", (b"except", b"suppress("), _PYTHON),
    ("ts tsx mts cts js jsx mjs cjs vue svelte astro", (b"catch",), _SCRIPT),
    ("java kt kts cs php groovy cpp cc cxx swift", (b"catch",), _TYPED),
    ("go", (b"err", b"recover"), _GO),
    ("rs", (b"Err(_",), rf"Err\(_\w*\)(?: => (?:\{{{_GAP}\}}|\(\))| = .{{1,200}} \{{{_GAP}\}})"),
    (
        "rb rake",
        (b"rescue",),
        r"rescue(?: nil\b|(?: StandardError| Exception)?(?: => \w+)?"
        r"(?:\s++|#.*+){1,40}+(?:nil\s++)?end\b)",
    ),
)


def swallowed_errors(source: Source) -> list[Use]:
    """The file is parsed only if its text holds one, to tell code from strings and comments."""
    return [Use(*it) for it in source.cached(["swallowed errors"], lambda: _find(source))]


def _find(source: Source) -> list[tuple[str, int, str]]:
    suffix = suffix_of(source.path)
    for suffixes, hints, pattern in _HANDLERS:
        if suffix in suffixes.split() and any(hint in source.data for hint in hints):
            with suppress(Unreadable):
                found = _in_code(source, re.finditer(rf"(?m)\b(?:{pattern})", source.text))
                return [(it.name, it.line, it.code) for it in found]
    return []


def _in_code(source: Source, matches: Iterator[re.Match[str]]) -> Iterator[Use]:
    text, line, position = source.text, 1, 0
    for match in matches:
        line += text.count("\n", position, match.start())
        position = match.start()
        if match[0].startswith("err") and "return nil" in match[0] and not _returns_error(match):
            continue
        context = text[max(position - _CONTEXT, 0) : position]
        before = context.rpartition("\n")[2].lstrip()
        if not before.startswith(("#", "//", "*")) and not (
            source.language and line in source.derive(_quoted_lines)
        ):
            word = re.match(r"\w+", match[0])
            # The words before a handler tell it from others that are spelt alike.
            yield Use(word[0] if word else "", line, " ".join(context.split()[-6:]))


def _returns_error(match: re.Match[str]) -> bool:
    """Whether the Go function around `return nil` has an error for its only result."""
    start = match.string.rfind("func", max(match.start() - 20_000, 0), match.start())
    return match.string[start : match.string.find("\n", start)].endswith(") error {")


def _quoted_lines(source: Source) -> set[int]:
    """The lines of strings and comments. The first counts only if it spells a handler."""
    lines: set[int] = set()
    for node in source.root.find_all(regex=r"""\A(?:[a-zA-Z@]{0,2}["'`]|/[/*]|#)"""):
        if re.search(r"(?:string|string_literal|comment|text_block)$", node.kind()):
            span = node.range()
            holds_one = re.search(r"catch|except|suppress\(", node.text().partition("\n")[0])
            lines.update(range(span.start.line + (1 if holds_one else 2), span.end.line + 2))
    return lines
