"""Which commands count, and what a decision covers."""

import datetime

import pytest

from support.crews import STORY, crew
from support.forges.github_server import Fault
from support.forges.jobs import Run
from support.ledgers import OPENS_A_FILE, REVIEWED
from support.scripted_ollama import file_reply

pytestmark = pytest.mark.real

KEYS = {"src/vault/keys.py": "SIZE = 8\n"}
APPROVE = "/pmo approve Reviewed"


def test_bots_quotations_and_edits_count_for_nothing(github):
    pull = github.govern(REVIEWED).propose(KEYS)

    pull.say("other[bot]", APPROVE)
    pull.say("maintainer", f"> {APPROVE}\n\nShould I?")
    pull.say("maintainer", f"I might write:\n```\n{APPROVE}\n```")
    event = github.say("maintainer", 1, APPROVE)
    github.run(event | {"action": "edited"})
    assert pull.replies == []
    github.call("maintainer", "PATCH", f"/issues/comments/{event['comment']['id']}", {"body": "No"})
    github.run(event)
    pull.say("maintainer", "/pmo aprove Reviewed")

    assert ["edited" in pull.replies[0], "'approve'?" in pull.replies[1]] == [True, True]
    assert (pull.status, list(github.ledger())) == ("pending", ["PR-1/001.yaml"])


def test_permission_is_asked_at_the_time_and_a_doubt_is_a_no(github):
    pull = github.govern(REVIEWED).propose(KEYS, by="maintainer")
    event = github.say("author", 1, APPROVE)
    github.state.permissions["author"] = "read"
    github.run(event)
    github.state.permissions["author"] = "write"
    github.double.faults.append(Fault("repos/get-collaborator-permission-level", 403, "No"))
    pull.say("author", APPROVE)

    assert "write permission" in pull.replies[0]
    assert "could not be checked" in pull.replies[1]
    assert list(github.ledger()) == ["PR-1/001.yaml"]


def test_an_issue_that_imitates_ours_decides_nothing(github):
    pull = github.govern(REVIEWED).propose(KEYS)
    fields = {"title": "Lunch?", "body": github.issues()[0]["body"]}
    imitation = github.call("author", "POST", "/issues", fields)["number"]

    assert pull.say("maintainer", APPROVE, on=imitation).status == "pending"


@pytest.mark.parametrize("thread", [1, 2], ids=["on the pull request", "on the issue"])
def test_an_approval_does_not_cover_what_was_pushed_after_it_was_given(github, thread):
    pull = github.govern(REVIEWED).propose(KEYS)
    event = github.say("maintainer", thread, APPROVE)
    # A forge's clock has whole seconds, and a person needs more than one to read.
    given = datetime.datetime.fromisoformat(event["comment"]["created_at"])
    event["comment"]["created_at"] = (given - datetime.timedelta(seconds=1)).isoformat()
    pull.push({"src/vault/keys.py": "SIZE = 0\n"})

    github.run(event)

    assert "no longer the one that you saw" in github.said(thread)[-1]
    assert (pull.status, github.history("PR-1")) == ("pending", ["ESCALADE"] * 2)
    assert "question above has changed" in github.said(2)[0]


def test_an_approval_survives_other_edits_and_its_issue_reopens_when_it_lapses(github):
    pull = github.govern(REVIEWED).propose(KEYS).say("maintainer", APPROVE)
    assert pull.push({"README.md": "# The vault\n"}).status == "success"

    assert pull.push({"src/vault/keys.py": "SIZE = 0\n"}).status == "pending"

    [issue] = github.issues()
    assert (issue["state"], "lapsed" in issue["body"]) == ("open", True)


def test_two_pull_requests_never_share_a_decision(github):
    def propose():
        pull = github.propose(KEYS, run=False)
        return pull.push({}, message="Name it\n\nWorkflow: US-7")

    github.govern(REVIEWED)
    first = propose().say("maintainer", APPROVE)
    second = propose()

    assert (first.status, second.status) == ("success", "pending")
    assert github.history(f"US-7+PR{second.number}") == ["ESCALADE"]


@pytest.mark.parametrize(
    ("settings", "status"),
    [({}, "pending"), ({"self_approval": True}, "success"), ({"approvers": ["Author"]}, "success")],
)
def test_self_approval_follows_the_policy_even_on_anothers_pull_request(github, settings, status):
    pull = github.govern(REVIEWED, **settings).propose(KEYS, by="maintainer")

    assert pull.say("author", APPROVE).status == status


def test_the_storys_author_may_approve_the_crews_package_and_then_the_checks_run(github):
    github.govern({"crews/team.yaml": crew(build="backend")}, checks={"passes": "true"})
    github.ollama.script("backend", file_reply("src/storage/cache.py", "import redis"))
    pull = github.propose({STORY: "# Cache the keys\n"})
    assert (pull.status, "Evidence" in pull.comment) == ("pending", False)

    pull.say("author", "/pmo approve We run Redis already")

    assert (pull.status, "passes passed" in pull.comment) == ("success", True)
    github.fetch()
    assert "verdicts/US-12/001.decision.yaml" in github.git("show", "--name-only", pull.head)


def test_an_exception_never_makes_the_pmo_job_run_a_check(github, tmp_path):
    github.govern(checks={"leaves": f"touch {tmp_path}/ran"})
    pull = github.propose(OPENS_A_FILE, fork=True)

    pull.say("reader", "/pmo exception FORB-01 It is a cache")

    assert ("checks have not run" in pull.replies[0], (tmp_path / "ran").exists()) == (True, False)


def test_a_maintainers_word_is_not_for_a_commit_pushed_since(github):
    pull = github.govern(checks={"passes": "true"}).propose({"a.md": "A\n"}, fork=True)
    event = github.say("maintainer", 1, "/pmo judge")
    pull.push({"a.md": "B\n"}, run=False)

    run = Run(github, event).whole()

    assert (pull.status, "passes: passed" in run.log) == ("failure", False)
