"""The real programs, and GitHub's own descriptions of itself."""

import json
from functools import cache

from support.outside import fetched, from_conda


def program(name):
    return str(from_conda(name) / name)


@cache
def rest_description():
    return _from_npm("openapi", "24.0.0", "generated/api.github.com.json")


@cache
def sample_events():
    kinds = _from_npm("webhooks-examples", "7.6.1", "api.github.com/index.json")
    return {kind["name"]: kind["examples"] for kind in kinds}


def _from_npm(name, version, path):
    archive = f"octokit-{name}-{version}.tgz"
    folder = fetched(
        f"octokit-{name}-{version}",
        ["npm", "pack", "--silent", f"@octokit/{name}@{version}"],
        ["tar", "xzf", archive, f"package/{path}"],
        ["rm", archive],
    )
    return json.loads((folder / "package" / path).read_bytes())
