"""A large model plans a story, owners build it, and the judge weighs each criterion."""

import json

import pytest

from support.crews import PYTHON, STORY, amended, crew
from support.scripted_ollama import Hangs, edit_reply, file_reply

TEXT = """\
# Limit and size

- `size()` gives 8.
- `limit()` gives 3.
- Say so in the changelog.
"""
CHECK = f"PYTHONPATH=src {PYTHON} -m pytest -q -p no:cacheprovider tests"
TEAM = crew(implement="backend", test=["tests", "implement"], document=["docs", "implement"])
TEAM = amended(TEAM, recruitOwners=True)
FILES = {
    STORY: TEXT,
    "contracts/docs.yaml": "code_contract: {module: docs, owner: docs, paths: [CHANGES.md]}\n",
    "contracts/needs.yaml": (
        "code_contract: {module: needs, owner: backend, paths: [requirements.txt]}\n"
    ),
    "requirements.txt": "pytest\n",
    "CHANGES.md": "# Changes\n",
    "src/storage/slots.py": "def count():\n    return 1\n",
    "tests/test_slots.py": (
        "from storage.slots import count\n\n\ndef test_count():\n    assert count() == 1\n"
    ),
}
SIZE = file_reply("src/storage/size.py", "def size():\n    return 8") + "DONE"
LIMIT = file_reply("src/api/limit.py", "def limit():\n    return 3") + "DONE"
CHANGES = edit_reply("CHANGES.md", "", "- Sizes and limits") + "DONE"
TEST_SIZE = "def test_size():\n    from storage.size import size\n\n    assert size() == 8\n"
TEST_LIMIT = "def test_limit():\n    from api.limit import limit\n\n    assert limit() == 3\n"
SIZE_PROOF, LIMIT_PROOF = (f"tests/test_new.py::test_{name}" for name in ("size", "limit"))


def written(*texts, proofs=(SIZE_PROOF, LIMIT_PROOF)):
    lines = [f"PROOF: {number} {proof}\n" for number, proof in enumerate(proofs, 1)]
    return file_reply("tests/test_new.py", "\n\n".join(texts)) + "".join(lines) + "DONE"


def plan(**changes):
    def criterion(number, agent, shown_by="new test", **more):
        keys = {"number": number, "bullet": number, "text": f"Thing {number}"}
        return {**keys, "agent": agent, "shown_by": shown_by, **more}

    files = {
        "backend": ["src/storage/size.py", "requirements.txt"],
        "cloud": ["src/api/limit.py"],
        "tests": ["tests/test_new.py"],
        "docs": ["CHANGES.md"],
    }
    return {
        "criteria": [
            criterion(1, "backend"),
            criterion(2, "cloud"),
            criterion(3, "docs", "files", files=["CHANGES.md"]),
        ],
        "parts": [
            {"agent": a, "description": f"Part of {a}", "files": f} for a, f in files.items()
        ],
        "signatures": ["src/storage/size.py: size() -> int"],
        **changes,
    }


def fenced(document):
    return f"```json\n{json.dumps(document)}\n```"


@pytest.fixture
def team(project):
    """`cloud` owns code and is not in the crew's file."""
    project.ollama.parameters = 10**11
    project.set_up(TEAM, FILES, checks={"tests": CHECK}, max_rework=1)
    return project


def script(team, planned=None, **replies):
    usual = {
        "orchestrator": [fenced(planned or plan())],
        "backend": [SIZE],
        "cloud": [LIMIT],
        "tests": [written(TEST_SIZE, TEST_LIMIT)],
        "docs": [CHANGES],
    }
    for agent, own in (usual | replies).items():
        team.script(agent, *own)


def problems(verdict):
    return {each.number: each.problem for each in verdict.basis.criteria if each.problem}


def test_two_owners_work_at_once_and_each_criterion_gets_its_proof(team):
    slow = Hangs(SIZE)

    def while_backend_works(_):
        assert slow.reached.wait(60)
        slow.release.set()
        return LIMIT

    script(team, orchestrator=["READ: count", fenced(plan())], backend=[slow])
    team.ollama._replies["cloud"].appendleft(while_backend_works)

    result = team.run(form="text")

    assert result.out.startswith("GO")
    assert f"1. Thing 1\n       {SIZE_PROOF} fails on the base, and passes now" in result.out
    assert "3. Thing 3\n       CHANGES.md changed" in result.out
    assert "def count():" in team.prompts("orchestrator")[1]
    [prompt] = team.prompts("cloud")
    assert all(text in prompt for text in ("Part of cloud", "size() -> int", "2. Thing 2"))
    assert team.repo.crewgate("verify").code == 0


