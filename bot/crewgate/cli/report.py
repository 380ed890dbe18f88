"""`crewgate report`."""

import datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from crewgate.base.errors import CrewgateError
from crewgate.base.text import one_line
from crewgate.cli import output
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


def command(
    since: Annotated[str, Option(metavar="DATE", help="The first day, as YYYY-MM-DD, in UTC.")],
    until: Annotated[
        str | None, Option(metavar="DATE", help="The last day. Default: today.")
    ] = None,
    branch: Annotated[
        str | None, Option(metavar="REF", help="Where changes land. Default: main.")
    ] = None,
    form: Annotated[
        ReportFormat, Option("--format", case_sensitive=False, help="How to print the result.")
    ] = ReportFormat.HTML,
) -> None:
    """Print an audit report: each change that landed in a period, its verdict and its approvals."""
    first, last = _day("--since", since), today() if until is None else _day("--until", until)
    if first > last:
        raise CrewgateError(f"--since {first} is after the period's last day, {last}")
    with Repository(Path.cwd()) as repository:
        document = audit(repository, branches.base_branch(repository, branch), first, last)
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
