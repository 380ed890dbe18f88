"""Completes a crew's plan with a model: who does a task, which tasks there are, and their steps."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count, cycle

from msgspec import structs

from crewgate.agents.planner import free_step_ids, plan_steps
from crewgate.agents.reply.actions import Refused
from crewgate.agents.task.asking import NoAnswer
from crewgate.base.errors import CrewgateError
from crewgate.contracts.policy import Policy
from crewgate.crews.models import Agent, Crew, Task
from crewgate.llm.model import Halted
from crewgate.orchestrator.planning.plan import make_plan
from crewgate.orchestrator.state.commit_messages import safe
from crewgate.orchestrator.state.config import RunConfig
from crewgate.orchestrator.team.context import Run
from crewgate.orchestrator.team.questions import (
    ORCHESTRATOR,
    Assignee,
    Steps,
    ask,
    prepare_question,
)
from crewgate.records.dossier import PlannedTask

_FILES_LISTED = 8  # for each agent
_ADDED_AGENT = Agent(role="Specialist", goal="Study one question that the story raises, and report")
_PATH = re.compile(r"(?<![\w/:.-])(?:[\w.-]+/)+[\w-][\w.-]*\.\w+")


def plan_run(run: Run) -> None:
    """Makes the plan, unless the run has one or an external orchestrator plans it."""
    if run.journal.tasks or run.config.is_directed:
        return
    try:
        run.journal.set_plan(_Planner(run).plan(), run.config.advice, run.config.feedback)
        if run.config.story_plan:
            run.journal.set_story_plan(run.config.story_plan)
    except Halted as halt:
        problem = f"{halt} before the plan was made, so there is nothing to judge"
        raise CrewgateError(f"{problem}: run again with a larger budget") from None


def plans_the_story(run: Run) -> bool:
    """Whether the orchestrator's model records criteria, and a part for each owner."""
    config, crew = run.config, run.crew
    is_off = "planning" in crew.model_fields_set and not crew.planning
    is_planned_elsewhere = (
        config.is_directed or config.has_kept_work or crew.process == "autonomous"
    )
    if is_off or is_planned_elsewhere or config.story.is_called_a_bug:
        return False
    owners = {
        task.agent: crew.agents[task.agent]
        for task in crew.tasks.values()
        if task.agent and not (task.report_only or run.perimeter(task.agent).is_advisory)
    }
    # The default model is not fetched for this alone.
    used = {
        (config.model_for(name), config.llm_of(name).host)
        for name, agent in owners.items()
        if not (agent.command or agent.python_class)
    }
    is_named = crew.llm.model and used
    has_model = is_named or (config.model_for(ORCHESTRATOR), crew.llm.host) in used
    if not (owners and (has_model or crew.is_led_by_claude)):
        return False
    return not run.agents.model_of(ORCHESTRATOR).is_small


def with_planned_tasks(config: RunConfig, plan: Sequence[PlannedTask]) -> RunConfig:
    """The crew as the plan has it: with its assignments, and the tasks and agents it added."""
    crew = config.crew
    tasks = {
        task.task: crew.tasks.get(
            task.task, _new_task(task.description, task.dependencies)
        ).model_copy(update={"agent": task.agent})
        for task in plan
    }
    added_agents = {task.agent: _ADDED_AGENT for task in plan if task.agent not in crew.agents}
    arranged = crew.model_copy(update={"tasks": tasks, "agents": crew.agents | added_agents})
    return replace(config, crew=arranged)


def named_files(task: Task, policy: Policy) -> list[str]:
    """The owned files that a coding task names."""
    named = [*_PATH.findall(task.description), task.deliverable.path if task.deliverable else None]
    return [path for path in named if path and policy.owner_of(path) and not task.report_only]


def able_agents(files: list[str], agents: list[str], policy: Policy, workflow: str) -> list[str]:
    perimeters = {agent: policy.perimeter(agent, workflow) for agent in agents}
    return [agent for agent in agents if all(path in perimeters[agent] for path in files)]


def _new_task(description: str, dependencies: list[str], agent: str | None = None) -> Task:
    return Task(
        description=description,
        expected_output="What the task asks for",
        dependencies=dependencies,
        agent=agent,
    )


