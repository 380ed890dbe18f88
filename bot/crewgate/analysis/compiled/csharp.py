"""C#: its imports, and how it spells a module's name."""

from collections.abc import Iterator

from ast_grep_py import SgNode

from crewgate.analysis.compiled.reader import CompiledReader, ImportDeclaration, spelling
from crewgate.analysis.nodes import field_text, parts


class CSharpReader(CompiledReader):
    language = "csharp"
    not_code = (
        "comment string_literal verbatim_string_literal raw_string_literal string_content "
        "using_directive"
    )
    implicit = ("System", "System.IO", "System.Net.Http")  # the SDK's implicit usings

    def declarations(self, root: SgNode) -> Iterator[ImportDeclaration]:
        for node in root.find_all(kind="using_directive"):
            module = spelling(parts(node)[-1]).removeprefix("global::").replace("@", "")
            yield ImportDeclaration(node, module, field_text(node, "name") or None)
