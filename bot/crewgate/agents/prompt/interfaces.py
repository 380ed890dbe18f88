"""The signatures of the interfaces that other modules offer."""

import ast
import re
from dataclasses import dataclass

from crewgate import analysis
from crewgate.agents.workspace import Workspace
from crewgate.analysis.python.interpreter import parsed
from crewgate.contracts.policy import PUBLIC, Module

_MAX_LINES = 30
_KEYWORDS = "class|def|interface|type|trait|struct|enum|record|function|func|fn|const"


@dataclass(frozen=True)
class Interface:
    name: str
    module: str
    path: str | None = None  # None if the interface is not written yet
    signature: str = ""


def offered_to(agent: str, workspace: Workspace) -> list[Interface]:
    modules = workspace.perimeter.policy.modules
    return [
        _find(name, module, workspace)
        for module in modules
        if module.owner != agent
        for name in module.interfaces
        if name != PUBLIC
    ]


def _find(name: str, module: Module, workspace: Workspace) -> Interface:
    word = name.rpartition(".")[2]
    declaration = re.compile(rf"^(?:\w+ )*(?:{_KEYWORDS}) +{re.escape(word)}\b", re.MULTILINE)
    for path in sorted(workspace.files):
        if not (analysis.is_code(path) and path in module.paths):
            continue
        text = (workspace.text(path) or "").removeprefix("\ufeff").replace("\r\n", "\n")
        if match := declaration.search(text):
            is_python = analysis.language_of(path) == "python"
            signature = _python_signature(text, word) if is_python else None
            return Interface(name, module.name, path, signature or _opening(text[match.start() :]))
    return Interface(name, module.name)


def _python_signature(text: str, name: str) -> str | None:
    try:
        tree = parsed(text)
    except SyntaxError:
        return None
    for node in tree.body:
        if getattr(node, "name", None) == name:
            return ast.unparse(_without_bodies(node)).replace("\n\n", "\n")
    return None


def _without_bodies(node: ast.stmt) -> ast.stmt:
    if isinstance(node, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
        summary = (ast.get_docstring(node) or "").partition("\n")[0]
        members = filter(_is_public, node.body) if isinstance(node, ast.ClassDef) else ()
        body = [ast.Expr(ast.Constant(summary))] if summary else []
        node.body = [*body, *map(_without_bodies, members)] or [ast.Expr(ast.Constant(...))]
    return node


def _is_public(node: ast.stmt) -> bool:
    name = getattr(node, "name", "_")
    return isinstance(node, ast.AnnAssign) or not name.startswith("_") or name.endswith("__")


def _opening(text: str) -> str:
    """The first declaration in `text`, up to the next unindented line."""
    first, *rest = text.split("\n")
    lines = [first]
    for line in rest:
        if re.match(r"[^\s{})]", line):
            break
        lines.append(line)
    cut = ["[… the rest is not shown …]"] if len(lines) > _MAX_LINES else []
    return "\n".join(lines[:_MAX_LINES] + cut).rstrip()
