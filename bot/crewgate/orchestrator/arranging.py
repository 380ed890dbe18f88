"""Completes a crew's plan with a model: who does a task, which tasks there are, and their steps."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import count, cycle

from crewgate.agents.actions import Refused
from crewgate.agents.forms import NoAnswer
from crewgate.agents.planner import free_step_ids, plan_steps
from crewgate.contracts.policy import Policy
from crewgate.crews.models import Agent, Crew, Task
from crewgate.errors import CrewgateError
from crewgate.orchestrator.counsel import ORCHESTRATOR, Counsel
from crewgate.orchestrator.forms import Assignee, Steps
from crewgate.orchestrator.messages import safe
from crewgate.orchestrator.order import Order
from crewgate.orchestrator.plan import make_plan
from crewgate.records.dossier import PlannedTask

_FILES_LISTED = 8  # for each agent
_RECRUIT = Agent(role="Specialist", goal="Study one question that the story raises, and report")
_PATH = re.compile(r"(?<![\w/:.-])(?:[\w.-]+/)+[\w-][\w.-]*\.\w+")


def following(order: Order, plan: list[PlannedTask]) -> Order:
    """The order, with the tasks and agents that its plan has."""
    crew = order.crew
    tasks = {
        each.task: crew.tasks.get(
            each.task, _new_task(each.description, each.dependencies)
        ).model_copy(update={"agent": each.agent})
        for each in plan
    }
    recruits = {each.agent: _RECRUIT for each in plan if each.agent not in crew.agents}
    arranged = crew.model_copy(update={"tasks": tasks, "agents": crew.agents | recruits})
    return replace(order, crew=arranged)


def named_files(task: Task, policy: Policy) -> list[str]:
    """The files with an owner that a task of code speaks of."""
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
class Arranger:
    order: Order
    policy: Policy
    counsel: Counsel
    say: Callable[[str], None]

    def plan(self) -> list[PlannedTask]:
        crew, workflow = self.order.crew, self.order.workflow
        chief = crew.manager_agent if crew.process == "hierarchical" else None
        workers = [agent for agent in crew.agents if agent != chief]
        planner = None if crew.is_led_by_claude else chief
        has_steps = crew.planning or crew.is_led_by_claude
        tasks, assigners, turns = dict(crew.tasks), {}, cycle(workers)
        for name, task in crew.tasks.items():
            if task.agent is None:
                agent, assigners[name] = self._assign(name, workers, planner, next(turns))
                tasks[name] = task.model_copy(update={"agent": agent})
        if crew.process == "autonomous":
            added = self._more_tasks(crew)
            tasks, assigners = tasks | added, assigners | dict.fromkeys(added, ORCHESTRATOR)
        plan = make_plan(crew.model_copy(update={"tasks": tasks}), self.policy, workflow)
        return [
            task.model_copy(
                update={
                    "assigned_by": assigners.get(task.task),
                    "steps": self._steps(task, plan, planner) if has_steps else [],
                }
            )
            for task in plan
        ]

    def _assign(
        self, name: str, workers: list[str], chief: str | None, in_turn: str
    ) -> tuple[str, str]:
        """The agent, and who chose it."""
        task, asked = self.order.crew.tasks[name], chief or ORCHESTRATOR
        files = named_files(task, self.policy)
        able = able_agents(files, workers, self.policy, self.order.workflow) or workers
        if len(able) == 1:
            return able[0], "perimeter"

        def check(form: Assignee) -> None:
            if form.agent not in able:
                raise Refused(f"name one of: {', '.join(able)}")

        try:
            choices, team = {"agent": {"enum": able}}, self._team(able)
            agent = self.counsel.ask(asked, Assignee, choices, check, team=team, task=task).agent
        except NoAnswer as fault:
            agent = in_turn if in_turn in able else able[0]
            self.say(f"warning: {asked} did not assign {name} ({fault}), so it goes to {agent}")
            return agent, "turn"
        self.say(f"{asked} assigns {name} to {agent}")
        return agent, asked

    def _more_tasks(self, crew: Crew) -> dict[str, Task]:
        # A recruit may never step into a perimeter that a contract gave to its name.
        recruits = (name for name in crew.roster if name not in crew.agents)
        workflow = self.order.workflow
        free = [name for name in recruits if self.policy.perimeter(name, workflow).is_advisory]
        team = self._team([*crew.agents, *free])
        self.say("The orchestrator plans the story")
        known = {"tasks": crew.tasks, "ids": free_step_ids(crew.tasks), "files": self._files()}
        opened = self.counsel.open(ORCHESTRATOR, "plan", team=team, **known)
        try:
            steps = plan_steps(*opened, list(team), crew.tasks, hint_is_required=True)
        except NoAnswer as fault:
            problem = f"the orchestrator's model gave no usable plan ({fault})"
            if not crew.tasks:
                fix = "take a larger model, or give the crew `tasks`"
                raise CrewgateError(f"{problem}: {fix}") from None
            self.say(f"warning: {problem}, so only the crew's own tasks run")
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

    def _steps(self, task: PlannedTask, plan: list[PlannedTask], chief: str | None) -> list[str]:
        asked = chief or ORCHESTRATOR
        self.say(f"{asked} plans the steps of {task.task}")
        try:
            return list(map(safe, self.counsel.ask(asked, Steps, task=task, plan=plan).steps))
        except NoAnswer as fault:
            self.say(f"warning: the task {task.task} runs without planned steps ({fault})")
            return []

    def _files(self) -> dict[str, list[str]]:
        workshop, journal = self.counsel.workshop, self.counsel.journal
        return {
            agent: workshop.files_for_the_story(agent, journal)[:_FILES_LISTED]
            for agent in self.order.crew.agents
            if not self.policy.perimeter(agent, self.order.workflow).is_advisory
        }

    def _team(self, agents: list[str]) -> dict[str, tuple[str, str]]:
        return {
            agent: (
                self.order.crew.agents.get(agent, _RECRUIT).role,
                self.policy.perimeter(agent, self.order.workflow).describe(),
            )
            for agent in agents
        }
