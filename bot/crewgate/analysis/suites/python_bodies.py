"""Walks a Python test, and the helpers that it calls."""

import re

from ast_grep_py import SgNode

from crewgate.analysis.nodes import field_text, line_of, parts
from crewgate.analysis.python.definitions import decorators
from crewgate.analysis.suites import python_checks as checks
from crewgate.analysis.suites.model import ALWAYS, Assertion, Trace
from crewgate.analysis.suites.python_checks import spelt, truth
from crewgate.analysis.suites.python_names import Names, skip_condition


class Bodies:
    def __init__(self, names: Names) -> None:
        self._names = names
        self._traces: dict[SgNode, Trace] = {}

    def trace(self, function: SgNode) -> Trace:
        if function not in self._traces:
            self._traces[function] = Trace()  # a helper may call itself
            trace = Trace()
            self._walk(function.field("body"), trace, 1, "")
            self._traces[function] = trace
        return self._traces[function]

    def _walk(self, block: SgNode | None, trace: Trace, times: int, guard: str) -> None:
        """Through the statements that can run and whose failure the runner would see."""
        for node in parts(block):
            kind = node.kind()
            if kind == "assert_statement":
                for check in checks.conjuncts(parts(node)[0]):
                    code = ("if " if guard else "") + spelt(check)
                    trace.assertions.append(Assertion(code, line_of(node), times))
            elif kind == "if_statement":
                self._walk_branches(node, trace, times)
            elif kind == "for_statement":
                rows = self._names.rows(node.field("right"))
                trace.cases += rows or ()
                trace.is_open_ended |= rows is None
                self._walk(
                    node.field("body"), trace, times * (1 if rows is None else len(rows)), guard
                )
            elif kind in ("try_statement", "with_statement"):
                body = node.field("body")
                is_heard = not checks.swallows_failures(node)
                for part in parts(node):
                    if part != body or is_heard:
                        self._walk(part, trace, times, guard)
            elif kind == "function_definition":
                name = re.escape(field_text(node, "name"))
                if (
                    len(re.findall(rf"\b{name}\b", (block or node).text())) > 1
                    or decorators(node)
                    or _is_method(node)
                ):
                    self._walk(node.field("body"), trace, times, "")
            elif kind == "while_statement" and truth(node.field("condition")) is False:
                continue
            elif (
                kind == "block"
                or node.field("body")
                or node.field("definition")
                or node.field("consequence")
            ):
                self._walk(node, trace, times, guard)
            else:
                self._calls(node, trace, times, guard)
            if kind in (
                "return_statement",
                "raise_statement",
                "continue_statement",
                "break_statement",
            ):
                return

    def _walk_branches(self, node: SgNode, trace: Trace, times: int) -> None:
        condition, consequence = node.field("condition") or node, node.field("consequence")
        fixed, guard = truth(condition), spelt(condition)
        if fixed is not False:
            if [it.text() for it in parts(consequence)] == ["return"] and not _is_nested(node):
                trace.skips.append(ALWAYS if fixed else guard)
            self._walk(consequence, trace, times, "" if fixed else guard)
        for alternative in node.field_children("alternative") if not fixed else ():
            self._walk(alternative, trace, times, "else")

    def _calls(self, node: SgNode, trace: Trace, times: int, guard: str) -> None:
        if node.kind() == "raise_statement" and "AssertionError" in node.text():
            trace.assertions.append(Assertion(f"not {guard}", line_of(node), times))
        for call in node.find_all(kind="call"):
            name = self._names.name(call)
            receiver = field_text(call.field("function") or call, "object")
            helper = self._names.functions.get(name) if receiver in ("", "self", "cls") else None
            if helper or checks.is_assertion(call, name):
                seen = Assertion(("if " if guard else "") + spelt(call), line_of(call), times)
                if helper:
                    trace.add_call(self.trace(helper), seen, times)
                else:
                    trace.assertions.append(
                        seen._replace(helper=None if checks.is_built_in(name) else name)
                    )
            elif self._names.skips(call):
                trace.skips.append(skip_condition(call, guard))


def _is_method(function: SgNode) -> bool:
    return function.ancestors()[1].kind() == "class_definition"


def _is_nested(node: SgNode) -> bool:
    """Whether a `return` here leaves something other than a test."""
    function = next(it for it in node.ancestors() if it.kind() == "function_definition")
    return not field_text(function, "name").startswith("test")
