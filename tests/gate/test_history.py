"""`why`, its statement, `report` and `status` tell one history, and it is the true one."""

import csv
import io
import os

import pytest

from support.random_histories import Team

# Set CREWGATE_SEEDS=100 to look further.
SEEDS = range(int(os.environ.get("CREWGATE_SEEDS", "6")))


def told(row):
    """Of a row of `report`, or a landing of `status`."""
    return {
        "commits": sorted(row["commit_ids"]),
        "outcome": row["outcome"],
        "status": row["status"],
        "reasons": [decision["reason"] for decision in row["decisions"]],
        "since": [event["kind"] for event in row["since"] if event["kind"] != "verdict"],
        "unjudged_commits": row["unjudged_commits"],
        "holds": row["holds"],
    }


@pytest.mark.parametrize("seed", SEEDS)
def test_every_output_tells_the_truth_of_a_random_history(tmp_path, seed):
    team = Team(tmp_path / "vault", seed, changes=10)
    repo, period = team.repo, ("--since", "2000-01-01")
    rows = {row["commit"]: row for row in repo.ask("report", *period).document["changes"]}

    listed = [commit for row in rows.values() for commit in row["commit_ids"]]
    assert sorted(listed) == sorted(repo.git("rev-list", "main").split())
    for landing in team.landings:
        check_report(rows, landing)
    for row in rows.values():
        check_why(repo, row)
    for name in {landing.workflow for landing in team.landings} - {None}:
        [workflow] = repo.ask("status", name).document["workflows"]
        landings = {row["commit"]: row for row in workflow["landings"]}
        assert landings == {key: row for key, row in rows.items() if row["workflow"] == name}
    sheet = csv.DictReader(io.StringIO(repo.crewgate("report", *period, "--format=csv").out[1:]))
    assert [(row["commit"], row["outcome"]) for row in sheet] == [
        (commit, row["outcome"]) for commit, row in rows.items()
    ]


def check_report(rows, landing):
    [row] = [row for row in rows.values() if landing.commits[-1] in row["commit_ids"]]
    if landing.outcome == "unjudged" and row["workflow"]:
        # A verdict that came too late still tells whose commits these were.
        assert (row["outcome"], row["status"], row["holds"]) == ("unjudged", None, False)
        assert [event["kind"] for event in row["since"]] == ["verdict"]
    elif row["outcome"] == "unknown":
        assert landing.may_be_unknown, row["cause"]
        assert not row["holds"]
    else:
        truth = {key: getattr(landing, key) for key in told(row)}
        assert told(row) == truth | {"commits": sorted(landing.commits)}, (landing, row["cause"])
        assert (row["commit"], row["workflow"]) == (landing.commits[-1], landing.workflow)
        assert (row["how"], row["agents"]) == (landing.how, landing.agents), landing


def check_why(repo, row):
    for commit in {row["commit_ids"][0], row["commit"]}:
        predicate = repo.crewgate("why", commit, "--format=in-toto").document["predicate"]
        found = predicate["urn:crewgate:provenance"]
        keys = ("outcome", "cause", "how", "workflow", "record", "agents", "since", "holds", "date")
        assert {key: found.get(key) for key in keys} == {key: row[key] for key in keys}
        assert found["landed_in"] == row["commit"]
        assert [each["reason"] for each in found["decisions"]] == told(row)["reasons"]
        head = found["verdict"]["subject"]["head"] if "verdict" in found else None
        passes = row["holds"] and commit in (row["commit"], head)
        assert predicate["verificationResult"] == ("PASSED" if passes else "FAILED")
