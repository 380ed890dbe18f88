"""INTERFACE: a listed interface goes, or changes so that a caller or an implementer breaks."""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from crewgate.analysis import Source, is_code
from crewgate.analysis.roles import is_test_code
from crewgate.analysis.signatures import READ_LANGUAGES
from crewgate.analysis.signatures.model import Declaration
from crewgate.contracts.policy import PUBLIC, Module
from crewgate.pmo.case import Case
from crewgate.pmo.edits import Edit
from crewgate.pmo.findings import built_in
from crewgate.pmo.rules.imports.locator import is_entry_point
from crewgate.pmo.rules.interface.breaks import breaks
from crewgate.pmo.rules.interface.lookup import Found, Lookup, may_declare
from crewgate.records.base import Status
from crewgate.records.verdict import Finding

if TYPE_CHECKING:
    from crewgate.pmo.rules.interface.exports import ExportChanges

_HAS_MEMBERS = re.compile(rb"(?:class|interface|type) |func \(")
_FOREIGN_DECLARATION = (
    rb"\b(?:class|interface|type|trait|struct|enum|record|protocol|func|fn) +%s\b"
)


class Interfaces:
    def __init__(self, case: Case) -> None:
        self._watches = [_Watch(case, module) for module, _ in case.touched if module.interfaces]

    def read(self, edit: Edit) -> None:
        for watch in self._watches:
            if edit.file.old and edit.path in watch.module.paths and edit.old:
                watch.read(edit.old, edit.new)

    def findings(self) -> Iterator[Finding]:
        for watch in self._watches:
            yield from watch.findings()


