"""A run works whatever the repository's file names and line endings are."""

import os

import pytest

from crewgate.repository.git import GitError, Repository
from support.crews import CACHE, amended, crew
from support.scripted_ollama import file_reply


@pytest.mark.parametrize("folder", ["tests", "src/storage"])
@pytest.mark.usefixtures("story_needs_no_test")
def test_a_latin_1_file_name(project, folder):
    name = os.fsdecode(b"caf\xe9")
    files = {f"{folder}/{name}.py": "SIZE = 1\n", f"{folder}/{name}.md": "keys cache\n"}
    team = crew(build="backend", review=["security", "build"])
    project.git("config", "core.quotePath", "true")
    project.set_up(team, files, checks={"lists": "ls -R"})
    project.repo.write({f"{name}.txt": "untracked\n"})
    project.script("backend", CACHE)
    project.script("security", "Nothing to add.")

    assert project.deliver().status == "GO"


@pytest.mark.parametrize(
    ("autocrlf", "attributes"), [("true", ""), ("input", ""), ("false", "* text eol=crlf\n")]
)
def test_line_endings_that_git_converts(project, autocrlf, attributes):
    project.set_up(crew(build="backend"), {".gitattributes": attributes})
    project.git("config", "core.autocrlf", autocrlf)
    project.git("config", "core.safecrlf", "true")
    edit = "def slot(name: str) -> int:\n    return sum(name.encode()) % 16"
    project.script("backend", CACHE + file_reply("src/storage/hsm.py", edit))

    assert project.deliver().status == "GO"
    assert project.git("diff", "--numstat", "main", "synthesis/US-12").split("\n") == [
        "1\t0\tsrc/storage/cache.py",
        "1\t1\tsrc/storage/hsm.py",
    ]


def test_a_failure_names_gits_command_and_not_its_options(vault):
    with Repository(vault.folder) as repository, pytest.raises(GitError, match=r"^git reset fail"):
        repository.run("-c", "a.b=c", "-c", "d.e=f", "reset", "--no-such-flag")


@pytest.mark.parametrize(("folder", "status"), [("storage", "GO"), ("api", "ESCALADE")])
def test_a_program_writes_a_latin_1_file_name(project, folder, status):
    script = rf"""echo 'SIZE = 8' > "$(printf 'src/{folder}/caf\351.py')" """
    team = crew("sequential", build="backend", review=["security", "build"])
    project.set_up(amended(team, agents={"backend": {"command": ["sh", "-c", script]}}))
    project.script("security", "Nothing to add.")

    assert project.deliver().status == status
    assert project.repo.crewgate("verify").code == 0
