"""`crewgate report`."""

import datetime
from enum import StrEnum
from pathlib import Path

from crewgate.base.errors import CrewgateError
from crewgate.base.text import one_line
from crewgate.cli import output
from crewgate.cli.options import (
    Parser,
)
from crewgate.gate.audit import audit
from crewgate.gate.cases import today
from crewgate.records.base import to_json
from crewgate.reports.html import audit_to_html
from crewgate.reports.spreadsheet import audit_to_csv
from crewgate.repository import branches
from crewgate.repository.git import Repository


class ReportFormat(StrEnum):
    HTML = "html"
    CSV = "csv"
    JSON = "json"


def add_to(parent: Parser) -> None:
    parser = parent.command("report", command)
    parser.option("--since", "DATE", "The first day, as YYYY-MM-DD, in UTC.", required=True)
    parser.option("--until", "DATE", "The last day. Default: today.")
    parser.option("--branch", "REF", "Where changes land. Default: main.")
    parser.formats(ReportFormat.HTML)


def command(since: str, until: str | None, branch: str | None, form: ReportFormat) -> None:
    """Print an audit report: each change that landed in a period, its verdict and its approvals."""
    first, last = _day("--since", since), today() if until is None else _day("--until", until)
    if first > last:
        raise CrewgateError(f"--since {first} is after the period's last day, {last}")
    with Repository(Path.cwd()) as repository:
        document = audit(
            repository, branches.base_branch(repository, branch), first, last, output.say
        )
    if not document["ledgers"]:
        output.say("warning: there is no ledger here, so all is unjudged. `git fetch` brings one.")
    if form is ReportFormat.HTML:
        output.write(audit_to_html(document, repository.folder.name))
    else:
        output.write(audit_to_csv(document) if form is ReportFormat.CSV else to_json(document))


def _day(flag: str, text: str) -> datetime.date:
    try:
        return datetime.date.fromisoformat(text)
    except ValueError:
        problem = f"{flag} takes a day such as 2026-01-31, not '{one_line(text, 40)}'"
        raise CrewgateError(problem) from None
