"""What `crewgate init` writes, drafted from the repository as it is."""

from crewgate.starter.drafting import draft_files
from crewgate.starter.writing import Started, start

__all__ = ["Started", "draft_files", "start"]