class _Watch:
    """One module's interfaces. A file that is only added cannot break them."""

    def __init__(self, case: Case, module: Module) -> None:
        self.module = module
        self._case = case
        changed = [file.path for file in case.files]
        self._before = Lookup(case.change.before, module, changed)
        self._after = Lookup(case.change.after, module, changed)
        # A contract may write `provider.KeyProvider`, `KeyProvider.get` or `load()`.
        self._words = {listed: re.findall(r"[\w$]+", listed) for listed in module.interfaces}
        self._is_frozen = bool(self._words.pop(PUBLIC, None))
        self._reexports = False  # whether a changed file may have passed a listed name on
        self._altered: list[tuple[str, str]] = []  # the paths and names of changed declarations
        self._possible_bases: list[str] = []  # the paths where a class breaks, listed or not
        self._unchecked: list[Finding] = []

    def read(self, old: Source, new: Source | None) -> None:
        if old.language not in READ_LANGUAGES:
            self._unchecked += self._in_other_language(old) if is_code(old.path) else ()
            return
        words = [word for words in self._words.values() for word in words]
        if self._is_frozen or _may_pass_on(old, words):
            self._exports.read(old, new)
            self._reexports = True
        may_matter = _HAS_MEMBERS.search(old.data) or any(may_declare(old.data, it) for it in words)
        if not (may_matter or self._is_frozen):
            return
        was = self._before.learn(old)
        now = self._after.learn(new) if new and new.language in READ_LANGUAGES else {}
        for name, declaration in was.items():
            if now.get(name) != declaration and declaration.alias_of != name:
                self._altered.append((old.path, name))
                if _may_break_heirs(declaration, now.get(name)):
                    self._possible_bases.append(old.path)

    def findings(self) -> Iterator[Finding]:
        yield from self._unchecked
        exports = self._of_exports() if self._is_frozen else self._listed_and_dropped()
        found = {(each.path, each.message): each for each in (*self._of_listed(), *exports)}
        yield from found.values()

    @cached_property
    def _exports(self) -> "ExportChanges":
        from crewgate.pmo.rules.interface.exports import ExportChanges

        return ExportChanges(self._case, self.module)

    def _of_listed(self) -> Iterator[Finding]:
        for listed, words in self._words.items():
            for name, old in self._as_it_was(words):
                member = next(iter(words[words.index(name) + 1 :]), None)
                yield from self._compare(
                    listed, name, member, old, self._after.find(name, old.path)
                )

    def _listed_and_dropped(self) -> Iterator[Finding]:
        names = {name for words in self._words.values() for name in words[-2:]}
        for path, name in self._exports.dropped() if self._reexports else ():
            # One that is gone altogether, or lost its own `export`, is reported as such.
            now = self._after.find(name, path) if name in names else None
            if now and now.declaration.is_public:
                yield self._finding(name, f"{name} is no longer exported by {path}", path, None)

    def _of_exports(self) -> Iterator[Finding]:
        paths = self._exports.public_files(self._altered)
        changed = {file.path for file in self._case.files}
        for path, name in self._exports.dropped(paths):
            message = f"{name} is no longer exported by {path}"
            yield self._finding(name, message, *self._blame(path, None))
        for export, was, now in self._exports.kept(paths):
            if was == now and was.path not in changed and not self._possible_bases:
                continue
            if old := self._before.find(was.name, was.path):
                new = self._after.find(now.name, now.path) if now else None
                yield from self._compare(export.name, export.name, None, old, new)
        for path, reason in self._exports.unreadable.items():
            if path in changed:
                message = f"the exports of {path} cannot be compared, as {reason}"
                yield self._finding(path, message, path, None)

    def _as_it_was(self, words: list[str]) -> Iterator[tuple[str, Found]]:
        starts = [(path, name) for path, name in self._altered if name in words[-2:]]
        if not starts:
            starts = [(path, name) for path in self._possible_bases[:1] for name in words[-2:]]
        # The files of a Go package declare a type together.
        once = {(posixpath.dirname(p) if p.endswith(".go") else p, n): (p, n) for p, n in starts}
        for path, name in once.values():
            found = self._before.find(name, path)
            if found and (name == words[-1] or words[-1] in found.declaration.members):
                yield name, found

    def _compare(
        self, listed: str, name: str, member: str | None, old: Found, new: Found | None
    ) -> Iterator[Finding]:
        if reason := self._after.unreadable.get(old.path):
            yield self._finding(listed, f"{name} cannot be compared, as {reason}", old.path, None)
        elif new is None:
            yield self._finding(listed, f"{name} is gone", old.path, None)
        else:
            for broken, what in breaks(old.declaration, new.declaration):
                if member in (None, broken):
                    subject = f"{name}.{broken}".rstrip(".")
                    place = new.declaration.members.get(broken, new.declaration)
                    yield self._finding(
                        subject, f"{subject} {what}", *self._blame(new.path, place.line)
                    )

    def _blame(self, path: str, line: int | None) -> tuple[str, int | None]:
        """A changed file, which a decision can bind: the base class's, if the heir's is not."""
        if any(file.path == path for file in self._case.files):
            return path, line
        altered = [path for path, _ in self._altered]
        return next(iter(self._possible_bases or altered), path), None

    def _finding(self, subject: str, message: str, path: str, line: int | None) -> Finding:
        plan = self._case.dossier.story_plan
        declared = (
            each.about
            for each in (plan.all_breaks if plan else ())
            if (each.name == subject if each.name else each.path == path)
        )
        return built_in(
            "INTERFACE",
            Status.ESCALADE,
            message,
            f"approve the change to {subject} if its callers and implementers can follow; "
            f"or reject it, to have {subject} kept as it was",
            path=path,
            line=line,
            agent=self._case.agent_of(path),
            module=self.module.name,
            about=next(declared, message),
        )

    def _in_other_language(self, old: Source) -> Iterator[Finding]:
        watched = {
            listed: [re.escape(word).encode() for word in words[-2:]]
            for listed, words in self._words.items()
            if words
        }
        if self._is_frozen and not is_test_code(old.path):
            watched = {"the public interface": []}
        for listed, names in watched.items():
            declared = (re.search(_FOREIGN_DECLARATION % name, old.data) for name in names)
            if not names or any(declared):
                yield built_in(
                    "INTERFACE",
                    Status(self._case.policy.settings.unchecked),
                    f"{listed} is unchecked in {old.path}: signatures are not read in its language",
                    f"read the change to {old.path} for what breaks the users of {listed}",
                    path=old.path,
                    module=self.module.name,
                    about=f"{listed} unchecked",
                )


def _may_pass_on(old: Source, words: list[str]) -> bool:
    is_entry = is_entry_point(old.path) or b"__all__" in old.data
    return is_entry and (b"*" in old.data or any(it.encode() in old.data for it in words))


def _may_break_heirs(old: Declaration, new: Declaration | None) -> bool:
    is_class = old.is_implemented or bool(old.members.keys() - {""}) or bool(old.bases)
    return (is_class and new is None) or bool(new and any(breaks(old, new)))
