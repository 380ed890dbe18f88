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


def set_up(fix: bool, yes: bool, must_rehearse: bool, seconds: float) -> Iterator[Diagnosis]:
    """The rehearsal tries the other repairs too, and the status is required only if it passes."""
    with Repository(Path.cwd()) as repository:
        forge = forge_of(repository, "origin", say)
        found, outcomes = list(examine_forge(repository, forge)), []
        repairs = [each.repair for each in found if fix and each.repair]
        first = [repair for repair in repairs if not repair.needs_a_verdict]
        last = [repair for repair in repairs if repair.needs_a_verdict]
        if repairs and not _is_agreed(forge, first, last, yes):
            outcomes = [Diagnosis("fix", "problem", "nothing was changed: answer y, or add --yes")]
            first, last = [], []
        outcomes += map(_apply, first)
        if must_rehearse or last:
            outcomes.append(rehearsal := _rehearse(repository, forge, seconds))
            outcomes += map(_apply if rehearsal.state == "ok" else _leave_undone, last)
        yield from examine_forge(repository, forge) if first or last else found
        yield from outcomes


def _is_agreed(forge: Forge, first: list[SetupFix], last: list[SetupFix], yes: bool) -> bool:
    say(f"In {forge.repository} on {forge.name}, this will:")
    for repair in first:
        say(f"  - {repair.description}")
    for repair in last:
        say(f"  - open a throwaway pull request and, if it gets a verdict, {repair.description}")
    return yes or (sys.stdin.isatty() and confirm("Go on?"))


def _rehearse(repository: Repository, forge: Forge, seconds: float) -> Diagnosis:
    try:
        return rehearse(repository, forge, seconds, say)
    except CrewgateError as error:
        return Diagnosis("rehearsal", "problem", str(error))


def _apply(repair: SetupFix) -> Diagnosis:
    try:
        left = repair.apply()
    except CrewgateError as error:
        lacks_rights = isinstance(error, RequestRefused) and error.status in (403, 404)
        hint = ". It takes the token of an administrator" if lacks_rights else ""
        return Diagnosis("fix", "problem", f"{error}{hint}")
    return Diagnosis("fix", "ok", f"done: {repair.description}" + (f". Now {left}" if left else ""))


def _leave_undone(repair: SetupFix) -> Diagnosis:
    return Diagnosis("fix", "problem", f"not done, as no verdict came: {repair.description}")
