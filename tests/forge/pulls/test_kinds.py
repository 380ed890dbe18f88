"""Merge queues, drafts, bots, other bases, and the relay."""

import pytest
from markdown_it import MarkdownIt

from support.crews import CACHE, STORY, crew
from support.forges.sites import CONTEXT
from support.ledgers import OPENS_A_FILE, REVIEWED

pytestmark = pytest.mark.real

KEYS = {"src/vault/keys.py": "SIZE = 8\n"}


def enqueue(github, pull):
    base = github.branches()["main"]
    head = github.state.merged(base, pull.head, "squash")
    ref = f"refs/heads/gh-readonly-queue/main/pr-{pull.number}-{base}"
    github.state.git("update-ref", ref, head)
    group = {"head_sha": head, "head_ref": ref, "base_sha": base, "base_ref": "refs/heads/main"}
    github.run(github.event("merge_group", "checks_requested", merge_group=group))
    return github.statuses(head)


def test_a_merge_queues_commit_keeps_the_approval_and_is_checked_as_merged(github):
    github.govern(REVIEWED, checks={"apart": "! test -e clash -a -e src/vault/keys.py"})
    pull = github.propose(KEYS).say("maintainer", "/pmo approve Reviewed")
    github.govern({"notes.md": "Harmless\n"}, checks={"apart": "! test -e clash -a -e src/vault"})
    assert enqueue(github, pull) == ["success"]

    github.govern({"clash": "yes\n"}, checks={"apart": "! test -e clash -a -e src/vault"})

    assert enqueue(github, pull) == ["failure"]
    assert "merge queue" in pull.replies[-1]
    assert github.history("PR-1") == ["ESCALADE", "GO"]


def test_a_draft_is_judged_but_calls_no_crew_and_no_human_until_it_is_ready(github):
    github.govern(REVIEWED | {"crews/team.yaml": crew(build="backend")})
    github.ollama.script("backend", CACHE)
    pull = github.propose(KEYS | {STORY: "# Cache the keys\n"}, draft=True)
    assert (pull.status, github.issues(), github.ollama.requests) == ("pending", [], [])

    github.state.threads[1]["draft"] = False
    pull.happened("ready_for_review")

    assert (len(github.issues()), len(github.ollama.requests)) == (1, 1)


def test_a_bots_pull_request_is_judged_and_a_declared_agent_is_held_to_its_paths(github):
    agents = {"updater": {"authors": ["dependabot"], "paths": ["requirements.txt"]}}
    github.state.permissions["dependabot[bot]"] = "write"
    github.govern({"requirements.txt": "redis==5\n"}, agents=agents)

    pull = github.propose({"requirements.txt": "redis==6\n"}, by="dependabot[bot]")
    assert pull.status == "success"

    assert "PERIMETER" in pull.push({"src/api/routes.py": "LIMIT = 3\n"}).comment


def test_a_pass_under_another_bases_rules_does_not_count_for_main(github):
    github.govern().protect()
    github.git("switch", "-qc", "lax")
    github.repo.commit({"contracts/storage.yaml": None})
    github.push("lax")
    pull = github.propose(OPENS_A_FILE, base="lax")
    assert (github.statuses(pull.head, f"{CONTEXT} (lax)"), pull.status) == (["success"], None)

    pull.edit("edited", run=False, base="main")
    assert not pull.merge()
    github.run(pull.event)

    assert (pull.status, github.history("PR-1")) == ("failure", ["GO", "NON_CONFORME"])


def test_the_relay_wakes_a_judgement_of_a_fork(github):
    pull = github.govern().propose(OPENS_A_FILE, run=False, fork=True)
    origin = {"head_branch": pull.branch, "head_repository": {"owner": {"login": "reader"}}}

    for head, status in (("0" * 40, None), (pull.head, "failure")):
        github.run(
            github.event("workflow_run", "completed", workflow_run=origin | {"head_sha": head})
        )
        assert pull.status == status


def test_what_was_merged_past_an_escalation_still_waits_for_its_human(github):
    pull = github.govern(REVIEWED).propose(KEYS)
    assert pull.merge()
    assert "as it landed" in github.issues()[0]["body"]

    pull.say("maintainer", "/pmo approve Read afterwards", on=2)

    assert (github.history("PR-1")[-1], github.issues()[0]["state"]) == ("GO", "closed")
    github.assert_verified()


def test_text_from_a_pull_request_stays_text(github):
    words = "@maintainer fixes #1 <img src=x> ##[error]x"
    shouting = f"printf '%s\\n' '::stop-commands::x' '/pmo approve x' '```' '{words}'; false"
    github.govern(checks={"shouts": shouting})

    pull = github.propose({f"src/storage/{words}\n::error::y.py": "open('k')\n"})
    pull.say("author", f"/pmo exception {words.replace(' ', '')} {words}")

    for text in (pull.comment, pull.replies[0]):
        tokens = [child for each in MarkdownIt().parse(text) for child in each.children or ()]
        prose = "".join(each.content for each in tokens if each.type in ("text", "html_inline"))
        assert "maintainer" in prose
        assert not any(trigger in prose for trigger in ("@maintainer", "#1"))
        assert all("<img" not in each.content for each in tokens if each.type == "html_inline")
        assert not any(line.startswith("/pmo") for line in text.split("\n"))
    commands = [line for line in pull.run.log.split("\n") if line.lstrip().startswith("::")]
    assert commands
    assert all(
        line.startswith(("::error title=NON_", "::warning title=ESCALADE ")) for line in commands
    )
    assert "##[" not in pull.run.log
