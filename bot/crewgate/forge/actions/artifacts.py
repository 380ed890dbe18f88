"""What a job that ran a model leaves for the next: a Git bundle, and a note about it."""

from pathlib import Path
from typing import TypeVar

import msgspec

from crewgate.base.errors import CrewgateError
from crewgate.base.files import write_file
from crewgate.base.text import one_line
from crewgate.forge.api.models import Sha
from crewgate.records.base import Gate, Record
from crewgate.records.dossier import Dossier
from crewgate.repository.git import Repository
from crewgate.repository.remotes import read_bundle, write_bundle

CREW = "crew"
_MAX_BYTES = 100_000_000

R = TypeVar("R", bound=Record)


class Round(Record):
    head: Sha
    gate: Gate
    dossier: Dossier


class CrewWork(Record):
    rounds: list[Round] = []  # oldest first
    agents: dict[str, Sha] = {}  # the tips of their branches
    problem: str | None = None  # why there is no work


def write_artifact(
    repository: Repository, folder: Path, name: str, note: Record, heads: list[str], since: str
) -> None:
    write_bundle(repository, folder / f"{name}.bundle", heads, since)
    write_file(folder / f"{name}.json", msgspec.json.encode(note))


def read_artifact(repository: Repository, folder: Path, name: str, model: type[R]) -> R | None:
    """The note, with its commits now in `repository`. None if that job left nothing."""
    # The older artifact actions, which other servers need, unpack each into a folder of its own.
    note = min(folder.rglob(f"{name}.json"), default=None)
    if note is None:
        return None
    bundle = note.with_suffix(".bundle")
    for file in filter(Path.exists, (note, bundle)):
        if file.is_symlink() or file.stat().st_size > _MAX_BYTES:
            raise CrewgateError(f"{file.name} is a link, or over the limit of {_MAX_BYTES:,} bytes")
    if bundle.exists():
        read_bundle(repository, bundle)
    try:
        return msgspec.json.decode(note.read_bytes(), type=model)
    except ValueError as error:
        raise CrewgateError(f"{note.name} is damaged: {one_line(str(error), 200)}") from None
