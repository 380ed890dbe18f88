"""Walks a test in Go, Java or Rust, and the helpers that it calls."""

import re
from abc import abstractmethod

from ast_grep_py import SgNode

from crewgate.analysis.compiled.syntax import statements_of
from crewgate.analysis.nodes import field_text, line_of, parts
from crewgate.analysis.suites.javascript_checks import spelt, truth
from crewgate.analysis.suites.model import ALWAYS, Assertion, BodyTrace, Suite, Test, throwing
from crewgate.analysis.suites.scoped import Scoped
from crewgate.analysis.suites.tracing import BodyTracer

# Most such checks only guard a step that sets the scene, so they weigh nothing.
ERROR_CHECK = "no error"
_CALLS = ("call_expression", "method_invocation", "macro_invocation")
_LOOPS = ("for_statement", "enhanced_for_statement", "for_expression")
_CLOSURES = ("func_literal", "lambda_expression", "closure_expression", "class_body")
_ENDING = re.compile(r"(?:return|continue|break|throw)\b")
_CONSTANT = re.compile(r'-?[\d.]+|true|false|nil|null|"[^"]*"')


class CompiledBodies(BodyTracer):
    telling: re.Pattern[str]  # in all code that may assert or skip, but for calls of helpers

    def __init__(self) -> None:
        super().__init__()
        self.functions = Scoped()
        self.values = Scoped()

    def test(self, function: SgNode, prefix: str, trace: BodyTrace) -> Test:
        trace.add_body(self.trace(function))
        if trace.assertions and not any(it.weight for it in trace.assertions):
            trace.assertions.append(Assertion("ends without an error", line_of(function)))
        name = field_text(function, "name")
        return trace.as_test(prefix + name, name, line_of(function), field_text(function, "body"))

    def suite(self, tests: list[Test], others: list[SgNode]) -> Suite:
        named = {field_text(it, "name"): it for it in others}
        helpers = {
            name: self.trace(node).as_test(name, name, line_of(node), "")
            for name, node in named.items()
        }
        return Suite(tests, helpers, throwing(named))

    @abstractmethod
    def _call(self, call: SgNode, trace: BodyTrace, guard: str) -> bool:
        """Adds what the call asserts or skips. False if it does neither."""

    @abstractmethod
    def _rows(self, loop: SgNode) -> list[str] | None: ...

    def _add_helper(self, helper: SgNode, call: SgNode, trace: BodyTrace, guard: str) -> None:
        """The arguments of one that only sets the scene may change unnoticed."""
        inner = self.trace(helper)
        asserts = any(it.weight for it in inner.assertions)
        trace.add_call(
            inner, assertion(call, guard) if asserts else Assertion(ERROR_CHECK, line_of(call))
        )

    def _swallows_failures(self, node: SgNode) -> bool:
        return False

    def _walk(self, node: SgNode | None, trace: BodyTrace, guard: str) -> None:
        if node is None or not self._may_matter(node.text()):
            return
        kind = node.kind()
        if kind in ("if_statement", "if_expression"):
            self._branches(node, trace)
        elif kind in _LOOPS:
            self._walk(node.field("body"), body := BodyTrace(), guard)
            trace.add_loop(self._rows(node), body)
        elif kind in _CLOSURES:
            if node not in self.functions.declared:  # else it is walked where it is called
                self._closure(node, trace)
        elif kind in ("expression_case", "type_case", "communication_case", "match_arm"):
            self._each(node, trace, spelt(parts(node)[0]))
        elif kind == "throw_statement" and "AssertionError" in node.text():
            trace.assertions.append(Assertion(f"not {guard}", line_of(node)))
        elif kind in _CALLS and self._call(node, trace, guard):
            for closure in parts(node.field("arguments")):
                self._walk(closure if closure.kind() in _CLOSURES else None, trace, guard)
        elif not self._swallows_failures(node):
            self._each(node, trace, guard)

    def _each(self, node: SgNode, trace: BodyTrace, guard: str) -> None:
        for child in statements_of(node):
            self._walk(child, trace, guard)
            if _ENDING.match(child.text()):
                return

    def _closure(self, node: SgNode, trace: BodyTrace) -> None:
        """A subtest that is skipped loses its assertions, and the test goes on."""
        self._each(node, inner := BodyTrace(), "")
        if ALWAYS not in inner.skips:
            trace.add_body(inner)

    def _may_matter(self, code: str) -> bool:
        helpers = self.functions.by_name.keys()
        return bool(self.telling.search(code)) or not helpers.isdisjoint(re.findall(r"\w+", code))

    def _branches(self, node: SgNode, trace: BodyTrace) -> None:
        condition, consequence = node.field("condition") or node, node.field("consequence") or node
        first = node.field("initializer")
        self._walk(first, trace, "")
        self._walk(condition, trace, "")
        fixed, guard = _truth(condition), (f"{spelt(first)};" if first else "") + spelt(condition)
        if fixed is not False:
            known = len(trace.assertions), len(trace.skips)
            self._walk(consequence, trace, "" if fixed else guard)
            steps = [it.text() for it in statements_of(consequence) or [consequence]]
            leaves = any(re.fullmatch(r"return(?: Ok\(\(\)\))?;?", it) for it in steps)
            is_silent = known == (len(trace.assertions), len(trace.skips))
            if leaves and (fixed or (is_silent and self._is_a_tests_own(node))):
                trace.skips.append(ALWAYS if fixed else guard)
        if not fixed:
            self._walk(node.field("alternative"), trace, f"else {guard}")

    def _is_a_tests_own(self, statement: SgNode) -> bool:
        """Whether a `return` here leaves a test, and not a helper, a callback or a loop."""
        for it in statement.ancestors():
            if it.kind() in _CLOSURES or it.kind() in _LOOPS:
                return False
            if it.field("parameters") and it.field("body"):
                return it not in self.functions.declared
        return False


def assertion(call: SgNode, guard: str, helper: str | None = None) -> Assertion:
    return Assertion(("if " if guard else "") + spelt(call), line_of(call), helper=helper)


def is_trivial(name: str, arguments: list[str]) -> bool:
    """Of an assertion such as `assertTrue(true)` or `assert_eq!(a, a)`."""
    if re.search(r"(?i)(?<!not)(?<!not_)(?:equals?|eq|same)$", name):
        return len(arguments) >= 2 and arguments[0] == arguments[1]
    wanted = "false" if name.endswith("False") else "true"
    if re.search(r"(?:True|False|assert)$", name):
        return wanted in arguments[:1] or (arguments[-1:] == [wanted] and len(arguments) == 2)
    return name == "assertThat" and bool(arguments and _CONSTANT.fullmatch(arguments[0]))


def _truth(condition: SgNode) -> bool | None:
    text = spelt(condition).strip("()")
    if "||" not in text and (text.startswith("false&&") or text.endswith("&&false")):
        return False
    left, differs, right = text.partition("!=")
    return False if differs and left == right else truth(condition)
