"""Where a workflow's pull request and escalation issue are, on the forge that judged it."""

import re
from typing import Any
from urllib.parse import quote

from crewgate.repository.git import Repository
from crewgate.repository.ledger import Ledger

_URL = re.compile(r"(https?|ssh|git)://(?:[^/]*@)?([\w.-]+)(:\d+)?/([\w./~-]+)", re.ASCII)
_WEB_PAGE = re.compile(r"https?://[\w.:-]+/[\w./~%-]+", re.ASCII)
_SCP_LIKE = re.compile(r"[\w.-]+@([\w.-]+):/?([\w./~-]+)", re.ASCII)


def forge_home(repository: Repository, ledger: Ledger) -> str | None:
    """The web page of the remote that `ledger` was fetched from."""
    if not ledger.ref.startswith("refs/remotes/"):
        return None
    remote = ledger.name.partition("/")[0]
    # `insteadOf` may lead to a mirror, so it only serves where the written URL is an alias.
    return web_address(repository.optional("config", f"remote.{remote}.url") or "") or web_address(
        repository.optional("remote", "get-url", "--", remote) or ""
    )


def web_address(clone_url: str) -> str | None:
    """Never holds the login or the token that a clone URL may."""
    clone_url = clone_url.rstrip("/").removesuffix(".git")
    if match := _URL.fullmatch(clone_url):
        scheme, host, port, path = match.groups("")
        is_web = scheme.startswith("http")
        return f"{scheme}://{host}{port}/{path}" if is_web else f"https://{host}/{path}"
    match = _SCP_LIKE.fullmatch(clone_url)
    return f"https://{match[1]}/{match[2]}" if match else None


def links(
    home: str | None, subject: dict[str, Any] | None, escalated: bool, issue: str | None = None
) -> dict[str, str]:
    number = subject and subject["pull_request"]
    found = {}
    if home and number:
        # GitHub has /pull/ and Gitea /pulls/. Both forward /issues/ to the pull request.
        kind = "pull" if home.startswith("https://github.com/") else "issues"
        found["pull_request"] = f"{home}/{kind}/{number}"
    if issue and _WEB_PAGE.fullmatch(issue):
        found["issue"] = issue
    elif home and number and escalated:
        # Older verdicts hold no address, so the issue is searched for by its title.
        title = quote(f'"pull request {number}"')
        found["issue"] = f"{home}/issues?state=all&q={title}"
    return found
