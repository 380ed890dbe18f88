"""The audit report on what a forge merged, on the GitHub double and on a real Gitea."""

import pytest

from support.ledgers import REVIEWED
from support.quick_repos import QuickRepo

pytestmark = pytest.mark.real


def report_of(site):
    """In a clone that has only main and the ledger, by pull request."""
    site.fetch()
    site.git("switch", "-qC", "main", "origin/main")
    site.git("branch", "-f", "pmo/verdicts", "origin/pmo/verdicts", check=False)
    clone = QuickRepo(site.folder / "auditor")
    clone.git("remote", "add", "origin", str(site.repo.folder))
    for branch in filter(site.branches().__contains__, ("main", "pmo/verdicts")):
        clone.git("fetch", "-q", "origin", branch)
    clone.git("reset", "-q", "--hard", "origin/main")
    changes = clone.ask("report", "--since", "2000-01-01").document["changes"]
    return {row["pull_request"]: row for row in changes if row["pull_request"]}


def test_it_has_the_forges_word_on_when_and_by_whom(site):
    site.govern(REVIEWED)
    pulls = {"merge": site.propose({"src/api/limits.py": "LIMIT = 3\n"}, agent="cloud")}
    assert pulls["merge"].merge()
    early = site.propose({"src/vault/keys.py": "SIZE = 8\n"})
    copy = "rebase" if site.bot == "pmo" else "squash"  # the double cannot rebase
    pulls[copy] = site.propose({"src/api/more.py": "MORE = 1\n"}, agent="cloud")
    assert early.merge("squash")
    assert pulls[copy].merge(copy)
    early.say("maintainer", "/pmo approve After the fact")

    rows = report_of(site)

    for how, pull in pulls.items():
        row = rows[pull.number]
        assert (row["outcome"], row["how"], row["agents"]) == ("as judged", how, ["cloud"])
        assert (row["landed_by"], row["is_date_exact"], row["holds"]) == ("author", True, True)
    late = rows[early.number]
    assert (late["outcome"], late["decisions"]) == ("against its verdict", [])
    assert [event["kind"] for event in late["since"]] == ["approve", "verdict"]


def test_a_ledger_on_main_is_no_change_of_its_own(forge):
    pull = forge.govern(verdicts_branch="main").propose({"src/api/limits.py": "LIMIT = 3\n"})
    assert pull.merge("squash")

    assert report_of(forge)[pull.number]["outcome"] == "as judged"
