"""Orders a project's functions by how likely each is to hold a reported bug."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from crewgate.analysis.code.symbols import Symbol, named, symbols_in
from crewgate.analysis.files.languages import language_of
from crewgate.sandbox.tracing import Call, Lines, Trace, frames_in

_IDENTIFIER = re.compile(r"[^\W\d][\w$]*")
_CONSTRUCTORS = ("__init__", "__new__", "constructor")
_MOST_NAMESAKES = 3  # a name such as `get` says nothing about which function is meant
_NOT_SOURCE = re.compile(
    r"(^|/)(tests?|specs?|__tests__|node_modules|vendor|docs?|examples)/|(^|/)(test_|conftest)"
    r"|[._](tests?|spec|min|d)\.\w+$|(^|/)tests?\.py$|\.pyi$"
)
Scores = Mapping[Symbol, float]  # from 0 to 1
RUN = "the example runs it"
IN_TRACEBACK = "it is in the traceback"
NAMED = "the story names it"
WEIGHTS = {
    RUN: 6.0,
    "few passing tests run it": 4.0,
    IN_TRACEBACK: 1.5,
    "it first gave the wrong value": 2.0,
    NAMED: 1.0,
    "it shares words with the story": 1.5,
    "it is close to a named function": 0.5,
    "much of its code runs": 1.5,
}
_WORD = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|s|e)$")
_NAME = re.compile(r"[^\W\d][\w$]*")
_AS_CODE = re.compile(r"[`.]([^\W\d][\w$]*)|([^\W\d][\w$]*)[(`]")
_CODE = re.compile(r"^ *```.*?^ *```|^ *>>> [^\n]*", re.DOTALL | re.MULTILINE)
_BAD_CALL = re.compile(r"TypeError: ([\w.]+)\(\) (?:got|missing|takes)")
_GOT = re.compile(r"AssertionError: got (.+)|^E +(?:AssertionError: )?assert (.+?) == ", re.M)
_COMMON = ("None", "True", "False")
_SHORTEST_VALUE = 3
_MANY_LINES = 30
_MOST_STEPS = 3


def is_indexed(path: str) -> bool:
    is_known = language_of(path) in ("python", "typescript", "javascript")
    return is_known and not _NOT_SOURCE.search(path)


class Index:
    """Uses are matched by name, so they are likely and not certain."""

    def __init__(self, files: Mapping[str, str]) -> None:
        self.by_path = {path: symbols_in(path, text) for path, text in files.items()}
        self.symbols = [symbol for symbols in self.by_path.values() for symbol in symbols]
        self.functions = [symbol for symbol in self.symbols if symbol.kind == "function"]
        self._by_name: dict[str, list[Symbol]] = defaultdict(list)
        for symbol in self.symbols:
            self._by_name[symbol.short_name].append(symbol)

    def function_at(self, path: str, line: int) -> Symbol | None:
        inside = (each for each in self.by_path.get(path, ()) if line in each.lines)
        return next((each for each in inside if each.kind == "function"), None)

    def functions_called(self, name: str) -> list[Symbol]:
        """A class stands for its constructors."""
        found = [each for each in self._by_name.get(name, ()) if each.kind == "function"]
        constructors = (each for word in _CONSTRUCTORS for each in self._by_name.get(word, ()))
        return found + [each for each in constructors if each.name.split(".")[-2:-1] == [name]]

    def used_by(self, user: Symbol) -> list[Symbol]:
        """In the order of first use. Of namesakes, those of the user's own file."""
        used: list[Symbol] = []
        for name in dict.fromkeys(_IDENTIFIER.findall(user.text)):
            namesakes = self._by_name.get(name, []) if name != user.short_name else []
            meant = [each for each in namesakes if each.path == user.path] or namesakes
            used += meant if len(meant) <= _MOST_NAMESAKES else []
        return used

    def callees(self, caller: Symbol) -> list[Symbol]:
        used = self.used_by(caller)
        classes = [each.short_name for each in used if each.kind == "class"]
        constructors = [each for name in classes for each in self.functions_called(name)]
        return [each for each in used if each.kind == "function"] + constructors

    def callers(self, callee: Symbol) -> list[Symbol]:
        return self._callers.get(callee, [])

    @cached_property
    def _callers(self) -> dict[Symbol, list[Symbol]]:
        callers = defaultdict(list)
        for caller in self.functions:
            for callee in self.callees(caller):
                callers[callee].append(caller)
        return callers


@dataclass(frozen=True)
class Suspect:
    function: Symbol
    score: float
    reasons: Sequence[str]


def rank(index: Index, story: str, failure: str = "", trace: Trace | None = None) -> list[Suspect]:
    """The likeliest first. `failure` is the output of the failing example."""
    signals = signals_of(index, story, failure, trace or Trace())
    suspects = []
    for function in index.functions:
        parts = {why: WEIGHTS[why] * scores.get(function, 0) for why, scores in signals.items()}
        if score := sum(parts.values()):
            reasons = [why for why, part in parts.items() if part >= WEIGHTS[why] / 2]
            suspects.append(Suspect(function, score, reasons))
    return sorted(suspects, key=lambda each: -each.score)


