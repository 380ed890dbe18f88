"""Puts one question to an agent, or to the orchestrator's own model. No file is written."""

from collections.abc import Callable
from typing import Any, TypeVar

from crewgate.agents.conversation import Conversation
from crewgate.agents.prompt.templates import templates_of
from crewgate.agents.structured import ask_structured
from crewgate.llm.model import FEWEST_CHARACTERS_A_TOKEN, Message
from crewgate.orchestrator.context import Run
from crewgate.orchestrator.question_forms import Form

F = TypeVar("F", bound=Form)

ORCHESTRATOR = "orchestrator"


def ask(
    run: Run,
    agent: str,
    form: type[F],
    choices: dict[str, Any] | None = None,
    check: Callable[[F], None] = lambda _: None,
    **values: object,
) -> F:
    """Asks `agent` to fill in `form`. `choices` restricts some keys' values. Raises NoAnswer."""
    schema = form.model_json_schema()
    schema["properties"] |= choices or {}
    schema["required"] = list(schema["properties"])
    conversation, messages = prepare_question(run, agent, form.__name__.lower(), **values)
    return ask_structured(conversation, messages, form, schema=schema, check=check)


def prepare_question(
    run: Run, agent: str, template: str, **values: object
) -> tuple[Conversation, list[Message]]:
    conversation = run.agents.conversation(agent, template)
    job, templates = conversation.assignment, templates_of("crewgate.orchestrator")
    values = {"job": job, "story": job.story, "room": room_to_quote(run, agent), **values}
    system, question = (
        templates.get_template(f"{name}.j2").render(values).strip() for name in ("system", template)
    )
    return conversation, [Message("system", system), Message("user", question)]


def room_to_quote(run: Run, agent: str) -> int:
    """The characters of work that one question may quote: a third of the model's context."""
    return run.agents.model_of(agent).context_tokens // 3 * FEWEST_CHARACTERS_A_TOKEN
