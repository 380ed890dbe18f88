"""Tests as `cargo test` collects them."""

import re

from ast_grep_py import SgNode

from crewgate.analysis.compiled.syntax import attributes
from crewgate.analysis.nodes import field_text, line_of, parts
from crewgate.analysis.suites.compiled_bodies import (
    ERROR_CHECK,
    CompiledBodies,
    assertion,
    is_trivial,
)
from crewgate.analysis.suites.javascript_checks import spelt
from crewgate.analysis.suites.model import ALWAYS, Assertion, BodyTrace, Suite

_TEST = re.compile(r"(?:\w+::)*(?:test|rstest|test_case|quickcheck|\w+_test)\b.*")
_CASE = re.compile(r"(?:test_)?case(?:::\w+)?\(.*")
_NEVER = re.compile(r"ignore\b.*|cfg\((?:any\(\)|false|FALSE|not\(test\))\)")
_ASSERTING = re.compile(r"(?:debug_|prop_)?assert\w*|(?:check|verify|expect)_\w+|check")
_BUILT_IN = ("assert", "assert_eq", "assert_ne", "assert_matches")


def read_suite(root: SgNode) -> Suite:
    marked = {it: attributes(it) for it in root.find_all(kind="function_item")}
    collected = {it: marks for it, marks in marked.items() if any(map(_TEST.fullmatch, marks))}
    others = [it for it in marked if it not in collected]
    bodies, tests = RustBodies(root, others), []
    for function, marks in collected.items():
        modules = [it for it in reversed(function.ancestors()) if it.kind() == "mod_item"]
        inner = [it.text()[3:-1] for it in parts(root) if it.kind() == "inner_attribute_item"]
        trace = BodyTrace()
        for mark in (*inner, *(it for module in modules for it in attributes(module)), *marks):
            if _NEVER.fullmatch(mark):
                trace.skips.append(ALWAYS)
            elif re.match(r"cfg\((?!test\))|cfg_attr\(.*\bignore\b", mark):
                trace.skips.append(mark)
            elif mark.startswith("should_panic"):  # it also turns a failed assertion into a pass
                trace.skips.append("should_panic")
                trace.assertions.append(Assertion(mark, line_of(function)))
        if rows := [it for it in marks if _CASE.fullmatch(it)]:
            trace.add_table(rows)
        test = bodies.test(
            function, "".join(f"{field_text(it, 'name')}::" for it in modules), trace
        )
        # `unwrap` is everywhere: it counts only in a test that has nothing else.
        tests.append(
            test._replace(assertions=tuple(it for it in test.assertions if it.code != ERROR_CHECK))
        )
    return bodies.suite(tests, others)


class RustBodies(CompiledBodies):
    telling = re.compile(r"assert|check|verify|expect|unwrap|panic|unreachable|return")

    def __init__(self, root: SgNode, helpers: list[SgNode]) -> None:
        super().__init__()
        has_test_module = "#[cfg(test)]" in root.text()
        for function in helpers:
            scope = function.ancestors()[0]
            # The assertions of the code under test are not the test's.
            if scope != root or not has_test_module:
                self.functions.declare(field_text(function, "name"), scope, function)
        for node in root.find_all(kind="let_declaration"):
            if value := node.field("value"):
                holder = self.functions if value.kind() == "closure_expression" else self.values
                holder.declare(field_text(node, "pattern"), node.ancestors()[0], value)

    def _rows(self, loop: SgNode) -> list[str] | None:
        table = loop.field("value")
        table = table and self.values.resolved(table.field("value") or table)
        table = table and (table.field("value") or table)  # behind `&`
        if table and table.text().startswith("vec!"):
            return _arguments(table)
        is_listed = table and table.kind() == "array_expression" and not table.field("length")
        return [spelt(it) for it in parts(table)] if is_listed else None

    def _call(self, call: SgNode, trace: BodyTrace, guard: str) -> bool:
        callee = call.field("macro") or call.field("function") or call
        name = field_text(callee, "field") or field_text(callee, "name") or callee.text()
        is_macro, is_method = call.kind() == "macro_invocation", bool(callee.field("field"))
        helper = None if is_macro or is_method else self.functions.seen_from(call, name)
        if is_macro and name in ("panic", "unreachable"):
            trace.assertions.append(Assertion(f"not {guard}", line_of(call)))
        elif helper:
            self._add_helper(helper, call, trace, guard)
        elif is_method and name in ("unwrap", "expect", "unwrap_err", "expect_err"):
            trace.assertions.append(Assertion(ERROR_CHECK, line_of(call), 0))
            return False
        elif _ASSERTING.fullmatch(name) and (name.startswith("assert") or not is_method):
            if not (is_macro and is_trivial(name, _arguments(call))):
                trace.assertions.append(
                    assertion(call, guard, None if name in _BUILT_IN or is_method else name)
                )
        else:
            return False
        return True


def _arguments(macro: SgNode) -> list[str]:
    """The grammar leaves a macro's arguments as tokens."""
    found = [""]
    for token in parts(macro)[-1].children()[1:-1]:
        if token.kind() == ",":
            found.append("")
        else:
            found[-1] += spelt(token)
    return list(filter(None, found))
