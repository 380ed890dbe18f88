"""What a run of a project's code did."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

Lines = Mapping[str, Collection[int]]  # by path

_FRAME = re.compile(r"([\w./@+-]+\.\w+)(?::|\", line )(\d{1,9})")
_NODE_FRAME = re.compile(r"^\s*(?:at|\u276f) .*:\d+:\d+\)?$", re.MULTILINE)


@dataclass(frozen=True)
class Call:
    """The last call of a function, with its values as short texts."""

    path: str
    line: int  # where the function starts
    arguments: Mapping[str, str]
    variables: Mapping[str, str]  # those that it set or changed
    result: str | None  # none: it raised


@dataclass(frozen=True)
class Trace:
    failing: Lines = field(default_factory=dict)
    passing: Sequence[Lines] = ()  # one for each test
    calls: Sequence[Call] = ()  # of the failing run
    functions: Collection[tuple[str, str]] = ()  # path and name of those that ran, on Node.js


def frames_in(output: str, paths: Collection[str]) -> list[tuple[str, int]]:
    """The places in `paths` that a traceback names, from the innermost outwards."""
    frames = []
    for written, line in _FRAME.findall(output):
        parts = written.split("/")  # a pasted traceback has another machine's folders in front
        endings = ("/".join(parts[start:]) for start in range(len(parts)))
        tried = (path for ending in endings for path in (ending, f"src/{ending}"))
        if path := next((each for each in tried if each in paths), None):
            frames.append((path, int(line)))
    return frames if _NODE_FRAME.search(output) else frames[::-1]
