"""Optional parts of crewgate, and what to say when one is not installed."""

from importlib.util import find_spec

from crewgate.errors import CrewgateError


def require_extra(extra: str, module: str, wanted_by: str) -> None:
    if find_spec(module) is None:
        raise CrewgateError(
            f"{wanted_by} needs the package {module}, which is not installed; "
            f"in crewgate's folder, run: pip install '.[{extra}]'"
        )
