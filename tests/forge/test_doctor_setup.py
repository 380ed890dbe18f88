"""`doctor --fix` and `doctor --rehearse`, on the double and on Gitea."""

import os
import re
import sys
import time
from contextlib import redirect_stdout
from types import SimpleNamespace
from unittest import mock

import pytest

from crewgate.base.errors import CrewgateError
from crewgate.forge import doctor as forge_doctor
from crewgate.forge.signing import with_settings
from support.forges.sites import CONTEXT, PullRequest, workflow_files
from support.keys import make_key, policy_with, public_line
from support.ledgers import OPENS_A_FILE, REVIEWED
from support.quick_repos import QuickRepo

OTHER_CI = {".gitea/workflows/ci.yml": "on: push\n"}


def doctor(site, *flags, role="maintainer"):
    """The result, and each check's state and detail."""
    laptop = QuickRepo(site.repo.folder)
    laptop.git("config", "user.email", "author@example.com")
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
    pull = max(site.get("/pulls?state=all"), key=lambda pull: pull["number"])
    return PullRequest(site, pull["number"], pull["head"]["ref"])


def assert_nothing_is_left(site):
    assert {pull["state"] for pull in site.get("/pulls?state=all")} == {"closed"}
    assert set(site.branches()) <= {"main", "pmo/verdicts"}
    assert site.git("status", "--short", "--branch") == "## main"


def test_fix_shows_its_plan_then_protects_and_a_rehearsal_gets_its_verdict(site, monkeypatch):
    site.govern(workflow_files(relayed=site.bot != "pmo"))

    asked, checks = doctor(site, "--fix")
    assert (asked.code, checks["protection"][:7], checks["ledger"][:7]) == (2, "warning", "warning")
    assert f"require the status {CONTEXT} on main" in asked.err
    assert "protect pmo/verdicts" in asked.err
    refused = doctor(site, "--fix", "--yes", "--wait", "0", role="author")[0]
    assert "administrator" in refused.out

    meanwhile(monkeypatch, lambda: rehearsed(site).happened("opened"))
    done, checks = doctor(site, "--fix", "--yes")

    assert (done.code, {text.split(":")[0] for text in checks.values()}) == (0, {"ok"})
    assert "GO" in checks["rehearsal"]
    assert_nothing_is_left(site)
    assert rehearsed(site).happened("closed").run.code == 0
    assert "fix" not in doctor(site, "--fix")[1]


def test_on_gitea_the_fix_keeps_the_old_rule_and_really_blocks(gitea, monkeypatch):
    gitea.govern()
    meanwhile(monkeypatch, lambda: rehearsed(gitea).happened("opened"))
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
    gitea.govern(OTHER_CI)

    result, checks = doctor(gitea, "--fix", "--yes")
    assert (result.code, checks["workflow"][:22]) == (2, "problem: Gitea ignores")
    assert checks["protection"].startswith("warning")  # it would have stopped every merge

    gitea.repo.crewgate("init", "--source", ".")
    gitea.govern()
    assert doctor(gitea, "--fix")[1]["workflow"] == "ok: .gitea/workflows/crewgate.yml is on main"


def test_a_free_private_repository_is_told_what_it_lacks(github):
    github.govern(workflow_files()).state.has_rulesets = False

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


def test_the_status_is_not_required_while_no_verdict_comes(github):
    result, checks = doctor(github.govern(workflow_files()), "--fix", "--yes", "--wait", "0")

    assert (result.code, checks["protection"][:7]) == (2, "warning")
    assert checks["fix"].startswith("problem: not done")
    assert_nothing_is_left(github)


def test_a_workflow_that_cannot_install_crewgate_is_a_problem(github):
    github.govern().repo.crewgate("init", "--gate")
    [wheel] = github.repo.folder.glob(".github/workflows/crewgate/*.whl")
    assert doctor(github.govern())[1]["workflow"].startswith("ok")

    wheel.unlink()

    assert doctor(github.govern())[1]["workflow"].startswith("problem")


def test_a_nightly_workflow_that_github_turned_off_is_turned_on_again(github):
    github.govern().state.idled.add("crewgate-nightly.yml")
    assert "60 quiet days" in doctor(github)[1]["schedule"]

    assert "schedule" not in doctor(github, "--fix", "--yes")[1]


