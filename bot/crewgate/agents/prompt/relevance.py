"""Which files and functions a text is about. Where it names none, the model may pick."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from pydantic import BaseModel

from crewgate.agents.reply.actions import Refused
from crewgate.agents.task.asking import NoAnswer, ask_structured, render
from crewgate.agents.task.conversation import Conversation
from crewgate.agents.task.workspace import Workspace
from crewgate.analysis import is_code
from crewgate.analysis.code.symbols import Symbol, symbols_in
from crewgate.llm.model import Message

_MAX_TERMS = 80
_MAX_FILES_READ = 3000
_PATH_WEIGHT = 3
_ENDING = re.compile(r"(?<=\w{4})(?:ing|ed|s)$")  # removed, since terms match as substrings
_COMMON_WORDS = """
    the and for that this with from should must when then not are has have any all can its want
    into only each story file files add new use given will does les des une pour dans que qui est
"""
_COMMON = frozenset(_COMMON_WORDS.split())
_NAME = r"(?<![\w$])[A-Za-z_$][\w$]{0,99}"
_AS_CODE = re.compile(
    rf"({_NAME})(?:\(|`)|, in ({_NAME})|(?:\w\.|::)({_NAME})|\b(\w{{0,99}}(?:_|[a-z][A-Z])\w+)"
)
_MOST_FILES_PARSED = 40
_MOST_CANDIDATES = 80
_MOST_CHOSEN = 4


def terms_of(text: str) -> list[str]:
    """The search terms in `text`: its words, and each identifier both whole and split."""
    words = re.findall(r"\w{3,}", text)
    parts = [part for word in words for part in re.findall(r"[A-Z]?[a-z]{3,}", word)]
    terms = (term.lower() for term in (*words, *parts) if term.lower() not in _COMMON)
    return list(dict.fromkeys(_ENDING.sub("", term) for term in terms))[:_MAX_TERMS]


def named_in(text: str, files: Collection[str]) -> list[str]:
    """Files named by their path, by a longer path as tracebacks give, or by a unique ending."""
    by_name = defaultdict(list)
    for path in files:
        by_name[path.rpartition("/")[2]].append(path)
    found = []
    for word in dict.fromkeys(word.rstrip(".") for word in re.findall(r"[\w./@+-]+", text)):
        namesakes = by_name.get(word.rpartition("/")[2], [])
        if whole := [path for path in namesakes if f"/{word}".endswith(f"/{path}")]:
            found.append(max(whole, key=len))
        elif "." in word:
            endings = [path for path in namesakes if path.endswith(f"/{word}")]
            found += endings if len(endings) == 1 else []
    found += sorted(path for path in files if " " in path and path in text)
    return list(dict.fromkeys(found))


def scores(paths: Sequence[str], terms: Sequence[str], workspace: Workspace) -> dict[str, float]:
    """Scores the files, best first. A rare term counts for more, as does one in the path."""
    in_path = {path: {term for term in terms if term in path.lower()} for path in paths}
    weights: dict[str, dict[str, float]] = defaultdict(dict)
    for path in sorted(paths, key=lambda path: -len(in_path[path]))[:_MAX_FILES_READ]:
        text = (workspace.text(path) or "").lower()
        damping = 1.2 * (0.5 + len(text) / 40_000)  # long files match many terms by chance
        for term in terms:
            if (count := text.count(term)) or term in in_path[path]:
                bonus = _PATH_WEIGHT if term in in_path[path] else 0
                weights[term][path] = count / (count + damping) + bonus
    total = dict.fromkeys(paths, 0.0)
    for found in weights.values():
        rarity = math.log(1 + len(paths) / len(found))
        for path, weight in found.items():
            total[path] += rarity * weight
    return dict(sorted(total.items(), key=lambda item: -item[1]))


def names_as_code(text: str) -> list[str]:
    """The names that `text` writes as code: called, quoted, dotted, or not a plain word."""
    found = (name for match in _AS_CODE.findall(text) for name in match if name)
    return list(dict.fromkeys(found))


def definitions_of(
    names: Collection[str], paths: Iterable[str], workspace: Workspace
) -> Iterator[Symbol]:
    """The definitions whose unqualified name is in `names`. Only likely files are parsed."""
    if not names:
        return
    either = "|".join(map(re.escape, names))
    declared = re.compile(
        rf"\b(?:def|class|function\*?|const|let|var|interface|type|enum) +(?:{either})\b"
        rf"|^(?:{either})\b *[:=]|^[ \t]+(?:\w+ )*(?:{either})\b *[(<=].*(?:\{{|=>|\()\r?$",
        re.MULTILINE,
    )
    left = _MOST_FILES_PARSED
    for path in filter(is_code, paths):
        text = workspace.text(path) or ""
        if left and any(name in text for name in names) and declared.search(text):
            left -= 1
            yield from (each for each in symbols_in(path, text) if each.short_name in names)


class _Choice(BaseModel):
    files: list[str]


def chosen_files(conversation: Conversation, ranked: Sequence[str]) -> list[str]:
    """The files that the model picks from `ranked`. Empty if it gives no valid choice."""
    job, candidates = conversation.assignment, list(ranked[:_MOST_CANDIDATES])
    messages = [
        Message("system", f"You are {job.agent}, {job.persona.role}."),
        Message("user", render("choice", job=job, candidates=candidates, most=_MOST_CHOSEN)),
    ]
    files = {"type": "array", "items": {"enum": candidates}, "maxItems": _MOST_CHOSEN}
    schema = {"type": "object", "properties": {"files": files}, "required": ["files"]}

    def check(choice: _Choice) -> None:
        if not set(choice.files) <= set(candidates):
            raise Refused("choose only among the listed files")

    try:
        chosen = ask_structured(conversation, messages, _Choice, schema=schema, check=check).files
    except NoAnswer:
        return []
    return list(dict.fromkeys(chosen))[:_MOST_CHOSEN]
