"""Reads a reply: files, edits, and lines such as ASSUMPTION."""

import re
from collections.abc import Collection, Iterator, Sequence

from crewgate.agents.reply.actions import (
    Answer,
    Delete,
    Edit,
    Refused,
    Replace,
    Write,
    add_call,
    calls_in,
)
from crewgate.agents.reply.fences import (
    REPLACE,
    SEARCH,
    Block,
    diff_edits,
    fenced,
    is_diff,
    path_in,
    path_introduced_by,
    split,
)
from crewgate.base.text import one_line
from crewgate.llm.model import Reply, ToolCall
from crewgate.records.dossier import Position
from crewgate.records.plan import Claim

# Matched only at the start, since a later <think> may be part of a file.
_THINKING = re.compile(r"\A\s*<think>.*?(?:</think>|\Z)|\A[^`]*?^</think>", re.DOTALL | re.M)
_DIRECTIVE = re.compile(
    r"[\s*`#-]*(?:(ASSUMPTION|QUESTION|DIAGNOSIS|READ|SEARCH|GREP|RUN|DELETE|PROOF|MISSING|NEED)\**:"
    r"|(NOTHING TO DO\b|DONE(?=\W*$))\**[:.]?)\**(.*)"
)
# In a report, these are prose: DELETE may be HTTP or SQL.
_REPORTED = re.compile(r"\W*(?:DELETE|DIAGNOSIS|PROOF|MISSING|NEED)")
_CLAIM = re.compile(
    r"(?:criterion\W*)?#?(\d{1,4})\b[.:,)]*\s*(?:[-\u2013\u2014] )?(.*)", re.IGNORECASE
)
_NEED = re.compile(r"[`*]*(\w[\w.-]*)[`*:,]*\s+(.+)")
_LOOKUP = re.compile(r"\W*(?:SEARCH|GREP|RUN)\b")
_FILE = re.compile(r"\S+\.\w+\W*")
_DIVIDER = re.compile(r"\s*={7}\s*")
_CALL_START = re.compile(r'\{\s*"name"\s*:\s*"(\w+)"\s*(?:\}|,\s*"(?:arguments|parameters)")')
_TRANSCRIPTS = ("bash", "sh", "shell", "console", "output")
_MAX_REMARK = 2000
_WORDS = 4  # enough to tell a sentence from a path or an ASSUMPTION line
_NEGATIONS = frozenset(
    ["no", "none", "nothing", "not", "na", "nil", "null", "nope", "aucun", "aucune", "rien"]
)
_FILLER_WORDS = """
    i we there is are was were have has had do does any a an the this that at for from to of in on
    so as my me our it time moment point stage now far yet here currently present right further
    other more additional open outstanding remaining specific particular really else question
    questions assumption assumptions clarification clarifications concerns ask asked add raise made
    make need needs needed required necessary applicable remain remains human input decision task
    story change pour le l instant
"""
_FILLER = _NEGATIONS | frozenset(_FILLER_WORDS.split())
_CLAUSE_END = re.compile(r"[.,;:!(\u2013\u2014]| - | (?:as|since|because) ")
_ASKS = re.compile(
    r"\b(?:but|however|except|although|though|unless|apart|besides|other than|only|should|shall"
    r"|which|whether|please|confirm|decide|choose|must|unclear|unsure|assum\w+|if|or|mais|sauf)\b"
)
# The prompt's own placeholders, which a model may copy.
_ECHO = re.compile(r"<.*>|(?:and )?what (?:only a human can decide|you took for granted)[^?]*")


def without_thinking(text: str) -> str:
    return _THINKING.sub("", text.replace("\r\n", "\n"), count=1)


def read_reply(reply: Reply, known: Collection[str], focus: str | None) -> Answer:
    """Parses a reply. A block that names no file applies to `focus`. Raises Refused."""
    answer, prose, unnamed = Answer(), [], []
    for part in _parts(reply, known):
        if isinstance(part, str):
            if not _add_directive(answer, part):
                prose.append(part)
            continue
        if not part.closed:
            raise Refused("A fence or a SEARCH/REPLACE block is never closed.")
        path, lines = _addressed(part, known)
        if answer.runs[-1:] == [""] and _is_script(part):
            answer.runs[-1] = "\n".join(part.lines)
        elif _holds_edits(lines):
            previous = answer.edits[-1].path if answer.edits else focus
            answer.edits.extend(_replacements(lines, path or previous, known))
        elif is_diff(lines) and not (path or "").endswith((".diff", ".patch")):
            answer.edits.extend(diff_edits(lines, path or focus, known))
        elif path:
            answer.edits.append(Write(path, _text(lines)))
        elif calls := list(calls_in(_text(lines))):
            for call in calls:
                add_call(answer, call)
        elif _is_only_directives(lines):
            for line in lines:
                _add_directive(answer, line)
        elif part.info.lower() not in _TRANSCRIPTS:
            unnamed.append(lines)
    answer.prose = "\n".join(line for line in prose if not path_in(line, known)).strip()
    for call in (*reply.tool_calls, *calls_in(answer.prose)):
        add_call(answer, call)
    if unnamed and not (answer.edits or answer.reads or answer.searches or answer.nothing_to_do):
        if focus is None and (answer.runs or answer.is_done):
            return answer
        if focus is None:
            raise Refused("A fence has no path. Put the file's path alone on the line before it.")
        # Later unnamed blocks are usage examples.
        answer.edits.append(Write(focus, _text(unnamed[0])))
    return answer


