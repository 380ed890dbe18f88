"""JavaScript's scoping rules: which declarations and assignments a name refers to."""

from collections import defaultdict

from ast_grep_py import SgNode

from crewgate.analysis.code.literals import unescape
from crewgate.analysis.files.nodes import ancestors, field_text, is_field, parent_of

FUNCTIONS = frozenset(
    {
        "arrow_function",
        "function_declaration",
        "function_expression",
        "generator_function",
        "generator_function_declaration",
        "method_definition",
    }
)
CLASSES = frozenset({"class", "class_declaration", "abstract_class_declaration"})
PARAMETERS = frozenset({"required_parameter", "optional_parameter"})
_BLOCKS = frozenset({"statement_block", "switch_body", "for_statement", "for_in_statement"})
_NAME_KINDS = (
    "identifier",
    "property_identifier",
    "private_property_identifier",
    "shorthand_property_identifier",
    "shorthand_property_identifier_pattern",
)
# Parts of a pattern, with the field that the pattern goes on in. None: any child.
_PATTERN_PARTS = {
    "object_pattern": None,
    "array_pattern": None,
    "rest_pattern": None,
    "pair_pattern": "value",
    "assignment_pattern": "left",
    "object_assignment_pattern": "left",
    "required_parameter": "pattern",
    "optional_parameter": "pattern",
}
_BINDERS = {
    "formal_parameters": None,
    "import_clause": None,
    "import_specifier": None,
    "import_require_clause": None,
    "namespace_import": None,
    "variable_declarator": "name",
    "assignment_expression": "left",
    "augmented_assignment_expression": "left",
    "for_in_statement": "left",
    "catch_clause": "parameter",
    "enum_declaration": "name",
    "internal_module": "name",
    **dict.fromkeys(FUNCTIONS | CLASSES, "name"),
    "arrow_function": "parameter",
}


def binder_of(target: SgNode) -> SgNode | None:
    """The declaration or assignment that gives this name or member a value, if it is a target."""
    node = target
    for parent in ancestors(target):
        kind = parent.kind()
        if kind == "import_alias":
            return parent if parent.named_children()[0] == node else None
        fields = _PATTERN_PARTS if kind in _PATTERN_PARTS else _BINDERS
        field = fields.get(kind)
        if kind not in fields or (field and not is_field(parent, field, node)):
            return None
        if fields is _BINDERS:
            is_renamed = kind == "import_specifier" and is_field(parent, "name", node)
            return None if is_renamed and parent.field("alias") else parent
        node = parent
    return None


def function_around(node: SgNode) -> SgNode | None:
    return next((outer for outer in ancestors(node) if outer.kind() in FUNCTIONS), None)


class ScriptScopes:
    def __init__(self, root: SgNode, is_typed: bool) -> None:
        self.root = root
        self.occurrences: dict[str, list[SgNode]] = defaultdict(list)
        kinds = (*_NAME_KINDS, "type_identifier") if is_typed else _NAME_KINDS
        for node in root.find_all(any=[{"kind": kind} for kind in kinds]):
            self.occurrences[name_of(node)].append(node)
        self._bindings: dict[str, dict[SgNode | None, list[SgNode]]] = {}

    def lookup(self, name: str, reader: SgNode) -> tuple[list[SgNode], bool]:
        """All that gives the variable a value, and whether it is a global of the platform."""
        by_scope = self._bindings_of(name)
        scope = _innermost(by_scope, reader)
        return by_scope.get(scope, []), scope is None

    def _bindings_of(self, name: str) -> dict[SgNode | None, list[SgNode]]:
        if name not in self._bindings:
            by_scope: dict[SgNode | None, list[SgNode]] = defaultdict(list)
            assignments = []
            for node in self.occurrences.get(name, ()):
                binder = None if node.kind().endswith("property_identifier") else binder_of(node)
                if binder is None:
                    continue
                if _is_assignment(binder):
                    assignments.append(node)
                elif not any(outer.kind() == "ambient_declaration" for outer in ancestors(node)):
                    by_scope[self._scope_of(binder)].append(node)
            for node in assignments:
                by_scope[_innermost(by_scope, node)].append(node)
            self._bindings[name] = by_scope
        return self._bindings[name]

    def _scope_of(self, binder: SgNode) -> SgNode:
        kind = binder.kind()
        if kind == "formal_parameters":
            return parent_of(binder)
        if (
            field_text(binder, "kind") == "var"
            or parent_of(binder).kind() == "variable_declaration"
        ):
            walls = (*FUNCTIONS, "class_static_block", "internal_module")
            return next((outer for outer in ancestors(binder) if outer.kind() in walls), self.root)
        is_own_scope = kind in FUNCTIONS | CLASSES and not kind.endswith("_declaration")
        if is_own_scope or kind in ("catch_clause", "for_in_statement"):
            return binder
        return next((outer for outer in ancestors(binder) if outer.kind() in _BLOCKS), self.root)


def _is_assignment(binder: SgNode) -> bool:
    if binder.kind() == "for_in_statement":
        return binder.field("kind") is None
    return binder.kind().endswith("assignment_expression")


def _innermost(by_scope: dict[SgNode | None, list[SgNode]], node: SgNode) -> SgNode | None:
    return (
        next((outer for outer in ancestors(node) if outer in by_scope), None) if by_scope else None
    )


def name_of(node: SgNode | None) -> str:
    """An identifier's name, or a plain string's content."""
    if node is None:
        return ""
    return unescape(node.text()[1:-1] if node.kind() == "string" else node.text())
