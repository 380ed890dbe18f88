import pytest

from support.ledgers import LANDINGS, OPENS_A_FILE
from support.repos import VAULT

CONTRACTS = {path: text for path, text in VAULT.items() if path.startswith("contracts/")}


def history(repo):
    """From before there were any contracts."""
    repo.commit({path: text for path, text in VAULT.items() if path not in CONTRACTS})
    repo.change(OPENS_A_FILE)
    repo.change({"README.md": "# more\n"})
    return LANDINGS["merge"](repo)


def test_drafted_contracts_are_tried_on_past_landings(repo):
    merge = history(repo)
    repo.write(CONTRACTS | {"contracts/pmo.yaml": "pmo: {checks: {unit: 'exit 1'}}\n"})

    result = repo.ask("backtest")

    document = result.document
    assert (result.code, document["rules_from"]) == (0, "the work tree")
    assert [each["status"] for each in document["landings"]] == ["NON_CONFORME", "GO"]
    assert document["landings"][0]["commit"] == merge
    assert (document["stopped_by"], document["checks_not_run"]) == (
        {"storage/FORB-01": 1},
        ["unit"],
    )
    assert "would have stopped 1 of 2 landings" in repo.crewgate("backtest").out
    assert repo.git("branch", "--list", "pmo/*") == ""


def test_committed_contracts_come_from_head_and_last_sets_how_far_back(repo):
    history(repo)
    repo.commit(CONTRACTS)

    document = repo.ask("backtest", "--last", "2").document

    assert document["rules_from"] == "HEAD"
    assert [each["status"] for each in document["landings"]] == ["ESCALADE", "NON_CONFORME"]


def test_every_change_can_be_taken_as_an_agents(vault):
    vault.commit({"README.md": "# more\n"})

    assert vault.ask("backtest", "--agent", "cloud").document["stopped_by"] == {"PERIMETER": 1}


def test_bad_usage_is_refused(repo):
    repo.crewgate("backtest").assert_refused("no commits yet")
    history(repo)
    repo.crewgate("backtest", "--last", "0").assert_refused("--last")
    repo.write({"contracts/bad.yaml": "code_contract: {modul: x}\n"})
    repo.crewgate("backtest").assert_refused("contracts/bad.yaml:1", "did you mean 'module'?")


@pytest.mark.parametrize("is_partial_clone", [False, True])
def test_a_missing_blob_costs_one_landing(vault, is_partial_clone):
    vault.commit(OPENS_A_FILE)
    vault.commit({"src/storage/lost.py": "LOST = 1\n"})
    blob = vault.git("rev-parse", "HEAD:src/storage/lost.py")
    vault.commit({"README.md": "# more\n"})
    (vault.folder / ".git/objects" / blob[:2] / blob[2:]).unlink()
    if is_partial_clone:
        vault.git("remote", "add", "origin", str(vault.folder / "gone"))
        vault.git("config", "remote.origin.promisor", "true")

    landings = vault.ask("backtest").document["landings"]

    assert [each.get("status") for each in landings] == ["GO", None, "NON_CONFORME"]
    assert blob in landings[1]["problem"]
    assert "1 of 2 landings" in vault.crewgate("backtest").out
