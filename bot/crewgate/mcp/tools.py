"""The tools. None writes code, sets a verdict or records a human's decision."""

import asyncio
import itertools
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, TypeVar

import msgspec
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import Field, PlainValidator, WithJsonSchema

from crewgate.analysis.coding_agents import ANY_AGENT
from crewgate.base.errors import CrewgateError
from crewgate.base.text import printable
from crewgate.crews import load_story
from crewgate.crews.story import Story, parse_story
from crewgate.gate.cases import named, today
from crewgate.gate.ledgers import all_ledgers, unknown_workflow
from crewgate.gate.overview import overview
from crewgate.llm.model import Connection
from crewgate.mcp import gates, rules, views
from crewgate.mcp.views import View
from crewgate.mcp.workflows import ProgressLog, Workflow, WorkflowInputs
from crewgate.orchestrator.external import DirectedRun, TaskRequest
from crewgate.orchestrator.limits.metering import in_background
from crewgate.orchestrator.tasks.deliveries import merge_waiting_work
from crewgate.records.base import Gate
from crewgate.records.dossier import Position
from crewgate.records.plan import StoryPlan
from crewgate.repository.git import Repository
from crewgate.repository.ledger import Recorded

T = TypeVar("T")

_SECONDS_BETWEEN_REPORTS = 1
_OF_A_WORKFLOW = ("workflow", "status", "reason", "needs_human", "closed", "ledger")
_VERDICTS_SHOWN = 10


def _reader(record: type) -> PlainValidator:
    return PlainValidator(lambda given: msgspec.convert(given, record, strict=False))


def _schema(record: type) -> WithJsonSchema:
    """Each part is written in its place, as pydantic cannot follow references that are not its."""
    (whole,), parts = msgspec.json.schema_components([record], ref_template="{name}")

    def in_place(node: Any) -> Any:
        if isinstance(node, dict):
            node = parts[node["$ref"]] if "$ref" in node else node
            return {key: in_place(value) for key, value in node.items()}
        return list(map(in_place, node)) if isinstance(node, list) else node

    return WithJsonSchema(in_place(whole))


# The SDK reads arguments with pydantic, which does not know records.
PositionArgument = Annotated[Position, _reader(Position), _schema(Position)]
PlanArgument = Annotated[StoryPlan, _reader(StoryPlan), _schema(StoryPlan)]


