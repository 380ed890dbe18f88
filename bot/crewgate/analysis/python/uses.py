"""Where a value travels in Python, and which mentions of an API are no use of it."""

import re
from collections.abc import Iterable

from ast_grep_py import SgNode

from crewgate.analysis.nodes import ancestors, field_text, has_token, is_field, parent_of, parts
from crewgate.analysis.python.expressions import PythonExpressions
from crewgate.analysis.python.literals import argument, positional_arguments
from crewgate.analysis.python.scopes import NameRole, is_target, name_of, role_of
from crewgate.analysis.tracer import Tracer, outermost
from crewgate.analysis.values import Text, is_constant, names_in, union

_IN_MEMORY = frozenset({Text(":memory:"), "io.BytesIO()", "io.StringIO()"})
_ONLY_INSPECTING = frozenset({"isinstance", "issubclass", "hasattr", "callable"})
# APIs that reach the file system only when given this argument.
_PATH_ARGUMENTS = {
    "logging.basicConfig": (None, "filename"),
    "pandas.DataFrame().to_csv": (0, "path_or_buf"),
    "pandas.DataFrame().to_json": (0, "path_or_buf"),
}
_TARGET_FIELDS = {
    "assignment": "left",
    "augmented_assignment": "left",
    "for_statement": "left",
    "for_in_clause": "left",
    "as_pattern": "alias",
    "named_expression": "name",
    "default_parameter": "name",
    "typed_default_parameter": "name",
    "function_definition": "name",
}


class PythonTracer(Tracer):
    global_prefix = "builtins."
    conduits = frozenset({"argument_list", "pair", "keyword_argument"})
    naming_kinds = frozenset({"identifier", "attribute", "call", "subscript"})

    def __init__(self, resolver: PythonExpressions) -> None:
        super().__init__(resolver, resolver.scopes.occurrences)
        self._scopes = resolver.scopes

    def expression_at(self, identifier: SgNode) -> SgNode | None:
        role = role_of(identifier)
        if role is NameRole.MEMBER:
            attribute = parent_of(identifier)
            return None if is_target(attribute, parent_of(attribute)) else attribute
        return identifier if role is NameRole.READ else None

    def follow(self, node: SgNode) -> None:
        annotation = _annotation_around(node)
        if annotation is None:
            super().follow(node)
        elif self.is_of_interest(node):
            self.watch(self.receivers(annotation, parent_of(annotation)))

    def follow_quoted(self, annotation: SgNode) -> None:
        """An annotation in quotes has no identifiers to find it by."""
        if self._watched.intersection(re.findall(r"\w+", annotation.text())):
            self.watch(self.receivers(annotation, parent_of(annotation)))

    def receivers(self, node: SgNode, parent: SgNode) -> Iterable[str]:
        match parent.kind():
            case "return_statement":
                return [name_of(self._scopes.around(parent)[0].field("name"))]
            case "class_definition":
                bases = names_in(union(map(self.resolver.values, parts(node))))
                has_methods = any(self.catalogue.lists(f"{base}()") for base in bases)
                return [name_of(parent.field("name")), "self", "super"] if has_methods else ()
            case "typed_parameter":
                return _names_in_target(parts(parent)[0])
            case kind if kind in _TARGET_FIELDS:
                return _names_in_target(parent.field(_TARGET_FIELDS[kind]))
        return ()

    def is_continued(self, node: SgNode, parent: SgNode) -> bool:
        if parent.kind() == "attribute":
            return True
        if parent.kind() == "argument_list":
            call = parent_of(parent)
            if field_text(call, "function") == "getattr" and parts(parent)[0] == node:
                return is_constant(self.resolver.values(argument(call, 1)))
        return False

    def is_excused(self, node: SgNode, name: str, capability: str) -> bool:
        parent = parent_of(node)
        if parent.kind() == "call" and is_field(parent, "function", node):
            return capability == "filesystem" and self._stays_off_disk(parent, name)
        return name in _PATH_ARGUMENTS or _is_only_mentioned(node, name)

    def whole_expression(self, node: SgNode) -> SgNode:
        if parent_of(node).kind() in ("dotted_name", "aliased_import"):
            return next(it for it in ancestors(node) if it.kind().endswith("_statement"))
        node = outermost(node, {"attribute": "object"})
        return outermost(node, {"call": "function", "subscript": "value"})

    def _stays_off_disk(self, call: SgNode, name: str) -> bool:
        if name in _PATH_ARGUMENTS:
            return argument(call, *_PATH_ARGUMENTS[name]) is None
        if name == "pathlib.Path().replace":
            return len(positional_arguments(call)) > 1  # the str of a `str | Path`
        if name.startswith(("pathlib.", "shutil.", "builtins.")):
            return False
        first = self.resolver.values(argument(call, 0, "database"))
        return bool(first and first <= _IN_MEMORY) or argument(call, None, "fileobj") is not None


def _names_in_target(target: SgNode | None) -> list[str]:
    if target is None or target.kind() == "subscript":
        return []
    if target.kind() in ("identifier", "attribute"):
        return [name_of(target.field("attribute") or target)]
    return [name for part in parts(target) for name in _names_in_target(part)]


def _annotation_around(node: SgNode) -> SgNode | None:
    """The whole annotation that the node is part of. A call inside one does run."""
    annotation = None
    for ancestor in ancestors(node):
        kind = ancestor.kind()
        if kind in ("call", "block", "expression_statement"):
            break
        if kind == "type_alias_statement" and field_text(ancestor, "left").startswith("("):
            return None  # the grammar's reading of `type(x).y = z`
        if kind == "type":
            annotation = ancestor
    return annotation


def _is_only_mentioned(node: SgNode, name: str) -> bool:
    """Whether the API is named as a type, or only to see whether it is there."""
    parent = parent_of(node)
    is_class = name.rpartition(".")[2][:1].isupper() or name == "socket.socket"
    while parent.kind() == "tuple" or (is_class and parent.kind() == "binary_operator"):
        node, parent = parent, parent_of(parent)
    match parent.kind():
        case "argument_list":
            function = field_text(parent_of(parent), "function").rpartition(".")[2]
            return function in _ONLY_INSPECTING or (function == "cast" and parts(parent)[0] == node)
        case "comparison_operator":
            return has_token(parent, "is", "is not")
        case "if_statement" | "not_operator":
            return "environ" not in name
        case "subscript":
            return is_class and not is_field(parent, "value", node)
        case "as_pattern":
            return parent_of(parent).kind() == "except_clause"
        case "except_clause":
            return True
    return False
