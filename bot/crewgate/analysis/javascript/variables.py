"""The values that JavaScript's variables, parameters and fields are given."""

from collections.abc import Sequence

from ast_grep_py import SgNode

from crewgate.analysis.code.catalogue import Catalogue
from crewgate.analysis.code.resolver import Resolver
from crewgate.analysis.code.values import (
    NOTHING,
    UNKNOWN,
    Defined,
    Held,
    Values,
    elements,
    held_at,
    only,
    promised,
    texts_in,
    union,
)
from crewgate.analysis.files.nodes import (
    ancestors,
    field_text,
    has_token,
    is_field,
    parent_of,
    parts,
)
from crewgate.analysis.javascript.aliases import is_relative
from crewgate.analysis.javascript.imports import ScriptImportedName
from crewgate.analysis.javascript.modules import catalogue_name
from crewgate.analysis.javascript.scopes import (
    CLASSES,
    FUNCTIONS,
    PARAMETERS,
    ScriptScopes,
    binder_of,
    function_around,
    name_of,
)

FIELDS = frozenset({"field_definition", "public_field_definition"})
# Members that lead back to their owner: a module's default export, a function's own callers.
_SEE_THROUGH = frozenset({"default", "call", "apply"})


class ScriptVariables(Resolver):
    def __init__(
        self, catalogue: Catalogue, scopes: ScriptScopes, imported: Sequence[ScriptImportedName]
    ):
        super().__init__(catalogue)
        self.scopes = scopes
        self._imported = {name.local: name for name in imported if name.local}

    def module(self, specifier: str) -> Values:
        is_local = is_relative(specifier) or not specifier
        return UNKNOWN if is_local else self.dotted(catalogue_name(specifier))

    def imported(self, name: ScriptImportedName) -> Values:
        module = self.module(name.module)
        return module if name.member in (None, "*") else self.member(module, name.member or "")

    def member(self, owners: Values, name: str) -> Values:
        collections = frozenset(owner for owner in owners if isinstance(owner, Held))
        others = owners - collections
        found = others if name in _SEE_THROUGH else super().member(others, name)
        return (
            found | held_at(frozenset(value for value in collections if value.in_mapping), name)
            or UNKNOWN
        )

    def read(self, name: str, reader: SgNode) -> Values:
        bindings, is_global = self.scopes.lookup(name, reader)
        found = self.values_of_any(bindings)
        return found | self.named(f"globalThis.{name}") if is_global else found

    def assigned(self, target: SgNode) -> Values:
        if target in self._imported:
            return self.imported(self._imported[target])
        parent = parent_of(target)
        match parent.kind():
            case kind if kind == "variable_declarator" or kind in FIELDS:
                return self.declared(parent.field("type")) | self.values(parent.field("value"))
            case "assignment_expression":
                return self.values(parent.field("right"))
            case "augmented_assignment_expression" if field_text(parent, "operator") != "+=":
                return self.values(parent.field("right"))
            case "for_in_statement" if field_text(parent, "operator") == "of":
                return elements(self.values(parent.field("right")))
            case "assignment_pattern" | "object_assignment_pattern":
                return self.assigned(parent) | self.values(parent.field("right"))
            case "object_pattern":
                owners = self.assigned(parent)
                if target.kind() == "rest_pattern":
                    return owners
                return self.member(owners, name_of(target.field("left") or target))
            case "pair_pattern":
                owners = self.assigned(parent_of(parent))
                return union(self.member(owners, key) for key in self.keys(parent.field("key")))
            case "array_pattern":
                commas = sum(child.kind() == "," for child in target.prev_all())
                return held_at(self.assigned(parent), str(commas)) or UNKNOWN
            case "rest_pattern":
                return self.assigned(parent)
            case kind if kind in PARAMETERS:
                given = self.declared(parent.field("type")) | self.values(parent.field("value"))
                return given | self.assigned(parent)
            case "formal_parameters" if parts(parent)[0] == target:
                return self._awaited_by(parent_of(parent))
            case "arrow_function":
                return self._awaited_by(parent)
            case "import_alias":
                return self.values(parts(parent)[1])
            case "method_definition" if has_token(parent, "get"):
                return self.defined_result(parent)
            case kind if kind in FUNCTIONS | CLASSES:
                return only(Defined(parent))
        return UNKNOWN

    def keys(self, key: SgNode | None) -> list[str]:
        if key is not None and key.kind() == "computed_property_name":
            return texts_in(self.values(parts(key)[0]))
        return [name_of(key)]

    def declared(self, annotation: SgNode | None) -> Values:
        if annotation is None:
            return NOTHING

        def instances(dotted: str) -> Values:
            first, *rest = dotted.split(".")
            found = self.read(first, annotation)
            for part in rest:
                found = self.member(found, part)
            # A type may share its name with a function, whose result says nothing about it.
            defined = {value for value in found if isinstance(value, Defined)}
            return self.result(
                found - {value for value in defined if value.node.kind() not in CLASSES}
            )

        return promised(annotation.text(), instances) - UNKNOWN

    def defined_result(self, definition: SgNode) -> Values:
        if definition.kind() in CLASSES:
            return only(Defined(definition))
        body = definition.field("body")
        if body is not None and body.kind() != "statement_block":
            return self.values(body)
        statements = definition.find_all(kind="return_statement")
        returned = union(
            self.values(statement)
            for statement in statements
            if function_around(statement) == definition
        )
        return self.declared(definition.field("return_type")) | returned or UNKNOWN

    def defined_member(self, definition: SgNode, name: str) -> Values:
        if definition.kind() not in CLASSES:
            return UNKNOWN
        found = NOTHING
        for node in self.scopes.occurrences.get(name, ()):
            target = _member_defined_by(node)
            if target is not None and class_around(target) == definition:
                found |= self.values(target)
        return found or UNKNOWN

    def _awaited_by(self, callback: SgNode) -> Values:
        """What `promise.then(callback)` passes in. A promise stands for its value."""
        arguments = parent_of(callback)
        then = parent_of(arguments).field("function")
        if (
            arguments.kind() != "arguments"
            or then is None
            or field_text(then, "property") != "then"
        ):
            return UNKNOWN
        return self.values(then.field("object"))


def class_around(node: SgNode) -> SgNode | None:
    return next((outer for outer in ancestors(node) if outer.kind() in CLASSES), None)


def _member_defined_by(name: SgNode) -> SgNode | None:
    """The target, if this occurrence defines a member of a class or assigns one on `this`."""
    parent = parent_of(name)
    kind = parent.kind()
    if kind == "member_expression":
        return parent if field_text(parent, "object") == "this" and binder_of(parent) else None
    if kind in PARAMETERS:
        is_property = parts(parent)[0] != name or has_token(parent, "readonly")
        return name if is_property and is_field(parent, "pattern", name) else None
    is_member = parent_of(parent).kind() == "class_body"
    return name if is_member and name.kind().endswith("property_identifier") else None
