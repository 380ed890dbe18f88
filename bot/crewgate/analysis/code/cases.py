"""Where a function gives a fixed result for a fixed input: branches, switches and lookup tables."""

import re
from collections.abc import Iterator
from itertools import islice, product

from ast_grep_py import SgNode

from crewgate.analysis.code.functions import body_of, name_of, parameters_of
from crewgate.analysis.code.literals import scalars
from crewgate.analysis.files.model import Equality, Scalar, SpecialCase
from crewgate.analysis.files.nodes import (
    Scoped,
    ancestors,
    bound_by,
    field_text,
    first_field,
    kind_rules,
    line_of,
    matching,
    parent_of,
    parts,
    unwrapped,
)
from crewgate.analysis.files.source import Source

_MAX_WAYS = 200
_BLOCKS = (
    "block",
    "statement_block",
    "statement_list",
    "expression_statement",
    "else_clause",
    "compound_statement",
    "statements",
    "control_structure_body",
    "then",
    "else",
)
_RESULTS = (
    "return_statement",
    "return_expression",
    "yield",
    "yield_expression",
    "yield_statement",
    "control_transfer_statement",
)
_ASSIGNMENTS = ("assignment", "assignment_expression", "assignment_statement")
_PATTERNS = ("union_pattern", "or_pattern", "case_pattern", "match_pattern", "match_condition_list")
_LABELS = ("case_pattern", "when_condition", "switch_pattern", "pattern")
_TUPLES = ("tuple", "tuple_expression", "expression_list")
_COLLECTIONS = ("tuple", "list", "set", "array", "array_expression")
_SWITCH = re.compile(r"(?:\w+_)?(?:switch|match|when)_(?:statement|expression)|case$")
# In any condition that holds for a fixed value. Most do not, and are not worth taking apart.
_MAY_BE_FIXED = re.compile(
    r"""[=!]=\s*(?:[-"'`\d(\[{@]|[\w.:!]+[("'\[{])|["'`\d\])]\s*[=!]=| in\s"""
    r"""|[eE]qual|\.includes|\.has\("""
)
# For ast-grep, which compiles them for each file, and is slow with classes such as `\w`.
_MAY_BE_A_TABLE = r"= *([a-zA-Z0-9.<>, ]*(\(|\(\) *)?[\[{]|\(|Map\.of\(|[\"'0-9].*,)"
_MAY_COMPARE = r"[=!]=| in[ \n]|[eE]qual|\.includes|\.has\(|\]$|\.get(OrDefault)? *\("
_TABLE = re.compile(r"(?:(?:self|cls|this)\.)?(\w*)")
_SERIALISES = r"\b(?:str|repr|dumps|stringify|join|toString|String|Sprint)\(|^f?[`\"']"
_IN_SERIALISED = r""""([^"]*)"|'([^']*)'|(\d+(?:\.\d+)?)"""
_EQUALS = r"(?:.*\.)?(?:[eE]quals|equalsIgnoreCase|isEqual|[dD]eepEqual|Equal|array_equal)"

_Way = tuple[Equality, ...]  # for a condition to hold: all of these do
_Result = tuple[Scalar, ...] | None  # None unless it is fixed
_Branch = tuple[SgNode, list[_Way], _Result]


def special_cases(source: Source) -> list[SpecialCase]:
    return list(dict.fromkeys(_Cases(source).read()))


