"""Python's scoping rules: which bindings a name refers to."""

import unicodedata
from collections import defaultdict
from enum import Enum, auto

from ast_grep_py import SgNode

from crewgate.analysis.code.resolver import Binding, reaching
from crewgate.analysis.files.nodes import ancestors, end_of, is_field, parent_of, parts, start_of

COMPREHENSIONS = frozenset(
    {"list_comprehension", "set_comprehension", "dictionary_comprehension", "generator_expression"}
)
PARAMETER_LISTS = frozenset({"parameters", "lambda_parameters"})
UNPACKINGS = frozenset({"pattern_list", "tuple_pattern", "list_pattern"})
_SCOPES_WITH_BODY = frozenset({"function_definition", "lambda", "class_definition"})
_FEW_BINDINGS = 5
_LOOPS = frozenset({"for_statement", "while_statement"})
_ALWAYS_BINDING = frozenset(
    {
        *PARAMETER_LISTS,
        *UNPACKINGS,
        "typed_parameter",
        "list_splat_pattern",
        "dictionary_splat_pattern",
        "splat_pattern",
        "as_pattern_target",
        "function_definition",
        "class_definition",
        "aliased_import",
    }
)
_BINDING_FIELDS = {
    "assignment": "left",
    "augmented_assignment": "left",
    "for_statement": "left",
    "for_in_clause": "left",
    "named_expression": "name",
    "default_parameter": "name",
    "typed_default_parameter": "name",
}
_STATEMENTS_THAT_BIND = frozenset(
    {
        "assignment",
        "augmented_assignment",
        "import_statement",
        "import_from_statement",
        "function_definition",
        "class_definition",
    }
)


class NameRole(Enum):
    READ = auto()
    BIND = auto()
    MEMBER = auto()  # after a dot
    DECLARE = auto()  # global or nonlocal
    DELETE = auto()
    LABEL = auto()  # a keyword argument, or part of a module's name


def name_of(node: SgNode | None) -> str:
    return normalised(node.text()) if node else ""


def normalised(name: str) -> str:
    return name if name.isascii() else unicodedata.normalize("NFKC", name)


def is_target(node: SgNode, parent: SgNode) -> bool:
    kind = parent.kind()
    if kind in _BINDING_FIELDS:
        return is_field(parent, _BINDING_FIELDS[kind], node)
    if kind in ("tuple", "list"):
        return parent_of(parent).kind() == "as_pattern_target"
    return kind in _ALWAYS_BINDING


def role_of(identifier: SgNode) -> NameRole:
    parent = parent_of(identifier)
    match parent.kind():
        case "attribute":
            return NameRole.MEMBER if is_field(parent, "attribute", identifier) else NameRole.READ
        case "keyword_argument":
            return NameRole.LABEL if is_field(parent, "name", identifier) else NameRole.READ
        case "keyword_pattern":
            return NameRole.LABEL
        case "global_statement" | "nonlocal_statement":
            return NameRole.DECLARE
        case "delete_statement":
            return NameRole.DELETE
        case "dotted_name":
            return NameRole.BIND if _binds_dotted(identifier, parent) else NameRole.LABEL
        case "as_pattern" if identifier.prev() is not None:
            return NameRole.BIND
    return NameRole.BIND if is_target(identifier, parent) else NameRole.READ


def _binds_dotted(identifier: SgNode, dotted: SgNode) -> bool:
    owner = parent_of(dotted)
    match owner.kind():
        case "import_statement":
            return identifier.prev() is None
        case "import_from_statement":
            return not is_field(owner, "module_name", dotted)
        case "case_pattern" | "keyword_pattern" | "union_pattern":
            return len(parts(dotted)) == 1
    return False


