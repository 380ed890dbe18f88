"""What the PMO job does with a crew's work, honest or not."""

import json
import os

import pytest

from support.crews import CACHE, LIMITS, STORY, crew
from support.forges.jobs import Run
from support.ledgers import OPENS_A_FILE
from support.scripted_ollama import file_reply

pytestmark = pytest.mark.real

A_STORY = {STORY: "# Cache the keys\n"}
SOLO = {"crews/team.yaml": crew(build="backend")}
SECRET = "ghp_" + "k7Qm2Zx9Lw4Rt8Vb1Nc6Hd3Jf5Gs0Ya2Pe9U"
LEAK = file_reply("src/storage/cache.py", f'TOKEN = "{SECRET}"')


@pytest.fixture
def worked(github):
    """A pull request, and its run up to the verdict."""
    github.govern(SOLO).ollama.script("backend", CACHE)
    pull = github.propose(A_STORY, run=False)
    return pull, Run(github, pull.event).intake().work()


def forge_work(github, run, files, message="Build\n\nAgent: backend\nWorkflow: US-12"):
    """Put another commit in the place of the crew's, as a job that was taken over could."""
    start = github.git("rev-parse", "HEAD")
    github.git("switch", "-qc", "forged")
    github.repo.write(files)
    github.git("add", "-A")
    github.git("commit", "-qm", message, "--author", "backend <backend@crewgate.invalid>")
    github.git("bundle", "create", str(run.artifacts / "crew.bundle"), "forged", f"^{start}")
    note = json.loads((run.artifacts / "crew.json").read_text())
    note["rounds"][-1]["head"] = note["agents"]["backend"] = github.git("rev-parse", "HEAD")
    (run.artifacts / "crew.json").write_text(json.dumps(note))
    github.git("switch", "-q", "-")


def test_a_delivery_that_comes_twice_is_recorded_and_pushed_once(github, worked):
    pull, run = worked
    run.verdict()
    delivered = github.branches()

    assert (run.verdict().code, github.run(pull.event).code) == (0, 0)
    pull.happened("synchronize", before=pull.event["pull_request"]["head"]["sha"])

    assert (github.branches(), github.history("US-12")) == (delivered, ["GO"])
    assert (pull.status, len(github.ollama.requests)) == ("success", 1)


def test_work_that_could_not_be_pushed_passes_nothing_and_joins_later(github, worked):
    pull, run = worked
    hook = github.state.folder / "hooks/update"
    hook.write_text(f'#!/bin/sh\ntest "$1" != refs/heads/{pull.branch}\n')
    hook.chmod(0o755)
    run.verdict()
    assert (pull.status, "refused a push" in pull.comment) == ("pending", True)

    hook.unlink()
    pull.say("author", "/pmo judge")

    assert (pull.status, pull.head) == ("success", github.branches()["synthesis/US-12"])
    assert github.history("US-12") == ["GO"]


def test_an_author_may_drop_the_crews_work(github, worked):
    pull, run = worked
    start = pull.head
    delivered = run.verdict() and pull.head
    github.push(pull.branch)

    pull.happened("synchronize", before=delivered)

    assert (pull.head, "The plan" in pull.comment) == (start, False)


def test_a_commit_that_only_claims_to_pass_is_judged_afresh(github, worked):
    pull, run = worked
    start = pull.head
    forge_work(github, run, OPENS_A_FILE)

    run.verdict()
    github.run(pull.event)

    assert (pull.head, pull.status, github.history("US-12")) == (start, "failure", ["NON_CONFORME"])
    assert "stays on the branch `synthesis/US-12`" in pull.comment


def test_commits_that_no_crew_would_make_are_never_pushed(github, worked):
    pull, run = worked
    harmless = {"src/storage/cache.py": "SIZE = 8\n"}
    for files, message, words in (
        (
            {".github/workflows/x.yml": "on: push\n"},
            "Build\n\nAgent: backend",
            "no agent may touch",
        ),
        (harmless, "As a person", "names no agent"),
        (harmless, "Closes #1\n\nAgent: backend", "the forge would act on"),
    ):
        forge_work(github, run, files, message)
        github.git("branch", "-qD", "forged")
        assert (run.verdict().code, pull.status, words in pull.comment) == (2, "error", True)
    (run.artifacts / "crew.bundle").write_bytes(b"# v2 git bundle\n\nPACK")
    assert run.verdict().code == 2
    assert set(github.branches()) == {"main", pull.branch}


