"""Tests as jest, vitest, Playwright and Cypress collect them."""

import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from crewgate.analysis.nodes import field_text, line_of, parts
from crewgate.analysis.suites.javascript_bodies import ScriptBodies
from crewgate.analysis.suites.javascript_checks import arguments, chain, is_modifier, spelt, truth
from crewgate.analysis.suites.model import ALWAYS, BodyTrace, Suite, Test, throwing

_TESTS = ("it", "test", "xit", "xtest", "fit", "specify", "xspecify")
_GROUPS = ("describe", "xdescribe", "fdescribe", "suite", "context", "xcontext")
_SKIPPING = {"skip", "todo", "fail", "fails", "failing", "fixme"}
_SKIPPING |= {name for name in (*_TESTS, *_GROUPS) if name.startswith("x")}
_HOOKS = ("before", "beforeEach", "beforeAll")
_FOCUSING = {"only", "fit", "fdescribe"}
_OPTION = re.compile(r"\b(skip|todo|fails|only):(?!false)")
_UNFOCUSED = "another test has .only"


def read_suite(root: SgNode) -> Suite:
    return ScriptSuite(root).read()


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
                    ALWAYS if truth(condition) is False else spelt(condition)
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
                skips += [it for hook in hooks for it in self._bodies.trace(hook).skips]
            elif (calls and is_modifier(names, calls[-1])) or _is_plain_branch(inner):
                skips += self._bodies.skips_in(statement)
        return skips

    def _declared(
        self, names: list[str], calls: list[SgNode], prefix: str, trace: BodyTrace, is_focused: bool
    ) -> Iterator[tuple[Test, bool]]:
        given = arguments(calls[-1])
        if not given:
            return
        options = "".join(spelt(it) for it in given if it.kind() == "object")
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
                and truth(first) is not (modifier == "runIf")
            ):
                trace.skips.append(spelt(first) if truth(first) is None else ALWAYS)
        title = given[0].text().strip("\"'`")
        body = next(filter(None, map(self._bodies.function, given[1:])), None)
        if names[0] in _GROUPS:
            yield from self._tests(body, f"{prefix}{title} > ", trace, is_focused)
            return
        # A wrapper, as in it("...", withServer(async () => {...})), is looked through.
        body = body or next(
            (it for arg in given[1:] for it in arg.find_all(kind="arrow_function")), None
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
