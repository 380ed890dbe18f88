"""What a module's code does without today, and so may be forbidden."""

from collections.abc import Sequence
from typing import NamedTuple

from crewgate import analysis
from crewgate.analysis.files.languages import has_capabilities, pack_of
from crewgate.records.change import Snapshot

PHRASES = {
    "filesystem": "Direct filesystem access",
    "network": "Network access",
    "subprocess": "Running subprocesses",
    "environment": "Reading environment variables",
    "database": "Database access",
    "dynamic-code": "Dynamic code execution",
}
_MAX_UNCHECKED_SHARE = 0.1


class Habits(NamedTuple):
    forbidden: list[str]
    remark: str


def habits_of(tree: Snapshot, paths: Sequence[str]) -> Habits:
    code = [path for path in paths if analysis.is_code(path)]
    unchecked = [path for path in code if not has_capabilities(pack_of(path))]
    if not code:
        return Habits([], "There is no code here to draft forbidden lines from.")
    if len(unchecked) > len(code) * _MAX_UNCHECKED_SHARE:
        return Habits([], f"No forbidden line is drafted: {unchecked[0]} cannot be analysed.")
    unused = list(PHRASES)
    for path in paths:
        entry = tree.entry(path)
        may_be_source = analysis.language_of(path) or "." not in path.rpartition("/")[2]
        if not (unused and may_be_source and entry and entry.is_file):
            continue
        source = analysis.Facts(path, tree.read(entry))
        try:
            if has_capabilities(source.pack):
                unused = [name for name in unused if not source.capabilities().get(name, [])]
        except analysis.Unreadable as error:
            # Under any forbidden line, every later edit of this file would be stopped.
            return Habits([], f"No forbidden line is drafted: in {path}, {error.reason}.")
    if not unused:
        return Habits([], "No forbidden line is drafted: this code uses every capability.")
    remark = "The code does none of this today. Delete any line that it may come to need."
    return Habits([PHRASES[name] for name in unused], remark)
