"""Runs a command that a model wrote, on a copy of a commit with that model's changes."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress

from crewgate.analysis.files.roles import artifact_of
from crewgate.base.errors import CrewgateError
from crewgate.repository.snapshots import CommitSnapshot
from crewgate.sandbox import overlay
from crewgate.sandbox.session import Sandbox, SetupFailed
from crewgate.sandbox.startup import reports_in
from crewgate.sandbox.workspace import SandboxCopy

_Changes = Mapping[str, str | None]
_LISTING = ".crewgate-files"
_LISTING_SECONDS = 60
_MAX_TEXT_BYTES = 2 * 2**20


def try_command(
    sandbox: Sandbox,
    base: str,
    commit: str,
    command: str,
    changes: _Changes,
    *,
    on_written: Callable[[_Changes], None] | None = None,
) -> tuple[int | None, str]:
    """The exit code, or None at the timeout, and the output.

    The set-up is that of `base`: it has the network, and nobody has judged what came after.
    """
    if problem := sandbox.problem:
        raise CrewgateError(f"the tool shell_command runs only in the sandbox, and {problem}")
    try:
        with sandbox.copy_of(commit, changes, setup_of=base) as copy:
            before = _states(copy) if on_written else {}
            # A model's lines run as in a terminal, where one that fails does not end the rest.
            lenient = "set +e +o pipefail\n" if on_written else ""
            exit_code, output = copy.run(lenient + command.replace("\0", ""), sandbox.timeout)
            if on_written:
                on_written(dict(_written(copy, before)))
    except SetupFailed as failure:
        return failure.result.exit_code, f"The command did not run, as {failure}"
    installed = CommitSnapshot(sandbox.repository, base)
    stale = (path for path in copy.newer_than_setup if not _holds(installed, path, changes))
    if newer := ", ".join(sorted(stale)):
        output = f"{output.rstrip()}\n[the set-up ran before the changes to {newer}]"
    return exit_code, output


def _holds(tree: CommitSnapshot, path: str, changes: _Changes) -> bool:
    entry, text = tree.entry(path), changes.get(path)
    return bool(entry and text is not None and tree.read(entry) == text.encode())


def _written(copy: SandboxCopy, before: Mapping[str, object]) -> Iterator[tuple[str, str | None]]:
    yield from ((path, None) for path in before if not os.path.lexists(copy.copy / path))
    for path, state in _states(copy).items():
        if state != before.get(path) and state[0] <= _MAX_TEXT_BYTES:
            with suppress(OSError, UnicodeDecodeError):
                yield path, (copy.copy / path).read_bytes().decode()


def _states(copy: SandboxCopy) -> dict[str, tuple[int, int]]:
    """The size and change time of each plain file that Git would commit."""
    # Git runs inside the sandbox, as the command may have written its settings.
    copy.run(
        f"git ls-files -z --cached --others --exclude-standard > ~/{_LISTING}", _LISTING_SECONDS
    )
    states = {}
    for name in b"".join(reports_in(copy.home, _LISTING)).split(b"\0"):
        path = os.fsdecode(name)
        is_inside = (copy.copy / path).is_relative_to(copy.copy)
        if is_inside and not artifact_of(path) and overlay.is_plain_file(copy.copy, path):
            status = (copy.copy / path).stat()
            states[path] = status.st_size, status.st_ctime_ns
    return states
