"""The workflow files that `init` writes: their shape, two linters, and real runs under act."""

import ast
import os
import re
import subprocess
import sys
from functools import partial
from importlib import metadata
from pathlib import Path

import pytest
import yaml
from packaging.utils import canonicalize_name

from crewgate.forge.toolchains import TOOLCHAINS
from crewgate.forge.workflows import WORKFLOWS, Workflows
from support.crews import CACHE, LIMITS, STORY, crew
from support.forges.act import Act, evaluate
from support.forges.gitea_server import wait_for
from support.forges.sites import PullRequest, workflow_files
from support.forges.tools import program
from support.ledgers import OPENS_A_FILE
from support.quick_repos import QuickRepo
from support.repos import VAULT

ROOT = Path(__file__).parents[2]
SOURCE = "git+https://example.com/crewgate@0123456789abcdef0123456789abcdef01234567"
KINDS = {
    "gate": Workflows(crews=False),
    "crews": Workflows(toolchains=TOOLCHAINS),
    "gitea": Workflows(SOURCE, relayed=False),
    "own": Workflows("."),
}
MAIN, RELAY, _ = map(yaml.safe_load, Workflows().files().values())
PINS = dict(re.findall(r"^(\S+)==(\S+)", (ROOT / "bot/crewgate/forge/pins.txt").read_text(), re.M))


def test_crewgates_own_workflows_are_those_that_init_writes():
    """After a change to the templates: delete them, and run `crewgate init --source .`."""
    for path, text in workflow_files().items():
        assert (ROOT / path).read_text() == text


@pytest.mark.parametrize("kind", KINDS)
def test_no_job_both_writes_and_runs_judged_code(kind):
    text = KINDS[kind].files()[WORKFLOWS[0]]
    workflow = yaml.safe_load(text)

    assert workflow["permissions"] == {}
    assert "schedule" not in workflow[True]  # YAML reads the key `on` as true
    for name, job in workflow["jobs"].items():
        steps = set(re.findall(r"crewgate github (\w+)", str(job)))
        if name in ("intake", "verdict"):
            assert (steps, "install.sh worker" in str(job)) == ({name}, False)
        else:
            assert set(job["permissions"].values()) == {"read"}
            assert set(re.findall(r"secrets\.(\w+)", str(job))) <= {"CREWGATE_SOURCE_TOKEN"}
        assert job["timeout-minutes"]
        assert all("${{" not in step.get("run", "") for step in job["steps"])
    assert all(re.search("@[0-9a-f]{40}$", use) for use in re.findall(r"- uses: (\S+)", text))
    assert set(re.findall(r"ref: \S+ (\S+)", text)) == {"github.event.repository.default_branch"}


def test_a_gates_workflow_fits_on_two_screens():
    assert KINDS["gate"].files()[WORKFLOWS[0]].count("\n") <= 100


def test_the_pins_are_the_tested_versions():
    """After a change to constraints.txt, run scripts/write_pins.py."""
    tested = re.findall(r"^(\S+)==(\S+)", (ROOT / "constraints.txt").read_text(), re.M)

    assert PINS.items() <= {(canonicalize_name(name), version) for name, version in tested}


def test_the_pins_hold_all_that_the_jobs_which_write_can_import():
    package = ROOT / "bot/crewgate"
    waiting = [package / f"{name}.py" for name in ("cli/github", "forge/jobs/intake")]
    waiting += [package / "forge/jobs/verdict.py"]
    waiting += [*package.glob("pmo/**/*.py"), *package.glob("analysis/**/*.py")]  # loaded by name
    seen, outside = {package / "__init__.py"}, set()
    while waiting:
        if (file := waiting.pop()) in seen or not file.is_file():
            continue
        seen.add(file)
        for name in imported_by(file):
            top, *rest = name.split(".")
            outside.add(top)
            if top == "crewgate" and rest:
                module = package.joinpath(*rest)
                waiting += [module.with_suffix(".py"), module / "__init__.py"]
                waiting.append(module.parent / "__init__.py")

    outside -= {*sys.stdlib_module_names, "crewgate", "nono_py"}  # the last, as a sandbox starts
    providers = metadata.packages_distributions()
    assert {canonicalize_name(providers[name][0]) for name in outside} <= PINS.keys()


