"""Chooses the forge's dialect, and the token to speak with."""

import os
from collections.abc import Callable

import jwt
from github import Auth

from crewgate.errors import CrewgateError
from crewgate.forge.hosts.api import Api
from crewgate.forge.hosts.gitea import Gitea
from crewgate.forge.hosts.github import GitHub
from crewgate.forge.hosts.interface import Forge

_APP_PERMISSIONS = dict.fromkeys(("contents", "issues", "pull_requests", "statuses"), "write")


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
    scope = {"repositories": [repository.partition("/")[2]], "permissions": _APP_PERMISSIONS}
    issued = api.send("POST", f"/app/installations/{installation['id']}/access_tokens", scope)
    return issued["token"], f"{installation['app_slug']}[bot]"
