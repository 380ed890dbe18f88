"""A signed ledger: who signed what, and what a forger with no key can no longer hide."""

import hashlib

import pytest

from support.keys import make_key, policy_with
from support.ledgers import LANDINGS, escalate, resolve

ESCALATION, DECISION, APPROVED = (f"verdicts/US-1/{n}.yaml" for n in ("001", "001.decision", "002"))


@pytest.fixture
def key(tmp_path):
    return make_key(tmp_path, "pmo")


@pytest.fixture
def signing(vault, key):
    vault.commit(policy_with(key))
    vault.git("config", "crewgate.signingKey", str(key))
    return vault


def verified(repo):
    result = repo.ask("verify", "--no-replay")
    ledger = result.document["ledgers"][0]
    faults = {(fault["kind"], fault["path"]) for fault in ledger["faults"]}
    return result.code, ledger["signed"], ledger["unsigned"], faults


def predicate(repo, commit):
    statement = repo.crewgate("why", commit, "--format", "in-toto").document
    assert statement["_type"] == "https://in-toto.io/Statement/v1"
    assert statement["subject"][0]["digest"] == {"gitCommit": repo.git("rev-parse", commit)}
    return statement["predicate"]


def test_a_fresh_clone_checks_the_signatures_and_attests_the_merge(signing):
    resolve(escalate(signing), "approve")
    landed = LANDINGS["squash"](signing)
    clone = signing.clone()
    clone.git("remote", "set-url", "origin", "https://me:hunter2@example.com/acme/vault.git")

    found = predicate(clone, landed)

    assert verified(clone) == (0, {"pmo": 3}, 0, set())
    assert "signed by pmo" in clone.crewgate("why", landed).out
    assert found["verificationResult"] == "PASSED"
    assert found["verifiedLevels"] == ["ORG_SOURCE_CREWGATE_GO", "ORG_SOURCE_CREWGATE_SIGNED"]
    assert found["resourceUri"] == "git+https://example.com/acme/vault.git"
    record = clone.git("show", f"origin/pmo/verdicts:{APPROVED}") + "\n"
    assert found["inputAttestations"][0]["digest"] == {
        "sha256": hashlib.sha256(record.encode()).hexdigest()
    }


@pytest.mark.parametrize("has_own_key", [False, True])
def test_a_later_signature_does_not_cover_a_forged_decision(signing, key, tmp_path, has_own_key):
    escalate(signing)
    signing.git(
        "config", "crewgate.signingKey", str(make_key(tmp_path, "x")) if has_own_key else ""
    )
    refused = resolve(signing, "approve")
    assert (refused.code, "the policy lists signers" in refused.err) == (2, True)
    with pytest.MonkeyPatch.context() as forger:
        forger.setattr("crewgate.gate.decisions.require_signer", lambda *_: None)
        resolve(signing, "approve")
    signing.git("config", "crewgate.signingKey", str(key))
    verdict = signing.judge("--record")
    assert verdict.status == "ESCALADE"
    assert "none of the policy's signers signed it" in verdict.out
    assert "wrong" not in {
        each["kind"] for each in signing.ask("verify").document["ledgers"][0]["faults"]
    }
    landed = LANDINGS["merge"](signing)
    clone = signing.clone()

    assert verified(clone) == (1, {"pmo": 2}, 2, {("unsigned", DECISION), ("unsigned", APPROVED)})
    assert "NOT signed" in clone.crewgate("why", landed).out
    assert predicate(clone, landed)["verificationResult"] == "FAILED"
    clone.git("fetch", "-q", "--depth=1", "origin", "pmo/verdicts")
    assert verified(clone)[1] == {"pmo": 1}


def test_a_commit_that_keeps_its_signature_and_changes_is_unsigned(signing, tmp_path):
    escalate(signing)
    changed = tmp_path / "commit"
    changed.write_text(signing.git("cat-file", "commit", "pmo/verdicts") + "\nNote: more\n")
    forged = signing.git("hash-object", "-w", "-t", "commit", str(changed))
    signing.git("update-ref", "refs/heads/pmo/verdicts", forged)

    assert verified(signing.clone()) == (1, {}, 1, {("unsigned", ESCALATION)})


def test_an_unsigned_ledger_is_called_so_and_can_start_signing(vault, key, monkeypatch):
    resolve(escalate(vault), "approve")
    landed = LANDINGS["merge"](vault)
    assert verified(vault) == (0, {}, 3, set())
    assert "It is unsigned" in vault.crewgate("verify", "--no-replay").out
    assert predicate(vault, landed)["verifiedLevels"] == ["ORG_SOURCE_CREWGATE_GO"]

    vault.commit(policy_with(key))
    assert verified(vault)[0] == 1
    vault.commit(policy_with(key, signed_after=vault.git("rev-parse", "pmo/verdicts")))
    monkeypatch.setenv("CREWGATE_SIGNING_KEY", key.read_text().strip().replace("\n", "\r\n"))
    vault.judge("--workflow", "US-2", "--record")

    assert verified(vault) == (0, {"pmo": 1}, 3, set())


def test_a_branch_cannot_list_its_own_signer(signing, tmp_path):
    other = make_key(tmp_path, "other")
    signing.git("config", "crewgate.signingKey", str(other))
    signing.change(policy_with(other))
    signing.judge("--record")

    assert verified(signing) == (1, {}, 1, {("unsigned", ESCALATION)})


def test_a_developers_own_ledger_needs_no_key(signing):
    clone = escalate(signing).clone()
    clone.change({"NOTES.md": "Mine\n"})
    clone.judge("--record")

    assert verified(clone) == (0, {}, 1, set())


@pytest.mark.parametrize(
    "value",
    ["b3BlbnNzaC1rZXktdjE" * 30, "-----BEGIN OPENSSH " + "PRIVATE KEY-----\nb3BlbnNzaC1rZXktdjE"],
    ids=["no first line", "cut short"],
)
def test_a_key_that_cannot_sign_records_nothing_and_is_not_shown(vault, monkeypatch, value):
    monkeypatch.setenv("CREWGATE_SIGNING_KEY", value)
    vault.change({"NOTES.md": "More\n"})

    result = vault.judge("--record")

    result.assert_refused("CREWGATE_SIGNING_KEY")
    assert "b3BlbnNzaC1rZXktdjE" not in result.err
    assert not vault.git("branch", "--list", "pmo/verdicts")


def test_only_a_commit_that_passed_is_attested(vault):
    first = vault.change({"MORE.md": "First\n"})
    head = vault.change({"MORE.md": "Second\n"})
    vault.judge("--record")
    assert predicate(vault, head)["verificationResult"] == "FAILED"  # it has not landed
    landed = LANDINGS["merge"](vault)
    unjudged = vault.commit({"LATER.md": "Later\n"})

    results = [predicate(vault, it)["verificationResult"] for it in (head, landed, first, unjudged)]

    assert results == ["PASSED", "PASSED", "FAILED", "FAILED"]


def test_work_that_landed_against_its_verdict_is_not_attested(vault):
    assert predicate(vault, LANDINGS["merge"](escalate(vault)))["verifiedLevels"] == ["FAILED"]


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("alice", ".pub"),
        ("ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAA", ".pub"),
        ("-----BEGIN OPENSSH " + "PRIVATE KEY-----", "private key"),
    ],
)
def test_a_signer_that_is_no_public_key_is_refused(vault, line, hint):
    vault.write({"contracts/pmo.yaml": f"pmo: {{signers: ['{line}']}}\n"})

    result = vault.crewgate("validate")

    assert (result.code, hint in result.out + result.err) == (2, True)
