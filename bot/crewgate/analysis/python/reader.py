"""The facts about one Python file."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from ast_grep_py import SgNode

from crewgate.analysis.catalogue import Catalogue, catalogue_of, catalogue_text
from crewgate.analysis.facts import Import, Use
from crewgate.analysis.nodes import line_of, use_at
from crewgate.analysis.python.expressions import PythonExpressions
from crewgate.analysis.python.imports import (
    PythonImportedName,
    absolute,
    as_imports,
    imported_names,
)
from crewgate.analysis.python.scopes import NameRole, PythonScopes, name_of, normalised, role_of
from crewgate.analysis.python.uses import PythonTracer

_DIVIDED_BY_TEXT = re.compile(r"""/(?:(?<=[\w)\]]/)f?["'][\w{]|(?<=\s/)=?\s+[fr]?["'])""")
_QUOTED_ANNOTATION = re.compile(r"""(?::|->) *(?:[\w.]+\[(?:\w+, *)?)*["'][\w.]*[A-Z]""")
_ENTRY_BUILTINS = ("open", "eval", "exec", "compile", "__import__", "__builtins__")
_REFLECTING_WORDS = ("getattr", "vars", "__dict__")
_LOADING_WORDS = ("import_module", "__import__", "modules")


class PythonReader:
    def __init__(self, path: str, text: str, root: SgNode) -> None:
        self._path = path
        self._text = normalised(text)
        self._root = root
        self._imported = imported_names(root, text)

    def capabilities(self) -> Mapping[str, Sequence[Use]]:
        catalogue = catalogue_of("python-core", "python", "python-packages")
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
        packages = self._packages(roots)
        written = [
            (name.statement, [name.module, name.full_name.removesuffix(".*")])
            for name in self._imported
            if not name.type_only
        ] + [(node, [module]) for node, module in self._dynamic_imports]
        found: dict[tuple[SgNode, str], Use] = {}
        reachable = set()
        for node, spellings in written:
            names = [it for name in spellings for at in packages if (it := absolute(name, at))]
            if hit := next((it for it in names if any(_is_in(it, ban) for ban in banned)), None):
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
        tracer = self._tracer(catalogue_of("python-core"))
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
            role_of(it) is NameRole.READ for it in self._scopes.occurrences.get(local, ())
        )
        quoted = rf"""(?::|->) *(?:[\w.]+\[)*["']{re.escape(local)}\b"""
        return not is_read and not re.search(quoted, self._text)

    def _packages(self, roots: Sequence[str]) -> list[str]:
        """The file's package, under each root that it lies in."""
        folder = self._path.rpartition("/")[0] + "/"
        prefixes = [f"{root}/" if root else "" for root in roots]
        inside = [folder.removeprefix(prefix) for prefix in prefixes if folder.startswith(prefix)]
        return [package.strip("/").replace("/", ".") for package in inside or [folder]]

    def _reached_through_parent(self, module: str, packages: list[str]) -> list[Use]:
        """`import storage`, then `storage.hsm`. Like an import, it counts once."""
        catalogue = Catalogue(catalogue_text("python-core"))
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
