"""The migrations of a database: which files they are, and what they say."""

import re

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
