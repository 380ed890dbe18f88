"""What `crewgate status` works out so that no dashboard has to."""

import pytest
from msgspec import structs

from crewgate.gate.history.skimming import skim
from crewgate.gate.overview.links import links, web_address
from crewgate.records.dossier import Delivery, Dossier
from crewgate.repository.git import Repository
from crewgate.repository.ledger import Ledger
from support.ledgers import OPENS_A_FILE
from vscode.rig.ledgers import clone_of, forge_with_a_pull_request, judged, run_crew, run_rivals


def status(repo, *workflow):
    return repo.crewgate("status", *workflow, "--format", "json").document


def test_the_flow_names_each_agents_work(vault):
    run_crew(vault)

    flow = status(vault, "US-12")["workflows"][0]["flow"]

    backend = flow["agents"][0]
    assert [each["rounds"] for each in flow["agents"]] == [2, 1, 1]
    assert backend["commit"] == vault.git("rev-parse", backend["branch"])
    assert backend["files"] == ["src/storage/cache.py"]
    assert {"agent": "backend", "text": "Eight keys are enough."} in flow["assumptions"]
    assert [(each["kind"], each["open"]) for each in flow["conflicts"]] == [("question", True)]


def test_a_conflict_leads_to_both_versions_and_stays_once_decided(vault):
    run_rivals(vault)
    vault.crewgate("resolve", "US-13", "approve", "--reason", "Eight")

    [conflict] = status(vault, "US-13")["workflows"][0]["flow"]["conflicts"]

    files = [f"{each['commit']}:{conflict['paths'][0]}" for each in conflict["positions"]]
    assert [vault.git("show", file) for file in files] == ["SIZE = 16", "SIZE = 8"]
    assert not conflict["open"]


def test_each_verdict_cites_its_rule_where_it_stood_then(vault):
    vault.change(OPENS_A_FILE)
    vault.judge("--record")
    vault.git("switch", "-q", "main")
    contract = "contracts/storage.yaml"
    vault.commit({contract: "# Storage\n" + (vault.folder / contract).read_text()})
    vault.judge("--record")

    [row] = status(vault, "US-1")["workflows"]

    assert [[rule["line"] for rule in step["rules"]] for step in row["history"]] == [[6], [7]]
    assert row["flow"] is None


def test_findings_follow_what_is_checked_out(vault):
    judged(vault, "US-9", {f"src/storage/f{number}.py": "open('k')\n" for number in range(25)})
    assert status(vault)["checked_out"] == []

    vault.git("switch", "-q", "--detach", "us-9")
    assert len(status(vault)["checked_out"]) == 25

    vault.git("switch", "-q", "us-9")
    vault.commit()
    assert status(vault)["checked_out"][0]["commit"] == vault.git("rev-parse", "HEAD~")


def test_an_agents_branch_gets_only_its_own_findings(vault):
    run_crew(vault)

    vault.git("switch", "-q", "agent/US-12/cloud")
    assert status(vault)["checked_out"] == []
    vault.git("switch", "-q", "agent/US-12/backend")
    assert [each["rule"] for each in status(vault)["checked_out"]] == ["CONFLICT"]


def test_a_forges_verdict_links_to_it_without_the_login(tmp_path):
    forge = forge_with_a_pull_request(tmp_path / "forge")
    clone = clone_of(forge, tmp_path / "clone", "https://me:word@git.example.com/team/vault.git")

    assert status(forge)["workflows"][0]["links"] == {}
    assert status(clone)["workflows"][0]["links"] == {
        "pull_request": "https://git.example.com/team/vault/issues/7",
        "issue": "https://git.example.com/team/vault/issues?state=all&q=%22pull%20request%207%22",
    }


def test_skimming_is_not_misled_by_text_that_looks_like_a_dossier(vault):
    vault.change(OPENS_A_FILE)
    note = "x\ndossier:\n  crew: other\n\n  - task: t\n    agent: ghost\n    round: 9\n"
    turns = [("007", 1), ("007", 2), ("café", 1)]
    work = {"task": note, "outcome": "failed", "note": note + " ", "assumptions": [note]}
    deliveries = [Delivery(agent=agent, round=number, **work) for agent, number in turns]
    dossier = Dossier(crew="team", deliveries=deliveries, missing=["t"])
    with Repository(vault.folder) as repository:
        ledger = Ledger.local(repository)
        path, whole = ledger.append(structs.replace(vault.verdict(), dossier=dossier))

        verdict, found = skim(ledger, path, ledger.content(path))

    assert found == set(turns)
    assert verdict == structs.replace(whole, dossier=Dossier(crew="team", missing=["t"]))


def test_a_pull_request_that_never_escalated_has_no_issue():
    found = links("https://github.com/team/vault", {"pull_request": 7}, escalated=False)

    assert found == {"pull_request": "https://github.com/team/vault/pull/7"}


@pytest.mark.parametrize(
    ("url", "page"),
    [
        ("git@github.com:team/vault.git", "https://github.com/team/vault"),
        ("ssh://git@example.com:2222/team/vault", "https://example.com/team/vault"),
        ("http://example.com:3000/git/team/vault.git/", "http://example.com:3000/git/team/vault"),
        ("/srv/vault.git", None),
        ("javascript://example.com/vault", None),
    ],
)
def test_a_clone_url_gives_its_web_page(url, page):
    assert web_address(url) == page
