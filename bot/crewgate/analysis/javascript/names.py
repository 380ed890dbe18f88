"""The imports and the capabilities of one JavaScript or TypeScript file."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from ast_grep_py import SgNode

from crewgate.analysis.code.catalogue import catalogue_of
from crewgate.analysis.code.tracer import Tracer, outermost
from crewgate.analysis.code.values import Text, is_constant, names_in
from crewgate.analysis.files.model import Import, Use
from crewgate.analysis.files.nodes import (
    ancestors,
    field_text,
    is_field,
    line_of,
    of_kinds,
    parent_of,
    parts,
    use_at,
)
from crewgate.analysis.files.packs import Pack
from crewgate.analysis.javascript.aliases import is_relative
from crewgate.analysis.javascript.expressions import ScriptExpressions
from crewgate.analysis.javascript.imports import imported_names
from crewgate.analysis.javascript.modules import bare, locations
from crewgate.analysis.javascript.scopes import (
    FUNCTIONS,
    PARAMETERS,
    ScriptScopes,
    binder_of,
    function_around,
    name_of,
)
from crewgate.analysis.javascript.variables import FIELDS

_TYPE_CONTEXTS = frozenset(
    {
        "type_annotation",
        "type_arguments",
        "type_parameters",
        "type_query",
        "type_alias_declaration",
        "interface_declaration",
        "nested_type_identifier",
        "implements_clause",
        "ambient_declaration",
    }
)
_WRAPPERS = frozenset(
    {
        "await_expression",
        "parenthesized_expression",
        "non_null_expression",
        "as_expression",
        "satisfies_expression",
    }
)
_TARGET_FIELDS = {
    "variable_declarator": "name",
    "assignment_expression": "left",
    "augmented_assignment_expression": "left",
    "assignment_pattern": "left",
    "object_assignment_pattern": "left",
    "for_in_statement": "left",
    "public_field_definition": "name",
    "field_definition": "property",
    **dict.fromkeys(PARAMETERS, "pattern"),
}
_TIMERS = frozenset({"globalThis.setTimeout", "globalThis.setInterval"})
_INERT_MEMBER = re.compile(r"[A-Z_]+|prototype|name")


class ScriptNames:
    def __init__(self, path: str, text: str, root: SgNode, pack: Pack) -> None:
        assert pack.names
        self._catalogue = catalogue_of(pack.names.capabilities)
        self._path = path
        self._root = root
        self._imported = imported_names(root)

    def capabilities(self, wanted: tuple[str, ...]) -> Mapping[str, list[Use]]:
        return self._trace[0]

    def imports(self) -> list[Import]:
        members: dict[tuple[SgNode, str, bool], list[str]] = {}
        for name in self._imported:
            listed = members.setdefault((name.statement, name.module, name.type_only), [])
            listed += [name.member] if name.member else []
        for call, module in self._trace[1]:
            members[call, module, type_around(call) is not None] = []
        return [
            Import(module, line_of(node), tuple(listed), is_relative(module), type_only)
            for (node, module, type_only), listed in members.items()
        ]

    def forbidden_imports(self, modules: Sequence[str], roots: Sequence[str]) -> list[Use]:
        banned = [bare(module.removeprefix("./")).rstrip("/") for module in modules]
        banned += [module.replace(".", "/") for module in banned]
        written = [
            (imported.statement, imported.module, imported.member)
            for imported in self._imported
            if not imported.type_only
        ]
        written += [
            (call, module, None) for call, module in self._trace[1] if not type_around(call)
        ]
        found: dict[tuple[SgNode, str], Use] = {}
        for node, module, member in written:
            names = locations(module, self._path, roots)
            names += [f"{name}/{member}" for name in names if member]
            for name in names:
                if any(f"{name}/".startswith(f"{ban}/") for ban in banned):
                    found[node, name] = use_at(node, name)
                    break
        return sorted(found.values(), key=lambda use: use.line)

    @cached_property
    def _trace(self) -> tuple[Mapping[str, list[Use]], list[tuple[SgNode, str]]]:
        """The uses of each capability, and the dynamic imports met on the way."""
        catalogue = self._catalogue
        scopes = ScriptScopes(self._root, _has_types(self._root))
        resolver = ScriptExpressions(catalogue, scopes, self._imported)
        tracer = ScriptTracer(resolver)
        tracer.watch(name for name in scopes.occurrences if catalogue.lists(f"globalThis.{name}"))
        for name in self._imported:
            apis = names_in(resolver.imported(name))
            if apis and name.local:
                tracer.watch([name_of(name.local)])
            if apis and not name.type_only:
                # A type that is exported again, or left unused, cannot be told from a class.
                is_passed_on = name.local is None or tracer.is_only_passed_on(name.local)
                for api in apis if is_passed_on else ():
                    for capability in {*catalogue.exact(api), *catalogue.inherited(api)}:
                        tracer.record(capability, name.statement, api)
        for node in of_kinds(self._root, "import", "meta_property"):
            if parent_of(node).kind() not in ("import_statement", "import_alias"):
                if type_around(node):
                    resolver.values(parent_of(node))
                tracer.follow(node)
        uses = tracer.uses()
        loads = resolver.loads.items()
        return uses, [(call, module) for call, modules in loads for module in modules if module]


def _has_types(root: SgNode) -> bool:
    """Whether the tree is in TypeScript's grammar. The other one refuses its kinds of node."""
    try:
        root.matches(kind="type_identifier")
    except RuntimeError:
        return False
    return True


