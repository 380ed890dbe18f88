"""Finds the forge behind a clone's remote, for the commands that run on a laptop."""

import os
import re
from collections.abc import Callable

from crewgate.errors import CrewgateError
from crewgate.forge.hosts.connection import connect
from crewgate.forge.hosts.interface import Forge
from crewgate.repository.git import Repository

_ADDRESS = re.compile(
    r"(?:\w+://)?(?:[^/@]*@)?(?P<host>[\w.-]+)(?::\d+(?=/))?[:/](?:.*/)?"
    r"(?P<name>[\w.-]+/[\w.-]+?)(?:\.git)?/?"
)


def locate(url: str) -> tuple[str, str]:
    """The API's address, and the repository's name."""
    match = _ADDRESS.fullmatch(url)
    if match is None:
        raise CrewgateError("the remote is not on a forge: its address has no HOST/OWNER/NAME")
    if api := os.environ.get("GITHUB_API_URL"):
        return api, match["name"]
    if match["host"] == "github.com":
        return "https://api.github.com", match["name"]
    # A token is never sent to a host on a guess.
    raise CrewgateError(
        f"set GITHUB_API_URL: https://{match['host']}/api/v3 for GitHub Enterprise Server, "
        f"or https://{match['host']}/api/v1 for Gitea"
    )


def forge_of(repository: Repository, remote: str, say: Callable[[str], None]) -> Forge:
    url = repository.optional("config", f"remote.{remote}.url")
    if url is None:
        raise CrewgateError(f"there is no remote '{remote}': add it with `git remote add`")
    return connect(*locate(url), say)
