"""`react`: the model calls tools until it has an answer."""

from collections.abc import Iterable, Mapping
from typing import Any

from crewgate.agents.reply.parser import read_calls, without_thinking
from crewgate.agents.sdk.context import Ctx
from crewgate.agents.sdk.errors import AgentError
from crewgate.agents.sdk.manifest import name_of
from crewgate.agents.task.asking import NoAnswer, render, take_turns
from crewgate.agents.task.history import Turn, TurnHistory
from crewgate.agents.tools.calls import result_of
from crewgate.llm.model import Message
from crewgate.tools.definition import Tool, ToolError


async def react(
    ctx: Ctx,
    system: str,
    user: str,
    tools: Iterable[str | Tool] | None = None,
    max_steps: int = 15,
) -> str:
    """The model's final answer.

    `tools` restricts the agent's. Raises AgentError past `max_steps`.
    """
    held, model = ctx.tools.held, ctx.llm.conversation.model
    names = list(held if tools is None else map(name_of, tools))
    if lacking := [name for name in names if name not in held]:
        raise AgentError(f"react was given the tool {lacking[0]}, which is not in tools_required")
    offered, native = [held[name] for name in names], model.calls_tools
    guide = render("tools", tools=offered, native=native) if offered else ""
    opening = [Message("system", f"{system}\n\n{guide}".strip()), Message("user", user)]
    history = TurnHistory(native)

    def turn(refusals: list[str], is_last: bool) -> str | None:
        history.fit(model.context_tokens)  # in characters: a third of the context
        offers = [tool.offer for tool in offered] if native else []
        reply = ctx.llm.ask(history.messages(opening, refusals.pop() if refusals else ""), offers)
        if not (calls := read_calls(reply, (), held)[0] if offered else []):
            return without_thinking(reply.text).strip()
        history.turns.extend(Turn(call, result_of(call, call_tool)) for call in calls)
        return None

    def call_tool(name: str, arguments: Mapping[str, Any]) -> str:
        if name not in names:
            raise ToolError(f"You hold no tool {name}. Yours: {', '.join(names)}.")
        return ctx.tools.call_now(name, arguments)

    try:
        return take_turns(ctx.llm.conversation, max_steps, turn)
    except NoAnswer:
        raise AgentError(f"the model gave no answer in {max_steps} steps of react") from None