class ScriptTracer(Tracer):
    global_prefix = "globalThis."
    conduits = frozenset({"arguments", "pair"})
    naming_kinds = frozenset(
        {
            "identifier",
            "shorthand_property_identifier",
            "member_expression",
            "subscript_expression",
            "call_expression",
        }
    )

    def __init__(self, resolver: ScriptExpressions) -> None:
        super().__init__(resolver, resolver.scopes.occurrences)

    def expression_at(self, identifier: SgNode) -> SgNode | None:
        parent = parent_of(identifier)
        if identifier.kind() in ("property_identifier", "private_property_identifier"):
            is_read = parent.kind() == "member_expression" and not binder_of(parent)
            return parent if is_read else None
        if parent.kind() == "export_specifier":
            is_local = parent_of(parent_of(parent)).field("source") is None
            return identifier if is_local and is_field(parent, "name", identifier) else None
        is_label = parent.kind() in ("import_specifier", "jsx_closing_element")
        return None if is_label or binder_of(identifier) else identifier

    def follow(self, node: SgNode) -> None:
        context = type_around(node)
        if context is None:
            super().follow(node)
        elif self.is_of_interest(node):
            owner = parent_of(context)
            if owner.kind() in _WRAPPERS:
                super().follow(owner)
            self.watch(self.receivers(context, owner))

    def receivers(self, node: SgNode, parent: SgNode) -> Iterable[str]:
        kind = parent.kind()
        if kind in _TARGET_FIELDS:
            targets = _targets(parent.field(_TARGET_FIELDS[kind]))
            if kind == "variable_declarator" and self._is_module(node):
                for target in filter(self.is_only_passed_on, targets):
                    self.inspect(target)
            return map(name_of, targets)
        if kind == "import_alias":
            return [name_of(parts(parent)[0])]
        if kind == "return_statement" or kind in FUNCTIONS:
            function = parent if kind in FUNCTIONS else function_around(parent)
            if function is not None:
                holder = parent_of(function)
                held_in = holder.field(_TARGET_FIELDS.get(holder.kind(), "key"))
                return map(name_of, [function.field("name"), *_targets(held_in)])
        callback = _callback_of(parent)
        if callback is not None:
            return map(
                name_of, _targets(callback.field("parameters") or callback.field("parameter"))
            )
        return ()

    def is_only_passed_on(self, binding: SgNode) -> bool:
        """A name that is exported, or that the file never reads, is there for other files."""
        binder = binder_of(binding)
        if binder is not None and parent_of(parent_of(binder)).kind() == "export_statement":
            return True
        return not any(map(self.expression_at, self.occurrences.get(name_of(binding), ())))

    def inspect(self, node: SgNode, is_continued: bool = False) -> None:
        # `api.then` and `fetch.call` are no APIs of their own.
        if field_text(node, "property") not in ("then", "call", "apply"):
            super().inspect(node, is_continued)

    def is_continued(self, node: SgNode, parent: SgNode) -> bool:
        outer = _unwrapped(node)
        parent = parent_of(outer)
        match parent.kind():
            case "member_expression" if field_text(parent, "property") == "then":
                return _callback_of(parent) is not None
            case "member_expression":
                return field_text(parent, "property") not in ("call", "apply")
            case "subscript_expression":
                return is_constant(self.resolver.values(parent.field("index")))
            case "nested_identifier" | "import_alias":
                return True
        return parent.kind() in ("variable_declarator", *FIELDS) and self._is_module(node)

    def is_excused(self, node: SgNode, name: str, capability: str) -> bool:
        parent = parent_of(_unwrapped(node))
        is_called = parent.kind() in ("call_expression", "new_expression")
        if is_called or name in _TIMERS:
            first = next(iter(parts(parent.field("arguments"))), None)
            if name in _TIMERS:
                return first is None or first.kind() not in ("string", "template_string")
            is_file = capability == "filesystem" and first is not None
            return is_file and self.resolver.values(first) == {Text(":memory:")}
        if name == "globalThis.Function":
            # Uncalled, it is a type to compare with: `props: {onClick: Function}`.
            return field_text(parent, "property") not in ("call", "apply")
        if field_text(parent, "operator") in ("typeof", "instanceof", "===", "!==", "==", "!="):
            return True
        is_inert = _INERT_MEMBER.fullmatch(field_text(parent, "property"))
        return capability != "environment" and bool(is_inert)

    def whole_expression(self, node: SgNode) -> SgNode:
        node = outermost(node, {"member_expression": "object", "subscript_expression": "object"})
        return outermost(node, {"call_expression": "function", "new_expression": "constructor"})

    def _is_module(self, node: SgNode) -> bool:
        names = names_in(self.resolver.values(node))
        return any(self.catalogue.lists(name) and self.catalogue.inherited(name) for name in names)


