"""A check that fails on the change is run on the base too."""

import json
import sys

import pytest

PYTEST = f"{sys.executable} -m pytest -q"
OLD = {"tests/test_old.py": "def test_old():\n    assert 1 == 2\n"}
GOOD = {"tests/test_new.py": "def test_new():\n    assert 2 * 2 == 4\n"}
BAD = {"tests/test_other.py": "def test_other():\n    assert 2 * 2 == 5\n"}


def judged(repo, base, change, *flags, **settings):
    repo.commit({"contracts/pmo.yaml": json.dumps({"pmo": settings}), **base})
    repo.change(change)
    return repo.judge(*flags)


def test_an_old_failure_is_a_reserve_that_replays(repo):
    result = judged(repo, OLD, GOOD, "--record", checks={"tests": PYTEST})

    (finding,) = result.findings
    assert (result.status, finding.get("agent")) == ("RESERVE", None)
    assert "already does on the base: tests/test_old.py::test_old" in finding["message"]
    (before,) = result.document["dossier"]["evidence"]["before"]
    assert (before["name"], before["exit_code"]) == ("tests", 1)
    assert repo.crewgate("verify").code == 0


def test_a_new_failure_is_named_and_the_old_one_is_not(repo):
    result = judged(repo, OLD, BAD, checks={"tests": PYTEST})

    assert result.status == "NON_CONFORME"
    assert result.findings[0]["message"].endswith("new: tests/test_other.py::test_other")


def test_a_human_is_asked_where_a_new_failure_may_hide(repo):
    result = judged(repo, OLD, BAD, checks={"tests": f"{PYTEST} -x"})

    assert result.status == "ESCALADE"
    assert "pytest may have stopped" in result.findings[0]["message"]


def test_the_base_is_left_alone_while_the_checks_pass(repo):
    result = judged(repo, {}, GOOD, checks={"tests": "test -e tests"})

    assert result.status == "GO"
    assert "before" not in result.document["dossier"]["evidence"]


def test_a_check_of_what_changed_is_never_excused(repo):
    command = 'grep -q CHANGELOG "$CREWGATE_CHANGED_FILES"'

    assert judged(repo, {}, GOOD, checks={"log": command}).status == "NON_CONFORME"


@pytest.mark.parametrize(
    ("sealed", "status"), [("tests/test_old.py", "NON_CONFORME"), ("tests/test_new.py", "RESERVE")]
)
def test_a_sealed_test_is_meant_to_fail_on_the_base(repo, sealed, status):
    result = judged(repo, OLD | GOOD, {"a.py": ""}, checks={"tests": PYTEST}, sealed=[sealed])

    assert result.status == status


def test_the_policy_can_refuse_old_failures_too(repo):
    settings = {"checks": {"tests": PYTEST}, "statuses": {"CHECK": "NON_CONFORME"}}

    assert judged(repo, OLD, GOOD, **settings).status == "NON_CONFORME"


@pytest.mark.parametrize(
    ("setup", "change", "status"),
    [
        ("exit 3", GOOD, "ESCALADE"),
        ("test ! -e tests", GOOD, "NON_CONFORME"),
        ("grep -q name package.json", {"package.json": "{}"}, "NON_CONFORME"),
        ("test -e tests", GOOD, "NON_CONFORME"),  # here it is the check that fails
    ],
)
def test_a_set_up_is_held_against_the_change_unless_the_base_fails_it(repo, setup, change, status):
    result = judged(repo, {}, change, setup=setup, checks={"tests": "false"})

    assert (result.status, len(result.findings)) == (status, 1)
