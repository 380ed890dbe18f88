"""Writes what an agent is handed, from the crew's file, the policy and the journal."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from msgspec import structs

from crewgate.agents.task.assignment import (
    Assignment,
    EarlierWork,
    Handover,
    ModelSettings,
    Persona,
    Repair,
)
from crewgate.analysis.files.roles import is_test_code
from crewgate.analysis.tools.explanation import tells_of_a_failure
from crewgate.base.text import shorten
from crewgate.contracts.policy import Policy
from crewgate.orchestrator.state.config import RunConfig
from crewgate.orchestrator.state.journal import Journal
from crewgate.orchestrator.team.wording import (
    description_of,
    expectation_of,
    guardrail_text,
    output_of,
)
from crewgate.records.dossier import Delivery, PlannedTask
from crewgate.records.plan import Criterion, StoryPlan, criteria_of

_MOST_CHARACTERS = 1500
_PYTEST_FAILURE = re.compile(r"^>.*\n(?:[^E\n].*\n|\n){0,8}(?:E.*\n){1,4}", re.MULTILINE)
_ASSERTION_CHARACTERS = 500
_RULER = re.compile(r"([=_~^-])\1{3,}")


@dataclass(frozen=True)
class Attempt:
    """What one attempt at a task starts from."""

    start: str  # the commit
    handed_by: Sequence[str]
    feedback: Sequence[str]
    drafted: Sequence[str] = ()  # the task's own files in `start`, which are not merged yet
    notices: Sequence[str] = ()
    sample: int | None = None
    repair: Repair | None = None


def bare_assignment(config: RunConfig, policy: Policy, task: PlannedTask, round: int) -> Assignment:
    """An assignment without files or task details, which is enough for a question or a review."""
    agent, llm = config.agent(task.agent), config.llm_of(task.agent)
    if task.advisory and not policy.perimeter(task.agent, config.workflow).is_advisory:
        # Under a policy with no owners, the agent's perimeter holds only its reports.
        policy = Policy(structs.replace(policy.settings, agents={}))
    persona = Persona(
        role=agent.role,
        goal=agent.goal,
        backstory=agent.backstory,
        crew_goal=config.crew.goal,
        guardrails=guardrail_text([agent.guardrails], ()),
        system_template=agent.system_template or Persona.system_template,
        prompt_template=agent.prompt_template or Persona.prompt_template,
    )
    return Assignment(
        workflow=config.workflow,
        task=task.task,
        agent=task.agent,
        round=round,
        policy=policy,
        story=config.story.text,
        description=task.description,
        expected_output="A short report in Markdown",
        persona=persona,
        settings=ModelSettings(llm.temperature, llm.max_tokens, agent.max_iter, agent.token_budget),
    )


def for_the_task(
    job: Assignment,
    task: PlannedTask,
    attempt: Attempt,
    config: RunConfig,
    policy: Policy,
    journal: Journal,
) -> Assignment:
    """Adds what the crew's file says of the task, and what earlier tasks delivered."""
    crew, perimeter = config.crew, policy.perimeter(task.agent, config.workflow)
    details, llm = crew.tasks[task.task], crew.llm_for(task.task, task.agent)
    output = output_of(crew, task.task, task.agent, perimeter, task.advisory)
    guardrails = [config.agent(task.agent).guardrails, details.guardrails]
    tools = crew.tools_for(task.task, task.agent)
    handed = filter(None, map(journal.latest, attempt.handed_by))
    earlier = EarlierWork(
        diff=job.earlier.diff,
        handovers=[_handover(each, journal) for each in handed if not each.left_out],
        feedback=attempt.feedback,
        delivered=sorted({*journal.files_of(task.task), *attempt.drafted}),
    )
    answers = [*journal.advice, *filter(None, [journal.answers.get(task.task)])]
    return replace(
        _with_the_plan(job, task, config, journal),
        description=description_of(task, details, journal.story_plan, answers),
        expected_output=expectation_of(details, output),
        output=output,
        acceptance=config.story.acceptance,
        persona=replace(job.persona, guardrails=guardrail_text(guardrails, tools)),
        settings=replace(job.settings, temperature=llm.temperature, max_tokens=llm.max_tokens),
        earlier=earlier,
        sample=attempt.sample,
        repair=attempt.repair,
    )


