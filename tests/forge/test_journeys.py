"""What a team does from day to day, on the GitHub double and on a real Gitea."""

import os

import pytest

from support.crews import CACHE, LIMITS, PYTHON, STORY, crew
from support.forges.jobs import Run
from support.forges.sites import PullRequest
from support.ledgers import OPENS_A_FILE, REVIEWED
from support.scripted_ollama import file_reply

pytestmark = pytest.mark.real

A_STORY = {STORY: "# Cache the keys\n\nKeep recent keys in memory.\n"}
TEAM = {"crews/team.yaml": crew(build="backend", expose="cloud")}
SOLO = {"crews/team.yaml": crew(build="backend")}
KEYS = {"src/vault/keys.py": "SIZE = 8\n"}
BAD_CACHE = file_reply("src/storage/cache.py", "open('keys')")


def test_a_story_is_delivered_reworked_merged_and_closed(site):
    checks = {
        "compiles": f"{PYTHON} -m compileall -q src",
        "caches": "test -e src/storage/cache.py",
    }
    site.govern(TEAM, checks=checks).protect()
    site.ollama.script("backend", BAD_CACHE, CACHE + "ASSUMPTION: eight keys are enough\n")
    site.ollama.script("cloud", LIMITS)

    pull = site.propose(A_STORY)

    assert pull.run.outputs["tasks"] == '["build", "expose"]'
    assert site.history("US-12") == ["NON_CONFORME", "GO"]
    branches = site.branches()
    assert {"agent/US-12/backend", "agent/US-12/cloud"} < set(branches)
    assert branches[pull.branch] == branches["synthesis/US-12"]
    copied = site.git("show", "--name-only", "--format=", branches[pull.branch]).split()
    assert copied == ["verdicts/US-12/001.yaml", "verdicts/US-12/002.yaml"]
    for words in ("GO: US-12", "eight keys are enough", "compiles passed", "Earlier rounds"):
        assert words in pull.comment
    assert (pull.status, pull.labels) == ("success", ["pmo:go"])

    asked = len(site.ollama.requests)
    pull.push({"README.md": "# The vault\n"})
    assert (pull.status, len(site.ollama.requests)) == ("success", asked)

    assert pull.merge("squash")
    closure = site.ledger()["US-12/004.yaml"]
    assert (closure["gate"], closure["pmo_verdict"]["status"]) == ("CLOSURE", "GO")
    site.git("switch", "-qC", "main", "origin/main")
    why = site.repo.crewgate("why", "main", "--format", "json").document
    assert (why["state"], why["verdict"]["subject"]["pull_request"]) == ("judged", pull.number)
    site.assert_verified()


def test_a_label_makes_the_description_the_story_and_run_tries_again(site):
    site.govern(SOLO, max_rework=0)
    site.ollama.script("backend", "QUESTION: how many keys?", CACHE)
    pull = site.propose({"README.md": "# The vault\n"}, body="Cache the keys.")
    assert site.ollama.requests == []

    pull.label("crew:team")
    assert "Cache the keys." in site.ollama.requests[0].prompt
    assert "how many keys?" in site.issues()[0]["body"]

    pull.say("maintainer", "/pmo reject Eight.")
    assert (pull.status, len(site.ollama.requests)) == ("success", 2)
    pull.say("author", "/pmo run Keep it small.")
    assert "Eight." in site.ollama.requests[-1].prompt
    assert "Keep it small." in site.ollama.requests[-1].prompt
    assert pull.status == "success"
    site.assert_verified()


def test_a_push_during_the_crews_work_is_never_overwritten(site):
    site.govern(SOLO).ollama.script("backend", CACHE)
    pull = site.propose(A_STORY, run=False)
    slow = Run(site, pull.event).intake().work()
    mine = pull.push(OPENS_A_FILE).head

    slow.verdict()

    assert (pull.head, pull.status) == (mine, "failure")
    assert "NON_CONFORME" in pull.comment
    assert "`synthesis/US-12`" in pull.replies[0]
    assert list(site.ledger().values())[-1]["subject"]["head"] == mine
    assert site.git("show", "origin/synthesis/US-12:src/storage/cache.py") == "SIZE = 8"
    assert len(site.ollama.requests) == 1


def test_branch_protection_blocks_a_broken_rule_until_it_is_mended(site):
    site.govern().protect()

    pull = site.propose(OPENS_A_FILE)

    assert (pull.status, pull.labels) == ("failure", ["pmo:non-conforme"])
    assert f"/{pull.head}/src/storage/cache.py#L1)" in pull.comment
    assert "pmo/verdicts/verdicts/PR-1/001.yaml)" in pull.comment
    assert (
        "::error title=NON_CONFORME storage/FORB-01,file=src/storage/cache.py,line=1::"
        in pull.run.log
    )
    assert "Direct filesystem access" in pull.run.summary
    assert not pull.merge()

    pull.push({"src/storage/cache.py": "SIZE = 8\n"})

    assert (pull.status, pull.labels) == ("success", ["pmo:go"])
    assert pull.merge()
    assert [each["gate"] for each in site.ledger().values()][1:] == ["CONFORMITY_CHECK", "CLOSURE"]
    assert "Closed. No rule is broken" in pull.comment
    assert site.issues() == []


