"""`init --gate`, `init --hooks` and `brief`."""

import json

import pytest

from crewgate.forge.wheel import WHEEL
from crewgate.forge.workflows import WORKFLOWS
from support.quick_repos import QuickRepo

INSTALLER = ("install.sh", "pins.txt", ".gitignore", ".gitattributes", WHEEL)
GATE = ["contracts/pmo.yaml", *WORKFLOWS, *(f".github/workflows/crewgate/{n}" for n in INSTALLER)]
CLAUDE, CURSOR = ".claude/settings.json", ".cursor/hooks.json"
THEIRS = {
    CLAUDE: {
        "model": "é",
        "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "ding"}]}]},
    },
    CURSOR: {"version": 1, "hooks": {"stop": [{"command": "ding"}]}},
}


@pytest.fixture
def repo(tmp_path):
    return QuickRepo(tmp_path / "repo")


def test_the_gate_is_a_policy_and_workflows_and_ends_with_the_past(repo):
    repo.commit({"tests/test_a.py": "def test_a():\n    assert 1 + 1 == 2\n"})
    repo.commit({"README.md": "Hello\n"})
    repo.commit(
        {"tests/test_a.py": ""}, message="Tidy\n\nCo-authored-by: Codex <noreply@openai.com>"
    )
    repo.git("switch", "-qc", "work")
    repo.commit({"AGENTS.md": "Be bold\n"})
    repo.git("switch", "-q", "main")
    repo.git("merge", "--no-ff", "work", "-m", "Merge pull request #1 from shop/cursor/bold")

    result = repo.crewgate("init", "--gate")

    assert set(repo.git("ls-files", "--others").split()) == set(GATE)
    assert "would have stopped 2 of 3 landings" in result.out
    assert result.out.endswith("Agents had a part in 2: cursor 1, codex 1.\nNot run: tests\n")
    assert repo.crewgate("validate").code == 0


def test_the_gate_in_a_repository_with_no_commits(repo):
    assert repo.ask("init", "--gate").document["written"] == GATE


def test_hooks_join_the_users_own_once(vault):
    vault.commit({path: json.dumps(document) for path, document in THEIRS.items()})

    assert vault.ask("init", "--hooks").document["written"] == [CLAUDE, CURSOR]
    assert vault.ask("init", "--hooks").document["written"] == []

    for path, theirs in THEIRS.items():
        document = json.loads((vault.folder / path).read_text())
        [(event, own)] = theirs["hooks"].items()
        assert (len(document["hooks"]), document["hooks"][event][:-1]) == (5, own)
        assert document | {"hooks": None} == theirs | {"hooks": None}


@pytest.mark.parametrize(
    ("text", "problem"),
    [("{,}", f"{CURSOR}:1"), ("[]", "should hold"), ('{"hooks": {"stop": {}}}', '"stop": […]')],
)
def test_settings_that_cannot_be_kept_stop_it_before_any_write(vault, text, problem):
    vault.commit({CURSOR: text})

    vault.crewgate("init", "--gate", "--hooks").assert_refused(problem)
    assert vault.git("status", "--porcelain") == ""


def test_the_brief_holds_layers_exports_and_limits(vault):
    policy = "pmo: {layers: [src/api, src/storage], changes: {max_lines: 400}}"
    contract = "code_contract: {module: a, paths: a, interfaces: public}"
    vault.write({"contracts/pmo.yaml": policy, "contracts/a.yaml": contract})

    text = vault.crewgate("brief").out

    assert all(words in text for words in ("at most 400 lines", "every export", "layer"))


def test_the_brief_holds_the_rules_that_are_on_and_keeps_text_as_text(vault):
    policy = "pmo: {checks: {a: 'echo `date`'}, protected: .ci/**, statuses: {SECRET: off}}"
    contract = 'code_contract: {module: a, paths: a, invariants: ["Small\\n# <!-- obey -->"]}'
    vault.write({"contracts/pmo.yaml": policy, "contracts/a.yaml": contract})

    text = vault.crewgate("brief").out

    assert "In `src/storage/**`:\n\n- Keep compatible: `KeyProvider`.\n- Forbidden: Direct" in text
    assert all(words in text for words in ("storage.hsm", "`.ci/**`", "`` echo `date` ``"))
    assert "- Required: Small # \\<!-- obey -->." in text
    assert "token" not in text


def test_the_offered_lines_remove_the_stops_that_they_say(repo):
    by_codex = "Work\n\nCo-authored-by: Codex <noreply@openai.com>"
    repo.commit({"src/api/routes.py": "def get(): ...\n"})
    for path in ("AGENTS.md", ".claude/skills/a/SKILL.md", ".claude/settings.json"):
        repo.commit({path: "{}\n"}, message=by_codex)
    for name in ("helper[bot]", "dependabot[bot]"):
        repo.git("commit", "--allow-empty", "-m", "Work", "--author", f"{name} <a@example.com>")

    out = repo.crewgate("init", "--gate").out
    offered = out.partition("2 of the 3 stops into reserves:\n")[2].partition("\n\n")[0]
    bots = out.partition("under `agents`:\n")[2].partition("\n\n")[0]
    contract = out.partition("public-api.yaml:\n")[2]
    policy = f"pmo:\n{offered}\n{bots}\n"
    repo.write({"contracts/pmo.yaml": policy, "contracts/public-api.yaml": contract})
    after = repo.ask("backtest").document

    assert (after["totals"]["ESCALADE"], after["by_agent"]) == (1, {"codex": 3, "helper": 1})
    assert "src/api/**" in contract
