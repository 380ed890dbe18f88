"""Shares the reading of a large change, or ledger, among the machine's cores."""

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, TypeVar

from crewgate.base.errors import CrewgateError

if TYPE_CHECKING:
    from multiprocessing.connection import Connection
    from multiprocessing.process import BaseProcess

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

ITEMS_A_WORKER = 40  # fewer do not repay its start
_MAX_WORKERS = 4  # each holds a syntax tree


def over_cores(work: Callable[[Item], Outcome], items: Sequence[Item]) -> Iterable[Outcome] | None:
    """Start `work` on every item now, and give the outcomes in order. None: not worth it."""
    # A fork hands `work` over with all that it refers to. Beside other threads it is unsafe.
    if sys.platform != "linux" or threading.active_count() > 1:
        return None
    count = min(len(os.sched_getaffinity(0)), len(items) // ITEMS_A_WORKER, _MAX_WORKERS)
    if count < 2:
        return None

    import multiprocessing

    forking = multiprocessing.get_context("fork")
    workers: list[tuple[BaseProcess, Connection]] = []
    for number in range(count):
        inbox, outbox = forking.Pipe(duplex=False)
        share = items[number::count]
        worker = forking.Process(target=_serve, args=(work, share, inbox, outbox), daemon=True)
        worker.start()
        outbox.close()
        workers.append((worker, inbox))
    return _gathered(workers, len(items))


def _serve(
    work: Callable[[Item], Outcome],
    share: Sequence[Item],
    inbox: "Connection",
    outbox: "Connection",
) -> None:
    inbox.close()  # or, with the parent gone, sending would wait for ever
    try:
        outbox.send([work(item) for item in share])
    except CrewgateError as error:
        outbox.send(str(error))
    except (KeyboardInterrupt, BrokenPipeError):
        return


def _gathered(workers: "list[tuple[BaseProcess, Connection]]", total: int) -> Iterator[Outcome]:
    shares = []
    for worker, inbox in workers:
        with inbox:
            try:
                shares.append(inbox.recv())
            except EOFError:
                shares.append("a process that shared the reading died: run the command again")
        worker.join()
    if problem := next((share for share in shares if isinstance(share, str)), None):
        raise CrewgateError(problem)
    for index in range(total):
        yield shares[index % len(shares)][index // len(shares)]
