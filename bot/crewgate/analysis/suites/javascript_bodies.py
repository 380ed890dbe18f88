"""Walks a jest or vitest test, and the helpers that it calls."""

import re

from ast_grep_py import SgNode

from crewgate.analysis.nodes import field_text, line_of, of_kinds, parts
from crewgate.analysis.suites import javascript_checks as checks
from crewgate.analysis.suites.javascript_checks import arguments, chain, spelt, truth
from crewgate.analysis.suites.model import ALWAYS, Assertion, BodyTrace
from crewgate.analysis.suites.scoped import Scoped
from crewgate.analysis.suites.tracing import BodyTracer

FUNCTIONS = ("arrow_function", "function_expression", "function_declaration")
_ENDINGS = ("return_statement", "throw_statement", "continue_statement", "break_statement")
_WORD = re.compile(r"[\w$]+")
_TELLING = re.compile(
    r"[eE]xpect|assert|check|verify|should|fail|skip|fixme|onlyOn|contains|throw|return"
)


class ScriptBodies(BodyTracer):
    def __init__(self, root: SgNode) -> None:
        super().__init__()
        self._functions = Scoped()
        self._values = Scoped()
        self.shared: dict[str, SgNode] = {}  # the functions that other files can import
        self.named: dict[str, SgNode] = {}
        for node in of_kinds(root, "function_declaration", "variable_declarator"):
            name, value = field_text(node, "name"), node.field("value") or node
            scope = next((it for it in node.ancestors() if it.kind() == "statement_block"), root)
            is_function = value.kind() in FUNCTIONS
            (self._functions if is_function else self._values).declare(name, scope, value)
            if is_function:
                self.named[name] = value
            if is_function and scope == root:
                self.shared[name] = value

    def function(self, node: SgNode) -> SgNode | None:
        """The function that is written here, or named."""
        found = self._functions.resolved(node)
        return found if found.kind() in FUNCTIONS else None

    def rows(self, table: SgNode | None) -> list[str] | None:
        table = table and self._values.resolved(table)
        if table and table.kind() in ("as_expression", "satisfies_expression"):
            table = parts(table)[0]
        if table and table.kind() == "template_string":
            return [
                it for line in table.text().split("\n") if "${" in (it := "".join(line.split()))
            ]
        if table is None or table.kind() != "array":
            return None
        rows = parts(table)
        return None if any(it.kind() == "spread_element" for it in rows) else list(map(spelt, rows))

    def skips_in(self, statement: SgNode) -> list[str]:
        self._walk(statement, trace := BodyTrace(), "")
        return trace.skips

    def _walk(self, node: SgNode | None, trace: BodyTrace, guard: str) -> None:
        if node is None or not self._may_matter(text := node.text()):
            return
        kind = node.kind()
        if kind == "call_expression" or (kind == "member_expression" and text[:7] == "expect("):
            self._call(node, trace, guard)
        elif kind == "if_statement":
            self._branches(node, trace)
        elif kind == "for_in_statement":
            self._loop(node.field("right"), node.field("body"), trace, guard)
        elif kind == "generic_type" and field_text(node, "name") == "Expect":
            trace.assertions.append(Assertion(spelt(node), line_of(node)))
        elif kind == "throw_statement" and guard:
            trace.assertions.append(Assertion(f"not {guard}", line_of(node)))
        elif kind == "try_statement" and checks.swallows_failures(node):
            self._walk(node.field("finalizer"), trace, guard)
        elif not self._is_walked_when_called(node):
            for child in parts(node):
                self._walk(child, trace, "" if kind in FUNCTIONS else guard)
                if child.kind() in _ENDINGS:
                    break

    def _may_matter(self, code: str) -> bool:
        helpers = self._functions.by_name.keys()
        return bool(_TELLING.search(code)) or not helpers.isdisjoint(_WORD.findall(code))

    def _is_walked_when_called(self, node: SgNode) -> bool:
        is_declared = node.kind() in ("variable_declarator", "function_declaration")
        return is_declared and (node.field("value") or node).kind() in FUNCTIONS

    def _branches(self, node: SgNode, trace: BodyTrace) -> None:
        condition, consequence = node.field("condition") or node, node.field("consequence") or node
        fixed, guard = truth(condition), spelt(condition)
        if fixed is not False:
            known = len(trace.assertions)
            self._walk(consequence, trace, "" if fixed else guard)
            leaves = any(
                it.kind() == "return_statement" for it in (consequence, *parts(consequence))
            )
            functions = (it for it in node.ancestors() if it.kind() in FUNCTIONS)
            asserts = not fixed and len(trace.assertions) > known
            if leaves and not asserts and all(map(_is_given_to_runner, functions)):
                trace.skips.append(ALWAYS if fixed else guard)
        if not fixed:
            self._walk(node.field("alternative"), trace, "else")

    def _loop(
        self, table: SgNode | None, body: SgNode | None, trace: BodyTrace, guard: str
    ) -> None:
        self._walk(body, inner := BodyTrace(), guard)
        trace.add_loop(self.rows(table), inner)

    def _call(self, node: SgNode, trace: BodyTrace, guard: str) -> None:
        names, calls = chain(node)
        helper = self._functions.seen_from(node, names[0]) if len(names) == 1 else None
        given = [it for call in calls for it in arguments(call)]
        if helper:
            trace.add_call(self.trace(helper), _assertion(node, guard))
        elif calls and checks.is_modifier(names, calls[-1]):
            condition = next(iter(arguments(calls[-1])), None)
            if condition and truth(condition) is None:
                trace.skips.append(spelt(condition))
            elif truth(condition) is not False:
                trace.skips.append(guard or ALWAYS)
            return
        elif names == ["test", "step", "skip"]:
            return
        elif checks.is_assertion(names, calls):
            is_built_in = names[0] in ("expect", "expectTypeOf", "assert") or len(names) > 1
            weight = max(sum(map(names.count, ("expect", "should", "and"))), 1)
            foreign = None if is_built_in else names[0]
            trace.assertions.append(_assertion(node, guard)._replace(weight=weight, helper=foreign))
        elif names[-1] == "skip" and names[0] in ("skip", "this", "ctx", "context", "t"):
            conditions = [spelt(it) for it in given if it.kind() != "string"]
            trace.skips.append(next(iter(conditions), guard or ALWAYS))
        elif names[-1] == "forEach" and given:
            self._loop((node.field("function") or node).field("object"), given[-1], trace, guard)
            return
        elif names[-1] == "catch" and given and checks.is_silent(given[-1]):
            return
        for argument in given:
            if argument.kind() == "identifier" and (callback := self.function(argument)):
                trace.add_call(self.trace(callback), _assertion(argument, guard))
            else:
                self._walk(argument, trace, guard)
        if not names[0]:  # a function called where it is written
            self._walk(calls[0].field("function"), trace, guard)


def _assertion(node: SgNode, guard: str) -> Assertion:
    return Assertion(("if " if guard else "") + spelt(node), line_of(node))


def _is_given_to_runner(function: SgNode) -> bool:
    call = function.ancestors()[1:2]
    return bool(call) and chain(call[0])[0][0] in ("it", "test", "describe")