def _with_the_plan(
    job: Assignment, task: PlannedTask, config: RunConfig, journal: Journal
) -> Assignment:
    plan, story = journal.story_plan, config.story
    criteria = criteria_of(plan, story.title, story.bullets)
    owners = dict.fromkeys(task.agent for task in journal.tasks if not task.advisory)
    job = replace(job, colleagues=[owner for owner in owners if owner != task.agent])
    if plan is None and (len(criteria) == 1 or task.advisory):  # the story says it all
        return job
    can_test = job.policy.settings.checks or story.acceptance
    to_prove = [
        each.number
        for each in (criteria if can_test and journal.task_of(task.agent) == task.task else ())
        if task.agent in provers_of(each, plan, job.policy, job.files)
    ]
    signatures = plan.signatures if plan else ()
    return replace(job, criteria=criteria, to_prove=to_prove, signatures=signatures)


def _handover(delivery: Delivery, journal: Journal) -> Handover:
    """What a dependent task is told of a delivery. The agent's own note stays private."""
    note = "" if journal.is_finished(delivery.task) else "That task was not finished."
    if failing := delivery.failing:
        note = f"`{failing.command}` now fails:\n{summary_of(failing.output)}"
    if delivery.diagnosis:
        note = f"{note}\nDiagnosis: {delivery.diagnosis}".strip()
    own = (each for each in journal.deliveries if each.task == delivery.task)
    for assumption in dict.fromkeys(text for each in own for text in each.assumptions):
        note = f"{note}\nIt assumed: {assumption}".strip()
    for claim in (claim for claim in delivery.claims or () if claim.omission):
        note = f"{note}\nIt has not done criterion {claim.criterion}: {claim.omission}".strip()
    return Handover(delivery.task, delivery.agent, journal.files_of(delivery.task), note)


def provers_of(
    criterion: Criterion, plan: StoryPlan | None, policy: Policy, files: Iterable[str]
) -> list[str]:
    """Those whose part has tests; with no plan, the owners of the tests among `files`."""
    if criterion.shown_by == "files":
        return []
    if plan is None:
        return sorted(set(filter(None, map(policy.owner_of, filter(is_test_code, files)))))
    testers = [part.agent for part in plan.parts if any(map(_can_be_run, part.files))]
    if criterion.agent and (criterion.agent in testers or not testers):
        return [criterion.agent]
    return testers[:1]


def _can_be_run(path: str) -> bool:
    """A test of typings, such as `index.test-d.ts`, is only compiled."""
    return is_test_code(path) and "-d." not in path.rpartition("/")[2]


def summary_of(output: str) -> str:
    """A short output whole; of a long one, the lines that say what failed and where."""
    output = output.strip()
    if len(output) <= _MOST_CHARACTERS:
        return output
    lines = output.splitlines()
    telling = list(filter(tells_of_a_failure, lines))
    kept = (_RULER.sub("", line).strip() for line in [*telling, lines[-1]]) if telling else lines
    return shorten("\n".join(dict.fromkeys(kept)), _MOST_CHARACTERS)


def assertion_in(output: str) -> str:
    """Of the first failure: the line that failed, and what it got or raised."""
    lines = output.strip().splitlines()
    if marked := _PYTEST_FAILURE.search(output):
        lines = [line[1:].strip() for line in marked[0].splitlines() if line.startswith((">", "E"))]
    elif "Traceback (most recent call last):" in lines:
        last = max(at for at, line in enumerate(lines) if line.startswith(("  ", "Traceback")))
        source = [line.strip() for line in lines[: last + 1] if re.match(r" {4}[^ ^~]", line)]
        lines = [*lines[last + 1 :][:3], *(f"at: {line}" for line in source[-1:])]
    else:
        lines = summary_of(output).splitlines()
    return shorten("\n".join(lines), _ASSERTION_CHARACTERS)
