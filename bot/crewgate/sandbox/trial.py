"""Runs a command that a model wrote, on a copy of a commit with that model's changes."""

from collections.abc import Mapping

from crewgate.errors import CrewgateError
from crewgate.sandbox.session import Sandbox, SetupFailed


def try_command(
    sandbox: Sandbox, base: str, commit: str, command: str, changes: Mapping[str, str | None]
) -> tuple[int | None, str]:
    """The exit code, or None at the timeout, and the output.

    The set-up is that of `base`: it has the network, and nobody has judged what came after.
    """
    if problem := sandbox.problem:
        raise CrewgateError(f"the tool shell_command runs only in the sandbox, and {problem}")
    try:
        with sandbox.copy_of(commit, changes, setup_of=base) as copy:
            exit_code, output = copy.run(command, sandbox.timeout)
    except SetupFailed as failure:
        return failure.result.exit_code, f"The command did not run, as {failure}"
    if newer := ", ".join(sorted(copy.newer_than_setup)):
        output = f"{output.rstrip()}\n[the set-up ran before the changes to {newer}]"
    return exit_code, output
