"""Tries a reviewer, a manager or a voter on code that is known to be right.

A small model finds a fault in anything, and as the owner it then agrees and breaks working code.
"""

from collections.abc import Callable
from contextlib import suppress

from crewgate.agents.loop import NoAnswer
from crewgate.orchestrator.context import Run
from crewgate.orchestrator.question_forms import Control, ControlApproval
from crewgate.orchestrator.questions import ask
from crewgate.orchestrator.review.listing import listing_of_lines
from crewgate.records.dossier import PlannedTask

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
