"""Checks a story's plan by program, whoever wrote it."""

from collections.abc import Iterator

from crewgate.analysis.files.roles import is_test_code
from crewgate.analysis.packages.paths import is_manifest
from crewgate.orchestrator.planning.refactorings import changes_of
from crewgate.orchestrator.team.context import Run
from crewgate.records.plan import Criterion, StoryPlan
from crewgate.refactoring import CannotRefactor


def owners_in(run: Run) -> list[str]:
    """The agents that a plan may give a part."""
    if run.config.is_directed:
        return [agent for agent in run.crew.agents if not run.perimeter(agent).is_advisory]
    return list(dict.fromkeys(task.agent for task in run.journal.tasks if not task.advisory))


def can_test(run: Run) -> bool:
    return bool(run.policy.settings.checks or run.config.story.acceptance)


def faults_of(plan: StoryPlan, run: Run) -> Iterator[str]:
    numbers = [criterion.number for criterion in plan.criteria]
    if not numbers or numbers != list(range(1, len(numbers) + 1)):
        yield "number the criteria from 1, in order"
    bullets = set(range(1, len(run.config.story.bullets) + 1))
    covered = {criterion.bullet for criterion in plan.criteria if criterion.bullet is not None}
    yield from (f"bullet {number} has no criterion" for number in sorted(bullets - covered))
    yield from (f"the story has no bullet {number}" for number in sorted(covered - bullets))
    yield from _faults_of_parts(plan, run)
    try:
        refactored = set(changes_of(run, plan))
    except CannotRefactor as error:
        yield f"{error}; leave that to the owners' parts"
        return
    for path in sorted(refactored):
        if not any(path in run.perimeter(agent) for agent in run.crew.agents):
            yield f"a move or a rename changes {path}, which nobody may write"
    written = {path for part in plan.parts for path in part.files} | refactored
    for criterion in plan.criteria:
        for fault in _faults_of_criterion(criterion, plan, written, run):
            yield f"criterion {criterion.number} {fault}"
    for package in plan.packages:
        if package.manifest not in written or not is_manifest(package.manifest):
            yield f"the manifest of {package.name} must be a manifest among a part's files"


def _faults_of_parts(plan: StoryPlan, run: Run) -> Iterator[str]:
    owners, agents = owners_in(run), [part.agent for part in plan.parts]
    for part in plan.parts:
        if part.agent not in owners:
            yield f"'{part.agent}' is none of the owners: {', '.join(owners)}"
            continue
        if agents.count(part.agent) > 1:
            yield f"give {part.agent} one part"
        if not (part.description.strip() and part.files):
            yield f"the part of {part.agent} needs a description and files"
        for path in (file for file in part.files if file not in run.perimeter(part.agent)):
            able = [owner for owner in owners if path in run.perimeter(owner)]
            yield f"{path} is not {part.agent}'s; {able[0] if able else 'nobody'} may write it"


def _faults_of_criterion(
    criterion: Criterion, plan: StoryPlan, written: set[str], run: Run
) -> Iterator[str]:
    if not criterion.text.strip():
        yield "needs a text"
    if not plan.part_of(criterion.agent or ""):
        yield "needs an agent that has a part"
    if criterion.shown_by is None:
        yield "needs `shown_by`"
    elif criterion.shown_by == "files":
        if not criterion.files:
            yield "needs `files`"
        for path in (file for file in criterion.files if file not in written):
            yield f"is shown by {path}, which is in no part"
    elif not can_test(run):
        yield "cannot be shown by a test, as no command runs any: show it by files"
    elif criterion.shown_by == "new test" and not any(map(is_test_code, written)):
        yield "needs a new test, and no part has a test file"
