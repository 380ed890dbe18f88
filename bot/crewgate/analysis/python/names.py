"""The imports and the capabilities of one Python file."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from ast_grep_py import SgNode

from crewgate.analysis.code.catalogue import Catalogue, catalogue_of
from crewgate.analysis.code.tracer import Tracer, outermost
from crewgate.analysis.code.values import Text, is_constant, names_in, union
from crewgate.analysis.files.model import Import, Use
from crewgate.analysis.files.nodes import (
    ancestors,
    field_text,
    has_token,
    is_field,
    line_of,
    parent_of,
    parts,
    use_at,
)
from crewgate.analysis.files.packs import Pack
from crewgate.analysis.python.expressions import PythonExpressions
from crewgate.analysis.python.imports import (
    PythonImportedName,
    as_imports,
    imported_names,
)
from crewgate.analysis.python.modules import absolute, packages_of
from crewgate.analysis.python.scopes import (
    NameRole,
    PythonScopes,
    is_target,
    name_of,
    normalised,
    role_of,
)
from crewgate.analysis.python.syntax import argument, positional_arguments

_DIVIDED_BY_TEXT = re.compile(r"""/(?:(?<=[\w)\]]/)f?["'][\w{]|(?<=\s/)=?\s+[fr]?["'])""")
_QUOTED_ANNOTATION = re.compile(r"""(?::|->) *(?:[\w.]+\[(?:\w+, *)?)*["'][\w.]*[A-Z]""")
_ENTRY_BUILTINS = ("open", "eval", "exec", "compile", "__import__", "__builtins__")
_REFLECTING_WORDS = ("getattr", "vars", "__dict__")
_LOADING_WORDS = ("import_module", "__import__", "modules")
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
            return next(outer for outer in ancestors(node) if outer.kind().endswith("_statement"))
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


class PythonNames:
    def __init__(self, path: str, text: str, root: SgNode, pack: Pack) -> None:
        assert pack.names
        self._core, self._capabilities = pack.names.core, pack.names.capabilities
        self._path = path
        self._text = normalised(text)
        self._root = root
        self._imported = imported_names(root, text)

    def capabilities(self, wanted: tuple[str, ...]) -> Mapping[str, list[Use]]:
        catalogue = catalogue_of(self._capabilities, wanted, self._core)
        tracer = self._tracer(catalogue)
        if tracer is None:
            return {}
        if _DIVIDED_BY_TEXT.search(self._text):
            for division in self._root.find_all(
                kind="binary_operator", has={"field": "operator", "regex": "^/$"}
            ):
                tracer.follow(division)
        for name in self._imported:
            if self._is_only_passed_on(name, catalogue):
                tracer.inspect(name.local)
        return tracer.uses()

    def imports(self) -> list[Import]:
        dynamic = [
            Import(module, line_of(node), relative=module.startswith("."))
            for node, module in self._dynamic_imports
        ]
        return as_imports(self._imported) + dynamic

    def forbidden_imports(self, modules: Sequence[str], roots: Sequence[str]) -> list[Use]:
        banned = [module.strip("/").replace("/", ".") for module in modules]
        packages = packages_of(self._path, roots)
        written = [
            (name.statement, [name.module, name.full_name.removesuffix(".*")])
            for name in self._imported
            if not name.type_only
        ] + [(node, [module]) for node, module in self._dynamic_imports]
        found: dict[tuple[SgNode, str], Use] = {}
        reachable = set()
        for node, spellings in written:
            names = [
                candidate
                for name in spellings
                for at in packages
                if (candidate := absolute(name, at))
            ]
            if hit := next(
                (name for name in names if any(_is_in(name, ban) for ban in banned)), None
            ):
                found[node, hit] = use_at(node, hit)
            tops = {name.partition(".")[0] for name in names}
            reachable |= {ban for ban in banned if ban.partition(".")[0] in tops}
        uses = list(found.values())
        for ban in sorted(reachable):
            is_imported = any(_is_in(use.name, ban) for use in uses)
            if not is_imported and self._may_name([ban.rpartition(".")[2]]):
                uses += self._reached_through_parent(ban, packages)
        return sorted(uses, key=lambda use: use.line)

    @cached_property
    def _scopes(self) -> PythonScopes:
        return PythonScopes(self._root)

    @cached_property
    def _dynamic_imports(self) -> list[tuple[SgNode, str]]:
        if not any(word in self._text for word in _LOADING_WORDS):
            return []
        tracer = self._tracer(catalogue_of(self._core))
        if tracer is None:
            return []
        tracer.uses()
        loads = tracer.resolver.loads.items()
        return [(node, module) for node, modules in loads for module in modules if module]

    def _tracer(self, catalogue: Catalogue, package: str | None = None) -> PythonTracer | None:
        """A tracer that watches every name by which the catalogue can enter, if there is one."""
        entries = [
            name
            for name in self._imported
            if self._leads_into(catalogue, absolute(name.bound_to, package or "") or "")
        ]
        words = [word for word in _ENTRY_BUILTINS if _names_builtin(self._text, word)]
        if not (entries or words or _DIVIDED_BY_TEXT.search(self._text)):
            return None
        tracer = PythonTracer(PythonExpressions(catalogue, self._scopes, self._imported, package))
        tracer.watch([*words, *(name_of(name.local) for name in entries)])
        if any(name.member == "*" for name in entries):
            tracer.watch(self._scopes.occurrences)
        if _QUOTED_ANNOTATION.search(self._text):
            for annotation in self._root.find_all(kind="type", regex="[\"']"):
                tracer.follow_quoted(annotation)
        return tracer

    def _leads_into(self, catalogue: Catalogue, imported: str) -> bool:
        name, *rest = imported.removesuffix(".*").split(".")
        if name == "typing":
            return False  # cast() only passes on what entered some other way
        for part in rest:
            name = f"{catalogue.aliases.get(name, name)}.{part}"
        if not catalogue.follows(name):
            return False
        members = catalogue.ways_in(name)
        return members is None or self._may_name(members)

    def _may_name(self, members: Iterable[str]) -> bool:
        return any(word in self._text for word in (*members, *_REFLECTING_WORDS))

    def _is_only_passed_on(self, name: PythonImportedName, catalogue: Catalogue) -> bool:
        """An import that the file never reads is there for other files to use."""
        if name.type_only or name.member == "*" or not catalogue.follows(name.full_name):
            return False
        local = name_of(name.local)
        is_read = any(
            role_of(node) is NameRole.READ for node in self._scopes.occurrences.get(local, ())
        )
        quoted = rf"""(?::|->) *(?:[\w.]+\[)*["']{re.escape(local)}\b"""
        return not is_read and not re.search(quoted, self._text)

    def _reached_through_parent(self, module: str, packages: list[str]) -> list[Use]:
        """`import storage`, then `storage.hsm`. Like an import, it counts once."""
        catalogue = Catalogue(self._core)
        catalogue.add(["import"], module)
        for package in packages:
            tracer = self._tracer(catalogue, package)
            if tracer and (uses := tracer.uses().get("import")):
                return uses[:1]
        return []


def _names_builtin(text: str, word: str) -> bool:
    # The look-behind comes second, so that the search can skip ahead to the word.
    return word in text and bool(re.search(rf"{word}(?<![\w.]{word})\b", text))


def _is_in(name: str, module: str) -> bool:
    return name == module or name.startswith(f"{module}.")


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
