"""ARTIFACT and MIGRATION: the damage that a file's path gives away."""

import posixpath
import re
from collections.abc import Iterator

from crewgate.analysis import Source
from crewgate.analysis.artifacts import artifact_of
from crewgate.analysis.roles import is_test_code
from crewgate.pmo.case import Case
from crewgate.pmo.edits import Edit, folders_above
from crewgate.pmo.findings import built_in
from crewgate.records.base import Status
from crewgate.records.verdict import Finding

_MIGRATION_HINTS = ("migrat", "alembic", "drizzle", "changelog", "evolutions")
# A numbered file or folder in a folder of migrations. Alembic's files need no number.
_MIGRATION = (
    r"(?i)(?:^|/)(?:(?:(?:\w+[_-])?migrations?|migrate|drizzle|db/changelog|evolutions)/"
    r"(?:[^/]+/)*?(?:(?:[vum]|version)?\d[^/]*|\d{3}[^/]*/(?:migration|up|down))"
    r"|(?:alembic|migrations?)/versions/(?!__)[^/]+)"
    r"(?<!_test)\.(?:sql|cql|py|rb|[cm]?[jt]s|php|exs|go|rs|java|kt|cs|xml|ya?ml)$"
)
_STRING = r"""("(?:\\.|[^"\\\n])*+"|'(?:\\.|[^'\\\n])*+')"""
_COMMENTS = {
    "sql": r"--(?! ?(?:\+goose|\+migrate|migrate:|changeset)).*|/\*(?s:.*?)(?:\*/|\Z)",
    "py": r'#.*|(?:\A\s*|(?<=:\n) +)"""(?s:.*?)(?:"""|\Z)|^(?:import|from) .*',
    "xml": r"<!--(?s:.*?)(?:-->|\Z)",
    **dict.fromkeys(("rb", "exs", "yml", "yaml"), r"#.*"),
}
_C_COMMENTS = r"//.*|/\*(?s:.*?)(?:\*/|\Z)|^import [^(\n]*$|^import \([^)]*\)"


def artifacts(case: Case) -> Iterator[Finding]:
    """One finding for each folder. What the base already tracks is there on purpose."""
    added: dict[str, tuple[str, str]] = {}
    for file in case.files:
        found = None if file.old else artifact_of(file.path)
        if found and case.agents_of(file.path):
            added.setdefault(found[0], (found[1], file.path))
    moved = {file.old.oid for file in case.files if added and file.old and artifact_of(file.path)}
    for place, (what, path) in added.items():
        entry = case.change.after.entry(path)
        is_inside_another = any(folder in added for folder in folders_above(place))
        if is_inside_another or case.change.before.entry(place) or (entry and entry.oid in moved):
            continue
        # Tests of a resolver or a loader need such files, but not a cache of their own code.
        if is_test_code(place) and what in ("installed packages", "compiled code"):
            continue
        yield built_in(
            "ARTIFACT",
            Status.NON_CONFORME,
            f"the change commits {what}, {place}",
            f"take {place} out of the change, and list it in .gitignore",
            path=path,
            agent=case.agent_of(path),
            about=place,
        )


def migrations(case: Case) -> Iterator[Finding]:
    files = [it for it in case.files if any(hint in it.path.lower() for hint in _MIGRATION_HINTS)]
    edits = [Edit(case, it) for it in files if re.search(_MIGRATION, it.path)]
    arrived = {(_name(it.path), _statements(it.new)) for it in edits if it.new and not it.file.old}
    for edit in edits:
        if not (edit.agent and edit.old) or is_test_code(edit.path) or artifact_of(edit.path):
            continue
        was = _statements(edit.old)
        if was == _statements(edit.new) if edit.new else (_name(edit.path), was) in arrived:
            continue
        yield built_in(
            "MIGRATION",
            Status.ESCALADE,
            f"the change {'edits' if edit.new else 'removes'} {edit.path}, a migration that "
            "databases may have run already",
            f"approve it if no database has run {edit.path}; or reject it, so that a new "
            "migration makes the change",
            path=edit.path,
            line=min(edit.added_lines, default=None),
            agent=edit.agent,
        )


def _name(path: str) -> str:
    """What a database knows the migration by: the file's name, or its numbered folder's."""
    folder, name = posixpath.split(path)
    return name if any(map(str.isdigit, name)) else f"{posixpath.basename(folder)}/{name}"


def _statements(source: Source) -> str:
    """The text without what a formatter or a comment changes."""
    suffix = source.path.rpartition(".")[2].lower()
    pattern = rf"(?m)(?:{_COMMENTS.get(suffix, _C_COMMENTS)})|{_STRING}|(\w+|[^\s,;])"
    text = source.data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
    tokens = re.findall(pattern, text)
    if suffix == "sql":
        return " ".join(filter(None, (string or word.lower() for string, word in tokens)))
    return " ".join(filter(None, (f"'{it[1:-1]}'" if it else word for it, word in tokens)))
