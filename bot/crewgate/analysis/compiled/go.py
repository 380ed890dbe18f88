"""Go: its imports, how it spells a module's name, and which names a file uses."""

import re
from collections.abc import Iterator
from functools import cached_property

from ast_grep_py import SgNode

from crewgate.analysis.catalogue import catalogue_of
from crewgate.analysis.compiled.go_names import GoNames
from crewgate.analysis.compiled.reader import CompiledReader, ImportDeclaration, segments_of
from crewgate.analysis.facts import Use
from crewgate.analysis.nodes import field_text, is_field, of_kinds, parent_of, use_at

_GO_VERSION = re.compile(r"[/.]v\d+$")
_NOT_IN_ITS_NAME = re.compile(r"^go-|[.-]go$")
_INERT = re.compile(r"\.(?:Err|Null|Level|State|SameSite)[A-Z]\w*(?:\.|$)")


class GoReader(CompiledReader):
    language = "go"

    def declarations(self, root: SgNode) -> Iterator[ImportDeclaration]:
        for node in root.find_all(kind="import_spec"):
            path = field_text(node, "path")[1:-1]
            if "\\" in path:
                path = path.encode().decode("unicode_escape", "replace")
            usual = _NOT_IN_ITS_NAME.sub("", _GO_VERSION.sub("", path).rpartition("/")[2])
            local = field_text(node, "name") or usual
            yield ImportDeclaration(node, path, None if local == "." else local)

    def is_in(self, name: str, module: str) -> bool:
        # A package of the repository is imported with the whole path of go.mod before it.
        is_hosted = "." in name.partition("/")[0] and "/" in name
        return f"/{module}/" in f"/{name}/" if is_hosted else f"{name}/".startswith(f"{module}/")

    def _candidates(self) -> list[list[Use]]:
        """An import is a use only if the file never names it, as with a database's driver."""
        catalogue = catalogue_of(self.language)
        listed = [
            it for it in self._declarations if catalogue.follows(".".join(segments_of(it.module)))
        ]
        if not listed:
            return []
        text = self._root.text()
        unread = [
            it
            for it in listed
            if not re.search(rf"(?<![\w./\"]){re.escape(it.local or '_')}\.[A-Z]", text)
        ]
        return [*([use_at(it.node, it.module)] for it in unread), *self._mentions]

    @cached_property
    def _mentions(self) -> list[list[Use]]:
        packages = {it.local: it.module for it in self._declarations if it.local}
        opened = [it.module for it in self._declarations if it.is_open]
        names = GoNames(self._root, packages, opened, catalogue_of(self.language))
        kinds = ("selector_expression", "qualified_type", *(["identifier"] if opened else []))
        found = (
            (node, names.resolve(node))
            for node in of_kinds(self._root, *kinds)
            if _is_used(node, names)
        )
        return [
            [use_at(node, name)]
            for node, name in found
            if name and name[0] not in "@[" and not _INERT.search(name)
        ]


def _is_used(node: SgNode, names: GoNames) -> bool:
    """Called, passed as a value, built or embedded. A type that is only declared does nothing."""
    parent = parent_of(node)
    if node.kind() == "qualified_type":
        is_embedded = parent.kind() == "field_declaration" and not parent.field("name")
        is_built = parent.kind() == "composite_literal" or parent_of(parent).text()[:4] == "new("
        return is_embedded or is_built
    if is_field(parent, "operand", node) and parent.kind() == "selector_expression":
        return False  # the longer name is looked at
    if is_field(parent, "function", node):
        return True
    return names.is_package(node.field("operand"))
