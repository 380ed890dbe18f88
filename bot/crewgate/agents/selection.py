"""Which files an agent is shown, and how much of each."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from crewgate.agents.actions import Refused
from crewgate.agents.assignment import Assignment
from crewgate.agents.excerpts import around, excerpt
from crewgate.agents.relevance import named_in, scores, terms_of
from crewgate.agents.workspace import Workspace
from crewgate.text import one_line

SMALL_PERIMETER = 8  # files, all of which are shown if they fit
BIG_PERIMETER = 40
_MOST_GUESSES = 4
_SMALLEST_EXCERPT = 400
_FRAME = 60  # a file's heading and fences, besides its path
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
        feedback = "\n".join(assignment.feedback)
        self._terms = terms_of(f"{assignment.story}\n{task}\n{feedback}")
        self._asked: list[str] = []
        self._lines: dict[str, list[range]] = defaultdict(list)
        own = set(workspace.own_files)
        by_task, by_story, by_feedback = (
            named_in(text, workspace.files) for text in (task, assignment.story, feedback)
        )
        named = _unique(by_task, by_feedback, assignment.delivered, by_story)
        self.targets = [path for path in named if path in own]
        handed = [path for handover in assignment.handovers for path in handover.files]
        # The diff already shows what a dependency delivered.
        handed = [path for path in handed if f"+++ b/{path}" not in assignment.diff]
        self._references = [path for path in _unique(named, handed) if path not in own]
        for path in by_feedback:
            for line in re.findall(rf'{re.escape(path)}(?::|", line )(\d{{1,9}})', feedback):
                self._lines[path].append(around(int(line)))
        self._scores = scores(workspace.own_files, self._terms, workspace)
        self.task_targets = [path for path in by_task if path in own]

    @property
    def ranked(self) -> list[str]:
        """The agent's own files, most relevant first."""
        return _unique(self.targets, list(self._scores))

    @property
    def needs_choice(self) -> bool:
        return not self.targets and len(self._scores) > BIG_PERIMETER

    def focus(self, shown: Sequence[Shown]) -> str | None:
        """The one file that the task is about, if there is just one."""
        writable = [file.path for file in shown if file.writable and file.text.strip()]
        candidates = self.task_targets or self.targets or writable
        return candidates[0] if len(candidates) == 1 else None

    def ask(self, request: str) -> None:
        """Put a file, or `path:first-last`, ahead of the rest. Raises Refused."""
        match = _READ.fullmatch(request.removeprefix("./"))
        path = match[1] if match else ""
        if match is None or self._workspace.text(path) is None:
            name, folder = path.rpartition("/")[2], f"{path.rstrip('/')}/"
            near = [
                p for p in self._workspace.files if p.startswith(folder) or p.endswith(f"/{name}")
            ]
            hint = f" There are: {', '.join(sorted(near)[:30])}." if near else ""
            raise Refused(f"{one_line(request, 200)} is no text file of this repository.{hint}")
        self._asked = _unique([path], self._asked)
        if match[2]:
            first = int(match[2])
            self._lines[path].insert(
                0, range(first, int(match[3]) + 1) if match[3] else around(first)
            )

    def within(self, size: int) -> list[Shown]:
        """As many files as `size` characters hold, most important first."""
        texts = {
            path: text.removeprefix("\ufeff").replace("\r\n", "\n")
            for path in _unique(self._asked, self.targets, self._references, self._guesses())
            if (text := self._workspace.text(path)) is not None
        }
        shown = []
        waiting = sum(len(text) + len(path) + _FRAME for path, text in texts.items())
        for path, text in texts.items():
            waiting -= len(text) + len(path) + _FRAME
            room = size - len(path) - _FRAME
            # What comes later keeps a part of the room, and more of it unless this file was named.
            is_wanted = path in self._asked or path in self.targets
            share = room - min(waiting, room // 3 if is_wanted else room // 2)
            whole = len(text) <= share
            if not whole:
                if share < _SMALLEST_EXCERPT:
                    continue
                text = excerpt(text, self._terms, self._lines[path], share)
            shown.append(Shown(path, text, whole, path in self._workspace.perimeter))
            size = room - len(text)
        return shown

    def _guesses(self) -> list[str]:
        if self.task_targets:
            return []
        if len(self._scores) <= SMALL_PERIMETER:
            return list(self._scores)
        return [path for path, score in self._scores.items() if score][:_MOST_GUESSES]


def _unique(*groups: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(path for group in groups for path in group))
