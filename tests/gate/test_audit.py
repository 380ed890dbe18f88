"""`crewgate report`."""

import csv
import io

import pytest

from support.keys import make_key, policy_with
from support.ledgers import LANDINGS, OPENS_A_FILE, REVIEWED
from support.repos import VAULT, Repo
from vscode.rig.history import MARKUP, approve, day, days_ago, merge, propose, two_months
from vscode.rig.ledgers import run_crew

LIMITS = {"src/api/limits.py": "LIMIT = 3\n"}


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    return two_months(tmp_path_factory.mktemp("audit") / "vault")


@pytest.fixture
def vault(repo):
    with days_ago(100):
        repo.commit(VAULT | REVIEWED)
    return repo


def report(repo, *flags):
    return repo.ask("report", "--since", day(60), *flags).document


def outcomes(repo, *flags):
    return [(row["outcome"], row["workflow"]) for row in report(repo, *flags)["changes"]]


def test_what_landed_unjudged_or_against_its_verdict_comes_first(team):
    rows = report(team)["changes"]

    assert [(row["outcome"], row["workflow"], row["status"], row["agents"]) for row in rows] == [
        ("against its verdict", "US-2", "NON_CONFORME", ["backend"]),
        ("unjudged", None, None, []),
        ("as judged", "US-4", "GO", []),
        ("as judged", "US-3", "GO", ["backend"]),
        ("as judged", "US-1", "GO", ["cloud"]),
    ]
    assert rows[1]["people"] == ["Maintainer <maintainer@example.com>"]
    assert rows[4]["rests_on"].endswith("nothing was proved")
    [decision] = rows[3]["decisions"]
    [covered] = decision["covers"]
    assert decision["reason"] == "Until the old store is migrated"
    assert decision["signature"] == "not signed"
    assert (covered["path"], covered["request"]) == (
        "src/storage/legacy.py",
        "The old store is a file",
    )


def test_the_period_includes_both_its_days(team):
    assert outcomes(team, "--since", day(44), "--until", day(44)) == [
        ("against its verdict", "US-2")
    ]
    assert outcomes(team, "--since", day(43), "--until", day(38)) == []


def test_the_figures(team):
    figures = report(team)["figures"]

    assert sum(sum(week["verdicts"].values()) for week in figures["verdicts_by_week"]) == 9
    assert figures["stops_by_rule"] == {"storage/FORB-01": 2, "vault/INV-01": 2, "POLICY": 1}
    assert figures["stops_by_agent"] == {"backend": 2, "(no agent)": 2}
    assert list(figures["time_to_decision"]["decisions"].values()) == [0, 1, 1, 0]
    assert figures["time_to_decision"]["median_seconds"] == (5 + 48) / 2 * 3600


def test_a_runs_cost_counts_once_though_each_verdict_repeats_it(vault):
    run_crew(Repo(vault.folder))
    last = vault.ask("status", "US-12").document["workflows"][0]["history"][-1]["verdict"]

    costs = report(vault)["figures"]["cost_by_agent"]

    assert sorted(costs, key=lambda each: each["agent"]) == last["dossier"]["costs"]
    assert "backend (2 calls" in vault.crewgate("report", "--since", day(1)).out


def test_text_stays_text_in_a_spreadsheet(team):
    text = team.crewgate("report", "--since", day(60), "--format", "csv").out

    rows = list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))

    assert rows[1]["title"] == f"'=1+1 {MARKUP}"
    assert rows[2]["decision_reason"] == f"'@sum(A1);'=2+2 {MARKUP}"
    assert rows[2]["decision_covers"] == "vault/INV-01 (src/vault/sizes.py)"
    assert rows[3]["decision_covers"] == "storage/FORB-01 in src/storage/legacy.py"


@pytest.mark.parametrize("how", LANDINGS)
def test_a_change_is_one_row_however_it_landed(vault, how):
    with days_ago(3):
        vault.change(LIMITS, "cloud")
        vault.change({"src/api/more.py": "MORE = 1\n"}, "cloud")
        vault.judge("--record")
    landed = LANDINGS[how](vault)

    [row] = [each for each in report(vault)["changes"] if each["workflow"]]

    assert (row["outcome"], row["how"], row["commit"]) == ("as judged", how, landed)
    assert (row["agents"], row["people"]) == (["cloud"], [])
    assert len(outcomes(vault)) == (1 if how == "fast-forward" else 2)  # main had moved, unjudged


