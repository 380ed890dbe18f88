"""Moves a file with its imports, and renames an identifier. Texts in, texts out: no code runs."""

from crewgate.refactoring.edits import CannotRefactor, Changes, Texts
from crewgate.refactoring.moving import move_file
from crewgate.refactoring.renaming import rename, stale_uses

__all__ = ["CannotRefactor", "Changes", "Texts", "move_file", "rename", "stale_uses"]
