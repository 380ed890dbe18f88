"""`crewgate verify`."""

from collections.abc import Iterator
from pathlib import Path

from crewgate.base.text import counted, one_line
from crewgate.cli import output
from crewgate.cli.options import (
    Format,
    Parser,
)
from crewgate.gate.verifying import Report, verify
from crewgate.gate.verifying.report import LedgerReport
from crewgate.repository.git import Repository

_UNREPLAYED_SHOWN = 10


def add_to(parent: Parser) -> None:
    parser = parent.command("verify", command)
    replay = "Judge each verdict again, where its commits are still here. This is the default."
    parser.flag("--replay", replay, default=True)
    parser.flag("--no-replay", "Judge nothing again.", dest="replay", action="store_false")
    parser.formats(Format.TEXT)


def command(replay: bool, form: Format) -> None:
    """Check the ledger offline. Exit 1 if a record was touched or forged, or is wrong."""
    with Repository(Path.cwd()) as repository:
        report = verify(repository, replay, output.say)
    output.show(report.document(), _lines(report), form)
    raise SystemExit(0 if report.sound else 1)


def _lines(report: Report) -> Iterator[str]:
    for each in report.ledgers:
        records = f"{counted(each.verdicts, 'verdict')}, {counted(each.decisions, 'decision')}"
        yield f"{each.ledger} at {each.tip[:10]}: {records}; {each.replayed} judged again"
        yield f"  {_signatures(each)}"
        rows: list[tuple[str, ...]] = [
            (fault.kind, fault.path, fault.message) for fault in each.faults
        ]
        rows += [("not replayable", u.path, u.why) for u in each.not_replayable[:_UNREPLAYED_SHOWN]]
        yield from output.table([[one_line(cell) for cell in row] for row in rows], "  ")
        if (hidden := len(each.not_replayable) - _UNREPLAYED_SHOWN) > 0:
            yield f"  … and {hidden} more that are not replayable"
        if any(fault.kind == "unsigned" for fault in each.faults):
            yield "  Records from before signing began need `signed_after` in contracts/pmo.yaml."
    for fault in report.copies:
        yield one_line(f"{fault.kind}  {fault.path}  {fault.message}")
    left_out = sum(each.verdicts - each.replayed for each in report.ledgers)
    if report.sound and left_out:
        yield f"No fault was found. Not judged again: {counted(left_out, 'verdict')}."
    else:
        yield "The ledger is sound." if report.sound else "The ledger is NOT sound."


def _signatures(ledger: LedgerReport) -> str:
    if not ledger.signed:
        return "It is unsigned: whoever can push to it could have written these records."
    parts = [f"{count} signed by {one_line(name)}" for name, count in ledger.signed.items()]
    return "; ".join([*parts, f"{ledger.unsigned} unsigned"])
