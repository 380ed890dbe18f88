"""Names that end up in branches and paths, and where each kind of file lives."""

import re

from crewgate.base.text import one_line

_NAME = re.compile(r"\w[\w.+-]{0,99}")


def checked_name(name: str, kind: str) -> str:
    """Return `name` if it can be one part of a branch name and of a path."""
    if not _NAME.fullmatch(name) or ".." in name or name.endswith((".", ".lock")):
        raise ValueError(
            f"'{one_line(name, 110)}' is no valid {kind}: it names Git branches, so use up to "
            f"100 letters, digits, '-', '_' and '.', such as '{as_name(name)}'"
        )
    return name


def as_name(text: str) -> str:
    return re.sub(r"[^\w-]+", "-", text).strip("-")[:100] or "US-12"


def agent_branch(workflow: str, agent: str) -> str:
    return f"agent/{workflow}/{agent}"


def synthesis_branch(workflow: str) -> str:
    return f"synthesis/{workflow}"


def in_pull_request(workflow: str, number: int) -> str:
    """The id that a workflow takes when another pull request already has its own."""
    return f"{workflow[:80]}+PR{number}"


def plain_workflow(workflow: str) -> str:
    return re.sub(r"(\+PR\d+)+$", "", workflow)


def reports_folder(workflow: str, agent: str) -> str:
    return f"reports/{plain_workflow(workflow)}/{agent}/"


def is_ledger_path(path: str) -> bool:
    """A YAML file in a folder under `verdicts/`."""
    path = path.lower()
    return path.startswith("verdicts/") and path.count("/") > 1 and path.endswith((".yaml", ".yml"))
