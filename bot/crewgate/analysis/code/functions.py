"""Whether each function of a file does work, or only stands for some."""

import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from crewgate.analysis.files.model import Body, Does, Use
from crewgate.analysis.files.nodes import (
    ancestors,
    field_text,
    first_field,
    line_of,
    matching,
    parent_of,
    parts,
    squeeze,
    start_of,
    statements_of,
    unwrapped,
)
from crewgate.analysis.files.packs import FunctionRules
from crewgate.analysis.files.source import Source

_BLOCKS = ("block", "statement_block", "compound_statement", "body_statement", "function_body")
_MARK_LISTS = ("modifiers", "attribute_list")
_EMPTY = r"(?:pass|\.\.\.|:|return(?: None| NotImplemented| undefined| null)?);?"
_LITERAL = r"""-?[\d.]+|[Tt]rue|[Ff]alse|b?"[^"]*"|b?'[^']*'|\[\]|\{\}|\(\)|nil|None"""
_RESULT = r"\b(?:return|yield)\b *+(?!None\b|null\b|;)\S"
_UNFINISHED = (
    r"(?i)\b(?:todo|fixme|stub|placeholder|for now|not implemented|implement (?:me|this|later))\b"
)
_RETIRED = (
    r"(?i)removed|deprecated|no longer|instead|not supported|unsupported\b|does not support"
    r"|not be (?:called|used)"
)
_POSTPONED = r"(?i)\b(?:yet|todo|for now)\b"


def bodies(source: Source) -> dict[str, list[Body]]:
    """By qualified name, less those that are empty by design."""
    rules = source.pack.functions
    assert rules
    found: dict[str, list[Body]] = {}
    for function in matching(
        source.root, {"not": rules.unless} if rules.unless else {}, rules.kinds
    ):
        if name := _qualified_name(function, rules):
            found.setdefault(name, []).append(_body(function, rules, source.syntax.wrappers))
    return found


def redefinitions(source: Source) -> list[Use]:
    """Functions and classes that have the name of an earlier one beside them."""
    rules = source.pack.functions
    assert rules
    if re.search(r"(?m)^\s*#if\b", source.plain):  # each branch may have its own
        return []
    found, seen = [], set()
    for function in matching(source.root, {}, [*rules.kinds, *rules.classes]):
        name, body, scope = name_of(function), body_of(function), parent_of(function)
        if not (name and body) or name in ("_", "init") or marks_of(function, rules.marks):
            continue
        heading = function.text()[: start_of(body) - start_of(function)]
        if not rules.has_overloads:  # but a getter, a setter or a receiver comes before the name
            heading = re.split(rf"\b{re.escape(name)}\b", heading)[0].removeprefix("async ") + name
        key = (parent_of(scope) if scope.kind() == "export_statement" else scope, squeeze(heading))
        if key in seen and function.kind() != "function_expression":
            found.append(Use(name, line_of(function), key[1]))
        seen.add(key)
    return found


def marks_of(node: SgNode, kinds: list[str]) -> list[SgNode]:
    """Its decorators, annotations or attributes. A grammar has them before it, or inside."""
    before: list[SgNode] = []
    previous = node.prev() if kinds else None
    while previous and (previous.kind() in kinds or previous.kind().endswith("comment")):
        before.insert(0, previous)
        previous = previous.prev()
    inside = (mark for part in parts(node) if part.kind() in _MARK_LISTS for mark in parts(part))
    return [mark for mark in (*before, *inside) if mark.kind() in kinds]


def mark_text(mark: SgNode) -> str:
    """`skip(1)` for `@skip(1)` and for `#[skip(1)]`."""
    text = squeeze(mark.text())
    return text[2:-1].strip() if text.startswith("#[") else text.removeprefix("@")


def name_of(node: SgNode) -> str:
    """Of a function or a class. Kotlin's grammar gives its parts no field names."""
    name = node.field("name") or _part(node, ("simple_identifier", "type_identifier"))
    return name.text() if name else ""


def body_of(node: SgNode) -> SgNode | None:
    return node.field("body") or _part(node, ("function_body", "class_body", "enum_class_body"))


def parameters_of(function: SgNode) -> list[SgNode]:
    if listed := function.field("parameters"):
        return parts(listed)
    holder = _part(function, ("function_value_parameters",)) or function
    return [part for part in parts(holder) if part.kind() == "parameter"]


def _part(node: SgNode, kinds: tuple[str, ...]) -> SgNode | None:
    is_declaration = node.kind().endswith(("_declaration", "companion_object"))
    return (
        next((part for part in parts(node) if part.kind() in kinds), None)
        if is_declaration
        else None
    )


