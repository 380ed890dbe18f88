"""Errors that are the user's to mend. The command line shows them without a traceback."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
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
        self.others: Sequence[ConfigError] = ()  # that were found with it


class Faults(list[ConfigError]):
    """Gathers faults, so that all can be reported at once."""

    @contextmanager
    def noted(self) -> Iterator[None]:
        try:
            yield
        except ConfigError as fault:
            self += [fault, *fault.others]

    def first(self) -> ConfigError:
        """With the others."""
        first, *others = {str(fault): fault for fault in self}.values()
        first.others = others
        return first

    def raise_any(self) -> None:
        if self:
            raise self.first()


def require_extra(extra: str, module: str, wanted_by: str) -> None:
    if find_spec(module) is None:
        raise CrewgateError(
            f"{wanted_by} needs the package {module}, which is not installed; "
            f"in crewgate's folder, run: pip install '.[{extra}]'"
        )
