"""INTERFACE: a listed interface goes, or changes so that a caller or an implementer breaks."""

import posixpath
import re
from collections.abc import Iterator

from crewgate.analysis import Facts, is_code
from crewgate.analysis.code.signatures import Declaration, may_declare
from crewgate.analysis.files.languages import pack_of
from crewgate.analysis.files.roles import is_entry_point, is_test_code
from crewgate.contracts.policy import PUBLIC, Module
from crewgate.pmo.case import Case
from crewgate.pmo.edits import edits_of
from crewgate.pmo.findings import built_in
from crewgate.pmo.rules.interface.breaks import breaks
from crewgate.pmo.rules.interface.exports import ExportChanges
from crewgate.pmo.rules.interface.lookup import Found, Lookup
from crewgate.records.base import Status
from crewgate.records.verdict import Finding

_HAS_MEMBERS = re.compile(rb"(?:class|interface|type) |func \(")


def interfaces(case: Case) -> Iterator[Finding]:
    for module, _ in case.touched:
        if module.interfaces:
            watch = _Watch(case, module)
            for edit in edits_of(case, module.paths.__contains__):
                if edit.old:
                    watch.read(edit.old, edit.new)
            yield from watch.findings()


class _Watch:
    """One module's interfaces. A file that is only added cannot break them."""

    def __init__(self, case: Case, module: Module) -> None:
        self.module = module
        self._case = case
        changed = [file.path for file in case.files]
        self._before = Lookup(case.before, module, changed)
        self._after = Lookup(case.after, module, changed)
        self._exports = ExportChanges(case, module)
        # A contract may write `provider.KeyProvider`, `KeyProvider.get` or `load()`.
        self._words = {listed: re.findall(r"[\w$]+", listed) for listed in module.interfaces}
        self._is_frozen = bool(self._words.pop(PUBLIC, None))
        self._reexports = False  # whether a changed file may have passed a listed name on
        self._altered: list[tuple[str, str]] = []  # the paths and names of changed declarations
        self._possible_bases: list[str] = []  # the paths where a class breaks, listed or not
        self._unchecked: list[Finding] = []

    def read(self, old: Facts, new: Facts | None) -> None:
        if not old.pack.signatures:
            self._unchecked += self._in_other_language(old) if is_code(old.path) else ()
            return
        words = [word for words in self._words.values() for word in words]
        if self._is_frozen or _may_pass_on(old, words):
            self._exports.add(old.path)
            self._reexports = True
        may_matter = _HAS_MEMBERS.search(old.data) or any(
            may_declare(old.data, word) for word in words
        )
        if not (may_matter or self._is_frozen):
            return
        was = self._before.learn(old)
        now = self._after.learn(new) if new and new.pack.signatures else {}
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
        once = {(_scope_of(path), name): (path, name) for path, name in starts}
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

    def _in_other_language(self, old: Facts) -> Iterator[Finding]:
        watched = {listed: words[-2:] for listed, words in self._words.items() if words}
        if self._is_frozen and not is_test_code(old.path):
            watched = {"the public interface": []}
        for listed, names in watched.items():
            if not names or old.defined_names.intersection(names):
                yield built_in(
                    "INTERFACE",
                    Status(self._case.policy.settings.unchecked),
                    f"{listed} is unchecked in {old.path}: signatures are not read in its language",
                    f"read the change to {old.path} for what breaks the users of {listed}",
                    path=old.path,
                    module=self.module.name,
                    about=f"{listed} unchecked",
                )


def _scope_of(path: str) -> str:
    return posixpath.dirname(path) if pack_of(path).modules.folder_is_scope else path


def _may_pass_on(old: Facts, words: list[str]) -> bool:
    is_entry = is_entry_point(old.path) or b"__all__" in old.data
    return is_entry and (b"*" in old.data or any(word.encode() in old.data for word in words))


def _may_break_heirs(old: Declaration, new: Declaration | None) -> bool:
    is_class = old.is_implemented or bool(old.members.keys() - {""}) or bool(old.bases)
    return (is_class and new is None) or bool(new and any(breaks(old, new)))
