"""SECRET: a key in any commit stays in the history, whatever later commits do."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from crewgate.analysis.files.roles import is_test_code
from crewgate.analysis.files.source import is_binary
from crewgate.analysis.secrets import MAX_SEARCHED, Secret, find_secrets
from crewgate.pmo.case import Case
from crewgate.pmo.edits import Edit, FileRule
from crewgate.pmo.findings import built_in
from crewgate.records.base import Status
from crewgate.records.change import Commit, Entry, FileChange
from crewgate.records.verdict import Finding

_Blob = tuple[str, str]  # a path, and the id of its content


class _Leak(NamedTuple):
    secret: Secret
    path: str | None  # none: in the commit's message
    commit: Commit | None


def secret_values(case: Case) -> frozenset[str]:
    """The values that the change brings in, for `redact(text, known=...)`. Reads every commit."""
    return frozenset(leak.secret.value for leak in _History(case, {}).leaks())


class Secrets(FileRule[Finding | tuple[_Blob, list[Secret]]]):
    def read(self, edit: Edit) -> Iterator[Finding | tuple[_Blob, list[Secret]]]:
        if not (edit.file.new and edit.file.new.is_file and edit.new):
            return
        yield (edit.path, edit.file.new.oid), edit.new.secrets
        if len(edit.new.data) > MAX_SEARCHED and not is_binary(edit.new.data):
            yield built_in(
                "UNREADABLE",
                Status(self.case.policy.settings.unchecked),
                f"{edit.path} is larger than {MAX_SEARCHED // 2**20} MiB, so it was only searched "
                "for tokens of a known format",
                f"check that {edit.path} holds no password or key, or keep it in Git LFS",
                path=edit.path,
                about="too large",
            )

    def findings(self, notes: list[Finding | tuple[_Blob, list[Secret]]]) -> Iterator[Finding]:
        yield from (note for note in notes if isinstance(note, Finding))
        scanned = dict(note for note in notes if not isinstance(note, Finding))
        for secret, path, commit in _History(self.case, scanned).leaks():
            agents = self.case.authors_of(commit) if commit else self.case.agents_of(path or "")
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


class _History:
    def __init__(self, case: Case, scanned: dict[_Blob, list[Secret]]) -> None:
        self._case = case
        self._scanned = scanned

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
            is_brought_in = spare[secret.value] < 0 and not was_here
            if is_brought_in and not (is_test_code(file.path) and self._is_a_tests_own(secret)):
                yield _Leak(secret, file.path, commit)

    def _is_a_tests_own(self, secret: Secret) -> bool:
        """One more test may use a key that the base's tests already hold."""
        return "".join(secret.value.split()) in self._secrets_of_tests

    @cached_property
    def _secrets_of_tests(self) -> set[str]:
        files = self._case.change.before.files()
        return {
            "".join(secret.value.split())
            for path in filter(is_test_code, files)
            for secret in self._in(path, files[path])
        }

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
            # A link's own text is what the commit holds.
            file = self._case.after.version(path, entry._replace(mode="100644"))
            self._scanned[path, entry.oid] = file.secrets if file else []
        return self._scanned[path, entry.oid]
