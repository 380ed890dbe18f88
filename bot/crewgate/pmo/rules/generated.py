"""GENERATED: an agent edits what a tool writes, and not what the tool reads."""

import posixpath
from collections.abc import Iterator
from typing import NamedTuple

from crewgate.analysis.files.languages import suffix_of
from crewgate.analysis.files.roles import is_lock_file, is_page, is_sample_data, is_test_code
from crewgate.analysis.packages.paths import is_manifest
from crewgate.pmo.edits import Edit, FileRule
from crewgate.pmo.findings import built_in
from crewgate.records.base import Status
from crewgate.records.verdict import Finding


class _Generated(NamedTuple):
    path: str
    is_edited: bool  # by an agent, under the same header
    named: frozenset[str]  # the files that its header names


class GeneratedFiles(FileRule[_Generated]):
    def read(self, edit: Edit) -> Iterator[_Generated]:
        side = edit.new or edit.old
        header = side.generated_header if side and not is_sample_data(edit.path) else None
        if header and not is_lock_file(edit.path):
            old, new = edit.old, edit.new
            # Another version or date in the header is the generator's own doing.
            is_edited = old and new and old.generated_header == header and old.text != new.text
            yield _Generated(edit.path, bool(edit.agent and is_edited), header.files)

    def findings(self, notes: list[_Generated]) -> Iterator[Finding]:
        edited = [note for note in notes if note.is_edited]
        written = {note.path for note in notes}
        others = [file.path for file in self.case.files if edited and file.path not in written]
        inputs = [path for path in others if not (is_test_code(path) or is_page(path))]
        suffixes = set(map(suffix_of, inputs))
        may_be_upgraded = any(is_manifest(path) or is_lock_file(path) for path in inputs)
        for path, _, named in edited:
            source = self._source_of(path, named)
            # A source may include others of its kind.
            is_left = source and suffix_of(source) not in suffixes and not may_be_upgraded
            is_alone = not (others if is_page(path) or is_test_code(path) else inputs)
            if is_left or is_alone:
                yield built_in(
                    "GENERATED",
                    Status.RESERVE,
                    f"{path} is generated, and changes without {source or 'its source'}",
                    f"change {source or 'its source'} and generate {path} again, or the next "
                    "run of its generator will undo the edit",
                    path=path,
                    agent=self.case.agent_of(path),
                )

    def _source_of(self, path: str, named: frozenset[str]) -> str | None:
        beside = (posixpath.join(posixpath.dirname(path), name) for name in named)
        found = (each for each in sorted({*named, *beside}) if each != path)
        return next(filter(self.case.change.after.entry, found), None)
