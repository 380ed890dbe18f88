"""Java: its imports, and how it spells a module's name."""

from collections.abc import Iterator

from ast_grep_py import SgNode

from crewgate.analysis.compiled.reader import CompiledReader, ImportDeclaration, spelling
from crewgate.analysis.nodes import parts


class JavaReader(CompiledReader):
    language = "java"
    not_code = "line_comment block_comment string_literal import_declaration package_declaration"
    implicit = ("java.lang",)

    def declarations(self, root: SgNode) -> Iterator[ImportDeclaration]:
        for node in root.find_all(kind="import_declaration"):
            name, *star = parts(node)
            module = spelling(name)
            yield ImportDeclaration(node, module, None if star else module.rpartition(".")[2])
