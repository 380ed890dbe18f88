"""What fails before any change is said first, and is charged to no agent."""

import pytest

from crewgate.base.errors import CrewgateError
from support.crews import CACHE, PYTHON, STORY, crew
from support.scripted_ollama import file_reply

CREW = crew(build="backend")
CHECKS = {"tests": f"{PYTHON} -m pytest -q"}
OLD = {"tests/test_old.py": "def test_old():\n    assert 'stale' == ''\n"}
SMALL = {
    "tests/test_size.py": "import glob\n\ndef test_size():\n"
    "    for path in glob.glob('src/storage/cache.py'):\n        assert '8' in open(path).read()\n"
}
TOO_BIG = file_reply("src/storage/cache.py", "SIZE = 9")
SAID = "The check tests already fails on the base: tests/test_old.py::test_old"


@pytest.mark.usefixtures("story_needs_no_test")
def test_an_old_failure_is_said_once_and_starts_no_rework(project):
    project.set_up(CREW, OLD, checks=CHECKS)
    project.script("backend", CACHE)

    verdict = project.deliver()
    project.deliver()

    assert (verdict.status, [each.rule for each in verdict.findings]) == ("RESERVE", ["CHECK"])
    assert len(project.prompts("backend")) == 1
    assert project.said.count(SAID) == 1


@pytest.mark.parametrize("sealing", [{}, {"sealed": ["tests/test_sealed.py"]}])
def test_rework_is_about_the_new_failure_alone(project, sealing):
    sealed = {"tests/test_sealed.py": SMALL["tests/test_size.py"].replace("_size", "_hidden")}
    project.set_up(CREW, {**OLD, **SMALL, **(sealed if sealing else {})}, checks=CHECKS, **sealing)
    project.script("backend", TOO_BIG, CACHE)

    project.deliver()

    assert [status for _, status in project.history()] == ["NON_CONFORME", "RESERVE"]
    feedback = project.prompts("backend")[1]
    assert "New failure: tests/test_size.py::test_size" in feedback
    assert "assert 'stale' == ''\nE" not in feedback
    assert "FAILED tests/test_old.py" not in feedback
    assert "test_hidden" not in feedback
    assert SAID in project.said


def test_a_failure_that_cannot_be_compared_goes_to_a_human_and_not_to_an_agent(project):
    project.set_up(CREW, checks={"tests": "echo broken; exit 1"})
    project.script("backend", CACHE)

    assert project.deliver().status == "ESCALADE"
    assert len(project.prompts("backend")) == 1
    assert "The check tests already fails on the base: broken" in project.said


@pytest.mark.usefixtures("story_needs_no_test")
def test_an_acceptance_command_is_never_excused(project):
    story = f"---\nacceptance: {CHECKS['tests']}\n---\n# Cache the keys\n"
    project.set_up(CREW, {**OLD, STORY: story}, checks=CHECKS, max_rework=0)
    project.script("backend", CACHE)

    project.deliver()

    found = {each["about"]: each["status"] for each in project.verdicts()[0]["findings"]}
    assert found == {"acceptance-1": "NON_CONFORME", "tests": "RESERVE"}


def test_a_set_up_that_fails_stops_the_run_before_any_model_is_called(project):
    project.set_up(CREW, {"requirements.txt": ""}, setup="echo no index; exit 1", checks=CHECKS)

    with pytest.raises(CrewgateError, match=r"before any change, the set-up failed.*no index"):
        project.deliver()

    assert not project.ollama.requests_of("backend")


@pytest.mark.usefixtures("story_needs_no_test")
def test_a_new_project_may_get_what_its_set_up_needs_from_the_story(project):
    project.set_up(CREW, setup="test -e src/storage/cache.py", checks={"tests": "true"})
    project.script("backend", CACHE)

    assert project.deliver().status == "GO"
