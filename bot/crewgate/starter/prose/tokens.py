"""A rule that forbids a piece of code that a sentence quotes."""

import re
from typing import Any

_IMPORTS = {
    "py": "import {}",
    "go": 'package a\nimport "{}"',
    "rs": "use {};",
    **dict.fromkeys(("java", "kt"), "import {};"),
    **dict.fromkeys(("ts", "tsx", "js", "jsx"), "import a from '{}';"),
}
_IN_COMMENTS = re.compile(r"# |//|/\*|@ts-|noqa|nolint|\w+[-:] ?(?:disable|ignore)")
_KEYWORDS = r"(?:as|async|await|class|def|except|export|from|import|let|new|raise|throw|type|use)"
# A flag, or a program with arguments, is something to run: no file shows that it was.
_COMMAND = re.compile(rf"-|\.?/|(?!{_KEYWORDS} )[a-z][\w/-]* [\w./<-]|(?:pip|git|npx|sudo)$")
_NO_CODE = re.compile(r"^(?:camel|Pascal|snake_|kebab-)[cC]ase$|/.*\.\w{1,4}$|\w/$")
_PIECES = re.compile(r"\((?:\.\.\.|…)?\)$|\.\.\.|…|(?<=[\w.:-])\*|\s+|['\"]|.")
_SHORT_NAME = 3  # letters: `ws.send()` is likelier a variable than the package
_MODULE = re.compile(r"[\w@][\w@./:*-]*")


def ban_on(token: str, clause: str, wanted: str, suffixes: list[str]) -> list[dict[str, Any]]:
    """`wanted` is what the sentence asks for in its place, if anything."""
    if _COMMAND.match(token) or _NO_CODE.search(token) or not re.search(r"[A-Za-z]\w", token):
        return []
    if re.fullmatch(r"\.\w+", token) and re.fullmatch(r"[\w.-]*\.\w+", wanted):
        return []  # the suffixes of two files
    is_module = re.search(r"\b(?:import|importing|library|package|module|crate)\b", clause, re.I)
    importable = [suffix for suffix in suffixes if suffix in _IMPORTS]
    if is_module and importable and _MODULE.fullmatch(token) and token.islower():
        line = _IMPORTS[importable[0]]
        kinds = " ".join(suffix for suffix in importable if _IMPORTS[suffix] == line)
        refused, allowed = (line.format(name) for name in (token.replace("*", "a"), "other"))
        check: dict[str, Any] = {"imports": [token]}
        return [{"kinds": kinds, "check": check, "refuses": refused, "allows": allowed}]
    refused = re.sub(r"\.\.\.|…|(?<=[\w.:-])\*", "a", token)
    if _IN_COMMENTS.match(token):
        check = {"regex": _expression(token)}
    elif re.search(r"\w[-/]\w|['\"]", token):
        check = {"in": "code_and_strings", "regex": _expression(token)}
    elif token.isalpha() and token.islower():
        # It may be a package, and a variable of that name is no use of it.
        follows = "[(!]" if len(token) <= _SHORT_NAME else r"(?:[.(!<]| ?\{)"
        imports = rf'\b(?:import|from|require|use)\W+{token}\b(?!-)|^\t"{token}"$'
        uses = rf"(?<![\w.$]){token}{follows}|{imports}"
        check, refused = {"in": "code_and_strings", "regex": uses}, f"{token}(a)"
    else:
        check = {"in": "code", "regex": _expression(token)}
    return [{"kinds": "code", "check": check, "refuses": refused, "allows": wanted or "other(a)"}]


def _expression(token: str) -> str:
    start, end = (r"(?<![\w-])", r"(?![\w-])") if "-" in token else (r"\b", r"\b")
    start, end = start if re.match(r"\w", token) else "", end if re.search(r"\w$", token) else ""
    return start + "".join(map(_piece, _PIECES.findall(token))) + end


def _piece(text: str) -> str:
    if text.startswith("(") and text != "(":
        return r"\s*\("
    special = {"...": ".*", "…": ".*", "*": r"\w*", "'": "['\"]", '"': "['\"]"}
    plain = text if text in "-#" else re.escape(text)
    return r"\s*" if text.isspace() else special.get(text, plain)
