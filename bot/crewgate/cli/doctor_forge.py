"""The part of `crewgate doctor` that is about the forge."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from crewgate.base.errors import CrewgateError
from crewgate.cli.output import confirm, say
from crewgate.forge.api import Forge, RequestRefused
from crewgate.forge.api.connection import forge_of
from crewgate.forge.doctor import Diagnosis, SetupFix, examine_forge, rehearse
from crewgate.repository.git import Git, Repository


def examine() -> Iterator[Diagnosis]:
    if Git(Path.cwd()).optional("config", "remote.origin.url") is None:
        return
    if not os.environ.get("GITHUB_TOKEN"):
        detail = "set GITHUB_TOKEN, for `publish` and to check the forge"
        yield Diagnosis("token", "warning", detail)
        return
    with Repository(Path.cwd()) as repository:
        yield from examine_forge(repository, forge_of(repository, "origin", say))


def set_up(fix: bool, yes: bool, rehearsal_seconds: float | None) -> Iterator[Diagnosis]:
    with Repository(Path.cwd()) as repository:
        forge = forge_of(repository, "origin", say)
        found = list(examine_forge(repository, forge))
        if fix and (repairs := [each.repair for each in found if each.repair]):
            outcomes = list(_apply(forge, repairs, yes))
            found = [*examine_forge(repository, forge), *outcomes]
        yield from found
        if rehearsal_seconds is not None:
            try:
                yield rehearse(repository, forge, rehearsal_seconds, say)
            except CrewgateError as error:
                yield Diagnosis("rehearsal", "problem", str(error))


def _apply(forge: Forge, repairs: list[SetupFix], yes: bool) -> Iterator[Diagnosis]:
    say(f"In {forge.repository} on {forge.name}, this will:")
    for repair in repairs:
        say(f"  - {repair.description}")
    if not (yes or (sys.stdin.isatty() and confirm("Go on?"))):
        yield Diagnosis("fix", "problem", "nothing was changed: answer y, or add --yes")
        return
    for repair in repairs:
        try:
            repair.apply()
        except CrewgateError as error:
            lacks_rights = isinstance(error, RequestRefused) and error.status in (403, 404)
            hint = ". It takes the token of an administrator" if lacks_rights else ""
            yield Diagnosis("fix", "problem", f"{error}{hint}")
        else:
            yield Diagnosis("fix", "ok", f"done: {repair.description}")
