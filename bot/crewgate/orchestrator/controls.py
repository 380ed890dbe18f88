"""Tries a reviewer on code that is known to be right.

A small model finds a fault in anything, and as the owner it then agrees and breaks working code.
"""

from contextlib import suppress

from crewgate.agents.forms import NoAnswer
from crewgate.orchestrator.counsel import Counsel
from crewgate.orchestrator.forms import Control
from crewgate.orchestrator.listing import listing_of_lines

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


def objects_to_sound_code(counsel: Counsel, reviewer: str) -> bool:
    for story, lines in _SOUND_CHANGES.items():
        listing = listing_of_lines("src/helpers.py", [], lines).text
        with suppress(NoAnswer):
            form = counsel.ask(reviewer, Control, story=story, listing=listing)
            if form.objections and not form.is_correct:
                return True
    return False
