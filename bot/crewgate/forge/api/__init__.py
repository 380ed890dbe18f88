"""One small interface to a forge's API, for GitHub and Gitea."""

from crewgate.forge.api.client import ForgeError, RequestRefused
from crewgate.forge.api.connection import connect
from crewgate.forge.api.forge import Forge, ignoring

__all__ = ["Forge", "ForgeError", "RequestRefused", "connect", "ignoring"]
