"""The tests of a language whose pack describes them: each with all that it asserts or skips."""

import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from crewgate.analysis.code.functions import mark_text, marks_of, receiver_types
from crewgate.analysis.code.traces import BodyTrace, BodyTracer, fixed_truth, throwing
from crewgate.analysis.files.model import ALWAYS, Assertion, Suite, Test
from crewgate.analysis.files.nodes import (
    Scoped,
    bound_by,
    field_text,
    first_field,
    line_of,
    matching,
    of_kinds,
    parent_of,
    parts,
    spelling,
    squeeze,
    statements_of,
    unwrapped,
)
from crewgate.analysis.files.source import Source

# Most such checks only guard a step that sets the scene, so they weigh nothing.
_ERROR_CHECK = "no error"
_UNWRAPS = "unwraps"
_BLOCKS = ("block", "class_body", "declaration_list")
_ENDING = re.compile(r"(?:return|continue|break|throw)\b")
_CONSTANT = re.compile(r'-?[\d.]+|true|false|nil|null|"[^"]*"')
_OWN_CALL = re.compile(r"(?:self\.|this\.|\w+::)*\w+")

_Link = tuple[str, list[str]]  # of a chain of calls: `.c` and `y` in `a.b(x).c(y)`


def read_suite(source: Source) -> Suite:
    return _Suite(source).read()


