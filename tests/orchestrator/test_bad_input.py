import os
import shutil

import pytest

from support.crews import STORY, crew
from support.repos import Repo

TEAM = "crews/team.yaml"


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({TEAM: "goal: x\nagents: [a\n"}, ("crews/team.yaml:3", "broken YAML")),
        (
            {TEAM: crew(build="backend").replace("agent: backend", "agent: backnd")},
            ("crews/team.yaml:9", "unknown agent 'backnd'", "did you mean 'backend'"),
        ),
        ({TEAM: crew(a=["backend", "b"], b=["cloud", "a"])}, ("cycle", "a -> b -> a")),
        ({STORY: "---\nid: US-12\n---\n\n"}, (STORY, "the story is empty")),
        ({STORY: "---\nid: US 12~\n---\nCache.\n"}, (f"{STORY}:2", "no valid story id")),
        ({STORY: None}, (STORY, "No such file")),
        ({STORY: "---\ncrew: teem\n---\nCache.\n"}, ("no crew 'teem'", "did you mean 'team'")),
        ({"contracts/api.yaml": "code_contract: {modul: api}"}, ("contracts/api.yaml:1", "modul")),
    ],
)
def test_a_faulty_file_is_named_and_nothing_is_written(project, files, words):
    project.set_up(crew(build="backend"))
    project.repo.commit(files)

    project.run().assert_refused(*words)
    assert project.branches() == ["main"]


def test_outside_a_repository(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    folder = Repo(tmp_path / "plain")
    shutil.rmtree(folder.folder / ".git")

    folder.crewgate("run", "--story", STORY).assert_refused("git init")


def test_a_repository_with_no_commits(repo):
    repo.write({STORY: "Cache the keys.\n"})

    repo.crewgate("run", "--story", STORY).assert_refused("no commits")


def test_no_identity_is_refused_before_any_model_works(project):
    project.set_up(crew(build="backend"))
    project.git("config", "--remove-section", "user")
    project.git("config", "user.useConfigOnly", "true")

    project.run().assert_refused("git config user.name")
    assert not project.ollama.requests


def test_a_branch_in_the_way(project):
    project.set_up(crew(build="backend"))
    project.git("branch", "agent")

    project.run().assert_refused("git branch -m agent")


def test_ollama_down(project, monkeypatch, tmp_path):
    project.set_up(crew(build="backend"))
    project.ollama.stop()
    (tmp_path / "git").symlink_to(shutil.which("git"))
    with monkeypatch.context() as patch:
        patch.setenv("PATH", os.fspath(tmp_path))
        project.run().assert_refused("no Ollama answers", "install")


def test_an_input_with_no_value(project):
    project.set_up(crew(build="backend"))

    project.run("--input", "size").assert_refused("KEY=VALUE")


def test_an_owner_that_is_nearly_an_agent_is_warned_of(project):
    project.set_up(crew(build="Backend", expose="cloud"))

    assert "the owner is 'backend', but the agent 'Backend'" in project.run().err
