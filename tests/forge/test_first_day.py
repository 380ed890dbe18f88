"""What `init` writes, where github.com and Gitea differ from the plain case."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from crewgate.forge.workflows import Workflows
from support.crews import CACHE, STORY, crew
from support.forges.jobs import Run
from support.forges.tools import program
from support.ledgers import OPENS_A_FILE
from support.quick_repos import QuickRepo
from support.scripted_ollama import Hangs, ScriptedOllama

MAIN, RELAY, NIGHTLY = map(yaml.safe_load, Workflows().files().values())
SOLO = {"crews/team.yaml": crew(build="backend")}
UNTOUCHED = {"untouched": "test ! -e src/storage/cache.py"}
FINE = {"src/storage/cache.py": "SIZE = 8\n"}


def relayed(github, pull, action, **facts):
    return github.run(github.relayed(pull, action, **facts), GITHUB_EVENT_NAME="workflow_run")


def test_a_push_takes_two_jobs_and_an_edit_of_the_description_runs_no_check(github):
    pull = github.govern(checks=UNTOUCHED).propose(FINE, run=False)
    assert relayed(github, pull, "opened").jobs == ["intake", "checks", "verdict"]

    pull.push({"README.md": "# The vault\n"}, run=False)
    assert (relayed(github, pull, "synchronize").jobs, pull.status) == (
        ["checks", "verdict"],
        "failure",
    )

    github.govern({"notes.md": "The base moves\n"}, checks=UNTOUCHED)
    pull.edit("edited", run=False, body="Better words")
    assert relayed(github, pull, "edited").jobs == ["intake"]


def test_a_push_whose_checks_job_dies_gets_no_verdict(github):
    pull = github.govern(checks={"passes": "true"}).propose(FINE, run=False)

    Run(github, github.relayed(pull, "synchronize")).verdict()

    assert pull.status == "error"


def test_the_late_relay_of_an_older_push_judges_the_head(github):
    pull = github.govern().propose(FINE)
    older = pull.head
    pull.push(OPENS_A_FILE, run=False)

    relayed(github, pull, "synchronize", head_sha=older)

    assert pull.status == "failure"


def test_the_relay_tells_two_pull_requests_of_one_branch_apart(github):
    first = github.govern().propose(FINE, run=False)
    github.git("push", "-q", "origin", "main:refs/heads/release")
    second = {"title": "Also", "body": "", "head": first.branch, "base": "release"}
    github.call("author", "POST", "/pulls", second)

    relayed(github, first, "opened")

    assert first.status == "success"


def test_a_forks_run_that_awaits_approval_starts_nothing(github):
    pull = github.govern().propose(FINE, run=False, fork=True)

    for action in ("opened", "synchronize"):
        assert relayed(github, pull, action, conclusion="action_required").code == 0

    assert pull.status is None


def test_a_pull_request_that_the_default_token_opened_is_judged_by_the_next_night(github):
    github.govern(checks={"passes": "true"})
    release = github.propose(FINE, run=False, by=github.bot)
    persons = github.propose(FINE | {"notes.md": "Mine\n"}, run=False)

    github.new_day()
    github.new_day()

    assert (github.statuses(release.head), persons.status) == (["pending", "success"], None)


def test_the_nightly_run_wakes_the_gate_on_gitea(gitea):
    gitea.govern()

    run = gitea.new_day()

    assert (run.code, "asks nothing" in run.log) == (0, False)


def test_the_gate_alone_starts_no_crew_and_says_how_to_get_one(github):
    pull = github.govern(SOLO).propose({STORY: "# Cache the keys\n"}, run=False)

    github.run(pull.event, CREWGATE_GATE_ONLY="true")
    pull.say("maintainer", "/pmo run", CREWGATE_GATE_ONLY="true")

    assert (pull.status, github.ollama.requests) == ("pending", [])
    assert "`crewgate init`" in pull.replies[-1]


def test_only_a_run_on_the_pull_requests_commit_annotates(github):
    pull = github.govern().propose(OPENS_A_FILE, run=False)

    assert "::error" not in relayed(github, pull, "opened").log
    assert (pull.status, "cache.py" in pull.comment) == ("failure", True)
    assert "::error" in github.run(pull.event, GITHUB_EVENT_NAME="pull_request_target").log


def test_through_the_relay_a_push_that_drops_the_crews_work_is_respected(github):
    github.govern({"crews/team.yaml": crew(build="backend")}).ollama.script("backend", CACHE)
    pull = github.propose({STORY: "# Cache the keys\n"}, run=False)
    start = pull.head
    relayed(github, pull, "opened")
    assert (pull.status, pull.head != start) == ("success", True)

    github.push(pull.branch)
    relayed(github, pull, "synchronize")

    assert pull.head == start


def test_a_stacked_pull_request_gets_the_required_status_under_the_trunks_rules(github):
    github.govern().protect()
    relaxed = {"contracts/storage.yaml": "code_contract: {module: storage}\n"}
    lower = github.propose(relaxed, run=False)
    github.git("switch", "-qc", "upper")
    github.repo.commit(OPENS_A_FILE)
    github.push("upper")
    fields = {"title": "Upper", "body": "", "head": "upper", "base": lower.branch}
    upper = github.call("author", "POST", "/pulls", fields)
    trunk = {"ref": "main", "sha": github.branches()["main"]}
    github.state.threads[upper["number"]]["stack"] = {"base": trunk}

    github.run(github.pull_event(upper["number"], "opened"))

    assert github.statuses(upper["head"]["sha"]) == ["failure"]


def test_the_models_timeout_is_a_variable(github):
    github.govern({"crews/team.yaml": crew(build="backend")})
    github.ollama.script("backend", *[Hangs()] * 5)
    pull = github.propose({STORY: "# Cache the keys\n"}, run=False)

    run = github.run(pull.event, CREWGATE_MODEL_TIMEOUT="0.2")

    assert "timed out" in run.log
    for name in ("agent", "crew"):
        assert "vars.CREWGATE_MODEL_TIMEOUT" in str(MAIN["jobs"][name])


def test_the_nightly_run_fetches_the_model_that_crews_restore(github):
    def caches(job):
        steps = (MAIN["jobs"] | NIGHTLY["jobs"])[job]["steps"]
        found = ((re.match(r"actions/cache/(\w+)", it.get("uses", "")), it) for it in steps)
        return {verb[1]: step["with"] for verb, step in found if verb}

    assert caches("crew") == caches("agent") == {"restore": caches("model")["save"]}
    with ScriptedOllama(models=[], pullable=["tiny"]) as ollama:
        variables = {"OLLAMA_HOST": ollama.host, "CREWGATE_MODEL": "tiny"}
        runs = [Run(github, {}, **variables)._job(("model", "")) for _ in range(2)]

    assert [(run.code, "Fetching" in run.log) for run in runs] == [(0, True), (0, False)]


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [([], [".github"]), ([".gitea"], [".gitea"]), ([".gitea", ".github"], [".github", ".gitea"])],
)
def test_init_writes_where_the_forge_looks(tmp_path, theirs, ours):
    repo = QuickRepo(tmp_path / "repo")
    repo.commit({f"{folder}/workflows/ci.yml": "on: push\n" for folder in theirs})

    written = repo.ask("init", "--gate", "--source", ".").document["written"]

    folders = [f"{folder}/workflows" for folder in ours]
    assert [path for path in written if "crewgate.yml" in path] == [
        f"{folder}/crewgate.yml" for folder in folders
    ]
    assert f"{folders[0]}/crewgate/install.sh" in written


@pytest.mark.real
def test_the_install_step_reads_a_private_source_with_its_token(gitea, tmp_path):
    project = {
        "pyproject.toml": """
            [project]
            name = "tool"
            version = "1"
            scripts = {tool = "tool:main"}
            [build-system]
            requires = ["uv_build"]
            build-backend = "uv_build"
        """,
        "src/tool/__init__.py": "def main(): ...\n",
    }
    commit = gitea.govern(project).git("rev-parse", "HEAD")
    workflows = Workflows(f"git+{gitea.url}/{gitea.home}.git@{commit}")
    runner = QuickRepo(tmp_path / "runner")
    runner.write(workflows.installer_files() | {f"{workflows.installer}/pins.txt": ""})
    folders = [Path(program("uv")).parent, Path(sys.base_prefix, "bin"), os.environ["PATH"]]
    variables = {
        "PATH": ":".join(map(str, folders)),
        "UV_PYTHON_DOWNLOADS": "never",
        "UV_CACHE_DIR": str(tmp_path / "cache"),
        "RUNNER_TEMP": str(tmp_path),
        "GITHUB_PATH": str(tmp_path / "path"),
    }

    for token, is_installed in (("", False), (gitea.read_token, True)):
        environment = os.environ | variables | {"CREWGATE_SOURCE_TOKEN": token}
        command = ["sh", f"{workflows.installer}/install.sh"]
        done = subprocess.run(command, cwd=runner.folder, env=environment, capture_output=True)
        assert bool(list(tmp_path.glob("install-*/venv/bin/tool"))) == is_installed, done.stderr
    assert gitea.read_token.encode() not in done.stdout + done.stderr