def test_an_escalation_is_an_issue_that_only_an_approval_lifts(site):
    site.govern(REVIEWED, approvers=["maintainer"]).protect()
    pull = site.propose(KEYS)
    [issue] = site.issues()
    number = issue["number"]
    assert [each["login"] for each in issue["assignees"]] == ["maintainer"]
    assert "Reviewed by a person" in issue["body"]
    assert "/pmo approve <reason>" in issue["body"]
    assert f"#{number}" in pull.comment

    pull.say("reader", "/pmo approve Looks fine", on=number)
    pull.say("author", "/pmo approve Looks fine", on=number)
    assert ["write permission" in site.said(number)[0], "approvers" in site.said(number)[1]] == [
        True
    ] * 2
    site.call("maintainer", "PATCH", f"/issues/{number}", {"state": "closed"})
    pull.say("author", "/pmo judge")
    assert (pull.status, site.issues()[0]["state"]) == ("pending", "open")
    assert not pull.merge()

    pull.say("maintainer", "/pmo approve until 2099-01-31 Reviewed line by line", on=number)

    ruling = site.ledger()["PR-1/001.decision.yaml"]["pmo_decision"]
    assert (ruling["by"], ruling["reason"]) == ("maintainer", "Reviewed line by line")
    assert ruling["until"] == "2099-01-31"
    assert [each["state"] for each in site.issues()] == ["closed"]
    assert pull.merge()
    assert site.history("PR-1") == ["ESCALADE", "GO", "GO"]
    site.assert_verified()


def test_an_exception_is_asked_for_and_nobody_approves_their_own(site):
    site.govern()
    pull = site.propose(OPENS_A_FILE)

    pull.say("author", "/pmo exception FORB-01 It is only a cache")
    assert pull.status == "pending"
    assert "It is only a cache" in site.issues()[0]["body"]

    pull.say("author", "/pmo approve Trust me")
    assert (pull.status, "your own commits" in pull.replies[-1]) == ("pending", True)

    pull.say("maintainer", "/pmo reject Use KeyProvider")
    assert (pull.status, site.issues()[0]["state"]) == ("failure", "closed")
    assert "**Required action:** Use KeyProvider" in pull.comment


def test_an_abandoned_pull_request_closes_its_escalation(site):
    pull = site.govern(REVIEWED).propose(KEYS)

    pull.edit("closed", state="closed")

    assert ([each["state"] for each in site.issues()], pull.labels) == (["closed"], [])
    site.assert_verified()
    [row] = site.repo.crewgate("status", "--format", "json").document["workflows"]
    assert (row["needs_human"], row["closed"]) == (False, True)

    pull.edit("reopened", state="open")
    assert ([each["state"] for each in site.issues()], pull.status) == (["open"], "pending")


def test_observe_mode_reports_and_blocks_nothing(site):
    site.govern(REVIEWED, mode="observe").protect()

    pull = site.propose(KEYS)

    assert (pull.status, site.issues(), site.history("PR-1")) == ("success", [], ["ESCALADE"])
    assert "observing only" in pull.comment
    assert pull.merge()
    assert site.issues() == []


def test_a_forks_code_runs_on_a_lasting_runner_only_at_a_maintainers_word(site):
    site.govern(SOLO, checks={"passes": "true"}).ollama.script("backend", CACHE)

    pull = site.propose(A_STORY, fork=True)
    assert (pull.status, site.ollama.requests) == ("failure", [])
    assert "`/pmo judge`" in pull.comment
    assert pull.say("reader", "/pmo judge").status == "failure"
    assert "passes passed" in pull.say("maintainer", "/pmo judge").comment

    pull.say("maintainer", "/pmo run")
    assert (pull.status, "cannot push to a fork" in pull.comment) == ("pending", True)
    assert "synthesis/US-12" in site.branches()


def test_a_laptop_run_is_published_and_judged_afresh(site):
    site.govern(SOLO).ollama.script("backend", CACHE)
    site.repo.commit(A_STORY)  # the pull request brings it, and must call no second crew
    laptop = os.environ | site.variables | {"GITHUB_TOKEN": site.token("author")}
    assert site.repo.crewgate("run", "--story", STORY, env=laptop).code == 0

    for _ in range(2):
        result = site.repo.crewgate("publish", "US-12", "--format", "json", env=laptop)
        assert result.document["pull_request"] == 1

    assert set(site.branches()) == {"main", "agent/US-12/backend", "synthesis/US-12"}
    pull = PullRequest(site, 1, "synthesis/US-12").happened("opened")
    assert (pull.status, site.history("US-12"), len(site.ollama.requests)) == ("success", ["GO"], 1)


def test_the_ledger_can_live_on_main(site):
    pull = site.govern(REVIEWED, verdicts_branch="main").propose(KEYS)

    pull.say("maintainer", "/pmo approve Reviewed")
    pull.say("maintainer", "/pmo judge")

    assert pull.merge("rebase" if site.bot == "pmo" else "merge")
    names = ["001.decision.yaml", "001.yaml", "002.yaml", "003.yaml"]
    assert list(site.ledger("main")) == [f"PR-1/{name}" for name in names]
    assert "pmo/verdicts" not in site.branches()
    site.git("switch", "-qC", "main", "origin/main")
    site.assert_verified()


def test_doctor_reads_the_token_and_the_branch_protection(site):
    def diagnosis(token):
        laptop = os.environ | site.variables | {"GITHUB_TOKEN": token}
        checks = site.repo.crewgate("doctor", "--format", "json", env=laptop).document["checks"]
        return {each["check"]: each["state"] for each in checks}

    site.govern()
    assert diagnosis("wrong")["token"] == "problem"
    before = diagnosis(site.token("reader"))
    assert [before[each] for each in ("token", "protection", "ledger")] == ["warning"] * 3
    site.protect()
    after = diagnosis(site.token("author"))
    assert (after["token"], after["protection"]) == ("ok", "ok")
