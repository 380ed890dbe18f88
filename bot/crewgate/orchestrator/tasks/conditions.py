"""Decides, with no model, whether a story gives a task anything to do."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property

from crewgate import analysis
from crewgate.agents.prompt.relevance import named_in, names_as_code
from crewgate.analysis.code.symbols import symbols_in
from crewgate.analysis.files.languages import has_capabilities
from crewgate.analysis.files.roles import is_product
from crewgate.contracts.globs import Globs
from crewgate.crews.sections import When
from crewgate.orchestrator.planning.plan import upstream
from crewgate.orchestrator.team.context import Run
from crewgate.orchestrator.team.renames import notices_for, unfinished_renames
from crewgate.records.change import Entry, FileChange
from crewgate.records.dossier import Delivery, Outcome, PlannedTask
from crewgate.repository.changes import diff

_NO_PART = "no part in this story, so no model was called"
_MOST_LINES_COMPARED = 20_000


@dataclass
class Conditions:
    """Evaluates the tasks' `when` keys on the synthesis as it stands."""

    run: Run

    def left_out(self, task: PlannedTask) -> Delivery | None:
        """A "nothing to do" delivery if none of the task's conditions holds, else None."""
        journal, when = self.run.journal, self.run.crew.tasks[task.task].when
        is_addressed = journal.todo.get(task.task) or task.task in journal.answers
        plan = journal.story_plan
        is_planned = plan and plan.part_of(task.agent) and not task.advisory
        if when is None or is_addressed or is_planned or journal.files_of(task.task):
            return None
        earlier = upstream(journal.tasks, task.task)
        theirs = {path for name in earlier for path in journal.files_of(name)}
        files = [each for each in self._changed if each.path in theirs or not earlier]
        if self._has_part(task.agent, when, files):
            return None
        return Delivery(
            task=task.task,
            agent=task.agent,
            round=journal.round,
            outcome=Outcome.NOTHING_TO_DO,
            left_out=True,
            note=f"{_NO_PART}: {'; '.join(_unmet(when))}",
        )

    def may_object(self, agent: str) -> bool:
        """Whether the whole change meets the conditions of one of the agent's tasks."""
        tasks = [task.task for task in self.run.journal.tasks if task.agent == agent]
        conditions = [self.run.crew.tasks[task].when for task in tasks]
        return not tasks or any(
            when is None or self._has_part(agent, when, self._changed) for when in conditions
        )

    def _has_part(self, agent: str, when: When, files: Sequence[FileChange]) -> bool:
        story, perimeter = self.run.config.story.text, self.run.perimeter(agent)
        tree = self.run.tree(self.run.journal.synthesis).files()
        own = [path for path in tree if path in perimeter]
        new_paths = re.findall(r"(?<![\w./-])[\w.-]+(?:/[\w.-]+)+\.\w+", story)
        if _holds(story, when.mentions) or any(
            path in perimeter for path in (*named_in(story, tree), *new_paths)
        ):
            return True
        if when == When() and self._defines_a_name_in(story, own):
            return True
        renames = unfinished_renames(
            self.run.repository, self.run.journal.base, self.run.journal.synthesis
        )
        if notices_for(agent, self.run.policy, renames):
            return True
        # The remaining conditions depend on the change, not on the story.
        is_small_fix = self.run.journal.fix is not None
        return bool(files) and (
            (_any_in(own, when.owns) and not is_small_fix)
            or _any_in((file.path for file in files), when.changes)
            or any(self._touches(file, when) for file in files)
        )

    def _defines_a_name_in(self, story: str, paths: Sequence[str]) -> bool:
        """With no plan, this is how a story reaches an owner whose files it does not name."""
        if self.run.journal.story_plan:
            return False
        names, tree = set(names_as_code(story)), self.run.tree(self.run.journal.synthesis)
        for path in filter(is_product, paths if names else ()):
            text = self._data(tree.entry(path)).decode(errors="replace")
            found = symbols_in(path, text) if any(name in text for name in names) else []
            if any(each.short_name in names for each in found):
                return True
        return False

    def _touches(self, file: FileChange, when: When) -> bool:
        if not (when.touches or when.capabilities):
            return False
        if not all(each.is_file for each in (file.old, file.new) if each):
            return True  # a link or a submodule cannot be read, so it is not ruled out
        old, new = (analysis.Facts(file.path, self._data(each)) for each in (file.old, file.new))
        try:
            sides = [source.text.split("\n") for source in (old, new)]
            for source, lines, changed in zip((old, new), sides, _changed(*sides), strict=True):
                functions = [
                    each
                    for each in symbols_in(file.path, source.text)
                    if each.kind == "function" and not changed.isdisjoint(each.lines)
                ]
                near = changed.union(*(each.lines for each in functions))
                text = [file.path, *(each.name for each in functions)]
                text += [line for number, line in enumerate(lines, 1) if number in near]
                if _holds("\n".join(text), when.touches) or _uses(source, when.capabilities, near):
                    return True
        except analysis.Unreadable:
            return True
        return False

    def _data(self, entry: Entry | None) -> bytes:
        return self.run.repository.read_object(entry.oid) if entry else b""

    @cached_property
    def _changed(self) -> list[FileChange]:
        return diff(self.run.repository, self.run.journal.base, self.run.journal.synthesis)


def _holds(text: str, words: Sequence[str]) -> bool:
    """Whether `text` has one of `words`: in any case, in the plural, or inside an identifier."""
    if not words:
        return False
    spellings = (
        re.escape(word.removesuffix("*")) + ("" if word.endswith("*") else "s?(?![a-z])")
        for word in words
    )
    pattern = re.compile(rf"(?<![a-z])(?:{'|'.join(spellings)})", re.IGNORECASE)
    return any(map(pattern.search, (text, re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text))))


def _any_in(paths: Iterable[str], patterns: Sequence[str]) -> bool:
    globs = Globs(patterns)
    return any(path in globs for path in paths)


def _changed(old: list[str], new: list[str]) -> tuple[set[int], set[int]]:
    """The numbers of the lines that differ, on each side."""
    gone, added = set(range(1, len(old) + 1)), set(range(1, len(new) + 1))
    if len(old) + len(new) <= _MOST_LINES_COMPARED:
        for a, b, size in SequenceMatcher(None, old, new).get_matching_blocks():
            gone.difference_update(range(a + 1, a + size + 1))
            added.difference_update(range(b + 1, b + size + 1))
    return gone, added


def _uses(source: analysis.Facts, capabilities: Sequence[str], lines: set[int]) -> bool:
    if not has_capabilities(source.pack):  # assume that code we cannot analyse uses them
        return bool(capabilities) and analysis.is_code(source.path)
    uses = (use for each in capabilities for use in source.capabilities().get(each, []))
    return any(use.line in lines for use in uses)


def _unmet(when: When) -> Iterator[str]:
    yield "the story names none of the agent's files"
    if when.mentions:
        yield f"it does not mention {_some(when.mentions)}"
    if when.owns:
        yield f"nothing changed, or the agent has no {_some(when.owns)}"
    if when.changes:
        yield f"no change to {_some(when.changes)}"
    if when.touches:
        yield f"the changed code does not mention {_some(when.touches)}"
    if when.capabilities:
        yield f"it does not use {_some(when.capabilities)}"


def _some(words: Sequence[str]) -> str:
    return ", ".join(words[:3]) + (f" or {len(words) - 3} more" if len(words) > 3 else "")