class _Cases:
    def __init__(self, source: Source) -> None:
        assert source.pack.cases
        self._kinds, self._syntax, self._root = source.pack.cases, source.syntax, source.root
        self._tables = Scoped()

    def read(self) -> Iterator[SpecialCase]:
        kinds = self._kinds
        rules = (
            {"any": kind_rules(self._syntax.variables), "regex": _MAY_BE_A_TABLE},
            {"any": kind_rules([*kinds.branches, *kinds.lookups]), "regex": _MAY_COMPARE},
            {"any": kind_rules(kinds.arms)},
        )
        nodes = [(node.kind(), node) for node in matching(self._root, {"any": rules})]
        for kind, node in nodes:
            if kind in self._syntax.variables:
                self._declare(node)
        for kind, node in nodes:
            if kind in kinds.branches:
                yield from _with_inputs(node, self._of_branch(node), is_in_table=False)
            elif kind in kinds.arms:
                yield from _with_inputs(node, self._of_arm(node), is_in_table=True)
            elif kind in kinds.lookups:
                yield from _with_inputs(node, self._of_lookup(node), is_in_table=True)

    def _declare(self, variable: SgNode) -> None:
        name, value = bound_by(variable)
        if value:
            self._tables.declare(name, _function_around(variable) or self._root, value)

    def _of_branch(self, node: SgNode) -> Iterator[_Branch]:
        kind = node.kind()
        condition, then, otherwise = map(node.field, ("condition", "consequence", "alternative"))
        if kind in ("return_statement", "arrow_function"):
            condition = parts(node)[-1] if parts(node) else None
        elif condition and not then:  # PHP and Ruby call it the body, and Swift has no name for it
            blocks = (part for part in parts(node) if part.kind() == "statements")
            then = node.field("body") or next(blocks, None)
        elif kind == "conditional_expression" and not condition:
            then, condition, otherwise = parts(node)
        if not (condition and _MAY_BE_FIXED.search(condition.text())):
            return
        if ways := self._ways(condition):
            yield node, ways, self._result(then) if then else ()
        elif then and (ways := self._ways(condition, holds=False)):
            if not otherwise and re.search(r"\breturn\b", then.text()):  # a guard
                following = (each for each in node.next_all() if "comment" not in each.kind())
                otherwise = next(following, None)
            yield node, ways, self._result(otherwise) if otherwise else None

    def _of_arm(self, arm: SgNode) -> Iterator[_Branch]:
        switch = next(node for node in ancestors(arm) if _SWITCH.match(node.kind()))
        subjects = switch.field_children("subject")
        first = parts(switch)[0]
        is_subject = first.kind() not in self._kinds.arms and "case" not in first.kind()
        subject = first_field(switch, "value", "condition") or (first if is_subject else None)
        if arm.kind() == "switch_label":
            labels, holder = parts(arm), parent_of(arm)
        elif labels := [part for part in parts(arm) if part.kind() in _LABELS]:
            holder = arm
        else:
            label = first_field(arm, "pattern", "value") or next(iter(parts(arm)), arm)
            labels, holder = parts(label) if label.kind() == "expression_list" else [label], arm
        while len(parts(holder)) == 1 and (following := holder.next()):  # it falls through
            holder = following
        body = [part for part in parts(holder) if part.kind() != "break_statement"]
        if len(subjects) > 1:
            given = zip(subjects, map(self._scalars, labels), strict=False)
            ways = [tuple(Equality(each.text(), value) for each, value in given if value)]
        elif subject is None or self._bare(subject).text() == "true":
            ways = [way for label in labels for way in self._ways(label)]
        else:
            options = (option for label in labels for option in _options(label))
            ways = [way for option in options for way in self._equal(subject, option)]
        yield arm, ways, self._result(body[-1]) if body else None

    def _of_lookup(self, node: SgNode) -> Iterator[_Branch]:
        text = node.text()
        start = _TABLE.match(text)
        is_named = start and start[1] in self._tables.by_name
        if not (is_named or "{" in text or text.startswith(("new ", "Map.of", "dict("))):
            return
        if node.field("arguments"):
            table, method, keys = _callee_and_arguments(node)
            keys = keys[:1] if method in ("get", "getOrDefault") else []
        else:
            table, *keys = (part for part in parts(node) if part.kind() != "optional_chain")
        if not (table and keys):
            return
        name = re.sub(r"^(?:self|cls|this)\.", "", table.text())
        for key, value in self._entries(self._tables.seen_from(table, name) or table):
            if key.kind() == "property_identifier":
                ways: list[_Way] = [(Equality(keys[0].text(), (key.text(),)),)]
            elif len(keys) > 1:
                given = zip(keys, self._scalars(key) or (), strict=False)
                ways = [tuple(Equality(each.text(), (one,)) for each, one in given)]
            else:
                ways = self._equal(keys[0], key)
            yield key, ways, self._scalars(value)

    def _entries(self, table: SgNode) -> Iterator[tuple[SgNode, SgNode]]:
        text = "".join(table.text().split())
        if text.startswith("Map.of("):
            given = parts(table.field("arguments"))
            yield from zip(given[::2], given[1::2], strict=False)
        elif "{" in text or "[[" in text or "[(" in text:
            listed = self._contents(table)
            for entry in parts(first_field(listed, "body", "initializer") or listed):
                is_row = entry.kind() in ("array", "tuple") and listed != self._bare(table)
                if (is_row or entry.kind() in self._kinds.pairs) and len(pair := parts(entry)) == 2:
                    yield self._bare(pair[0]), pair[1]

    def _result(self, node: SgNode) -> _Result:
        """What a branch ends with."""
        while node.kind() in _BLOCKS:
            inner = [part for part in parts(node) if part.kind() != "break_statement"]
            if not inner:
                return None
            node = inner[-1]
        kind = node.kind()
        if kind in ("raise_statement", "throw_statement"):
            return ()
        if kind in _ASSIGNMENTS:
            return self._scalars(node.field("right") or node)
        if kind.endswith("_statement") and kind not in _RESULTS:
            return None
        is_an_action = node.field("arguments") and parent_of(node).kind() == "expression_statement"
        return None if is_an_action else self._scalars(node)

    def _ways(self, condition: SgNode, holds: bool = True) -> list[_Way]:
        """The ways for the condition to come out as `holds`."""
        node = self._bare(condition)
        if node.kind() in self._syntax.calls:
            return self._ways_of_call(node) if holds else []
        inner = parts(node)
        signs = {child.kind() for child in node.children() if not child.is_named()}
        if len(inner) == 1 and signs & {"not", "!"}:
            return self._ways(inner[0], not holds)
        if len(inner) != 2:
            return []
        if signs & {"and", "&&", "or", "||"}:
            left, right = (self._ways(side, holds) for side in inner)
            if bool(signs & {"or", "||"}) == holds or not (left and right):
                return left + right
            return [one + other for one, other in islice(product(left, right), _MAX_WAYS)]
        if signs & ({"==", "==="} if holds else {"!=", "!=="}):
            return self._equal(*inner) or self._equal(*reversed(inner))
        return self._one_of(*inner) if ("in" if holds else "not in") in signs else []

    def _ways_of_call(self, call: SgNode) -> list[_Way]:
        receiver, name, given = _callee_and_arguments(call)
        if receiver and len(given) == 1 and name in ("includes", "has"):
            return self._one_of(given[0], receiver)
        sides = [receiver, *given] if receiver and len(given) == 1 else given
        if len(sides) == 2 and re.fullmatch(_EQUALS, name):
            return self._equal(*sides) or self._equal(*reversed(sides))
        return []

    def _one_of(self, subject: SgNode, collection: SgNode) -> list[_Way]:
        listed = self._contents(self._tables.resolved(self._bare(collection)))
        members = parts(listed) if listed.kind() in _COLLECTIONS else []
        return [way for member in members for way in self._equal(subject, member)]

    def _equal(self, subject: SgNode, constant: SgNode) -> list[_Way]:
        value = self._scalars(constant)
        if value is None or self._scalars(subject := self._bare(subject)) is not None:
            return []
        members = parts(subject) if subject.kind() in _TUPLES else [subject]
        if len(members) > 1 and len(members) == len(value):
            pairs = zip(members, value, strict=True)
            return [tuple(Equality(member.text(), (one,)) for member, one in pairs)]
        text = value[0] if len(value) == 1 and isinstance(value[0], str) else ""
        if re.search(r"[,\[{']", text) and re.search(_SERIALISES, subject.text()):
            found = re.findall(_IN_SERIALISED, text)
            value = tuple(float(number) if number else a or b for a, b, number in found) or value
        return [(Equality(subject.text(), value),)]

    def _contents(self, node: SgNode) -> SgNode:
        """What `new Set(...)`, `frozenset(...)` or `Object.freeze(...)` is given."""
        node = self._bare(node)
        given = parts(node.field("arguments"))
        return self._bare(given[0]) if len(given) == 1 else node

    def _bare(self, node: SgNode) -> SgNode:
        return unwrapped(node, self._syntax.wrappers)

    def _scalars(self, node: SgNode) -> _Result:
        return scalars(node, self._syntax)


