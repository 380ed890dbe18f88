"""`crewgate status`."""

from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import Any

import msgspec

from crewgate.base.text import counted, one_line
from crewgate.cli import output, verdicts
from crewgate.cli.options import (
    Format,
    Parser,
)
from crewgate.gate.cases import named, today
from crewgate.gate.overview import overview, workflow_detail
from crewgate.records.decision import Decision
from crewgate.records.verdict import Verdict
from crewgate.repository.git import Repository

Row = dict[str, Any]


class StatusFormat(StrEnum):
    TEXT = "text"
    YAML = "yaml"
    JSON = "json"
    HTML = "html"


def add_to(parent: Parser) -> None:
    parser = parent.command("status", command)
    parser.argument("workflow", "Show this workflow's history.", nargs="?")
    parser.formats(StatusFormat.TEXT)


def command(workflow: str | None, form: StatusFormat) -> None:
    """List every workflow, those that wait for a human first; or show one workflow's history."""
    with Repository(Path.cwd()) as repository:
        if workflow is None:
            document = overview(repository, today())
            lines = _overview(document)
        else:
            document = workflow_detail(repository, named(workflow, "workflow id"), today())
            lines = _detail(document)
    if form is StatusFormat.HTML:
        from crewgate.reports.html import to_html  # the dashboard polls, and needs no jinja2

        output.write(to_html(document, repository.folder.name))
    else:
        output.show(document, lines, Format(form))


def _overview(document: Row) -> Iterator[str]:
    rows = document["workflows"]
    if not rows:
        yield "No verdict is recorded here. `crewgate run` and `crewgate judge --record` add one;"
        yield "`git fetch` brings a forge's."
        return
    shows_ledger = len(document["ledgers"]) > 1 or rows[0]["remote"]
    lines = output.table([_cells(row, shows_ledger) for row in rows], "  ")
    heading = None
    for row, line in zip(rows, lines, strict=True):
        group = _group(row)
        if group != heading:
            yield f"\n{group}" if heading else group
            heading = group
        yield line
        if row["has_lapsed"]:
            yield f"    {one_line(row['required_action'])}"
        if len(row["to_decide"]) > 1:
            yield from output.table([_covered(each) for each in row["to_decide"]], "    ")
    totals = document["totals"]
    counts = ", ".join(f"{n} {status}" for status, n in totals["by_status"].items() if n)
    yield f"\n{counted(totals['workflows'], 'workflow')}: {counts or 'none readable'}"
    for waiver in document["expiring"]:
        end = f"{'ends' if waiver['days_left'] >= 0 else 'ended'} on {waiver['until']}"
        yield f"The waiver that {waiver['by']} gave {waiver['workflow']} {end}"
    for row in rows:
        for ledger in row["also_in"]:
            yield f"{ledger} has another history of {row['workflow']}: name it to see both"
    for problem in document["problems"]:
        yield f"Problem: {problem['ledger']}:{problem['path']}: {problem['message']}"


def _group(row: Row) -> str:
    if row["needs_human"]:
        return "Needs a human"
    if row["waiver_revoked"]:
        return "Waiver revoked"
    return "Waiver expired" if row["waiver_expired"] else "Closed" if row["closed"] else "Open"


def _covered(finding: Row) -> list[str]:
    name = "/".join(filter(None, [finding["module"], finding["rule"]]))
    return [finding["id"], one_line(name), one_line(finding["path"] or finding["message"], 100)]


def _cells(row: Row, shows_ledger: bool) -> list[str]:
    cells = [one_line(row["workflow"]), row["status"] or "damaged", row["date"] or ""]
    return [*cells, *[row["ledger"]] * shows_ledger, one_line(row["reason"] or "", 100)]


def _detail(document: Row) -> Iterator[str]:
    for number, row in enumerate(document["workflows"]):
        title = f": {one_line(row['story']['title'])}" if row["story"] else ""
        yield "\n" * bool(number) + f"{row['workflow']}{title}, in {row['ledger']}"
        yield from output.table([_step(step) for step in row["history"]], "  ")
        for problem in row["problems"]:
            yield f"Problem: {problem['path']}: {problem['message']}"
        for step in row["history"]:
            if step["path"] == row["path"]:
                verdict = msgspec.convert(step["verdict"], Verdict)
                first, *rest = verdicts.describe(verdict)
                yield from [f"\n{verdict.status}{first}", *rest]
        if how := row["how_to_decide"]:
            yield f"\nA human decides, {how['where']}: {how['command']}"
        if row["has_lapsed"]:
            yield f"\nThis verdict no longer holds. {row['lapse']['why']}."
            yield row["required_action"]
        for landing in row["landings"]:
            yield f"\nLanded at {landing['commit'][:10]}: {landing['outcome']}"
            notes = [landing["cause"], *(f"Since: {event['text']}" for event in landing["since"])]
            yield from (f"  {note}" for note in notes if note)


def _step(step: Row) -> list[str]:
    name = step["path"].rpartition("/")[2]
    if "decision" in step:
        ruling = msgspec.convert(step["decision"], Decision).pmo_decision
        return [name, str(ruling.date), "decision", "", one_line(ruling.describe(), 160)]
    verdict = step["verdict"]
    status, reason = verdict["pmo_verdict"]["status"], verdict["pmo_verdict"]["reason"]
    return [name, verdict["date"], verdict["gate"], status, one_line(reason, 100)]
