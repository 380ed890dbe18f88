"""Python's own parser, made safe to call from several agents at once."""

import ast
import threading
import warnings

from crewgate.analysis.files.model import Unreadable
from crewgate.analysis.files.source import Source

# The warning filters are global, and before 3.12 so is part of the parser's state.
_LOCK = threading.Lock()


def parsed(text: str) -> ast.Module:
    """Raises SyntaxError. Prints no warning about code that is not ours."""
    with _LOCK, warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(text)
        except (ValueError, RecursionError, MemoryError) as error:
            raise SyntaxError(str(error)) from None


def check_syntax(source: Source) -> bool:
    """False if only the grammar can tell, as the interpreter may be older than the project's."""
    try:
        parsed(source.text)
    except SyntaxError as error:
        # The grammar forgives these.
        if isinstance(error, IndentationError) or error.msg.startswith("expected 'except'"):
            raise Unreadable("it has a syntax error", error.lineno) from None
        return False
    return True


def behaviour(source: Source) -> object:
    """The same whatever the comments and the docstrings say."""
    try:
        tree = parsed(source.plain)
        for node in ast.walk(tree):
            holders = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)
            if isinstance(node, holders) and ast.get_docstring(node) is not None:
                del node.body[0]
        return ast.dump(tree)
    except (SyntaxError, RecursionError, MemoryError):
        return source.data
