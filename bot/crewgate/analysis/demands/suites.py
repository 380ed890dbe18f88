"""Finds the tests of a file, and works through each with its set-up, fixtures and rows."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

from crewgate.analysis.demands import folding
from crewgate.analysis.demands.declarations import Declared, TestGroup
from crewgate.analysis.demands.expressions import MOST_STEPS
from crewgate.analysis.demands.folding import UNKNOWN
from crewgate.analysis.demands.forms import CodeForm, grammar_of
from crewgate.analysis.demands.objects import (
    Class,
    Function,
    HelperModule,
    Leave,
    Mark,
    Scope,
    TooLong,
    Walk,
)
from crewgate.analysis.demands.running import Running
from crewgate.analysis.demands.terms import Term, Value, term
from crewgate.analysis.files.model import ALWAYS, Suite, Test, Unchecked, Unreadable
from crewgate.analysis.files.nodes import line_of, spelling
from crewgate.analysis.files.packs import TestPattern
from crewgate.analysis.files.roles import is_test_code, module_name
from crewgate.analysis.files.source import Source, code_named

# The files of tests' code that may define a name which this one uses.
Support = Callable[[str, str], list[Source]]
AT_THE_TOP = "at the top level"
# A test may do to its values what Python's own do not allow.
_BEYOND_US = (TooLong, RecursionError, AttributeError, LookupError, TypeError, ValueError)
_ALIAS = re.compile(r"(?m)^\s*(?:from|import|use)\b[^\n(){}]*(?:[({][^)}]*[)}])?")
_WHOLE_MODULE = re.compile(r"(?m)^import (?:\* as (\w+)|[\w.]+ as (\w+)$|([\w.]+)$)")


class Outline(NamedTuple):
    name: str
    title: str
    line: int
    text: str
    lines: range  # with its marks


class Worked(NamedTuple):
    """A test, with one run for each of its rows."""

    outline: Outline
    skips: tuple[str, ...]
    marks: frozenset[str]
    runs: list[Walk]


def read_suite(source: Source) -> Suite:
    reader, tests = SuiteReader(source, lambda path, name: []), []
    for declared in reader.declared:
        (name, title, line, *_), skips, marks, runs = reader.work_through(declared)
        found = [each.condition for run in runs for each in run.demands]
        tests.append(Test(name, title, line, skips, marks, frozenset(each.key for each in found)))
    return Suite(tests)


def bats_function(text: str) -> str:
    def declaration(match: re.Match[str]) -> str:
        return f"{match[1]}test_{re.sub(r'[^A-Za-z0-9]+', '_', match[3])}() {{"

    return re.sub(r"""(?m)^([ \t]*)@test +(["'])(.*)\2 *\{""", declaration, text)


class SuiteReader(Running):
    def __init__(self, source: Source, support: Support) -> None:
        assert source.pack.tests
        super().__init__(source.pack.tests, source.pack.grammar)
        self._source, self._support = source, support
        self._modules: dict[str, Scope] = {}
        self._file_holds = cache(lambda pattern: bool(re.search(pattern, source.text)))
        scope = self._load(source)
        self._scope, self._mocks = scope, self.run.mocks
        self._script = self.run  # a file may check things as it loads
        if self.run.demands:
            self.declared.append(
                Declared([*self.groups, TestGroup(AT_THE_TOP, self.groups[0].kind)], 1, None)
            )
        file = self.groups[0]
        marks = [self.mark("", [], each) for each in re.findall(self.rules.file_marks, source.text)]
        self._collect(Class("", [], scope, marks), [file], [])
        self.has_focus = any(group.is_focused for test in self.declared for group in test.groups)

    def _load(self, source: Source) -> Scope:
        if source.path in self._modules:
            return self._modules[source.path]
        scope = self._modules[source.path] = Scope(None, partial(self._outside, source.path))
        if self.rules.respelling:
            source = Source(source.path, code_named(self.rules.respelling)(source.text).encode())
        for statement in _ALIAS.findall(source.text):
            self.aliases |= {new: old for old, new in re.findall(r"(\w+) as (\w+)", statement)}
        names = ("".join(groups) for groups in _WHOLE_MODULE.findall(source.text))
        self.modules |= {self.aliases.get(e, e) for each in names for e in each.split(".")}
        forms = CodeForm(source.root, grammar_of(source.pack.name)).all()
        if self.rules.inline_start and not is_test_code(source.path):
            forms = [each for each in forms if each.op == "group" or each.all("marks")]
        early = [each for each in forms if each.op == "function" and not self.rules.explicit_self]
        try:
            self.perform([*early, *(each for each in forms if each not in early)], scope)
        except Leave:
            self.groups[0].skips.append(True)
        except _BEYOND_US:
            raise Unchecked("crewgate cannot follow the code around its tests") from None
        return scope

    def _outside(self, path: str, title: str) -> Value:
        for source in self._support(path, title):
            scope = self._apart(source)
            if title in scope.names:
                return scope.names[title]
            if module_name(source.path) == title:
                return HelperModule(title, scope)
        return UNKNOWN

    def _apart(self, source: Source) -> Scope:
        """Another file's own tests and steps are not this one's."""
        kept = self.run, self.declared, self.groups, self.is_in_test, self._frame
        self.run, self.declared, self.is_in_test, self._frame = Walk(), [], False, Scope(None)
        self.groups = [TestGroup("", Class("", [], Scope(None)))]
        try:
            return self._load(source)
        except Unreadable:
            return Scope(None)
        finally:
            self.run, self.declared, self.groups, self.is_in_test, self._frame = kept

    def _collect(self, kind: Class, groups: list[TestGroup], marks: list[Mark]) -> None:
        members = kind.members()
        marks = [*marks, *(mark for up in kind.lineage() for mark in up.marks)]
        marks += self.as_marks(members.get("pytestmark"))
        groups[-1].skips += [True] if members.get("__test__") is False else []
        groups[-1].skips.append(members.get("__unittest_skip__", False))
        functions = {key: each for key, each in members.items() if isinstance(each, Function)}
        for title, function in functions.items():
            names = [title, *(mark.title for mark in function.marks)]
            if any(re.search(self.rules.set_up, each) for each in names):
                groups[-1].set_up.append(function)
            elif any(re.search(self.rules.tear_down, each) for each in names):
                groups[-1].tear_down.append(function)
            elif function.title and any(
                self._fits(e, title, function) for e in self.rules.collected
            ):
                own = TestGroup(title, kind, [folding.negated(each) for each in function.guards])
                line, all_marks = function.form.line, [*marks, *function.marks]
                self.declared.append(Declared([*groups, own], line, function, marks=all_marks))
        for title, inner in kind.scope.names.items():
            if isinstance(inner, Class) and inner.title == title and self._is_suite(inner):
                self._collect(inner, [*groups, TestGroup(title, inner)], marks)

    def _fits(self, rule: TestPattern, title: str, function: Function) -> bool:
        marks = [mark.title for mark in function.marks]
        return bool(
            re.search(rule.name, title)
            and (not rule.marked or any(re.search(rule.marked, each) for each in marks))
            and not any(re.search(rule.not_marked, each) for each in marks)
            and re.search(rule.holds, function.form.text)
            and not re.search(rule.not_holds, function.form.text)
            and (not rule.in_file or self._file_holds(rule.in_file))
        )

    def _is_suite(self, kind: Class) -> bool:
        bases = (base for up in kind.lineage() for base in up.bases if not isinstance(base, Class))
        if not self.rules.collected_classes or any(term(e).path != "object" for e in bases):
            return True
        is_named = re.search(self.rules.collected_classes, kind.title)
        return bool(is_named) and "__init__" not in kind.members()

    def outline(self, test: Declared) -> Outline:
        titles = [group.title for group in test.groups[1:]]
        separator = " > " if test.marks is None else self.rules.separator
        marks = "".join(mark.text for mark in test.marks or ())
        text = test.function.form.text if test.function else ""
        node = test.function.form.node if test.function else None
        holder = node and node.parent()
        first = line_of(holder) if holder and holder.kind() == "decorated_definition" else test.line
        lines = range(first, node.range().end.line + 2 if node else first + 1)
        return Outline(separator.join(titles), titles[-1], test.line, marks + text, lines)

    def work_through(self, test: Declared) -> Worked:
        marks = test.marks or []
        outline, runs = self.outline(test), []
        if outline.title == AT_THE_TOP:
            return Worked(outline, (), frozenset(), [self._script])
        self.steps_left, self.is_in_test = MOST_STEPS, True
        self.lines = outline.lines
        try:
            for row in self._table(test, marks):
                runs.append(self._run(test, marks, row))
        except _BEYOND_US:  # then only its text tells what it demands
            self.run, self.depth, self.callbacks, self._running = Walk(line=test.line), 0, 0, []
            self.require(Term("helper", spelling(outline.text)))
            runs = [self.run]
        ran = [run for run in runs if ALWAYS not in run.skips]
        skips = [each for run in ran for each in run.skips] if ran else [ALWAYS]
        titles = frozenset(mark.title for mark in marks if not mark.does)
        return Worked(outline, tuple(dict.fromkeys(skips)), titles, ran)

    def _scopes(self, test: Declared) -> list[dict[str, Value]]:
        """Where its fixtures are looked for, the nearest first."""
        shared = [self._apart(each).names for each in self._support(self._source.path, "")]
        classes = [group.kind.members() for group in test.groups[1:-1]]
        return [*classes[::-1], self._scope.names, *shared]