def _with_inputs(
    place: SgNode, branches: Iterator[_Branch], is_in_table: bool
) -> Iterator[SpecialCase]:
    """Those that compare what the function around them is given."""
    fixed = [
        (at, way, result) for at, ways, result in branches if result is not None for way in ways
    ]
    if fixed and (function := _function_around(place)):
        subjects = {compared.subject for _, way, _ in fixed for compared in way}
        inputs = {subject for subject in subjects if _is_input(subject, function)}
        for at, way, result in fixed:
            if all(compared.subject in inputs for compared in way):
                yield SpecialCase(_name(function), line_of(at), way, result, is_in_table)


def _options(pattern: SgNode) -> list[SgNode]:
    if pattern.kind() in _PATTERNS:
        return [option for part in parts(pattern) for option in _options(part)]
    return [pattern]


def _callee_and_arguments(call: SgNode) -> tuple[SgNode | None, str, list[SgNode]]:
    """The receiver, the method's name and the arguments."""
    callee = call.field("function") or call
    name = first_field(callee, "attribute", "property", "field", "name") or callee
    receiver = first_field(callee, "object", "operand", "value", "expression")
    return receiver, name.text(), parts(call.field("arguments"))


def _function_around(node: SgNode) -> SgNode | None:
    around = (node, *ancestors(node))
    return next((each for each in around if body_of(each) and _parameters(each)), None)


def _parameters(node: SgNode) -> str:
    is_arrow = node.kind() == "arrow_function"
    listed = node.field("parameters") or (node.field("parameter") if is_arrow else None)
    return listed.text() if listed else " ".join(each.text() for each in parameters_of(node))


def _name(function: SgNode) -> str:
    names = (first_field(node, "name", "key", "left") for node in (function, *ancestors(function)))
    name = next(filter(None, names), None)
    return (name_of(function) or (name.text() if name else "default")).rpartition(".")[2]


def _is_input(subject: str, function: SgNode) -> bool:
    """Whether it is a parameter, a part of one or a local variable, and not arithmetic on them."""
    code = re.sub(r"""(["']).*?\1|->""", "", subject)
    if re.search(r"[%*/&+-]|\blen\(|\.(?:[lL]ength|size)\b|\btypeof\b", code):
        return False
    words = set(re.findall(r"[^\W\d]\w*", subject))
    header = field_text(function, "receiver") + _parameters(function)
    if not words.isdisjoint([*re.findall(r"\w+", header), "this"]):
        return True
    return not words.isdisjoint(
        re.findall(r"\b(\w++)\s*(?::[^=\n]*)?=(?!=)", (body_of(function) or function).text())
    )
