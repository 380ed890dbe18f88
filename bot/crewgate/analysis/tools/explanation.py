"""Cuts a command's output down to what explains its failure. No more than that is stored."""

import re
from bisect import bisect
from itertools import accumulate, groupby

from msgspec import structs

from crewgate.analysis.tools.failures import reads_alike, telling_spans
from crewgate.records.dossier import CheckResult

_CUT = "[…]"
_LAST_LINES = 12  # where a tool that crewgate does not know gives its reason
_TELLING = re.compile(
    r"^\s*(?:E|>|[-+]|not ok) "
    r"|\b(?:error|fail(?:ed|ure|s)?|expected|received|got|assert\w*|panic\w*)\b"
    r"|Error\b|Exception\b|\w\.\w+(?::|\", line )\d",
    re.IGNORECASE,
)
_OF_A_LIBRARY = re.compile(r"site-packages/|node_modules/|/lib/python|<frozen |node:internal")
_HEADING = re.compile(r"Traceback \(|_{3,} .+ _{3,}$")
# What a test printed or logged, as pytest shows it.
_CAPTURED = re.compile(
    r"^-+ Captured .*\n(?:(?!_{3,} |={3,}|-{3,} |\d+ failed).*\n)*", re.MULTILINE
)


def tells_of_a_failure(line: str) -> bool:
    return bool(_TELLING.search(line)) and not _OF_A_LIBRARY.search(line)


def explained(result: CheckResult) -> CheckResult:
    """Comparing it with another run gives the same answer as before."""
    if result.passed:
        return structs.replace(result, output="")
    quiet = _CAPTURED.sub("", result.output)
    cuts = (structs.replace(result, output=text) for text in (_telling_part(quiet), quiet))
    return next((cut for cut in cuts if reads_alike(result, cut)), result)


def _telling_part(output: str) -> str:
    lines = output.splitlines(keepends=True)
    ends = list(accumulate(map(len, lines)))
    kept = set(range(len(lines) - _LAST_LINES, len(lines)))
    for start, end in telling_spans(output):
        kept.update(range(bisect(ends, start), bisect(ends, max(start, end - 1)) + 1))
    for number, line in enumerate(lines):
        if tells_of_a_failure(line) or _HEADING.match(line):
            # A traceback shows the source under each place.
            kept.update([number, number + line.startswith("  File ")])
    runs = groupby(enumerate(lines), key=lambda row: row[0] in kept)
    return "".join(
        "".join(line for _, line in run) if is_kept else f"{_CUT}\n" for is_kept, run in runs
    )
