"""What a decision is bound to, and why it lapses."""

import dataclasses
import datetime

import pytest

from crewgate import pmo
from crewgate.gate.cases import Request, read_case
from crewgate.gate.service import GateService
from crewgate.pmo.decisions import decision_on
from crewgate.records.base import Gate
from crewgate.records.decision import Choice, Ruling
from crewgate.records.dossier import Concern, Dossier, ExceptionRequest, Review
from crewgate.repository.git import Repository
from support.ledgers import OPENS_A_FILE, REVIEWED

DAY = datetime.date(2030, 6, 1)
KEYS = {"src/vault/keys.py": "SIZE = 8\n"}
POLICY_FILES = {"CODEOWNERS": "* @maintainer\n", "docs/CODEOWNERS": "* @maintainer\n"}


def judge(repo, *decisions, runs_checks=False, **fields):
    with Repository(repo.folder) as repository:
        case = read_case(repository, Request("main", "work", "US-1"))
        case = dataclasses.replace(case, **{"decisions": decisions, "date": DAY} | fields)
        return GateService(repository, print).judge(case) if runs_checks else pmo.judge(case)


def answer(verdict, choice="approve", until=None):
    assert verdict.status == "ESCALADE"
    ruling = Ruling(
        workflow="US-1",
        escalation="verdicts/US-1/001.yaml",
        choice=Choice(choice),
        by="maintainer",
        established="a test",
        reason="Because",
        date=DAY,
        until=until,
    )
    return decision_on(verdict, ruling)


def on_main(repo, files):
    repo.git("switch", "-q", "main")
    repo.commit(files)
    repo.git("switch", "-q", "work")


def lapses(verdict):
    return [finding.lapsed and finding.lapsed.why for finding in verdict.findings]


def exception(rule):
    request = ExceptionRequest(rule=rule, reason="Please", by="author")
    return {"gate": Gate.EXCEPTION, "dossier": Dossier(exceptions=[request])}


@pytest.fixture
def reviewed(vault):
    vault.commit(REVIEWED)
    vault.change(KEYS)
    return vault


def test_it_holds_through_its_last_day(reviewed):
    approval = answer(judge(reviewed), until=DAY)

    assert judge(reviewed, approval).status == "GO"
    after = judge(reviewed, approval, date=DAY + datetime.timedelta(days=1))
    assert lapses(after) == ["it expired after 2030-06-01"]
    assert "expired" in after.pmo_verdict.reason


def test_a_finding_with_no_path_binds_its_modules_files_and_no_others(reviewed):
    reviewed.change({"src/vault/more.py": "TTL = 5\n"})
    approval = answer(judge(reviewed))
    reviewed.change({"README.md": "# more\n"})
    assert judge(reviewed, approval).status == "GO"

    reviewed.change({"src/vault/more.py": None})

    assert lapses(judge(reviewed, approval)) == ["src/vault/more.py changed"]


def test_each_finding_lapses_with_its_own_file(vault):
    vault.change(POLICY_FILES)
    approval = answer(judge(vault))
    vault.change({"CODEOWNERS": "* @eve\n"})

    verdict = judge(vault, approval)

    assert lapses(verdict) == ["CODEOWNERS changed"]
    assert [finding.path for finding in verdict.waived] == ["docs/CODEOWNERS"]


def test_the_old_content_is_bound_too(vault):
    vault.change({"CODEOWNERS": "* @maintainer\n"})
    approval = answer(judge(vault))
    on_main(vault, {"CODEOWNERS": "* @author\n"})
    vault.git("rebase", "-q", "-Xtheirs", "main")

    assert lapses(judge(vault, approval)) == ["CODEOWNERS changed"]


def test_it_lapses_with_the_rules_words_and_not_with_its_number(reviewed):
    [(path, contract)] = REVIEWED.items()
    approval = answer(judge(reviewed))
    on_main(reviewed, {path: contract.replace("{text:", "{id: INV-07, text:")})
    assert judge(reviewed, approval).status == "GO"

    on_main(reviewed, {path: contract.replace("a person", "two people")})

    assert lapses(judge(reviewed, approval)) == ["the rule INV-01 changed"]


def test_it_belongs_to_its_workflow(reviewed):
    assert judge(reviewed, answer(judge(reviewed)), workflow="US-2").status == "ESCALADE"


def test_it_leaves_alone_the_reserves_that_were_shown_beside_it(reviewed):
    reviewed.change({".github/workflows/ci.yml": "on: push\n"})

    assert judge(reviewed, answer(judge(reviewed))).status == "RESERVE"


def test_a_rejection_prevails_over_an_approval(reviewed):
    escalation = judge(reviewed)

    verdict = judge(reviewed, answer(escalation, "reject"), answer(escalation))

    assert (verdict.status, verdict.pmo_verdict.required_action) == ("NON_CONFORME", "Because")


def test_another_concern_about_the_same_line_is_not_covered(vault):
    [(path, contract)] = REVIEWED.items()
    vault.commit({path: contract.replace("human: true", "review: security")})
    vault.change(KEYS)

    def concern(text):
        concerns = [Concern(path="src/vault/keys.py", line=1, text=text)]
        return Dossier(
            reviews=[Review(agent="security", module="vault", rule="INV-01", concerns=concerns)]
        )

    approval = answer(judge(vault, dossier=concern("Too short")))

    assert judge(vault, approval, dossier=concern("Too short")).status == "GO"
    assert judge(vault, approval, dossier=concern("A back door")).status == "ESCALADE"


def test_a_dependency_is_bound_by_its_name_and_its_approval_lets_the_checks_run(vault):
    vault.commit({"contracts/pmo.yaml": "pmo: {checks: {unit: 'true'}}\n"})
    vault.change({"src/api/a.py": "import leftpad\n"}, agent="cloud")
    escalation = judge(vault, runs_checks=True)
    assert escalation.dossier.evidence is None
    approval = answer(escalation)
    vault.change({"src/api/a.py": None, "src/api/b.py": "import leftpad\n"}, agent="cloud")

    verdict = judge(vault, approval, runs_checks=True)

    assert (verdict.status, verdict.dossier.evidence.checks[0].passed) == ("GO", True)
    vault.change({"src/api/b.py": "import leftpad, rightpad\n"}, agent="cloud")
    assert [finding.about for finding in judge(vault, approval).findings] == ["rightpad"]


def test_a_request_names_a_rule_only_at_its_own_gate(vault):
    vault.change(OPENS_A_FILE)

    assert judge(vault, **exception("FORB-01")).status == "ESCALADE"
    assert judge(vault, dossier=exception("FORB-01")["dossier"]).status == "NON_CONFORME"


def test_neither_the_ledger_nor_missing_evidence_can_be_waived(vault):
    vault.commit(
        {"contracts/pmo.yaml": "pmo: {checks: {unit: 'true'}, statuses: {LEDGER: escalade}}"}
    )
    vault.change({"verdicts/US-1/001.yaml": "forged: true\n"})
    assert judge(vault, **exception("CHECK")).status == "NON_CONFORME"

    approval = answer(judge(vault, runs_checks=True))

    assert [finding.rule for finding in judge(vault, approval, runs_checks=True).findings] == [
        "LEDGER"
    ]
