"""Real test runners for the projects that tests make."""

import sys

from support.outside import fetched

PYTEST = f"{sys.executable} -m pytest -q -p no:cacheprovider"


def lend_script_runners(repo):
    packages = ["vitest@3.2.4", "jest@29.7.0", "mocha@10.8.2", "tape@5.9.0"]
    install = ["npm", "install", "--prefix", ".", "--no-audit", *packages]
    (repo.folder / "node_modules").symlink_to(fetched("script-runners", install) / "node_modules")


def python_with(requirement):
    """The interpreter of an environment that holds only that package."""
    create = [sys.executable, "-m", "venv", "env"]
    install = ["env/bin/python", "-m", "pip", "install", requirement]
    return fetched(requirement.replace("==", "-"), create, install) / "env/bin/python"
