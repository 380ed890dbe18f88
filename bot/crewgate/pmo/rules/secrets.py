"""SECRET: a key in any commit stays in the history, whatever later commits do."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from crewgate.analysis import Source
from crewgate.analysis.secrets import Secret, find_secrets
from crewgate.pmo.case import Case
from crewgate.pmo.edits import Edit
from crewgate.pmo.findings import built_in
from crewgate.records.base import Status
from crewgate.records.change import Commit, Entry, FileChange
from crewgate.records.verdict import Finding

_UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")


class _Leak(NamedTuple):
    secret: Secret
    path: str | None  # none: in the commit's message
    commit: Commit | None


def secret_values(case: Case) -> frozenset[str]:
    """The values that the change brings in, for `redact(text, known=...)`. Reads every commit."""
    return frozenset(leak.secret.value for leak in Secrets(case).leaks())


class Secrets:
    def __init__(self, case: Case) -> None:
        self._case = case
        self._scanned: dict[tuple[str, str], list[Secret]] = {}

    def read(self, edit: Edit) -> None:
        # Spares a second read of the files that other rules open too.
        if edit.file.new and edit.file.new.is_file and edit.new:
            self._scanned[edit.path, edit.file.new.oid] = _scan_unless_clean(edit.new)

    def findings(self) -> Iterator[Finding]:
        for secret, path, commit in self.leaks():
            agents = self._case.authors_of(commit) if commit else self._case.agents_of(path or "")
            source = f"the commit {commit.sha[:10]}" if commit else "the change"
            place = f"{path}:{secret.line}" if path else "its message"
            yield built_in(
                "SECRET",
                Status.NON_CONFORME,
                f"{source} adds {secret.kind} in {place}",
                f"rewrite {source} without the value in {place}, as a later commit cannot take it "
                "out of the history; revoke it, and have the code given its secret at run time",
                path=path,
                line=secret.line if path else None,
                agent=next(iter(agents), None),
                about=secret.kind,
            )

    def leaks(self) -> Iterator[_Leak]:
        change = self._case.change
        reported: set[tuple[str | None, str]] = set()
        for commit in (*change.commits, None):
            found = [*self._added(commit), *(self._in_message(commit) if commit else ())]
            for leak in found:
                if (leak.path, leak.secret.value) not in reported:
                    reported.add((leak.path, leak.secret.value))
                    yield leak

    def _added(self, commit: Commit | None) -> Iterator[_Leak]:
        files = self._files_of(commit)
        found = [(file, secret) for file in files for secret in self._in(file.path, file.new)]
        if not found:
            return
        # A secret that leaves one file excuses one that enters another.
        spare = Counter(secret.value for file in files for secret in self._in(file.path, file.old))
        spare.subtract(secret.value for _, secret in found)
        for file, secret in found:
            earlier = (file.old, self._case.change.before.entry(file.path))
            was_here = any(secret.value == s.value for e in earlier for s in self._in(file.path, e))
            if spare[secret.value] < 0 and not was_here:
                yield _Leak(secret, file.path, commit)

    def _files_of(self, commit: Commit | None) -> Sequence[FileChange]:
        if commit is None:
            return self._case.files
        if not commit.is_merge:
            return commit.files
        # The objects of Git's automatic merge are not kept.
        before = self._case.change.before
        return [file._replace(old=before.entry(file.path)) for file in commit.files]

    def _in_message(self, commit: Commit) -> Iterator[_Leak]:
        stored = self._case.change.after.read(Entry("160000", commit.sha))
        message = stored.partition(b"\n\n")[2].decode(errors="replace")
        return (_Leak(secret, None, commit) for secret in find_secrets("", message))

    def _in(self, path: str, entry: Entry | None) -> list[Secret]:
        if entry is None or not (entry.is_file or entry.is_symlink):
            return []
        if (path, entry.oid) not in self._scanned:
            data = self._case.change.after.read(entry)
            self._scanned[path, entry.oid] = _scan_unless_clean(
                Source(path, data, self._case.cache)
            )
        return self._scanned[path, entry.oid]


def _scan_unless_clean(source: Source) -> list[Secret]:
    """Only the absence of secrets is ever cached."""
    scan = cache(lambda: _scan(source))
    return [] if source.cached(["has no secret"], lambda: not scan()) else scan()


def _scan(source: Source) -> list[Secret]:
    encoding = "utf-16" if source.data.startswith(_UTF16_MARKS) else "utf-8"
    return find_secrets(source.path, source.data.decode(encoding, errors="replace"))