@pytest.mark.parametrize(
    ("reply", "problem"),
    [
        (written(TEST_SIZE, proofs=[SIZE_PROOF]), "no test is named for it"),
        (written(TEST_SIZE), "does not exist"),
        (written(TEST_SIZE, proofs=[SIZE_PROOF] * 2), "is the test of criterion 1"),
        (written(TEST_SIZE, "def test_limit():\n    assert 3 > 2\n"), "without the change too"),
        (written(TEST_SIZE, proofs=[SIZE_PROOF, "CHANGES.md"]), "no test is named for it"),
    ],
    ids=["silent", "invented", "borrowed", "idle", "a page"],
)
def test_a_half_done_story_never_passes(team, reply, problem):
    script(team, cloud=["DONE"], tests=[reply, "DONE"])

    verdict = team.deliver()

    assert verdict.status == "ESCALADE"
    assert problem in problems(verdict).pop(2)
    assert "criterion 2" in team.prompts("cloud")[1]


def test_an_admitted_omission_goes_back_to_whoever_admitted_it(team):
    script(team, docs=["MISSING: 3 no time\nDONE", CHANGES])

    assert team.deliver().status == "GO"
    assert "docs says that it is not done: no time" in team.prompts("docs")[1]
    assert len(team.prompts("backend")) == 1


def test_behaviour_that_must_stay_is_shown_by_a_test_that_passes(team):
    planned = plan()
    planned["criteria"][1]["shown_by"] = "kept test"
    kept = written(TEST_SIZE, proofs=[SIZE_PROOF, "tests/test_slots.py::test_count"])
    script(team, planned, cloud=["DONE"], tests=[kept])

    assert team.deliver().status == "GO"


def test_a_plan_cannot_excuse_source_from_its_test(team):
    planned = plan()
    planned["criteria"][1] |= {"shown_by": "files", "files": ["src/api/limit.py"]}
    script(team, planned, tests=[written(TEST_SIZE, proofs=[SIZE_PROOF])])

    verdict = team.deliver()

    assert (verdict.status, list(problems(verdict))) == ("RESERVE", [2])


def test_every_fault_of_a_plan_is_told_at_once(team):
    wrong = plan(renames=[])
    del wrong["criteria"][2]
    wrong["parts"][0]["files"] += ["src/api/limit.py", "nobody.txt"]
    del wrong["parts"][1]
    script(team, orchestrator=[fenced(wrong), fenced(plan())])

    assert team.deliver().status == "GO"
    told = team.ollama.requests_of("orchestrator")[1].last_message
    assert "bullet 3 has no criterion" in told
    assert "src/api/limit.py is not backend's; cloud may write it" in told
    assert "nobody.txt is not backend's; nobody may write it" in told
    assert "criterion 2 needs an agent that has a part" in told


@pytest.mark.parametrize("parameters", [10**11, 10**9], ids=["no plan came", "a small model"])
def test_with_no_plan_the_bullets_are_the_criteria(team, parameters):
    team.ollama.parameters = parameters
    team.repo.commit({STORY: TEXT.replace("`limit()`", "`limit()`, in src/api/limit.py,")})
    script(team, orchestrator=["Hm."] * 6, docs=[f"{CHANGES}\nPROOF: 3 CHANGES.md"])

    verdict = team.deliver()

    # The bullet does not name that file, so only the agent says that it is the changelog.
    assert (verdict.status, list(problems(verdict))) == ("RESERVE", [3])
    assert verdict.basis.criteria[0].text == "`size()` gives 8."


def test_with_no_plan_a_bullet_that_nothing_shows_asks_a_human(team):
    team.ollama.parameters = None
    script(team, tests=[written(TEST_SIZE, proofs=[SIZE_PROOF])])

    verdict = team.deliver()

    assert (verdict.status, list(problems(verdict))) == ("ESCALADE", [2, 3])
    assert not team.prompts("cloud")


def test_an_owner_that_another_needs_gets_its_task_and_assumptions_travel(team):
    planned = plan()
    planned["criteria"][1]["agent"] = "backend"
    del planned["parts"][1]
    script(team, planned, backend=[f"NEED: cloud: add limit()\nASSUMPTION: in bytes\n{SIZE}"])

    assert team.deliver().status == "GO"
    assert "backend needs this of you: add limit()" in team.prompts("cloud")[0]
    assert "It assumed: in bytes" in team.prompts("tests")[0]


