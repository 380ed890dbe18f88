"""Tells a change of words, in pages or comments, from a change of what a program does."""

import ast
import re

from crewgate.analysis.languages import language_of, suffix_of
from crewgate.analysis.python_ast import parsed

_MAX_PARSED_BYTES = 500_000
_PAGE_SUFFIXES = ("md", "mdx", "markdown", "rst", "adoc")
_PAGE = re.compile(
    r"^(docs?|documentation|changelog\.d|changes|news|newsfragments|\.changeset)/"
    r"|(^|/)(readme|change(s|log)|history|news|authors|contribut\w+|release.?notes|licen[cs]e|todo)"
    r"(\.txt)?$",
    re.IGNORECASE,
)


def is_page(path: str) -> bool:
    return suffix_of(path) in _PAGE_SUFFIXES or bool(_PAGE.search(path))


def differs_only_in_comments(path: str, old: bytes, new: bytes) -> bool:
    language = language_of(path)
    if language is None or max(len(old), len(new)) > _MAX_PARSED_BYTES:
        return False
    code_of = _python_statements if language == "python" else _lines_of_code
    return code_of(old) == code_of(new)


def _lines_of_code(source: bytes) -> object:
    lines = map(bytes.strip, source.splitlines())
    return [line for line in lines if line and not line.startswith(b"// ")]


def _python_statements(source: bytes) -> object:
    try:
        tree = parsed(source.decode("utf-8-sig"))
        for node in ast.walk(tree):
            holders = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)
            if isinstance(node, holders) and ast.get_docstring(node) is not None:
                del node.body[0]
        return ast.dump(tree)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return source
