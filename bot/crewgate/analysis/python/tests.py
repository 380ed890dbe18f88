"""Tests as pytest and unittest collect them."""

import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from crewgate.analysis.code.traces import BodyTrace, BodyTracer, throwing
from crewgate.analysis.files.model import ALWAYS, Assertion, Suite, Test
from crewgate.analysis.files.nodes import Scoped, field_text, line_of, parts
from crewgate.analysis.files.source import Source
from crewgate.analysis.python.assertions import (
    conjuncts,
    is_assertion,
    is_built_in,
    spelt,
    swallows_failures,
    truth,
)
from crewgate.analysis.python.syntax import (
    DEFINITIONS,
    argument,
    assignment_in,
    base_names,
    decorators,
    last_name,
    statements,
)

_SET_UP = ("setUp", "asyncSetUp", "setUpClass", "setUpModule", "setup_method", "setup_class")
_ENDINGS = ("return_statement", "raise_statement", "continue_statement", "break_statement")
_HOLDERS = (
    *("block", "while_statement", "match_statement", "case_clause"),
    *("class_definition", "decorated_definition"),
)
_SKIP_MARKS = re.compile(r"_?(?:skip|xfail|expected_?failure)\w*", re.IGNORECASE)
_SKIP_CALLS = ("skip", "xfail", "importorskip", "skipTest", "SkipTest", "exit", "_exit")
_SKIP_OWNERS = ("", "self", "pytest", "unittest")
_MAX_ALIASES = 3
_SEQUENCES = ("list", "tuple", "set", "expression_list", "dictionary")


def read_suite(source: Source) -> Suite:
    return PythonSuite(source.root).read()


class _Names:
    def __init__(self, root: SgNode) -> None:
        self._values = Scoped()
        self._functions = Scoped()
        self._methods = Scoped()
        self._aliases = {
            field_text(node, "alias"): field_text(node, "name").rpartition(".")[2]
            for node in root.find_all(kind="aliased_import")
        }
        classes = root.find_all(kind="class_definition")
        self.inherited = {base for definition in classes for base in base_names(definition)}
        self.functions: dict[str, SgNode] = {}  # of the module and its classes
        for scope in (root, *classes, *root.find_all(kind="function_definition")):
            self._index(scope)

    def _index(self, scope: SgNode) -> None:
        for node in statements(scope.field("body") or scope):
            assignment = assignment_in(node)
            if assignment and (value := assignment.field("right")):
                self._values.declare(field_text(assignment, "left"), scope, value)
            elif node.kind() == "function_definition" != scope.kind():
                name = field_text(node, "name")
                holder = self._functions if scope.kind() == "module" else self._methods
                holder.declare(name, scope, node)
                self.functions.setdefault(name, node)

    def helper(self, call: SgNode) -> SgNode | None:
        """The file's own function or method that is called."""
        name, receiver = last_name(call), _receiver(call)
        if receiver in ("self", "cls"):
            inherited = next(iter(self._methods.by_name.get(name, {}).values()), None)
            return self._methods.seen_from(call, name) or inherited
        return None if receiver else self._functions.seen_from(call, name)

    def mark(self, mark: SgNode, trace: BodyTrace, depth: int = 0) -> None:
        name = self.name(mark)
        value = None if _receiver(mark) else self._values.seen_from(mark, name)
        if mark.kind() in ("list", "tuple"):
            for item in parts(mark):
                self.mark(item, trace, depth)
        elif value and depth < _MAX_ALIASES:
            self.mark(value, trace, depth + 1)
        elif name in ("parametrize", "expand"):
            rows = argument(mark, 1, "argvalues") if name == "parametrize" else argument(mark, 0)
            trace.add_table(self.rows(rows))
        elif _SKIP_MARKS.fullmatch(name):
            condition = None if name == "skip" else argument(mark, 0, "condition")
            fixed = truth(condition) if condition and condition.kind() != "string" else None
            if fixed is None and condition:
                trace.skips.append(spelt(condition))
            elif fixed is None or fixed != ("Unless" in name):
                trace.skips.append(ALWAYS)
        else:
            trace.marks |= {name}

    def rows(self, table: SgNode | None) -> list[str] | None:
        table = table and self._values.resolved(table)
        if table and spelt(table) == "range(0)":
            return []
        if table is None or table.kind() not in _SEQUENCES:
            return None
        rows = parts(table)
        if any(row.kind().endswith("_splat") for row in rows):
            return None
        return [spelt_row for row in rows if (spelt_row := self._row(row))]

    def _row(self, row: SgNode) -> str | None:
        if row.kind() != "call" or last_name(row) != "param":
            return spelt(row)
        marked = BodyTrace()
        if marks := argument(row, None, "marks"):
            self.mark(marks, marked)
        values = ",".join(
            spelt(part) for part in parts(row.field("arguments")) if not part.field("name")
        )
        is_alone = argument(row, 1) is None
        return None if ALWAYS in marked.skips else values if is_alone else f"({values})"

    def name(self, node: SgNode) -> str:
        name = last_name(node)
        return self._aliases.get(name, name)

    def skips(self, call: SgNode) -> bool:
        receiver = _receiver(call)
        name = self.name(call)
        if name in ("exit", "_exit"):
            return receiver in ("pytest", "os")
        return name in _SKIP_CALLS and self._aliases.get(receiver, receiver) in _SKIP_OWNERS


