"""Chooses the few functions in which an agent looks for a bug."""

from contextlib import suppress

from pydantic import BaseModel

from crewgate.agents.conversation import Conversation
from crewgate.agents.loop import NoAnswer
from crewgate.agents.prompt.templates import render
from crewgate.agents.repair.index import Index, is_indexed
from crewgate.agents.repair.ranking import IN_TRACEBACK, NAMED, RUN, Suspect, rank
from crewgate.agents.repair.sites import Site
from crewgate.agents.repair.task import Repair
from crewgate.agents.reply.fences import fenced
from crewgate.agents.structured import ask_structured
from crewgate.agents.workspace import Workspace
from crewgate.llm.model import Message

_MOST_SITES = 5
_MOST_FILES = 3000


class _Choice(BaseModel):
    function: str


def sites_for(conversation: Conversation, workspace: Workspace, repair: Repair) -> list[Site]:
    """The functions to try. Empty if there is no suspect, or the likeliest is another agent's."""
    job, run = conversation.assignment, repair.trace.failing
    paths = sorted(filter(is_indexed, workspace.files), key=lambda path: (path not in run, path))
    index = Index({path: workspace.text(path) or "" for path in paths[:_MOST_FILES]})
    story = "\n".join([job.story, *job.earlier.feedback, *map(fenced, job.acceptance)])
    ranked = rank(index, story, repair.output, repair.trace)
    seen_running = [each for each in ranked if RUN in each.reasons]
    suspects = (seen_running or ranked)[:_MOST_SITES]
    # Words shared with the story are not enough evidence: the bug may be outside any function.
    is_pointed_to = any({RUN, IN_TRACEBACK, NAMED}.intersection(s.reasons) for s in suspects)
    if not is_pointed_to or suspects[0].function.path not in workspace.perimeter:
        return []
    suspects = [each for each in suspects if each.function.path in workspace.perimeter]
    if not seen_running and len(suspects) > 1:
        suspects = _with_the_models_pick_first(conversation, suspects)
    return [Site(each, index, repair.trace, repair.output) for each in suspects]


def _with_the_models_pick_first(
    conversation: Conversation, suspects: list[Suspect]
) -> list[Suspect]:
    job, names = conversation.assignment, [each.function.name for each in suspects]
    messages = [
        Message("system", f"You are {job.agent}, {job.persona.role}."),
        Message("user", render("pick", job=job, suspects=suspects)),
    ]
    schema = {**_Choice.model_json_schema(), "properties": {"function": {"enum": names}}}
    with suppress(NoAnswer):
        picked = ask_structured(conversation, messages, _Choice, tries=1, schema=schema).function
        return sorted(suspects, key=lambda each: each.function.name != picked)
    return suspects
