"""The workflow files that `crewgate init` writes, and where they install crewgate from."""

import json
import re
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from urllib.parse import unquote, urlsplit

import jinja2

from crewgate.base.errors import CrewgateError
from crewgate.base.text import digest, one_line
from crewgate.records.change import Snapshot
from crewgate.repository.git import Git

FILES = ("crewgate.yml", "crewgate-relay.yml")
GITHUB_FOLDER, GITEA_FOLDER = ".github/workflows", ".gitea/workflows"
WORKFLOWS = tuple(f"{GITHUB_FOLDER}/{name}" for name in FILES)
# Whether pull requests come through the relay. Both workflows must agree on it.
RELAYED = (
    "(vars.CREWGATE_RELAY == 'true' || (vars.CREWGATE_RELAY != 'false'"
    " && github.server_url == 'https://github.com' && !github.event.repository.private))"
)
FROM_A_VARIABLE = "${{ vars.CREWGATE_SOURCE }}"
_SOURCE = re.compile(r"(crewgate(\[[\w,-]+\])? ?@ ?)?((git\+)?(https?|ssh|file)://|\.|/)[^\s]*")
_WEB_LOGIN = re.compile(r"(?<=https://)[^/@]*@|(?<=http://)[^/@]*@")
_SSH_REMOTE = re.compile(r"^(?:ssh://)?[\w.-]+@([\w.-]+)(?::\d+/|[:/])")

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("crewgate.forge"),
    # A workflow has `${{ }}` of its own.
    variable_start_string="<<",
    variable_end_string=">>",
    block_start_string="<%",
    block_end_string="%>",
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)


def workflow_paths(tree: Snapshot) -> list[str]:
    """Gitea reads only its own folder once that exists, and GitHub never reads it."""
    folders = [folder for folder in (GITHUB_FOLDER, GITEA_FOLDER) if tree.files(folder)]
    return [f"{folder}/{name}" for folder in folders or [GITHUB_FOLDER] for name in FILES]


def draft_workflows(source: str | None, paths: Sequence[str] = WORKFLOWS) -> dict[str, str]:
    """A relative `source` is a path in the repository's own default branch."""
    source = _checked(source) if source is not None else installed_from()
    values = {
        "source": json.dumps(source) if source else FROM_A_VARIABLE,
        "source_digest": digest(source)[:12],
        "relayed": RELAYED,
        "is_own": bool(source and source.startswith(".")),
    }
    return {path: _TEMPLATES.get_template(f"{Path(path).name}.j2").render(values) for path in paths}


def installed_from() -> str | None:
    """This very crewgate, pinned, if a runner could fetch it."""
    return pinned_source(metadata.distribution("crewgate").read_text("direct_url.json") or "{}")


def pinned_source(direct_url: str) -> str | None:
    origin = json.loads(direct_url)
    url, commit = origin.get("url", ""), origin.get("vcs_info", {}).get("commit_id")
    if url.startswith("file:"):
        folder = Path(unquote(urlsplit(url).path))
        if not (folder / ".git").exists():
            return None
        url = Git(folder).optional("config", "remote.origin.url") or ""
        commit = commit or Git(folder).optional("rev-parse", "HEAD")
    url = _WEB_LOGIN.sub("", _SSH_REMOTE.sub(r"https://\1/", url))
    if not url.startswith(("https://", "http://")):
        return None
    if commit:
        return f"git+{url}@{commit}"
    checksum = origin.get("archive_info", {}).get("hashes", {}).get("sha256")
    return f"{url}#sha256={checksum}" if checksum else url


def _checked(source: str) -> str:
    if _WEB_LOGIN.search(source):
        raise CrewgateError(
            "--source holds a login, and would be committed: leave that out, and "
            "store the token as the secret CREWGATE_SOURCE_TOKEN"
        )
    if not _SOURCE.fullmatch(source) or "${{" in source or not source.isprintable():
        raise CrewgateError(
            f"--source: '{one_line(source, 100)}' is no address or path. crewgate is not on PyPI, "
            "where a name would install a stranger's package: give `git+https://HOST/PATH@COMMIT`"
        )
    return source
