"""Real outside components, fetched from their registries on first use."""

import os
import shutil
import socket
import subprocess
from pathlib import Path

import pytest
from filelock import FileLock

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "crewgate-tests"


def unavailable(reason):
    """Skips the test, except in CI, where everything must run."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


def fetched(name, *commands):
    """The folder where `commands` have run once."""
    folder = CACHE / name
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):
        for command in () if (folder / ".done").exists() else commands:
            try:
                subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
            except (OSError, subprocess.CalledProcessError) as error:
                cause = str(getattr(error, "stderr", None) or error)
                unavailable(f"{name} cannot be had: {cause[-400:]}")
        (folder / ".done").touch()
    return folder


def from_conda(name, package=None):
    """The `bin` folder of a package from conda-forge."""
    create = ["micromamba", "create", "-qy", "-p", CACHE / name / "env", "--override-channels"]
    return fetched(name, [*create, "-c", "conda-forge", package or name]) / "env/bin"


def conda_program(name, package=None):
    """The machine's own, if it has one."""
    return shutil.which(name) or str(from_conda(name, package) / name)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]
