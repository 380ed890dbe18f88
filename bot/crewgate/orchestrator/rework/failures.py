"""Cuts a failed check's output down to what a small model can act on."""

import re

from crewgate.analysis.tools.explanation import tells_of_a_failure
from crewgate.base.text import shorten

_MOST_CHARACTERS = 1500
_PYTEST_FAILURE = re.compile(r"^>.*\n(?:[^E\n].*\n|\n){0,8}(?:E.*\n){1,4}", re.MULTILINE)
_ASSERTION_CHARACTERS = 500
_RULER = re.compile(r"([=_~^-])\1{3,}")


def summary_of(output: str) -> str:
    """A short output whole; of a long one, the lines that say what failed and where."""
    output = output.strip()
    if len(output) <= _MOST_CHARACTERS:
        return output
    lines = output.splitlines()
    telling = list(filter(tells_of_a_failure, lines))
    kept = (_RULER.sub("", line).strip() for line in [*telling, lines[-1]]) if telling else lines
    return shorten("\n".join(dict.fromkeys(kept)), _MOST_CHARACTERS)


def assertion_in(output: str) -> str:
    """Of the first failure: the line that failed, and what it got or raised."""
    lines = output.strip().splitlines()
    if marked := _PYTEST_FAILURE.search(output):
        lines = [line[1:].strip() for line in marked[0].splitlines() if line.startswith((">", "E"))]
    elif "Traceback (most recent call last):" in lines:
        last = max(at for at, line in enumerate(lines) if line.startswith(("  ", "Traceback")))
        source = [line.strip() for line in lines[: last + 1] if re.match(r" {4}[^ ^~]", line)]
        lines = [*lines[last + 1 :][:3], *(f"at: {line}" for line in source[-1:])]
    else:
        lines = summary_of(output).splitlines()
    return shorten("\n".join(lines), _ASSERTION_CHARACTERS)
