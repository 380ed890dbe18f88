"""From `init` to a verdict on a real project, with nothing edited on the way."""

import subprocess
import sys
import tarfile

import pytest

from crewgate.sandbox import find_confinement
from support.outside import unavailable
from support.repos import Repo
from support.scripted_ollama import ScriptedOllama, edit_reply, file_reply

VERSION = "3.1.3"
STORY = "# Slugs\n\nAdd `flask.slugs.slugify`, which turns a title into a part of a URL.\n"
CODE = 'def slugify(title: str) -> str:\n    return "-".join(title.lower().split())\n'
TEST = """from flask.slugs import slugify


def test_slugify():
    assert slugify("Hello World") == "hello-world"
"""


@pytest.fixture
def flask(tmp_path):
    download = ["download", "--no-binary", ":all:", "--no-deps", f"flask=={VERSION}"]
    done = subprocess.run(
        [sys.executable, "-m", "pip", *download], cwd=tmp_path, capture_output=True, text=True
    )
    if done.returncode:
        unavailable(f"Flask cannot be downloaded: {done.stderr[-300:]}")
    with tarfile.open(tmp_path / f"flask-{VERSION}.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    repo = Repo(tmp_path / f"flask-{VERSION}")
    repo.commit()
    return repo


@pytest.mark.real
def test_a_story_with_code_a_test_a_changelog_line_and_a_manifest_edit(flask, monkeypatch):
    assert flask.crewgate("init").code == 0
    flask.commit({"stories/US-1.md": STORY})
    heading, extra = f"Version {VERSION}", 'dotenv = ["python-dotenv"]'
    unreleased = f"Unreleased\n----------\n\n-   Add ``slugify``.\n\n\n{heading}"
    manifest = edit_reply("pyproject.toml", extra, f"{extra}\nslugs = []")
    with ScriptedOllama() as ollama:
        monkeypatch.setenv("OLLAMA_HOST", ollama.host)
        ollama.script("backend", file_reply("src/flask/slugs.py", CODE) + manifest)
        ollama.script("tests", file_reply("tests/test_slugs.py", TEST))
        ollama.script("docs", edit_reply("CHANGES.rst", heading, unreleased))
        ollama.script("security", "No weakness found: the function only joins words.")
        result = flask.crewgate("run", "--story", "stories/US-1.md", "--format", "json")

    assert result.status in ("GO", "RESERVE"), result.out
    changed = flask.git("diff", "--name-only", "main", "synthesis/US-1", "--", ":!reports").split()
    assert changed == ["CHANGES.rst", "pyproject.toml", "src/flask/slugs.py", "tests/test_slugs.py"]
    evidence = result.document["dossier"]["evidence"]
    assert evidence["sandbox"] == find_confinement().kind
    assert evidence["checks"][0]["exit_code"] == 0
    assert [each["fails_on_base"] for each in evidence["tests"]] == [True]
