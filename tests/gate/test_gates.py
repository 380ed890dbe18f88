"""AMBIGUITY, EXCEPTION and CLOSURE, and what a workflow's past hands on."""

import pytest

from crewgate.gate.cases import Request, open_case
from crewgate.gate.service import GateService
from crewgate.pmo import rules
from crewgate.records.dossier import Conflict, Dossier, Position
from crewgate.repository.git import Repository
from support.ledgers import LANDINGS, OPENS_A_FILE, escalate, resolve

LONG = "Keep the keys in memory. " * 100
DISAGREEMENT = Dossier(
    conflicts=[
        Conflict(
            kind="merge",
            positions=[Position(agent="backend", text=LONG), Position(agent="cloud", text="No.")],
        )
    ]
)


def record_a_crews_delivery(repo, **request):
    repo.git("switch", "-qc", "work")
    repo.commit({"src/storage/cache.py": "SIZE = 8\n"}, message="Cache\n\nWorkflow: US-1")
    request = {"base": "main", "head": "work", "workflow": "US-1", **request}
    with Repository(repo.folder) as repository:
        case = open_case(repository, Request(dossier=DISAGREEMENT, **request))
        GateService(repository, print).judge_and_record(case)


def test_ambiguity_quotes_every_position_whole(vault):
    record_a_crews_delivery(vault)

    text = vault.crewgate("judge", "--gate", "ambiguity")

    assert text.code == 3
    assert LONG.strip() in text.out
    assert "cloud holds: No." in text.out


def test_ambiguity_with_no_question_still_waits_for_an_answer(vault):
    vault.change({"README.md": "# more\n"})

    assert vault.judge("--gate", "AMBIGUITY", "--record").status == "ESCALADE"
    assert resolve(vault, "reject").status == "NON_CONFORME"


def test_a_person_can_put_a_question(vault):
    vault.change({"README.md": "# more\n"})

    asked = vault.judge("--gate", "AMBIGUITY", "--question", "Is it true?", "--record")

    assert asked.findings[0]["message"] == "reviewer asks: Is it true?"
    assert resolve(vault, "approve").status == "GO"
    vault.judge("--question", "Is it?").assert_refused("--gate AMBIGUITY")


def test_the_exception_gate_asks_for_whatever_stops_the_change(vault):
    vault.change({"README.md": "# more\n"})
    vault.judge("--gate", "EXCEPTION").assert_refused("nothing to waive")
    vault.change(OPENS_A_FILE)
    assert vault.judge("--gate", "EXCEPTION").status == "ESCALADE"
    vault.change({"verdicts/US-1/001.yaml": "forged: true\n"})
    assert vault.judge("--gate", "EXCEPTION").status == "NON_CONFORME"


def test_an_open_question_survives_a_rebase_and_a_detour(vault):
    record_a_crews_delivery(vault)
    vault.git("switch", "-q", "main")
    vault.commit({"README.md": "# more\n"})
    vault.git("rebase", "-q", "main", "work")
    assert vault.judge("--head", "main", "--record").status == "GO"

    assert vault.judge().rules == ["CONFLICT"]


def test_a_landed_dossier_does_not_bind_later_work_of_the_same_name(vault):
    record_a_crews_delivery(vault)
    vault.git("branch", "-f", "main", "work")
    vault.change({"README.md": "# more\n"})

    assert vault.judge().status == "GO"


def test_a_crew_is_judged_again_on_the_commit_that_it_started_from(vault):
    start = vault.git("rev-parse", "main")
    record_a_crews_delivery(vault, base=start, base_ref="main", head_ref="synthesis/US-1")
    vault.git("switch", "-q", "main")
    vault.commit({"README.md": "# more\n"})

    approved = resolve(vault, "approve")

    assert (approved.status, approved.document["subject"]["base"]) == ("GO", start)


@pytest.mark.parametrize("head", ["work", "main"])
@pytest.mark.parametrize("how", LANDINGS)
def test_closure_judges_what_landed_and_lists_its_reserves(vault, how, head):
    escalate(vault)
    vault.change({".github/workflows/ci.yml": "on: push\n"})
    resolve(vault, "approve")
    landed = LANDINGS[how](vault)
    vault.commit({"src/storage/later.py": "open('not part of it')\n"})

    closed = vault.judge("--gate", "CLOSURE", "--head", head, "--record")

    assert closed.document["subject"]["head"] == landed
    reason = closed.document["pmo_verdict"]["reason"]
    assert reason == "Closed with 1 reserve: POLICY at .github/workflows/ci.yml"
    assert len(closed.document["waived"]) == 1
    assert vault.ask("status").document["workflows"][0]["closed"] is True
    assert vault.crewgate("verify").code == 0


@pytest.mark.parametrize("how", LANDINGS)
def test_closure_sees_what_slipped_in_after_the_last_verdict(vault, how):
    vault.change({"README.md": "# more\n"})
    vault.judge("--record")
    vault.change(OPENS_A_FILE)
    LANDINGS[how](vault)

    assert vault.judge("--gate", "CLOSURE").rules == ["FORB-01"]


def test_closure_refuses_work_that_has_not_landed(vault):
    vault.change({"README.md": "# more\n"})
    vault.judge("--record")

    vault.judge("--gate", "CLOSURE", "--head", "main").assert_refused("has not landed")


def test_a_change_with_checks_is_read_once(repo, monkeypatch):
    repo.commit({"contracts/pmo.yaml": "pmo: {checks: {fails: 'false'}}"})
    repo.change({"a.py": "SIZE = 8\n"}, agent="backend")
    read, edit = [], rules.Edit
    monkeypatch.setattr(
        rules, "Edit", lambda case, file: read.append(file.path) or edit(case, file)
    )

    verdict = repo.judge()

    assert ("CHECK" in verdict.rules, read) == (True, ["a.py"])