@dataclass
class _Planner:
    run: Run

    def plan(self) -> list[PlannedTask]:
        crew, workflow = self.run.crew, self.run.workflow
        manager = crew.manager_agent if crew.process == "hierarchical" else None
        workers = [agent for agent in crew.agents if agent != manager]
        planner = None if crew.is_led_by_claude else manager
        has_steps = (crew.planning or crew.is_led_by_claude) and not plans_the_story(self.run)
        tasks, assigners, turns = dict(crew.tasks), {}, cycle(workers)
        for name, task in crew.tasks.items():
            if task.agent is None:
                agent, assigners[name] = self._assign(name, workers, planner, next(turns))
                tasks[name] = task.model_copy(update={"agent": agent})
        if crew.process == "autonomous":
            added = self._more_tasks(crew)
            tasks, assigners = tasks | added, assigners | dict.fromkeys(added, ORCHESTRATOR)
        plan = make_plan(crew.model_copy(update={"tasks": tasks}), self.run.policy, workflow)
        return [
            structs.replace(
                task,
                assigned_by=assigners.get(task.task),
                steps=self._steps(task, plan, planner) if has_steps else [],
            )
            for task in plan
        ]

    def _assign(
        self, name: str, workers: list[str], manager: str | None, in_turn: str
    ) -> tuple[str, str]:
        """The agent, and who chose it."""
        task, asked = self.run.crew.tasks[name], manager or ORCHESTRATOR
        files = named_files(task, self.run.policy)
        able = able_agents(files, workers, self.run.policy, self.run.workflow) or workers
        if len(able) == 1:
            return able[0], "perimeter"

        def check(form: Assignee) -> None:
            if form.agent not in able:
                raise Refused(f"name one of: {', '.join(able)}")

        try:
            choices, team = {"agent": {"enum": able}}, self._team(able)
            agent = ask(self.run, asked, Assignee, choices, check, team=team, task=task).agent
        except NoAnswer as fault:
            agent = in_turn if in_turn in able else able[0]
            self.run.progress.warn(
                f"{asked} did not assign {name} ({fault}), so it goes to {agent}"
            )
            return agent, "turn"
        self.run.progress.say(f"{asked} assigns {name} to {agent}")
        return agent, asked

    def _more_tasks(self, crew: Crew) -> dict[str, Task]:
        # An added agent must not have a name that owns a module, or it could write there.
        added_agents = (name for name in crew.roster if name not in crew.agents)
        free = [name for name in added_agents if self.run.perimeter(name).is_advisory]
        team = self._team([*crew.agents, *free])
        self.run.progress.say("The orchestrator plans the story")
        known = {"tasks": crew.tasks, "ids": free_step_ids(crew.tasks), "files": self._files()}
        opened = prepare_question(self.run, ORCHESTRATOR, "plan", team=team, **known)
        try:
            steps = plan_steps(*opened, list(team), crew.tasks, hint_is_required=True)
        except NoAnswer as fault:
            problem = f"the orchestrator's model gave no usable plan ({fault})"
            if not crew.tasks:
                fix = "take a larger model, or give the crew `tasks`"
                raise CrewgateError(f"{problem}: {fix}") from None
            self.run.progress.warn(f"{problem}, so only the crew's own tasks run")
            return {}
        free_names = (f"step-{n}" for n in count(1) if f"step-{n}" not in crew.tasks)
        names = {step.step_id: name for step, name in zip(steps, free_names, strict=False)}
        return {
            names[step.step_id]: _new_task(
                safe(step.description),
                [names.get(needed, needed) for needed in step.depends_on],
                step.tool_hint,
            )
            for step in steps
        }

    def _steps(self, task: PlannedTask, plan: list[PlannedTask], manager: str | None) -> list[str]:
        asked = manager or ORCHESTRATOR
        self.run.progress.say(f"{asked} plans the steps of {task.task}")
        try:
            return list(map(safe, ask(self.run, asked, Steps, task=task, plan=plan).steps))
        except NoAnswer as fault:
            self.run.progress.warn(f"the task {task.task} runs without planned steps ({fault})")
            return []

    def _files(self) -> dict[str, list[str]]:
        return {
            agent: self.run.agents.files_for_the_story(agent)[:_FILES_LISTED]
            for agent in self.run.crew.agents
            if not self.run.perimeter(agent).is_advisory
        }

    def _team(self, agents: list[str]) -> dict[str, tuple[str, str]]:
        return {
            agent: (
                self.run.crew.agents.get(agent, _ADDED_AGENT).role,
                self.run.perimeter(agent).describe(),
            )
            for agent in agents
        }
