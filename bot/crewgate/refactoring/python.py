"""What Python's names stand for."""

import io
import keyword
import posixpath
import re
import typing
from collections.abc import Mapping
from functools import cache, cached_property
from itertools import pairwise
from pathlib import PosixPath, PurePosixPath

from ast_grep_py import SgNode, SgRoot

from crewgate.analysis.files.languages import standard_modules
from crewgate.analysis.files.nodes import (
    ancestors,
    end_of,
    field_text,
    is_field,
    parent_of,
    parts,
    start_of,
)
from crewgate.analysis.python.imports import PythonImportedName, imported_names
from crewgate.analysis.python.scopes import NameRole, PythonScopes, is_target, role_of
from crewgate.refactoring.codebase import (
    FOREIGN,
    Access,
    Code,
    Codebase,
    Meaning,
    Namespace,
    agreed,
)
from crewgate.refactoring.edits import Texts

_BUILT_IN_TYPES = (
    str,
    bytes,
    int,
    list,
    dict,
    set,
    io.TextIOWrapper,
    PosixPath,
    re.Pattern,
    re.Match,
)
_LITERALS = frozenset(
    {
        *("string", "concatenated_string", "integer", "float", "list", "tuple", "set"),
        *("dictionary", "list_comprehension", "set_comprehension", "dictionary_comprehension"),
    }
)
_TYPING = ("typing", "typing_extensions")
_QUOTED_CODE = r"""^["'][\w.]+(?:(?:[\[\]]+,? ?|, ?|\]* ?\| ?)+[\w.]*)*["']$"""


def stem_of(path: str) -> str:
    return re.sub(r"(?:(?:^|/)__init__)?\.py[iw]?$", "", path)


def folders_above(path: str) -> list[str]:
    """Innermost first. The last is the root, which is empty."""
    return ["/".join(folder.parts) for folder in PurePosixPath(path).parents]


