"""What a crew's keys mean for one task: its description, its guardrails and its deliverable."""

import json
from collections.abc import Collection, Iterator, Sequence

from crewgate.agents.task.assignment import Output
from crewgate.contracts.policy import REPORT_SUFFIXES, Perimeter
from crewgate.crews.models import Crew, Task
from crewgate.crews.sections import Deliverable, Guardrails
from crewgate.records.dossier import PlannedTask
from crewgate.records.names import as_name
from crewgate.records.plan import StoryPlan

_ANALYSIS = (
    "Invent nothing: state only what you were given or have found.",
    "If a tool fails, say so.",
    "Write reports, and no source code.",
)
_PRESETS = {
    "analysis": _ANALYSIS,
    "strict": (*_ANALYSIS, "Back each claim with the result of a tool."),
    "creative": ("Keep what you found in sources apart from what you invent, and mark each.",),
}
_SUFFIXES = {"json": ".json", "yaml": ".yaml", "text": ".txt"}


def guardrail_text(blocks: list[Guardrails | None], tools: Collection[str]) -> str:
    return "\n".join(line for block in blocks if block for line in _lines(block, tools))


def _lines(block: Guardrails, tools: Collection[str]) -> Iterator[str]:
    rules = [*_PRESETS.get(block.preset or "", ()), *block.rules]
    for tool, own in block.tool_rules.items():
        rules += [f"With {tool}: {rule}" for rule in own if tool in tools]
    if rules or block.header:
        yield block.header or "Rules:"
        yield from (f"- {rule}" for rule in rules)


def description_of(
    task: PlannedTask, details: Task, plan: StoryPlan | None, answers: Sequence[str]
) -> str:
    lines = [task.description]
    for key, value in details.context.items():
        lines.append(f"{key}: {value if isinstance(value, str) else json.dumps(value)}")
    lines += [f"{number}. {step}" for number, step in enumerate(task.steps, 1)]
    if plan and not task.advisory:
        lines += _part_in(plan, task.agent)
    lines += [f"A human says: {answer}" for answer in answers]
    return "\n".join(lines)


def _part_in(plan: StoryPlan, agent: str) -> Iterator[str]:
    part = plan.part_of(agent)
    yield f"Your part: {part.description}" if part else "The plan gives you no part of your own."
    if part:
        yield f"Your files: {', '.join(part.files)}"
    for rename in plan.renames:
        yield f"Done already, but for prose and strings: {rename.old} is renamed {rename.new}."
    for move in plan.moves:
        yield f"Done already, but for prose and strings: {move.old} is moved to {move.new}."
    if plan.renames or plan.moves:
        yield "Search your files for the old names: the program leaves a use that it is unsure of."
    for package in plan.packages:
        yield f"{package.name} may be used. It is installed once {package.manifest} declares it."


def expectation_of(details: Task, output: Output | None) -> str:
    lines = [details.expected_output]
    if output:
        lines.append(f"It goes in {output.path}{f', as {output.format}' if output.format else ''}.")
    if output and output.schema:
        lines.append(f"Its JSON Schema: {json.dumps(output.schema)}")
    return "\n".join(lines)


def output_of(
    crew: Crew, task: str, agent: str, perimeter: Perimeter, reports: bool
) -> Output | None:
    """The task's deliverable. `reports` is true if the task writes no code.

    A path outside the perimeter is moved to the agent's folder of reports.
    """
    details, llm = crew.tasks[task], crew.llm_for(task, agent)
    is_owed = details.deliverable is not None and details.deliverable.source != "none"
    wanted = (details.deliverable if is_owed else None) or Deliverable()
    is_reply = wanted.source != "tool_call"
    schema = wanted.schema_inline or details.output_schema
    form = "json" if schema is not None or wanted.source == "structured_output" else wanted.format
    # Source files cannot be sent as JSON, so the response format of `llm` applies only to reports.
    if is_reply and (is_owed or reports) and form in (None, "json") and llm.json_schema:
        form, schema = "json", schema or llm.json_schema
    if not is_owed and form is None:
        return None
    suffix = _SUFFIXES.get(form or "", ".md")
    path = (wanted.path or as_name(task) + suffix).removeprefix("./").lstrip("/")
    is_its_own = wanted.path and not reports and path in perimeter
    if not is_its_own and not path.startswith(perimeter.reports):
        path = perimeter.reports + path + ("" if path.endswith(REPORT_SUFFIXES) else suffix)
    return Output(path, is_reply, form, schema)
