"""One small interface onto a forge's API, and its two dialects."""

from crewgate.forge.hosts.api import ForgeError, Refused
from crewgate.forge.hosts.connection import connect
from crewgate.forge.hosts.interface import Forge

__all__ = ["Forge", "ForgeError", "Refused", "connect"]