class McpTools:
    READING = (
        *("read_contracts", "collect_deliveries", "read_verdicts", "judge_worktree"),
        *("read_unchecked_sentences", "try_rules"),
    )
    ACTING = (
        *("open_workflow", "assign_task", "declare_assumption", "declare_conflict"),
        *("record_plan", "synthesise", "run_checks", "raise_gate"),
    )

    def __init__(self, repository: Repository, connection: Connection, model: str | None) -> None:
        self._repository = repository
        self._connection = connection
        self._model = model
        self._workflows: dict[str, Workflow] = {}

    async def read_contracts(self, ctx: Context) -> View:
        """The committed contracts: who owns which paths, their rules, the checks and the crews."""
        return await _reported(ctx, ProgressLog(), partial(views.contracts, self._repository))

    async def judge_worktree(
        self,
        ctx: Context,
        agent: Annotated[str, Field(description="Who you are, as claude or cursor")] = ANY_AGENT,
        base: Annotated[str | None, Field(description="Where it would land. Default: main")] = None,
    ) -> View:
        """Judge the branch with its uncommitted work, as yours. Runs no check, records nothing."""
        job = partial(gates.judge_worktree, self._repository, base, agent)
        return await _reported(ctx, ProgressLog(), job)

    async def read_unchecked_sentences(self, ctx: Context) -> View:
        """The orders in AGENTS.md and the like that no rule enforces, and how to write a rule."""
        job = partial(rules.unchecked_sentences, self._repository)
        return await _reported(ctx, ProgressLog(), job)

    async def try_rules(
        self,
        ctx: Context,
        rules_yaml: Annotated[str, Field(description="A list of rules, each with text and source")],
    ) -> View:
        """Try rules on their examples and on the history. Returns a contract, and writes none."""
        job = partial(rules.try_rules, self._repository, rules_yaml)
        return await _reported(ctx, ProgressLog(), job)

    async def open_workflow(
        self,
        ctx: Context,
        story: Annotated[
            str, Field(description="Its path, as stories/US-1.md; its name is the id")
        ],
        text: Annotated[str | None, Field(description="The story, if no file holds it")] = None,
        crew: str | None = None,
        inputs: Annotated[dict[str, str] | None, Field(description="Fill {placeholders}")] = None,
        fresh: Annotated[bool, Field(description="Start again; archive the branches")] = False,
    ) -> View:
        """Open a workflow for a story, from HEAD, or resume it. Lists your agents."""
        log = ProgressLog()

        def open_it() -> View:
            told, head = self._story(story, text, log), self._repository.commit("HEAD")
            asked = WorkflowInputs(
                story=told, crew=crew, inputs=inputs or {}, model=self._model, crew_commit=head
            )
            workflow = self._workflow(told.id)
            with workflow.opened(asked, fresh) as directed:
                notes = [*log.lines, *workflow.log.lines]
                return {
                    **views.run_state(directed),
                    **views.team(directed, directed.crew),
                    "notes": notes,
                }

        return await _reported(ctx, log, open_it)

    async def record_plan(self, ctx: Context, workflow: str, plan: PlanArgument) -> View:
        """Before any task: number the story's criteria, and give each owner concerned a part.

        Each bullet needs a criterion. It is shown by a new test, a kept test, or by files where no
        test can show it. A program does the moves and renames. A human is asked first about
        packages and breaks.
        """
        return await self._step(ctx, workflow, partial(gates.record_plan, plan=plan))

    async def assign_task(
        self,
        ctx: Context,
        workflow: str,
        task: Annotated[str, Field(description="A new id, a task of the crew, or one to redo")],
        agent: str | None = None,
        description: Annotated[str | None, Field(description="Name its files. No code")] = None,
        depends_on: Annotated[list[str] | None, Field(description="Synthesised tasks")] = None,
        feedback: Annotated[str | None, Field(description="Why it must be redone")] = None,
    ) -> View:
        """Start an agent on a task, from the synthesis so far. It returns before the work ends."""
        held, request = (
            self._named(workflow),
            TaskRequest(task, agent, description, depends_on, feedback),
        )
        started = await _reported(ctx, held.log, partial(held.assign, request))
        step = "collect_deliveries" if started else "it needs a human's input: raise AMBIGUITY"
        return {"task": task, "started": started, "next": step}

    async def collect_deliveries(
        self, ctx: Context, workflow: str, wait_seconds: Annotated[float, Field(ge=0, le=600)] = 45
    ) -> View:
        """Wait for the agents, and read each task's latest delivery. Repeat while any works."""
        held = self._named(workflow)
        await _reported(ctx, held.log, partial(held.idle.wait, wait_seconds))

        def collect(directed: DirectedRun) -> View:
            return {"deliveries": views.deliveries(directed), "faults": dict(held.faults)}

        return await self._step(ctx, workflow, collect)

    async def declare_assumption(self, ctx: Context, workflow: str, text: str) -> View:
        """Put in the dossier something that you took for granted."""
        return await self._step(ctx, workflow, lambda directed: directed.assume(text))

    async def declare_conflict(
        self,
        ctx: Context,
        workflow: str,
        positions: Annotated[list[PositionArgument], Field(min_length=1, max_length=10)],
        paths: list[str] | None = None,
    ) -> View:
        """Put a disagreement before a human, each position whole; the first agent would redo it."""
        return await self._step(
            ctx, workflow, lambda directed: directed.declare(positions, paths or ())
        )

    async def synthesise(self, ctx: Context, workflow: str) -> View:
        """Merge the deliveries into the synthesis. A merge conflict goes into the dossier."""
        return await self._step(ctx, workflow, lambda directed: merge_waiting_work(directed.run))

    async def run_checks(self, ctx: Context, workflow: str) -> View:
        """Run the checks and the criteria's tests on the synthesis. No verdict is recorded."""
        return await self._step(ctx, workflow, gates.run_checks)

    async def raise_gate(
        self,
        ctx: Context,
        workflow: str,
        gate: Gate = Gate.CONFORMITY_CHECK,
        reason: Annotated[str | None, Field(description="The question, or why to waive")] = None,
        rule: Annotated[str | None, Field(description="For EXCEPTION: the rule to waive")] = None,
    ) -> View:
        """Hand the dossier to the PMO, which runs the checks and records its verdict."""
        return await self._step(ctx, workflow, lambda s: gates.raise_gate(s, gate, reason, rule))

    async def read_verdicts(self, ctx: Context, workflow: str | None = None) -> View:
        """A workflow's latest verdicts, oldest first; or where every workflow stands."""
        return await _reported(ctx, ProgressLog(), partial(self._verdicts, workflow))

    async def _step(
        self, ctx: Context, name: str, step: Callable[[DirectedRun], View | None]
    ) -> View:
        workflow = self._named(name)

        def make_it() -> View:
            with workflow.directed() as directed:
                return {**(step(directed) or {}), **views.run_state(directed)}

        return await _reported(ctx, workflow.log, make_it)

    def _named(self, name: str) -> Workflow:
        try:
            return self._workflow(name)
        except CrewgateError as error:
            raise ToolError(printable(str(error))) from None

    def _workflow(self, name: str) -> Workflow:
        return self._workflows.setdefault(name, Workflow(self._repository, name, self._connection))

    def _story(self, path: str, text: str | None, log: ProgressLog) -> Story:
        root = self._repository.folder
        if not (root / path).resolve().is_relative_to(root):
            raise CrewgateError(f"the story {path} is outside the repository")
        if text is None:
            return load_story(root / path, root, log.say)
        story = parse_story(path, text.encode(errors="replace"), log.say)
        if story.acceptance:
            raise CrewgateError("acceptance commands are code: they come only from a story's file")
        return story

    def _verdicts(self, workflow: str | None) -> View:
        if workflow is None:
            rows = overview(self._repository, today())["workflows"]
            return {"workflows": [{key: row[key] for key in _OF_A_WORKFLOW} for row in rows]}
        ledgers = all_ledgers(self._repository)
        for ledger in ledgers:
            if paths := ledger.verdict_paths(named(workflow, "workflow id"))[-_VERDICTS_SHOWN:]:
                shown = [
                    views.verdict(self._repository, Recorded(path, ledger.read(path)))
                    for path in paths
                ]
                return {"ledger": ledger.name, "verdicts": shown}
        raise unknown_workflow(workflow, ledgers)


async def _reported(ctx: Context, log: ProgressLog, job: Callable[[], T]) -> T:
    """Runs `job` in a thread, and tells the client how it is going."""
    running = asyncio.wrap_future(in_background(job))
    for tick in itertools.count(1):
        if (await asyncio.wait([running], timeout=_SECONDS_BETWEEN_REPORTS))[0]:
            break
        await ctx.report_progress(tick, message=log.latest or None)
    try:
        return running.result()
    except (CrewgateError, OSError) as error:
        raise ToolError(printable(str(error))) from None