def type_around(node: SgNode) -> SgNode | None:
    """The whole type that the node is part of. Nothing in a type runs."""
    found = node if node.kind() == "type_identifier" else None
    child = node
    for parent in ancestors(node):
        kind = parent.kind()
        if kind in ("statement_block", "class_body") and found is not None:
            break
        if kind in _TYPE_CONTEXTS:
            found = parent
        elif kind in ("as_expression", "satisfies_expression") and parts(parent)[0] != child:
            found = child
        elif kind in ("export_specifier", "export_statement") and _exports_types(parent):
            found = parent
        child = parent
    return found


def _exports_types(node: SgNode) -> bool:
    return any(token.kind() == "type" for token in node.children()[:2])


def _unwrapped(node: SgNode) -> SgNode:
    while (parent := parent_of(node)).kind() in _WRAPPERS:
        node = parent
    return node


def _callback_of(member: SgNode) -> SgNode | None:
    """The function written out in `promise.then(...)`."""
    if member.kind() != "member_expression" or field_text(member, "property") != "then":
        return None
    arguments = parts(parent_of(member).field("arguments"))
    return arguments[0] if arguments and arguments[0].kind() in FUNCTIONS else None


def _targets(pattern: SgNode | None) -> list[SgNode]:
    """The names in a pattern."""
    if pattern is None:
        return []
    if "identifier" in pattern.kind():
        return [pattern]
    for field in ("property", "pattern", "left", "value"):
        if inner := pattern.field(field):
            return _targets(inner)
    return [name for part in parts(pattern) for name in _targets(part)]
