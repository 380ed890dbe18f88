"""JavaScript's and TypeScript's uses of removed names: imports, variables and own methods."""

import posixpath
import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from crewgate.analysis.code.references import ModuleReferences, Taken
from crewgate.analysis.files.model import Use
from crewgate.analysis.files.nodes import ancestors, field_text, is_field, line_of, parent_of, parts
from crewgate.analysis.files.source import Source
from crewgate.analysis.javascript.imports import imported_names
from crewgate.analysis.javascript.scopes import CLASSES, ScriptScopes, binder_of, name_of
from crewgate.analysis.javascript.signatures import exports
from crewgate.records.change import Snapshot

_PASSES_ON_UNKNOWN_NAMES = r"(?m)^export +(?:type +)?\* +from|^export *=|^declare +module"
_ASSIGNED_EXPORT = r"(?m)^(?:(?:module\.)?exports\.[\w$]+ *=|module\.exports *= *\{)"
_OWN_SPECIFIER = r"""["']((?:\.\.?|[@~])(?:/[^"'\n]*)?)["']"""
_READS = ("identifier", "type_identifier", "shorthand_property_identifier")
_AUTO_IMPORTS = ("nuxt.config.ts", "nuxt.config.js", "auto-imports.d.ts", "src/auto-imports.d.ts")


class ScriptReferences(ModuleReferences):
    def apparent_modules(self, text: str) -> set[str]:
        paths = (specifier.rstrip("/") for specifier in re.findall(_OWN_SPECIFIER, text))
        paths = (re.sub(r"/index(?:\.\w+)?$", "", path) for path in paths)
        return {posixpath.basename(path).partition(".")[0] or "." for path in paths}

    def offered(self, source: Source) -> frozenset[str] | None:
        if re.search(_PASSES_ON_UNKNOWN_NAMES, source.text):
            return None
        names = frozenset(exports(source).names)
        if source.root.find(kind="export_statement"):
            return names
        # CommonJS, whose exports can be told only if each is plainly assigned.
        mentions = len(re.findall(r"\bexports\b", source.text))
        is_plain = mentions == len(re.findall(_ASSIGNED_EXPORT, source.text))
        is_spread = re.search(r"(?s)module\.exports *= *\{.*\.\.\.", source.text)
        return (names | {"default"} if mentions else names) if is_plain and not is_spread else None

    def taken(self, source: Source) -> Iterator[Taken]:
        for imported in imported_names(source.root):
            line = line_of(imported.local or imported.statement)
            yield Taken(imported.module, None if imported.member == "*" else imported.member, line)
            if imported.member == "*" and imported.local:
                yield from _members_read(source, imported.local, imported.module)
        for call in source.root.find_all(kind="call_expression"):
            arguments = parts(call.field("arguments"))
            is_load = field_text(call, "function") in ("require", "import")
            if is_load and arguments and arguments[0].kind() == "string":
                yield from _loaded(source, call, name_of(arguments[0]))

    def unbound(self, old: Source, new: Source, names: frozenset[str]) -> Iterator[Use]:
        were, are = old.derive(_scopes), new.derive(_scopes)
        root = _package_of(self.after.tree, new.path)
        # A script that is no module shares its names with other scripts.
        is_closed = re.search(r"(?m)^(?:import|export)\b|\brequire\(", new.text) and not any(
            self.after.tree.entry(posixpath.join(root, name)) for name in _AUTO_IMPORTS
        )
        for name in sorted(names - set(self.rules.built_in.split())):
            nodes = are.occurrences.get(name, [])
            declared = [node for node in were.occurrences.get(name, ()) if _declares(node)]
            if is_closed and declared and not any(map(_declares, nodes)):
                yield from (Use(name, line_of(node), "") for node in nodes if _is_read(node))
            was_method = any(
                parent_of(node).kind() == "method_definition"
                for node in were.occurrences.get(name, ())
            )
            if was_method and all(map(_is_call_on_this, nodes)):
                yield from (
                    Use(name, line_of(node), "") for node in nodes if _inherits_nothing(node)
                )


def _scopes(source: Source) -> ScriptScopes:
    return ScriptScopes(source.root, is_typed=source.language == "typescript")


def _package_of(tree: Snapshot, path: str) -> str:
    while (path := posixpath.dirname(path)) and not tree.entry(f"{path}/package.json"):
        pass
    return path


def _loaded(source: Source, call: SgNode, module: str) -> Iterator[Taken]:
    if (
        any(outer.kind() == "try_statement" for outer in ancestors(call))
        and "require" in call.text()
    ):
        return
    yield Taken(module, None, line_of(call))
    is_awaited = parent_of(call).kind() == "await_expression"
    holder = parent_of(parent_of(call) if is_awaited else call)
    target = holder.field("name") if holder.kind() == "variable_declarator" else None
    if target and target.kind() == "object_pattern":
        for part in parts(target):
            yield Taken(module, name_of(part.field("key") or part), line_of(part))
    elif target:
        yield from _members_read(source, target, module)


def _members_read(source: Source, local: SgNode, module: str) -> Iterator[Taken]:
    scopes = source.derive(_scopes)
    for node in scopes.occurrences.get(local.text(), ()):
        parent = parent_of(node)
        is_object = parent.kind() == "member_expression" and is_field(parent, "object", node)
        if is_object and scopes.lookup(node.text(), node)[0] == [local]:
            yield Taken(module, field_text(parent, "property"), line_of(node))


def _declares(node: SgNode) -> bool:
    if node.kind().endswith("property_identifier"):
        return False
    parent = parent_of(node)
    is_named = parent.kind().endswith(("_declaration", "_signature", "_parameter", "_clause"))
    is_inferred = parent.kind() == "infer_type"
    return is_inferred or (is_named and is_field(parent, "name", node)) or bool(binder_of(node))


def _is_read(node: SgNode) -> bool:
    parent = parent_of(node)
    if node.kind() not in _READS or parent.kind() in ("import_specifier", "namespace_export"):
        return False
    if parent.kind() == "export_specifier":
        is_passed_on = parent_of(parent_of(parent)).field("source") is not None
        return not is_passed_on and is_field(parent, "name", node)
    if parent.kind().startswith("jsx_") and is_field(parent, "name", node):
        return not node.text().islower()  # which is an HTML tag
    is_member = parent.kind().startswith("nested_") and node.prev() is not None
    return not (is_member or (parent.kind() == "unary_expression" and "typeof" in parent.text()))


def _is_call_on_this(name: SgNode) -> bool:
    member = parent_of(name)
    return field_text(member, "object") == "this" and parent_of(member).kind() == "call_expression"


def _inherits_nothing(node: SgNode) -> bool:
    owner = next((outer for outer in ancestors(node) if outer.kind() in CLASSES), None)
    heritage = (part.text() for part in parts(owner) if part.kind() == "class_heritage")
    return owner is not None and not any("extends" in clause for clause in heritage)