class PythonScopes:
    def __init__(self, root: SgNode) -> None:
        self.root = root
        self.occurrences: dict[str, list[SgNode]] = defaultdict(list)
        for identifier in root.find_all(kind="identifier"):
            self.occurrences[identifier.text()].append(identifier)
        for spelling in [name for name in self.occurrences if not name.isascii()]:
            if spelling != normalised(spelling):
                self.occurrences[normalised(spelling)] += self.occurrences.pop(spelling)
        self._bindings: dict[str, dict[SgNode, list[Binding]]] = {}
        self._around: dict[SgNode, list[SgNode]] = {}
        self._globals: set[tuple[str, SgNode]] = set()
        self._deleted: set[tuple[str, SgNode]] = set()

    def lookup(self, name: str, reader: SgNode) -> tuple[list[SgNode], bool]:
        """The bindings that a read may see, and whether it may see past them to the builtins."""
        by_scope = self._bindings_of(name)
        if not by_scope:
            return [], True
        found: list[Binding] = []
        is_immediate = True  # the read runs in step with the scope, not later from a function
        is_global = False
        for depth, scope in enumerate(self.around(reader)):
            kind = scope.kind()
            is_global = is_global or (name, scope) in self._globals
            is_hidden = (is_global and kind != "module") or (depth and kind == "class_definition")
            if scope in by_scope and not is_hidden:
                bindings = by_scope[scope]
                is_bound = (name, scope) not in self._deleted and any(
                    not _is_bare_annotation(binding.node) for binding in bindings
                )
                if is_immediate and kind not in COMPREHENSIONS:
                    bindings, is_bound = reaching(bindings, reader, _LOOPS)
                    is_bound = is_bound and (name, scope) not in self._deleted
                found += bindings
                # Only a module or a class looks further out for a name not bound yet.
                if is_bound or kind not in ("module", "class_definition"):
                    return [binding.node for binding in found], False
            is_immediate = is_immediate and kind not in ("function_definition", "lambda")
        return [binding.node for binding in found], True

    def bound_in(self, scope: SgNode, name: str) -> list[SgNode]:
        return [binding.node for binding in self._bindings_of(name).get(scope, ())]

    def is_often_bound(self, name: str) -> bool:
        return any(len(bindings) > _FEW_BINDINGS for bindings in self._bindings_of(name).values())

    def around(self, node: SgNode) -> list[SgNode]:
        """The scopes in which an expression is evaluated, innermost first."""
        if node not in self._around:
            self._around[node] = self._find_around(node)
        return self._around[node]

    def _find_around(self, node: SgNode) -> list[SgNode]:
        path = [node, *ancestors(node)]
        scopes = []
        for index, scope in enumerate(path[1:], 1):
            kind = scope.kind()
            if kind in _SCOPES_WITH_BODY:
                if is_field(scope, "body", path[index - 1]):
                    scopes.append(scope)
            elif kind in COMPREHENSIONS and not _is_first_iterable(path[: index + 1]):
                scopes.append(scope)
        return [*scopes, self.root]

    def _bindings_of(self, name: str) -> dict[SgNode, list[Binding]]:
        if name in self._bindings:
            return self._bindings[name]
        roles = [(node, role_of(node)) for node in self.occurrences.get(name, ())]
        nonlocals = set()
        for node, role in roles:
            if role is NameRole.DELETE:
                self._deleted.add((name, self.around(node)[0]))
            elif role is NameRole.DECLARE and parent_of(node).kind() == "global_statement":
                self._globals.add((name, self.around(node)[0]))
            elif role is NameRole.DECLARE:
                nonlocals.add(self.around(node)[0])
        placed = [self._place(node) for node, role in roles if role is NameRole.BIND]
        owners = {scopes[0] for scopes, _ in placed} - nonlocals
        by_scope: dict[SgNode, list[Binding]] = defaultdict(list)
        for (scope, *outer), binding in placed:
            home = scope
            if (name, scope) in self._globals:
                home = self.root
            elif scope in nonlocals:
                functions = (
                    outer_scope
                    for outer_scope in outer
                    if outer_scope.kind() == "function_definition"
                )
                home = next(
                    (outer_scope for outer_scope in functions if outer_scope in owners), scope
                )
            by_scope[home].append(
                binding if home == scope else Binding(binding.node, 0, None, True)
            )
        self._bindings[name] = by_scope
        return by_scope

    def _place(self, identifier: SgNode) -> tuple[list[SgNode], Binding]:
        """A binding, with its own scope and those around that."""
        scopes = self.around(identifier)
        for owner in ancestors(identifier):
            kind = owner.kind()
            if kind in PARAMETER_LISTS:
                function = parent_of(owner)
                return [function, *scopes], Binding(identifier, start_of(function), function)
            if kind == "named_expression":
                scopes = [scope for scope in scopes if scope.kind() not in COMPREHENSIONS]
                return scopes, Binding(identifier, end_of(owner), None)
            if kind in _STATEMENTS_THAT_BIND:
                block = next(
                    outer for outer in ancestors(owner) if outer.kind() in ("block", "module")
                )
                region = None if _is_bare_annotation(identifier) else block
                return scopes, Binding(identifier, end_of(owner), region)
            if kind == "for_statement":
                position = end_of(owner.field("right") or identifier)
                return scopes, Binding(identifier, position, owner.field("body"))
            if kind in ("with_statement", "except_clause", "case_clause", "for_in_clause"):
                return scopes, Binding(identifier, end_of(identifier), owner)
        return scopes, Binding(identifier, end_of(identifier), None)


def _is_bare_annotation(identifier: SgNode) -> bool:
    parent = parent_of(identifier)
    return parent.kind() == "assignment" and parent.field("right") is None


def _is_first_iterable(path: list[SgNode]) -> bool:
    """A comprehension's first iterable is evaluated outside it. `path` ends at the former."""
    return (
        len(path) > 2 and path[-2] == parts(path[-1])[1] and is_field(path[-2], "right", path[-3])
    )