def imported_by(file):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))


@pytest.mark.parametrize(
    "source", ["crewgate", "crewgate==1.0", "https://me:pass@example.com/c", "/a\nb", "/${{x}}"]
)
def test_init_refuses_a_source_that_is_no_safe_address(repo, source):
    repo.crewgate("init", "--source", source).assert_refused("--source")
    assert not (repo.folder / ".github").exists()


@pytest.mark.parametrize(
    ("origin", "is_direct"),
    [
        (None, False),
        ("https://github.com/acme/vault", False),
        ("git@github.com:acme/vault.git", False),
        ("ssh://git@ssh.github.com:443/acme/vault.git", False),
        ("github-work:acme/vault.git", False),
        ("https://github.acme.example/acme/vault", True),
        ("http://localhost:3000/acme/github.com", True),
    ],
)
def test_no_workflow_for_github_com_has_the_trigger_that_it_blocks(tmp_path, origin, is_direct):
    repo = QuickRepo(tmp_path / "repo")
    if origin:
        repo.git("remote", "add", "origin", origin)

    repo.ask("init", "--gate", "--source", ".")

    main, relay, _ = ((repo.folder / path).read_text() for path in WORKFLOWS)
    assert ("pull_request_target:" in main, "pull_request:" in relay) == (is_direct, not is_direct)


def test_init_adds_crews_to_a_gates_workflow_unless_it_was_edited(tmp_path):
    repo, main = QuickRepo(tmp_path / "repo"), tmp_path / "repo" / WORKFLOWS[0]
    repo.commit({".gitignore": "*.whl\n"})
    repo.ask("init", "--gate")
    gate = main.read_text()
    repo.commit({WORKFLOWS[0]: f"{gate}# Ours\n"})
    assert ".whl" in repo.git("ls-files")

    assert "runs no crew" in repo.ask("init").err
    assert main.read_text().endswith("# Ours\n")

    main.write_text(gate)
    repo.ask("init")
    repo.ask("init", "--gate")
    assert {path: (repo.folder / path).read_text() for path in WORKFLOWS} == Workflows().files()


@pytest.mark.real
@pytest.mark.parametrize("linter", ["actionlint", "zizmor --offline"])
def test_the_linters_find_nothing(repo, linter):
    name, *flags = linter.split()
    files = {
        path.replace("crewgate", kind): text
        for kind, workflows in KINDS.items()
        for path, text in workflows.files().items()
    }
    repo.write(files)

    done = subprocess.run([program(name), *flags, *files], cwd=repo.folder, capture_output=True)

    assert done.returncode == 0, (done.stdout + done.stderr).decode()


@pytest.mark.real
@pytest.mark.parametrize(
    ("action", "facts", "route"),
    [
        ("opened", {}, "intake"),
        ("synchronize", {}, "push"),
        ("edited", {"changes": {"title": {"from": "Old"}}}, None),
        ("edited", {"changes": {"title": {"from": "Old"}, "base": {"ref": "old"}}}, "intake"),
        ("labeled", {"label": {"name": "urgent"}}, None),
        ("labeled", {"label": {"name": "crew:team"}}, "intake"),
        ("submitted", {"review": {"state": "commented", "body": "Nice"}}, None),
        ("submitted", {"review": {"state": "changes_requested", "body": None}}, "intake"),
    ],
)
def test_what_the_relay_starts_and_that_only_a_push_cancels_another(tmp_path, action, facts, route):
    event = {"action": action, "pull_request": {"number": 12}} | facts
    title = evaluate(tmp_path, RELAY["run-name"], event)
    asked = f"${{{{ {MAIN['jobs']['intake']['if']} }}}}|{MAIN['concurrency']['group']}"
    ended = {"workflow_run": {"display_title": title, "head_repository": {"id": 7}}}

    runs_intake, group = evaluate(tmp_path, asked, ended).split("|")

    assert runs_intake == ("true" if route == "intake" else "false")
    run_id = "1"  # always, under act
    assert group == f"crewgate 7 {'Relay: synchronize #12' if route == 'push' else run_id}"


