"""Results go to stdout, progress to stderr."""

import os
import sys
from collections.abc import Iterable, Sequence

from crewgate.base.errors import CrewgateError
from crewgate.base.text import printable
from crewgate.cli.options import Format, VerdictFormat
from crewgate.records.base import to_json, to_yaml


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def confirm(question: str) -> bool:
    """Asks until the answer is yes or no. No answer is no."""
    while True:
        print(f"{printable(question)} [y/N]: ", end="", file=sys.stderr, flush=True)
        answer = sys.stdin.readline().strip().lower()
        if answer in ("y", "yes", "n", "no", ""):
            return answer.startswith("y")


def show(document: object, lines: Iterable[str], form: Format | VerdictFormat) -> None:
    """Print `lines` as text, or else `document`."""
    if form.value == Format.TEXT:
        write(printable("".join(f"{line}\n" for line in lines)))
    else:
        write(to_json(document) if form.value == Format.JSON else to_yaml(document))


def write(text: str) -> None:
    try:
        sys.stdout.buffer.write(text.encode(errors="backslashreplace"))
        sys.stdout.flush()
    except BrokenPipeError:
        # A reader such as `head` has left. The exit code must still be the verdict's.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        raise CrewgateError(f"cannot write the result: {error.strerror}") from None


def table(rows: Sequence[Sequence[str]], indent: str = "") -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [indent + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def coloured(text: str, colour: str) -> str:
    """For `write` alone: `show` spells escape sequences out."""
    if not sys.stdout.isatty() or os.environ.get("NO_COLOR"):
        return text
    return f"\x1b[1;{ {'red': 31, 'green': 32, 'yellow': 33, 'magenta': 35}[colour] }m{text}\x1b[0m"
