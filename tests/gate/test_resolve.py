"""`crewgate resolve` and `crewgate exception`, as a person types them."""

import pytest
import yaml

from support.ledgers import OPENS_A_FILE, REVIEWED, ask, escalate, resolve


@pytest.fixture
def escalated(vault):
    return escalate(vault)


def test_an_approval_is_recorded_beside_the_verdict_and_waives_its_finding(escalated):
    result = resolve(escalated, "approve", "--until", "2999-01-01")

    assert (result.code, result.status, result.findings) == (0, "GO", [])
    ruling = result.document["waived"][0]["decision"]
    assert ruling["by"] == "Maintainer <maintainer@example.com>"
    assert "not authenticated" in ruling["established"]
    assert (ruling["reason"], ruling["until"]) == ("Agreed", "2999-01-01")
    files = escalated.git("ls-tree", "--name-only", "pmo/verdicts:verdicts/US-1").split()
    assert files == ["001.decision.yaml", "001.yaml", "002.yaml"]
    recorded = escalated.git("show", "pmo/verdicts:verdicts/US-1/002.yaml")
    assert yaml.safe_load(recorded) == result.document


def test_a_rejection_makes_the_reason_the_required_action(escalated):
    result = resolve(escalated, "REJECT")

    assert (result.code, result.status) == (1, "NON_CONFORME")
    assert result.findings[0]["required_action"] == "Agreed"
    assert result.findings[0]["decision"]["choice"] == "reject"


def test_a_decision_whose_last_day_has_passed_leaves_the_escalation_open(escalated):
    result = resolve(escalated, "approve", "--until", "2020-01-01")

    assert result.code == 3
    assert "has passed" in result.err
    assert result.findings[0]["lapsed"]["why"] == "it expired after 2020-01-01"
    assert resolve(escalated, "approve").status == "GO"


def test_what_was_pushed_after_the_escalation_is_not_approved(escalated):
    escalated.change({"src/vault/later.py": "TTL = 5\n"})

    result = resolve(escalated, "approve")

    assert result.status == "ESCALADE"
    assert result.findings[0]["lapsed"]["why"] == "src/vault/later.py changed"
    assert "work has moved" in result.err


def test_a_deleted_branch_is_judged_at_its_recorded_commit(escalated):
    head = escalated.git("rev-parse", "work")
    escalated.git("switch", "-q", "main")
    escalated.git("branch", "-qD", "work")

    assert resolve(escalated, "approve").document["subject"]["head"] == head


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("US-2", "approve", "--reason", "x"), "did you mean 'US-1'?"),
        (("../x", "approve", "--reason", "x"), "no valid workflow id"),
        (("US-1", "maybe", "--reason", "x"), "approve"),
        (("US-1", "approve"), "--reason"),
        (("US-1", "approve", "--reason", " "), "the reason is empty"),
        (("US-1", "approve", "--reason", "x" * 10_001), "over the limit"),
        (("US-1", "approve", "--reason", "x", "--until", "friday"), "YYYY-MM-DD"),
    ],
    ids=["unknown", "bad id", "bad choice", "no reason", "blank", "long", "bad date"],
)
def test_bad_usage_records_nothing(escalated, arguments, words):
    before = escalated.git("rev-parse", "pmo/verdicts")

    escalated.crewgate("resolve", *arguments).assert_refused(words)

    assert escalated.git("rev-parse", "pmo/verdicts") == before


def test_work_that_must_be_redone_cannot_be_approved(vault):
    vault.change(OPENS_A_FILE)
    vault.judge("--record")

    resolve(vault, "approve").assert_refused("no open escalation", "exception")


def test_an_exception_sends_a_finding_to_a_human_and_no_later_one(vault):
    vault.change(OPENS_A_FILE)
    vault.judge("--record")

    asked = ask(vault, "forb-01")

    assert (asked.code, asked.document["gate"]) == (3, "EXCEPTION")
    assert asked.findings[0]["exception"]["reason"] == "It is a cache"
    vault.change({"README.md": "# more\n"})
    assert vault.verdict().status == "ESCALADE"
    assert resolve(vault, "approve").status == "GO"
    vault.change({"src/storage/other.py": "open('b')\n"})
    later = vault.verdict()
    assert [(f.path, f.status) for f in later.findings] == [
        ("src/storage/other.py", "NON_CONFORME")
    ]


def test_a_rejected_finding_cannot_be_asked_about_again(vault):
    vault.change(OPENS_A_FILE)
    vault.judge("--record")
    ask(vault, "storage/FORB-01")
    resolve(vault, "reject")

    ask(vault, "FORB-01").assert_refused("was rejected by Maintainer")
    assert vault.judge("--gate", "EXCEPTION").status == "NON_CONFORME"


def test_an_exception_needs_a_finding_that_can_be_waived(vault):
    vault.change(OPENS_A_FILE | {"verdicts/US-1/001.yaml": "forged: true\n"})
    vault.judge("--record")

    ask(vault, "LEDGER").assert_refused("LEDGER cannot be waived")
    ask(vault, "FORB-02").assert_refused("name one of: storage/FORB-01")


def test_a_failed_check_can_be_waived_and_is_not_run_again(vault):
    vault.commit({"contracts/pmo.yaml": "pmo: {checks: {unit: '! grep -s more README.md'}}\n"})
    vault.change({"README.md": "# more\n"})
    assert "unit: failed" in vault.judge("--record").err

    asked, approved = ask(vault, "CHECK"), resolve(vault, "approve")

    assert (asked.status, approved.status) == ("ESCALADE", "GO")
    assert "unit: failed" not in asked.err + approved.err


def test_a_ledger_on_another_branch_is_found(vault):
    vault.commit({"contracts/pmo.yaml": "pmo: {verdicts_branch: audit/log}\n", **REVIEWED})
    escalate(vault)

    assert resolve(vault, "approve").status == "GO"
    assert vault.git("branch", "--list", "pmo/*") == ""
