"""`doctor --fix` and `doctor --rehearse`, on the double and on Gitea."""

import os
import sys
import time
from contextlib import redirect_stdout
from types import SimpleNamespace
from unittest import mock

import pytest

from crewgate.forge import doctor as forge_doctor
from crewgate.forge.workflows import draft_workflows
from support.forges.sites import CONTEXT, PullRequest
from support.keys import make_key, policy_with
from support.ledgers import OPENS_A_FILE
from support.quick_repos import QuickRepo

OTHER_CI = {".gitea/workflows/ci.yml": "on: push\n"}


def doctor(site, *flags, role="maintainer"):
    """The result, and each check's state and detail."""
    laptop = QuickRepo(site.repo.folder)
    with mock.patch.dict(os.environ, site.variables | {"GITHUB_TOKEN": site.token(role)}):
        result = laptop.ask("doctor", *flags)
    return result, {c["check"]: f"{c['state']}: {c['detail']}" for c in result.document["checks"]}


def meanwhile(monkeypatch, act):
    """`act` takes the place of the rehearsal's wait."""

    def sleep(_):
        with redirect_stdout(sys.__stdout__):  # a job's log is not the doctor's output
            act()

    clock = SimpleNamespace(monotonic=time.monotonic, sleep=sleep)
    monkeypatch.setattr(forge_doctor, "time", clock)


def rehearsed(site):
    [pull] = site.get("/pulls?state=all")
    return PullRequest(site, pull["number"], pull["head"]["ref"])


def assert_nothing_is_left(site):
    assert [pull["state"] for pull in site.get("/pulls?state=all")] == ["closed"]
    assert set(site.branches()) <= {"main", "pmo/verdicts"}
    assert site.git("status", "--short", "--branch") == "## main"


def test_fix_shows_its_plan_then_protects_and_a_rehearsal_gets_its_verdict(site, monkeypatch):
    site.govern(draft_workflows("."))

    asked, checks = doctor(site, "--fix")
    assert (asked.code, checks["protection"][:7], checks["ledger"][:7]) == (2, "warning", "warning")
    assert f"require the status {CONTEXT} on main" in asked.err
    assert "protect pmo/verdicts" in asked.err
    assert "administrator" in doctor(site, "--fix", "--yes", role="author")[1]["fix"]

    meanwhile(monkeypatch, lambda: rehearsed(site).happened("opened"))
    done, checks = doctor(site, "--fix", "--yes", "--rehearse")

    assert (done.code, {text.split(":")[0] for text in checks.values()}) == (0, {"ok"})
    assert "GO" in checks["rehearsal"]
    assert_nothing_is_left(site)
    assert rehearsed(site).happened("closed").run.code == 0
    assert "fix" not in doctor(site, "--fix")[1]


def test_on_gitea_the_fix_keeps_the_old_rule_and_really_blocks(gitea):
    gitea.govern(draft_workflows("."))
    rule = {"rule_name": "main", "enable_status_check": True, "status_check_contexts": ["ci"]}
    rule |= {"enable_push": True, "block_on_rejected_reviews": True}
    gitea.call("maintainer", "POST", "/branch_protections", rule)

    assert doctor(gitea, "--fix", "--yes")[0].code == 0

    now = gitea.get("/branch_protections/main")
    assert {key: now[key] for key in rule} == rule | {"status_check_contexts": ["ci", CONTEXT]}
    pull = gitea.propose(OPENS_A_FILE)
    gitea.call(
        "maintainer", "POST", f"/statuses/{pull.head}", {"context": "ci", "state": "success"}
    )
    assert (pull.status, pull.merge()) == ("failure", False)
    ledger = gitea.branches()["pmo/verdicts"]
    for refspec in ("+main:pmo/verdicts", ":pmo/verdicts"):
        gitea.git("push", "-q", "origin", refspec, check=False)
    assert gitea.branches()["pmo/verdicts"] == ledger


def test_init_and_doctor_know_that_gitea_prefers_its_own_folder(gitea):
    gitea.govern(draft_workflows(".") | OTHER_CI)

    result, checks = doctor(gitea, "--fix", "--yes")
    assert (result.code, checks["workflow"][:22]) == (2, "problem: Gitea ignores")
    assert checks["protection"].startswith("warning")  # it would have stopped every merge

    gitea.repo.crewgate("init", "--source", ".")
    gitea.govern()
    assert doctor(gitea, "--fix")[1]["workflow"] == "ok: .gitea/workflows/crewgate.yml is on main"


def test_a_free_private_repository_is_told_what_it_lacks(github):
    github.govern(draft_workflows(".")).state.has_rulesets = False

    result, checks = doctor(github, "--fix", "--yes")

    assert (result.code, checks["protection"][:20]) == (0, "warning: GitHub Free")


def test_a_public_repository_is_told_of_an_old_workflow_and_of_signed_commits(github):
    github.govern({".github/workflows/crewgate.yml": "on: pull_request_target\n"})
    branches = {"ref_name": {"include": ["refs/heads/main"]}}
    rules = [{"type": "required_signatures"}]
    github.state.rulesets.append({"name": "Signed", "conditions": branches, "rules": rules})
    assert doctor(github)[1]["workflow"].startswith("ok")
    github.state.private = False

    checks = doctor(github)[1]

    assert "blocks `pull_request_target`" in checks["workflow"]
    assert "a crew's are not" in checks["signatures"]


@pytest.mark.parametrize(
    ("state", "text", "told"),
    [
        ("error", "No verdict: the token only reads", "problem: "),
        ("pending", "ESCALADE: a human must decide", "ok: "),
        ("success", "Observing only. GO: fine", "ok: "),
    ],
)
def test_a_rehearsal_waits_past_the_checks_for_any_verdict(github, monkeypatch, state, text, told):
    statuses = iter([("pending", "The checks are running"), (state, text)])

    def report():
        fields = dict(zip(("state", "description"), next(statuses), strict=True))
        path = f"/statuses/{rehearsed(github).head}"
        github.call("maintainer", "POST", path, fields | {"context": CONTEXT})

    meanwhile(monkeypatch, report)
    found = doctor(github.govern(), "--rehearse")[1]["rehearsal"]

    assert (found.startswith(told), found.endswith(text)) == (True, True)


def test_a_rehearsal_that_nothing_answers_says_where_to_look_and_cleans_up(github):
    result, checks = doctor(github.govern(), "--rehearse", "--wait", "0")

    assert (result.code, "Actions is off or blocked" in checks["rehearsal"]) == (2, True)
    assert_nothing_is_left(github)


def test_doctor_tries_the_signing_key(github, tmp_path):
    key = make_key(tmp_path, "pmo")
    github.govern().git("config", "crewgate.signingKey", str(key))
    assert "is not listed" in doctor(github)[1]["signing"]

    github.govern(policy_with(key))

    assert doctor(github)[1]["signing"] == "ok: this clone signs its records as pmo"
