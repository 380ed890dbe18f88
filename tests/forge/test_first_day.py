"""What `init` writes, where github.com and Gitea differ from the plain case."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from crewgate.forge.workflows import FILES, draft_workflows
from support.crews import CACHE, STORY, crew
from support.forges.jobs import Run
from support.forges.tools import program
from support.ledgers import OPENS_A_FILE
from support.quick_repos import QuickRepo
from support.scripted_ollama import Hangs, ScriptedOllama

SOURCE = "git+https://example.com/crewgate@0123456789abcdef0123456789abcdef01234567"
MAIN, RELAY = map(yaml.safe_load, draft_workflows(SOURCE).values())


def starts(folder, job, event, payload, variables):
    """Whether act runs a job that has this one's condition, as if on github.com."""
    probe = {"if": job["if"], "runs-on": "ubuntu-latest", "steps": [{"run": "true"}]}
    (folder / "probe.yml").write_text(yaml.safe_dump({"on": event, "jobs": {"probe": probe}}))
    (folder / "event.json").write_text(json.dumps(payload))
    command = [
        *(program("act"), event, "-W", "probe.yml", "-e", "event.json", "-s", "GITHUB_TOKEN=none"),
        *("-P", "ubuntu-latest=-self-hosted", "--action-offline-mode", "--no-cache-server"),
        *("--container-daemon-socket", "-", "--action-cache-path", str(folder / "cache")),
        "--env=GITHUB_REPOSITORY=acme/vault",
        *(f"--var={name}={value}" for name, value in variables.items()),
    ]
    alone = {"PATH": os.environ["PATH"], "HOME": str(folder), "ACT_DISABLE_VERSION_CHECK": "1"}
    done = subprocess.run(command, cwd=folder, env=alone, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return "Job succeeded" in done.stdout + done.stderr


@pytest.mark.real
@pytest.mark.parametrize(
    ("private", "fork", "setting", "route"),
    [
        (False, False, None, "relay"),
        (False, True, None, "relay"),
        (True, False, None, "direct"),
        (True, True, None, "direct"),
        (True, True, "true", "relay"),
        (False, True, "false", "direct"),
    ],
)
def test_a_pull_request_reaches_the_judge_by_exactly_one_route(
    tmp_path, private, fork, setting, route
):
    variables = {"CREWGATE_RELAY": setting} if setting else {}
    home = {"repository": {"private": private, "default_branch": "main"}}
    head = {"repo": {"full_name": "reader/vault" if fork else "acme/vault"}}
    opened = home | {"action": "opened", "pull_request": {"head": head}}
    intake = MAIN["jobs"]["intake"]

    ran = starts(
        tmp_path, RELAY["jobs"]["relay"], "pull_request", opened, {} if fork else variables
    )
    ended = {"event": "pull_request", "conclusion": "success" if ran else "skipped"}
    relayed = starts(tmp_path, intake, "workflow_run", home | {"workflow_run": ended}, variables)
    direct = starts(tmp_path, intake, "pull_request_target", opened, variables)

    assert (relayed, direct) == (route == "relay", route == "direct")


@pytest.mark.real
@pytest.mark.parametrize("action", ["labeled", "closed"])
def test_an_ordinary_issue_starts_no_job(tmp_path, action):
    """Apart from the whole workflow, as act cannot compute the matrix once `intake` is skipped."""
    food = {"name": "food"}
    event = {"action": action, "label": food, "issue": {"labels": [food]}}

    assert not starts(tmp_path, MAIN["jobs"]["intake"], "issues", event, {})


def relayed(github, pull, action, **variables):
    title = RELAY["run-name"].replace("${{ github.event.action }}", action)
    origin = {"head_branch": pull.branch, "head_sha": pull.head, "event": "pull_request"}
    origin |= {"display_title": title, "head_repository": {"owner": {"login": "maintainer"}}}
    event = github.event("workflow_run", "completed", workflow_run=origin)
    return github.run(event, GITHUB_EVENT_NAME="workflow_run", **variables)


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
        assert "vars.CREWGATE_MODEL_TIMEOUT" in MAIN["jobs"][name]["env"]["CREWGATE_MODEL_TIMEOUT"]


def test_the_nightly_run_fetches_the_model_that_crews_restore(github):
    def caches(job):
        steps = MAIN["jobs"][job]["steps"]
        found = ((re.match(r"actions/cache/(\w+)", it.get("uses", "")), it) for it in steps)
        return {verb[1]: step["with"] for verb, step in found if verb}

    assert caches("crew") == caches("agent") == {"restore": caches("model")["save"]}
    with ScriptedOllama(models=[], pullable=["tiny"]) as ollama:
        variables = {"OLLAMA_HOST": ollama.host, "CREWGATE_MODEL": "tiny"}
        runs = [Run(github, {}, **variables)._job(("model", "")) for _ in range(2)]

    assert [(run.code, "Fetching" in run.log) for run in runs] == [(0, True), (0, False)]


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [([], [".github"]), ([".gitea"], [".gitea"]), ([".gitea", ".github"], [".gitea", ".github"])],
)
def test_init_writes_where_the_forge_looks(tmp_path, theirs, ours):
    repo = QuickRepo(tmp_path / "repo")
    repo.commit({f"{folder}/workflows/ci.yml": "on: push\n" for folder in theirs})

    written = repo.ask("init", "--gate", "--source", ".").document["written"]

    assert set(written[1:]) == {f"{folder}/workflows/{name}" for folder in ours for name in FILES}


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
    [step] = [it for it in MAIN["jobs"]["intake"]["steps"] if it.get("name") == "Install crewgate"]
    folders = [Path(program("uv")).parent, Path(sys.base_prefix, "bin"), os.environ["PATH"]]
    variables = {
        "PATH": ":".join(map(str, folders)),
        "CREWGATE_SOURCE": f"git+{gitea.url}/{gitea.home}.git@{commit}",
        "UV_PYTHON_DOWNLOADS": "never",
        **{f"UV_{name}_DIR": str(tmp_path / name) for name in ("CACHE", "TOOL", "TOOL_BIN")},
    }

    for token, is_installed in (("", False), (gitea.read_token, True)):
        environment = os.environ | step["env"] | variables | {"CREWGATE_SOURCE_TOKEN": token}
        done = subprocess.run(["bash", "-c", step["run"]], env=environment, capture_output=True)
        assert (tmp_path / "TOOL_BIN/tool").exists() == is_installed, done.stderr
    assert gitea.read_token.encode() not in done.stdout + done.stderr
