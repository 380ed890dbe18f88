"""`crewgate status` shows each workflow once, as it stands today."""

import pytest

from crewgate.gate.overview.links import links
from support.ledgers import OPENS_A_FILE, REVIEWED, escalate, resolve
from support.repos import VAULT
from vscode.rig.history import SEVERAL, days_ago, expired_waiver, propose
from vscode.rig.ledgers import forge_with_a_pull_request


def rows(repo, *workflow):
    return repo.ask("status", *workflow).document["workflows"]


def test_a_copy_that_is_behind_is_no_second_row(vault):
    escalate(vault)
    clone = vault.clone()
    [theirs] = rows(clone)
    assert theirs["how_to_decide"]["where"] == "in the clone that judged it"
    vault.git("remote", "add", "origin", str(clone.folder))
    vault.git("push", "-q", "origin", "pmo/verdicts")

    resolve(vault, "approve")

    for found in (rows(vault), rows(vault, "US-1")):
        assert [(row["ledger"], row["status"]) for row in found] == [("pmo/verdicts", "GO")]
    assert vault.ask("status").document["totals"]["needs_human"] == 0
    clone.git("fetch", "-q")  # there, it is the local copy that is behind
    assert [(row["ledger"], row["status"]) for row in rows(clone)] == [
        ("origin/pmo/verdicts", "GO")
    ]


def test_a_local_verdict_does_not_hide_what_waits_on_the_forge(repo, tmp_path):
    forge = type(repo)(forge_with_a_pull_request(tmp_path / "forge").folder)
    clone = forge.clone()
    propose(clone, "PR-7", {"README.md": "# Mine\n"})
    clone.crewgate("judge", "--head", "pr-7", "--workflow", "PR-7", "--record")

    [row] = rows(clone)

    assert (row["status"], row["also_in"]) == ("ESCALADE", ["pmo/verdicts"])
    assert row["how_to_decide"]["command"].startswith("/pmo")
    assert [each["status"] for each in rows(clone, "PR-7")] == ["ESCALADE", "GO"]


def test_an_expired_waiver_comes_first_though_its_workflow_is_closed(repo):
    with days_ago(40):
        repo.commit(VAULT | REVIEWED)
    expired_waiver(repo, "US-3")
    propose(repo, "US-4", {"src/vault/keys.py": "SIZE = 8\n"})

    document = repo.ask("status").document

    first = document["workflows"][0]
    assert (first["workflow"], first["closed"], first["waiver_expired"]) == ("US-3", True, True)
    [waiver] = document["expiring"]
    assert waiver["days_left"] == -5
    assert waiver["covers"][0]["rule_text"] == "Direct filesystem access"
    assert waiver["covers"][0]["requested_by"].startswith("Maintainer")
    assert repo.crewgate("status").out.startswith("Waiver expired\n  US-3")
    with days_ago(5):
        assert not any(row["waiver_expired"] for row in rows(repo))


def test_all_that_a_decision_would_cover_is_shown(vault):
    vault.commit(REVIEWED)
    propose(vault, "US-1", SEVERAL)

    [row] = rows(vault)

    assert sorted(each["rule"] for each in row["to_decide"]) == ["INV-01", "POLICY"]
    assert all(each["id"] in vault.crewgate("status").out for each in row["to_decide"])


def test_a_question_breaks_no_rule(vault):
    vault.change(OPENS_A_FILE)
    vault.judge("--gate", "AMBIGUITY", "--question", "Which disk?", "--record")

    broken = vault.ask("status").document["most_broken_rules"]

    assert "CONFLICT" in [each["rule"] for each in rows(vault)[0]["findings"]]
    assert "CONFLICT" not in [each["rule"] for each in broken]


def test_an_interface_finding_leads_to_its_contract(vault):
    propose(vault, "US-1", {"src/storage/provider.py": "class KeyProvider: ...\n"})

    [rule] = rows(vault, "US-1")[0]["history"][0]["rules"]

    assert (rule["rule"], rule["path"], rule["line"]) == ("INTERFACE", "contracts/storage.yaml", 5)


@pytest.mark.parametrize(
    ("address", "is_used"),
    [("http://git.example.com:3000/team/vault/issues/9", True), ("javascript:alert(1)", False)],
)
def test_the_issue_is_one_click_where_the_ledger_has_its_address(address, is_used):
    assert links(None, {"pull_request": 7}, True, address) == (
        {"issue": address} if is_used else {}
    )
