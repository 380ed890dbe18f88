import pytest

from support.ledgers import LANDINGS, escalate, resolve


@pytest.fixture
def approved(vault):
    escalate(vault)
    vault.change({"src/api/more.py": "SIZE = 1\n"}, agent="cloud")
    assert resolve(vault, "approve").status == "GO"
    return vault


@pytest.mark.parametrize("how", LANDINGS)
def test_it_finds_the_verdict_however_the_work_landed(approved, how):
    landed = LANDINGS[how](approved)
    later = approved.commit({"LATER.md": "Later\n"})
    approved.git("branch", "-qD", "work")
    clone = approved.clone()
    first = {"merge": f"{landed}^2^", "squash": landed}.get(how, f"{landed}^")

    for commit in (landed, first):
        found = clone.ask("why", commit).document
        assert (found["state"], found["how"], found["landed_in"]) == ("judged", how, landed)
        assert (found["ledger"], found["record"]) == (
            "origin/pmo/verdicts",
            "verdicts/US-1/002.yaml",
        )
        assert found["decisions"][0]["by"].startswith("Maintainer")
    assert clone.ask("why", later).document["state"] == "unjudged"
    assert clone.ask("why", found["landed_after"]).document["state"] == "unjudged"
    assert "approved by Maintainer" in clone.crewgate("why", landed).out


def test_a_squash_is_recognised_when_main_edited_the_same_file(vault):
    lines = [f"line {number}\n" for number in range(20)]
    vault.commit({"README.md": "".join(lines)})
    vault.change({"README.md": "".join([*lines, "end\n"])})
    vault.judge("--record")
    vault.git("switch", "-q", "main")
    vault.commit({"README.md": "".join(["start\n", *lines])})

    found = vault.ask("why", LANDINGS["squash"](vault)).document

    assert (found["state"], found["how"]) == ("judged", "squash")


@pytest.mark.parametrize(
    ("how", "state"),
    [
        ("merge", "partly judged"),
        *((how, "unjudged") for how in ("squash", "fast-forward", "rebase")),
    ],
)
def test_a_commit_added_after_the_verdict_is_not_passed_off_as_judged(approved, how, state):
    approved.change({"src/api/more.py": "SIZE = 2\n"})

    landed = LANDINGS[how](approved)

    assert approved.ask("why", landed).document["state"] == state
    assert "unjudged" in approved.crewgate("why", landed).out


def test_work_that_landed_against_its_verdict_is_said_to(vault):
    landed = LANDINGS["merge"](escalate(vault))

    assert "although it was judged ESCALADE" in vault.crewgate("why", landed).out


def test_a_commit_that_has_not_landed_and_one_that_does_not_exist(approved):
    found = approved.ask("why", "work").document

    assert (found["state"], found["workflow"], found["agents"]) == ("not landed", "US-1", ["cloud"])
    approved.crewgate("why", "nowhere").assert_refused("names no commit")


def test_a_shallow_clone_does_not_call_a_commit_unjudged(approved):
    LANDINGS["squash"](approved)
    clone = approved.clone()
    clone.git("fetch", "-q", "--depth=1")

    clone.crewgate("why", "main").assert_refused("--unshallow")
