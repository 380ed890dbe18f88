"""Python's uses of removed names: imports, attributes of modules, globals and own methods."""

import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from crewgate.analysis.code.modules import Modules
from crewgate.analysis.code.references import ModuleReferences, Taken
from crewgate.analysis.files.model import Use
from crewgate.analysis.files.nodes import ancestors, field_text, is_field, line_of, parent_of, parts
from crewgate.analysis.files.source import Source
from crewgate.analysis.python.imports import imported_names
from crewgate.analysis.python.modules import ENDINGS, PythonModules, below
from crewgate.analysis.python.scopes import NameRole, PythonScopes, is_target, role_of

_MAKES_NAMES = r"(?m)import +\*|^def __getattr__|^__getattr__|globals\(\)[\[.]|sys\.modules\["
_IMPORT = r"(?m)^[ \t]*+(?:from +\S+ +)?import *(?:\([^()]*\)|.*)"
_EXPECTS_FAILURE = r"(?:Import|ModuleNotFound|Name|Attribute)Error"


class PythonReferences(ModuleReferences):
    def apparent_modules(self, text: str) -> set[str]:
        statements = " ".join(re.findall(_IMPORT, text))
        return set(re.findall(r"\w+|(?<=from )\.", statements))

    def offered(self, source: Source) -> frozenset[str] | None:
        if re.search(_MAKES_NAMES, source.text):
            return None
        scopes = source.derive(_scopes)
        bound = (name for name in list(scopes.occurrences) if scopes.bound_in(scopes.root, name))
        return frozenset((*bound, *_type_names(source)))

    def taken(self, source: Source) -> Iterator[Taken]:
        # Scopes are slow to build, and matter only if a lost name follows a dot.
        has_attributes = not self.shared.isdisjoint(re.findall(r"\.(\w+)", source.text))
        scopes = source.derive(_scopes) if has_attributes else None
        for imported in imported_names(source.root, source.text):
            if _may_fail(imported.statement):
                continue
            line = line_of(imported.local)
            yield Taken(imported.module, imported.member, line)
            if imported.member:
                yield Taken(imported.full_name, None, line)
            if scopes is None:
                continue
            for node in scopes.occurrences.get(imported.local.text(), ()):
                is_read = parent_of(node).kind() == "attribute" and role_of(node) is NameRole.READ
                if is_read and scopes.lookup(node.text(), node)[0] == [imported.local]:
                    yield from _attributes(node, imported.bound_to)

    def resolve(self, modules: Modules, importer: str, module: str) -> str | None:
        assert isinstance(modules, PythonModules)
        return None if modules.is_standard(module) else modules.file_of(importer, module)

    def is_provided_otherwise(self, importer: str, module: str, name: str | None) -> bool:
        after = self.after
        if name:
            return bool(self.resolve(after, importer, below(module, name)))
        # A name of the package may take a submodule's place.
        package, _, last = module.rpartition(".")
        holder = self.resolve(after, importer, package if package.strip(".") else f"{package}.")
        if holder and last in (self._offered(after, holder) or ()):
            return True
        # So may a folder without `__init__.py`, or a file under another root.
        was = self.resolve(self.before, importer, module) or ""
        folder = after.tree.entry(was.removesuffix(".py").removesuffix("/__init__"))
        tail = "/" + module.replace(".", "/")
        ends = tuple(tail + end for end in ENDINGS)
        return bool(folder) or any(f"/{path}".endswith(ends) for path in after.tree.files())

    def unbound(self, old: Source, new: Source, names: frozenset[str]) -> Iterator[Use]:
        scopes = new.derive(_scopes)
        if (are := self.offered(new)) is not None:
            lost = (names & (self.offered(old) or names)) - are - set(self.rules.built_in.split())
            for name in sorted(lost):
                for node in scopes.occurrences.get(name, ()):
                    is_read = role_of(node) is NameRole.READ and not _may_fail(node)
                    if is_read and not scopes.lookup(name, node)[0]:
                        yield Use(name, line_of(node), "")
        for name in sorted(names) if "__getattr" not in new.text else ():
            nodes = scopes.occurrences.get(name, [])
            if all(map(_is_call_on_self, nodes)) and f"def {name}(" in old.text:
                yield from (
                    Use(name, line_of(node), "") for node in nodes if _inherits_nothing(node)
                )


def _scopes(source: Source) -> PythonScopes:
    return PythonScopes(source.root)


def _type_names(source: Source) -> list[str]:
    """Those of `type` statements and of type parameters, which the scopes leave out."""
    found = re.findall(
        r"(?m)^\s*(?:type +(\w+)|(?:async +)?(?:def|class) +\w+\[(.*)\])", source.text
    )
    return re.findall(r"\w+", " ".join(map(" ".join, found)))


def _attributes(node: SgNode, module: str) -> Iterator[Taken]:
    """Each step of `a.b.c`, as a name taken from what stands before it."""
    while (parent := parent_of(node)).kind() == "attribute" and is_field(parent, "object", node):
        name = field_text(parent, "attribute")
        if not (is_target(parent, parent_of(parent)) or _may_fail(parent)):
            yield Taken(module, name, line_of(parent))
        node, module = parent, below(module, name)


def _may_fail(node: SgNode) -> bool:
    for outer in ancestors(node):
        if outer.kind() in ("try_statement", "with_statement"):
            heads = (
                part.text().partition("\n")[0] for part in parts(outer) if part.kind() != "block"
            )
            if any(re.search(_EXPECTS_FAILURE, head) for head in heads):
                return True
    return False


def _is_call_on_self(name: SgNode) -> bool:
    attribute = parent_of(name)
    is_own = attribute.kind() == "attribute" and field_text(attribute, "object") in ("self", "cls")
    return is_own and parent_of(attribute).kind() == "call"


def _inherits_nothing(node: SgNode) -> bool:
    owner = next((outer for outer in ancestors(node) if outer.kind() == "class_definition"), None)
    if owner is None or re.search(r"Mixin|Base", field_text(owner, "name")):
        return False  # a subclass may bring the method
    return field_text(owner, "superclasses") in ("", "()", "(object)")
