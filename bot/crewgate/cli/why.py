"""`crewgate why`."""

from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path

from crewgate.base.text import one_line
from crewgate.cli import output, verdicts
from crewgate.cli.options import (
    Format,
    Parser,
)
from crewgate.gate.attestation import to_statement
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
    if not found.searched:
        yield "This clone has no ledger. If the forge has one, fetch it and ask again."
    people = [("Author:", found.author), ("Agents:", ", ".join(found.agents))]
    people.append(("Landed by:", found.landed_by or ""))
    people += [("Decision:", f"{d.describe()} ({d.established})") for d in found.decisions]
    people.append(("Records:", _signatures(found) if found.verdict else ""))
    yield from output.table([row for row in people if row[1]], "  ")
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
    if found.verdict is None:
        return f"It landed unjudged in {found.branch}: no recorded verdict covers it."
    landed = f"It landed in {found.branch} by {found.how} at {found.landed_in[:10]}"
    if found.state == "partly judged":
        return (
            f"{landed}, partly unjudged: the merge holds more than {found.workflow}'s verdict saw."
        )
    link = "judged" if found.verdict.status.may_merge else "although it was judged"
    return f"{landed}, {link} {found.verdict.status} as {found.workflow}."