def test_gitea_is_told_of_a_workflow_that_was_written_for_github(gitea):
    assert "written for github.com" in doctor(gitea.govern(workflow_files()))[1]["workflow"]


def test_after_the_fix_only_the_workflow_can_record_an_approval(github):
    keys = {"src/vault/keys.py": "SIZE = 8\n"}
    github.govern(workflow_files() | REVIEWED)
    earlier = github.propose(keys).say("maintainer", "/pmo approve Before the key")
    doctor(github, "--fix", "--yes", "--wait", "0")
    assert github.state.environments["crewgate"]["branches"] == ["main"]
    github.git("switch", "-q", "main")
    github.git("pull", "-q", "origin", "main")
    assert earlier.say("author", "/pmo judge").status == "success"
    pull = github.propose(keys | {"notes.md": "More\n"})

    pull.say("maintainer", "/pmo approve With no key", CREWGATE_SIGNING_KEY="")
    assert (pull.status, "signers" in pull.replies[-1]) == ("pending", True)

    assert pull.say("maintainer", "/pmo approve With the key").status == "success"
    github.assert_verified()

    # The same record, pushed by someone who lacks the key.
    github.git("switch", "-q", "--detach", "origin/pmo/verdicts~1")
    github.git("commit", "-q", "--amend", "--no-edit")
    github.git("push", "-qf", "origin", "HEAD:pmo/verdicts")
    assert pull.say("author", "/pmo judge").status == "pending"


def test_after_the_fix_a_laptop_still_decides_for_itself(github):
    doctor(github.govern(workflow_files() | REVIEWED), "--fix", "--yes", "--wait", "0")
    github.git("pull", "-q", "origin", "main")
    github.repo.change({"src/vault/keys.py": "SIZE = 8\n"})
    assert github.repo.judge("--record").status == "ESCALADE"

    result = github.repo.crewgate("resolve", "US-1", "approve", "--reason", "Read")

    assert (result.code, github.repo.judge().status) == (0, "GO"), result.err


@pytest.mark.parametrize(
    ("branches", "secrets", "told"),
    [(["*"], {}, "must admit only main"), (["main"], {"CREWGATE_SIGNING_KEY": "k"}, "already")],
)
def test_the_fix_neither_exposes_a_key_nor_replaces_one(github, branches, secrets, told):
    by_name = {"protected_branches": False, "custom_branch_policies": True}
    theirs = {"settings": {"deployment_branch_policy": by_name}, "branches": branches}
    github.state.environments["theirs"] = theirs | {"secrets": dict(secrets)}
    github.state.variables["CREWGATE_ENVIRONMENT"] = "theirs"
    main = github.govern(workflow_files()).branches()["main"]

    result, _ = doctor(github, "--fix", "--yes", "--wait", "0")

    assert (told in result.out, github.secrets, github.branches()["main"]) == (True, secrets, main)


def test_where_the_branch_takes_no_push_the_key_is_listed_by_a_pull_request(github):
    main = github.govern(workflow_files()).branches()["main"]
    hook = github.state.folder / "hooks/update"
    hook.write_text('#!/bin/sh\ntest "$1" != refs/heads/main\n')
    hook.chmod(0o755)

    result, _ = doctor(github, "--fix", "--yes", "--wait", "0")

    assert f"Now merge {github.get('/pulls/1')['html_url']}" in result.out
    assert github.branches()["main"] == main


@pytest.mark.parametrize(
    "policy",
    [
        "pmo:\n",
        "pmo: {}",
        '{"pmo": {"mode": "observe"}}',
        "# Ours, é\npmo:  # the judge\n    # Why\n    mode: observe\n",
        "\ufeff---\r\npmo:\r\n  mode: observe\r\n",
    ],
)
def test_listing_the_key_keeps_the_policy_as_it_was_saved(tmp_path, policy):
    line = public_line(make_key(tmp_path, "pmo"))

    edited = with_settings("pmo.yaml", policy.encode(), {"signers": [line]}).decode()

    assert re.sub(r'(\r?\n +signers|"signers"): \[.*?\](, )?', "", edited) == policy
    assert line in edited
    with pytest.raises(CrewgateError, match="cannot take signers"):
        with_settings("pmo.yaml", edited.encode(), {"signers": [line]})
