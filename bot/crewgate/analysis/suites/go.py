"""Tests as `go test` collects them, with the assertions of `testing` and testify."""

import re

from ast_grep_py import SgNode

from crewgate.analysis.nodes import field_text, line_of, of_kinds, parts
from crewgate.analysis.suites.compiled_bodies import (
    ERROR_CHECK,
    CompiledBodies,
    assertion,
    is_trivial,
)
from crewgate.analysis.suites.javascript_checks import arguments, spelt
from crewgate.analysis.suites.model import ALWAYS, Assertion, BodyTrace, Suite

_TEST = re.compile(r"(?:Test|Fuzz)(?![a-z]|Main$)\w*")
_OUTPUT = re.compile(r"(?is)//\s*(?:unordered )?output:(.*)")
_FAILS = ("Error", "Errorf", "Fatal", "Fatalf", "Fail", "FailNow")
_HANDLE = re.compile(r"(\w+) +\*?testing\.(?:T|B|F|TB)\b")
_LIBRARY = re.compile(r"assert|require|is|must|qt|\w+\.(?:Require|Assert)\(\)")
_OF_A_SUITE = re.compile(
    r"(?:Not|No)?(?:Equal|Error|Nil|True|False|Len|Empty|Contains|Zero|Panics|ElementsMatch"
    r"|Greater|Less|Regexp|Eventually|JSONEq|Same|Fail)\w*"
)
_ASSERTING = re.compile(
    r"(?i)(?:assert|check|verify|expect|require|ensure|validate|compare|test)\w*"
)
_ANY_ERROR = re.compile(r"(?:.*;)?\(?\w*[eE]rr\w*!=nil\)?")
_CONSTRAINT = re.compile(r"(?m)^//go:build (.*)")


def read_suite(root: SgNode) -> Suite:
    bodies, tests, others = GoBodies(root), [], []
    constraint = _CONSTRAINT.search(root.text().partition("\npackage ")[0])
    skips = [ALWAYS if constraint[1].strip() == "ignore" else constraint[1]] if constraint else []
    for function in parts(root):
        if function.kind() not in ("function_declaration", "method_declaration"):
            continue
        name, trace = field_text(function, "name"), BodyTrace(skips=[*skips])
        if name.startswith("Example") and (output := _OUTPUT.search(function.text())):
            trace.assertions.append(Assertion("".join(output[1].split()), line_of(function)))
        if _TEST.fullmatch(name) or trace.assertions:
            owners = (
                field_text(it, "type").lstrip("*") for it in parts(function.field("receiver"))
            )
            tests.append(bodies.test(function, "".join(f"{it}." for it in owners), trace))
        else:
            others.append(function)
    return bodies.suite(tests, others)


class GoBodies(CompiledBodies):
    telling = re.compile(r"\.[A-Z]|return|panic|Expect|\(\w+[,)]")

    def __init__(self, root: SgNode) -> None:
        super().__init__()
        self._handles = {"t", *_HANDLE.findall(root.text())}
        self._receivers = set(re.findall(r"(?m)^func \((\w+) [^)]*\) Test", root.text()))
        for node in of_kinds(root, "function_declaration", "method_declaration"):
            if not _TEST.fullmatch(name := field_text(node, "name")):
                self.functions.declare(f".{name}" if node.field("receiver") else name, root, node)
        for node in of_kinds(root, "short_var_declaration", "var_spec"):
            name = field_text(node, "left") or field_text(node, "name")
            for value in parts(node.field("right") or node.field("value"))[:1]:
                scope = next((it for it in node.ancestors() if it.kind() == "block"), root)
                if value.kind() != "func_literal":
                    self.values.declare(name, scope, value)
                else:
                    self.functions.declare(name, scope, value)

    def _rows(self, loop: SgNode) -> list[str] | None:
        table = parts(loop)[0].field("right") if parts(loop)[0].kind() == "range_clause" else None
        table = table and self.values.resolved(table)
        if table is None or table.kind() != "composite_literal":
            return None
        # An empty one is filled later.
        return [spelt(it) for it in parts(table.field("body"))] or None

    def _call(self, call: SgNode, trace: BodyTrace, guard: str) -> bool:
        callee = call.field("function") or call
        owner, name = field_text(callee, "operand"), field_text(callee, "field") or callee.text()
        is_handle = owner in self._handles or owner.endswith((".T()", ".t"))
        given = [spelt(it) for it in arguments(call)]
        handles = [it in self._handles or it.endswith(".T()") for it in given]
        takes_handle = any(handles[:2])  # a context comes before it
        is_own = not owner or owner in self._receivers or takes_handle
        helper = self.functions.seen_from(call, f".{name}" if owner else name) if is_own else None
        if is_handle and name in _FAILS:
            is_routine = _ANY_ERROR.fullmatch(guard)
            code = ERROR_CHECK if is_routine else f"not {guard}"
            trace.assertions.append(Assertion(code, line_of(call), 0 if is_routine else 1))
        elif is_handle and name in ("Skip", "Skipf", "SkipNow"):
            trace.skips.append(guard or ALWAYS)
        elif is_handle and name == "Run" and len(given) == 2:
            helper = self.functions.seen_from(call, given[1])
            if helper is None:
                return False
            self._add_helper(helper, call, trace, guard)
        elif helper:
            self._add_helper(helper, call, trace, guard)
        elif _LIBRARY.fullmatch(owner) or (
            owner in self._receivers and _OF_A_SUITE.fullmatch(name)
        ):
            if name in ("NoError", "NoErrorf", "NilError", "NoErr"):
                trace.assertions.append(Assertion(ERROR_CHECK, line_of(call), 0))
            elif name != "New" and not is_trivial(name, given[any(handles[:1]) :]):
                trace.assertions.append(assertion(call, guard))
        elif re.match(r"(?:\w+\.)?(?:Expect|Eventually|Consistently)\(", owner):  # Gomega
            trace.assertions.append(assertion(call, guard))
        elif takes_handle and _ASSERTING.fullmatch(name):
            trace.assertions.append(assertion(call, guard, name))
        elif takes_handle and re.match(r"(?i)(?:maybe)?skip", name):
            trace.skips.append(name)
        else:
            return False
        return True
