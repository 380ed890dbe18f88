"""Puts one question to an agent, or to the orchestrator's own model. No file changes.

Each form of answer has a template of the same name.
"""

from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from crewgate.agents.task.asking import ask_structured, in_own_words, templates_of
from crewgate.agents.task.conversation import Conversation
from crewgate.llm.model import FEWEST_CHARACTERS_A_TOKEN, Message
from crewgate.orchestrator.team.context import Run

# With maxLength in the schema, the server ends a text before the reply runs out of tokens.
Words = Annotated[str, Field(json_schema_extra={"maxLength": 1000})]
Line = Annotated[str, Field(json_schema_extra={"maxLength": 200})]
Reason = Annotated[Words, AfterValidator(in_own_words)]
MOST_OBJECTIONS = 3
ORCHESTRATOR = "orchestrator"


class Form(BaseModel):
    model_config = ConfigDict(strict=True, defer_build=True)


class Assignee(Form):
    agent: str


class Steps(Form):
    steps: list[Annotated[Line, AfterValidator(in_own_words)]] = Field(min_length=1, max_length=5)


class Approval(Form):
    approved: bool
    reason: Reason


class ControlApproval(Approval):
    pass


class Ranking(Form):
    ranking: list[int]
    reason: Reason


class Citation(Form):
    path: Line
    line: int
    code: Line
    why: Words


class Objections(Form):
    is_correct: bool
    objections: list[Citation] = Field([], json_schema_extra={"maxItems": MOST_OBJECTIONS})


class Control(Objections):
    pass


class Clash(Citation):
    assumption: int


class Clashes(Form):
    assumptions_hold: bool
    clashes: list[Clash] = Field([], json_schema_extra={"maxItems": MOST_OBJECTIONS})


class Defence(Form):
    line_is_right: bool
    answer: Words


class Rejoinder(Form):
    settled: bool
    reason: Reason


F = TypeVar("F", bound=Form)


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
