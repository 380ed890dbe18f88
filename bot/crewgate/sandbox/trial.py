"""Runs a command that a model wrote, on a copy of a commit with that model's changes."""

import tempfile
from collections.abc import Mapping
from pathlib import Path

from crewgate.errors import CrewgateError
from crewgate.repository.git import Repository
from crewgate.repository.snapshots import CommitSnapshot
from crewgate.sandbox import node, python
from crewgate.sandbox.bubblewrap import bubblewrap_problem
from crewgate.sandbox.workspace import Workspace


def try_command(
    repository: Repository,
    commit: str,
    timeout: int,
    command: str,
    changes: Mapping[str, str | None],
) -> tuple[int | None, str]:
    """The exit code, or None at the timeout, and the output. No path in `changes` is a link.

    The policy's set-up is left out: it would give the network to code that nobody has judged.
    """
    if problem := bubblewrap_problem():
        raise CrewgateError(f"the tool shell_command runs only in the sandbox, and {problem}")
    with tempfile.TemporaryDirectory(prefix="crewgate-", ignore_cleanup_errors=True) as scratch:
        workspace = Workspace(repository, commit, Path(scratch).resolve(), sandboxed=True)
        for path, text in changes.items():
            target = workspace.copy / path
            if text is None:
                target.unlink()
            else:
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(text.encode())
        node.lend_node_modules(workspace, list(CommitSnapshot(repository, commit).files()))
        python.lend_own_environment(workspace)
        return workspace.run(command, timeout)
