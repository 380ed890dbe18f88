"""Rules on sizes and on names, from a clause that states one."""

import re
from collections.abc import Iterator
from typing import Any

from crewgate.starter.prose.sentences import Sentence

_LIMIT = re.compile(
    r"(?:under|below|max\w*\.?|at most|limit\w*(?: \w+){0,3}|exceed\w*|within|(?:more|less|fewer"
    r"|longer) than|over|up to|length|width|[<≤]=?)(?: is| of| to|:)? ?~?(\d{2,4})\b"
    r"|\b(\d{2,4})[ -]\w+ (?:max|or (?:less|fewer)|limit|line)",
    re.IGNORECASE,
)
_LARGEST_EXAMPLE = 2000
# For each: how a sentence names it, what fits, and a name that does.
_CASES = (
    (r"kebab[- ]case|lowercase with (?:dashes|hyphens)", r"[a-z0-9-]+", "two-words"),
    (r"(?<!upper_)(?<!ing_)snake[_ -]?case|lowercase with underscores", r"[a-z0-9_]+", "two_words"),
    (r"(?<!upper)camel[- ]?case", r"[a-z][a-zA-Z0-9]*", "twoWords"),
    (r"pascal[- ]?case|uppercamelcase", r"[A-Z][a-zA-Z0-9]*", "TwoWords"),
)
_NAMED = r"(?:file|function|method|class|variable|director|folder|type|interface|module)\w*"
_SUBJECTS = rf"(?:all )?{_NAMED}(?: names?| naming)?(?:(?:,| and|, and| ?/) ?{_NAMED}(?: names)?)*"
_OFF_CASE = "Two_words"  # it fits none


def limits(clause: str, sentence: Sentence) -> Iterator[dict[str, Any]]:
    said = clause if _LIMIT.search(clause) else sentence.text if clause in sentence.text else ""
    found = _LIMIT.search(said)
    most = int(found[1] or found[2]) if found else 0
    if not 0 < most <= _LARGEST_EXAMPLE:
        return

    def has(words: str, text: str = said) -> bool:
        return bool(re.search(rf"\b(?:{words})\b", text, re.IGNORECASE))

    in_lines = has(rf"{most}\+?[ -](?:lines?|loc)")
    around = f"{sentence.heading} {sentence.lead} {sentence.text}"
    if in_lines and has("functions?|methods?"):
        check = {"in": "function", "max_lines": most}
        for kinds, (head, tail) in _FUNCTIONS.items():
            yield _rule(kinds, check, *_around(most, f"{head}\n  a()\n{tail}"))
    elif in_lines and has("files?|modules?") and not has(r"\w+\.md|prs?|diffs?", around):
        yield _rule("main", {"max_lines": most}, *_around(most, "a"))
    elif not in_lines and has(r"commit\w*", around) and has("subject|summary|first line|messages?"):
        check = {"in": "subject", "regex": f"^.{{{most + 1}}}"}
        yield _rule("", check, "a" * (most + 1), "a" * most)
    elif not in_lines and has("lines?") and not has(r"commit\w*|markdown|docstrings?", around):
        yield _rule("main", {"regex": f"^.{{{most + 1}}}"}, "a" * (most + 1), "a" * most)


_FUNCTIONS = {
    "py": ("def f():", ""),
    "ts tsx js jsx": ("function f() {", "}"),
    "go": ("package a; func f() {", "}"),
}


def namings(clause: str, sentence: Sentence, suffix: str) -> Iterator[dict[str, Any]]:
    clause = clause.replace("`", "")
    label = sentence.text.partition(": ")[0]
    for words, fitting, name in _CASES:
        found = (
            re.fullmatch(rf"(?:use )?(?:{words}) for ({_SUBJECTS})", clause, re.IGNORECASE)
            or re.fullmatch(
                rf"({_SUBJECTS})(?: (?:must|should))?(?: (?:be|are|use|in))+ (?:{words})",
                clause,
                re.IGNORECASE,
            )
            or (
                re.fullmatch(rf"(?:use )?(?:{words})", clause, re.IGNORECASE)
                and re.fullmatch(rf"({_SUBJECTS})", label, re.IGNORECASE)
            )
        )
        yield from _named(found[1].lower(), fitting, name, suffix) if found else ()


def _named(subjects: str, fitting: str, name: str, suffix: str) -> Iterator[dict[str, Any]]:
    if "file" in subjects:
        # Frameworks give a meaning to the marks around a name, as in [id].tsx and __init__.py.
        check = {"in": "file_name", "require": rf"^[_.\[($+]*{fitting}[_\])]*\.|^index\."}
        yield _rule("main", check, f"{_OFF_CASE}.{suffix}", f"{name}.{suffix}")
    if "function" in subjects or "method" in subjects:
        # A component is a function with a capital, and test frameworks choose some names.
        check = {"in": "function_name", "require": rf"^[_$#]*{fitting}_*$"}
        for kinds, (head, tail) in _FUNCTIONS.items():
            examples = (f"{head} a()\n{tail}".replace("f(", f"{n}(") for n in (_OFF_CASE, name))
            if not kinds.startswith("go"):
                yield _rule(re.sub(r" \wsx", "", kinds), check, *examples) | {"tests": "exclude"}
    if re.search("class|type|interface", subjects):
        check = {"in": "code", "regex": rf"^\s*(?:\w+ )*(?:class|interface) (?!_*{fitting}\b)\w"}
        yield _rule("main", check, f"class {_OFF_CASE} {{}}", f"class {name} {{}}")


def branch_names(sentence: Sentence) -> Iterator[dict[str, Any]]:
    """From a sentence that lists how they start, and gives no mere example."""
    text = sentence.text.lower()
    is_on_names = re.search(r"\bbranch(?:es)?\b.*\b(?:nam|prefix|start)|^branches:", text)
    spans = re.findall(r"`([^`]+)`", sentence.text)
    starts = [found[0] for span in spans if (found := re.match(r"(?!type/|user)[a-z]+/", span))]
    is_open = re.search(r"\b(?:e\.g|etc|like|such as|example|not|never|don't)\b", text)
    if is_on_names and starts and len(starts) == len(spans) and not is_open:
        check = {"in": "branch", "require": f"^(?:{'|'.join(dict.fromkeys(starts))})"}
        yield _rule("", check, "my-work", f"{starts[0]}my-work") | {"applies_to": "agents"}


def _around(most: int, text: str) -> list[object]:
    return [{"text": text, "lines": most + 1}, {"text": text, "lines": most}]


def _rule(kinds: str, check: dict[str, Any], refuses: object, allows: object) -> dict[str, Any]:
    return {"kinds": kinds, "check": check, "refuses": refuses, "allows": allows}
