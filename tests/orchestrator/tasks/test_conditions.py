"""Who is called for a story, and a rename that crosses owners."""

import pytest

from support.crews import CACHE, PYTHON, STORY, amended, crew
from support.scripted_ollama import edit_reply, file_reply

HSM, ROUTES, CODE = "src/storage/hsm.py", "src/api/routes.py", "src/storage/cache.py"
DOCS = {"contracts/docs.yaml": "code_contract: {module: docs, owner: docs, paths: ['*.md']}"}
CALLER = {ROUTES: "from storage.hsm import slot\n"}
RENAME = edit_reply(HSM, "def slot(", "def bucket(").replace("(\n", "(name: str) -> int:\n")
FOLLOW = file_reply(ROUTES, "from storage.hsm import bucket")
IMPORTS = {"imports": f"cd src && {PYTHON} -c 'import api.routes'"}


def called(project):
    return {request.agent for request in project.ollama.requests} - {"backend", "tests"}


@pytest.mark.parametrize(
    ("files", "code", "agents"),
    [
        ({}, "SIZE = 8", set()),
        ({STORY: "Support imports of authors."}, "SIZE = 8", set()),
        ({"CHANGELOG.md": "# Changes\n"}, "SIZE = 8", {"docs"}),
        ({STORY: "Cache keys, and say so in the docs."}, "SIZE = 8", {"docs"}),
        ({STORY: "Cache keys for routes.py."}, "SIZE = 8", {"cloud"}),
        ({STORY: "Cache passwords."}, "SIZE = 8", {"security"}),
        ({}, "import subprocess\n\nsubprocess.run('ls')", {"security"}),
        (
            {CODE: "def f(user):\n    checkPermission(user)\n"},
            "def f(user):\n    pass",
            {"security"},
        ),
    ],
)
def test_the_default_crew_calls_only_those_with_a_part(project, files, code, agents):
    project.set_up(crew(unused="backend"), {**DOCS, **files})
    project.script("backend", file_reply(CODE, code))

    verdict = project.deliver("delivery")

    assert called(project) == agents
    idle = [each for each in verdict.dossier.deliveries if each.model is None]
    assert {each.agent for each in idle} == {"docs", "cloud", "security"} - agents
    assert all(each.outcome == "nothing-to-do" and "no part" in each.note for each in idle)


def test_rework_can_give_a_task_a_part(project):
    team = crew(build="backend", ship=["cloud", "build"])
    team = amended(team, tasks={"ship": {"when": {"touches": "port"}}})
    project.set_up(team, checks={"port": f"test ! -e {CODE} || grep -q PORT {CODE}"})
    project.script("backend", CACHE, file_reply(CODE, "PORT = 8"))

    deliveries = project.deliver().dossier.deliveries

    assert [(d.round, bool(d.model)) for d in deliveries if d.task == "ship"] == [
        (1, False),
        (2, True),
    ]


@pytest.mark.parametrize("ship", [["cloud", "build"], ["cloud"]])
@pytest.mark.usefixtures("story_needs_no_test")
def test_a_rename_reaches_the_other_owners_in_the_same_round(project, ship):
    team = amended(crew(build="backend", ship=ship), tasks={"ship": {"when": {"mentions": "k8s"}}})
    project.set_up(team, CALLER, checks=IMPORTS)
    project.script("backend", RENAME)
    project.script("cloud", FOLLOW)

    verdict = project.deliver()

    assert (verdict.status, verdict.dossier.round) == ("GO", 1)
    [prompt] = project.prompts("cloud")
    assert (
        f"`slot` is renamed `bucket`. Use the new name where your files mean it: {ROUTES}:1"
        in prompt
    )


@pytest.mark.usefixtures("story_needs_no_test")
def test_a_half_done_rename_is_not_blamed_on_its_author(project):
    team = amended(crew(build="backend", ship=["cloud", "build"]), tasks={"build": {"samples": 3}})
    project.set_up(team, CALLER, checks=IMPORTS)
    project.script("backend", RENAME)
    project.script("cloud", "NOTHING TO DO: not mine", FOLLOW)

    assert project.deliver().status == "GO"
    assert (len(project.prompts("backend")), len(project.prompts("cloud"))) == (1, 2)


def test_a_function_that_gives_way_to_another_is_no_rename(project):
    project.set_up(crew(build="backend", ship=["cloud", "build"]), CALLER)
    project.script(
        "backend", file_reply(HSM, "def ready():\n    return True") + "ASSUMPTION: no slot"
    )

    project.deliver()

    assert "is renamed" not in project.prompts("cloud")[0]


def test_a_diagnosis_reaches_the_dependants(project):
    project.set_up(crew(build="backend", ship=["cloud", "build"]))
    project.script("backend", f"My own words.\nDIAGNOSIS: the cache was too small\n{CACHE}")

    project.deliver()

    assert "Diagnosis: the cache was too small" in project.prompts("cloud")[0]
    assert "My own words" not in project.prompts("cloud")[0]


def test_an_agent_runs_the_checks_on_its_edits(project):
    project.set_up(crew(build="backend"), checks={"tests": f"cat {CODE}; grep -q 8 {CODE}"})
    project.script("backend", file_reply(CODE, "SIZE = 7") + "RUN: tests", CACHE)

    verdict = project.deliver()

    assert "SIZE = 7\n[exit code 1]" in project.prompts("backend")[1]
    assert (verdict.status, verdict.dossier.round) == ("GO", 1)