class _Suite(BodyTracer):
    def __init__(self, source: Source) -> None:
        super().__init__()
        pack, root, text = source.pack, source.root, source.text
        assert pack.tests
        assert pack.functions
        self._rules, self._syntax, self._mark_kinds = (
            pack.tests,
            source.syntax,
            pack.functions.marks,
        )
        self._tests = dict.fromkeys(matching(root, pack.tests.collected, pack.functions.kinds))
        self._others = [
            function
            for function in of_kinds(root, *pack.functions.kinds)
            if function.field("body") and function not in self._tests
        ]
        self._file_marks = re.findall(pack.tests.file_marks, text)
        self._aliases = dict.fromkeys(re.findall(pack.tests.selves, text), "self")
        self._aliases |= dict.fromkeys(re.findall(pack.tests.handles, text), "t")
        self._telling = re.compile(pack.tests.telling)
        self._tables = set(matching(root, pack.tests.tables))
        self._swallowing = set(matching(root, rule) if (rule := pack.tests.swallowing) else ())
        self._helpers, self._values = Scoped(), Scoped()
        # The assertions of the code under test are not the test's.
        holds_code = pack.tests.inline_start and pack.tests.inline_start in text
        self._declare(
            root, [each for each in self._others if not holds_code or each.parent() != root]
        )

    def read(self) -> Suite:
        named = {field_text(function, "name"): function for function in self._others}
        helpers = {
            name: self.trace(function).as_test(name, name, line_of(function), "")
            for name, function in named.items()
        }
        set_up = [
            function
            for function in self._others
            if any(re.match(self._rules.set_up, text) for text, _ in self._marks(function))
        ]
        return Suite([self._test(each, set_up) for each in self._tests], helpers, throwing(named))

    def _declare(self, root: SgNode, helpers: list[SgNode]) -> None:
        for function in helpers:
            name, count = field_text(function, "name"), len(parts(function.field("parameters")))
            for key in (name, f"{name}/{count}"):  # overloads
                self._helpers.declare(key, parent_of(function), function)
        for variable in of_kinds(root, *self._syntax.variables):
            name, value = bound_by(variable)
            if value:
                value = unwrapped(value, self._syntax.wrappers)
                scope = next(
                    (node for node in variable.ancestors() if node.kind() in _BLOCKS), root
                )
                is_helper = self._rules.closures_are_called and value.kind() in self._rules.closures
                (self._helpers if is_helper else self._values).declare(name, scope, value)

    def _test(self, function: SgNode, set_up: list[SgNode]) -> Test:
        around, trace, line = function.ancestors(), BodyTrace(), line_of(function)
        groups = [node for node in reversed(around) if node.kind() in self._rules.groups]
        marks = [(spelling(text), function) for text in self._file_marks]
        self._apply(
            [*marks, *(m for node in (*groups, function) for m in self._marks(node))], trace
        )
        for output in re.findall(self._rules.expected_output, function.text()):
            trace.assertions.append(Assertion("".join(output.split()), line))
        for each in set_up:
            trace.skips += self.trace(each).skips if parent_of(each) in around else []
        trace.add_body(self.trace(function))
        if trace.assertions and not any(each.weight for each in trace.assertions):
            trace.assertions.append(Assertion("ends without an error", line))
        trace.assertions = [each for each in trace.assertions if each.code != _UNWRAPS]
        title = field_text(function, "name")
        owners = [*(field_text(group, "name") for group in groups), *receiver_types(function)]
        name = self._rules.separator.join([*owners, title])
        return trace.as_test(name, title, line, field_text(function, "body"))

    def _marks(self, node: SgNode) -> Iterator[tuple[str, SgNode]]:
        for mark in marks_of(node, self._mark_kinds):
            yield re.sub(r"^(?:\w+\.)+", "", spelling(mark_text(mark))), mark

    def _apply(self, marks: list[tuple[str, SgNode]], trace: BodyTrace) -> None:
        rows = []
        for text, mark in marks:
            fitting = ((rule.does, re.match(rule.start, text)) for rule in self._rules.marks)
            for does, match in fitting:
                if not match:
                    continue
                if does in ("skip", "skip if"):
                    trace.skips.append(ALWAYS if does == "skip" else match[0])
                elif does == "assert":
                    trace.assertions.append(Assertion(text, line_of(mark)))
                elif does == "add a row":
                    rows.append(text)
                else:
                    tables = matching(mark, self._rules.tables) if does == "list rows" else []
                    trace.add_table(_items(tables[0]) if tables else None)
        if rows:
            trace.add_table(rows)

    def _walk(self, node: SgNode | None, trace: BodyTrace, guard: str) -> None:
        if node is None or node in self._swallowing or not self._may_matter(node.text()):
            return
        kind, rules = node.kind(), self._rules
        if kind in ("if_statement", "if_expression"):
            self._branches(node, trace)
        elif kind in rules.loops:
            self._walk(node.field("body"), body := BodyTrace(), guard)
            trace.add_loop(self._rows(node), body)
        elif kind in rules.closures:
            if node not in self._helpers.declared:  # else it is walked where it is called
                self._closure(node, trace)
        elif kind in rules.arms and parts(node):
            self._each(node, trace, spelling(parts(node)[0].text()))
        elif (kind in self._syntax.calls or kind in rules.statements) and self._call(
            node, trace, guard
        ):
            for argument in parts(node.field("arguments")):
                closure = unwrapped(argument, self._syntax.wrappers)
                self._walk(closure if closure.kind() in rules.closures else None, trace, guard)
        else:
            self._each(node, trace, guard)

    def _may_matter(self, code: str) -> bool:
        helpers = self._helpers.by_name.keys()
        return bool(self._telling.search(code)) or not helpers.isdisjoint(re.findall(r"\w+", code))

    def _each(self, node: SgNode, trace: BodyTrace, guard: str) -> None:
        for child in statements_of(node):
            self._walk(child, trace, guard)
            if _ENDING.match(child.text()):
                return

    def _closure(self, node: SgNode, trace: BodyTrace) -> None:
        """A subtest that is skipped loses its assertions, and the test goes on."""
        self._each(node, inner := BodyTrace(), "")
        if ALWAYS not in inner.skips:
            trace.add_body(inner)

    def _branches(self, node: SgNode, trace: BodyTrace) -> None:
        condition, consequence = node.field("condition") or node, node.field("consequence") or node
        steps = list(filter(None, [node.field("initializer"), condition]))
        for step in steps:
            self._walk(step, trace, "")
        guard = ";".join(spelling(step.text()) for step in steps)
        fixed = fixed_truth(condition)
        if fixed is not False:
            known = len(trace.assertions), len(trace.skips)
            self._walk(consequence, trace, "" if fixed else guard)
            code = [each.text() for each in statements_of(consequence) or [consequence]]
            leaves = any(re.fullmatch(r"return(?: Ok\(\(\)\))?;?", each) for each in code)
            is_silent = known == (len(trace.assertions), len(trace.skips))
            if leaves and (fixed or (is_silent and self._is_a_tests_own(node))):
                trace.skips.append(ALWAYS if fixed else guard)
        if not fixed:
            self._walk(node.field("alternative"), trace, f"else {guard}")

    def _is_a_tests_own(self, statement: SgNode) -> bool:
        """Whether a `return` here leaves a test, and not a helper, a callback or a loop."""
        for node in statement.ancestors():
            if node.kind() in self._rules.closures or node.kind() in self._rules.loops:
                return False
            if node.field("parameters") and node.field("body"):
                return node not in self._helpers.declared
        return False

    def _rows(self, loop: SgNode) -> list[str] | None:
        """None unless they are listed. An empty list is filled later."""
        table = first_field(loop, "value", "right") or parts(loop)[0].field("right")
        while table and (table := self._values.resolved(table)) not in self._tables:
            is_a_call = table.kind() in ("argument_list", "arguments")
            table = None if is_a_call else next(reversed(parts(table)), None)
        return (_items(table) or None) if table else None

    def _call(self, call: SgNode, trace: BodyTrace, guard: str) -> bool:
        """Adds what the call asserts or skips. False if it does neither."""
        is_statement = call.kind() in self._rules.statements
        links = [(squeeze(call.text()), [])] if is_statement else self._links(call)
        first, dot, rest = "()".join(callee for callee, _ in links).partition(".")
        chain = (self._aliases.get(first, first) if dot else first) + dot + rest
        callee, given = next((link for link in links if link[1]), links[0])
        name, shapes = re.split(r"[.:]", callee)[-1].rstrip("!"), list(map(self._shape, given))
        shape = "".join(f"{word} " for word in (chain, *shapes))
        does = next((rule.does for rule in self._rules.calls if re.match(rule.start, shape)), None)
        is_own = _OWN_CALL.fullmatch(chain) or ("t" in shapes[:2] and does != "assert")
        names = [f"{name}/{len(given)}", name] if is_own else []
        callbacks = [] if does else given
        helpers = (self._helpers.seen_from(call, each) for each in (*names, *callbacks))
        found = Assertion(("if " if guard else "") + spelling(call.text()), line_of(call))
        if helper := next(filter(None, helpers), None):
            inner = self.trace(helper)
            # The arguments of one that only sets the scene may change unnoticed.
            sets_the_scene = inner.assertions and not any(each.weight for each in inner.assertions)
            trace.add_call(inner, inner.assertions[0] if sets_the_scene else found)
        elif does in ("assert", "assert elsewhere"):
            if len(links) > 2 or not _is_trivial(name, given[shapes[:1] == ["t"] :]):
                trace.assertions.append(found._replace(helper=None if does == "assert" else name))
        elif does == "fail" and not re.fullmatch(self._rules.routine_guard, guard):
            trace.assertions.append(Assertion(f"not {guard}", found.line))
        elif does in ("fail", "expect no error", "unwrap"):
            code = _UNWRAPS if does == "unwrap" else _ERROR_CHECK
            trace.assertions.append(Assertion(code, found.line, weight=0))
        elif does in ("skip", "skip if"):
            trace.skips.append((guard or ALWAYS) if does == "skip" else spelling(call.text()))
        return bool(helper) or does not in (None, "unwrap")

    def _links(self, call: SgNode) -> list[_Link]:
        listed, inner = call.field("arguments") or parts(call)[-1], call.child(0)
        while inner and inner.kind() not in self._syntax.calls:
            inner = inner.child(0)
        callee = call.text().removesuffix(listed.text()).removeprefix(inner.text() if inner else "")
        own = re.sub(r"(?:::)?<.*>", "", spelling(callee)), _items(listed)
        return [*(self._links(inner) if inner else ()), own]

    def _shape(self, argument: str) -> str:
        is_handle = self._aliases.get(argument) == "t" or argument.endswith(".T()")
        return "t" if is_handle else argument if argument in ("true", "false") else "_"


def _items(listed: SgNode) -> list[str]:
    """By its commas, as a grammar may leave the arguments of a macro as tokens."""
    found = [""]
    for token in listed.children()[1:-1]:
        if token.kind() == ",":
            found.append("")
        else:
            found[-1] += spelling(token.text())
    return list(filter(None, found))


def _is_trivial(name: str, arguments: list[str]) -> bool:
    """Of an assertion such as `assertTrue(true)` or `assert_eq!(a, a)`."""
    if re.search(r"(?i)(?<!not)(?<!not_)(?:equals?|eq|same)$", name):
        return len(arguments) >= 2 and arguments[0] == arguments[1]
    wanted = "false" if name.endswith("False") else "true"
    if re.search(r"(?:True|False|assert)$", name):
        return wanted in arguments[:1] or (arguments[-1:] == [wanted] and len(arguments) == 2)
    return name == "assertThat" and bool(arguments and _CONSTANT.fullmatch(arguments[0]))
