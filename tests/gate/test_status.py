import datetime

import pytest
import yaml

from crewgate.gate.cases import today
from support.ledgers import OPENS_A_FILE, escalate, resolve


@pytest.fixture
def busy(vault):
    """US-1 was approved, A-1 is broken, and Z-1 waits."""
    escalate(vault)
    resolve(vault, "approve", "--until", str(today() + datetime.timedelta(days=3)))
    vault.judge("--workflow", "Z-1", "--record")
    vault.change(OPENS_A_FILE)
    vault.judge("--workflow", "A-1", "--record")
    return vault


def states(result):
    return [(row["workflow"], row["status"]) for row in result.document["workflows"]]


def test_those_that_wait_for_a_human_come_first(busy):
    result = busy.ask("status")

    assert states(result) == [("Z-1", "ESCALADE"), ("A-1", "NON_CONFORME"), ("US-1", "GO")]
    document = result.document
    assert document["workflows"][0]["waiting_since"] == str(today())
    assert (document["totals"]["verdicts"], document["totals"]["needs_human"]) == (4, 1)
    assert document["most_broken_rules"] == [
        {"rule": "INV-01", "module": "vault", "workflows": 3},
        {"rule": "FORB-01", "module": "storage", "workflows": 1},
    ]
    assert [(each["workflow"], each["days_left"]) for each in document["expiring"]] == [("US-1", 3)]
    assert yaml.safe_load(busy.crewgate("status", "--format", "yaml").out) == document
    assert busy.crewgate("status").out.startswith("Needs a human\n  Z-1")


def test_it_follows_the_ledger_and_survives_a_broken_cache(busy):
    first = busy.ask("status").document
    assert busy.ask("status").document == first
    (busy.folder / ".git/crewgate/status.json").write_text("[1")
    assert busy.ask("status").document == first

    busy.judge("--workflow", "Z-1", "--record")

    assert ("Z-1", "NON_CONFORME") in states(busy.ask("status"))


def test_one_workflows_history_has_its_decision_in_place(busy):
    [row] = busy.ask("status", "US-1").document["workflows"]

    names = [step["path"].rpartition("/")[2] for step in row["history"]]
    assert names == ["001.yaml", "001.decision.yaml", "002.yaml"]
    rule = next(each for each in row["rules"] if each["module"] == "vault")
    assert (rule["path"], rule["line"]) == ("contracts/vault.yaml", 4)
    assert "approved by Maintainer" in busy.crewgate("status", "US-1").out
    assert "crewgate resolve Z-1" in busy.crewgate("status", "Z-1").out
    busy.crewgate("status", "us-1").assert_refused("did you mean 'US-1'?")


def test_a_clone_shows_its_own_ledger_and_the_remotes_and_decides_only_its_own(busy):
    clone = busy.clone()
    clone.change({"README.md": "# more\n"})
    clone.judge("--workflow", "MINE", "--record")

    rows = clone.ask("status").document["workflows"]

    ledgers = {row["workflow"]: (row["ledger"], row["remote"]) for row in rows}
    assert ledgers["MINE"] == ("pmo/verdicts", False)
    assert ledgers["Z-1"] == ("origin/pmo/verdicts", True)
    clone.crewgate("resolve", "Z-1", "approve", "--reason", "x").assert_refused("/pmo approve")
    assert clone.judge("--head", "origin/work~1").status == "ESCALADE"


def test_a_damaged_record_is_reported_and_the_rest_shown(busy):
    damaged = ["verdicts/A-1/001.yaml", "verdicts/US-1/001.decision.yaml", "verdicts/US-1/001.yaml"]
    busy.git("switch", "-q", "pmo/verdicts")
    busy.commit(dict.fromkeys(damaged, b"\xff: [oops"))
    busy.git("switch", "-q", "main")

    result = busy.ask("status")

    # The GO of US-1 rested on the decision.
    assert states(result) == [("US-1", "ESCALADE"), ("Z-1", "ESCALADE"), ("A-1", None)]
    assert result.document["workflows"][0]["reason"].startswith("No intact decision waives")
    assert sorted(each["path"] for each in result.document["problems"]) == damaged
    for arguments in ((), ("A-1",), ("US-1",)):
        assert "Problem:" in busy.crewgate("status", *arguments).out
    busy.judge().assert_refused("001.decision.yaml was edited")


def test_with_no_ledger_it_says_how_to_get_one(repo):
    assert repo.ask("status").document["workflows"] == []
    assert "No verdict is recorded" in repo.crewgate("status").out
