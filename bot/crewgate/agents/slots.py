"""Bounds the requests in flight to one server."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Slots:
    def __init__(self, jobs: int) -> None:
        self._free = threading.Semaphore(max(jobs, 1))
        self._lock = threading.Lock()
        self._started = self._ended = 0

    @contextmanager
    def taken(self) -> Iterator[Callable[[], bool]]:
        """Yields a function that says whether this request has been the only one so far."""
        with self._free:
            with self._lock:
                was_idle = self._started == self._ended
                self._started += 1
                number = self._started
            try:
                yield lambda: was_idle and self._started == number
            finally:
                with self._lock:
                    self._ended += 1
