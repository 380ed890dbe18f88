"""A real Redis server that keeps nothing on disk."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

from support.outside import conda_program, free_port, unavailable

PASSWORD = "only-for-this-test"


@contextmanager
def real_redis() -> Iterator[str]:
    """Its URL."""
    port = free_port()
    options = ["--bind", "127.0.0.1", "--port", str(port), "--save", "", "--requirepass", PASSWORD]
    command = [conda_program("redis-server"), *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            if not any("Ready to accept connections" in line for line in server.stdout):
                unavailable("redis-server stopped before it was ready")
            yield f"redis://:{PASSWORD}@127.0.0.1:{port}/0"
        finally:
            server.terminate()
