"""Writes the pins of the workflow's jobs that can write, from constraints.txt. It needs uv."""

import subprocess
import tomllib
from pathlib import Path

from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]
FOR_WORKERS = {"filelock", "httpx", "huggingface-hub", "mcp", "nono-py", "ollama", "rich"}
HEADER = "# What the workflow's jobs that can write install beside crewgate, and nothing else.\n"

if __name__ == "__main__":
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    needed = [row for row in project["dependencies"] if Requirement(row).name not in FOR_WORKERS]
    command = "uv pip compile - --constraints constraints.txt --universal --python-version 3.11"
    command += " --generate-hashes --only-binary :all: --no-header --no-annotate"
    pins = subprocess.check_output(command.split(), input="\n".join(needed), cwd=ROOT, text=True)
    (ROOT / "bot/crewgate/forge/pins.txt").write_text(HEADER + pins)
