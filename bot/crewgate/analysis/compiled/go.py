"""Go: its imports, and how it spells a module's name."""

import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from crewgate.analysis.compiled.reader import (
    CompiledReader,
    ImportDeclaration,
)
from crewgate.analysis.nodes import field_text

_GO_VERSION = re.compile(r"[/.]v\d+$")


class GoReader(CompiledReader):
    language = "go"
    not_code = "comment interpreted_string_literal raw_string_literal import_declaration"
    needs_imports = True
    has_free_functions = True

    def declarations(self, root: SgNode) -> Iterator[ImportDeclaration]:
        for node in root.find_all(kind="import_spec"):
            path = field_text(node, "path")[1:-1]
            if "\\" in path:
                path = path.encode().decode("unicode_escape", "replace")
            local = field_text(node, "name") or _GO_VERSION.sub("", path).rpartition("/")[2]
            yield ImportDeclaration(node, path, None if local == "." else local)

    def is_in(self, name: str, module: str) -> bool:
        # A package of the repository is imported with the whole path of go.mod before it.
        is_hosted = "." in name.partition("/")[0] and "/" in name
        return f"/{module}/" in f"/{name}/" if is_hosted else f"{name}/".startswith(f"{module}/")
