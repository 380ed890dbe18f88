"""From a file's path and bytes to its facts. Start at `facts.py`; the languages are in `packs/`."""

from crewgate.analysis.facts import Facts
from crewgate.analysis.files.languages import is_code, language_of, languages
from crewgate.analysis.files.model import CAPABILITIES, Import, Unchecked, Unreadable, Use
from crewgate.analysis.files.source import Source
from crewgate.analysis.project import ProjectFacts

__all__ = [
    "CAPABILITIES",
    "Facts",
    "Import",
    "ProjectFacts",
    "Source",
    "Unchecked",
    "Unreadable",
    "Use",
    "is_code",
    "language_of",
    "languages",
]
