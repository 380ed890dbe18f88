"""Tells whether a command that fails on a change fails in any way that it did not on the base.

A tool names its failures, and then counts them. A report is whole if the names that were read
add up to that count, and the tool does not say that it stopped early. Nothing is excused unless
a whole report comes from the command's last step.
"""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

from msgspec import structs

from crewgate.analysis.tools.reporters import REPORTERS, RunnerOutput
from crewgate.records.dossier import CheckResult

_KILLED = 128  # and the signal's number
_BETWEEN_STEPS = re.compile(r"&&|\|\||[;\n]")
_NPM_SCRIPT = re.compile(r"^> (?:\S+@\S* )?(\S+)(?: [./].*)?\n> (.+)$", re.MULTILINE)
# The tests may all be accounted for, and the command still fail for this.
_COVERAGE_FLOOR = re.compile(r"coverage.*(threshold|not reached|fail-under)", re.IGNORECASE)
# Addresses and durations. jest and mocha print a duration only if it is long enough.
_OF_ONE_RUN = re.compile(r"\b0x[0-9a-f]+|\([\d.]+ ?m?s\b[^()]*\)| [\d.]+ ?m?s$")


class Comparison(NamedTuple):
    """`alike`: nothing fails that did not. `worse`: something does. Else it is `unknown`."""

    kind: Literal["alike", "worse", "unknown"]
    old: tuple[str, ...] = ()  # the failures of both runs
    new: tuple[str, ...] = ()  # of the second alone. It may be worse, and name none
    why: str = ""  # it is unknown


class _Report(NamedTuple):
    failures: Counter[str]
    runs: int  # of the tool
    gap: str  # why it may lack a failure


def compare(before: CheckResult | None, after: CheckResult, package_json: str = "") -> Comparison:
    """`after` has failed. `before` is the same command without the change, if it was run.

    `package_json` is that file's text, which tells of the scripts that npm runs only on success.
    """
    if before is None or before.passed:
        return Comparison("worse")
    was, now = _reports(before), _reports(after)
    base_gap, gap = _gap(before, was, package_json), _gap(after, now, package_json)
    old: list[str] = []
    new: list[str] = []
    unsure: list[str] = []
    for reporter, report in now.items():
        earlier = was.get(reporter, _Report(Counter(), 0, base_gap))
        is_known = not base_gap or (not earlier.gap and earlier.runs >= report.runs)
        old += (report.failures & earlier.failures).elements()
        (new if is_known else unsure).extend((report.failures - earlier.failures).elements())
    # The base's run got to its end, and this one broke off.
    has_broken = not base_gap and not _was_killed(after) and not now.keys() & was.keys()
    if new or has_broken:
        return Comparison("worse", tuple(old), tuple(new))
    if gap or unsure:
        return Comparison("unknown", tuple(old), why=gap or f"on the base, {base_gap}")
    if not old:
        return Comparison("unknown", why="its output names no failure")
    return Comparison("alike", tuple(old))


def failures_in(result: CheckResult) -> list[str]:
    """The failed tests and the lint errors that the output names. There may be others."""
    return [name for report in _reports(result).values() for name in report.failures.elements()]


def reads_alike(one: CheckResult, other: CheckResult) -> bool:
    return _reports(one) == _reports(other)


def telling_spans(output: str) -> Iterator[tuple[int, int]]:
    """The parts of the output that a comparison reads."""
    for pattern in (_NPM_SCRIPT, _COVERAGE_FLOOR):
        yield from (match.span() for match in pattern.finditer(output))
    for reporter in (each for each in REPORTERS if any(_find(each.total, output))):
        yield from ((match.start(), match.start()) for match in _find(reporter.section, output))
        for part in (reporter.total, reporter.failure, reporter.tally, reporter.stopped):
            yield from (match.span() for match in _find(part, output))


def without_old_failures(before: CheckResult | None, after: CheckResult) -> CheckResult:
    """`after`, with only the part of its output that `before` lacks."""
    if before is None or not (comparison := compare(before, after)).old:
        return after
    lines = after.output.splitlines()
    shared = _shared_lines(before.output.splitlines(), lines)
    kept = [line for number, line in enumerate(lines) if number not in shared]
    named = [f"New failure: {name}" for name in comparison.new]
    return structs.replace(after, output="\n".join([*named, *kept]))


