"""Finding files: by folder, by name, by content and by subject."""

import time

import regex

from crewgate.base.text import one_line
from crewgate.contracts.globs import Globs, checked_glob
from crewgate.memory.chunking import ChunkSettings
from crewgate.memory.knowledge import DocumentSet, cited
from crewgate.tools.context import ToolContext
from crewgate.tools.definition import ToolError, tool
from crewgate.tools.paths import listing, plain, under

_GREP_SECONDS = 10.0
_PASSAGES = 5
_PASSAGE = ChunkSettings(max_tokens=200, overlap=0)


@tool
def directory_read(context: ToolContext, path: str = ".") -> str:
    """List the files and folders in a folder of the repository."""
    inside = (file.removeprefix(f"{plain(path)}/") for file in under(context.files, path))
    return listing(sorted({"".join(file.partition("/")[:2]) for file in inside}))


@tool
def glob(context: ToolContext, pattern: str) -> str:
    """List the files whose path matches a pattern such as src/**/*.py."""
    try:
        globs = Globs([checked_glob(pattern if "/" in pattern else f"**/{pattern}")])
    except ValueError as error:
        raise ToolError(f"Unusable pattern: {one_line(str(error), 300)}.") from None
    return listing([path for path in context.files.paths() if path in globs])


@tool
def grep(context: ToolContext, pattern: str, path: str = ".", ignore_case: bool = False) -> str:
    """Find the lines that match a regular expression, in a file or a folder."""
    try:
        compiled = regex.compile(pattern, regex.IGNORECASE if ignore_case else 0)
    except regex.error as error:
        raise ToolError(f"Unusable regular expression: {error}.") from None
    deadline, found = time.monotonic() + _GREP_SECONDS, []
    try:
        for file in under(context.files, path):
            text = context.files.text(file)
            for number, line in enumerate(text.split("\n") if text else (), 1):
                left = max(deadline - time.monotonic(), 0)
                if compiled.search(line.removesuffix("\r"), timeout=left):
                    found.append(f"{file}:{number}: {one_line(line, 200)}")
    except TimeoutError:
        raise ToolError("The search took too long: simplify it, or narrow the path.") from None
    return listing(found)


@tool
def directory_search(context: ToolContext, query: str, path: str = ".") -> str:
    """Find the passages of a folder's files that are most about some words."""
    texts = {file: context.files.text(file) or "" for file in under(context.files, path)}
    return cited(DocumentSet(texts, _PASSAGE).search(query, _PASSAGES)) or "No match."
