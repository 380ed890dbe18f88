"""The facts about one JavaScript or TypeScript file."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from ast_grep_py import SgNode

from crewgate.analysis.catalogue import catalogue_of
from crewgate.analysis.facts import Import, Use
from crewgate.analysis.javascript.expressions import ScriptExpressions
from crewgate.analysis.javascript.imports import bare, imported_names, is_relative, locations
from crewgate.analysis.javascript.literals import name_of
from crewgate.analysis.javascript.scopes import ScriptScopes
from crewgate.analysis.javascript.uses import JavaScriptTracer, type_around
from crewgate.analysis.nodes import line_of, of_kinds, parent_of, use_at
from crewgate.analysis.values import names_in


class JavaScriptReader:
    def __init__(self, path: str, text: str, root: SgNode) -> None:
        self._path = path
        self._root = root
        self._imported = imported_names(root)

    def capabilities(self) -> Mapping[str, Sequence[Use]]:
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
            (it.statement, it.module, it.member) for it in self._imported if not it.type_only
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
    def _trace(self) -> tuple[Mapping[str, Sequence[Use]], list[tuple[SgNode, str]]]:
        """The uses of each capability, and the dynamic imports met on the way."""
        catalogue = catalogue_of("javascript")
        scopes = ScriptScopes(self._root, _has_types(self._root))
        resolver = ScriptExpressions(catalogue, scopes, self._imported)
        tracer = JavaScriptTracer(resolver)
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