def receiver_types(function: SgNode) -> Iterator[str]:
    return (field_text(each, "type").lstrip("*") for each in parts(function.field("receiver")))


def _qualified_name(function: SgNode, rules: FunctionRules) -> str | None:
    is_named = name_of(function) or parent_of(function).kind() in rules.named_by
    if not (is_named and (body_of(function) or rules.may_lack_a_body)):
        return None
    around = reversed(ancestors(function))
    holders = [node for node in around if body_of(node) or node.kind() in rules.named_by]
    marks = [
        mark_text(each) for node in (*holders, function) for each in marks_of(node, rules.marks)
    ]
    if any(re.match(rules.empty_by_design, mark) for mark in marks):
        return None
    owners = [_name(holder, rules) for holder in holders]
    name = ".".join(filter(None, [*owners, *receiver_types(function), name_of(function)]))
    if rules.has_overloads:
        types = map(_type_of, parameters_of(function))
        name += f"({', '.join(types)})"
    return name + "".join(f" #[{mark}]" for mark in marks if re.match(rules.variant_marks, mark))


def _name(holder: SgNode, rules: FunctionRules) -> str:
    if holder.kind() in rules.named_by:
        return (first_field(holder, "name", "key", "property", "left") or holder).text()
    if holder.kind() == "impl_item":
        return " as ".join(filter(None, (field_text(holder, "type"), field_text(holder, "trait"))))
    return name_of(holder)


def _type_of(parameter: SgNode) -> str:
    _, colon, after = parameter.text().partition(":")
    return squeeze(after) if colon else field_text(parameter, "type")


def _body(function: SgNode, rules: FunctionRules, wrappers: list[str]) -> Body:
    code = _statements(function, rules, wrappers)
    value = f"(?:{_LITERAL}|{rules.empty_values})"
    constant = rf"return (?:{value}(?:, {value})*|(?:Ok|Some)\({value}\))(?: as \w+)?;?"
    unimplemented = (
        rf"(?is)(?:return )?(?:{rules.not_implemented}|(?:raise|throw|panic|{rules.errors})\b"
        r".*(?:not.?(?:yet.?)?implemented|unimplemented|todo))"
    )
    first = next((line for line in code if line not in ("pass", "...")), "pass")
    last = code[-1] if code else ""
    only_raises = re.match(unimplemented, first)
    does = Does.CONSTANT if re.fullmatch(constant, first) else Does.WORK
    if only_raises or re.fullmatch(_EMPTY, first):
        does = Does.NOTHING
    return Body(
        line_of(function),
        does,
        lines=sum(each.count("\n") + 1 for each in code),
        has_parameters=bool(_parameters(function)),
        reads_parameters=not _parameters(function).isdisjoint(re.findall(r"\w+", " ".join(code))),
        has_result=any(re.search(_RESULT, each) for each in code),
        admits_it=bool(
            re.search(_UNFINISHED, function.text())
            or last == "..."
            or re.match(unimplemented, last)
        ),
        is_retired=bool(
            only_raises and re.search(_RETIRED, first) and not re.search(_POSTPONED, first)
        ),
    )


def _statements(function: SgNode, rules: FunctionRules, wrappers: list[str]) -> list[str]:
    """With `return` before a result that needs none."""
    block = body_of(function)
    if block is None:
        return []
    if block.kind() not in _BLOCKS or block.text().startswith("="):
        return [f"return {unwrapped(block, wrappers).text().lstrip('= ')}"]
    statements = statements_of(block)
    if rules.ends_with_result != "always":
        statements = [each for each in statements if not _is_docstring(each)]
    code = [each.text() for each in statements]
    is_typed = rules.ends_with_result == "if typed" and function.field("return_type")
    if code and (is_typed or rules.ends_with_result == "always") and not code[-1].endswith(";"):
        code[-1] = f"return {code[-1].removeprefix('return').lstrip()}".rstrip()
    return code


def _parameters(function: SgNode) -> set[str]:
    names = set(re.findall(r"[(,]\s*\**(\w+)", field_text(function, "parameters")))
    for parameter in parameters_of(function):
        name = field_text(parameter, "name") or field_text(parameter, "pattern")
        names.update(re.findall(r"\w+", name or parameter.text().partition(":")[0])[-1:])
    return names - {"self", "cls"}


def _is_docstring(statement: SgNode) -> bool:
    inner = statement.child(0) if statement.kind() == "expression_statement" else statement
    return inner is not None and inner.kind() == "string"