class PythonCodebase(Codebase):
    languages = ("python",)
    owner_kinds = ("class_definition", "function_definition")
    built_in_members = frozenset(name for kind in _BUILT_IN_TYPES for name in dir(kind))

    def __init__(self, texts: Texts, renamed: Mapping[str, str] | None = None) -> None:
        super().__init__(texts, renamed)
        self.scopes = cache(lambda path: PythonScopes(self.root(path)))
        self.imports = cache(self._imports)
        self._files = {stem_of(path): path for path in reversed(self.paths)}  # .py before .pyi
        self._folders = {folder for path in self.paths for folder in folders_above(path)}

    def is_package(self, folder: str) -> bool:
        return self._files.get(folder, "").startswith(f"{folder}/")

    def root_for(self, importer: str, module: str) -> str | None:
        """The folder in which an absolute import finds its first part."""
        first = module.partition(".")[0]
        if first in standard_modules("python"):
            return None
        above = [folder for folder in folders_above(importer) if not self.is_package(folder)]
        roots = [*above, *(posixpath.join(folder, "src") for folder in above), *self._package_roots]
        for known in (self._files, self._folders):
            for root in roots:
                if posixpath.join(root, first) in known:
                    return root
        return None

    def module(self, importer: str, module: str) -> Namespace | None:
        name = module.lstrip(".")
        climbs = len(module) - len(name)
        roots = folders_above(importer)[climbs - 1 :] if climbs else [self.root_for(importer, name)]
        if not roots or roots[0] is None:
            return None
        return Namespace(posixpath.join(roots[0], *name.split(".")).rstrip("/"))

    def offered(self, module: Namespace, name: str, seen: tuple[Namespace, ...] = ()) -> Meaning:
        """What `from module import name` takes."""
        stem, path = posixpath.join(module.path, name), self._files.get(module.path)
        submodule = Namespace(stem) if stem in self._files or stem in self._folders else None
        if path is None or module in seen:
            return submodule
        found = self._global(path, name, (*seen, module))
        taken = self.imports(path).get(found) if isinstance(found, Code) else None
        is_own_submodule = taken and taken.member and self.module(path, taken.module) == module
        return submodule if found is None or (submodule and is_own_submodule) else found

    def parse(self, path: str, text: str) -> SgNode:
        """Quotes around a type, or a name in `__all__`, become brackets: it is then code."""
        root, letters = SgRoot(text, "python").root(), list(text)
        quoted = list(filter(_is_code, root.find_all(kind="string", regex=_QUOTED_CODE)))
        for string in quoted:
            letters[start_of(string)], letters[end_of(string) - 1] = "()"
        return SgRoot("".join(letters), "python").root() if quoted else root

    def is_valid_name(self, name: str) -> bool:
        return name.isidentifier() and not keyword.iskeyword(name)

    def named(self, path: str, name: str) -> list[Code]:
        return [Code(path, node) for node in self.scopes(path).occurrences.get(name, ())]

    def definitions(self, path: str, name: str) -> list[Code]:
        twins = [each for each in self.paths if stem_of(each) == stem_of(path)]
        return [
            Code(twin, node)
            for twin in twins
            for node in self.scopes(twin).bound_in(self.root(twin), name)
            if Code(twin, node) not in self.imports(twin)
        ]

    def origin(self, name: Code) -> Meaning:
        parent = name.parent
        if taken := self.imports(name.path).get(name):
            if parent.kind == "aliased_import":
                return name.at(parts(parent.node.field("name"))[-1])
            return self._taken(name.path, taken.module if taken.member else name.text, taken.member)
        if parent.kind == "dotted_name" and parent.parent.kind == "aliased_import":
            taken = self.imports(name.path)[parent.parent.field("alias") or name]
            is_last = name.node.next() is None
            return self._taken(name.path, taken.module, taken.member) if is_last else None
        if receiver := _receiver(name):
            owner = self.value(receiver)
            if isinstance(owner, Namespace):
                return self.offered(owner, name.text)
            return self.member(owner, name.text) if isinstance(owner, Code) else owner
        bindings = self.bindings(name)
        if bindings is None:
            return None
        if bindings:
            return self._foremost(bindings)
        found = self._global(name.path, name.text)
        if found is None:  # a package also sees its submodules
            found = self.offered(Namespace(stem_of(name.path)), name.text)
        return found or FOREIGN

    def bindings(self, name: Code) -> list[Code] | None:
        """All that binds the variable, in its scope. None if the identifier is no variable."""
        scopes = self.scopes(name.path)
        role = role_of(name.node)
        is_pattern = name.parent.parent.kind.endswith("_pattern") and not name.node.prev()
        if role is NameRole.MEMBER or (role is NameRole.LABEL and not is_pattern):
            return None
        seen = [name.node] if role is NameRole.BIND else scopes.lookup(name.text, name.node)[0]
        for scope in [*ancestors(name.node), scopes.root]:
            bound = scopes.bound_in(scope, name.text)
            if bound and (scope == scopes.root or any(node in bound for node in seen)):
                return [Code(name.path, node) for node in bound]
        return []

    def evaluate(self, code: Code) -> Meaning:
        inner = [Code(code.path, node) for node in parts(code.node)]
        match code.kind:
            case "identifier":
                origin = self.origin(code)
                return _narrowed(code) or (self._bound_value(code) if origin == code else origin)
            case "attribute":
                return code.field("attribute")
            case "call":
                return self._result(code)
            case "type" | "parenthesized_expression" | "await":
                return inner[0] if inner else None
            case "subscript" | "generic_type":
                if inner[0].text.endswith("Optional"):
                    return inner[1]
                is_type = code.parent.kind in ("type", "argument_list")
                return inner[0] if is_type and self.value(inner[0]) != FOREIGN else None
            case "type_parameter" | "binary_operator" | "union_type":
                return agreed([self.value(part) for part in inner if part.text != "None"])
        return FOREIGN if code.kind in _LITERALS else None

    def access(self, name: Code) -> Access | None:
        if receiver := _receiver(name):
            expression = name.parent.node
            around = parent_of(expression)
            is_called = around.kind() == "decorator" or is_field(around, "function", expression)
            return Access(self.value(receiver), is_target(expression, around), is_called)
        for binding in self.bindings(name) or ():
            scope = self.scopes(name.path).around(binding.node)[0]
            owner = Code(name.path, scope)
            if owner.kind == "class_definition" and binding in self.own_members(owner, name.text):
                return Access(owner, defines=True)
        return None

    def own_members(self, owner: Code, name: str) -> list[Code]:
        if owner.kind != "class_definition":
            return []
        scopes = self.scopes(owner.path)
        assigned = [
            node
            for node in scopes.occurrences.get(name, ())
            if field_text(attribute := parent_of(node), "object") == "self"
            and is_target(attribute, parent_of(attribute))
            and _around(Code(owner.path, node), "class_definition") == owner
        ]
        return [Code(owner.path, node) for node in (*scopes.bound_in(owner.node, name), *assigned)]

    def bases(self, owner: Code) -> list[Code]:
        return [Code(owner.path, node) for node in parts(owner.node.field("superclasses"))]

    def is_method(self, definition: Code) -> bool:
        function = definition.parent
        return function.kind == "function_definition" and not _is_decorated(function, "property")

    def is_taken(self, use: Code, new: str) -> bool:
        if self.bindings(use) is None:
            return False
        scopes = self.scopes(use.path)
        is_built_in = any(self.bindings(other) == [] for other in self.named(use.path, new))
        return is_built_in or any(scopes.bound_in(scope, new) for scope in scopes.around(use.node))

    def respelt(self, use: Code, new: str) -> str:
        # A variable that is also imported from elsewhere keeps its name.
        if use in self.imports(use.path):
            foremost = self._foremost(self.bindings(use) or [use])
            if self.trail(foremost)[-1] != self.trail(use)[-1]:
                return f"{new} as {use.text}"
        return new

    @cached_property
    def _package_roots(self) -> list[str]:
        holders = {posixpath.dirname(folder) for folder in self._folders if self.is_package(folder)}
        roots = (folder for folder in holders if not self.is_package(folder))
        return sorted(roots, key=lambda root: (root.count("/"), root))

    def _imports(self, path: str) -> dict[Code, PythonImportedName]:
        names = imported_names(self.root(path), self.texts[path])
        return {Code(path, name.local): name for name in names}

    def _taken(self, path: str, module: str, member: str | None) -> Meaning:
        found = self.module(path, module)
        if found is None:
            return None if module in _TYPING else FOREIGN  # `Any` says nothing
        return self.offered(found, member) if member else found

    def _foremost(self, bindings: list[Code]) -> Code:
        """The binding that stands for the variable."""
        imports = self.imports(bindings[0].path)
        return next((each for each in bindings if each in imports), bindings[0])

    def _global(self, path: str, name: str, seen: tuple[Namespace, ...] = ()) -> Meaning:
        for spelling in self.spellings(name):
            if bound := self.scopes(path).bound_in(self.root(path), spelling):
                return self._foremost([Code(path, node) for node in bound])
        for star in self.imports(path).values():
            module = self.module(path, star.module) if star.member == "*" else None
            if module and (found := self.offered(module, name, seen)):
                return found
        return None

    def _bound_value(self, name: Code) -> Meaning:
        if _receiver(name):
            return self._given(name.parent)
        givens = map(self._given, self.bindings(name) or ())
        return agreed([self.value(each) for each in givens if not _is_none(each)])

    def _given(self, target: Code) -> Meaning:
        """What one binding gives to its name."""
        parent = target.parent
        if parent.kind == "function_definition" and _is_decorated(parent, "property"):
            return self._returned(parent)
        if parent.kind in self.owner_kinds:
            return parent
        if parent.kind == "as_pattern_target":
            entered = self.value(target.at(parts(parent.parent.node)[0]))
            enter = self.member(entered, "__enter__") if isinstance(entered, Code) else None
            returns_itself = enter and re.search(r"return self\s*$", enter.parent.text)
            return entered if returns_itself or entered is FOREIGN else None
        if parent.kind != "parameters":
            return parent.field("type") or (
                parent.field("right") if parent.kind == "assignment" else None
            )
        if target.text in ("self", "cls"):
            return _around(target, "class_definition")
        return self._fixture(target)

    def _fixture(self, parameter: Code) -> Meaning:
        folders = folders_above(parameter.path)
        for path in (parameter.path, *(posixpath.join(each, "conftest.py") for each in folders)):
            found = self._global(path, parameter.text) if path in self.texts else None
            if isinstance(found, Code) and _is_decorated(found.parent, "fixture"):
                return self._returned(found.parent)
        return None

    def _result(self, call: Code) -> Meaning:
        if field_text(call.node, "function") == "super":
            return _around(call, "class_definition")
        callee = self.value(call.field("function"))
        if isinstance(callee, Code):
            return self._returned(callee) if callee.kind == "function_definition" else callee
        # A foreign function may hand back what it was given.
        return FOREIGN if callee is FOREIGN and not parts(call.node.field("arguments")) else None

    def _returned(self, function: Code) -> Meaning:
        exits = function.node.find_all(any=[{"kind": "return_statement"}, {"kind": "yield"}])
        results = (Code(function.path, node) for exit in exits for node in parts(exit))
        own = [each for each in results if _around(each, "function_definition") == function]
        return self.value(function.field("return_type")) or agreed(list(map(self.value, own)))