def test_owners_cannot_send_work_to_and_fro_for_ever(team):
    backend, cloud = (f"NEED: {other} more\nDONE" for other in ("cloud", "backend"))
    script(team, backend=[f"NEED: cloud more\n{SIZE}", *[backend] * 9], cloud=[LIMIT, *[cloud] * 9])

    verdict = team.deliver()

    assert verdict.status == "ESCALADE"
    assert "who has worked 3 times in this round" in verdict.pmo_verdict.reason


def test_an_answer_reaches_the_agent_that_it_names(team):
    team.ollama.parameters = None
    team.repo.commit({STORY: "# Sizes\n"})
    script(team, backend=[f"QUESTION: Who writes the limit?\n{SIZE}"], tests=[written(TEST_SIZE)])
    assert team.deliver().status == "ESCALADE"

    team.resolve("reject", "Cloud does, please.")
    team.deliver()

    assert "Cloud does, please." in team.prompts("cloud")[0]


ASKING = plan(
    packages=[{"name": "Msg_Pack", "manifest": "requirements.txt"}],
    breaks=[{"path": "src/storage/provider.py", "name": "KeyProvider", "change": "it goes"}],
)


def test_packages_and_breaks_are_asked_once_and_before_the_work(team):
    work = edit_reply("requirements.txt", "", "msg-pack") + "DELETE: src/storage/provider.py\n"
    script(team, ASKING, backend=[work + SIZE])

    first = team.deliver()
    assert [each.rule for each in first.escalated] == ["DEPENDENCY", "INTERFACE"]
    assert {each.agent for each in team.ollama.requests} == {"orchestrator"}
    assert team.resolve("approve").document["pmo_verdict"]["status"] == "NON_CONFORME"

    last = team.deliver()
    assert (last.status, len(last.waived), len(team.prompts("orchestrator"))) == ("GO", 2, 1)
    assert team.repo.crewgate("verify").code == 0


def test_an_approved_plan_does_not_cover_what_it_never_declared(team):
    script(team, ASKING, backend=[edit_reply("requirements.txt", "", "other") + SIZE])
    team.deliver()
    team.resolve("approve")

    assert [each.about for each in team.deliver().escalated] == ["other"]


def test_a_rejected_plan_is_made_again(team):
    script(team, orchestrator=[fenced(ASKING), fenced(plan())])
    team.deliver()
    team.resolve("reject", "Use the standard library")

    assert team.deliver().status == "GO"
    assert "Use the standard library" in team.prompts("orchestrator")[1]
    assert "Use the standard library" in team.prompts("backend")[0]


def test_the_orchestrators_question_comes_before_the_work(team):
    script(team, orchestrator=["QUESTION: Bytes or slots?", fenced(plan())])
    assert "Bytes or slots?" in team.deliver().pmo_verdict.reason
    team.resolve("approve", "In slots")

    assert team.deliver().status == "GO"
    assert "In slots" in team.prompts("orchestrator")[1]


def test_a_package_that_the_base_declares_asks_nobody(team):
    script(team, plan(packages=[{"name": "PyTest", "manifest": "requirements.txt"}]))

    assert team.deliver().status == "GO"
    assert len(team.history()) == 1


def test_a_program_moves_and_renames_for_every_owner(team):
    moves = [{"old": "src/storage/slots.py", "new": "src/storage/places.py"}]
    renames = [{"path": "src/storage/slots.py", "old": "count", "new": "total"}]
    planned = plan(moves=moves, renames=renames)
    shown = {"shown_by": "files", "files": [moves[0]["new"]]}
    planned["criteria"].append({"number": 4, "text": "It has moved", "agent": "backend", **shown})
    script(team, planned)

    verdict = team.deliver()

    assert (verdict.status, verdict.findings) == ("GO", [])
    assert team.delivered("src/storage/places.py") == "def total():\n    return 1"
    assert "from storage.places import total" in team.delivered("tests/test_slots.py")
    assert len(team.prompts("tests")) == 1


def test_validate_names_an_owner_that_the_crew_cannot_reach(project):
    project.set_up(crew(implement="backend"))

    assert "cloud owns api and is no agent of team" in project.repo.crewgate("validate").err
