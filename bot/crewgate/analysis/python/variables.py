"""The values that Python's variables, parameters and attributes are given."""

from collections.abc import Sequence

from ast_grep_py import SgNode

from crewgate.analysis.code.catalogue import Catalogue
from crewgate.analysis.code.resolver import Resolver
from crewgate.analysis.code.values import (
    NOTHING,
    UNKNOWN,
    Defined,
    Values,
    concatenate,
    elements,
    held_at,
    only,
    promised,
    sequence_of,
    union,
)
from crewgate.analysis.files.nodes import ancestors, is_field, parent_of, parts, start_of
from crewgate.analysis.python.imports import PythonImportedName
from crewgate.analysis.python.modules import absolute, below
from crewgate.analysis.python.scopes import (
    PARAMETER_LISTS,
    UNPACKINGS,
    PythonScopes,
    is_target,
    name_of,
)

PATH = "pathlib.Path()"


class PythonVariables(Resolver):
    def __init__(
        self,
        catalogue: Catalogue,
        scopes: PythonScopes,
        imported: Sequence[PythonImportedName],
        package: str | None = None,
    ) -> None:
        """Without a `package`, relative imports lead nowhere."""
        super().__init__(catalogue)
        self.scopes = scopes
        self.package = package
        self._imported = {name.local: name for name in imported}
        self._starred = [name.module for name in imported if name.member == "*"]
        self._stores: dict[str, list[SgNode]] = {}
        self._resolved_in_order: set[tuple[str, SgNode]] = set()

    def module(self, name: str) -> Values:
        if not name.startswith("."):
            return self.dotted(name)
        full_name = None if self.package is None else absolute(name, self.package)
        return self.dotted(full_name) if full_name else UNKNOWN

    def read(self, name: str, reader: SgNode) -> Values:
        bindings, is_open = self.scopes.lookup(name, reader)
        if self.scopes.is_often_bound(name):
            self._resolve_from_the_top(name, reader)
        found = union(map(self.values, bindings))
        if not is_open:
            return found
        starred = union(self.module(below(module, name)) for module in self._starred)
        listed = {
            value for value in starred if isinstance(value, str) and self.catalogue.lists(value)
        }
        builtin = self.named(f"builtins.{name}")
        if listed or bindings or self.catalogue.lists(f"builtins.{name}"):
            return found | (frozenset(listed) or builtin - (UNKNOWN if bindings else NOTHING))
        # Any name may be from a module listed whole; beside other stars, only trust a call.
        is_likely = len(self._starred) == 1 or is_field(parent_of(reader), "function", reader)
        return starred if is_likely and starred else UNKNOWN

    def assigned(self, target: SgNode) -> Values:
        if target in self._imported:
            return self.module(self._imported[target].bound_to)
        parent = parent_of(target)
        match parent.kind():
            case "assignment":
                return self.declared(parent.field("type")) | self.values(parent.field("right"))
            case "augmented_assignment":
                is_name = target.kind() == "identifier"
                before = self.read(name_of(target), target) if is_name else NOTHING
                return self.operate(before, parent, self.values(parent.field("right")))
            case "named_expression":
                return self.values(parent.field("value"))
            case "for_statement" | "for_in_clause":
                return elements(self.values(parent.field("right")))
            case "as_pattern_target":
                return self.values(parts(parent_of(parent))[0])
            case "function_definition" if _is_property(parent):
                return self.defined_result(parent)
            case "function_definition" | "class_definition":
                return only(Defined(parent))
            case "typed_parameter" | "default_parameter" | "typed_default_parameter":
                default = self.values(parent.field("value"))
                return self.declared(parent.field("type")) | default | UNKNOWN
            case "list_splat_pattern" if parent_of(parent).kind() == "typed_parameter":
                return sequence_of(self.declared(parent_of(parent).field("type")))
            case kind if kind in PARAMETER_LISTS:
                return self._receiver(target, parent)
            case kind if kind in UNPACKINGS or kind in ("tuple", "list"):
                siblings = parts(parent)
                is_exact = all(node.kind() != "list_splat_pattern" for node in siblings)
                key = str(siblings.index(target)) if is_exact else None
                return held_at(self.assigned(parent), key) or UNKNOWN
        return UNKNOWN

    def operate(self, left: Values, operation: SgNode, right: Values) -> Values:
        match name_of(operation.field("operator")).removesuffix("="):
            case "/":
                # Nothing but a path is divided by a string, wherever it comes from.
                divisor = operation.field("right")
                by_text = divisor is not None and divisor.kind() == "string"
                return only(PATH) if by_text or PATH in left | right else UNKNOWN
            case "+":
                items = (elements(left) | elements(right)) - UNKNOWN
                return sequence_of(items) if items else concatenate([left, right])
        return UNKNOWN

    def declared(self, annotation: SgNode | None) -> Values:
        if annotation is None:
            return NOTHING

        def instances(dotted: str) -> Values:
            first, *rest = dotted.split(".")
            # Annotations may name what is only defined further down.
            bindings = self.scopes.bound_in(self.scopes.root, first)
            found = self.read(first, annotation) | union(map(self.values, bindings))
            for part in rest:
                found = self.member(found, part)
            classes = frozenset(value for value in found if isinstance(value, Defined))
            return classes | self.result(found - classes)

        return promised(name_of(annotation), instances)

    def defined_result(self, definition: SgNode) -> Values:
        if definition.kind() == "class_definition":
            return only(Defined(definition))
        if definition.kind() == "lambda":
            return self.values(definition.field("body"))
        returned = union(
            self.values(statement)
            for statement in definition.find_all(kind="return_statement")
            if self.scopes.around(statement)[0] == definition
        )
        return self.declared(definition.field("return_type")) | returned or UNKNOWN

    def defined_member(self, definition: SgNode, name: str) -> Values:
        found, lineage = NOTHING, [definition]
        for owner in lineage:
            stores = [store for store in self.stores(name) if self._is_stored_on(store, owner)]
            if own := [*self.scopes.bound_in(owner, name), *stores]:
                found |= union(map(self.values, own))
                continue
            for base in union(map(self.values, parts(owner.field("superclasses")))):
                if isinstance(base, str):
                    found |= self.member(self.result(only(base)), name)
                elif isinstance(base, Defined) and base.node not in lineage:
                    lineage.append(base.node)
        return found or UNKNOWN

    def stores(self, name: str) -> list[SgNode]:
        """Every `something.name` that is assigned to."""
        if name not in self._stores:
            parents = ((node, parent_of(node)) for node in self.scopes.occurrences.get(name, ()))
            self._stores[name] = [
                parent
                for identifier, parent in parents
                if is_field(parent, "attribute", identifier)
                and is_target(parent, parent_of(parent))
            ]
        return self._stores[name]

    def _resolve_from_the_top(self, name: str, reader: SgNode) -> None:
        """Going backwards through many `a = a + b` would take a level of depth for each."""
        scope = self.scopes.around(reader)[0]
        if (name, scope) not in self._resolved_in_order:
            self._resolved_in_order.add((name, scope))
            for binding in self.scopes.bound_in(scope, name):
                if start_of(binding) < start_of(reader):
                    self.values(binding)

    def _is_stored_on(self, store: SgNode, definition: SgNode) -> bool:
        owner = store.field("object")
        is_name = owner is not None and owner.kind() == "identifier"
        return is_name and Defined(definition) in self.values(owner)

    def _receiver(self, parameter: SgNode, parameters: SgNode) -> Values:
        """The class, if the parameter is a method's `self` or `cls`."""
        function = parent_of(parameters)
        scope = self.scopes.around(function)[0]
        is_first = parts(parameters)[0] == parameter and "@staticmethod" not in _decorators(
            function
        )
        return only(Defined(scope)) if is_first and scope.kind() == "class_definition" else UNKNOWN


def _decorators(function: SgNode) -> list[str]:
    parent = ancestors(function)[0]
    if parent.kind() != "decorated_definition":
        return []
    return [node.text().strip() for node in parts(parent) if node.kind() == "decorator"]


def _is_property(function: SgNode) -> bool:
    return any(decorator.endswith("property") for decorator in _decorators(function))
