"""CHANGE: the policy's rules on the change as a whole, its size and what must come with what."""

import posixpath
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import structs

from crewgate.analysis.files.roles import is_lock_file
from crewgate.analysis.files.source import is_binary
from crewgate.base.text import counted, printable
from crewgate.contracts.globs import Globs
from crewgate.pmo.case import Case
from crewgate.pmo.findings import built_in
from crewgate.records.base import Status
from crewgate.records.change import Entry, FileChange, Snapshot
from crewgate.records.verdict import Finding

_SPLIT = "split the change into smaller ones"


class Excess(NamedTuple):
    message: str
    action: str
    agent: str | None
    about: str


def change_rules(case: Case) -> Iterator[Finding]:
    for rule in case.policy.settings.changes:
        paths, excepted = Globs(rule.paths), Globs(rule.except_)
        files = [
            file
            for file in case.files
            if file.path in paths and file.path not in excepted
            if rule.applies_to == "everyone" or case.agents_of(file.path)
        ]
        found = excesses(case, files, rule.max_files, rule.max_lines, rule.needs)
        for message, action, agent, what in found:
            about, status = f"{', '.join(rule.paths)}: {what}", Status(rule.status)
            finding = built_in("CHANGE", status, message, action, agent=agent, about=about)
            yield structs.replace(finding, rule_text=printable(rule.text or rule.describe()))


def excesses(
    case: Case,
    files: list[FileChange],
    max_files: int | None,
    max_lines: int | None,
    needs: list[str],
) -> Iterator[Excess]:
    agent = case.agent_of(*(file.path for file in files))
    edits = with_moves_joined([file for file in files if not is_lock_file(file.path)])
    if max_files is not None and len(edits) > max_files:
        message = f"the change has {counted(len(edits), 'file')}, and the limit is {max_files}"
        yield Excess(message, _SPLIT, agent, "files")
    if max_lines is not None:
        size = sum(sum(_added_and_removed(case, file)) for file in edits)
        if size > max_lines:
            message = f"the change has {counted(size, 'line')}, and the limit is {max_lines}"
            yield Excess(message, _SPLIT, agent, "lines")
    yield from _needs(case, Globs(needs), files) if needs else ()


def _needs(case: Case, needed: Globs, files: list[FileChange]) -> Iterator[Excess]:
    causes = [file.path for file in files if file.path not in needed]
    if not causes:
        return
    offered = with_moves_joined([file for file in case.files if file.path in needed])
    if any(_gains_content(case, file) for file in offered):
        return
    others = f" and {counted(len(causes) - 1, 'more file')}" if causes[1:] else ""
    places = " or ".join(needed.included)
    owners = filter(None, map(case.policy.owner_of, needed.samples().values()))
    crew = {task.agent for task in case.dossier.plan}
    agent = next((owner for owner in owners if owner in crew), None) or case.agent_of(*causes)
    message = f"the change has {causes[0]}{others}, and adds nothing to {places}"
    yield Excess(message, f"add what goes with the change to {places}", agent, places)


def with_moves_joined(files: Sequence[FileChange]) -> list[FileChange]:
    """A deleted and an added file with the same content, or else the same name, are one."""
    gone = {file.path: file.old for file in files if file.old and not file.new}
    rest = [file for file in files if file.new]
    for key in (lambda _, entry: entry, lambda path, _: posixpath.basename(path)):
        origins: dict[object, list[str]] = {}
        for path, entry in gone.items():
            origins.setdefault(key(path, entry), []).append(path)
        for index, file in enumerate(rest):
            if not file.old and (paths := origins.get(key(file.path, file.new))):
                rest[index] = file._replace(old=gone.pop(paths.pop()))
    return [*rest, *(FileChange(path, entry, None) for path, entry in gone.items())]


def _gains_content(case: Case, file: FileChange) -> bool:
    if not file.new or file.new == file.old:
        return False
    data = case.change.after.read(file.new) if file.new.is_file else b"\0"
    return is_binary(data) or _added_and_removed(case, file)[0] > 0


def _added_and_removed(case: Case, file: FileChange) -> tuple[int, int]:
    """Blank lines, lines that only move within the file, and binary files count for nothing."""
    if file.old == file.new:
        return 0, 0
    old, new = _lines(case.change.before, file.old), _lines(case.change.after, file.new)
    return (new - old).total(), (old - new).total()


def _lines(tree: Snapshot, entry: Entry | None) -> Counter[bytes]:
    data = tree.read(entry) if entry and entry.is_file else b""
    return Counter(() if is_binary(data) else filter(bytes.strip, data.splitlines()))
