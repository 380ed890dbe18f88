"""What the names in a Python test file stand for: helpers, tables and marks."""

import re

from ast_grep_py import SgNode

from crewgate.analysis.nodes import field_text, parts
from crewgate.analysis.python import definitions as syntax
from crewgate.analysis.python.definitions import last_name, statements
from crewgate.analysis.python.literals import argument
from crewgate.analysis.suites.model import ALWAYS, Trace
from crewgate.analysis.suites.python_checks import spelt, truth

_SKIP_MARKS = re.compile(r"_?(?:skip|xfail|expected_?failure)\w*", re.IGNORECASE)
_SKIP_CALLS = ("skip", "xfail", "importorskip", "skipTest", "SkipTest", "exit", "_exit")
_SEQUENCES = ("list", "tuple", "set", "expression_list", "dictionary")


class Names:
    def __init__(self, root: SgNode) -> None:
        self._values: dict[str, SgNode] = {}  # of the module's variables
        self._aliases = {
            field_text(it, "alias"): field_text(it, "name").rpartition(".")[2]
            for it in root.find_all(kind="aliased_import")
        }
        self.functions: dict[str, SgNode] = {}
        self.inherited: set[str] = set()
        self._index(root)

    def _index(self, scope: SgNode | None) -> None:
        for node in statements(scope):
            if node.kind() == "class_definition":
                self.inherited.update(syntax.base_names(node))
                self._index(node.field("body"))
            elif node.kind() == "function_definition":
                self.functions[field_text(node, "name")] = node
            elif (assignment := syntax.assignment_in(node)) and (
                value := assignment.field("right")
            ):
                self._values[field_text(assignment, "left")] = value

    def mark(self, mark: SgNode, trace: Trace, depth: int = 0) -> None:
        name = self.name(mark)
        if mark.kind() in ("list", "tuple"):
            for item in parts(mark):
                self.mark(item, trace, depth)
        elif name in self._values and depth < 5 and "." not in mark.text().partition("(")[0]:
            self.mark(self._values[name], trace, depth + 1)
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

    def rows(self, table: SgNode | None) -> list[str] | None:
        table = table and self._values.get(table.text(), table)
        if table is None or table.kind() not in _SEQUENCES:
            return None
        rows = parts(table)
        if any(it.kind().endswith("_splat") for it in rows):
            return None
        return [it for row in rows if (it := self._row(row))]

    def _row(self, row: SgNode) -> str | None:
        if row.kind() != "call" or last_name(row) != "param":
            return spelt(row)
        marked = Trace()
        if marks := argument(row, None, "marks"):
            self.mark(marks, marked)
        values = ",".join(spelt(it) for it in parts(row.field("arguments")) if not it.field("name"))
        is_alone = argument(row, 1) is None
        return None if ALWAYS in marked.skips else values if is_alone else f"({values})"

    def name(self, node: SgNode) -> str:
        name = last_name(node)
        return self._aliases.get(name, name)

    def skips(self, call: SgNode) -> bool:
        receiver = field_text(call.field("function") or call, "object")
        name = self.name(call)
        if name in ("exit", "_exit"):
            return receiver in ("pytest", "os")
        return name in _SKIP_CALLS and self._aliases.get(receiver, receiver) in (
            "",
            "self",
            "pytest",
            "unittest",
        )


def skip_condition(call: SgNode, guard: str) -> str:
    return spelt(call) if last_name(call) == "importorskip" else guard or ALWAYS
