"""`crewgate why`."""

from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path

from crewgate.base.text import listed, one_line
from crewgate.cli import output, verdicts
from crewgate.cli.options import (
    Format,
    Parser,
)
from crewgate.gate.attestation import to_statement
from crewgate.gate.history.answer import LandingOutcome
from crewgate.gate.provenance import Provenance, explain
from crewgate.repository import branches
from crewgate.repository.git import Repository


class WhyFormat(StrEnum):
    TEXT = "text"
    YAML = "yaml"
    JSON = "json"
    IN_TOTO = "in-toto"


def add_to(parent: Parser) -> None:
    parser = parent.command("why", command)
    parser.argument("commit")
    parser.option("--base", "REF", "The branch where it landed. Default: main.")
    parser.formats(WhyFormat.TEXT)


def command(commit: str, base: str | None, form: WhyFormat) -> None:
    """Show the verdict, decisions and people behind a commit, or that it landed unjudged."""
    with Repository(Path.cwd()) as repository:
        found = explain(repository, commit, base or branches.default_branch(repository))
        if form == WhyFormat.IN_TOTO:
            output.show(to_statement(repository, found), (), Format.JSON)
        else:
            output.show(found.document(), _lines(found), Format(form))


def _lines(found: Provenance) -> Iterator[str]:
    yield f"{found.commit[:10]} {found.title}"
    yield _headline(found)
    was_refused = found.verdict and not found.verdict.status.may_merge
    is_in_headline = was_refused and found.outcome is LandingOutcome.AGAINST
    if found.cause and found.outcome is not LandingOutcome.UNJUDGED and not is_in_headline:
        yield f"{found.cause}."
    if not found.searched:
        yield "This clone has no ledger. If the forge has one, fetch it and ask again."
    others = [person for person in found.people if person != found.author]
    rows = [
        ("Author:", found.author),
        ("Made by:", ", ".join(found.people) if others else ""),
        ("Agents:", ", ".join(found.agents)),
        ("Landed by:", found.landed_by or ""),
        *(("Decision:", f"{each.describe()} ({each.established})") for each in found.decisions),
        *(("Since:", event.text) for event in found.since),
        ("Records:", _signatures(found) if found.verdict else ""),
        ("Damaged:", (found.damaged and f"{listed(found.damaged)}: run `crewgate verify`") or ""),
    ]
    yield from output.table([row for row in rows if row[1]], "  ")
    if verdict := found.verdict:
        yield f"\n{found.ledger}:{found.record}, {verdict.gate}, {verdict.date}"
        first, *rest = verdicts.describe(verdict)
        yield from [f"{verdict.status}{first}", *rest]


def _signatures(found: Provenance) -> str:
    if found.missing_signatures:
        return f"NOT signed, though the policy requires it: {', '.join(found.missing_signatures)}"
    return one_line(f"signed by {', '.join(found.signed_by)}") if found.signed_by else "unsigned"


def _headline(found: Provenance) -> str:
    if found.landed_in is None:
        return f"It has not landed in {found.branch}."
    if found.outcome is LandingOutcome.NOTHING_NEW:
        return f"It is in {found.branch}, and brought nothing new to judge."
    if found.verdict is None:
        return f"It landed unjudged in {found.branch}. {found.cause}."
    landed = f"It landed in {found.branch} by {found.how} at {found.landed_in[:10]}"
    verdict = f"{found.verdict.status} as {found.workflow}"
    if found.outcome is LandingOutcome.PARTLY:
        return f"{landed}, partly unjudged: its verdict was {verdict}."
    if found.outcome is LandingOutcome.UNKNOWN:
        return f"{landed}. It is unknown whether this verdict held then: {verdict}."
    if found.outcome is not LandingOutcome.AGAINST:
        return f"{landed}, judged {verdict}."
    if found.verdict.status.may_merge:
        return f"{landed}, although this verdict no longer held: {verdict}."
    return f"{landed}, although it was judged {verdict}."
