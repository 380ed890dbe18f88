"""The blocks that a crew, its agents and its tasks share."""

import json
from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

from crewgate.analysis.facts import CAPABILITIES
from crewgate.contracts.models import Glob
from crewgate.documents import OneOrMore, Text, checked_keys, key_error
from crewgate.memory.chunking import STRATEGIES
from crewgate.text import one_line, suggestion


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
    import jsonschema

    try:
        jsonschema.Draft202012Validator.check_schema(schema)
    except jsonschema.SchemaError as error:
        problem = one_line(error.message, 200)
        raise ValueError(f"this is no JSON Schema, at {error.json_path}: {problem}") from None
    return schema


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
        return checked_keys(cls.model_fields, given)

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
            raise key_error("path", "a deliverable's path names a file, and holds no '..'")
        if self.source == "tool_call" and not self.path:
            raise key_error("source", "say which file the agent must write, with `path`")
        if self.schema_path and self.schema_inline is not None:
            raise key_error("schema_path", "keep one of schema_path and schema_inline")
        is_json = self.source == "structured_output" or self.schema_path or self.schema_inline
        if is_json and self.format not in (None, "json"):
            raise key_error("format", "structured output is JSON; write `format: json`")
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
