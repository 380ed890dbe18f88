"""What the names in a Python test file stand for: helpers, tables and marks."""

import re

from ast_grep_py import SgNode

from crewgate.analysis.nodes import field_text, parts
from crewgate.analysis.python.definitions import assignment_in, base_names, last_name, statements
from crewgate.analysis.python.literals import argument
from crewgate.analysis.suites.model import ALWAYS, BodyTrace
from crewgate.analysis.suites.python_checks import spelt, truth
from crewgate.analysis.suites.scoped import Scoped

_SKIP_MARKS = re.compile(r"_?(?:skip|xfail|expected_?failure)\w*", re.IGNORECASE)
_SKIP_CALLS = ("skip", "xfail", "importorskip", "skipTest", "SkipTest", "exit", "_exit")
_SKIP_OWNERS = ("", "self", "pytest", "unittest")
_MAX_ALIASES = 3
_SEQUENCES = ("list", "tuple", "set", "expression_list", "dictionary")


class Names:
    def __init__(self, root: SgNode) -> None:
        self._values = Scoped()
        self._functions = Scoped()
        self._methods = Scoped()
        self._aliases = {
            field_text(it, "alias"): field_text(it, "name").rpartition(".")[2]
            for it in root.find_all(kind="aliased_import")
        }
        classes = root.find_all(kind="class_definition")
        self.inherited = {base for it in classes for base in base_names(it)}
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
        if any(it.kind().endswith("_splat") for it in rows):
            return None
        return [it for row in rows if (it := self._row(row))]

    def _row(self, row: SgNode) -> str | None:
        if row.kind() != "call" or last_name(row) != "param":
            return spelt(row)
        marked = BodyTrace()
        if marks := argument(row, None, "marks"):
            self.mark(marks, marked)
        values = ",".join(spelt(it) for it in parts(row.field("arguments")) if not it.field("name"))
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


def _receiver(node: SgNode) -> str:
    return field_text(node.field("function") or node, "object")


def skip_condition(call: SgNode, guard: str) -> str:
    return spelt(call) if last_name(call) == "importorskip" else guard or ALWAYS
