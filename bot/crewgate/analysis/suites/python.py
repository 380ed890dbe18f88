"""Tests as pytest and unittest collect them."""

import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from crewgate.analysis.nodes import field_text, line_of, parts
from crewgate.analysis.python import definitions as syntax
from crewgate.analysis.python.definitions import decorators, last_name, statements
from crewgate.analysis.suites.model import ALWAYS, BodyTrace, Suite, Test, throwing
from crewgate.analysis.suites.python_bodies import PythonBodies
from crewgate.analysis.suites.python_checks import spelt
from crewgate.analysis.suites.python_names import Names, skip_condition

_SET_UP = ("setUp", "asyncSetUp", "setUpClass", "setUpModule", "setup_method", "setup_class")


def read_suite(root: SgNode) -> Suite:
    return PythonSuite(root).read()


class PythonSuite:
    def __init__(self, root: SgNode) -> None:
        self._root = root
        self._names = Names(root)
        self._bodies = PythonBodies(self._names)

    def read(self) -> Suite:
        tests = list(self._tests(self._root, "", BodyTrace()))
        helpers = {
            name: self._bodies.trace(node).as_test(name, name, line_of(node), "")
            for name, node in self._names.functions.items()
            if not name.startswith("test")
        }
        return Suite(tests, helpers, throwing(self._names.functions))

    def _tests(self, scope: SgNode, prefix: str, outer: BodyTrace) -> Iterator[Test]:
        shared = outer.copy()
        for name, node in self._definitions(scope, shared).items():
            trace = shared.copy()
            marks = decorators(node)
            for mark in marks:
                self._names.mark(mark, trace)
            trace.skips += [spelt(it) for it in _conditions_around(node, scope)]
            if node.kind() == "class_definition":
                if self._is_suite(name, node):
                    yield from self._tests(node.field("body") or node, f"{prefix}{name}.", trace)
            elif name.startswith("test") and "fixture" not in map(last_name, marks):
                trace.add_body(self._bodies.trace(node))
                yield trace.as_test(prefix + name, name, line_of(node), field_text(node, "body"))

    def _definitions(self, scope: SgNode, shared: BodyTrace) -> dict[str, SgNode]:
        """Those that stand once the scope has run. What binds them all goes to `shared`."""
        found: dict[str, SgNode] = {}
        for node in statements(scope):
            assignment = syntax.assignment_in(node)
            if node.kind() in syntax.DEFINITIONS:
                found[name := field_text(node, "name")] = node
                is_automatic = any("autouse=True" in spelt(it) for it in decorators(node))
                if name in _SET_UP or is_automatic:
                    shared.skips += self._bodies.trace(node).skips
            elif node.kind() == "delete_statement":
                for name in re.findall(r"\w+", node.text()):
                    found.pop(name, None)
            elif assignment and field_text(assignment, "left") == "pytestmark":
                self._names.mark(assignment.field("right") or node, shared)
            elif assignment and spelt(assignment) == "__test__=False":
                shared.skips.append(ALWAYS)
            elif assignment and spelt(assignment).endswith(".__test__=False"):
                found.pop(assignment.text().partition(".")[0], None)
            elif not (assignment and found.pop(field_text(assignment, "left"), None)):
                skips = [it for it in node.find_all(kind="call") if self._names.skips(it)]
                guards = " ".join(map(spelt, _conditions_around(node, scope)))
                if "__main__" not in guards:
                    shared.skips += [skip_condition(it, guards) for it in skips]
        return found

    def _is_suite(self, name: str, node: SgNode) -> bool:
        bases = set(syntax.base_names(node)) - {"object"}
        if bases or name in self._names.inherited:
            return True
        has_constructor = any(
            field_text(it, "name") == "__init__" for it in statements(node.field("body"))
        )
        return name.startswith("Test") and not has_constructor


def _conditions_around(node: SgNode, scope: SgNode) -> Iterator[SgNode]:
    for holder in node.ancestors():
        if holder == scope:
            return
        if holder.kind() == "if_statement" and (condition := holder.field("condition")):
            yield condition
        elif holder.kind() == "except_clause":
            yield parts(holder)[0]
