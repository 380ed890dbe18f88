"""Walks a jest or vitest test, and the helpers that it calls."""

from ast_grep_py import SgNode

from crewgate.analysis.nodes import field_text, line_of, of_kinds, parts
from crewgate.analysis.suites import javascript_checks as checks
from crewgate.analysis.suites.javascript_checks import arguments, chain, spelt, truth
from crewgate.analysis.suites.model import ALWAYS, Assertion, Trace

FUNCTIONS = ("arrow_function", "function_expression", "function_declaration")
_ENDINGS = ("return_statement", "throw_statement", "continue_statement", "break_statement")
_LEAVES = {"identifier", "string", "number", "type_annotation", "property_identifier"}


class Bodies:
    def __init__(self, root: SgNode) -> None:
        self.functions: dict[str, SgNode] = {}
        self._values: dict[str, SgNode] = {}
        self._traces: dict[SgNode, Trace] = {}
        for node in of_kinds(root, "function_declaration", "variable_declarator"):
            value = node.field("value") or node
            holder = self.functions if value.kind() in FUNCTIONS else self._values
            holder[field_text(node, "name")] = value

    def rows(self, table: SgNode | None) -> list[str] | None:
        table = table and self._values.get(table.text(), table)
        if table and table.kind() in ("as_expression", "satisfies_expression"):
            table = parts(table)[0]
        if table and table.kind() == "template_string":
            return [
                it for line in table.text().split("\n") if "${" in (it := "".join(line.split()))
            ]
        if table is None or table.kind() != "array":
            return None
        rows = parts(table)
        return None if any(it.kind() == "spread_element" for it in rows) else list(map(spelt, rows))

    def trace(self, function: SgNode) -> Trace:
        if function not in self._traces:
            self._traces[function] = Trace()  # a helper may call itself
            trace = Trace()
            self._walk(function.field("body"), trace, 1, "")
            self._traces[function] = trace
        return self._traces[function]

    def _walk(self, node: SgNode | None, trace: Trace, times: int, guard: str) -> None:
        """Through what can run and whose failure the runner would see."""
        if node is None or (kind := node.kind()) in _LEAVES:
            return
        if kind == "call_expression" or (
            kind == "member_expression" and node.text().startswith("expect(")
        ):
            self._call(node, trace, times, guard)
        elif kind == "if_statement":
            self._branches(node, trace, times)
        elif kind == "for_in_statement":
            self._loop(node.field("right"), node.field("body"), trace, times, guard)
        elif kind == "generic_type" and field_text(node, "name") == "Expect":
            trace.assertions.append(Assertion(spelt(node), line_of(node), times))
        elif kind == "throw_statement" and guard:
            trace.assertions.append(Assertion(f"not {guard}", line_of(node), times))
        elif not self._is_never_called(node):
            unheard = (
                node.field("body")
                if kind == "try_statement" and checks.swallows_failures(node)
                else None
            )
            for child in parts(node):
                if unheard is None or child != unheard:
                    self._walk(child, trace, times, "" if kind in FUNCTIONS else guard)
                if child.kind() in _ENDINGS:
                    break

    def _is_never_called(self, node: SgNode) -> bool:
        if node.kind() not in ("variable_declarator", "function_declaration"):
            return False
        name = field_text(node, "name")
        block = next((it for it in node.ancestors() if it.kind() == "statement_block"), node)
        return name in self.functions and block.text().count(name) == 1

    def _branches(self, node: SgNode, trace: Trace, times: int) -> None:
        condition, consequence = node.field("condition") or node, node.field("consequence") or node
        fixed, guard = truth(condition), spelt(condition)
        if fixed is not False:
            depth = sum(
                it.kind() in FUNCTIONS and not _is_given_to_runner(it) for it in node.ancestors()
            )
            if spelt(consequence).strip("{}") == "return" and not depth:
                trace.skips.append(ALWAYS if fixed else guard)
            self._walk(consequence, trace, times, "" if fixed else guard)
        if not fixed:
            self._walk(node.field("alternative"), trace, times, "else")

    def _loop(
        self, table: SgNode | None, body: SgNode | None, trace: Trace, times: int, guard: str
    ) -> None:
        rows = self.rows(table)
        trace.cases += rows or ()
        trace.is_open_ended |= rows is None
        self._walk(body, trace, times * (1 if rows is None else len(rows)), guard)

    def _call(self, node: SgNode, trace: Trace, times: int, guard: str) -> None:
        names, calls = chain(node)
        helper = self.functions.get(names[0]) if len(names) == 1 else None
        given = [it for call in calls for it in arguments(call)]
        if helper or checks.is_assertion(names, calls):
            seen = Assertion(("if " if guard else "") + spelt(node), line_of(node), times)
            if helper:
                trace.add_call(self.trace(helper), seen, times)
            elif names[0] in ("expect", "expectTypeOf", "assert") or len(names) > 1:
                trace.assertions.append(seen._replace(weight=times * max(names.count("expect"), 1)))
            else:
                trace.assertions.append(seen._replace(helper=names[0]))
        elif names[-1] == "skip" and names[0] in ("skip", "this", "ctx", "context", "t"):
            conditions = [spelt(it) for it in given if it.kind() != "string"]
            trace.skips.append(next(iter(conditions), guard or ALWAYS))
        elif names[-1] == "forEach" and given:
            table = (node.field("function") or node).field("object")
            self._loop(table, given[-1], trace, times, guard)
            return
        elif names[-1] == "catch" and given and checks.is_silent(given[-1]):
            return
        for argument in given:
            self._walk(argument, trace, times, guard)
        if not names[0]:  # a function called where it is written
            self._walk(calls[0].field("function"), trace, times, guard)


def _is_given_to_runner(function: SgNode) -> bool:
    call = function.ancestors()[1:2]
    return bool(call) and chain(call[0])[0][0] in ("it", "test", "describe")