def read_report(reply: Reply, known: Collection[str], path: str) -> Answer:
    """An advisory agent's reply is its report, quoted code included, unless it sends files."""
    parts = _parts(reply, known)
    blocks = [part for part in parts if isinstance(part, Block)]
    folder = path.rpartition("/")[0]
    text = without_thinking(reply.text)
    says_more = any(
        isinstance(part, str) and part.strip() and not path_in(part, known) for part in parts
    )
    sends_report = any((_addressed(block, known)[0] or "").startswith(folder) for block in blocks)
    if sends_report or not says_more or reply.tool_calls or _is_only_calls(text):
        return read_reply(reply, known, focus=path)
    answer, body = Answer(), []
    # Inside a report of some length, a line that starts with RUN or SEARCH is one of its findings.
    said = [at for at, each in enumerate(parts) if _is_said(each)]
    for at, part in enumerate(parts):
        is_inside = len(said) > 1 and at < said[-1]
        if isinstance(part, Block) and answer.runs[-1:] == [""] and _is_script(part):
            answer.runs[-1] = "\n".join(part.lines)
        elif isinstance(part, Block):
            body.append(fenced(_text(part.lines), part.info))
        elif (
            _REPORTED.match(part)
            or (is_inside and _LOOKUP.match(part))
            or not _add_directive(answer, part)
        ):
            body.append(part)
    answer.prose = "\n".join(body).strip()
    if answer.prose and not answer.looks_up:
        answer.edits.append(Write(path, answer.prose + "\n"))
    return answer


def read_calls(
    reply: Reply, known: Collection[str], names: Collection[str]
) -> tuple[list[ToolCall], Answer]:
    """The reply's tool calls, native or written as JSON, and its other remarks. Raises Refused.

    JSON inside a named file is that file's content, not a call.
    """
    beside, free = Answer(), []
    for part in _parts(reply, known):
        if isinstance(part, str):
            if not _add_directive(beside, part):
                free.append(part)
        elif (
            (path := _addressed(part, known)[0]) or _holds_edits(part.lines) or is_diff(part.lines)
        ):
            beside.edits.append(Write(path or "", _text(part.lines)))
        else:
            free += part.lines
    text = "\n".join(free)
    calls = list(reply.tool_calls) or [call for call in calls_in(text) if call.name in names]
    if not calls and any(name in names for name in _CALL_START.findall(text)):
        raise Refused('A tool call is valid JSON, with "name" and with "arguments", an object.')
    return calls, beside


def _parts(reply: Reply, known: Collection[str]) -> list[str | Block]:
    return list(split(without_thinking(reply.text), known))


def _is_script(block: Block) -> bool:
    """Whether it stands below a line RUN: that holds no command."""
    return block.heading.strip("*`: \t") == "RUN"


def _is_said(part: str | Block) -> bool:
    if isinstance(part, Block):
        return not _is_script(part)
    return bool(part.strip()) and not _DIRECTIVE.fullmatch(part)


def read_remarks(text: str) -> Answer:
    """The lines such as ASSUMPTION in a program's output, where all else is its own business."""
    answer = Answer()
    for line in text.split("\n"):
        if line.startswith(("ASSUMPTION:", "QUESTION:", "PROOF:", "MISSING:", "NEED:")):
            _add_directive(answer, line)
    return answer


def _is_only_calls(text: str) -> bool:
    return text.lstrip().startswith(("{", "[", "<")) and any(calls_in(text))


def _is_only_directives(lines: Sequence[str]) -> bool:
    return all(_DIRECTIVE.fullmatch(line) for line in lines if line.strip())