@pytest.mark.real
@pytest.mark.parametrize(
    ("event", "starts"),
    [
        ({"action": "labeled", "label": {"name": "food"}, "issue": {"labels": []}}, "false"),
        ({"action": "closed", "issue": {"labels": [{"name": "food"}]}}, "false"),
        ({"action": "closed", "issue": {"labels": [{"name": "pmo:escalation"}]}}, "true"),
        ({"action": "created", "comment": {"body": "Thanks"}}, "false"),
        ({"action": "created", "comment": {"body": "@pmo approve Fine"}}, "true"),
    ],
)
def test_ordinary_talk_starts_no_job(tmp_path, event, starts):
    assert evaluate(tmp_path, f"${{{{ {MAIN['jobs']['intake']['if']} }}}}", event) == starts


def installed_as_the_readme_says(folder):
    assert "`pip install PATH/TO/THIS/CLONE`" in (ROOT / "README.md").read_text()
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    quickly = {"PIP_NO_COMPILE": "0", "PIP_QUIET": "1", "PYTHONPATH": ""}
    subprocess.run([folder / "bin/pip", "install", ROOT], env=os.environ | quickly, check=True)
    return folder / "bin/crewgate"


@pytest.mark.real
def test_from_the_readme_to_verdicts_of_the_unedited_workflow_under_act(github, tmp_path_factory):
    crewgate = installed_as_the_readme_says(tmp_path_factory.mktemp("venv"))
    github.run = partial(Act(tmp_path_factory.mktemp("act")).run, github)
    github.pull_event = lambda number, action, **_: github.relayed(numbered(number), action)
    admin = github.variables | {"GITHUB_TOKEN": github.token("maintainer"), "PYTHONPATH": ""}
    laptop = {"cwd": github.repo.folder, "env": os.environ | admin}

    def numbered(number):
        return PullRequest(github, number, github.get(f"/pulls/{number}")["head"]["ref"])

    def adopt(*flags):
        github.git("remote", "rename", "origin", "double")  # which init would take for Gitea
        subprocess.run([crewgate, "init", *flags], **laptop, check=True)
        github.git("remote", "rename", "double", "origin")
        github.repo.commit(message="Adopt crewgate")
        github.git("push", "-q", "origin", "main")

    policy = {"contracts/pmo.yaml": "pmo:\n  checks: {passes: 'true'}\n"}
    github.repo.commit(VAULT | policy | {"package.json": "{}", ".nvmrc": "22\n"})
    adopt("--gate")
    with subprocess.Popen([crewgate, "doctor", "--fix", "--yes", "--wait=300"], **laptop) as doctor:
        try:
            wait_for(lambda: github.state.threads, "the rehearsal")
            assert numbered(1).happened("opened").run.jobs == ["intake", "checks", "verdict"]
            assert doctor.wait(60) == 0
        finally:
            doctor.kill()
    assert "crewgate/pmo" in str(github.state.rulesets)
    github.git("pull", "-q", "origin", "main")
    github.repo.commit({"crews/team.yaml": crew(build="backend", expose="cloud")})
    adopt()

    pull = github.propose({"README.md": "# The vault\n"}, run=False).push(OPENS_A_FILE)
    assert (pull.run.jobs, pull.status) == (["checks", "verdict"], "failure")
    assert "Would install Node 22" in pull.run.log
    pull.say("author", "/pmo exception FORB-01 It is a cache")
    pull.say("maintainer", "/pmo approve Agreed", on=github.issues()[0]["number"])
    assert (pull.run.jobs, pull.status) == (["intake"], "success")

    github.ollama.script("backend", CACHE)
    github.ollama.script("cloud", LIMITS)
    story = github.propose({STORY: "# Cache the keys\n"})
    assert story.run.jobs == ["intake", "agent", "agent", "crew", "verdict"]
    assert story.head == github.branches()["synthesis/US-12"]
    github.fetch()
    [ledger] = github.repo.crewgate("verify", "--no-replay", "--format=json").document["ledgers"]
    assert (list(ledger["signed"]), ledger["unsigned"]) == (["pmo"], 0)
