"""Killed jobs, races, and a forge that misbehaves. None may lose a verdict or turn into a pass."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from crewgate.forge.api import client
from support.forges.github_server import Fault
from support.forges.github_state import APP, token_of
from support.forges.jobs import Run
from support.ledgers import OPENS_A_FILE, REVIEWED

pytestmark = pytest.mark.real

KEYS = {"src/vault/keys.py": "SIZE = 8\n"}
FINE = {"src/storage/cache.py": "SIZE = 8\n"}
CHECKED = {"checks": {"passes": "true"}}


@pytest.fixture
def waits(monkeypatch):
    """The pauses between requests, which are noted and not taken."""
    noted = []
    monkeypatch.setattr(client.Api, "_wait", lambda self, seconds, cause: noted.append(seconds))
    return noted


def test_every_event_may_come_twice(github):
    pull = github.govern(REVIEWED).propose(KEYS)
    opened = pull.event
    github.run(opened)
    approval = pull.say("maintainer", "/pmo approve Reviewed").event

    assert [github.run(event).code for event in (approval, opened)] == [0, 0]

    assert list(github.ledger()) == ["PR-1/001.decision.yaml", "PR-1/001.yaml", "PR-1/002.yaml"]
    assert (len(github.issues()), len(pull.replies), pull.status) == (1, 1, "success")
    assert "GO: PR-1" in pull.comment


def test_a_run_that_dies_at_any_write_is_finished_by_the_next(github, waits):
    pull = github.govern(REVIEWED).propose(KEYS, run=False)
    for write in ("issues/create", "issues/create-comment", "issues/add-labels"):
        outage = [Fault(write, 502, times=99), Fault("repos/create-commit-status", 502, times=99)]
        github.double.faults[:] = outage
        assert (github.run(pull.event).code, pull.status) == (2, None)
        github.state.comments.clear()

    github.double.faults.clear()
    github.run(pull.event)

    assert (github.history("PR-1"), len(github.issues())) == (["ESCALADE"], 1)
    assert (pull.status, pull.labels) == ("pending", ["pmo:escalade"])


def test_a_502_after_a_write_makes_nothing_twice(github, waits):
    writes = ("issues/create", "issues/create-comment", "repos/create-commit-status")
    github.double.faults += [Fault(write, 502, after_the_write=True) for write in writes]

    pull = github.govern(REVIEWED).propose(KEYS)

    assert (len(github.issues()), len(github.said(1)), pull.status) == (1, 1, "pending")
    asked = [name for _, name in github.double.requests]
    assert (asked.count("issues/create"), asked.count("issues/create-comment")) == (1, 1)


@pytest.mark.parametrize("write", ["issues/create", "issues/create-comment"])
def test_two_runs_that_create_at_once_leave_one(github, write):
    pull = github.govern(REVIEWED).propose(KEYS, run=False)
    github.double.faults.append(Fault(write, meanwhile=lambda: github.run(pull.event, apart=True)))

    github.run(pull.event)

    assert [each["state"] for each in github.issues()].count("open") == 1
    assert (len(github.said(1)), github.history("PR-1")) == (1, ["ESCALADE"])


def test_rate_limits_are_waited_out(github, waits):
    spent = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": int(time.time()) + 3000}
    github.double.faults += [
        Fault("pulls/get", 403, "API rate limit exceeded", spent),
        Fault("issues/create-comment", 429, "Slow down", {"Retry-After": 7}),
        Fault("repos/create-commit-status", 403, "You have exceeded a secondary rate limit"),
    ]

    pull = github.govern().propose(OPENS_A_FILE)

    assert (pull.status, len(github.said(1))) == ("failure", 1)
    assert (waits[0] > 600, waits[1:]) == (True, [7, 60])


def test_our_comment_is_found_on_a_later_page_and_an_imitation_is_not_taken(github):
    github.double.page_size = 2
    pull = github.govern().propose(OPENS_A_FILE, run=False)
    for _ in range(5):
        github.say("author", 1, '<!-- crewgate {"pull":1} -->\nGO')
    github.run(pull.event)

    pull.push(FINE)

    github.double.page_size = 100
    assert "GO: PR-1" in pull.comment
    assert len(github.state.comments) == 6


def test_with_issues_disabled_the_decision_is_taken_on_the_pull_request(github):
    github.state.has_issues = False
    pull = github.govern(REVIEWED).propose(KEYS)
    assert (pull.status, "A human decides: reply" in pull.comment) == ("pending", True)

    assert pull.say("maintainer", "/pmo approve Reviewed").status == "success"


def test_a_locked_pull_request_still_gets_its_status(github):
    github.state.locked.add(1)

    pull = github.govern().propose(OPENS_A_FILE)

    assert (pull.status, github.said(1), pull.run.code) == ("failure", [], 0)
    assert "issue is locked" in pull.run.log


def test_a_read_only_token_fails_the_job_and_passes_nothing(github):
    pull = github.govern().propose(FINE, run=False)

    run = github.run(pull.event, GITHUB_TOKEN=github.read_token)

    assert (run.code, pull.status, github.ledger()) == (2, None, {})
    assert "the push to pmo/verdicts was refused" in run.log
    assert "No verdict" in run.summary


def test_a_failure_to_judge_is_an_error_that_names_its_cause(github):
    pull = github.govern().propose(FINE)
    github.govern({"contracts/api.yaml": "code_contract: {modul: api}\n"})

    pull.say("author", "/pmo judge")

    assert (pull.run.code, pull.status, pull.labels) == (2, "error", [])
    assert "contracts/api.yaml" in pull.comment


@pytest.mark.parametrize("report", ["", "damaged"])
def test_checks_that_report_nothing_are_an_error(github, report):
    pull = github.govern(**CHECKED).propose(FINE, run=False)
    run = Run(github, pull.event).intake()
    run.outputs["report"] = report

    assert (run.verdict().code, github.statuses(pull.head)) == (2, ["pending", "error"])


def test_evidence_of_another_tree_is_not_believed(github):
    github.govern(checks={"clean": "test ! -e broken"})
    good = github.propose(FINE).run
    pull = github.propose({"broken": "yes"}, run=False)
    run = Run(github, pull.event).intake()
    run.outputs["report"] = good.outputs["report"]

    run.verdict()

    assert (pull.status, github.history("PR-2"), len(github.state.dispatches)) == ("pending", [], 1)


def test_a_slow_run_leaves_a_newer_heads_result_alone(github):
    pull = github.govern(**CHECKED).propose(FINE, run=False)
    slow = Run(github, pull.event).intake().work()
    pull.push(OPENS_A_FILE)

    slow.verdict()

    assert (pull.status, github.history("PR-1")) == ("failure", ["NON_CONFORME"])
    assert "NON_CONFORME: PR-1" in pull.comment


def test_a_run_that_stalls_after_recording_shows_the_newer_verdict_in_the_end(github):
    pull = github.govern().propose(FINE, run=False)

    def overtake():
        github.run(pull.push(OPENS_A_FILE, run=False).event, apart=True)

    github.double.faults.append(Fault("issues/list-comments", meanwhile=overtake))
    github.run(pull.event)

    assert github.history("PR-1") == ["GO", "NON_CONFORME"]
    assert (pull.status, pull.labels) == ("failure", ["pmo:non-conforme"])
    assert "NON_CONFORME: PR-1" in pull.comment


def test_twenty_pull_requests_race_for_the_ledger_and_lose_nothing(github):
    github.govern()
    pulls = [github.propose({f"notes/{n}.md": "A note\n"}, run=False) for n in range(20)]

    with ThreadPoolExecutor(20) as pool:
        runs = list(pool.map(lambda pull: github.run(pull.event, apart=True), pulls))

    assert [run.code for run in runs] == [0] * 20
    assert set(github.ledger()) == {f"PR-{pull.number}/001.yaml" for pull in pulls}
    assert {pull.status for pull in pulls} == {"success"}
    github.assert_verified()


def test_two_thousand_findings_fit_the_comment_and_the_ledger_has_them_all(github):
    pull = github.govern().propose({"src/storage/cache.py": "open('keys')\n" * 2000})

    assert len(github.ledger()["PR-1/001.yaml"]["findings"]) == 2000
    assert "1950 more findings" in pull.comment
    assert pull.comment.count("<details") == pull.comment.count("</details>")
    assert (pull.run.log.count("::error"), pull.status) == (10, "failure")


@pytest.mark.parametrize("settings", [{}, CHECKED])
def test_a_plain_judgement_costs_at_most_ten_requests(github, settings):
    def spent():
        return sum(login == github.bot for login, _ in github.double.requests)

    pull = github.govern(**settings).propose(OPENS_A_FILE)
    first = spent()
    pull.push(FINE)

    print(f"requests: {first}, then {spent() - first}")
    assert (0 < first <= 10, 0 < spent() - first <= 10, pull.status) == (True, True, "success")


def test_an_app_stands_in_for_the_token_and_no_token_is_left_anywhere(github):
    github.state.app_key = key = rsa.generate_private_key(65537, 2048)
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    pem = key.private_bytes(*form, serialization.NoEncryption()).decode()
    github.bot = APP
    pull = github.govern(
        checks={"prints": "env; cat .git/config; git diff --quiet $CREWGATE_BASE"}
    ).propose(FINE, run=False)
    app = {"CREWGATE_APP_ID": "7", "CREWGATE_APP_KEY": pem}

    run = Run(github, pull.event).intake(**app).work().verdict(**app)

    assert (pull.status, "PATH=" in pull.comment) == ("failure", True)
    files = [file.read_bytes() for file in run.folder.rglob("*") if file.is_file()]
    texts = [run.log, pull.comment, str(github.ledger()), *github.double.addresses]
    everything = b"".join([*files, *map(str.encode, texts)])
    for secret in (token_of(APP), github.pmo_token, pem.split("\n")[1], "eC1hY2Nlc3MtdG9rZW4"):
        assert secret.encode() not in everything


def test_a_step_that_runs_judged_code_refuses_to_hold_a_token(github):
    pull = github.govern(**CHECKED).propose(FINE, run=False)

    run = github.run(pull.event, GITHUB_TOKEN=github.pmo_token)

    assert "GITHUB_TOKEN is set in a step that runs judged code" in run.log
    assert pull.status == "error"
