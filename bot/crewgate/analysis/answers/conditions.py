"""The fixed values for which a condition holds."""

import re
from itertools import islice, product
from typing import NamedTuple

from ast_grep_py import SgNode

from crewgate.analysis.answers.literals import Scalar, deserialised, scalars, unwrapped
from crewgate.analysis.nodes import field_text, has_token, parts
from crewgate.analysis.suites.scoped import Scoped

_MAX_ALTERNATIVES = 200
_TUPLES = ("tuple", "tuple_expression", "expression_list")
_COLLECTIONS = ("tuple", "list", "set", "array", "array_expression")
_CALLS = ("call", "call_expression", "method_invocation")
_SERIALISES = re.compile(r"\b(?:str|repr|dumps|stringify|join|toString|String|Sprint)\(|^f?[`\"']")
_EQUALS = re.compile(r"(?:.*\.)?(?:equals|equalsIgnoreCase|isEqual|[dD]eepEqual|Equal|array_equal)")


class Equality(NamedTuple):
    subject: str  # the code that is compared
    value: tuple[Scalar, ...]


Alternative = tuple[Equality, ...]  # all of these hold


def alternatives(condition: SgNode, values: Scoped, holds: bool = True) -> list[Alternative]:
    """The ways for the condition to come out as `holds`."""
    node = unwrapped(condition)
    inner = parts(node)
    if node.kind() in _CALLS:
        return _of_call(node, values) if holds else []
    if len(inner) == 1 and has_token(node, "not", "!"):
        return alternatives(inner[0], values, not holds)
    if len(inner) != 2:
        return []
    if has_token(node, "and", "&&", "or", "||"):
        left, right = (alternatives(it, values, holds) for it in inner)
        if has_token(node, "or", "||") == holds or not (left and right):
            return left + right
        return [one + other for one, other in islice(product(left, right), _MAX_ALTERNATIVES)]
    if has_token(node, *(("==", "===") if holds else ("!=", "!=="))):
        return equal(*inner) or equal(*reversed(inner))
    if has_token(node, "in" if holds else "not in"):
        return _one_of(inner[0], inner[1], values)
    return []


def equal(subject: SgNode, constant: SgNode) -> list[Alternative]:
    subject = unwrapped(subject)
    value = scalars(constant)
    if value is None or scalars(subject) is not None:
        return []
    members = parts(subject) if subject.kind() in _TUPLES else [subject]
    if len(members) > 1 and len(members) == len(value):
        return [tuple(Equality(it.text(), (one,)) for it, one in zip(members, value, strict=True))]
    is_text = len(value) == 1 and isinstance(value[0], str)
    if is_text and _SERIALISES.search(subject.text()) and re.search(r"[,\[{']", str(value[0])):
        value = deserialised(str(value[0])) or value
    return [(Equality(subject.text(), value),)]


def callee_and_arguments(call: SgNode) -> tuple[SgNode | None, str, list[SgNode]]:
    """The receiver, the method's name and the arguments."""
    callee = call.field("function") or call
    name = next(
        filter(None, (field_text(callee, it) for it in ("attribute", "property", "field", "name"))),
        callee.text(),
    )
    receiver = callee.field("object") or callee.field("operand") or callee.field("value")
    return receiver, name, parts(call.field("arguments"))


def _of_call(call: SgNode, values: Scoped) -> list[Alternative]:
    receiver, name, given = callee_and_arguments(call)
    if receiver and len(given) == 1 and name in ("includes", "has"):
        return _one_of(given[0], receiver, values)
    sides = [receiver, *given] if receiver and len(given) == 1 else given
    if len(sides) == 2 and _EQUALS.fullmatch(name):
        return equal(*sides) or equal(*reversed(sides))
    return []


def _one_of(subject: SgNode, collection: SgNode, values: Scoped) -> list[Alternative]:
    listed = contents(values.resolved(unwrapped(collection)))
    members = parts(listed) if listed.kind() in _COLLECTIONS else []
    return [it for member in members for it in equal(subject, member)]


def contents(node: SgNode) -> SgNode:
    """What `new Set(...)`, `frozenset(...)` or `Object.freeze(...)` is given."""
    node = unwrapped(node)
    given = parts(node.field("arguments"))
    return unwrapped(given[0]) if len(given) == 1 else node
