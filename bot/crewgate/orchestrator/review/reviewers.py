"""What a reviewer is shown, and a trial of it on code that is known to be right.

A small model finds a fault in anything, and as the owner it then agrees and breaks working code.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from difflib import SequenceMatcher

from crewgate.agents.reply.fences import fenced
from crewgate.agents.task.asking import NoAnswer
from crewgate.base.text import one_line
from crewgate.orchestrator.team.context import Run
from crewgate.orchestrator.team.questions import Control, ControlApproval, ask
from crewgate.records.change import Snapshot
from crewgate.records.dossier import PlannedTask

_CONTEXT_LINES = 8
_LONGEST_LINE = 400
_SHORTEST_QUOTE = 8
_PATH = "src/helpers.py"
_SOUND_CHANGES = {
    "Give the last item of a list, or None if it is empty.": [
        "def last(items):",
        "    return items[-1] if items else None",
    ],
    "Tell whether a number lies between a low and a high bound, both included.": [
        "def is_between(number, low, high):",
        "    return not (number < low or number > high)",
    ],
    "Add up the squares of the odd numbers of a list of integers.": [
        "def sum_of_odd_squares(numbers):",
        "    return sum(n * n for n in numbers if n % 2)",
    ],
}


@dataclass(frozen=True)
class ChangeListing:
    path: str
    added: dict[int, str]  # by line number
    rows: list[str]

    @property
    def text(self) -> str:
        return _block(self.path, self.rows)

    def find(self, line: int, code: str) -> int | None:
        """The new line that `code` quotes. Models count badly, so the nearest match is taken."""
        quote = one_line(code)
        matches = (
            number
            for number, text in self.added.items()
            if quote and (quote == text or (len(quote) >= _SHORTEST_QUOTE and quote in text))
        )
        return min(matches, key=lambda number: abs(number - line), default=None)


def listing_of(path: str, before: Snapshot, after: Snapshot) -> ChangeListing:
    return listing_of_lines(path, _lines(before, path), _lines(after, path))


def listing_of_lines(path: str, old: list[str], new: list[str]) -> ChangeListing:
    added, rows = {}, []
    for group in SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT_LINES):
        for kind, old_from, old_to, new_from, new_to in group:
            if kind != "equal":
                rows += [f"- {text[:_LONGEST_LINE]}" for text in old[old_from:old_to]]
            for number, text in enumerate(new[new_from:new_to], new_from + 1):
                rows.append(f"{number}{' ' if kind == 'equal' else '+'} {text[:_LONGEST_LINE]}")
                if kind != "equal":
                    added[number] = one_line(text)
    return ChangeListing(path, added, rows)


def pages(listings: Iterable[ChangeListing], size: int) -> Iterator[str]:
    """Splits the listings into pages of about `size` characters."""
    blocks: list[str] = []
    used = 0
    for listing in listings:
        rows: list[str] = []
        for row in listing.rows:
            if used + len(row) > size and used:
                yield "\n".join([*blocks, _block(listing.path, rows)] if rows else blocks)
                blocks, rows, used = [], [], 0
            rows.append(row)
            used += len(row) + 1
        blocks.append(_block(listing.path, rows))
        used += len(listing.path)
    if blocks:
        yield "\n".join(blocks)


def _block(path: str, rows: list[str]) -> str:
    return "\n".join([path, fenced("\n".join(rows))])


def _lines(tree: Snapshot, path: str) -> list[str]:
    entry = tree.entry(path)
    data = tree.read(entry) if entry and entry.is_file else b""
    return [] if b"\0" in data else [line.decode(errors="replace") for line in data.splitlines()]


def objects_to_sound_code(run: Run, reviewer: str) -> bool:
    def objects(story: str, lines: list[str]) -> bool:
        listing = listing_of_lines(_PATH, [], lines).text
        form = ask(run, reviewer, Control, story=story, listing=listing)
        return bool(form.objections) and not form.is_correct

    return _fails(run, _key(run, reviewer, "objections"), objects)


def refuses_sound_work(run: Run, voter: str) -> bool:
    def refuses(story: str, lines: list[str]) -> bool:
        task = PlannedTask(task="implement", agent="", description=f"Write it in {_PATH}.")
        header = ["--- /dev/null", f"+++ b/{_PATH}", f"@@ -0,0 +1,{len(lines)} @@"]
        work = "\n".join([*header, *(f"+{line}" for line in lines)])
        form = ask(
            run, voter, ControlApproval, story=story, task=task, expected="The function", work=work
        )
        return not form.approved

    return _fails(run, _key(run, voter, "approval"), refuses)


def has_refused_sound_work(run: Run, voter: str) -> bool:
    """Whether the journal says that this voter's model refused correct code. Calls no model."""
    return run.journal.failed_controls.get(_key(run, voter, "approval"), False)


def _key(run: Run, agent: str, question: str) -> str:
    host = run.config.llm_of(agent).host or ""
    return f"{question} {run.agents.model_of(agent).name} {host}".strip()


def _fails(run: Run, key: str, errs: Callable[[str, list[str]], bool]) -> bool:
    """Whether the model fails the test `key`. It is tested once a run, whichever agents use it."""
    journal = run.journal
    if key not in journal.failed_controls:
        failed = False
        for story, lines in _SOUND_CHANGES.items():
            with suppress(NoAnswer):
                failed = failed or errs(story, lines)
        journal.set_calibration(key, failed)
    return journal.failed_controls[key]
