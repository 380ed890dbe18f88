"""`crewgate resolve`: some findings only, several approvals, and taking a decision back."""

import re

import pytest

from support.ledgers import OPENS_A_FILE, REVIEWED, ask, escalate, resolve


def test_one_finding_is_approved_and_that_is_revoked(vault):
    vault.commit(REVIEWED)
    vault.change({"src/vault/keys.py": "SIZE = 8\n", "CODEOWNERS": "* @a\n"})
    vault.judge("--record")
    resolve(vault, "revoke").assert_refused("none can be revoked")
    resolve(vault, "answer").assert_refused("no agent asks")
    resolve(vault, "approve", "--finding", "FORB-01").assert_refused("vault/INV-01")

    some = resolve(vault, "approve", "--finding", "CODEOWNERS")
    assert (some.code, [each["rule"] for each in some.document["waived"]]) == (3, ["POLICY"])
    assert resolve(vault, "approve").code == 0

    revoked = resolve(vault, "revoke", "--finding", "POLICY")
    assert (revoked.code, [each["rule"] for each in revoked.document["waived"]]) == (3, ["INV-01"])
    assert vault.crewgate("verify").code == 0


@pytest.mark.parametrize(("first", "status"), [("approve", "ESCALADE"), ("reject", "NON_CONFORME")])
def test_deciding_one_finding_leaves_the_other_open(vault, first, status):
    vault.commit(REVIEWED)
    vault.change({"src/vault/keys.py": "SIZE = 8\n", "CODEOWNERS": "* @a\n"})
    shown = vault.crewgate("judge", "--workflow", "US-1", "--record").out
    [policy] = re.findall(r"--finding (F-\w+)  POLICY", shown)

    one = resolve(vault, first, "--finding", policy)
    both = resolve(vault, "reject")

    assert (one.status, list(one.document["subject"]["files"])) == (status, ["src/vault/keys.py"])
    decided = [*both.findings, *both.document["waived"]]
    choices = {each["rule"]: each["decision"]["choice"] for each in decided}
    assert choices == {"POLICY": first, "INV-01": "reject"}
    resolve(vault, "approve").assert_refused("no open escalation")
    assert vault.crewgate("verify").code == 0


def test_a_revoked_rejection_is_a_question_again(vault):
    assert resolve(escalate(vault), "reject").code == 1
    assert resolve(vault, "revoke").code == 3


def test_a_request_follows_its_finding_through_an_edit_and_softens_no_other(vault):
    vault.change(OPENS_A_FILE)
    vault.judge("--record")
    ask(vault, "FORB-01")

    vault.commit({"src/storage/cache.py": "SIZE = 8\nopen('keys')\nopen('more')\n"})

    findings = vault.judge("--record").document["findings"]
    assert [(f["line"], f["status"]) for f in findings] == [(3, "NON_CONFORME"), (2, "ESCALADE")]
    assert vault.crewgate("verify").code == 0
