"""Real programs for tests, installed from conda-forge on first use."""

import os
import shutil
import socket
import subprocess
from pathlib import Path
from typing import NoReturn

import pytest
from filelock import FileLock

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "crewgate-tests"


def conda_program(name: str, package: str | None = None) -> str:
    if found := shutil.which(name):
        return found
    program = CACHE / name / "bin" / name
    with install_lock():
        if not program.exists():
            if not shutil.which("micromamba"):
                unavailable(f"neither {name} nor micromamba is installed")
            command = ["micromamba", "create", "-y", "-p", CACHE / name, "--override-channels"]
            done = subprocess.run(
                [*command, "-c", "conda-forge", package or name], capture_output=True, text=True
            )
            if done.returncode:
                unavailable(f"micromamba could not install {name}: {done.stderr[-300:]}")
    return str(program)


def free_port() -> int:
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def install_lock() -> FileLock:
    CACHE.mkdir(parents=True, exist_ok=True)
    return FileLock(CACHE / "install.lock")


def unavailable(reason: str) -> NoReturn:
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)
