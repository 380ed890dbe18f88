"""What JavaScript's and TypeScript's names stand for."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from functools import cache

from ast_grep_py import SgNode, SgRoot

from crewgate.analysis.files.languages import language_of, suffix_of
from crewgate.analysis.files.nodes import ancestors, field_text, has_token, is_field, parts
from crewgate.analysis.files.syntax import first_fault
from crewgate.analysis.javascript.scopes import (
    CLASSES,
    FUNCTIONS,
    PARAMETERS,
    ScriptScopes,
    name_of,
)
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
from crewgate.refactoring.specifiers import Specifiers

COMPONENTS = ("vue", "svelte")  # files with a <script> in them
_TYPINGS = r"\.d\.[cm]?ts$"
_TYPES = frozenset({"interface_declaration", "object_type"})
# Declarations that the scopes leave out, as they make no value.
_DECLARATIONS = ("interface_declaration", "type_alias_declaration", "function_signature")
_METHODS = ("method_definition", "method_signature", "abstract_method_signature")
_FIELDS = ("field_definition", "public_field_definition", "property_signature", "pair")
_SHORTHAND = "shorthand_property_identifier"
_EXPORTS = ("exports", "module.exports")
_RESERVED = """
    await break case catch class const continue debugger default delete do else enum export extends
    false finally for function if import in instanceof let new null return static super switch this
    throw true try typeof var void while with yield
"""
# Those of objects, functions, strings, arrays, maps, promises, patterns and event emitters.
_BUILT_IN_MEMBERS = """
    add apply at bind call catch charAt charCodeAt clear concat constructor delete emit endsWith
    entries every exec fill filter finally find findIndex flat flatMap forEach get has
    hasOwnProperty includes indexOf join keys lastIndexOf length map match matchAll message name
    next off on once padEnd padStart pop push reduce repeat replace replaceAll reverse search set
    shift size slice some sort splice split startsWith substring test then toFixed toJSON
    toLowerCase toString toUpperCase trim trimEnd trimStart unshift valueOf values
