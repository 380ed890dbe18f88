"""Quick checks of an edited file, which save a round of rework. The judge repeats them."""

import json
import re
import tomllib
from collections import Counter

import yaml

from crewgate import analysis
from crewgate.agents.edits.staging import BOM
from crewgate.agents.reply.actions import Refused
from crewgate.analysis.files.roles import is_page
from crewgate.analysis.python.interpreter import parsed
from crewgate.base.text import one_line

_COMMENT = r"(?:#|//|/\*|\{/\*|<!--|--|;)"
_DOTS = r"(?:\.\.\.|…)"
_OLD_CODE = r"(?:code|file|class|functions?|methods?|implementation|content|imports|tests|entries)"
_LEFT_OUT = (
    rf"(?:the )?(?:rest|remainder) of (?:the |your )?(?:\w+ )?{_OLD_CODE}",
    rf"(?:keep )?(?:your )?(?:existing|previous|other|remaining|original) (?:\w+ )?{_OLD_CODE}"
    r"(?: (?:goes |go |remains? |stays? )?(?:here|unchanged|the same|as before|omitted))?",
    r"(?:code )?(?:unchanged|same as before|omitted for brevity)",
    r"lines \d+-\d+ not shown",
)
_ELISION = re.compile(
    rf"(?:{_COMMENT}|{_DOTS}|\[|\()\W*(?:{'|'.join(_LEFT_OUT)})"
    r"(?: (?:is |are |remains? |stays? )?(?:here|unchanged|the same|as before))?\W*"
    rf"|{_COMMENT}\s*{_DOTS}\s*(?:\(.*\)|.*{_DOTS})?\s*(?:\*/\}}?|-->)?",
    re.IGNORECASE,
)
_DIFF_HUNK = re.compile(r"^@@ -\d+(?:,\d+)? \+\d+(?:,\d+)? @@", re.MULTILINE)
_MARKER = re.compile(r"^(?:<{7} SEARCH|>{7} REPLACE)", re.MULTILINE)
_DEFINITION = re.compile(
    r"^(?: {4})?(?:export |pub |async |default )*"
    r"(?:def|class|function|func|fn|interface) +([^\W_]\w*)",
    re.MULTILINE,
)
_MAX_ELISION_LENGTH = 200


def check_file(path: str, old: str, new: str, is_report: bool) -> None:
    """Raises Refused for a fault that `new` has and `old` did not."""
    if re.search(r"[\0\ud800-\udfff]", new):
        raise Refused(f"{path} holds characters that are not text.")
    if is_report:  # a report may quote incomplete code
        return
    is_code = analysis.is_code(path)
    added = Counter(map(str.strip, new.split("\n"))) - Counter(map(str.strip, old.split("\n")))
    # A page's examples may leave code out. One that does not shrink has lost nothing of its own.
    may_have_dots = is_page(path) and 0 < len(old) <= len(new)
    for line in (each for each in added if not (may_have_dots and not re.search(r"\w", each))):
        is_heading = not is_code and re.fullmatch(r"#+ [\w ]+", line)
        if len(line) < _MAX_ELISION_LENGTH and not is_heading and _ELISION.fullmatch(line):
            raise Refused(
                f"{path} leaves something out: '{one_line(line)}'. "
                "Write every line, or use SEARCH/REPLACE blocks."
            )
    if not path.endswith((".diff", ".patch", ".md", ".rst")):
        for pattern, what in ((_DIFF_HUNK, "a diff"), (_MARKER, "a broken SEARCH/REPLACE block")):
            if pattern.search(new) and not pattern.search(old):
                raise Refused(f"You sent {what} for {path}. Send the whole file.")
    if (fault := _syntax_fault(path, new)) and not (old and _syntax_fault(path, old)):
        raise Refused(f"{path} does not parse: {one_line(fault, 200)}.")


def definitions(path: str, text: str) -> set[str]:
    """The public functions, classes and methods, by name."""
    return set(_DEFINITION.findall(text)) if analysis.is_code(path) else set()


def _syntax_fault(path: str, text: str) -> str | None:
    text = text.removeprefix(BOM)
    try:
        if path.endswith(".toml"):
            tomllib.loads(text)
        elif path.endswith(".json"):
            json.loads(text)
        elif path.endswith((".yaml", ".yml")) and "{{" not in text:
            list(yaml.parse(text, Loader=yaml.SafeLoader))
        elif analysis.language_of(path) == "python":
            return _python_fault(path, text)
    except (ValueError, RecursionError, yaml.YAMLError) as error:
        return str(error)
    return None


def _python_fault(path: str, text: str) -> str | None:
    try:
        parsed(text)
    except SyntaxError as error:
        try:  # ask ast-grep too: the project may use newer Python syntax than ours
            _ = analysis.Source(path, text.encode()).root
        except analysis.Unreadable:
            return f"line {error.lineno}: {error.msg}"
        if isinstance(error, IndentationError):  # ast-grep's grammar accepts bad indentation
            return f"line {error.lineno}: {error.msg}"
    return None
