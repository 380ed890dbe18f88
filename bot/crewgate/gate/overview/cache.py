"""Remembers summaries by the Git id of their folder, so that only what moved is read again."""

import json
from contextlib import suppress

from crewgate import __version__
from crewgate.base.files import write_file
from crewgate.gate.overview.summaries import Summary, summarise
from crewgate.gate.parallel import over_cores
from crewgate.repository.git import Repository
from crewgate.repository.ledger import Ledger

_LAYOUT = f"{__version__} {' '.join(Summary.__annotations__)}"


def summaries(repository: Repository, ledgers: list[Ledger]) -> list[tuple[Ledger, Summary]]:
    """A workflow that is the very same in two ledgers comes once."""
    file = repository.state_dir / "status.json"
    known: dict[str, Summary] = {}
    with suppress(OSError, ValueError, KeyError, TypeError):
        known = dict(json.loads(file.read_bytes())[_LAYOUT])
    places: dict[str, tuple[Ledger, str]] = {}
    for ledger in ledgers:
        for workflow, entry in ledger.children("verdicts").items():
            if entry.is_folder:
                places.setdefault(f"{entry.oid} {workflow}", (ledger, workflow))

    def read(key: str) -> Summary:
        return summarise(*places[key])

    new = [key for key in places if key not in known]
    every = known | dict(zip(new, over_cores(read, new) or map(read, new), strict=True))
    found = {key: (ledger, every[key]) for key, (ledger, _) in places.items()}
    if found.keys() != known.keys():
        with suppress(OSError):  # a read-only repository is only slower
            write_file(file, json.dumps({_LAYOUT: {key: row[1] for key, row in found.items()}}))
    return [row for row in found.values() if row[1]["verdicts"] or row[1]["decisions"]]
