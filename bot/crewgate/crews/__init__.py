"""The crew format, and the stories that crews deliver."""

from crewgate.crews.loader import find_crew, load_crew_file, shipped_crew_path
from crewgate.crews.models import Crew
from crewgate.crews.story import Story, load_story, parse_story

__all__ = [
    "Crew",
    "Story",
    "find_crew",
    "load_crew_file",
    "load_story",
    "parse_story",
    "shipped_crew_path",
]
