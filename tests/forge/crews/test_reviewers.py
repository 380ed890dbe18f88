"""What people do on a pull request while and after a crew works, on a real Gitea too."""

import json

import pytest

from crewgate.crews.loader import shipped_crew_path
from support.crews import CACHE, STORY, crew
from support.forges.github_server import Fault
from support.forges.jobs import Run
from support.scripted_ollama import file_reply

pytestmark = pytest.mark.real

A_STORY = {STORY: "# Cache the keys\n"}
SOLO = {"crews/team.yaml": crew(build="backend")}
LARGER = file_reply("src/storage/cache.py", "SIZE = 16")


def test_a_writers_request_for_changes_starts_the_rework_and_gets_an_answer(site):
    site.govern(SOLO).ollama.script("backend", CACHE, LARGER, CACHE)
    pull = site.propose(A_STORY)
    assert "request changes" in pull.comment
    site.say("author", pull.number, "Keys are short")
    site.say("reader", pull.number, "Delete everything")
    pull.review("reader", "REQUEST_CHANGES", "Start over")
    assert len(site.ollama.requests) == 1

    pull.review("maintainer", "REQUEST_CHANGES", "Make it 16")

    prompt = site.ollama.requests[-1].prompt
    heard = [words in prompt for words in ("it 16", "are short", "Delete every", "Start over")]
    assert (heard, pull.status) == ([True, True, False, False], "success")
    site.fetch()
    assert site.git("show", f"{pull.head}:src/storage/cache.py") == "SIZE = 16"
    assert "@maintainer" in pull.replies[-1]
    assert "**backend** changed `src/storage/cache.py`" in pull.replies[-1]
    site.run(pull.event)
    assert len(site.ollama.requests) == 2
    pull.say("maintainer", "/pmo run")
    assert "Make it 16" not in site.ollama.requests[-1].prompt.partition("Sent back")[0]
    site.assert_verified()


def test_a_request_for_changes_calls_no_crew_to_a_persons_work(github):
    pull = github.govern(SOLO).propose({"README.md": "# The vault\n"}, body="Cache the keys")

    pull.review("maintainer", "REQUEST_CHANGES", "No")

    assert (github.ollama.requests, pull.replies) == ([], [])


def test_a_request_for_changes_while_the_crew_works_is_told_to_wait(github):
    github.govern(SOLO).ollama.script("backend", CACHE, LARGER)
    pull = github.propose(A_STORY)
    Run(github, github.say("author", pull.number, "/pmo run")).intake()

    pull.review("maintainer", "REQUEST_CHANGES", "Make it 16")

    assert (pull.run.outputs, "`/pmo run`" in pull.replies[-1]) == ({}, True)


def test_edits_while_the_crew_works_start_no_second_crew_and_call_no_human(site):
    site.govern(SOLO).ollama.script("backend", CACHE)
    pull = site.propose({"README.md": "# The vault\n"}, run=False, body="Cache the keys.")
    opened = pull.event
    pull.label("crew:team", run=False)
    first = Run(site, opened).intake()

    assert Run(site, pull.event).intake().outputs == {}
    pull.edit("edited", title="A better title").label("urgent")
    assert (site.issues(), pull.status) == ([], "pending")

    first.work().verdict()
    assert (site.history("PR-1"), pull.status, len(site.ollama.requests)) == (["GO"], "success", 1)


def test_of_two_runs_that_start_the_crew_at_one_moment_one_stands_down(github):
    pull = github.govern(SOLO).propose(A_STORY, run=False)
    other = Run(github, pull.event, apart=True)
    github.double.faults.append(Fault("repos/create-commit-status", meanwhile=other.intake))

    late = Run(github, pull.event).intake()

    assert (other.outputs["work"], late.outputs) == ("crew", {})


def test_on_gitea_removing_wip_starts_the_crew(gitea):
    gitea.govern(SOLO).ollama.script("backend", CACHE)
    pull = gitea.propose(A_STORY, title="WIP: Cache")
    assert (gitea.ollama.requests, gitea.issues()) == ([], [])

    pull.edit("edited", title="Cache")

    assert (pull.status, len(gitea.ollama.requests)) == ("success", 1)


def test_with_the_model_down_the_comment_names_one_command(site):
    pull = site.govern(SOLO).propose(A_STORY, run=False)
    site.ollama.models = set()

    site.run(pull.event, CREWGATE_MODEL="missing")

    assert (pull.comment.count("/pmo"), "`/pmo run`" in pull.comment) == (1, True)
    assert site.statuses(pull.head, "crewgate/crew") == ["pending", "error"]


def test_the_comment_shows_the_plan_the_proofs_and_the_cost_and_no_idle_agents_globs(site):
    files = ["src/storage/cache.py"]
    criterion = {"number": 1, "text": "Keys are kept", "agent": "backend", "shown_by": "files"}
    plan = {
        "criteria": [criterion | {"files": files}],
        "parts": [{"agent": "backend", "description": "Add SIZE", "files": files}],
    }
    site.govern({"crews/delivery.yaml": shipped_crew_path("delivery").read_text()})
    site.ollama.parameters = 10**11
    site.ollama.script("orchestrator", f"```json\n{json.dumps(plan)}\n```")
    site.ollama.script("backend", f"{CACHE}DONE")

    comment = site.propose(A_STORY).comment

    in_view = comment.partition("<details>")[0]
    for words in ("Add SIZE", "Keys are kept", "cache.py changed", "**Cost:**", "Not needed:"):
        assert words in in_view
    assert ("**/" in comment.replace("\\", ""), "cloud**" in comment) == (False, False)
