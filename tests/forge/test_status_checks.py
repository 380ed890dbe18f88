"""On a forge, evidence is of the merged tree, and the project's own CI can give it."""

from types import SimpleNamespace

import pytest

from crewgate.forge.write import recording
from support.crews import CACHE, PYTHON, STORY, crew
from support.forges.jobs import Run
from support.forges.sites import CONTEXT
from support.ledgers import OPENS_A_FILE

pytestmark = pytest.mark.real

FINE = {"src/storage/cache.py": "SIZE = 8\n"}
BY_CI = {"checks": {"suite": {"status": "ci/test"}}, "timeout": 60}
APART = {"checks": {"apart": "! test -e clash -a -e src/storage/cache.py"}}


@pytest.fixture(autouse=True)
def meanwhile(monkeypatch):
    """What happens during each pause for CI. The pauses are not taken."""
    steps = []
    clock = SimpleNamespace(sleep=lambda _: steps and steps.pop(0)())
    monkeypatch.setattr(recording, "time", clock)
    return steps


def report(site, commit, state):
    fields = {"context": "ci/test", "state": state, "description": "From CI"}
    site.call("maintainer", "POST", f"/statuses/{commit}", fields)


def test_a_pull_request_is_checked_as_merged_into_the_bases_tip(github):
    pull = github.govern(**APART).propose(FINE, run=False)
    github.govern({"clash": "yes\n"}, **APART)

    github.run(pull.event)

    assert (pull.status, "the check apart failed" in pull.comment) == ("failure", True)
    github.assert_verified()


def test_the_checks_job_passes_on_the_proof(github):
    test = "import unittest\nclass Old(unittest.TestCase):\n    def test_old(self): pass\n"
    proof = {"check": "unit", "people": "reserve"}
    github.govern({"test_old.py": test}, checks={"unit": f"{PYTHON} -m unittest"}, proof=proof)

    pull = github.propose(FINE)

    assert (pull.status, "no test runs this changed line" in pull.comment) == ("success", True)
    github.assert_verified()


def test_the_checks_job_runs_an_agents_edited_tests_as_they_were(github):
    base = {"rate.txt": "3\n", "tests/rate.txt": "2\n"}
    github.govern(base, checks={"unit": "cmp rate.txt tests/rate.txt"}, agents={"helper": {}})

    pull = github.propose({"tests/rate.txt": "3\n"}, agent="helper")

    assert "fails both before and after the change" in pull.comment
    github.assert_verified()


def test_a_base_that_moves_between_the_jobs_gives_no_go(github):
    pull = github.govern(**APART).propose(FINE, run=False)
    run = Run(github, pull.event).intake().work()
    github.govern({"clash": "yes\n"}, **APART)

    run.verdict()

    assert "success" not in github.statuses(pull.head)
    assert "The base moved" in run.log
    assert pull.say("author", "/pmo judge").status == "failure"


def rerun(github):
    """The event that the last run asked for."""
    asked = github.state.dispatches.pop()
    facts = {"client_payload": asked["client_payload"]}
    return github.event("repository_dispatch", asked["event_type"], **facts)


def test_the_workflow_starts_itself_again_but_not_for_ever(github):
    pull = github.govern(**APART).propose(FINE, run=False)

    def overtaken(event):
        run = Run(github, event).intake().work()
        github.govern({"notes.md": str(run.folder)}, **APART)
        run.verdict()
        return pull.status

    assert overtaken(pull.event) == "pending"
    again = rerun(github)
    assert overtaken(again | {"client_payload": {"pull": 1, "count": 3}}) == "error"
    assert github.state.dispatches == []

    github.run(again)
    assert (pull.status, github.history("PR-1")) == ("success", ["GO"])


def test_a_crews_work_is_checked_again_if_the_base_moved_meanwhile(github):
    github.govern({"crews/team.yaml": crew(build="backend")}, **APART)
    github.ollama.script("backend", CACHE)
    pull = github.propose({STORY: "# Cache the keys\n"}, run=False)
    start, run = pull.head, Run(github, pull.event).intake().work()
    github.govern({"notes.md": "More\n"}, **APART)

    run.verdict()
    assert (pull.head, pull.status, "redone" in pull.comment) == (start, "pending", False)

    github.run(rerun(github))
    assert (pull.head != start, pull.status) == (True, "success")
    github.assert_verified()


