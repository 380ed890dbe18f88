"""Secrets that only their name gives away: a random value in `API_KEY = "..."`."""

import re
from collections.abc import Iterator

from crewgate.analysis.files.languages import is_code, suffix_of
from crewgate.analysis.secrets.looks import Span, is_made_up, is_random
from crewgate.base.lazy import lazy_regex

# Searched in lower case: the end of a name, what binds it, any calls around the value, the value.
_BINDING = lazy_regex(
    r"(?:key|secret|token|pass|pwd|credential|authorization)[\w-]{0,40}+"
    r"""(?P<binder>["'`]?\]?[ \t]{0,40}+(?::[ \w\[\]|.]{1,40}=|:=|=>|[=:]=?|(?<=["']),))"""
    r"""(?:\s{0,80}+(?:[\w.]{0,40}+\(|new |process\.env\.\w+ (?:\|\||\?\?))){0,3}\s{0,80}+"""
    r"""(?P<quote>[bru]{0,2}["'`]{1,3})?(?:(?:bearer|basic|token) )?"""
    r"""(?P<value>(?(quote)[^\s"'`]{10,4096}+(?=["'`])|[\w+/=.~!@#%^*-]{10,4096}+(?![(\[])))"""
)
_NAME_START = lazy_regex(r"[\w-]*\Z")
_NAME_WORD = lazy_regex(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_NOUN = lazy_regex(
    r"(?P<stem>\w*?)(?P<noun>key|secret|token|pass(?:word|wd|phrase)?|pwd|credential|authorization)"
    r"s?(?: (?:hex|b|base|bytes|str|string|value|raw|prod|production|live|dev|old|new|v))*"
)
_SECRET_USE = lazy_regex(
    r"api|secret|priv|master|sign|crypt|access|auth|aes|hmac|jwt|fernet|cipher|client|account"
    r"|refresh|admin|deploy|bot|service|webhook"
)
_PUBLISHED = lazy_regex(r"\b(?:pub|public|publishable|site)(?:\b|key)")
_LOOK_UP = lazy_regex(r"(?i)(?:env|get\w*|lookup\w*|\.var|fetch)\(\s*[bru]{0,2}[\"'`]\Z")
_DIGEST = lazy_regex(r"[0-9a-f]{32}|[0-9a-f]{40}|[0-9a-f]{64}")
_FINGERPRINT = lazy_regex(r"[0-9A-F]{40}")
_NOT_A_VALUE = lazy_regex(
    r"[$%]\{|\{\{|\{\w*\}|%[sd(]|^[$<]|://|^\.{0,2}/[a-z]+/|\.[a-z]{2,5}$|^(?:sha\d+|md5)[-:=$]"
    r"|^(?:pbkdf2|argon2|bcrypt|scrypt)|^(?:pk_|sk_test_|phc_|eyJ|ENC\[|AAAA)|^0x\w{40}$"
    r"|^\d{4}-\d\d-\d\d|\\[dws]|\[\w-\w|[^ -~]|^[A-Z][A-Z\d]*(?:_[A-Z\d]+)+$"
)
_ENCODED = lazy_regex(r"[\w+/=.~-]+|(?:\\x\w\w|[^\\])*\\x\w\w.*")
_PROSE = ("md", "mdx", "rst", "txt", "adoc", "html")
_NAME = r"(?P<name>[\w.:/-]{3,100}+)"
_VALUE = r"""(?P<value>[^\s"'<>,]{10,4096}+)"""
_NAME_KEY = r"""["']?\b(?:[nN]ame|[kK]ey|ParameterKey)["']? ?[:=] *["']?"""
# The same, starting with a letter, so that a search can skip ahead to it.
_KEYS = "|".join(rf"{key}(?<!\w{key})" for key in ("name", "Name", "key", "Key", "ParameterKey"))
_FIRST_NAME_KEY = rf"""(?:{_KEYS})["']? ?[:=] *["']?"""
_VALUE_KEY = r"""["']?\b(?:[vV]alue|ParameterValue)["']? ?[:=] *(?:[|>][+-]?\s++)?["']?"""
_CONTENT = r"\s{0,200}+(?:<!\[CDATA\[)?(?P<value>[^\s<>\]]{10,4096}+)\s{0,200}+[<\]]"
_YAML_BLOCK = rf"(?m)^[ -]*+(?P<name>[\w.-]{{3,100}}+): [|>][+-]?\s++{_VALUE}$"
_A_VALUE = r"""alue["']? ?[:=] *(?:[|>][+-]?\s++)?["']?(?:[^\s"'<>,\d]*+\d|[^\s"'<>,.(]{24})"""
# Each with a pattern that is quick to search for, and that the file must hold.
_LAYOUTS = (
    (_A_VALUE, rf"""{_FIRST_NAME_KEY}{_NAME}["']?,?(?: +#.*)?\s{{1,200}}+{_VALUE_KEY}{_VALUE}"""),
    # In a list, the next item's name follows a dash.
    (
        _A_VALUE,
        rf"""(?:- |\{{\s{{0,200}}+){_VALUE_KEY}{_VALUE}["']?,?\s{{1,200}}+{_NAME_KEY}{_NAME}""",
    ),
    ("</", rf"<{_NAME}(?: [^<>]{{0,200}}+)?>{_CONTENT}"),
    (
        "</",
        rf"""\b(?:name|key)=["']{_NAME}["'][^<>]{{0,200}}+>(?:\s{{0,200}}+<value>)?{_CONTENT}""",
    ),
    ("</", rf"(?:name|key)>{_NAME}</[\w-]+>\s{{0,200}}+<(?:[\w-]*value|string)>{_CONTENT}"),
    (":value", rf""":name=["']{_NAME}["']\s{{1,200}}+\w+:value=["']{_VALUE}"""),
    ("variable", rf'variable "{_NAME}" \{{[^{{}}]{{0,500}}?\bdefault *= *"{_VALUE}'),
    (": [|>]", _YAML_BLOCK),
)
_NOUNS = ("key", "secret", "token", "pass", "pwd", "credential", "authorization")


def named(path: str, text: str, in_test: bool) -> Iterator[Span]:
    needs_quotes = is_code(path) and suffix_of(path) not in ("sh", "bash", "zsh")
    shows_samples = in_test or suffix_of(path) in _PROSE
    # Unlike str.lower, this keeps every character in its place.
    lower = text.encode("ascii", "replace").lower().decode()
    for match in _BINDING.finditer(lower):
        if not match["quote"] and (needs_quotes or match["binder"].endswith(",")):
            continue
        value = text[match.start("value") : match.end("value")]
        if not _is_generated(value):
            continue
        if _is_looked_up(text, match.start("value"), value):
            continue
        start = _NAME_START.search(text, max(match.start() - 60, 0), match.start())
        name = text[(start or match).start() : match.start("binder")]
        if kind := _kind(name, value, shows_samples):
            yield Span(*match.span("value"), kind)
    for match in pairs(text, lower):
        name, value = match["name"], match["value"]
        # A bare <key> holds the name of an entry.
        is_named = name.lower() != "key" and _is_generated(value)
        if is_named and (kind := _kind(name, value, shows_samples)):
            yield Span(*match.span("value"), kind)


def _is_looked_up(text: str, start: int, value: str) -> bool:
    """As the name of a setting is, in `getenv("neo4j_s3_api_key")`."""
    is_a_name = re.fullmatch(r"[A-Za-z]\w*(?:[_.-][A-Za-z\d]{1,12})+", value)
    return bool(is_a_name and _LOOK_UP.search(text, max(start - 60, 0), start))


def _is_generated(value: str) -> bool:
    return is_random(value) and not (_NOT_A_VALUE.search(value) or is_made_up(value))


def _kind(name: str, value: str, shows_samples: bool) -> str | None:
    """The vaguer the name, the more it takes."""
    words = " ".join(_NAME_WORD.findall(name)).lower()
    starts = [0, *(space.end() for space in re.finditer(" ", words))]
    ending = next(filter(None, (_NOUN.fullmatch(words, start) for start in starts)), None)
    if not ending or "test" in value.lower() or (shows_samples and is_made_up(f"{words}.{value}")):
        return None
    noun = ending["noun"]
    if noun in ("key", "token") and _PUBLISHED.search(words):
        return None
    if noun.startswith("p"):
        if noun == "pass" and (ending["stem"] or not name.isupper()):
            return None
        return "a password" if len(value) >= (24 if shows_samples else 10) else None
    is_plain = noun == "secret" or _SECRET_USE.search(words[: ending.start("noun")])
    if shows_samples and not is_plain:
        return None
    if not (_ENCODED.fullmatch(value) or "secret" in words):
        return None
    is_vague = noun == "key" and not is_plain
    if is_vague and (ending["stem"] or re.search(r"[.-].*[.-]", value)):
        return None  # a "monkey", or the key of a record
    is_derived = _DIGEST.fullmatch(value) and not name.isupper() and ending.start() > 0
    if is_vague and (is_derived or _FINGERPRINT.fullmatch(value)):
        return None  # what a record or a public key is known by
    shortest = 32 if is_vague or shows_samples else 16
    return f"a {'key' if noun == 'key' else 'secret'}" if len(value) >= shortest else None


def pairs(text: str, lower: str) -> Iterator[re.Match[str]]:
    """Each match has a `name` and a `value`. `lower` is the text in lower case."""
    if any(noun in lower for noun in _NOUNS):
        for hint, layout in _LAYOUTS:
            yield from re.finditer(layout, text) if re.search(hint, text) else ()