def test_a_commit_added_after_the_verdict_is_not_covered(vault):
    propose(vault, "US-1", LIMITS)
    vault.git("switch", "-q", "us-1")
    vault.commit(OPENS_A_FILE)
    vault.git("switch", "-q", "main")
    merge(vault, "US-1", "Land")

    assert outcomes(vault) == [("partly judged", "US-1")]


def test_an_approval_after_the_merge_does_not_excuse_it(vault):
    with days_ago(3):
        propose(vault, "US-1", {"src/vault/keys.py": "SIZE = 8\n"})
        merge(vault, "US-1", "Land")
    approve(vault, "US-1", "Too late")

    [row] = report(vault)["changes"]

    assert (row["outcome"], row["status"]) == ("against its verdict", "ESCALADE")
    assert (row["later_status"], row["decisions"]) == ("GO", [])


def test_landing_after_a_waivers_last_day_is_against_the_verdict(vault):
    until = day(8)
    with days_ago(9):
        propose(vault, "US-1", {"src/vault/keys.py": "SIZE = 8\n"})
        approve(vault, "US-1", "For a day", "--until", until)
    merge(vault, "US-1", "Land")

    assert outcomes(vault) == [("against its verdict", "US-1")]
    page = vault.crewgate("report", "--since", day(60)).out
    assert f"The waiver of vault/INV-01 ended on <time>{until}</time>, before it landed" in page


def test_a_commit_with_an_old_date_is_still_listed(vault):
    vault.commit(LIMITS)
    with days_ago(90):
        vault.commit(OPENS_A_FILE, message="Old\n\nCo-authored-by: Claude <noreply@anthropic.com>")

    assert [bool(row["agents"]) for row in report(vault)["changes"]] == [True, False]


@pytest.mark.parametrize(
    ("has_key", "outcome", "signature"),
    [
        (True, "as judged", "signed by pmo"),
        (False, "signature missing", "not signed, though the policy requires it"),
    ],
)
def test_it_says_who_signed_a_decision(vault, tmp_path, has_key, outcome, signature, monkeypatch):
    # As a release that did not look at signatures judged it.
    monkeypatch.setattr("crewgate.gate.decisions.require_signer", lambda *_: None)
    monkeypatch.setattr("crewgate.gate.signatures.untrusted", lambda *where: ())
    key = make_key(tmp_path, "pmo")
    with days_ago(90):
        vault.commit(policy_with(key))
    vault.git("config", "crewgate.signingKey", str(key))
    propose(vault, "US-1", {"src/vault/keys.py": "SIZE = 8\n"})
    vault.git("config", "crewgate.signingKey", str(key) if has_key else "")
    approve(vault, "US-1", "Agreed")
    vault.git("config", "crewgate.signingKey", str(key))
    vault.crewgate("judge", "--head", "us-1", "--workflow", "US-1", "--record")
    merge(vault, "US-1", "Land")

    [row] = report(vault)["changes"]

    assert (row["outcome"], row["signature"]) == (outcome, "signed by pmo")
    assert row["decisions"][0]["signature"] == signature


def test_an_edited_verdict_counts_for_nothing(vault):
    propose(vault, "US-1", OPENS_A_FILE)
    merge(vault, "US-1", "Land")
    vault.git("switch", "-q", "pmo/verdicts")
    path = "verdicts/US-1/001.yaml"
    vault.commit({path: (vault.folder / path).read_text().replace("NON_CONFORME", "GO")})
    vault.git("switch", "-q", "main")

    assert outcomes(vault) == [("unjudged", None)]
    assert [each["path"] for each in report(vault)["problems"]] == [f"pmo/verdicts:{path}"]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (("--since", "last week"), "--since takes a day such as"),
        (("--since", "2020-02-02", "--until", "2020-02-01"), "after the period's last day"),
        (("--since", "2020-02-02", "--branch", "nowhere"), "nowhere"),
    ],
)
def test_bad_input_is_named(team, flags, words):
    team.crewgate("report", *flags).assert_refused(words)
