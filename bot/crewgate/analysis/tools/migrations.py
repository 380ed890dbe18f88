"""The migrations of a database: which files they are, and what they say."""

import re
from typing import NamedTuple

from crewgate.analysis.files.source import Source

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


class MigrationStep(NamedTuple):
    """Alembic's and Django's migrations name those before them. Others have a number."""

    name: str = ""
    follows: tuple[str, ...] = ()
    starts_a_branch: bool = False
    number: str = ""  # with what tells it from its partner, such as `.down.sql`


def step_of(source: Source) -> MigrationStep:
    file_name = source.path.rpartition("/")[2]
    if not file_name.endswith(".py"):
        # A date alone orders nothing, so several may share one.
        found = re.fullmatch(r"(?!20\d{6}\D)([VU]?)0*(\d+(?:[._]\d+)*)[_-][^.]*(.*)", file_name)
        return MigrationStep(number="".join(found.groups()) if found else "")
    text = re.sub(r"#.*", "", source.plain)

    def names(key: str) -> list[str]:
        value = re.search(rf"(?ms)^ *(?:{key})\b[^=\n]*= *(\[.*?\]|\(.*?\)|[^\n]*)", text)
        return re.findall(r"""["']([^"'\n]+)["']""", value[1]) if value else []

    if revision := names("revision"):
        return MigrationStep(
            revision[0], tuple(names("down_revision")), bool(names("branch_labels"))
        )
    if "migrations.Migration)" not in text:
        return MigrationStep()
    # A squashed migration stands beside those that it replaces.
    name = "" if names("replaces") else file_name.removesuffix(".py")
    return MigrationStep(name, (*names("dependencies"), *names("replaces")))


def is_migration(path: str) -> bool:
    return any(hint in path.lower() for hint in _MIGRATION_HINTS) and bool(
        re.search(_MIGRATION, path)
    )


def statements(source: Source) -> str:
    """The text without what a formatter or a comment changes."""
    suffix = source.path.rpartition(".")[2].lower()
    pattern = rf"(?m)(?:{_COMMENTS.get(suffix, _C_COMMENTS)})|{_STRING}|(\w+|,(?=\s*[\"'])|[^\s,;])"
    tokens = re.findall(pattern, source.plain)
    if suffix == "sql":
        return " ".join(filter(None, (string or word.lower() for string, word in tokens)))
    marked = (f"\0{string[1:-1]}\1" if string else word for string, word in tokens)
    spelt = " ".join(filter(None, marked))
    # A formatter joins or splits strings, and drops the brackets that held the pieces.
    spelt = re.sub(r"\x01 (?:\+ |\\ )?(?:[ru] )?\0", "", spelt)
    return re.sub(r"(?<=[=(\x01] )\( (\0[^\x01]*\x01) \)", r"\1", spelt)
