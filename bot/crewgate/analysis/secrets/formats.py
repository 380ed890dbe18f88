"""Secrets that their own shape gives away, and values of that shape that are none."""

import re
from base64 import urlsafe_b64decode
from collections.abc import Iterator
from urllib.parse import unquote

from crewgate.analysis.secrets.looks import Span, is_made_up, is_random

# The kind, its prefixes and what follows them. A pattern is compiled only once its prefix is seen.
_TOKENS = (
    ("a GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_", r"[A-Za-z0-9]{30,}"),
    ("a GitHub token", "github_pat_", r"\w{40,}"),
    ("a GitLab token", "glpat- glrt- gldt-", r"[\w-]{20,}"),
    ("an AWS access key", "AKIA ASIA", r"[A-Z0-9]{16}(?![A-Za-z0-9])"),
    ("a Google key", "AIza", r"[\w-]{35}(?![\w-])"),
    ("a Google secret", "GOCSPX- ya29.", r"[\w-]{28,}"),
    ("a Slack token", "xoxb- xoxp- xoxa- xoxr- xoxs- xapp-", r"\d[A-Za-z0-9-]{20,}"),
    ("a Slack webhook", "hooks.slack.com/services/", r"T\w+/B\w+/[A-Za-z0-9]{20,}"),
    ("a Discord webhook", "discord.com/api/webhooks/", r"\d+/[\w-]{40,}"),
    ("a Stripe key", "sk_live_ rk_live_ whsec_", r"[A-Za-z0-9]{20,}"),
    ("a model provider's key", "sk-", r"(?:(?:ant|proj|svcacct|admin|or)-[\w-]{32,}|[^\W_]{32,})"),
    ("a model provider's key", "gsk_ xai-", r"[A-Za-z0-9]{48,}"),
    ("a Hugging Face token", "hf_", r"[A-Za-z0-9]{34,}"),
    ("an npm token", "npm_", r"[A-Za-z0-9]{36,}"),
    ("a PyPI token", "pypi-AgE", r"[\w-]{50,}"),
    ("a SendGrid key", "SG.", r"[\w-]{22}\.[\w-]{43}"),
    ("a service token", "dop_v1_ shpat_ shpss_ dckr_pat_ lin_api_ hvs.", r"[\w-]{27,}"),
    ("an age key", "AGE-SECRET-KEY-1", r"[A-Z0-9]{58}"),
    ("a Supabase key", "sb_secret_", r"[\w-]{22,}"),
    ("a Supabase token", "sbp_ sbp_oauth_ sbp_v0_", r"[A-Za-z0-9]{40}"),
)
_SHORTEST_TOKEN = 20
_IN_A_TOKEN = bytes(chr(byte).isalnum() or chr(byte) in "_-./" for byte in range(256))
_PEM_START = r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
# Lines of base64, with whatever a string literal or an indented block puts between them.
_PEM_BREAK = r"""(?:\\[rn]|[\s"'`,#>]|(?<=["'] )\+|(?<=\s)b(?=["']))"""
_PEM = (
    rf"{_PEM_START}(?:{_PEM_BREAK}|[\w-]{{4,12}}: [^\n\\]{{1,80}})*+"
    rf"([A-Za-z0-9+/=]{{40,}}+(?:{_PEM_BREAK}++[A-Za-z0-9+/=]{{16,}}+)*+"
    rf"(?:{_PEM_BREAK}++[A-Za-z0-9+/=]++(?={_PEM_BREAK}*+-----END))?)"
)
_JWT = r"eyJ(?<![\w-]eyJ)[\w-]{10,}+\.(eyJ[\w-]{10,}+)\.[\w-]{20,}"
_SAMPLE_CLAIMS = rb"(?i)john doe|1234567890|example|localhost|\btest|demo"
_URL_PASSWORD = r"://[^\s:/@\"']{0,100}+:([^\s/@\"'${}<>]{8,200}+)@([\w.-]+)"
_SAMPLE_HOST = r"(?:.*\.)?(?:localhost|example(?:\.\w+)?|test|invalid|127\.0\.0\.1)"
_PUBLIC_PREFIXES = (
    *("sb_publishable_", "pk.eyJ", "public-token-"),
    "sb_secret_N7UND0Ug",  # the same on every local Supabase
)
_FIREBASE_FILES = ("google-services.json", "GoogleService-Info.plist")
_FIREBASE_SETTINGS = r"authDomain|messagingSenderId|\.firebaseapp\.com|mobilesdk_app_id"
_BROWSER_KEY = (
    r"(?i)(?:firebase[\w.]{0,20}key|(?:public|vite|react_app)_\w{0,20}maps\w{0,20})\W{1,20}\Z"
    r"|maps\.googleapis\.com/maps/api/js\?\S*\Z|google\.com/maps/embed/\S*\Z"
)
_SEARCH_KEY = (
    r"(?i)(?:search[_-]?only|docsearch|(?:algolia|typesense|meili\w*)[_.-]?search)"
    r"(?<!meilisearch)[_-]?(?:api[_-]?)?key\W{1,20}\Z"
)
_SEARCH_WIDGET = r"(?i)(?:algolia|docsearch)[^}]*\Z"
# Of Jasypt, SOPS, dotenvx, Spring Cloud, Vault's transit engine, Travis and Pulumi.
_CIPHERTEXT = r"""ENC[(\[]|encrypted:|\{cipher\}|vault:v\d+:|\bsecure: *["']?(?:v1:)?"""
_SHORTEST_SEALED_VALUE = 100
_NEARBY = 400  # characters


