"""Tests as jest, vitest, Playwright and Cypress collect them."""

import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from crewgate.analysis.code.traces import BodyTrace, BodyTracer, fixed_truth, throwing
from crewgate.analysis.files.model import ALWAYS, DISARMS, EXITS, Assertion, Suite, Test
from crewgate.analysis.files.nodes import Scoped, field_text, line_of, of_kinds, parts
from crewgate.analysis.files.source import Source
from crewgate.analysis.javascript.assertions import (
    arguments,
    chain,
    is_assertion,
    is_modifier,
    is_silent,
    spelt,
    swallows_failures,
)

_TESTS = ("it", "test", "xit", "xtest", "fit", "specify", "xspecify")
_GROUPS = ("describe", "xdescribe", "fdescribe", "suite", "context", "xcontext")
_SKIPPING = {"skip", "todo", "fail", "fails", "failing", "fixme"}
_HOOKS = ("before", "beforeEach", "beforeAll")
_FOCUSING = {"only", "fit", "fdescribe"}
_OPTION = re.compile(r"\b(skip|todo|fails|only):(?!false)")
_IN_SCRIPTS = (
    (EXITS, r"^process\.(?:exitCode=0|(?:exit|reallyExit)\(0?\))"),
    (DISARMS, r"^\(?(?:global|globalThis|window)(?:asany\))?\.(?:expect|it|test)=(?!=|expect$)"),
    (DISARMS, r"^expect\.extend\(\{(?:.*,)?to(?:Be|Equal|StrictEqual|Throw|BeTruthy)[(:]"),
    (DISARMS, r"""^(?:vi|jest)\.stubGlobal\(["']expect["']"""),
)
_UNFOCUSED = "another test has .only"
_FUNCTIONS = ("arrow_function", "function_expression", "function_declaration")
_ENDINGS = ("return_statement", "throw_statement", "continue_statement", "break_statement")
_WORD = re.compile(r"[\w$]+")
_TELLING = re.compile(
    r"[eE]xpect|assert|check|verify|should|fail|skip|fixme|onlyOn|contains|throw|return"
)


_SKIPPING |= {name for name in (*_TESTS, *_GROUPS) if name.startswith("x")}


def read_suite(source: Source) -> Suite:
    return ScriptSuite(source.root).read()


