"""Reads a collection's documents from a commit, so that no index is ever stale."""

from collections.abc import Sequence

from crewgate.base.errors import CrewgateError
from crewgate.base.text import one_line, printable
from crewgate.contracts.globs import Globs, checked_glob
from crewgate.memory.chunking import ChunkSettings
from crewgate.memory.knowledge import DocumentSet
from crewgate.repository.snapshots import CommitSnapshot


def read_collection(
    tree: CommitSnapshot, name: str, sources: Sequence[str], chunking: ChunkSettings
) -> DocumentSet:
    where = f"rag collection '{one_line(name)}'"
    try:
        wanted = Globs(map(_checked, sources))
    except ValueError as error:
        raise CrewgateError(f"{where}: {one_line(str(error))}") from None
    files = {
        path: entry for path, entry in tree.files().items() if path in wanted and entry.is_file
    }
    texts = {path: _text(tree.read(entry)) for path, entry in files.items()}
    documents = {printable(path): text for path, text in texts.items() if text is not None}
    for source in sources:
        matching = Globs([source])
        if not source.startswith("!") and not any(path in matching for path in documents):
            raise CrewgateError(
                f"{where}: '{one_line(source)}' matches no committed UTF-8 text file; "
                "commit the documents, and give their path from the repository's root"
            )
    return DocumentSet(documents, chunking)


def _checked(source: str) -> str:
    if "://" in source:
        raise ValueError(f"'{source}' is a URL; commit the document, and give its path")
    return checked_glob(source)


def _text(data: bytes) -> str | None:
    if b"\0" in data or data.startswith(b"%PDF-"):
        return None
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return None
