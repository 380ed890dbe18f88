"""An Ollama server of our own, that lives no longer than this process."""

import os
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

import httpx

from crewgate.base.text import one_line, plain_output
from crewgate.llm.model import ModelUnavailable

_START_SECONDS = 120
_STOP_SECONDS = 10
# Stops the server's process group when our pipe to it closes, even after kill -9.
_WITH_WATCHDOG = 'exec 3<&0; { read -r _ <&3; kill 0; } & exec "$0" serve 3<&- </dev/null'


@contextmanager
def local_server(program: str, environment: Mapping[str, str]) -> Iterator[str]:
    """Run `program serve` on a free port, and yield its URL once it answers."""
    port = _free_port()
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            ["/bin/sh", "-c", _WITH_WATCHDOG, program],
            env={**os.environ, **environment, "OLLAMA_HOST": f"127.0.0.1:{port}"},
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        try:
            if not _comes_up(process, port):
                log.seek(0)
                said = one_line(plain_output(log.read())[-300:]) or "it said nothing"
                raise ModelUnavailable(
                    f"Ollama did not start ({said}); run `{program} serve` to see why"
                )
            yield f"http://127.0.0.1:{port}"
        finally:
            _stop(process)


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def _comes_up(process: subprocess.Popen[bytes], port: int) -> bool:
    deadline = time.monotonic() + _START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        # Ollama listens at once, but answers only when it has looked for GPUs.
        with suppress(httpx.TransportError):
            httpx.get(f"http://127.0.0.1:{port}", timeout=_START_SECONDS, trust_env=False)
            return True
        time.sleep(0.05)
    return False


def _stop(process: subprocess.Popen[bytes]) -> None:
    try:
        process.communicate(timeout=_STOP_SECONDS)  # closes the pipe
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
