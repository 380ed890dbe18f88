"""Imports are most of a small judgement's time. These lists hold what it may import.

If a test here fails, import the new module only where it is needed. A rule that most changes do
not need takes a `scope` in `records/rules.py`.
"""

import json
import os
import subprocess
import sys

import pytest

from support.repos import Repo

PROGRAM = """
import atexit, sys
before = set(sys.modules)
loaded = lambda: {name for name, module in sys.modules.items() if module}
atexit.register(lambda: print("\\n", *loaded() - before, file=sys.stderr))
from crewgate.cli import main
main()
"""
ALWAYS = {"crewgate", "msgspec", "typing_extensions"}
TO_PARSE = {"ast_grep_py", "yaml"}
SLOW_STANDARD = {
    *("asyncio", "concurrent", "difflib", "email", "importlib.metadata", "logging"),
    *("multiprocessing", "socket", "sqlite3", "ssl", "tarfile", "unittest", "xml", "zipfile"),
}
LAYERS = {"analysis", "base", "cli", "contracts", "gate", "pmo", "records", "repository"}
FOR_PEOPLE = {
    "analysis": "code coding_agents facts files project secrets tools",
    "analysis.code": "matching modules",
    "analysis.tools": "paths workflows",
    "pmo.rules": "bans boundaries changes content dead dossier evidence governance prose secrets"
    " weakened",
    "pmo.rules.weakened": "rule weakening",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("repo"))
    contract = "code_contract: {module: a, paths: [src/**], forbidden: [Network access]}"
    repo.commit({"contracts/a.yaml": contract, "contracts/pmo.yaml": "pmo: {timeout: 60}"})
    repo.change({"src/a.py": "import socket\n\nsocket.create_connection(('a', 1))\n"})
    return repo.folder


def imported(folder, *arguments, event=None):
    environment = {
        name: value for name, value in os.environ.items() if name not in ("CI", "CREWGATE_CACHE")
    }
    command = [sys.executable, "-c", PROGRAM, *arguments]
    done = subprocess.run(
        command,
        cwd=folder,
        env=environment,
        input=json.dumps(event),
        capture_output=True,
        text=True,
    )
    assert "FORB-01" in done.stdout, done.stderr
    return set(done.stderr.splitlines()[-1].split())


def libraries(modules):
    # Compiled libraries also register modules for their own use, under these names.
    own_use = ("_", "cython_runtime")
    tops = {name.partition(".")[0] for name in modules if not name.startswith(own_use)}
    return tops - sys.stdlib_module_names


def below(package, modules):
    prefix = f"{package}."
    return {name[len(prefix) :].partition(".")[0] for name in modules if name.startswith(prefix)}


@pytest.mark.parametrize(
    "arguments", ["judge", "judge --worktree --agent claude --format json", "hook claude"]
)
def test_a_small_judgement_imports_two_parsers_and_no_later_layer(folder, arguments):
    write = {"file_path": "src/b.py", "content": "import socket\n\nsocket.socket()\n"}
    event = {"hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": write}
    modules = imported(folder, *arguments.split(), event=event)
    packages = {
        name.split(".")[1]
        for name in modules
        if name.startswith("crewgate.") and name.count(".") > 1
    }

    assert libraries(modules) <= ALWAYS | TO_PARSE
    assert modules & SLOW_STANDARD == set()
    assert packages <= LAYERS


def test_with_a_warm_cache_it_imports_no_parser_and_few_rules(folder):
    imported(folder, "judge")
    modules = imported(folder, "judge")

    assert libraries(modules) <= ALWAYS
    for package, allowed in FOR_PEOPLE.items():
        assert below(f"crewgate.{package}", modules) - set(allowed.split()) == set(), package
