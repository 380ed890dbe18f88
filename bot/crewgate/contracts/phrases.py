"""The lines of prose that bind to a capability. Only a whole line counts."""

import re
import unicodedata

from crewgate.contracts.spelling import unquoted

_THINGS = {
    "filesystem": (
        "filesystem access",
        "file system access",
        "file access",
        "disk access",
        "file I/O",
        "accessing the filesystem",
        "accessing the file system",
        "reading or writing files",
        "accès au système de fichiers",
        "accès aux fichiers",
        "accès au disque",
    ),
    "network": (
        "network access",
        "network calls",
        "network requests",
        "network I/O",
        "accessing the network",
        "accès réseau",
        "accès au réseau",
        "appels réseau",
    ),
    "subprocess": (
        "running subprocesses",
        "spawning subprocesses",
        "spawning processes",
        "subprocesses",
        "subprocess calls",
        "shell commands",
        "running shell commands",
        "running external commands",
        "exécution de sous-processus",
        "lancement de sous-processus",
        "sous-processus",
        "exécution de commandes shell",
    ),
    "environment": (
        "environment access",
        "environment variables",
        "environment variable access",
        "reading environment variables",
        "accès aux variables d'environnement",
        "lecture des variables d'environnement",
        "lecture de variables d'environnement",
    ),
    "database": (
        "database access",
        "database queries",
        "accessing the database",
        "accès à la base de données",
        "accès aux bases de données",
    ),
    "dynamic-code": (
        "dynamic code",
        "dynamic code execution",
        "dynamic code evaluation",
        "eval or exec",
        "code dynamique",
        "exécution de code dynamique",
        "évaluation de code dynamique",
    ),
}
_NEGATIONS = ("no ", "pas de ", "pas d'", "aucun ", "aucune ")


def _normalise(line: str) -> str:
    letters = unicodedata.normalize("NFKD", line.casefold().replace("\u2019", "'"))
    bare = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return " ".join(bare.split()).rstrip(" .!;:,")


def _wordings(thing: str) -> set[str]:
    phrase = _normalise(thing)
    return {phrase, f"direct {phrase}", re.sub(r"^acces ", "acces direct ", phrase)}


_CATALOGUE = {
    wording: capability
    for capability, things in _THINGS.items()
    for thing in things
    for wording in _wordings(thing)
}


def bound_capability(line: str, forbidden: bool) -> str | None:
    """The capability that a line rules out. An invariant must say "No": else it asks for it."""
    phrase = _normalise(unquoted(line))
    for negation in _NEGATIONS:
        if phrase.startswith(negation):
            return _CATALOGUE.get(phrase.removeprefix(negation))
    return _CATALOGUE.get(phrase) if forbidden else None
