"""JavaScript's and TypeScript's uses of removed names: imports, variables and own methods."""

import posixpath
import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from crewgate.analysis.facts import Use
from crewgate.analysis.javascript.imports import imported_names, is_relative
from crewgate.analysis.javascript.literals import name_of
from crewgate.analysis.javascript.scopes import CLASSES, ScriptScopes, binder_of
from crewgate.analysis.nodes import ancestors, field_text, is_field, line_of, parent_of, parts
from crewgate.analysis.references.modules import ModuleReferences, Taken
from crewgate.analysis.source import Source
from crewgate.records.change import Snapshot

_SUFFIXES = (".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs", ".d.ts", ".json", ".vue")
_ENDINGS = ("", *_SUFFIXES, *(f"/index{suffix}" for suffix in _SUFFIXES))
_PASSES_ON_UNKNOWN_NAMES = r"(?m)^export +(?:type +)?\* +from|^export *=|^declare +module"
_OWN_SPECIFIER = r"""["']((?:\.\.?|[@~])(?:/[^"'\n]*)?)["']"""
_READS = ("identifier", "type_identifier", "shorthand_property_identifier")
# Those that code often imports, and that the platform or a test runner also provides.
_GLOBALS = """
    AbortController AbortSignal Blob Buffer Comment CustomEvent Document Element Error Event
    EventSource EventTarget File FormData Headers Image JSX Location Map Node Notification Option
    Promise Range React ReadableStream Record Request RequestInit Response Selection Set Storage
    Text TextDecoder TextEncoder TransformStream URL URLSearchParams WebSocket Worker WritableStream
    Awaited Omit Partial __dirname __filename afterAll afterEach atob beforeAll beforeEach btoa
    clearInterval clearTimeout confirm console crypto describe document exports expect fetch global
    history it jest location module name navigator performance process require screen self
    setImmediate setInterval setTimeout structuredClone test vi window
"""
_AUTO_IMPORTS = ("nuxt.config.ts", "nuxt.config.js", "auto-imports.d.ts", "src/auto-imports.d.ts")


class ScriptReferences(ModuleReferences):
    def apparent_modules(self, text: str) -> set[str]:
        paths = (it.rstrip("/") for it in re.findall(_OWN_SPECIFIER, text))
        paths = (re.sub(r"/index(?:\.\w+)?$", "", path) for path in paths)
        return {posixpath.basename(path).partition(".")[0] or "." for path in paths}

    def offered(self, source: Source) -> frozenset[str] | None:
        if re.search(_PASSES_ON_UNKNOWN_NAMES, source.text):
            return None
        statements = source.root.find_all(kind="export_statement")
        if statements:
            return frozenset(name for it in statements for name in _exported(it))
        return _common_js_exports(source)

    def taken(self, source: Source) -> Iterator[Taken]:
        for it in imported_names(source.root):
            line = line_of(it.local or it.statement)
            yield Taken(it.module, None if it.member == "*" else it.member, line)
            if it.member == "*" and it.local:
                yield from _members_read(source, it.local, it.module)
        for call in source.root.find_all(kind="call_expression"):
            arguments = parts(call.field("arguments"))
            is_load = field_text(call, "function") in ("require", "import")
            if is_load and arguments and arguments[0].kind() == "string":
                yield from _loaded(source, call, name_of(arguments[0]))

    def resolve(self, tree: Snapshot, importer: str, module: str) -> str | None:
        if is_relative(module):
            stems = [posixpath.join(posixpath.dirname(importer), module)]
        elif module.startswith(("@/", "~/")):  # by convention, the package or its `src/`
            root = _package_of(tree, importer)
            stems = [posixpath.join(root, inner, module[2:]) for inner in ("src", "", "app")]
        else:
            return None
        stems += [re.sub(r"\.[cm]?jsx?$", "", stem) for stem in stems]
        for path in (posixpath.normpath(stem) + end for stem in stems for end in _ENDINGS):
            if (entry := tree.entry(path)) and not entry.is_folder:
                return path
        return None

    def unbound(self, old: Source, new: Source, names: frozenset[str]) -> Iterator[Use]:
        were, are = old.derive(_scopes), new.derive(_scopes)
        root = _package_of(self.trees.after, new.path)
        # A script that is no module shares its names with other scripts.
        is_closed = re.search(r"(?m)^(?:import|export)\b|\brequire\(", new.text) and not any(
            self.trees.after.entry(posixpath.join(root, name)) for name in _AUTO_IMPORTS
        )
        for name in sorted(names - set(_GLOBALS.split())):
            nodes = are.occurrences.get(name, [])
            declared = [it for it in were.occurrences.get(name, ()) if _declares(it)]
            if is_closed and declared and not any(map(_declares, nodes)):
                yield from (Use(name, line_of(it), "") for it in nodes if _is_read(it))
            was_method = any(
                parent_of(it).kind() == "method_definition" for it in were.occurrences.get(name, ())
            )
            if was_method and all(map(_is_call_on_this, nodes)):
                yield from (Use(name, line_of(it), "") for it in nodes if _inherits_nothing(it))


def _scopes(source: Source) -> ScriptScopes:
    return ScriptScopes(source.root, is_typed=source.language == "typescript")


def _package_of(tree: Snapshot, path: str) -> str:
    while (path := posixpath.dirname(path)) and not tree.entry(f"{path}/package.json"):
        pass
    return path


def _exported(statement: SgNode) -> Iterator[str]:
    if any(child.kind() == "default" for child in statement.children()):
        yield "default"
        return
    pending = parts(statement)
    while pending:
        node = pending.pop()
        if node.kind() == "export_specifier":
            yield name_of(node.field("alias") or node.field("name"))
        elif name := node.field("name"):
            yield from re.findall(r"[\w$]+", name.text())  # all the words of a pattern
        elif node.kind() == "identifier":  # of `export * as name`
            yield node.text()
        else:
            pending += parts(node)


def _common_js_exports(source: Source) -> frozenset[str] | None:
    names, understood = {"default"}, 0
    for assignment in source.root.find_all(kind="assignment_expression"):
        left, right = field_text(assignment, "left"), assignment.field("right")
        if member := re.fullmatch(r"(?:module\.)?exports\.([\w$]+)", left):
            names.add(member[1])
        elif left == "module.exports" and right and right.kind() == "object":
            if any(it.kind() == "spread_element" for it in parts(right)):
                return None
            names.update(name_of(it.field("key") or it.field("name") or it) for it in parts(right))
        else:
            continue
        understood += 1
    mentions = len(re.findall(r"\bexports\b", source.text))
    return frozenset(names if mentions else ()) if understood == mentions else None


def _loaded(source: Source, call: SgNode, module: str) -> Iterator[Taken]:
    if any(it.kind() == "try_statement" for it in ancestors(call)) and "require" in call.text():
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
    owner = next((it for it in ancestors(node) if it.kind() in CLASSES), None)
    heritage = (it.text() for it in parts(owner) if it.kind() == "class_heritage")
    return owner is not None and not any("extends" in it for it in heritage)
