"""The edits that Python's imports need when a module moves."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from ast_grep_py import SgNode

from crewgate.analysis.files.nodes import end_of, field_text, parts, start_of
from crewgate.analysis.python.imports import PythonImportedName
from crewgate.refactoring.codebase import Code, Namespace
from crewgate.refactoring.edits import CannotRefactor, Splice
from crewgate.refactoring.python import PythonCodebase, folders_above, stem_of

# Functions that import the module which their first argument names.
_IMPORTERS = r"(?:^|\.)(?:import_module|__import__|importorskip|patch(?:\.\w+)?|setattr|delattr)$"


class PythonMove:
    def __init__(self, codebase: PythonCodebase, old: str, new: str) -> None:
        self.codebase = codebase
        self.old_path, self.new_path = old, new
        self.old, self.new = Namespace(stem_of(old)), Namespace(stem_of(new))
        self.old_name, self.new_name = map(posixpath.basename, (self.old.path, self.new.path))

    def edits(self) -> Iterator[Splice]:
        for path in self._concerned:
            statements = defaultdict(list)
            for name in self.codebase.imports(path).values():
                statements[name.statement].append(name)
            for statement, names in statements.items():
                rewrite = self._from_import if names[0].member else self._import
                yield from rewrite(Code(path, statement), names)
            if self.old != self.new:
                yield from self._uses(path)
                yield from self._strings(path)

    def new_packages(self) -> list[str]:
        """The `__init__.py` files that new folders need, to be packages like those around them."""
        folders = folders_above(self.new_path)
        packages = [
            depth for depth, folder in enumerate(folders) if self.codebase.is_package(folder)
        ]
        markers = (f"{folder}/__init__.py" for folder in folders[: min(packages, default=0)])
        return [marker for marker in markers if marker != self.new_path]

    @cached_property
    def _concerned(self) -> list[str]:
        inside = (path for path in self.codebase.paths if path.startswith(f"{self.old.path}/"))
        return sorted({self.old_path, *inside, *self.codebase.mentioning(self.old_name)})

    def _after(self, module: Namespace) -> Namespace:
        return self.new if module == self.old else module

    def _absolute(self, module: Namespace, root: str | None) -> str:
        """The module's name. `root` is where the importer found it before."""
        folders = folders_above(module.path)
        outside = [folder for folder in folders if not self.codebase.is_package(folder)]
        sources = [folder for folder in outside if posixpath.basename(folder) == "src"]
        if root in folders and self.old.path.startswith(tuple(f"{each}/" for each in sources)):
            sources = sources if root in sources else []
        tops = [posixpath.dirname(folder) for folder in folders if folder not in outside]
        root = next(iter([*sources, *([root] if root in folders else []), *reversed(tops), ""]))
        return self._importable(posixpath.relpath(module.path, root or ".").replace("/", "."))

    def _importable(self, name: str) -> str:
        if not all(map(self.codebase.is_valid_name, name.split("."))):
            raise CannotRefactor(f"Python cannot import {self.new_path} as `{name}`.")
        return name

    def _spelt(self, module: Namespace, path: str, before: str) -> str:
        """The module's name in that file: relative if it was, and still can be."""
        if not before.startswith("."):
            return self._absolute(module, self.codebase.root_for(path, before))
        tops = [each for each in folders_above(path) if self.codebase.is_package(each)]
        top = tops[-1] if tops else posixpath.dirname(path)
        for climbs, folder in enumerate(
            folders_above(self.new_path if path == self.old_path else path)
        ):
            is_inside = self.codebase.is_package(folder) or f"{folder}/".startswith(f"{top}/")
            if is_inside and f"{module.path}/".startswith(f"{folder}/"):
                rest = module.path[len(folder) + 1 :].replace("/", ".")
                return "." * (climbs + 1) + (rest and self._importable(rest))
        return self._absolute(module, posixpath.dirname(top))

    def _import(self, statement: Code, names: list[PythonImportedName]) -> Iterator[Splice]:
        path = statement.path
        for item, name in zip(parts(statement.node), names, strict=True):
            if self.old != self.new and self.codebase.module(path, name.module) == self.old:
                spelt, dotted = self._spelt(self.new, path, name.module), item.field("name")
                if (
                    not dotted
                    and "." not in name.module
                    and self._keeps_name(Code(path, name.local), spelt)
                ):
                    spelt += f" as {name.module}"
                yield Code(path, dotted or item).becomes(spelt)
                if not dotted and self._still_needs(Code(path, name.local), spelt):
                    yield self._following(statement, f"import {name.local.text()}")

    def _still_needs(self, package: Code, spelt: str) -> bool:
        """`import a.b` also gave the file `a`, which it may use for more than `a.b`."""
        if not package.node.next() or spelt.partition(".")[0] == package.text:
            return False
        for use in self.codebase.named(package.path, package.text):
            chain = [use]
            while chain[-1].parent.kind == "attribute":
                chain.append(chain[-1].parent)
            if len(chain) > 1 and self.old not in map(self.codebase.value, chain):
                return self.codebase.bindings(use) == [package]
        return False

    def _from_import(self, statement: Code, names: list[PythonImportedName]) -> Iterator[Splice]:
        path, before = statement.path, names[0].module
        module = self.codebase.module(path, before)
        if module is None:
            return
        origin, *items = parts(statement.node)
        is_rebased = path == self.old_path and before.startswith(".")
        groups: dict[str, list[tuple[SgNode, str]]] = defaultdict(list)
        for item, name in zip(items, names, strict=True):
            taken, text = self.codebase.offered(module, name.member or ""), item.text()
            source = module if isinstance(taken, Namespace) else self._after(module)
            if taken == self.old != self.new:
                source, local = Namespace(posixpath.dirname(self.new.path)), name.local.text()
                is_aliased = item.field("alias") or self._keeps_name(
                    Code(path, name.local), self.new_name
                )
                text = self._importable(self.new_name)
                text += f" as {local}" if is_aliased and local != text else ""
                if "." not in self._spelt(self.new, path, before):
                    groups[""].append((item, text))
                    continue
            spelt = self._spelt(source, path, before) if is_rebased or source != module else before
            groups[spelt].append((item, text))
        kept = before if before in groups else next(iter(groups))
        if not kept:
            yield statement.becomes("import " + ", ".join(text for _, text in groups[kept]))
        else:
            yield Code(path, origin).becomes(kept)
            yield from _only(path, items, dict(groups[kept]))
        for spelt, group in groups.items():
            if spelt != kept:
                start = f"from {spelt} import " if spelt else "import "
                yield self._following(statement, start + ", ".join(text for _, text in group))

    def _following(self, statement: Code, added: str) -> Splice:
        """Adds a statement after that one, and after the comment on its line."""
        text, start, end = (
            self.codebase.texts[statement.path],
            start_of(statement.node),
            end_of(statement.node),
        )
        indent = text[text.rfind("\n", 0, start) + 1 : start].lstrip("\ufeff")
        rest = re.compile(r"[ \t]*(?:#[^\r\n]*)?(?=[\r\n]|\Z)").match(text, end)
        if indent.strip() or not rest:
            return Splice(statement.path, end, end, f"; {added}")
        line_end = "\r\n" if "\r\n" in text else "\n"
        return Splice(statement.path, rest.end(), rest.end(), line_end + indent + added)

    def _keeps_name(self, local: Code, new: str) -> bool:
        """Whether the variable must stay as it is: its new name is taken, or others import it."""
        bindings = self.codebase.bindings(local) or []
        is_mixed = any(self.codebase.value(each) != self.old for each in bindings) or any(
            each not in self.codebase.imports(local.path) for each in bindings
        )
        head = new.partition(".")[0]
        others = self.codebase.named(local.path, head) if head != local.text else []
        is_taken = any(self.codebase.bindings(each) is not None for each in others)
        return "." in new or is_mixed or is_taken or local in self._passed_on

    @cached_property
    def _passed_on(self) -> set[Code]:
        names = (
            name for path in self._concerned for name in self.codebase.named(path, self.old_name)
        )
        return {
            step for name in names for step in self.codebase.trail(name) if step.path != name.path
        }

    def _uses(self, path: str) -> Iterator[Splice]:
        codebase, imports = self.codebase, self.codebase.imports(path)
        is_sibling = posixpath.dirname(self.old.path) == posixpath.dirname(self.new.path)
        for use in codebase.named(path, self.old_name):
            if use.parent.kind in ("dotted_name", "aliased_import"):
                continue
            origin = codebase.origin(use)
            if isinstance(origin, Code) and (name := imports.get(origin)):
                is_whole = origin.parent.kind != "aliased_import" and not origin.node.next()
                if is_whole and codebase.origin(origin) == self.old:
                    new = self.new_name if name.member else self._spelt(self.new, path, name.module)
                    if not self._keeps_name(origin, new):
                        yield use.becomes(new)
            elif origin == self.old and is_sibling:
                yield use.becomes(self.new_name)
            elif origin == self.old and use.parent.kind == "attribute":
                yield from self._through_package(use.parent)
            elif origin == self.old:
                where = f"{path}:{use.place[1]}"
                raise CannotRefactor(
                    f"{where} takes `{use.text}` for a part of its package. Edit that first."
                )

    def _through_package(self, attribute: Code) -> Iterator[Splice]:
        """`package.module`, where the module leaves that package."""
        path, imports = attribute.path, self.codebase.imports(attribute.path)
        head = Code(path, attribute.node.find_all(kind="identifier")[0])
        names = [imports[each] for each in self.codebase.bindings(head) or () if each in imports]
        if names:
            spelt = self._absolute(self.new, self.codebase.root_for(path, names[0].module))
            yield attribute.becomes(spelt)
            if all(name.module != attribute.text for name in names):
                yield self._following(Code(path, names[0].statement), f"import {spelt}")

    def _strings(self, path: str) -> Iterator[Splice]:
        """Such as that of `mock.patch("package.module.name")`."""
        for call in self.codebase.root(path).find_all(kind="call"):
            arguments = parts(call.field("arguments"))[:1]
            if not arguments or not re.search(_IMPORTERS, field_text(call, "function")):
                continue
            match = re.fullmatch(r"""["'](\w[\w.]*)["']""", arguments[0].text())
            words = match[1].split(".") if match else []
            for name in (".".join(words[:count]) for count in range(1, len(words) + 1)):
                rest = words[name.count(".") + 1 :][:1]
                goes_deeper = rest and isinstance(
                    self.codebase.offered(self.old, rest[0]), Namespace
                )
                if self.codebase.module(path, name) == self.old and not goes_deeper:
                    start = start_of(arguments[0]) + 1
                    yield Splice(path, start, start + len(name), self._spelt(self.new, path, name))


def _only(path: str, items: list[SgNode], kept: dict[SgNode, str]) -> Iterator[Splice]:
    """Takes the other items out of a list, each with one comma."""
    last = max(map(items.index, kept))
    for index, item in enumerate(items):
        if item in kept:
            yield Code(path, item).becomes(kept[item])
        elif index < last:
            yield Splice(path, start_of(item), start_of(items[index + 1]), "")
        else:
            yield Splice(path, end_of(items[index - 1]), end_of(item), "")
