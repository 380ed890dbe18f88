"""crewgate as users get it: installed away from this checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.outside import unavailable
from support.repos import Repo
from support.scripted_ollama import ScriptedOllama, file_reply

ROOT = Path(__file__).parents[1]


def pip(python, *arguments):
    command = [sys.executable, "-m", "pip", "--python", python, *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        unavailable(done.stderr[-500:])


@pytest.fixture
def source(tmp_path):
    """A repository of the package as it is on disk now."""
    copy = Repo(tmp_path / "source")
    for name in ("bot", "crews", "schemas", "vscode"):
        shutil.copytree(ROOT / name, copy.folder / name)
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, copy.folder)
    copy.commit()
    return copy.folder


@pytest.mark.real
@pytest.mark.parametrize("form", ["wheel", "git"])
def test_init_and_run_work_once_installed(source, repo, tmp_path, form):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    python, wanted = tmp_path / "venv/bin/python", f"git+{source.as_uri()}"
    if form == "wheel":
        pip(sys.executable, "wheel", "--no-deps", "--wheel-dir", tmp_path, source)
        [wanted] = tmp_path.glob("crewgate-*.whl")
    pip(python, "install", "--no-compile", "--constraint", ROOT / "constraints.txt", wanted)
    shutil.rmtree(source)
    repo.commit({"shop/__init__.py": "", "shop/cart.py": "TOTAL = 0\n"})

    with ScriptedOllama() as ollama:

        def crewgate(*arguments):
            environment = {**os.environ, "OLLAMA_HOST": ollama.host}
            command = [python.with_name("crewgate"), *arguments]
            return subprocess.check_output(command, cwd=repo.folder, env=environment)

        ollama.script("backend", file_reply("shop/tax.py", "RATE = 0.2"))
        crewgate("extension", "--output", tmp_path / "crewgate.vsix")
        crewgate("init")
        repo.commit({"stories/US-1.md": "Add a tax rate.\n"})
        verdict = json.loads(crewgate("run", "--story", "stories/US-1.md", "--format", "json"))

    assert verdict["pmo_verdict"]["status"] == "GO"
    assert repo.git("show", "synthesis/US-1:shop/tax.py") == "RATE = 0.2"
