"""Which of a crew's tasks a human has sent back, and which keep their work."""

from msgspec import structs

from crewgate import pmo
from crewgate.crews import Story
from crewgate.forge.api import Forge
from crewgate.forge.pulls.authors import Authors
from crewgate.forge.pulls.state import PullState
from crewgate.orchestrator.planning.plan import upstream
from crewgate.orchestrator.planning.refactorings import BY_PROGRAM
from crewgate.pmo.rules.dossier import awaited_task, is_before_work
from crewgate.records.base import Status
from crewgate.records.decision import Choice, Decision
from crewgate.records.dossier import Delivery
from crewgate.records.verdict import Finding


def sends_back(decision: Decision) -> bool:
    """A rejection does, and so does any answer that a task waits for."""
    choice = decision.pmo_decision.choice
    is_awaited = choice is Choice.APPROVE and any(map(awaited_task, decision.covers))
    return is_awaited or choice in (Choice.REJECT, Choice.ANSWER)


def sent_back(pr: PullState) -> list[Finding]:
    """The findings that a human has rejected or answered."""
    if not pr.case.decisions:
        return []
    return [each for each in pmo.judge(pr.case).findings if each.decision]


def is_called_for(forge: Forge, pr: PullState, decision: Decision) -> bool:
    """Whether this decision sends back a crew's work, or is the last that its plan waits for."""
    if pr.pull.is_open and pr.case.dossier.run and is_before_work(pr.case):
        return all(each.status is not Status.ESCALADE for each in pmo.judge(pr.case).findings)
    if not (pr.pull.is_open and sends_back(decision)):
        return False
    authors, escalation = Authors(forge, pr), decision.pmo_decision.escalation
    own = (f for f in sent_back(pr) if f.decision and f.decision.escalation == escalation)
    return any(map(authors.is_crews, own))


def answers(pr: PullState) -> list[str]:
    """What humans have told the crew so far, less what they took back."""
    revoked = {each.pmo_decision.revokes for each in pr.case.decisions}
    rulings = (each.pmo_decision for each in pr.case.decisions if sends_back(each))
    return [ruling.reason for ruling in rulings if ruling.escalation not in revoked]


def task_for(pr: PullState, path: str) -> str | None:
    """The task that last wrote the file, or else the first of the file's owner."""
    case, plan = pr.case, pr.case.dossier.plan
    planned, owner = {each.task for each in plan}, case.policy.owner_of(path)
    commits = (c for c in reversed(case.change.commits) if any(f.path == path for f in c.files))
    wrote = (task for c in commits for task in c.trailers.get("task", ()) if task in planned)
    owned = (each.task for each in plan if each.agent == owner and not each.advisory)
    return next(wrote, None) or next(owned, None)


def tasks_of(pr: PullState, finding: Finding) -> set[str]:
    """Empty if it may concern any."""
    dossier = pr.case.dossier
    if finding.rule == "INCOMPLETE":
        return {each.task for each in dossier.plan if each.task == finding.about}
    if finding.rule == "CONFLICT":
        asked = (each for each in dossier.conflicts if each.positions[0].text in finding.message)
        return {each.task for each in asked if each.task}
    paths = pr.paths_of(finding) if finding.path or finding.module else []
    return {task for path in paths if (task := task_for(pr, path))}


def kept_deliveries(
    pr: PullState, story: Story, crew: str | None, redone: set[str]
) -> list[Delivery]:
    """Of the tasks that need not run again, as the pull request holds their finished work."""
    dossier = pr.case.dossier
    is_same = dossier.story and dossier.story.digest == story.reference.digest
    if not is_same or dossier.crew != crew or pr.case.change.head != pr.pull.head:
        return []
    redone = redone | {*dossier.missing, *(each.task for each in dossier.conflicts if each.task)}
    kept = []
    for task in dossier.plan:
        own = [
            each for each in dossier.deliveries if each.task == task.task and each.outcome.finished
        ]
        if not own or task.task in redone or task.assigned_by == BY_PROGRAM:
            continue
        # A report on work that is redone would be out of date, and so would having no part.
        follows = task.advisory or own[-1].left_out
        if not follows or upstream(dossier.plan, task.task).isdisjoint(redone):
            files = sorted({path for each in own for path in each.files})
            last = next((each for each in reversed(own) if each.files), own[-1])
            spent: dict[str, object] = {
                "commit": None,
                "questions": [],
                "exchanges": [],
                "failing": None,
                "needs": None,
                "claims": [claim for each in own for claim in each.claims or () if claim.proof]
                or None,
            }
            kept.append(structs.replace(last, **spent, files=files))
    return kept
