"""Real outside components, fetched from their registries on first use."""

import os
import subprocess
from pathlib import Path

import pytest
from filelock import FileLock

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "crewgate-tests"


def fetched(name, *commands):
    """The folder where `commands` have run once. Skips the test if they fail, except in CI."""
    folder = CACHE / name
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):
        for command in () if (folder / ".done").exists() else commands:
            try:
                subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
            except (OSError, subprocess.CalledProcessError) as error:
                why = f"{name} cannot be had: {getattr(error, 'stderr', None) or error}"[-400:]
                (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(why)
        (folder / ".done").touch()
    return folder