def _shared_lines(before: list[str], after: list[str]) -> set[int]:
    """The lines of `after` that `before` has too, in any order: runners print files as they end.

    The longest passages pair first, so a new failure keeps the lines that read like an old one's.
    """
    from difflib import SequenceMatcher

    was: list[str | None] = [_without_numbers(_OF_ONE_RUN.sub("", line)) for line in before]
    now = [_without_numbers(_OF_ONE_RUN.sub("", line)) for line in after]
    shared: set[int] = set()
    while True:
        unpaired = [number if number in shared else line for number, line in enumerate(now)]
        matcher = SequenceMatcher[object](None, was, unpaired, autojunk=False)
        old_start, start, size = matcher.find_longest_match()
        if not size:
            return shared
        was[old_start : old_start + size] = [None] * size
        shared.update(range(start, start + size))


def _reports(result: CheckResult) -> dict[RunnerOutput, _Report]:
    reports = {}
    for reporter in REPORTERS:
        if not (totals := list(_find(reporter.total, result.output))):
            continue
        failures = Counter(_failures(reporter, result.output))
        counts = (count for total in totals for count in _find(reporter.numbers, total[0]))
        due = sum(int(count[1]) for count in counts)
        due += len(list(_find(reporter.tally, result.output)))
        gap = ""
        if any(_find(reporter.stopped, result.output)):
            gap = f"{reporter.name} may have stopped before it had checked everything"
        elif failures.total() != due:
            gap = f"{reporter.name} counts {due} failures, and its output names {failures.total()}"
        reports[reporter] = _Report(failures, len(totals), gap)
    return reports


def _failures(reporter: RunnerOutput, output: str) -> Iterator[str]:
    for section in _find(reporter.section, output):
        heading = ""
        for match in _find(reporter.failure, section[0]):
            parts = match.groupdict()
            heading = parts.pop("heading", None) or heading
            if message := parts.get("message"):  # it may cite a line, or a length
                parts["message"] = _without_numbers(message)
            if words := " ".join(parts[key] or "" for key in sorted(parts)).split():
                yield " ".join([heading, *words]).strip()


def _gap(result: CheckResult, reports: dict[RunnerOutput, _Report], package_json: str) -> str:
    """Why the command may have a failure that its reports do not name, if it may."""
    if _was_killed(result):
        return f"it {result.outcome}"
    if not reports:
        return "its output has no list of failures that crewgate can read"
    if gap := next((report.gap for report in reports.values() if report.gap), ""):
        return gap
    if _COVERAGE_FLOOR.search(result.output):
        return "it also fails for its coverage"
    scripts = dict(_NPM_SCRIPT.findall(result.output))
    for following in (f"post{name}" for name in scripts):
        if f'"{following}"' in package_json and following not in scripts:
            return f"the script {following} never ran"
    steps = _steps(result.command, scripts)
    for reporter, report in reports.items():
        calls = [step for step in steps if re.search(reporter.program, step)]
        if any(re.search(reporter.stop_flag, step) for step in calls):
            return f"{reporter.name} is told to stop at the first failure"
        if steps[-1] in calls and report.runs == len(calls):
            return ""
    return "the command may have steps that never ran"


def _steps(command: str, scripts: dict[str, str]) -> list[str]:
    """The command's steps, with those of the scripts that npm says it ran."""
    steps = []
    for step in filter(str.strip, _BETWEEN_STEPS.split(command.replace("\\\n", " "))):
        called = re.match(r"\s*(?:\w+=\S* +)*p?npm +(?:run(?:-script)? +)?(\S+)", step)
        if called and called[1] in scripts:
            others = {name: text for name, text in scripts.items() if name != called[1]}
            steps += _steps(scripts[called[1]], others)
        else:
            steps.append(step)
    return steps or [command]


def _was_killed(result: CheckResult) -> bool:
    return result.exit_code is None or _KILLED < result.exit_code < _KILLED + 32


def _find(pattern: str, text: str) -> Iterator[re.Match[str]]:
    return re.finditer(pattern, text, re.MULTILINE)


def _without_numbers(text: str) -> str:
    return re.sub(r"(?<![\w.])\d+(?:\.\d+)?", "N", " ".join(text.split()))
