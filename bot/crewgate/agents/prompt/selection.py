"""Which files an agent is shown, and how much of each."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from crewgate.agents.prompt.excerpts import around, excerpt, size_of
from crewgate.agents.prompt.relevance import (
    definitions_of,
    named_in,
    names_as_code,
    scores,
    terms_of,
)
from crewgate.agents.reply.actions import Refused
from crewgate.agents.task.assignment import Assignment
from crewgate.agents.task.workspace import Workspace
from crewgate.analysis.code.symbols import Symbol, named, symbols_in
from crewgate.base.text import one_line

SMALL_PERIMETER = 8  # files, all of which are shown if they fit
BIG_PERIMETER = 40
SHORT_FILE = 4000  # characters
_MOST_GUESSES = 4
_MOST_NAMESAKES = 3
_MOST_PLAIN_NAMES = 3  # per file: functions whose names the story uses as plain words
_SMALLEST_EXCERPT = 400
_parsed = lru_cache(maxsize=32)(symbols_in)
_FRAME = 60  # characters in a file's heading and fences, without its path
_READ = re.compile(r"(.+?)(?:(?::| lines? )\s*(\d{1,9})(?:\s*-\s*(\d{1,9}))?)?")


@dataclass(frozen=True)
class Shown:
    path: str
    text: str
    whole: bool
    writable: bool


class Selection:
    def __init__(self, assignment: Assignment, workspace: Workspace) -> None:
        self._workspace = workspace
        task = f"{assignment.description}\n{assignment.expected_output}"
        feedback = "\n".join([*assignment.earlier.feedback, *assignment.earlier.notices])
        self._terms = terms_of(f"{assignment.story}\n{task}\n{feedback}")
        said = f"{feedback}\n{assignment.story}\n{task}"
        self._names = names_as_code(said)
        self._words = re.findall(r"\w{4,}", assignment.story)
        self._lines: dict[str, list[int]] = defaultdict(list)
        own = set(workspace.own_files)
        by_task, by_story, by_feedback = (
            named_in(text, workspace.files) for text in (task, assignment.story, feedback)
        )
        paths = _unique(by_task, by_feedback, assignment.earlier.delivered, by_story)
        self.targets = [path for path in paths if path in own]
        handed = [path for handover in assignment.earlier.handovers for path in handover.files]
        # The diff already shows what a dependency delivered.
        handed = [path for path in handed if f"+++ b/{path}" not in assignment.earlier.diff]
        self._references = [path for path in _unique(paths, handed) if path not in own]
        for path in paths:
            for line in re.findall(rf'{re.escape(path)}(?::|", line )(\d{{1,9}})', said):
                self._lines[path].append(int(line))
        self._scores = scores(workspace.own_files, self._terms, workspace)
        self.task_targets = [path for path in by_task if path in own]
        found = list(definitions_of(self._names, self._scores, workspace))
        counts = Counter(each.short_name for each in found)
        rare = [each.path for each in found if counts[each.short_name] <= _MOST_NAMESAKES]
        self._definers = _unique(rare)[:_MOST_GUESSES]

    @property
    def ranked(self) -> list[str]:
        """The agent's own files, most relevant first."""
        return _unique(self.targets, self._definers, list(self._scores))

    @property
    def needs_choice(self) -> bool:
        return not (self.targets or self._definers) and len(self._scores) > BIG_PERIMETER

    def focus(self, shown: Sequence[Shown]) -> str | None:
        """The one file that the task is about, if there is just one."""
        writable = _unique([file.path for file in shown if file.writable and file.text.strip()])
        candidates = self.task_targets or self.targets or writable
        return candidates[0] if len(candidates) == 1 else None

    def read(self, request: str, size: int) -> list[Shown]:
        """What a READ line asks for: a path, `path:first-last`, `path::name` or a name.

        Each file takes at most `size` characters. Raises Refused.
        """
        request = request.removeprefix("./")
        match = _READ.fullmatch(request)
        path = match[1] if match else ""
        if match and self._workspace.text(path) is not None:
            first = int(match[2] or 0)
            span = range(first, int(match[3]) + 1) if match[3] else around(first)
            return [self._part(path, span if match[2] else None, size)]
        if symbols := self._symbols_called(request):
            return [self._part(each.path, each.lines, size) for each in symbols[:_MOST_NAMESAKES]]
        name, folder = path.rpartition("/")[2], f"{path.rstrip('/')}/"
        near = [p for p in self._workspace.files if p.startswith(folder) or p.endswith(f"/{name}")]
        near = sorted(near) or [symbol.name for symbol in self._symbols(path.partition("::")[0])]
        hint = f" There are: {', '.join(near[:30])}." if near else ""
        raise Refused(
            f"{one_line(request, 200)} is no text file or function of this repository.{hint}"
        )

    def within(self, size: int, optional: int, short: int) -> list[Shown]:
        """As many files as `size` characters hold, most important first.

        Named functions and named files under `short` aside, they take at most `optional`.
        """
        paths = _unique(self.targets, self._definers, self._references, self._guesses())
        texts = {path: text for path in paths if (text := self._text(path)) is not None}
        spans = {path: self._named_lines(path, text) for path, text in texts.items()}
        needs = {path: min(size_of(text, spans[path]), len(text)) for path, text in texts.items()}
        needs |= {p: len(texts[p]) for p in self.targets if 0 < len(texts.get(p, "")) < short}
        shown = []
        waiting = sum(len(text) + len(path) + _FRAME for path, text in texts.items())
        reserved = sum(need + len(path) + _FRAME for path, need in needs.items() if need)
        for path, text in texts.items():
            frame, need = len(path) + _FRAME, needs[path]
            waiting -= len(text) + frame
            spare = max(min(optional, size - reserved) - frame, 0)
            reserved -= need + frame if need else 0
            # Leave later files up to half of the spare room, or a third if the task names this
            # file.
            spare -= min(waiting, spare // 3 if path in self.targets else spare // 2)
            share = min(need + spare, size - frame)
            whole = len(text) <= share
            if not whole:
                if share < min(_SMALLEST_EXCERPT, need or _SMALLEST_EXCERPT):
                    continue
                text = excerpt(text, self._terms, spans[path], share, self._symbols(path))
            shown.append(Shown(path, text, whole, path in self._workspace.perimeter))
            size -= frame + len(text)
            optional -= frame + max(len(text) - need, 0)
        return shown

    def _part(self, path: str, span: range | None, size: int) -> Shown:
        text = self._text(path) or ""
        is_whole = span is None and len(text) <= size
        if span:
            text = excerpt(text, None, [span], size, self._symbols(path))
        elif not is_whole:
            named = self._named_lines(path, text)
            text = excerpt(text, self._terms, named, size, self._symbols(path))
        return Shown(path, text, is_whole, path in self._workspace.perimeter)

    def _symbols_called(self, request: str) -> list[Symbol]:
        path, separator, name = request.removesuffix("()").partition("::")
        if not separator:
            path, _, name = path.rpartition(":")
        name, files = name.replace("::", "."), self._workspace.files
        paths = named_in(path, files) if path else _unique(self.ranked, sorted(files))
        last = name.rpartition(".")[2]
        found = list(definitions_of([last], paths, self._workspace)) if last else []
        # In `a.b`, `a` may be a module rather than a class, so fall back on `b` alone.
        is_file = "/" in name or name in (file.rpartition("/")[2] for file in files)
        return named(found, name) or ([] if is_file else found)

    def _named_lines(self, path: str, text: str) -> list[range]:
        """The line ranges of the functions that a traceback, the story or the task names."""
        lines, spans = self._lines[path], []
        is_named = any(name in text for name in (*self._names, *self._words))
        symbols = self._symbols(path) if lines or is_named else []
        functions = [symbol for symbol in symbols if symbol.kind == "function"]
        for line in lines:
            holder = next((each.lines for each in functions if line in each.lines), None)
            # The line comes first, in case its function is longer than the model's context.
            spans += [range(line, line + 1), holder] if holder else [around(line)]
        for name in self._names:
            namesakes = [each for each in functions if each.short_name == name]
            namesakes.sort(key=lambda each: each.name.partition(".")[0] not in self._words)
            spans += [each.lines for each in namesakes[:_MOST_NAMESAKES]]
        plain = [
            each.lines for word in self._words for each in functions if each.short_name == word
        ]
        return [*spans, *list(dict.fromkeys(plain))[:_MOST_PLAIN_NAMES]]

    def _symbols(self, path: str) -> list[Symbol]:
        return _parsed(path, self._text(path) or "")

    def _text(self, path: str) -> str | None:
        text = self._workspace.text(path)
        return text and text.removeprefix("\ufeff").replace("\r\n", "\n")

    def _guesses(self) -> list[str]:
        if self.task_targets:
            return []
        if len(self._scores) <= SMALL_PERIMETER:
            return list(self._scores)
        return [path for path, score in self._scores.items() if score][:_MOST_GUESSES]


def _unique(*groups: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(path for group in groups for path in group))
