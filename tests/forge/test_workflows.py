"""The workflow files that `init` writes: their shape, two linters, and real runs under act."""

import re
import subprocess
from functools import partial
from pathlib import Path

import pytest
import yaml

from crewgate.forge.workflows import WORKFLOWS, draft_workflows
from support.crews import CACHE, LIMITS, STORY, crew
from support.forges.act import Act
from support.forges.tools import program
from support.keys import public_line
from support.ledgers import OPENS_A_FILE, REVIEWED

SOURCE = "git+https://example.com/crewgate@0123456789abcdef0123456789abcdef01234567"


def test_crewgates_own_workflows_are_those_that_init_writes():
    """After a change to the templates: delete them, and run `crewgate init --source .`."""
    for path, text in draft_workflows(".").items():
        assert (Path(__file__).parents[2] / path).read_text() == text


@pytest.mark.parametrize("source", [SOURCE, "."])
def test_no_job_both_writes_and_runs_judged_code(source):
    text = draft_workflows(source)[WORKFLOWS[0]]
    workflow = yaml.safe_load(text)

    assert (workflow["permissions"], workflow["env"]["CREWGATE_SOURCE"]) == ({}, source)
    for name, job in workflow["jobs"].items():
        steps = set(re.findall(r"crewgate github (\w+)", str(job)))
        if name in ("intake", "verdict"):
            assert steps == {name}
        else:
            assert job["permissions"] == {"contents": "read"}
            holders = [step.get("name") for step in job["steps"] if "secrets." in str(step)]
            assert holders == ([] if source == "." else ["Install crewgate"])
            assert set(re.findall(r"secrets\.(\w+)", str(job))) <= {"CREWGATE_SOURCE_TOKEN"}
        assert job["timeout-minutes"]
        assert all("${{" not in step.get("run", "") for step in job["steps"])
    assert all(re.search("@[0-9a-f]{40}$", use) for use in re.findall(r"- uses: (\S+)", text))
    assert set(re.findall("ref: (.*)", text)) <= {"${{ github.event.repository.default_branch }}"}


@pytest.mark.parametrize(
    "source", ["crewgate", "crewgate==1.0", "https://me:pass@example.com/c", "/a\nb", "/${{x}}"]
)
def test_init_refuses_a_source_that_is_no_safe_address(repo, source):
    repo.crewgate("init", "--source", source).assert_refused("--source")
    assert not (repo.folder / ".github").exists()


@pytest.mark.real
@pytest.mark.parametrize("source", [SOURCE, "."])
@pytest.mark.parametrize("linter", ["actionlint", "zizmor --offline"])
def test_the_linters_find_nothing(repo, linter, source):
    name, *flags = linter.split()
    assert repo.crewgate("init", "--source", source).code == 0

    command = [program(name), *flags, *WORKFLOWS]
    done = subprocess.run(command, cwd=repo.folder, capture_output=True, text=True)

    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.real
def test_the_real_workflow_delivers_judges_and_escalates_under_act(github, tmp_path_factory):
    act = Act(tmp_path_factory.mktemp("act"))
    github.run = partial(act.run, github)
    team = {"crews/team.yaml": crew(build="backend", expose="cloud")}
    github.govern(REVIEWED | team, checks={"passes": "true"}, signers=[public_line(act.key)])
    assert github.repo.crewgate("init", "--source", str(act.wheel)).code == 0
    github.repo.commit()
    github.push("main")
    github.protect()
    github.ollama.script("backend", CACHE)
    github.ollama.script("cloud", LIMITS)

    story = github.propose({STORY: "# Cache the keys\n"})
    assert story.run.jobs == ["Intake", "Agent", "Agent", "Crew", "Verdict"]
    assert (story.status, story.head) == ("success", github.branches()["synthesis/US-12"])
    assert len(github.ollama.requests) == 2

    pull = github.propose(OPENS_A_FILE)
    assert (pull.run.jobs, pull.status) == (["Intake", "Checks", "Verdict"], "failure")
    assert not pull.merge()

    pull.say("author", "/pmo exception FORB-01 It is a cache")
    [issue] = github.issues()
    pull.say("maintainer", "/pmo approve Agreed", on=issue["number"])
    assert (pull.run.jobs, pull.status) == (["Intake"], "success")
    assert github.issues()[0]["state"] == "closed"
    github.fetch()
    [ledger] = github.repo.crewgate("verify", "--no-replay", "--format=json").document["ledgers"]
    assert (list(ledger["signed"]), ledger["unsigned"]) == (["pmo"], 0)

    assert github.new_day().jobs == ["Intake"]
    number = github.call("author", "POST", "/issues", {"title": "Lunch?", "body": ""})["number"]
    assert github.run(github.label_issue(number, "crew:team", "reader")).jobs == ["Intake"]
    assert "write permission" in github.said(number)[0]
