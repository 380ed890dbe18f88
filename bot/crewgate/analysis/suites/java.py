"""Tests as JUnit and TestNG collect them."""

import re

from ast_grep_py import SgNode

from crewgate.analysis.nodes import field_text, line_of, of_kinds, parent_of, parts
from crewgate.analysis.suites.compiled_bodies import CompiledBodies, assertion, is_trivial
from crewgate.analysis.suites.javascript_checks import arguments, spelt
from crewgate.analysis.suites.model import ALWAYS, Assertion, BodyTrace, Suite

_TESTS = {"Test", "ParameterizedTest", "RepeatedTest", "TestFactory", "TestTemplate", "Property"}
_SET_UP = {"Before", "BeforeEach", "BeforeAll", "BeforeClass", "BeforeMethod"}
_ANNOTATED = re.compile(r"import org\.(?:junit\.(?:Test|jupiter|\*)|testng)")
_ASSERTING = re.compile(r"(?:assert|check|verify|expect)(?:[A-Z]\w*)?|fail|andExpect")
_BUILT_IN = re.compile(
    r"assert(?:Not)?(?:Equals|Same|Null|True|False|That|ArrayEquals|WithMessage|Throws\w*)"
    r"|verify|fail|andExpect"
)
_CATCHES_FAILURES = re.compile(r"\b(?:Assertion\w*Error|Throwable|Error)\b")


def read_suite(root: SgNode) -> Suite:
    is_annotated = bool(_ANNOTATED.search(root.text()))
    methods = [it for it in root.find_all(kind="method_declaration") if it.field("body")]
    collected = {it: None for it in methods if _is_test(it, is_annotated)}
    others = [it for it in methods if it not in collected]
    bodies, tests = JavaBodies(root, others), []
    set_up = [it for it in others if not _SET_UP.isdisjoint(_annotations(it))]
    for method in collected:
        around, trace = method.ancestors(), BodyTrace()
        classes = [it for it in reversed(around) if it.kind() == "class_declaration"]
        for holder in (*classes, method):
            for name, mark in _annotations(holder).items():
                _mark(name, mark, trace)
        for each in set_up:
            trace.skips += bodies.trace(each).skips if parent_of(each) in around else []
        tests.append(
            bodies.test(method, "".join(f"{field_text(it, 'name')}." for it in classes), trace)
        )
    return bodies.suite(tests, others)


def _annotations(declaration: SgNode) -> dict[str, SgNode]:
    listed = (
        it for part in parts(declaration)[:1] if part.kind() == "modifiers" for it in parts(part)
    )
    return {field_text(it, "name").rpartition(".")[2]: it for it in listed}


def _is_test(method: SgNode, is_annotated: bool) -> bool:
    first, owner = parts(method)[0], parent_of(parent_of(method))
    modifiers = {it.kind() for it in first.children()} if first.kind() == "modifiers" else set()
    if not _TESTS.isdisjoint(_annotations(method)):
        return modifiers.isdisjoint(("private", "static"))
    is_by_name = not is_annotated and field_text(method, "name").startswith("test")
    is_by_class = "Test" in _annotations(owner) and not _annotations(method)
    return "public" in modifiers and (
        is_by_class or (is_by_name and bool(owner.field("superclass")))
    )


def _mark(name: str, mark: SgNode, trace: BodyTrace) -> None:
    code = spelt(mark)
    if name in ("Disabled", "Ignore") or (name == "Test" and "enabled=false" in code):
        trace.skips.append(ALWAYS)
    elif name.startswith(("Disabled", "Enabled")):
        trace.skips.append(code)
    elif name == "Test" and "expected" in code:
        trace.assertions.append(Assertion(code, line_of(mark)))
    elif name.endswith("Source") and name not in ("NullSource", "EmptySource"):
        listed = mark.find(kind="element_value_array_initializer")
        is_listed = listed and name in ("ValueSource", "CsvSource")
        trace.add_table([spelt(it) for it in parts(listed)] if is_listed else None)


class JavaBodies(CompiledBodies):
    telling = re.compile(r"assert|Assert|assum|check|verify|[eE]xpect|fail|return|abort")

    def __init__(self, root: SgNode, helpers: list[SgNode]) -> None:
        super().__init__()
        for method in helpers:
            name, count = field_text(method, "name"), len(parts(method.field("parameters")))
            for key in (name, f"{name}/{count}"):  # overloads
                self.functions.declare(key, parent_of(method), method)
        for node in of_kinds(root, "variable_declarator"):
            if value := node.field("value"):
                self.values.declare(field_text(node, "name"), parent_of(parent_of(node)), value)

    def _rows(self, loop: SgNode) -> list[str] | None:
        table = loop.field("value")
        table = table and self.values.resolved(table)
        if table and field_text(table, "name") in ("of", "asList"):
            return [spelt(it) for it in arguments(table)]
        listed = table and (table.field("value") or table)
        is_listed = listed and listed.kind() == "array_initializer"
        return [spelt(it) for it in parts(listed)] if is_listed else None

    def _walk(self, node: SgNode | None, trace: BodyTrace, guard: str) -> None:
        if node and node.kind() == "assert_statement" and spelt(parts(node)[0]) != "true":
            trace.assertions.append(assertion(node, guard))
        super()._walk(node, trace, guard)

    def _swallows_failures(self, node: SgNode) -> bool:
        return node.kind().startswith("try_") and any(
            _CATCHES_FAILURES.search(parts(it)[0].text())
            and not re.search(r"\b(?:throw|fail|assert\w*)\b", field_text(it, "body"))
            for it in parts(node)
            if it.kind() == "catch_clause"
        )

    def _call(self, call: SgNode, trace: BodyTrace, guard: str) -> bool:
        first, names = call, [field_text(call, "name")]
        while (inner := first.field("object")) and inner.kind() == "method_invocation":
            first, names = inner, [field_text(inner, "name"), *names]
        name, owner = names[0], field_text(first, "object")
        given = [spelt(it) for it in arguments(first)]
        keys = (f"{name}/{len(given)}", name) if owner in ("", "this") else ()
        helper = next(filter(None, (self.functions.seen_from(call, it) for it in keys)), None)
        is_static = not owner or owner.rpartition(".")[2][0].isupper()
        if helper and (self.trace(helper).assertions or self.trace(helper).skips):
            trace.add_call(self.trace(helper), assertion(call, guard))
        elif is_static and name.startswith(("assume", "abort")):
            is_fixed = name == "abort" or (name, *given[:1]) in (
                ("assumeTrue", "false"),
                ("assumeFalse", "true"),
            )
            trace.skips.append((guard or ALWAYS) if is_fixed else spelt(call))
        elif name == "fail" and is_static:
            trace.assertions.append(Assertion(f"not {guard}", line_of(call)))
        elif "andExpect" in names or (is_static and not helper and _ASSERTING.fullmatch(name)):
            lacks_matcher = names == ["assertThat"] and len(given) == 1
            is_vain = is_trivial(name, given) and (name != "assertThat" or len(names) < 3)
            if not (lacks_matcher or is_vain):
                foreign = None if any(map(_BUILT_IN.fullmatch, names)) else name
                trace.assertions.append(assertion(call, guard, foreign))
        else:
            return False
        return True
