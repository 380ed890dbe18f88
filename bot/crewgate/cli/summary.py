"""The end of a run in words: who delivered what, and what to do next."""

import os
from collections import Counter
from collections.abc import Iterator

from msgspec import structs

from crewgate.base.text import one_line
from crewgate.cli.output import table
from crewgate.cli.progress import ending
from crewgate.cli.verdicts import how_to_name
from crewgate.orchestrator.run import Result
from crewgate.pmo.rules.dossier import awaited_call, awaited_task
from crewgate.records.cost import with_total
from crewgate.records.dossier import Dossier, Outcome
from crewgate.records.names import synthesis_branch
from crewgate.records.verdict import Verdict


def summarise(result: Result) -> Iterator[str]:
    dossier = result.verdict.dossier
    if dossier.deliveries:
        yield "\nDeliveries:"
    yield from table(list(_deliveries(dossier)), indent="  ")
    for search in (each.search for each in dossier.deliveries if each.search):
        if search.places:
            outcome = f"Fixed in {one_line(search.fixed)}" if search.fixed else "Not fixed"
            yield f"\n{outcome}{', with no model' if search.by_pattern else ''}. Tried:"
            yield from (f"  {one_line(place.summary, 300)}" for place in search.places)
        if search.compared:
            yield f"\n{search.compared.summary}{':' if search.compared.shown else '.'}"
            yield from (f"  {one_line(each.summary, 700)}" for each in search.compared.shown)
    assumed = ((each.agent, text) for each in dossier.deliveries for text in each.assumptions)
    if assumptions := dict.fromkeys(assumed):
        yield "\nAssumptions:"
        yield from (f"  {agent}: {one_line(text, 300)}" for agent, text in assumptions)
    if outcomes := Counter(objection.outcome for objection in dossier.objections):
        yield f"\nObjections: {', '.join(f'{count} {word}' for word, count in outcomes.items())}"
    if dossier.costs:
        yield "\nCost:"
        rows = [(each.agent, *each.cells) for each in with_total(dossier.costs)]
        yield from table([("agent", "calls", "tokens in", "tokens out", "time"), *rows], "  ")
    if result.stopped:
        yield f"\nStopped: {result.stopped}."
    yield ""
    yield f"Verdict:     git show {result.ledger}:{result.path}"
    yield f"Transcripts: {os.path.relpath(result.audit)}"
    yield "\nNext:"
    yield from table(list(_next_steps(result.verdict, bool(result.stopped))), indent="  ")
    if not result.stopped:
        yield from how_to_name(result.verdict)


def _deliveries(dossier: Dossier) -> Iterator[tuple[str, str, str]]:
    for task in dossier.plan:
        own = [each for each in dossier.deliveries if each.task == task.task]
        delivered = [each for each in own if each.outcome is Outcome.DELIVERED]
        files = sorted({path for each in delivered for path in each.files})
        if delivered:
            whole = structs.replace(delivered[-1], files=files)
            yield whole.agent, task.task, ending(whole)
        elif own:
            yield task.agent, task.task, ending(own[-1])


def _next_steps(verdict: Verdict, is_stopped: bool) -> Iterator[tuple[str, str]]:
    workflow = verdict.pmo_verdict.workflow
    branch = synthesis_branch(workflow)
    if not verdict.dossier.deliveries:
        yield f'crewgate resolve {workflow} approve|reject --reason "…"', "on the plan"
        yield "crewgate run …", "again, to start the work"
        return
    yield f"git diff {verdict.subject.base[:10]} {branch}", "read the work"
    if is_stopped:
        yield "crewgate run …", "again, with a new --budget or none, to carry on"
    elif verdict.status.may_merge:
        when = "once you accept the reserves above" if verdict.findings else "it may merge"
        yield f"git merge {branch}", when
    elif any(map(awaited_call, verdict.escalated)):
        yield f'crewgate resolve {workflow} approve|reject --reason "…"', "then run again"
    elif any(map(awaited_task, verdict.escalated)):
        yield f'crewgate resolve {workflow} approve --reason "…"', "your input; then run again"
    elif verdict.escalated:
        yield f'crewgate resolve {workflow} approve --reason "…"', "accept it as it stands"
        yield f'crewgate resolve {workflow} reject --reason "…"', "then run again for rework"
    else:
        yield "crewgate run …", "again, after the required action; --fresh starts anew"
