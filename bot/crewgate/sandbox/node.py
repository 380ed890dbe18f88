"""Lends the user's `node_modules` to the copy."""

import os
from collections.abc import Iterable
from pathlib import Path

from crewgate.sandbox.workspace import SandboxCopy

_NO_PACKAGES = (".cache", ".vite", ".vite-temp", ".vitest", ".tmp")  # tools write there


def lend_node_modules(workspace: SandboxCopy, files: Iterable[str]) -> None:
    packages = {Path(file).parent for file in files if f"/{file}".endswith("/package.json")}
    for folder in sorted(package / "node_modules" for package in {Path(), *packages}):
        own, twin = workspace.checkout / folder, workspace.copy / folder
        if own.is_dir() and not os.path.lexists(twin):
            _mirror(workspace, own, twin, workspace.lend(own, f"checkout/{folder}"))
            (twin / ".gitignore").write_text("*\n")
    if (workspace.copy / "node_modules").is_dir():
        workspace.path.insert(0, workspace.root / "node_modules/.bin")


def _mirror(workspace: SandboxCopy, own: Path, twin: Path, lent: Path) -> None:
    """Link each package on its own, so that links between workspaces lead into the copy."""
    twin.mkdir()
    for entry in own.iterdir():
        if entry.name in (*_NO_PACKAGES, ".gitignore"):
            continue
        if entry.is_symlink():
            (twin / entry.name).symlink_to(workspace.relocated(entry.readlink()))
        elif entry.is_dir() and entry.name.startswith(("@", ".bin")):
            _mirror(workspace, entry, twin / entry.name, lent / entry.name)
        elif own.name == ".bin":
            # pnpm's launchers spell out the checkout's path.
            moved = entry.read_bytes().replace(bytes(workspace.checkout), bytes(workspace.root))
            (twin / entry.name).write_bytes(moved)
            (twin / entry.name).chmod(entry.stat().st_mode)
        else:
            (twin / entry.name).symlink_to(lent / entry.name)