"""


class ScriptCodebase(Codebase):
    languages = ("javascript", "typescript")
    owner_kinds = frozenset({*CLASSES, *FUNCTIONS, *_TYPES, "object", "function_signature"})
    built_in_members = frozenset(_BUILT_IN_MEMBERS.split())

    def __init__(self, texts: Texts, renamed: Mapping[str, str] | None = None) -> None:
        super().__init__(texts, renamed)
        self.specifiers = Specifiers(texts)
        self.scopes = cache(self._scopes)
        self._exports = cache(lambda path: list(self._find_exports(path)))

    def parse(self, path: str, text: str) -> SgNode:
        if suffix_of(path) in COMPONENTS:
            markup = r"(?s)(?:\A|</script>).*?(?:<script\b[^>]*>|\Z)"
            text = re.sub(markup, lambda match: re.sub(r".", " ", match[0]), text)
        grammar = "tsx" if suffix_of(path) == "tsx" else language_of(path) or "typescript"
        root = SgRoot(text, grammar).root()
        if grammar == "javascript" and first_fault(root):  # type annotations, as Flow has them
            return SgRoot(text, "tsx").root()
        return root

    def is_valid_name(self, name: str) -> bool:
        return (
            name.removeprefix("#").replace("$", "_").isidentifier()
            and name not in _RESERVED.split()
        )

    def named(self, path: str, name: str) -> list[Code]:
        return [Code(path, node) for node in self.scopes(path).occurrences.get(name, ())]

    def definitions(self, path: str, name: str) -> list[Code]:
        twins = [each for each in self.mentioning(name) if self._describes(each, path, name)]
        return [code for each in (path, *twins) for code in self._defined(each, name)]

    def origin(self, name: Code) -> Meaning:
        parent = name.parent
        if parent.kind in ("import_specifier", "export_specifier"):
            if name == parent.field("alias"):
                return parent.field("name")
            if source := _statement(name).field("source"):
                return self._offered(self._module(source), name.text)
        elif parent.kind in (
            "import_clause",
            "namespace_import",
            "namespace_export",
            "import_require_clause",
        ):
            source = parent.field("source") or _statement(name).field("source")
            module = self._module(source) if source else None
            return (
                self._offered(module, "default") or module
                if parent.kind == "import_clause"
                else module
            )
        if self._is_export(name):
            given = _given(name)
            return self._passed_on(given) if given and given.kind not in self.owner_kinds else name
        if name.kind != _SHORTHAND and (access := self.access(name)):
            owner = access.owner
            if isinstance(owner, Code):
                return self.member(owner, name.text) or (
                    name if name.kind.endswith("_pattern") else None
                )
            return self._offered(owner, name.text)
        return self._variable(name)

    def evaluate(self, code: Code) -> Meaning:
        inner = [Code(code.path, node) for node in parts(code.node)]
        match code.kind:
            case "member_expression" | "identifier" if code.text in _EXPORTS:
                return Namespace(code.path)
            case "member_expression" if field_text(code.node, "property") == "prototype":
                return inner[0]
            case (
                "member_expression"
                | "nested_type_identifier"
                | "as_expression"
                | "assignment_expression"
            ):
                return inner[-1]
            case "this" | "this_type" | "super":
                return self._this(code)
            case "new_expression":
                return code.field("constructor")
            case "call_expression":
                return self._result(code)
            case (
                "type_annotation"
                | "parenthesized_expression"
                | "await_expression"
                | "non_null_expression"
            ):
                return inner[0]
            case "generic_type":
                return inner[0] if self.value(inner[0]) is not FOREIGN else None
            case "union_type":
                return agreed(
                    [self.value(part) for part in inner if part.text not in ("null", "undefined")]
                )
            case "string" | "template_string" | "array" | "regex" | "number" | "array_type":
                return FOREIGN
        if "identifier" not in code.kind:
            return None
        origin = self.origin(code)
        return _given(code) if origin == code else origin

    def access(self, name: Code) -> Access | None:
        parent, around = name.parent, name.parent.parent
        if parent.kind in ("member_expression", "nested_type_identifier") and name.node.prev():
            is_assigned = around.kind == "assignment_expression" and around.field("left") == parent
            is_called = around.field("function") == parent
            return Access(self.value(name.at(parts(parent.node)[0])), is_assigned, is_called)
        if name.kind == f"{_SHORTHAND}_pattern" or (
            parent.kind == "pair_pattern" and parent.field("key") == name
        ):
            pattern = parent if parent.kind == "object_pattern" else around
            return Access(self.value(_given(pattern)))
        if "property_identifier" in name.kind and parent.kind in (*_METHODS, *_FIELDS):
            holder = around.parent if around.kind.endswith("_body") else around
            value = parent.field("value")
            is_data = parent.kind == "pair" and value and value.kind not in FUNCTIONS
            return None if is_data else Access(holder, defines=True)
        return None

    def own_members(self, owner: Code, name: str) -> list[Code]:
        return [
            each
            for each in self.named(owner.path, name)
            if each.parent == owner
            or (each.parent.parent == owner and each.parent.field("key") == each)
            or ((access := self.access(each)) and access.defines and access.owner == owner)
            if "property_identifier" in each.kind
        ]

    def member(self, owner: Code, name: str) -> Code | None:
        found = super().member(owner, name)
        if found and found.kind == _SHORTHAND and not self._is_export(found):
            value = self.value(found)  # the key is not the variable
            return value if isinstance(value, Code) else None
        return found

    def bases(self, owner: Code) -> list[Code]:
        clauses = [
            node
            for node in parts(owner.node)
            if node.kind() in ("class_heritage", "extends_type_clause")
        ]
        named = [node for clause in clauses for node in parts(clause)]
        return [
            Code(owner.path, base)
            for node in named
            for base in (parts(node) if node.kind().endswith("_clause") else [node])
        ]

    def is_method(self, definition: Code) -> bool:
        given = _given(definition)
        is_accessor = has_token(definition.parent.node, "get", "set")
        return bool(given and given.kind in (*FUNCTIONS, *_METHODS)) and not is_accessor

    def is_taken(self, use: Code, new: str) -> bool:
        if use.kind.startswith("property") or use.parent.field("alias"):
            return False
        others = [
            each for each in self.named(use.path, new) if not each.kind.startswith("property")
        ]
        is_global = any(
            not self._bindings(each, new) and not each.parent.field("alias") for each in others
        )
        return is_global or bool(self._bindings(use, new))

    def respelt(self, use: Code, new: str) -> str:
        if use.kind == _SHORTHAND and not self._is_export(use):
            return f"{use.text}: {new}"  # the key stays
        access = self.access(use) if use.kind == f"{_SHORTHAND}_pattern" else None
        return f"{new}: {use.text}" if access and not isinstance(access.owner, Namespace) else new

    def _scopes(self, path: str) -> ScriptScopes:
        try:
            return ScriptScopes(self.root(path), is_typed=True)
        except RuntimeError:  # the grammar has no types
            return ScriptScopes(self.root(path), is_typed=False)

    def _bindings(self, name: Code, spelling: str) -> list[Code]:
        if bound := self.scopes(name.path).lookup(spelling, name.node)[0]:
            return [Code(name.path, node) for node in bound]
        return [
            each
            for each in self.named(name.path, spelling)
            if each.parent.field("name") == each
            if each.parent.kind
            in (*_DECLARATIONS, *CLASSES, "variable_declarator", "enum_declaration")
            if each.parent.kind in _DECLARATIONS or "declare" in _statement(each).text.split()[:2]
        ]

    def _variable(self, name: Code) -> Meaning:
        if name.kind.endswith("property_identifier") and name.kind != _SHORTHAND:
            return name
        for spelling in self.spellings(name.text):
            if bindings := self._bindings(name, spelling):
                if bindings[0] != name:
                    return bindings[0]
                # `const name = require("./file").name` is an import.
                given = _given(name) if _statement(name) == name.parent.parent else None
                is_import = given and re.fullmatch(r"require\([^()]*\)(?:\.[\w$]+)?", given.text)
                return self._passed_on(given) if given and is_import else name
        return FOREIGN

    def _passed_on(self, given: Code) -> Meaning:
        """The identifier that an expression ends in, where it has one."""
        if given.kind == "member_expression":
            return given.field("property")
        if given.kind == _SHORTHAND:
            return self._variable(given)
        if (module := self._loaded(given)) and isinstance(module, Namespace):
            whole = self._whole(module.path)
            return whole if whole and whole.kind == "identifier" else self.value(given)
        return given

    def _defined(self, path: str, name: str) -> list[Code]:
        top = Code(path, self.root(path).child(0) or self.root(path))
        bound = [
            each
            for each in self.named(path, name)
            if each in self._bindings(top, name)
            or each.parent.kind in _DECLARATIONS
            or self._is_export(each)
            if each.parent.kind not in _DECLARATIONS or each.parent.field("name") == each
        ]
        return [
            each for each in bound if self.origin(each) == each or each.parent.kind in _DECLARATIONS
        ]

    def _describes(self, typings: str, path: str, name: str) -> bool:
        """Whether the typings are of that file: not of another package or definition."""
        packages = {
            self.specifiers.nearest(posixpath.dirname(each), "package.json")
            for each in (typings, path)
        }
        if typings == path or not re.search(_TYPINGS, typings) or len(packages) > 1:
            return False
        beside = re.sub(r"\.d\.([cm]?)ts$", r".\1js", typings)
        return beside == path or beside not in self.texts or not self._defined(beside, name)

    def _module(self, specifier: Code) -> Meaning:
        found = self.specifiers.resolve(specifier.path, name_of(specifier.node))
        if found is None:
            return None if name_of(specifier.node).startswith(".") else FOREIGN
        return Namespace(found.path) if language_of(found.path) in self.languages else FOREIGN

    def _loaded(self, call: Code) -> Meaning:
        arguments = parts(call.node.field("arguments"))
        is_load = field_text(call.node, "function") in ("require", "import")
        return self._module(Code(call.path, arguments[0])) if is_load and arguments else None

    def _is_export(self, name: Code) -> bool:
        """Whether it is a key of CommonJS's exports."""
        parent = name.parent
        if parent.kind == "member_expression":
            is_assigned = (
                parent.parent.kind == "assignment_expression"
                and parent.parent.field("left") == parent
            )
            return (
                is_assigned
                and field_text(parent.node, "object") in _EXPORTS
                and bool(name.node.prev())
            )
        holder = parent if name.kind == _SHORTHAND else parent.parent
        is_key = name.kind in (_SHORTHAND, "property_identifier") and holder.kind == "object"
        return is_key and field_text(holder.parent.node, "left") in _EXPORTS

    def _whole(self, path: str) -> Code | None:
        """What `module.exports` is set to."""
        return next((code for name, code in self._exports(path) if name == "="), None)

    def _find_exports(self, path: str) -> Iterator[tuple[str, Code]]:
        """Besides names: `default`, `=` for the whole, and `*` for a module passed on."""
        root = self.root(path)
        for node in root.find_all(kind="export_statement"):
            statement, inner = Code(path, node), [Code(path, each) for each in parts(node)]
            declaration = statement.field("declaration")
            if has_token(node, "default", "="):
                yield (
                    "default" if has_token(node, "default") else "=",
                    inner[-1].field("name") or inner[-1],
                )
            elif has_token(node, "*"):
                yield "*", inner[0]
            elif declaration:
                declaration = (
                    Code(path, parts(declaration.node)[0])
                    if declaration.kind == "ambient_declaration"
                    else declaration
                )
                for each in (declaration.node, *parts(declaration.node)):
                    if (name := each.field("name")) and each.kind() != "generic_type":
                        yield name.text(), Code(path, name)
            else:
                for each in parts(inner[0].node) if inner else ():
                    name = each.field("alias") or each.field("name") or each
                    yield name.text(), Code(path, name)
        for node in root.find_all(kind="assignment_expression"):
            left, right = node.field("left"), node.field("right")
            if left and right and left.text() == "module.exports":
                while right.kind() == "assignment_expression":
                    right = parts(right)[-1]
                yield "=", Code(path, right)
                for each in parts(right) if right.kind() == "object" else ():
                    key = each.field("key") or each.field("name") or each
                    is_spread = each.kind() == "spread_element"
                    yield (
                        ("*", Code(path, parts(each)[0]))
                        if is_spread
                        else (key.text(), Code(path, key))
                    )
            elif left and field_text(left, "object") in _EXPORTS:
                yield field_text(left, "property"), Code(path, parts(left)[-1])

    def _offered(self, module: Meaning, name: str, seen: tuple[Meaning, ...] = ()) -> Meaning:
        if not isinstance(module, Namespace) or module in seen:
            return FOREIGN if module is FOREIGN else None
        exports = self._exports(module.path)
        for spelling in (*self.spellings(name), *["="] * (name == "default")):
            for key, code in exports:
                if key == spelling and (key != "=" or code.kind != "object"):
                    return code
        for key, code in exports:
            if key in ("*", "="):
                inner = self._module(code) if code.kind == "string" else self.value(code)
                found = (
                    self.member(inner, name)
                    if isinstance(inner, Code)
                    else self._offered(inner, name, (*seen, module))
                )
                if isinstance(found, Code):
                    return found
        return None

    def _this(self, code: Code) -> Meaning:
        for node in ancestors(code.node):
            outer = Code(code.path, node)
            if outer.kind in (*CLASSES, *_TYPES):
                return outer
            if (
                outer.kind in FUNCTIONS
                and outer.kind != "arrow_function"
                and outer.parent.kind != "class_body"
            ):
                holder = outer.parent.parent if outer.parent.kind == "pair" else outer.parent
                if left := holder.field("left"):  # `Class.prototype.method = function`
                    return left.field("object")
                return holder if holder.kind == "object" else None
        return None

    def _result(self, call: Code) -> Meaning:
        if module := self._loaded(call):
            whole = self._whole(module.path) if isinstance(module, Namespace) else None
            value = self.value(whole) if whole and whole.kind != "object" else None
            exports = self._exports(module.path) if isinstance(module, Namespace) else []
            return value if value and len(exports) == 1 else module
        function = self.value(call.field("function"))
        if not isinstance(function, Code):
            return None
        exits = function.node.find_all(kind="return_statement")
        own = (
            each
            for each in exits
            if next((it for it in ancestors(each) if it.kind() in FUNCTIONS), None) == function.node
        )
        results = [self.value(Code(function.path, node)) for each in own for node in parts(each)]
        return self.value(function.field("return_type")) or agreed(results)


def _statement(code: Code) -> Code:
    """The statement of the file's top level that holds it."""
    return Code(code.path, [code.node, *ancestors(code.node)][-2])


def _given(name: Code) -> Code | None:
    """The type or the value that a declaration gives to its name."""
    parent = name.parent
    if name.kind == _SHORTHAND:
        return name
    if parent.kind in (*CLASSES, *FUNCTIONS, *_TYPES, *_METHODS, "function_signature"):
        return parent if is_field(parent.node, "name", name.node) else None
    if parent.kind in ("variable_declarator", "type_alias_declaration", *PARAMETERS, *_FIELDS):
        return parent.field("type") or parent.field("value")
    holder = parent.parent if parent.kind == "member_expression" else parent
    return holder.field("right") if holder.kind == "assignment_expression" else None
