"""Source text in, facts out: what a file imports, which capabilities it uses, what it matches."""

from crewgate.analysis.facts import CAPABILITIES, Import, Unreadable, Use
from crewgate.analysis.languages import LANGUAGES, is_code, language_of
from crewgate.analysis.matching import pattern_matches, pattern_problem, regex_matches
from crewgate.analysis.queries import capability_uses, forbidden_imports, imports
from crewgate.analysis.source import Source

__all__ = [
    "CAPABILITIES",
    "LANGUAGES",
    "Import",
    "Source",
    "Unreadable",
    "Use",
    "capability_uses",
    "forbidden_imports",
    "imports",
    "is_code",
    "language_of",
    "pattern_matches",
    "pattern_problem",
    "regex_matches",
]