def _receiver(name: Code) -> Code | None:
    parent = name.parent
    if parent.kind == "attribute" and parent.field("attribute") == name:
        return parent.field("object")
    return None


def _around(code: Code, kind: str) -> Code | None:
    return code.at(next((node for node in ancestors(code.node) if node.kind() == kind), None))


def _narrowed(name: Code) -> Code | None:
    """The class that an `isinstance` around the name has checked it for."""
    for inner, outer in pairwise([name.node, *ancestors(name.node)]):
        is_after_and = field_text(outer, "operator") == "and" and is_field(outer, "right", inner)
        if is_after_and or is_field(outer, "consequence", inner):
            condition = outer.field("left" if is_after_and else "condition")
            for check in _conjuncts(condition) if condition else ():
                if re.match(rf"isinstance\(\s*{name.text}\s*,", check.text()):
                    kinds = parts(check.field("arguments"))[1:]
                    return name.at(next((each for each in kinds if each.kind() != "tuple"), None))
    return None


def _conjuncts(condition: SgNode) -> list[SgNode]:
    if condition.kind() == "parenthesized_expression" or field_text(condition, "operator") == "and":
        return [inner for part in parts(condition) for inner in _conjuncts(part)]
    return [condition]


def _is_none(given: Meaning) -> bool:
    return isinstance(given, Code) and given.kind == "none"


def _is_decorated(function: Code, word: str) -> bool:
    decorators = (node for node in parts(function.parent.node) if node.kind() == "decorator")
    return any(word in node.text() for node in decorators)


def _is_code(string: SgNode) -> bool:
    """Whether the string is a type, or is in `__all__`."""
    for outer in ancestors(string):
        kind = outer.kind()
        if kind in ("subscript", "generic_type"):
            generic = parts(outer)[0].text().rpartition(".")[2]
            if generic in ("Literal", "Annotated") or generic in typing.__all__:
                return generic not in ("Literal", "Annotated")
        elif kind == "call":
            function = field_text(outer, "function")
            is_cast = function.endswith("cast") and parts(outer.field("arguments"))[:1] == [string]
            is_bound = (
                function.endswith("TypeVar") and field_text(parent_of(string), "name") == "bound"
            )
            return is_cast or is_bound or function.startswith("__all__.")
        elif kind == "type" and parent_of(outer).kind() != "type_parameter":
            return True
        elif kind == "expression_statement":
            return outer.text().startswith("__all__")
    return False
