"""Errors that are the user's to mend. The command line shows them without a traceback."""

from importlib.util import find_spec


class CrewgateError(Exception):
    """Bad usage, configuration or environment. The message names the cause and the fix."""


class ConfigError(CrewgateError):
    """A fault in a file that the user wrote."""

    def __init__(self, path: str, line: int | None, problem: str) -> None:
        super().__init__(f"{path}:{line}: {problem}" if line else f"{path}: {problem}")
        self.path = path
        self.line = line
        self.problem = problem


def require_extra(extra: str, module: str, wanted_by: str) -> None:
    if find_spec(module) is None:
        raise CrewgateError(
            f"{wanted_by} needs the package {module}, which is not installed; "
            f"in crewgate's folder, run: pip install '.[{extra}]'"
        )