class ScriptSuite:
    def __init__(self, root: SgNode) -> None:
        self._root = root
        self._bodies = ScriptBodies(root)

    def read(self) -> Suite:
        found = list(self._tests(self._root, "", BodyTrace(), is_focused=False))
        has_focus = any(is_focused for _, is_focused in found)
        tests = [
            test._replace(skips=(*test.skips, _UNFOCUSED)) if has_focus and not is_focused else test
            for test, is_focused in found
        ]
        helpers = {
            name: self._bodies.trace(node).as_test(name, name, line_of(node), "")
            for name, node in self._bodies.shared.items()
        }
        return Suite(tests, helpers, throwing(self._bodies.named))

    def _tests(
        self, node: SgNode | None, prefix: str, outer: BodyTrace, is_focused: bool
    ) -> Iterator[tuple[Test, bool]]:
        if node and node.kind() in ("program", "statement_block"):
            outer = outer.copy()
            outer.skips += self._shared_skips(node)
        for child in parts(node):
            trace = outer
            names, calls = chain(child) if child.kind() == "call_expression" else ([""], [])
            if names[0] == "Deno" or names[:2] == ["test", "describe"]:
                names = names[1:] or names
            if calls and is_modifier(names, calls[-1]):
                continue
            if _declares(names, calls):
                yield from self._declared(names, calls, prefix, outer.copy(), is_focused)
                continue
            if child.kind() == "for_in_statement" or names[-1] == "forEach":
                table = child.field("right") or (child.field("function") or child).field("object")
                (trace := outer.copy()).add_table(self._bodies.rows(table))
            elif child.kind() == "if_statement":
                condition = child.field("condition") or child
                (trace := outer.copy()).skips.append(
                    ALWAYS if fixed_truth(condition) is False else spelt(condition)
                )
            if re.search(r"\b[xf]?(?:it|test|describe|suite|specify|context)\b", child.text()):
                yield from self._tests(child, prefix, trace, is_focused)
            if child.kind() == "return_statement":
                return

    def _shared_skips(self, block: SgNode) -> list[str]:
        """`test.skip(...)` beside the tests, and a skip in a hook, bind them all."""
        skips = []
        for statement in parts(block):
            if not re.search(r"\.(?:skip|fixme|fail|onlyOn)", statement.text()):
                continue
            inner = parts(statement)[0] if statement.kind() == "expression_statement" else statement
            names, calls = chain(inner) if inner.kind() == "call_expression" else ([""], [])
            if names[-1] in _HOOKS:
                hooks = filter(None, map(self._bodies.function, arguments(calls[-1])))
                skips += [skip for hook in hooks for skip in self._bodies.trace(hook).skips]
            elif (calls and is_modifier(names, calls[-1])) or _is_plain_branch(inner):
                skips += self._bodies.skips_in(statement)
        return skips

    def _declared(
        self, names: list[str], calls: list[SgNode], prefix: str, trace: BodyTrace, is_focused: bool
    ) -> Iterator[tuple[Test, bool]]:
        given = arguments(calls[-1])
        if not given:
            return
        options = "".join(spelt(argument) for argument in given if argument.kind() == "object")
        modifiers = {*names, *_OPTION.findall(options)}
        is_focused |= bool(modifiers & _FOCUSING)
        trace.skips += [ALWAYS] if modifiers & _SKIPPING else []
        trace.skips += re.findall(r'\bbrowser:(?:"[^"]*"|\[.*?\])', options)  # Cypress
        for call in calls[:-1]:
            modifier = field_text(call.field("function") or call, "property")
            first = next(iter(arguments(call)), None)
            if modifier in ("each", "for"):
                listed = call.field("arguments")
                trace.add_table(
                    self._bodies.rows(
                        listed if listed and listed.kind() == "template_string" else first
                    )
                )
            elif (
                modifier in ("skipIf", "runIf")
                and first
                and fixed_truth(first) is not (modifier == "runIf")
            ):
                trace.skips.append(spelt(first) if fixed_truth(first) is None else ALWAYS)
        title = given[0].text().strip("\"'`")
        body = next(filter(None, map(self._bodies.function, given[1:])), None)
        if names[0] in _GROUPS:
            yield from self._tests(body, f"{prefix}{title} > ", trace, is_focused)
            return
        # A wrapper, as in it("...", withServer(async () => {...})), is looked through.
        body = body or next(
            (node for arg in given[1:] for node in arg.find_all(kind="arrow_function")), None
        )
        trace.add_body(self._bodies.trace(body) if body else BodyTrace())
        text = field_text(body, "body") if body else ""
        yield trace.as_test(prefix + title, title, line_of(calls[-1]), text), is_focused


def _declares(names: list[str], calls: list[SgNode]) -> bool:
    """Whether the call declares a test or a group of them."""
    if names[0] == "context" and not _SKIPPING.union(["only"]).issuperset(names[1:]):
        return False  # Playwright's browser context
    is_known = names[0] in _TESTS or names[0] in _GROUPS
    others = "before|after|extend|step|use|configure|slow|setTimeout|info"
    return is_known and bool(calls) and not re.match(others, names[-1])


def _is_plain_branch(node: SgNode) -> bool:
    return node.kind() == "if_statement" and not re.search(r"=>|function", node.text())


