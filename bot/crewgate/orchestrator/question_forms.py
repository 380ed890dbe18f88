"""The JSON forms that the orchestrator asks for. Each has a template of the same name."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from crewgate.agents.structured import in_own_words

# With maxLength in the schema, the server ends a text before the reply runs out of tokens.
Words = Annotated[str, Field(json_schema_extra={"maxLength": 1000})]
Line = Annotated[str, Field(json_schema_extra={"maxLength": 200})]
Reason = Annotated[Words, AfterValidator(in_own_words)]
MOST_OBJECTIONS = 3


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
