"""The blocks that a crew, its agents and its tasks share."""

import json
from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    model_validator,
)
from pydantic.alias_generators import to_camel

from crewgate.analysis.files.model import CAPABILITIES
from crewgate.base.structs import Mistake, as_list, without_empty_keys
from crewgate.base.text import one_line, suggestion
from crewgate.contracts.globs import checked_glob
from crewgate.memory.chunking import STRATEGIES
from crewgate.records.names import checked_name


def one_of(words: Sequence[str], kind: str) -> BeforeValidator:
    """Reads one of `words`, whatever its case."""

    def spelled(given: object) -> str:
        for word in words:
            if word.lower() == str(given).strip().lower():
                return word
        found = one_line(str(given), 60)
        raise ValueError(f"unknown {kind} '{found}'; {suggestion(found, words)}")

    return BeforeValidator(spelled)


def short_for(key: str) -> BeforeValidator:
    """Lets a lone value stand for a block that holds only `key`."""
    return BeforeValidator(lambda given: {key: given} if isinstance(given, str | bool) else given)


def _from_json(given: object) -> object:
    try:
        return json.loads(given) if isinstance(given, str) else given
    except (ValueError, RecursionError) as error:
        raise ValueError(f"the schema is not JSON: {error}") from None


def _checked_schema(schema: dict[str, Any]) -> dict[str, Any]:
    import jsonschema  # slow to import, and few crews have a schema

    try:
        jsonschema.Draft202012Validator.check_schema(schema)
    except jsonschema.SchemaError as error:
        problem = one_line(error.message, 200)
        raise ValueError(f"this is no JSON Schema, at {error.json_path}: {problem}") from None
    return schema


T = TypeVar("T")
OneOrMore = Annotated[list[T], BeforeValidator(as_list)]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Glob = Annotated[Text, AfterValidator(checked_glob)]
AgentId = Annotated[Text, AfterValidator(lambda name: checked_name(name, "agent id"))]
JsonSchema = Annotated[dict[str, Any], BeforeValidator(_from_json), AfterValidator(_checked_schema)]
Count = Annotated[int, Field(gt=0)]
Retries = Annotated[int, Field(ge=0)]
Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]
BreakerPreset = Annotated[str, one_of(("strict", "default", "permissive"), "preset")]


class CrewSection(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        defer_build=True,
        populate_by_name=True,
        extra="forbid",
        alias_generator=to_camel,
    )

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        aliases = {name: field.alias or name for name, field in cls.model_fields.items()}
        for name, alias in aliases.items():
            if name != alias and name in given and alias in given:
                raise Mistake(f"'{alias}' and '{name}' are one key; keep one", alias)
        return without_empty_keys(given, {*aliases.values(), *(aliases.keys() & given.keys())})

    def overridden_by(self, other: Self) -> Self:
        """Field by field, inner blocks included."""
        changes = {}
        for name, theirs in other:
            ours = getattr(self, name)
            if theirs is not None:
                is_block = isinstance(ours, CrewSection)
                changes[name] = ours.overridden_by(theirs) if is_block else theirs
        return self.model_copy(update=changes)


class Thinking(CrewSection):
    enabled: bool | None = None
    effort: Annotated[str, one_of(("low", "medium", "high"), "effort")] | None = None


class ResponseSchema(CrewSection):
    name: Text | None = None
    definition: JsonSchema = Field(alias="schema")


class Llm(CrewSection):
    model: Text | None = None
    host: Text | None = None
    temperature: float | None = Field(None, ge=0, le=2)
    max_tokens: Count | None = None
    top_p: float | None = Field(None, gt=0, le=1)
    thinking: Annotated[Thinking, short_for("enabled")] | None = None
    response_format: (
        Annotated[str, one_of(("text", "json_object", "json_schema"), "format")] | None
    ) = None
    response_schema: ResponseSchema | None = None
    cache: Any = None

    @property
    def json_schema(self) -> dict[str, Any] | None:
        """What a reply must fit, if it must be JSON."""
        if self.response_format == "text":
            return None
        if (given := self.response_schema) is None:
            return {"type": "object"} if self.response_format else None
        return {"title": given.name, **given.definition} if given.name else given.definition


LlmOrModel = Annotated[Llm, short_for("model")]


class CircuitBreaker(CrewSection):
    preset: BreakerPreset | None = None
    max_transitions: Count | None = None
    state_timeout_seconds: Seconds | None = None
    max_state_visits: Count | None = None
    max_total_duration_seconds: Seconds | None = None
    use_degraded_mode: bool | None = None
    max_retries: Retries | None = None
    max_tool_calls_per_round: Retries | None = None
    max_validation_retries: Retries | None = None


class GraphConfig(CrewSection):
    max_retry_cycles: Retries = 2
    circuit_breaker_preset: BreakerPreset | None = None
    max_transitions: Count | None = None
    max_state_visits: Count | None = None
    max_total_duration_seconds: Seconds | None = None


class Guardrails(CrewSection):
    preset: Annotated[str, one_of(("analysis", "strict", "creative"), "preset")] | None = None
    header: Text | None = None
    rules: OneOrMore[Text] = []
    tool_rules: dict[Text, OneOrMore[Text]] = {}


class When(CrewSection):
    """A task has a part in the story if any one of these holds."""

    mentions: OneOrMore[Text] = []
    owns: OneOrMore[Glob] = []
    changes: OneOrMore[Glob] = []
    touches: OneOrMore[Text] = []
    capabilities: OneOrMore[Annotated[str, one_of(CAPABILITIES, "capability")]] = []


class ToolPolicy(CrewSection):
    """Narrows an agent's tools, those that its tasks add included."""

    allow: OneOrMore[Text] | None = None
    deny: OneOrMore[Text] = []

    def permits(self, tool: str) -> bool:
        return tool not in self.deny and (self.allow is None or tool in self.allow)


class Deliverable(CrewSection):
    path: Text | None = None
    source: Annotated[
        str, one_of(("final_message", "structured_output", "tool_call", "none"), "source")
    ] = "final_message"
    format: Annotated[str, one_of(("markdown", "text", "json", "yaml"), "format")] | None = None
    schema_path: Text | None = None  # the loader reads it into `schema_inline`
    schema_inline: JsonSchema | None = None

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.path and (".." in self.path.split("/") or not self.path.strip("./")):
            raise Mistake("a deliverable's path names a file, and holds no '..'", "path")
        if self.source == "tool_call" and not self.path:
            raise Mistake("say which file the agent must write, with `path`", "source")
        if self.schema_path and self.schema_inline is not None:
            raise Mistake("keep one of schema_path and schema_inline", "schema_path")
        is_json = self.source == "structured_output" or self.schema_path or self.schema_inline
        if is_json and self.format not in (None, "json"):
            raise Mistake("structured output is JSON; write `format: json`", "format")
        return self


class Chunking(CrewSection):
    strategy: Annotated[str, one_of(tuple(STRATEGIES), "chunking strategy")] = "recursive"
    max_tokens: Count = 512
    overlap: int = Field(64, ge=0)


class Collection(CrewSection):
    sources: OneOrMore[Text]
    chunking: Chunking = Field(default_factory=Chunking)


class Rag(CrewSection):
    collections: dict[Text, Collection] = {}


class Knowledge(CrewSection):
    collection: Text
    top_k: Count = 5
    min_score: float | None = Field(None, ge=0, le=1)
    max_context_tokens: Count = 2000


MemoryProvider = Literal["InMemory", "Sqlite", "Redis", "ChromaDb", "LanceDb", "Pinecone"]
