"""Walks a Python test, and the helpers that it calls."""

import re

from ast_grep_py import SgNode

from crewgate.analysis.nodes import field_text, line_of, parts
from crewgate.analysis.python.definitions import decorators
from crewgate.analysis.suites import python_checks as checks
from crewgate.analysis.suites.model import ALWAYS, Assertion, BodyTrace
from crewgate.analysis.suites.python_checks import spelt, truth
from crewgate.analysis.suites.python_names import Names, skip_condition
from crewgate.analysis.suites.tracing import BodyTracer

_ENDINGS = ("return_statement", "raise_statement", "continue_statement", "break_statement")
_HOLDERS = (
    *("block", "while_statement", "match_statement", "case_clause"),
    *("class_definition", "decorated_definition"),
)


class PythonBodies(BodyTracer):
    def __init__(self, names: Names) -> None:
        super().__init__()
        self._names = names

    def _walk(self, block: SgNode | None, trace: BodyTrace, guard: str) -> None:
        for node in parts(block):
            self._statement(node, trace, guard)
            if node.kind() in _ENDINGS:
                return

    def _statement(self, node: SgNode, trace: BodyTrace, guard: str) -> None:
        kind = node.kind()
        if kind == "assert_statement":
            trace.assertions += [_assertion(it, guard) for it in checks.conjuncts(parts(node)[0])]
        elif kind == "if_statement":
            self._branches(node, trace)
        elif kind == "for_statement":
            self._walk(node.field("body"), body := BodyTrace(), guard)
            trace.add_loop(self._names.rows(node.field("right")), body)
            self._walk(node.field("alternative"), trace, guard)
        elif kind in ("try_statement", "with_statement"):
            for part in parts(node):
                if not (part == node.field("body") and checks.swallows_failures(node)):
                    self._walk(part, trace, guard)
        elif kind == "function_definition":
            if _may_be_called(node):
                self._walk(node.field("body"), trace, "")
        elif kind in _HOLDERS:
            if truth(node.field("condition")) is not False:
                self._walk(node, trace, guard)
        else:
            self._calls(node, trace, guard)

    def _branches(self, node: SgNode, trace: BodyTrace) -> None:
        condition, consequence = node.field("condition") or node, node.field("consequence")
        fixed, guard = truth(condition), spelt(condition)
        if fixed is not False:
            known = len(trace.assertions)
            self._walk(consequence, trace, "" if fixed else guard)
            leaves = any(it.kind() == "return_statement" for it in parts(consequence))
            if leaves and (fixed or len(trace.assertions) == known) and not _is_nested(node):
                trace.skips.append(ALWAYS if fixed else guard)
        for alternative in node.field_children("alternative") if not fixed else ():
            self._walk(alternative, trace, "else")

    def _calls(self, node: SgNode, trace: BodyTrace, guard: str) -> None:
        if node.kind() == "raise_statement" and "AssertionError" in node.text():
            trace.assertions.append(Assertion(f"not {guard}", line_of(node)))
        for call in node.find_all(kind="call"):
            name = self._names.name(call)
            if helper := self._names.helper(call):
                trace.add_call(self.trace(helper), _assertion(call, guard))
            elif checks.is_assertion(call, name):
                foreign = None if checks.is_built_in(name) else name
                trace.assertions.append(_assertion(call, guard)._replace(helper=foreign))
            elif self._names.skips(call):
                trace.skips.append(skip_condition(call, guard))


def _assertion(node: SgNode, guard: str) -> Assertion:
    return Assertion(("if " if guard else "") + spelt(node), line_of(node))


def _may_be_called(function: SgNode) -> bool:
    around = function.ancestors()
    if decorators(function) or around[1].kind() == "class_definition":
        return True
    outer = next(it for it in around if it.kind() == "function_definition")
    return len(re.findall(rf"\b{re.escape(field_text(function, 'name'))}\b", outer.text())) > 1


def _is_nested(node: SgNode) -> bool:
    """Whether a `return` here leaves something other than a test."""
    function = next(it for it in node.ancestors() if it.kind() == "function_definition")
    return not field_text(function, "name").startswith("test")
