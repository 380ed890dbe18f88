"""Runs the set-up and the checks on one commit."""

import tempfile
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from pathlib import Path

from crewgate.errors import CrewgateError
from crewgate.records.dossier import SETUP, CheckResult, Evidence
from crewgate.repository.git import Repository
from crewgate.repository.snapshots import CommitSnapshot
from crewgate.sandbox import node, python
from crewgate.sandbox.bubblewrap import bubblewrap_problem
from crewgate.sandbox.visible import READ_VARIABLE
from crewgate.sandbox.workspace import Workspace
from crewgate.text import one_line

_START_SECONDS = 60
_COMMAND_NOT_FOUND = 127


def collect_evidence(
    repository: Repository,
    commit: str,
    tree: str,
    *,
    setup: str | None,
    commands: Mapping[str, str],
    timeout: int,
    say: Callable[[str], None],
) -> Evidence:
    """Each check starts from the files as the set-up left them. If that fails, none runs."""
    problem = bubblewrap_problem()
    evidence = Evidence(tree=tree, sandbox="none" if problem else "bubblewrap")
    if not setup and not commands:
        return evidence
    if problem:
        say(f"Warning: no sandbox, so commands can reach your files and the network; {problem}")
    with tempfile.TemporaryDirectory(prefix="crewgate-", ignore_cleanup_errors=True) as scratch:
        workspace = Workspace(repository, commit, Path(scratch).resolve(), sandboxed=not problem)
        python.show_named_environments(workspace, commands.values())
        _prepare(workspace, setup, list(CommitSnapshot(repository, commit).files()))

        def run(name: str, command: str, network: bool = False) -> CheckResult:
            say(f"{one_line(name)}: {one_line(command, 200)}")
            exit_code, output = workspace.run(command, timeout, network)
            result = CheckResult(name=name, command=command, exit_code=exit_code, output=output)
            say(f"{one_line(name)}: {result.outcome}")
            if exit_code == _COMMAND_NOT_FOUND and not problem:
                say(f"If it is installed off PATH, list its folder in {READ_VARIABLE}")
            return result

        installed = run(SETUP, setup, network=True) if setup else None
        checks = []
        if installed is None or installed.passed:
            for number, (name, command) in enumerate(commands.items(), 1):
                with workspace.undone_afterwards() if number < len(commands) else nullcontext():
                    checks.append(run(name, command))
    return evidence.model_copy(update={"setup": installed, "checks": checks})


def _prepare(workspace: Workspace, setup: str | None, files: list[str]) -> None:
    if setup:
        python.make_fresh_environment(workspace, setup, files)
        tools = [workspace.root / "node_modules/.bin", workspace.home_inside / ".local/bin"]
        workspace.path[1:1] = tools
        return
    node.lend_node_modules(workspace, files)
    python.lend_own_environment(workspace)
    # A sandbox that cannot start is the machine's fault, and must not count against the change.
    exit_code, output = workspace.run(":", _START_SECONDS)
    if exit_code != 0:
        raise CrewgateError(f"the sandbox does not start: {one_line(output, 400)}")
