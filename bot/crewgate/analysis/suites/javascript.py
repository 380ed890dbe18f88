"""Tests as jest and vitest collect them."""

import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from crewgate.analysis.nodes import field_text, line_of, parts
from crewgate.analysis.suites.javascript_bodies import ScriptBodies
from crewgate.analysis.suites.javascript_checks import arguments, chain, spelt, truth
from crewgate.analysis.suites.model import ALWAYS, BodyTrace, Suite, Test

_TESTS = ("it", "test", "xit", "xtest", "fit", "specify")
_GROUPS = ("describe", "xdescribe", "fdescribe", "suite")
_SKIPPING = {"skip", "todo", "fails", "failing", "fixme", "xit", "xtest", "xdescribe"}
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
        return Suite(tests, helpers)

    def _tests(
        self, node: SgNode | None, prefix: str, outer: BodyTrace, is_focused: bool
    ) -> Iterator[tuple[Test, bool]]:
        for child in parts(node):
            trace = outer
            names, calls = chain(child) if child.kind() == "call_expression" else ([""], [])
            if names[0] == "Deno" or names[:2] == ["test", "describe"]:
                names = names[1:] or names
            if (names[0] in _TESTS or names[0] in _GROUPS) and not re.match(
                "before|after|extend|step|use", names[-1]
            ):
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
            if re.search(r"\b[xf]?(?:it|test|describe|suite|specify)\b", child.text()):
                yield from self._tests(child, prefix, trace, is_focused)
            if child.kind() == "return_statement":
                return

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