def _add_directive(answer: Answer, line: str) -> bool:
    match = _DIRECTIVE.fullmatch(line)
    if match is None:
        return False
    word, rest = match[1] or match[2], match[3].strip()
    if word == "NOTHING TO DO":
        answer.nothing_to_do = one_line(rest, _MAX_REMARK) or "no reason given"
    elif word == "DONE":
        answer.is_done = True
    elif word in ("PROOF", "MISSING"):
        if not (claim := _CLAIM.fullmatch(rest)):
            return False
        said = one_line(claim[2], _MAX_REMARK)
        about = {"proof": _unquoted(said)} if word == "PROOF" else {"omission": said or "not done"}
        answer.claims.append(Claim(criterion=int(claim[1]), **about))
    elif word in ("SEARCH", "GREP"):
        if not rest:  # the heading of a block
            return False
        answer.searches.append(_unquoted(rest))
    elif word == "RUN" and not rest:
        answer.runs.append("")
    elif says_nothing(rest) and not (word in ("READ", "DELETE") and _FILE.fullmatch(rest)):
        pass
    elif word == "RUN":
        answer.runs.append(rest.strip("` ") if rest.startswith("`") else rest)
    elif word == "NEED":
        if not (need := _NEED.fullmatch(rest)):
            return False
        answer.needs.append(Position(agent=need[1], text=one_line(need[2], _MAX_REMARK)))
    elif word == "READ":
        answer.reads.append(rest.strip("`\"' "))
    elif word == "DELETE":
        answer.edits.append(Delete(rest.strip("`\"' ")))
    elif word == "DIAGNOSIS":
        answer.diagnosis = one_line(f"{answer.diagnosis} {rest}", _MAX_REMARK)
    else:
        remarks = answer.questions if word == "QUESTION" else answer.assumptions
        remarks.append(one_line(rest, _MAX_REMARK))
    return True


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 2 and text[0] == text[-1] and text[0] in "`\"'" else text


def _addressed(block: Block, known: Collection[str]) -> tuple[str | None, Sequence[str]]:
    """The file that a block is for, and its content."""
    if path := path_in(block.heading, known):
        return path, block.lines
    if path := path_in(re.split(r"[ :=]", block.info)[-1], known):
        return path, block.lines
    first = block.lines[0] if block.lines else ""
    path = None if first.startswith("#!") else path_in(first, known)
    if path and (path in known or "/" in path):
        return path, block.lines[1:]
    is_file = block.info.lower() not in _TRANSCRIPTS and not _DIRECTIVE.fullmatch(block.heading)
    return (path_introduced_by(block.heading, known) if is_file else None), block.lines


def _holds_edits(lines: Sequence[str]) -> bool:
    opening = [line for line in lines if line.strip()][:2]
    return any(SEARCH.fullmatch(line) for line in opening)


def _replacements(lines: Sequence[str], path: str | None, known: Collection[str]) -> Iterator[Edit]:
    section: list[str] | None = None
    for line in lines:
        if section is None:
            if SEARCH.fullmatch(line):
                section = []
            else:
                path = path_in(line, known) or path
        elif REPLACE.fullmatch(line):
            dividers = [at for at, inner in enumerate(section) if _DIVIDER.fullmatch(inner)]
            if len(dividers) != 1:
                raise Refused("A SEARCH/REPLACE block needs exactly one line of seven '='.")
            if path is None:
                raise Refused("A SEARCH/REPLACE block has no path on the line before it.")
            yield Replace(path, _text(section[: dividers[0]]), _text(section[dividers[0] + 1 :]))
            section = None
        else:
            section.append(line)
    if section is not None:
        raise Refused("A SEARCH/REPLACE block is never closed.")


def _text(lines: Sequence[str]) -> str:
    return "".join(f"{line}\n" for line in lines) if any(lines) else ""


def without_trailing_prose(text: str, path: str, known: Collection[str]) -> str | None:
    """The partial reply without its last line, if that line is prose after the whole of `path`."""
    body, _, line = text.rpartition("\n")
    if len(line.split()) < _WORDS or body.count("```") < 2 or body.count('"""') % 2:
        return None
    try:
        before, now = (read_reply(Reply(each), known, path) for each in (body, text))
    except Refused:  # a fence is still open
        return None
    is_written = any(isinstance(edit, Write) and edit.path == path for edit in before.edits)
    return body if is_written and now.prose != before.prose else None


def says_nothing(text: str) -> bool:
    """False when in doubt, since a lost question costs more than a needless one."""
    text = re.sub(r"\bn[/.]a\b", "na", text.strip().lower()).replace("n't", " not")
    if _ECHO.fullmatch(text) or not re.search(r"\w", text):
        return True
    first, *rest = _CLAUSE_END.split(re.sub(r"^\W+", "", text), maxsplit=1)
    words = set(re.findall(r"\w+", first))
    if "?" in text or not words <= _FILLER or words.isdisjoint(_NEGATIONS):
        return False
    return not _ASKS.search("".join(rest))
