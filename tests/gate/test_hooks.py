"""The hooks judge what is about to be committed or pushed."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.ledgers import OPENS_A_FILE
from support.outside import fetched
from support.repos import Repo

ROOT = Path(__file__).parents[2]


def hook(repo):
    return repo.crewgate("hook", "pre-commit")


def test_the_index_is_judged_and_neither_the_work_tree_nor_the_last_commit(vault):
    vault.write(OPENS_A_FILE)
    assert hook(vault).code == 0
    vault.git("add", "-A")
    assert (hook(vault).code, "src/storage/cache.py:1" in hook(vault).out) == (1, True)

    vault.change({})
    vault.git("rm", "-q", *OPENS_A_FILE)

    assert hook(vault).code == 0


def test_an_escalation_is_shown_and_let_through_and_no_check_runs(vault):
    vault.commit({"contracts/pmo.yaml": "pmo: {checks: {unit: 'exit 1'}}\n"})
    vault.git("rm", "-q", "contracts/api.yaml")

    result = hook(vault)

    assert (result.code, "ESCALADE  POLICY" in result.out) == (0, True)


def test_a_first_commit_passes(repo):
    assert hook(repo).code == 0


def test_what_a_merge_brings_from_main_is_not_held_against_the_branch(vault):
    vault.change({"README.md": "# more\n"})
    vault.git("switch", "-q", "main")
    vault.commit(OPENS_A_FILE)
    vault.git("switch", "-q", "work")
    vault.git("merge", "-q", "--no-commit", "main")

    assert hook(vault).code == 0


@pytest.mark.real
def test_real_pre_commit_installs_the_hooks_and_they_stop_a_commit_and_a_push(
    vault, tmp_path, monkeypatch
):
    install = ["venv/bin/pip", "install", "pre-commit"]
    tools = fetched("pre-commit", [sys.executable, "-m", "venv", "venv"], install)
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))
    source = Repo(tmp_path / "crewgate")
    for name in ("bot", "crews", "schemas", "vscode"):
        shutil.copytree(ROOT / name, source.folder / name, ignore=shutil.ignore_patterns("*.pyc"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".pre-commit-hooks.yaml"):
        shutil.copy(ROOT / name, source.folder)
    hooks = "[{id: crewgate}, {id: crewgate-push}]"
    config = f"repos: [{{repo: '{source.folder}', rev: '{source.commit()}', hooks: {hooks}}}]\n"
    vault.commit({".pre-commit-config.yaml": config})
    vault.git("clone", "-q", "--bare", ".", str(tmp_path / "origin"))
    vault.git("remote", "add", "-f", "origin", str(tmp_path / "origin"))

    def run(*command):
        done = subprocess.run(command, cwd=vault.folder, capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr

    assert run(tools / "venv/bin/pre-commit", "install", "-tpre-commit", "-tpre-push")[0] == 0
    vault.write({"README.md": "# more\n"})
    code, said = run("git", "commit", "-am", "Clean")
    assert code == 0, said
    assert run("git", "push", "origin", "main")[0] == 0
    vault.write({"src/storage/hsm.py": "open('keys')\n"})
    code, said = run("git", "commit", "-am", "Broken")
    assert (code, "FORB-01" in said) == (1, True), said

    vault.git("switch", "-qc", "work")
    vault.git("-c", f"core.hooksPath={os.devnull}", "commit", "-am", "Broken")
    vault.git("switch", "-q", "main")
    code, said = run("git", "push", "origin", "work")
    assert (code, "FORB-01" in said) == (1, True), said
