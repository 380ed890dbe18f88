"""`crewgate backtest`."""

from collections.abc import Iterator
from pathlib import Path

from crewgate.base.text import counted, one_line
from crewgate.cli import output
from crewgate.cli.options import (
    Format,
    Parser,
    number,
)
from crewgate.contracts.policy import Policy
from crewgate.gate.backtest import Backtest, PastLanding, backtest, todays_policy
from crewgate.gate.cases import named
from crewgate.repository.git import Repository
from crewgate.starter.offers import fewer_stops, unknown_bots

_FINDINGS_SHOWN = 5


def add_to(parent: Parser) -> None:
    parser = parent.command("backtest", command)
    count = number(int, 1, 1_000_000)
    parser.option("--last", "N", "How many merges and direct commits.", type=count, default=50)
    parser.option("--head", "REF", "The branch to go back along.", default="HEAD")
    parser.option("--agent", "ID", "Treat every change as this agent's.")
    parser.formats(Format.TEXT)


def command(last: int, head: str, agent: str | None, form: Format) -> None:
    """Show what today's rules would have stopped among past merges. Runs no code."""
    with Repository(Path.cwd()) as repository:
        result = backtest(repository, head, last, agent and named(agent, "agent id"), output.say)
        lines = [*describe(result), *offers(result, todays_policy(repository)[0])]
    output.show(result.document(), lines, form)


def offers(result: Backtest, policy: Policy) -> list[str]:
    return [*fewer_stops(result, policy.settings), *unknown_bots(result)]


def describe(result: Backtest) -> Iterator[str]:
    for landing in result.landings:
        if not (landing.status and landing.status.may_merge):
            yield from _stopped(landing)
    totals = result.totals
    stopped = totals["NON_CONFORME"] + totals["ESCALADE"]
    rules = f"{counted(result.modules, 'contract')} from {result.rules_from}"
    landings = counted(sum(totals.values()), "landing")
    yield f"The built-in rules and {rules} would have stopped {stopped} of {landings}."
    yield "  " + ", ".join(f"{count} {status}" for status, count in totals.items())
    yield from output.table([(str(n), rule) for rule, n in result.stopped_by.items()], "  ")
    if unjudged := len(result.landings) - sum(totals.values()):
        yield f"{counted(unjudged, 'more landing')} could not be judged."
    if result.by_agent:
        marked = sum(bool(landing.agents) for landing in result.landings)
        each = ", ".join(f"{name} {count}" for name, count in result.by_agent.items())
        yield f"Agents had a part in {marked}: {each}."
    if result.checks_not_run:
        yield f"Not run: {', '.join(result.checks_not_run)}"


def _stopped(landing: PastLanding) -> Iterator[str]:
    title = one_line(landing.title, 70)
    yield f"{landing.status or 'not judged'}  {landing.commit[:10]}  {landing.date}  {title}"
    if landing.problem:
        yield f"    {landing.problem}"
    stops = [finding for finding in landing.findings if not finding.status.may_merge]
    rows = [(each.name, each.place, one_line(each.message, 120)) for each in stops]
    yield from output.table(rows[:_FINDINGS_SHOWN], "    ")
    if len(rows) > _FINDINGS_SHOWN:
        yield f"    … and {counted(len(rows) - _FINDINGS_SHOWN, 'more finding')}"
    yield ""