def test_recorded_evidence_is_not_reused_once_the_base_has_moved(github):
    pull = github.govern(**APART).propose(FINE)
    assert pull.status == "success"
    github.govern({"clash": "yes\n"}, **APART)

    assert pull.happened("reopened").status == "failure"


def test_a_status_is_waited_for_and_nothing_runs_twice(site, meanwhile):
    pull = site.govern(**BY_CI).propose(FINE, run=False)
    meanwhile += [lambda state=s: report(site, pull.head, state) for s in ("pending", "success")]

    run = site.run(pull.event)

    assert ("ticket" in run.outputs, site.statuses(pull.head)) == (False, ["pending", "success"])
    assert site.history("PR-1") == ["GO"]
    [read] = site.ledger()["PR-1/001.yaml"]["dossier"]["statuses"]
    assert (read["commit"], read["state"]) == (pull.head, "success")

    report(site, pull.head, "failure")
    assert pull.say("author", "/pmo judge").status == "failure"
    site.assert_verified()


def test_pending_is_not_go_and_cannot_be_waived(github):
    pull = github.govern(**BY_CI).propose(FINE, run=False)
    report(github, pull.head, "success")
    pull.push({"src/storage/more.py": "SIZE = 9\n"})
    assert (pull.status, "is missing on" in pull.comment) == ("pending", True)

    report(github, pull.head, "pending")
    pull.say("author", "/pmo exception CHECK It is slow").say("maintainer", "/pmo approve Fine")
    assert (pull.status, set(github.history("PR-1"))) == ("pending", {"NON_CONFORME"})

    report(github, pull.head, "success")
    assert pull.say("author", "/pmo judge").status == "success"


@pytest.mark.parametrize(
    ("conclusions", "state"),
    [
        (["success", "success"], "success"),
        (["success", None], "pending"),
        (["success", "failure", None], "failure"),
        (["skipped"], "failure"),
    ],
)
def test_githubs_check_runs_count_beside_commands(github, conclusions, state):
    checks = BY_CI["checks"] | APART["checks"]
    pull = github.govern(checks=checks, timeout=60).propose(FINE, run=False)
    where = {"name": "ci/test", "head_sha": pull.head}
    github.state.check_runs += [where | {"conclusion": each} for each in conclusions]

    github.run(pull.event)

    assert pull.status == state


def test_work_that_must_be_redone_does_not_wait(github):
    pull = github.govern(**BY_CI).propose(OPENS_A_FILE)

    assert github.statuses(pull.head) == ["failure"]


@pytest.mark.parametrize(("year", "status"), [(2001, "GO"), (2090, "RESERVE")])
def test_a_result_from_before_the_base_moved_is_no_go(github, monkeypatch, year, status):
    pull = github.govern(**BY_CI).propose(FINE, run=False)
    report(github, pull.head, "success")
    with monkeypatch.context() as patch:
        patch.setenv("GIT_COMMITTER_DATE", f"{year}-01-01T00:00:00Z")
        github.govern({"notes.md": "More\n"}, **BY_CI)

    github.run(pull.event)

    assert github.history("PR-1") == [status]


def test_a_crews_work_joins_the_pull_request_and_waits_for_ci(github):
    github.govern({"crews/team.yaml": crew(build="backend")}, **BY_CI)
    github.ollama.script("backend", CACHE)
    pull = github.propose({STORY: "# Cache the keys\n"}, run=False)
    report(github, start := pull.head, "success")

    github.run(pull.event)
    assert (pull.head != start, pull.status) == (True, "pending")

    report(github, pull.head, "success")
    assert pull.say("author", "/pmo judge").status == "success"


def test_a_merge_queue_needs_the_status_on_its_own_commit(github):
    pull = github.govern(**BY_CI).propose(FINE, run=False)
    report(github, pull.head, "success")
    base = github.branches()["main"]
    head = github.state.merged(base, pull.head, "squash")
    github.state.git("update-ref", ref := f"refs/heads/gh-readonly-queue/main/pr-1-{base}", head)
    group = {"head_sha": head, "head_ref": ref, "base_sha": base, "base_ref": "refs/heads/main"}
    event = github.event("merge_group", "checks_requested", merge_group=group)

    github.run(event)
    report(github, head, "success")
    github.run(event)

    assert github.statuses(head, CONTEXT) == ["pending", "failure", "success"]