class PythonSuite:
    def __init__(self, root: SgNode) -> None:
        self._root = root
        self._names = _Names(root)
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
            trace.skips += [spelt(condition) for condition in _conditions_around(node, scope)]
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
            assignment = assignment_in(node)
            if node.kind() in DEFINITIONS:
                found[name := field_text(node, "name")] = node
                is_automatic = any("autouse=True" in spelt(mark) for mark in decorators(node))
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
                skips = [call for call in node.find_all(kind="call") if self._names.skips(call)]
                guards = " ".join(map(spelt, _conditions_around(node, scope)))
                if "__main__" not in guards:
                    shared.skips += [skip_condition(call, guards) for call in skips]
        return found

    def _is_suite(self, name: str, node: SgNode) -> bool:
        bases = set(base_names(node)) - {"object"}
        if bases or name in self._names.inherited:
            return True
        has_constructor = any(
            field_text(found, "name") == "__init__" for found in statements(node.field("body"))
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


class PythonBodies(BodyTracer):
    def __init__(self, names: _Names) -> None:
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
            trace.assertions += [_assertion(part, guard) for part in conjuncts(parts(node)[0])]
        elif kind == "if_statement":
            self._branches(node, trace)
        elif kind == "for_statement":
            self._walk(node.field("body"), body := BodyTrace(), guard)
            trace.add_loop(self._names.rows(node.field("right")), body)
            self._walk(node.field("alternative"), trace, guard)
        elif kind in ("try_statement", "with_statement"):
            for part in parts(node):
                if not (part == node.field("body") and swallows_failures(node)):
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
            leaves = any(part.kind() == "return_statement" for part in parts(consequence))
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
            elif is_assertion(call, name):
                foreign = None if is_built_in(name) else name
                trace.assertions.append(_assertion(call, guard)._replace(helper=foreign))
            elif self._names.skips(call):
                trace.skips.append(skip_condition(call, guard))


def _assertion(node: SgNode, guard: str) -> Assertion:
    return Assertion(("if " if guard else "") + spelt(node), line_of(node))


def _may_be_called(function: SgNode) -> bool:
    around = function.ancestors()
    if decorators(function) or around[1].kind() == "class_definition":
        return True
    outer = next(outer for outer in around if outer.kind() == "function_definition")
    return len(re.findall(rf"\b{re.escape(field_text(function, 'name'))}\b", outer.text())) > 1


def _is_nested(node: SgNode) -> bool:
    """Whether a `return` here leaves something other than a test."""
    function = next(outer for outer in node.ancestors() if outer.kind() == "function_definition")
    return not field_text(function, "name").startswith("test")


def _receiver(node: SgNode) -> str:
    return field_text(node.field("function") or node, "object")


def skip_condition(call: SgNode, guard: str) -> str:
    return spelt(call) if last_name(call) == "importorskip" else guard or ALWAYS