def test_a_dossier_cannot_drop_the_storys_acceptance_or_hide_a_task(github):
    github.govern({"crews/team.yaml": crew("sequential", build="backend", expose="cloud")})
    github.ollama.script("backend", CACHE)
    pull = github.propose({STORY: "---\nacceptance: 'true'\n---\n# Cache\n"}, run=False)
    run = Run(github, pull.event).intake().work()
    note = json.loads((run.artifacts / "crew.json").read_text())
    dossier = note["rounds"][-1]["dossier"]
    dossier |= {"story": None, "evidence": None}
    dossier |= {key: dossier[key][:1] for key in ("plan", "deliveries")}
    (run.artifacts / "crew.json").write_text(json.dumps(note))

    run.verdict()

    rules = [each["rule"] for each in github.ledger()["US-12/001.yaml"]["findings"]]
    assert rules == ["CHECK", "INCOMPLETE"]
    assert github.statuses(pull.head) == ["pending", "failure", "pending"]  # the checks run again


def test_work_that_holds_a_secret_is_never_pushed(github, worked):
    pull, run = worked
    forge_work(github, run, {"src/storage/cache.py": f'TOKEN = "{SECRET}"\n'})

    run.verdict()
    pull.say("maintainer", "/pmo exception SECRET It is a sample")

    assert set(github.branches()) == {"main", pull.branch, "pmo/verdicts"}
    assert (pull.status, github.history("US-12")) == ("failure", ["NON_CONFORME"])
    assert SECRET not in pull.comment + run.log + str(github.ledger())


def test_after_rework_no_pushed_commit_keeps_the_secret(github):
    github.govern(SOLO).ollama.script("backend", LEAK, CACHE)

    pull = github.propose(A_STORY)

    assert pull.status == "success"
    assert SECRET not in github.state.git("log", "--all", "-p")


def test_publish_refuses_a_secret_in_the_users_own_unpushed_commit(github):
    github.govern(SOLO | A_STORY).ollama.script("backend", CACHE)
    github.repo.commit({"settings.py": f'TOKEN = "{SECRET}"\n'})
    laptop = os.environ | github.variables | {"GITHUB_TOKEN": github.token("author")}
    assert github.repo.crewgate("run", "--story", STORY, env=laptop).code == 0

    github.repo.crewgate("publish", "US-12", env=laptop).assert_refused("holds a secret")

    assert set(github.branches()) == {"main"}


def test_a_task_whose_job_was_lost_is_done_by_the_crews_job(github):
    github.govern({"crews/team.yaml": crew(build="backend", expose="cloud")})
    github.ollama.script("backend", CACHE)
    github.ollama.script("cloud", LIMITS)
    pull = github.propose(A_STORY, run=False)
    run = Run(github, pull.event).intake()
    run.outputs["tasks"] = '["build"]'

    run.work().verdict()

    assert (pull.status, len(github.ollama.requests)) == ("success", 2)


def test_a_crew_with_no_model_is_an_error_and_an_edited_story_runs_it_again(github):
    pull = github.govern(SOLO).propose(A_STORY, run=False)
    github.ollama.models = set()
    github.run(pull.event, CREWGATE_MODEL="missing")
    assert (pull.status, "the crew did not finish" in pull.comment) == ("error", True)

    github.ollama.models = None
    github.ollama.script("backend", CACHE)
    pull.push({STORY: "# Cache eight keys\n"})

    assert (pull.status, "The plan" in pull.comment) == ("success", True)


def test_a_crew_that_delivers_nothing_does_not_pass_on_the_story_alone(github):
    pull = github.govern(SOLO).propose(A_STORY)

    assert (pull.status, "the crew delivered nothing" in pull.comment) == ("pending", True)
    assert pull.say("author", "/pmo judge").status == "pending"


def test_a_forks_workflow_never_rides_in_on_a_crews_branch(github):
    github.govern(SOLO)
    pull = github.propose(A_STORY | {".github/workflows/x.yml": "on: push\n"}, fork=True)

    pull.say("maintainer", "/pmo run")

    assert ("changes a workflow" in pull.replies[0], github.ollama.requests) == (True, [])


def test_ids_that_look_like_issues_pass_and_costs_come_from_every_job(github):
    github.govern({"crews/team.yaml": crew(**{"GH-3": "backend", "expose": "cloud"})})
    github.ollama.script("backend", CACHE)
    github.ollama.script("cloud", LIMITS)

    pull = github.propose({"stories/GH-12.md": "# Cache the keys\n"})

    assert (pull.status, github.history("GH-12")) == ("success", ["GO"])
    assert all(row in pull.comment for row in ("| backend | 1 |", "| cloud | 1 |", "| total | 2 |"))
