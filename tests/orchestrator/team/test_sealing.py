"""`sealed` tests count in the verdict, and reach no agent."""

import json
from unittest.mock import patch

import pytest

from crewgate.base.errors import CrewgateError
from crewgate.mcp import views
from crewgate.repository.git import Repository
from crewgate.repository.ledger import Recorded
from crewgate.sandbox.bubblewrap import bubblewrap_problem
from support.changes import status
from support.crews import CACHE, amended, crew
from support.scripted_ollama import file_reply

PATH = "src/storage/cache.py"
SEALED = "src/storage/sealed/check_size.sh"
MARK = "kumquat"
FILES = {
    SEALED: f"echo {MARK}; grep -q 'SIZE = 8' {PATH}\n",
    "src/storage/check_name.sh": f"grep -q SIZE {PATH} || {{ echo no size; exit 1; }}\n",
}
SUITE = 'for each in $(find src -name "check_*.sh"); do sh $each || exit 1; done'
POLICY = {"sealed": ["src/storage/sealed/"], "checks": {"tests": SUITE}}
WRONG = file_reply(PATH, "SIZE = 1")
sandboxed = pytest.mark.skipif(bool(bubblewrap_problem()), reason="needs bubblewrap")


def team(agent=None, task=None, **more):
    alone = crew("sequential", build="backend")
    return amended(alone, agents={"backend": agent or {}}, tasks={"build": task or {}}, **more)


def call(name, **arguments):
    return json.dumps({"name": name, "arguments": arguments})


def all_that_was_sent(project):
    return json.dumps([each.body for each in project.ollama.requests])


def test_they_count_in_the_verdict_and_only_visible_failures_are_quoted(project):
    project.set_up(team(), FILES, **POLICY)
    project.script("backend", file_reply(PATH, "OTHER = 1"), WRONG, CACHE)

    project.deliver()

    _, second, third = project.prompts("backend")
    assert [status for _, status in project.history()] == ["NON_CONFORME", "NON_CONFORME", "GO"]
    assert "no size" in second
    assert "only with the sealed tests" in third
    assert MARK not in all_that_was_sent(project)
    assert "check_size" not in all_that_was_sent(project)
    assert MARK in project.git("show", "pmo/verdicts:verdicts/US-12/002.yaml")
    assert project.git("diff", "--name-only", "main", "synthesis/US-12") == PATH


@sandboxed
@pytest.mark.parametrize("setup", [{}, {"setup": "cp -r src built"}])
def test_no_lookup_tool_or_command_finds_them(project, setup):
    agent = {"tools": ["shell_command", "file_read", "rag_search"], "knowledge": ["code"]}
    rag = {"collections": {"code": {"sources": ["src/**"]}}}
    project.set_up(team(agent, rag=rag), FILES, **POLICY, **setup)
    everything = "grep -rh echo .; git log --all -p; git cat-file --batch-all-objects --batch"
    project.script(
        "backend",
        call("file_read", path=SEALED),
        call("rag_search", query="echo grep size"),
        call("shell_command", command=f"({everything}) | grep -a echo"),
        f"READ: {SEALED}",
        "SEARCH: echo",
        "RUN:",
        file_reply(SEALED, "true"),
        CACHE,
    )

    assert project.deliver().status == "GO"
    assert "no size" in project.ollama.requests[3].last_message  # the command did run
    assert "kept for sealed tests" in project.ollama.requests[-1].last_message
    assert MARK not in all_that_was_sent(project)


@pytest.mark.parametrize("command", [SUITE, f"sh {SEALED}"])
def test_they_choose_no_sample(project, command):
    policy = POLICY | {"checks": {"tests": command}, "max_rework": 0}
    project.set_up(team(task={"samples": 3}), FILES, **policy)
    project.script("backend", WRONG, CACHE)

    verdict = project.deliver()

    assert verdict.status == "ESCALADE"
    assert project.delivered(PATH) == "SIZE = 1"
    with Repository(project.repo.folder) as repository:
        assert MARK not in json.dumps(views.verdict(repository, Recorded("", verdict)))


@sandboxed
def test_a_program_finds_them_nowhere_and_cannot_replace_them(project):
    folder = project.repo.folder
    script = f"""{{ grep -rh echo . {folder}; git cat-file --batch-all-objects --batch
        git -C {folder} show HEAD:{SEALED}; }} 2>&1 | grep -a echo > ../seen
        mv ../seen src/storage/seen.txt; echo 'SIZE = 8' > {PATH}
        mkdir src/storage/sealed; echo false > {SEALED}"""
    project.set_up(team({"command": ["sh", "-c", script]}), FILES, **POLICY)

    assert project.deliver().status == "GO"
    assert "no size" in project.delivered("src/storage/seen.txt")
    assert MARK not in project.delivered("src/storage/seen.txt")
    assert MARK in project.delivered(SEALED)


def test_without_the_sandbox_no_program_is_started(project):
    project.set_up(team({"command": ["true"]}), FILES, **POLICY)

    with (
        patch(
            "crewgate.orchestrator.team.sealing.bubblewrap_problem",
            return_value="bwrap is not on PATH",
        ),
        pytest.raises(CrewgateError, match="only by bubblewrap; bwrap is not on PATH"),
    ):
        project.deliver()


def test_a_path_that_seals_nothing_stops_the_run(project):
    project.set_up(team(), FILES, sealed=["sealed/"])

    with pytest.raises(CrewgateError, match="matches no committed file"):
        project.deliver()


def test_an_outside_agent_may_not_change_them():
    base = {"contracts/pmo.yaml": "pmo: {sealed: held/, agents: {bot: }}", "held/a.txt": "1"}

    assert status("PERIMETER", base, {"held/a.txt": "2"}) == "NON_CONFORME"
    assert status("PERIMETER", base, {"held/a.txt": "2"}, agent=None) == "GO"
    assert status("PERIMETER", base, {"a.txt": "2"}) == "GO"
