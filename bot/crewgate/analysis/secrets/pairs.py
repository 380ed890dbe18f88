"""A name and its value that are written apart: in XML, Kubernetes, Terraform or a YAML block."""

import re
from collections.abc import Iterator

_NAME = r"(?P<name>[\w.:/-]{3,100}+)"
_VALUE = r"""(?P<value>[^\s"'<>,]{10,4096}+)"""
_NAME_KEY = r"""["']?\b(?:[nN]ame|[kK]ey|ParameterKey)["']? ?[:=] *["']?"""
# The same, starting with a letter, so that a search can skip ahead to it.
_KEYS = "|".join(rf"{key}(?<!\w{key})" for key in ("name", "Name", "key", "Key", "ParameterKey"))
_FIRST_NAME_KEY = rf"""(?:{_KEYS})["']? ?[:=] *["']?"""
_VALUE_KEY = r"""["']?\b(?:[vV]alue|ParameterValue)["']? ?[:=] *(?:[|>][+-]?\s++)?["']?"""
_CONTENT = r"\s{0,200}+(?:<!\[CDATA\[)?(?P<value>[^\s<>\]]{10,4096}+)\s{0,200}+[<\]]"
_YAML_BLOCK = rf"(?m)^[ -]*+(?P<name>[\w.-]{{3,100}}+): [|>][+-]?\s++{_VALUE}$"
# Each with a text that the file must hold.
_LAYOUTS = (
    ("alue", rf"""{_FIRST_NAME_KEY}{_NAME}["']?,?(?: +#.*)?\s{{1,200}}+{_VALUE_KEY}{_VALUE}"""),
    # In a list, the next item's name follows a dash.
    (
        "alue",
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
    (": |", _YAML_BLOCK),
    (": >", _YAML_BLOCK),
)
_NOUNS = ("key", "secret", "token", "pass", "pwd", "credential", "authorization")


def pairs(text: str, lower: str) -> Iterator[re.Match[str]]:
    """Each match has a `name` and a `value`. `lower` is the text in lower case."""
    if any(noun in lower for noun in _NOUNS):
        for hint, layout in _LAYOUTS:
            yield from re.finditer(layout, text) if hint in text else ()