def signals_of(index: Index, story: str, failure: str, trace: Trace) -> dict[str, Scores]:
    run = _lines_run(index, trace)
    # A call with the wrong arguments raises before the function runs a line.
    refusing = [
        each for name in _BAD_CALL.findall(failure) for each in named(index.functions, name)
    ]
    run = {each: {each.first} for each in refusing} | run
    # Once it has run, the example's own code only names the way in.
    in_story = _named(index, _CODE.sub("", story) if run else story)
    frames = frames_in(failure, index.by_path) or frames_in(story, index.by_path)
    holders = filter(None, (index.function_at(*frame) for frame in frames))
    in_frames = dict.fromkeys([*refusing, *holders])
    return {
        RUN: dict.fromkeys(run, 1),
        "few passing tests run it": _rarely_run(run, trace.passing),
        IN_TRACEBACK: {each: 0.7**depth for depth, each in enumerate(in_frames)},
        "it first gave the wrong value": _giving(index, failure, trace.calls),
        NAMED: in_story,
        "it shares words with the story": _alike(index, f"{story}\n{failure[-300:]}", run),
        "it is close to a named function": _near(index, [*in_story, *in_frames]),
        "much of its code runs": {
            each: min(1, math.log(len(lines)) / math.log(_MANY_LINES))
            for each, lines in run.items()
        },
    }


def _lines_run(index: Index, trace: Trace) -> dict[Symbol, set[int]]:
    """For each function that the failing run entered."""
    run = {}
    for function in index.functions:
        names = {function.short_name, function.name.removesuffix(".constructor")}
        if any((function.path, name) in trace.functions for name in names):
            run[function] = set(function.lines)
        elif inside := set(function.lines).intersection(trace.failing.get(function.path, ())):
            run[function] = inside
    return run


def _rarely_run(run: Mapping[Symbol, set[int]], passing: Sequence[Lines]) -> Scores:
    """By each function's rarest line: what every test runs is seldom what is wrong."""
    if not passing:
        return {}
    tests = Counter((path, line) for each in passing for path in each for line in each[path])
    return {
        function: 1
        - math.log1p(min(tests[function.path, line] for line in lines)) / math.log1p(len(passing))
        for function, lines in run.items()
    }


def _giving(index: Index, failure: str, calls: Sequence[Call]) -> Scores:
    """`calls` are in the order of their ends, so the later ones only passed the value on."""
    if not (got := _GOT.search(failure)):
        return {}
    wrong = (got[1] or got[2]).strip("'\"")
    scores: dict[Symbol, float] = {}
    for call in calls:
        value = (call.result or "").strip("'\"")
        is_telling = len(value) >= max(_SHORTEST_VALUE, len(wrong) / 2) and value not in _COMMON
        if is_telling and value in wrong and (function := index.function_at(call.path, call.line)):
            scores.setdefault(function, 0.3 if scores else 1)
    return scores


def _named(index: Index, story: str) -> Scores:
    as_code = {first or second for first, second in _AS_CODE.findall(story)}
    scores: dict[Symbol, float] = {}
    for name in set(_NAME.findall(story)):
        functions = index.functions_called(name)
        # A plain word such as "parse" may be only English.
        certainty = 1 if name in as_code or not name.isalpha() else 0.4
        scores |= dict.fromkeys(functions, certainty / math.sqrt(len(functions) or 1))
    return scores


def _alike(index: Index, text: str, run: Collection[Symbol]) -> Scores:
    """BM25, with a function's name counted as several uses."""
    wanted = set(_words(text))
    counts: dict[str, dict[Symbol, float]] = defaultdict(dict)
    for function in index.functions:
        words = Counter(_words(function.text) + _words(f"{function.path} {function.name}") * 3)
        damping = 1.2 * (0.4 + words.total() / 150)
        for word in wanted.intersection(words):
            counts[word][function] = words[word] / (words[word] + damping)
    scores: dict[Symbol, float] = defaultdict(float)
    for found in counts.values():
        for function, weight in found.items():
            scores[function] += weight * math.log(1 + len(index.functions) / len(found))
    best = max((scores.get(each, 0) for each in run or scores), default=0) or 1
    return {function: min(1, score / best) for function, score in scores.items()}


def _words(text: str) -> list[str]:
    return [_ENDING.sub("", word.lower()) for word in _WORD.findall(text)]


def _near(index: Index, starts: Sequence[Symbol]) -> Scores:
    """What they call, step by step, and their direct callers."""
    scores = dict.fromkeys(starts, 1.0)
    latest = list(starts)
    for step in range(1, _MOST_STEPS + 1):
        latest = [new for each in latest for new in index.callees(each) if new not in scores]
        latest = list(dict.fromkeys(latest))
        scores |= dict.fromkeys(latest, 0.7**step)
    return {caller: 0.3 for each in starts for caller in index.callers(each)} | scores
