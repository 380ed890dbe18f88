"""Runs one program within limits on time and memory, and leaves nothing of it running."""

import os
import select
import signal
import subprocess
import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from crewgate.sandbox.memory import ProcessTree

HEAD_BYTES = 6_000
TAIL_BYTES = 18_000
_MARK = "CREWGATE_COMMAND"
_POLL_SECONDS = 0.05
_MEMORY_POLL_SECONDS = 0.1
_CHUNK_BYTES = 1 << 20  # no pipe holds more, so one read empties it


class Finished(NamedTuple):
    exit_code: int | None  # none: stopped at the timeout
    output: bytes


class _Output:
    """The head and the tail of a stream."""

    def __init__(self, pipe: int) -> None:
        self._pipe = pipe
        self._kept = bytearray()
        self._dropped = 0
        self.last_heard = time.monotonic()

    def read(self, patience: float) -> bool:
        """Take what is waiting. False once the stream has ended."""
        if not select.select([self._pipe], [], [], patience)[0]:
            return True
        chunk = os.read(self._pipe, _CHUNK_BYTES)
        self._kept += chunk
        self.last_heard = time.monotonic()
        if (excess := len(self._kept) - HEAD_BYTES - TAIL_BYTES) > 0:
            del self._kept[HEAD_BYTES : HEAD_BYTES + excess]
            self._dropped += excess
        return bool(chunk)

    def __bytes__(self) -> bytes:
        if not self._dropped:
            return bytes(self._kept)
        # Cut at line ends, so that no half of a path is left.
        head, tail = self._kept[:HEAD_BYTES], self._kept[HEAD_BYTES:]
        head, tail = head.rpartition(b"\n")[0] or head, tail.partition(b"\n")[2] or tail
        dropped = self._dropped + len(self._kept) - len(head) - len(tail)
        return bytes(head + f"\n[… {dropped} bytes left out …]\n".encode() + tail)


def run_process(
    arguments: Sequence[str],
    folder: Path,
    environment: Mapping[str, str],
    timeout: float,
    must_stop: Callable[[float], bool] | None = None,
    memory: int | None = None,
    confine: Callable[[], None] | None = None,
) -> Finished:
    """`must_stop` is told the seconds of silence. With it, the input is a pipe that stays open.

    `memory` caps, in megabytes, what the program and all that it starts hold together.
    `confine` is called in the new process, before the program starts.
    """
    mark = uuid.uuid4().hex
    deadline = time.monotonic() + timeout
    with subprocess.Popen(
        arguments,
        cwd=folder,
        env={**environment, _MARK: mark},
        stdin=subprocess.PIPE if must_stop else subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
        preexec_fn=confine,
    ) as process:
        assert process.stdout
        output = _Output(process.stdout.fileno())
        tree = ProcessTree(process.pid, f"{_MARK}={mark}".encode())
        measured, is_too_big = time.monotonic(), False
        try:
            # A background child may hold the pipe open, so its end is not waited for.
            is_open = True
            while process.poll() is None and time.monotonic() < deadline:
                if must_stop and must_stop(time.monotonic() - output.last_heard):
                    break
                if memory and time.monotonic() - measured > _MEMORY_POLL_SECONDS:
                    if is_too_big := tree.holds_more_than(memory):
                        break
                    measured = time.monotonic()
                if not (is_open := is_open and output.read(_POLL_SECONDS)):
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(_POLL_SECONDS)
            code = process.poll()
        finally:
            _kill_tree(process.pid, tree)
        output.read(0)
    if is_too_big:
        why = f"\n[killed: it held more than the limit of {memory} MB of memory]\n"
        return Finished(128 + signal.SIGKILL, bytes(output) + why.encode())
    # A death by signal is numbered as shells number it.
    return Finished(128 - code if code and code < 0 else code, bytes(output))


def _kill_tree(group: int, tree: ProcessTree) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)
    # A daemon leaves the group, but still carries this command's mark.
    for pid in tree.members():
        with suppress(OSError):
            os.kill(pid, signal.SIGKILL)