def formatted(text: str, in_test: bool) -> Iterator[Span]:
    long_words = _long_words(text)
    for kind, prefixes, rest in _TOKENS if long_words else ():
        for prefix in filter(long_words.__contains__, prefixes.split()):
            for match in re.finditer(f"{re.escape(prefix)}({rest})", text, re.ASCII):
                if _starts_a_word(text, match.start()):
                    yield Span(*match.span(), kind, is_made_up(match[1]))
    if "PRIVATE KEY" in text:
        for match in re.finditer(_PEM, text):
            # The first line is mostly a fixed header, with runs of one letter.
            is_fake = len(set(match[1])) < 10
            yield Span(*match.span(1), "a private key", is_fake)
    if ".eyJ" in text:
        for match in re.finditer(_JWT, text, re.ASCII):
            yield Span(*match.span(), "a signed token", _is_sample_jwt(match[1], in_test))
    if "://" in text:
        for match in re.finditer(_URL_PASSWORD, text):
            password, host = unquote(match[1]), match[2]
            is_sample = in_test or re.fullmatch(_SAMPLE_HOST, host)
            is_short = sum(map(str.isalnum, password)) < (20 if is_sample else 8)
            is_fake = is_short or is_made_up(password) or not is_random(password)
            yield Span(*match.span(1), "a password in a URL", is_fake)


def _long_words(text: str) -> str:
    """Found in a copy that has a 1 for each character of a token, which is many times faster."""
    mask = text.encode("ascii", "replace").translate(_IN_A_TOKEN) + b"\0"
    words, end, run = [], 0, b"\1" * _SHORTEST_TOKEN
    while (start := mask.find(run, end)) >= 0:
        end = mask.index(0, start)
        words.append(text[start:end])
    return " ".join(words)


def _starts_a_word(text: str, start: int) -> bool:
    before = text[max(start - 2, 0) : start]
    return not before[-1:].isalnum() or before.startswith("\\")


def _is_sample_jwt(payload: str, in_test: bool) -> bool:
    claims = urlsafe_b64decode(payload[: len(payload) // 4 * 4])
    # Tests sign their own tokens. One that a service issued names its issuer.
    return bool(re.search(_SAMPLE_CLAIMS, claims)) or (in_test and b'"iss"' not in claims)


def is_harmless(path: str, text: str, span: Span) -> bool:
    value = text[span.start : span.end]
    before = text[max(span.start - _NEARBY, 0) : span.start]
    if value.startswith(_PUBLIC_PREFIXES):
        return True
    if value.startswith("AIza"):
        is_api_key = re.search(r"\bapiKey\W{1,20}\Z", before)
        around = before + text[span.end : span.end + _NEARBY]
        is_firebase = is_api_key and re.search(
            _FIREBASE_SETTINGS, _same_object(around, len(before))
        )
        return bool(
            path.endswith(_FIREBASE_FILES) or is_firebase or re.search(_BROWSER_KEY, before)
        )
    if span.kind == "a signed token":
        payload = value.split(".")[1]
        claims = urlsafe_b64decode(payload + "==" if len(payload) % 4 != 1 else payload[:-1])
        return bool(re.search(rb'"role": ?"anon"', claims))
    if span.kind not in ("a key", "a secret", "a password"):
        return False  # a known format is what it is, whatever stands around it
    if _is_search_key(before, text[span.end : span.end + _NEARBY]):
        return True
    if re.match(_CIPHERTEXT, value) or re.search(rf"""(?:{_CIPHERTEXT})\Z""", before):
        return True
    # A sealed value starts with the length of an RSA key.
    is_sealed = value.startswith(("Ag", "AQ")) and len(value) >= _SHORTEST_SEALED_VALUE
    return is_sealed and ("encryptedData" in text or "SealedSecret" in text)


def _is_search_key(before: str, after: str) -> bool:
    """One that only searches, which a site gives to every browser."""
    if re.search(_SEARCH_KEY, before):
        return True
    beside = _same_object(before + after, len(before))
    is_of_a_widget = re.search(_SEARCH_WIDGET, before) and re.search(r"(?i)\bindex_?name", beside)
    return bool(is_of_a_widget and re.search(r"(?i)\bapi_?key\W{1,20}\Z", before))


def _same_object(text: str, position: int) -> str:
    """The text around a position, as far as the nearest braces."""
    return re.split(r"[{}]", text[:position])[-1] + re.split(r"[{}]", text[position:])[0]
