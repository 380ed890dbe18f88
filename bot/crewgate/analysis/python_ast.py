"""Python's own parser, made safe to call from several agents at once."""

import ast
import threading
import warnings

# The warning filters are global, and before 3.12 so is part of the parser's state.
_LOCK = threading.Lock()


def parsed(text: str) -> ast.Module:
    """Raises SyntaxError. Prints no warning about code that is not ours."""
    with _LOCK, warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(text)
        except (ValueError, RecursionError, MemoryError) as error:
            raise SyntaxError(str(error)) from None
