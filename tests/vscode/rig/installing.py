"""Installs code-server, Chromium and TypeScript, each on first use."""

import json
import shutil
import subprocess
from pathlib import Path

from crewgate.base.text import digest
from support.outside import CACHE, fetched, from_conda

ROOT = Path(__file__).parents[3]
CODE_SERVER = "4.114"


def code_server_programs() -> Path:
    """The folder of `code-server`, and of the Node.js that it runs on."""
    return from_conda(f"code-server-{CODE_SERVER}", f"code-server={CODE_SERVER}")


def chromium() -> str:
    if not shutil.which("chromium"):
        (CACHE / "chromium/.done").unlink(missing_ok=True)  # the cache may outlive the machine
    apt = "apt-get --yes -o DPkg::Lock::Timeout=600"
    # The update fails while another apt holds the lists, which that one is then refreshing.
    install = f"{apt} update; {apt} install --no-install-recommends chromium"
    fetched("chromium", ["sh", "-c", f"chromium --version || {{ {install}; }}"])
    return shutil.which("chromium")


def extension_copy(folder: Path) -> Path:
    """vscode/ with TypeScript and its types, which the checkout then need not hold."""
    source, copy = ROOT / "vscode", folder / "vscode"
    shutil.copytree(source, copy, ignore=shutil.ignore_patterns("node_modules"))
    pins = digest(json.loads((source / "package.json").read_text())["devDependencies"])[:12]
    install = ["npm", "install", "--prefer-offline", "--ignore-scripts", "--no-audit", "--no-fund"]
    installed = fetched(f"extension-{pins}", ["cp", source / "package.json", "."], install)
    (copy / "node_modules").symlink_to(installed / "node_modules")
    return copy


def run(*command, **options) -> None:
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == 0, done.stdout + done.stderr
