"""Finds the forge, and chooses its dialect and the token to use."""

import os
import re
from collections.abc import Callable

import jwt
from github import Auth

from crewgate.base.errors import CrewgateError
from crewgate.forge.api.client import Api
from crewgate.forge.api.forge import Forge
from crewgate.forge.api.gitea import Gitea
from crewgate.forge.api.github import GitHub
from crewgate.repository.git import Repository

_APP_PERMISSIONS = dict.fromkeys(("contents", "issues", "pull_requests", "statuses"), "write")
_IF_GRANTED = ("checks", "members")  # for a check that names a `status`, and for teams

_ADDRESS = re.compile(
    r"(?:\w+://)?(?:[^/@]*@)?(?P<host>[\w.-]+)(?::\d+(?=/))?[:/](?:.*/)?"
    r"(?P<name>[\w.-]+/[\w.-]+?)(?:\.git)?/?"
)


def connect(
    url: str, repository: str, say: Callable[[str], None], login: str | None = None
) -> Forge:
    """As the GitHub App if its key is given, else with GITHUB_TOKEN."""
    url = url.rstrip("/")
    if not url.startswith(("https://", "http://")):
        raise CrewgateError(f"GITHUB_API_URL must start with https://, and is '{url}'")
    token = os.environ.get("GITHUB_TOKEN", "").strip()
    if app := os.environ.get("CREWGATE_APP_ID"):
        token, login = _app_token(url, repository, app, say)
    if not token:
        raise CrewgateError("GITHUB_TOKEN is not set: give it a token for this repository")
    dialect = Gitea if url.endswith("/api/v1") else GitHub
    return dialect(Api(url, Auth.Token(token), say), repository, token, login)


def _app_token(url: str, repository: str, app: str, say: Callable[[str], None]) -> tuple[str, str]:
    """A token for this repository alone, and the App's login."""
    key = os.environ.get("CREWGATE_APP_KEY")
    if not key:
        raise CrewgateError("CREWGATE_APP_ID is set, and the secret CREWGATE_APP_KEY is not")
    api = Api(url, Auth.AppAuth(app, key), say)
    try:
        installation = api.get(f"/repos/{repository}/installation")
    except (jwt.PyJWTError, ValueError):
        raise CrewgateError("CREWGATE_APP_KEY is not a private key in PEM format") from None
    granted = {name: "read" for name in _IF_GRANTED if name in installation["permissions"]}
    permissions = _APP_PERMISSIONS | granted
    scope = {"repositories": [repository.partition("/")[2]], "permissions": permissions}
    issued = api.send("POST", f"/app/installations/{installation['id']}/access_tokens", scope)
    return issued["token"], f"{installation['app_slug']}[bot]"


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