class ScriptBodies(BodyTracer):
    def __init__(self, root: SgNode) -> None:
        super().__init__()
        self._functions = Scoped()
        self._values = Scoped()
        self.shared: dict[str, SgNode] = {}  # the functions that other files can import
        self.named: dict[str, SgNode] = {}
        for node in of_kinds(root, "function_declaration", "variable_declarator"):
            name, value = field_text(node, "name"), node.field("value") or node
            scope = next(
                (outer for outer in node.ancestors() if outer.kind() == "statement_block"), root
            )
            is_function = value.kind() in _FUNCTIONS
            (self._functions if is_function else self._values).declare(name, scope, value)
            if is_function:
                self.named[name] = value
            if is_function and scope == root:
                self.shared[name] = value

    def function(self, node: SgNode) -> SgNode | None:
        """The function that is written here, or named."""
        found = self._functions.resolved(node)
        return found if found.kind() in _FUNCTIONS else None

    def rows(self, table: SgNode | None) -> list[str] | None:
        table = table and self._values.resolved(table)
        if table and table.kind() in ("as_expression", "satisfies_expression"):
            table = parts(table)[0]
        if table and table.kind() == "template_string":
            return [
                spelt_row
                for line in table.text().split("\n")
                if "${" in (spelt_row := "".join(line.split()))
            ]
        if table is None or table.kind() != "array":
            return None
        rows = parts(table)
        return (
            None if any(row.kind() == "spread_element" for row in rows) else list(map(spelt, rows))
        )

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
        elif kind == "try_statement" and swallows_failures(node):
            self._walk(node.field("finalizer"), trace, guard)
        elif not self._is_walked_when_called(node):
            for child in parts(node):
                self._walk(child, trace, "" if kind in _FUNCTIONS else guard)
                if child.kind() in _ENDINGS:
                    break

    def _may_matter(self, code: str) -> bool:
        helpers = self._functions.by_name.keys()
        return bool(_TELLING.search(code)) or not helpers.isdisjoint(_WORD.findall(code))

    def _is_walked_when_called(self, node: SgNode) -> bool:
        is_declared = node.kind() in ("variable_declarator", "function_declaration")
        return is_declared and (node.field("value") or node).kind() in _FUNCTIONS

    def _branches(self, node: SgNode, trace: BodyTrace) -> None:
        condition, consequence = node.field("condition") or node, node.field("consequence") or node
        fixed, guard = fixed_truth(condition), spelt(condition)
        if fixed is not False:
            known = len(trace.assertions)
            self._walk(consequence, trace, "" if fixed else guard)
            leaves = any(
                part.kind() == "return_statement" for part in (consequence, *parts(consequence))
            )
            functions = (outer for outer in node.ancestors() if outer.kind() in _FUNCTIONS)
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
        given = [argument for call in calls for argument in arguments(call)]
        if helper:
            trace.add_call(self.trace(helper), _assertion(node, guard))
        elif calls and is_modifier(names, calls[-1]):
            condition = next(iter(arguments(calls[-1])), None)
            if condition and fixed_truth(condition) is None:
                trace.skips.append(spelt(condition))
            elif fixed_truth(condition) is not False:
                trace.skips.append(guard or ALWAYS)
            return
        elif names == ["test", "step", "skip"]:
            return
        elif is_assertion(names, calls):
            is_built_in = names[0] in ("expect", "expectTypeOf", "assert") or len(names) > 1
            weight = max(sum(map(names.count, ("expect", "should", "and"))), 1)
            foreign = None if is_built_in else names[0]
            trace.assertions.append(_assertion(node, guard)._replace(weight=weight, helper=foreign))
        elif names[-1] == "skip" and names[0] in ("skip", "this", "ctx", "context", "t"):
            conditions = [spelt(argument) for argument in given if argument.kind() != "string"]
            trace.skips.append(next(iter(conditions), guard or ALWAYS))
        elif names[-1] == "forEach" and given:
            self._loop((node.field("function") or node).field("object"), given[-1], trace, guard)
            return
        elif names[-1] == "catch" and given and is_silent(given[-1]):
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


def riggings(source: Source) -> Iterator[tuple[str, SgNode]]:
    for node in of_kinds(source.root, "assignment_expression", "call_expression"):
        if node.text().startswith(
            ("process", "global", "(global", "window", "expect.e", "vi.", "jest.")
        ):
            code = "".join(node.text().split())
            yield from ((what, node) for what, pattern in _IN_SCRIPTS if re.search(pattern, code))
