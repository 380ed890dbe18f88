import pytest

from crewgate.base.errors import CrewgateError
from support.crews import CACHE, LIMITS, amended, crew
from support.scripted_ollama import Dies, file_reply

PATH = "src/storage/cache.py"
ZERO = file_reply(PATH, "import math\nSIZE = 0")
AGREES = {"line_is_right": False, "answer": "True."}
DEFENDS = {"line_is_right": True, "answer": "Zero means no limit.\nThe HSM documents it."}
INSISTS = {"settled": False, "reason": "Nothing here says so."}


def objects(path=PATH, line=2, code="SIZE = 0", why="A cache of no keys\nholds nothing."):
    cited = {"path": path, "line": line, "code": code, "why": why}
    return {"is_correct": False, "objections": [cited]}


@pytest.fixture
def team(project):
    reviewers = {name: {"role": "Reviewer", "goal": "Review"} for name in ("security", "audit")}
    project.set_up(amended(crew(build="backend"), agents=reviewers))
    project.script("backend", ZERO)
    return project


def outcomes(verdict):
    return [objection.outcome for objection in verdict.dossier.objections]


def test_an_owner_who_agrees_mends_the_line_before_the_gate(team):
    team.script_form("security", "Objections", objects())
    team.script_form("backend", "Defence", AGREES)
    team.script("backend", CACHE)

    verdict = team.deliver()

    assert (verdict.status, outcomes(verdict), len(team.verdicts())) == ("GO", ["mended"], 1)
    assert "holds nothing" in team.prompts("backend")[1]
    assert "holds nothing" not in team.prompts("audit", "Objections")[0]
    assert team.delivered(PATH) == "SIZE = 8"


def test_a_dispute_reaches_a_human_with_both_positions_whole(team):
    team.script_form("security", "Objections", objects(line=7))
    team.script_form("backend", "Defence", DEFENDS)
    team.script_form("security", "Rejoinder", INSISTS)

    verdict = team.deliver()

    assert (verdict.status, verdict.gate, outcomes(verdict)) == (
        "ESCALADE",
        "AMBIGUITY",
        ["disputed"],
    )
    for words in (
        DEFENDS["answer"],
        "A cache of no keys\nholds nothing.",
        INSISTS["reason"],
        f"{PATH}:2",
    ):
        assert words in verdict.findings[0].message

    team.resolve("reject", "Make it eight")
    team.script("backend", CACHE)
    assert team.deliver().status == "GO"
    assert "Make it eight" in team.prompts("backend")[1]


def test_an_owner_cannot_outlast_a_human_who_sides_with_the_objector(team):
    team.script_form("security", "Objections", objects())
    team.script_form("backend", "Defence", DEFENDS)
    team.deliver()
    team.resolve("reject", "Make it eight")

    assert team.deliver().status == "NON_CONFORME"


def test_an_objection_that_is_withdrawn_calls_nobody(team):
    team.script_form("security", "Objections", objects())
    team.script_form("backend", "Defence", DEFENDS)
    team.script_form("security", "Rejoinder", {"settled": True, "reason": "I see."})

    verdict = team.deliver()

    assert (verdict.status, outcomes(verdict)) == ("GO", ["withdrawn"])


def test_an_objection_that_cites_no_changed_line_never_reaches_the_owner(team):
    misquoted, old = objects(code="SIZE = -1"), objects("src/storage/hsm.py", 1, "def slot(name")
    team.script_form("security", "Objections", misquoted)
    team.script_form("audit", "Objections", old)

    verdict = team.deliver()

    assert (verdict.status, outcomes(verdict)) == ("GO", ["unfounded"] * 2)
    assert not team.prompts("backend", "Defence")


def test_a_reviewer_who_objects_to_sound_code_too_is_only_put_on_record(team):
    team.script_form("security", "Objections", objects())
    team.script_form("security", "Control", {"is_correct": True}, objects("src/helpers.py"))

    verdict = team.deliver()

    assert (verdict.status, outcomes(verdict)) == ("GO", ["discounted"])
    assert "Keep recent keys" not in team.prompts("security", "Control")[0]
    assert not team.prompts("backend", "Defence") + team.prompts("audit", "Control")


def test_a_model_is_tried_on_sound_code_once_for_all_its_agents(team):
    team.script_form("security", "Objections", objects())
    team.script_form("audit", "Objections", objects())
    team.script_form("security", "Control", objects("src/helpers.py"))

    assert outcomes(team.deliver()) == ["discounted"] * 2
    assert not team.prompts("audit", "Control")


def test_an_objection_goes_to_the_owner_once_whatever_the_rounds(team):
    team.ollama._replies.clear()
    team.script("backend", file_reply(PATH, "open('keys')\nSIZE = 0"), ZERO)
    team.script_form("security", "Objections", objects(), objects())
    team.script_form("backend", "Defence", DEFENDS)

    verdict = team.deliver()

    assert (verdict.dossier.round, outcomes(verdict)) == (2, ["disputed"])
    assert len(team.prompts("security", "Objections")) == 2
    assert len(team.prompts("backend", "Defence")) == 1


def test_a_run_that_dies_in_the_middle_resumes_without_asking_again(team):
    team.script_form("security", "Objections", objects())
    team.script_form("backend", "Defence", AGREES)
    team.script("backend", Dies("src/"), CACHE)

    with pytest.raises(CrewgateError, match="Ollama"):
        team.deliver()

    assert outcomes(team.deliver()) == ["mended"]
    assert len(team.prompts("security", "Objections")) == 1


def test_one_agents_code_is_held_to_anothers_assumption(project):
    project.set_up(crew(build="backend", expose="cloud"))
    project.script("backend", ZERO)
    project.script("cloud", LIMITS + "ASSUMPTION: the cache holds three keys or more\n")
    clash = {**objects()["objections"][0], "assumption": 1}
    project.script_form("orchestrator", "Clashes", {"assumptions_hold": False, "clashes": [clash]})
    project.script_form("backend", "Defence", DEFENDS)
    project.script_form("cloud", "Rejoinder", INSISTS)

    [conflict] = project.deliver().dossier.conflicts

    assert [position.agent for position in conflict.positions] == ["backend", "cloud"]
    assert "the cache holds three keys or more" in conflict.positions[1].text


def test_a_crew_may_do_without_it(project):
    project.set_up(amended(crew(build="backend", watch="security"), confrontation=False))
    project.script("backend", ZERO)

    assert project.deliver().status == "GO"
    assert not any(request.form for request in project.ollama.requests)
