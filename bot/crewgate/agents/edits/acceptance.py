"""Decides whether a reply's edits may land: all of them, or none."""

import json
import re
import tomllib
from collections import Counter
from dataclasses import replace

import yaml

from crewgate import analysis
from crewgate.agents.edits.staging import BOM, staged
from crewgate.agents.prompt.builder import Prompt
from crewgate.agents.reply.actions import Answer, Edit, Refused, Write
from crewgate.agents.task.assignment import Assignment
from crewgate.agents.task.workspace import Workspace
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


def accepted_changes(
    answer: Answer, prompt: Prompt, assignment: Assignment, workspace: Workspace
) -> dict[str, str | None]:
    """Raises Refused."""
    edits = [_with_full_path(edit, prompt, workspace) for edit in answer.edits]
    reports = [path for path in workspace.own_files if path.startswith(workspace.perimeter.reports)]
    seen_whole = [file.path for file in prompt.shown if file.whole]
    seen_whole += [*workspace.read_whole, *workspace.written_whole]
    changes = staged(edits, workspace, seen_whole + reports)
    # Sending a report or a deliverable again unchanged is not an error.
    owed = [
        *reports,
        *(path for path in assignment.earlier.delivered if _is_owed(path, assignment)),
    ]
    for path in (workspace.writable(edit.path) for edit in edits if isinstance(edit, Write)):
        if path in owed and (workspace.perimeter.is_advisory or _is_owed(path, assignment)):
            changes.setdefault(path, workspace.text(path))
    if not changes and not answer.nothing_to_do and not workspace.pending:
        raise Refused("Your files came back unchanged. Make the change that the task asks for.")
    rewritten = {workspace.writable(edit.path) for edit in edits if isinstance(edit, Write)}
    for path, new in changes.items():
        if new is None:
            continue
        old = workspace.text(path) or ""
        check_file(path, old, new, is_report=path.startswith(workspace.perimeter.reports))
        if path in rewritten:
            _require_nothing_lost(path, old, new, answer, assignment)
    return changes


def _is_owed(path: str, assignment: Assignment) -> bool:
    return assignment.output is not None and assignment.output.path == path


def _with_full_path(edit: Edit, prompt: Prompt, workspace: Workspace) -> Edit:
    """Restores the edit's full path: models often shorten the path of a file they were shown."""
    if edit.path in workspace.files or edit.path in workspace.perimeter:
        return edit
    meant = [file.path for file in prompt.shown if file.path.endswith(f"/{edit.path}")]
    return replace(edit, path=meant[0]) if len(meant) == 1 else edit


def _require_nothing_lost(path: str, old: str, new: str, answer: Answer, job: Assignment) -> None:
    if old.strip() and not new.strip():
        raise Refused(f"{path} came back empty. To remove it, reply DELETE: {path}")
    before, after = definitions(path, old), definitions(path, new)
    # Rework may remove definitions that this task added.
    if path in job.earlier.delivered and before & after:
        return
    explained = set(re.findall(r"\w+", " ".join(answer.assumptions)))
    explained |= _renamed(
        before - after, after - before, "\n".join([job.story, *job.earlier.notices])
    )
    if lost := sorted(before - after - explained):
        raise Refused(
            f"{path} lost {', '.join(lost[:10])}. Keep every definition, or name the ones "
            "that must go in an ASSUMPTION line."
        )


def _renamed(lost: set[str], gained: set[str], asked: str) -> set[str]:
    """The `lost` names that reappear in `gained`, renamed as the text `asked` requests."""
    words = set(re.findall(r"\w{3,}", asked)) if re.search(r"(?i)\bren(?:am|omm)", asked) else ()
    return {
        name
        for name in lost
        for old in words
        if old in name and any(name.replace(old, new) in gained for new in words)
    }


def file_by_file(
    answer: Answer, prompt: Prompt, assignment: Assignment, workspace: Workspace
) -> tuple[dict[str, str | None], dict[str, str]]:
    """The files that are each accepted alone, and why the others are not."""
    changes: dict[str, str | None] = {}
    refusals = {}
    for path in dict.fromkeys(edit.path for edit in answer.edits):
        part = replace(answer, edits=[edit for edit in answer.edits if edit.path == path])
        try:
            changes |= accepted_changes(part, prompt, assignment, workspace)
        except Refused as refusal:
            refusals[path] = str(refusal)
    return changes, refusals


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
