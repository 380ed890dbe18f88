"""Writes the JSON Schemas in schemas/ and verdicts/ from the models that load those files.

usage: python scripts/write_schemas.py
"""

import inspect
import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema

from crewgate.analysis import CAPABILITIES, LANGUAGES
from crewgate.contracts.models import ContractFile, PolicyFile
from crewgate.crews.models import Crew
from crewgate.records.decision import Decision
from crewgate.records.rules import BUILT_IN_RULES
from crewgate.records.verdict import Verdict

Schema = dict[str, Any]

ROOT = Path(__file__).parents[1]
NULL = {"type": "null"}
YES_OR_NO = ["true", "false", "yes", "no", "on", "off", "y", "n", "t", "f", "1", "0"]


class RecordSchema(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def generate(self, schema: Any, mode: Any = "validation") -> Schema:
        return {"$schema": self.schema_dialect, **super().generate(schema, mode)}


class EditorSchema(RecordSchema):
    """Accepts every spelling that the loaders do, and offers the usual one."""

    def str_schema(self, schema: Any) -> Schema:
        # crewgate reads `1.10` and `no` as text; an editor has typed them by then.
        return {**super().str_schema(schema), "type": ["string", "number", "boolean"]}

    def int_schema(self, schema: Any) -> Schema:
        return {**super().int_schema(schema), "type": ["integer", "string"], "pattern": r"^\d+$"}

    def float_schema(self, schema: Any) -> Schema:
        return {
            **super().float_schema(schema),
            "type": ["number", "string"],
            "pattern": r"^[\d.]+$",
        }

    def bool_schema(self, schema: Any) -> Schema:
        return {"anyOf": [{"type": "boolean"}, _any_case(YES_OR_NO), {"enum": [0, 1]}]}

    def literal_schema(self, schema: Any) -> Schema:
        # YAML 1.1 editors read `off` as false.
        extras = [{"const": False}] if "OFF" in schema["expected"] else []
        return {"anyOf": [*_words(schema["expected"])["anyOf"], *extras]}

    def function_before_schema(self, schema: Any) -> Schema:
        """Asks the validator itself which shorthands it takes."""
        full, validator = self.generate_inner(schema["schema"]), schema["function"]["function"]
        if words := _choices(validator):
            return _words(words)
        expanded = _tried(validator, "{}")
        if expanded == ["{}"]:
            one = full["items"]
            return {"anyOf": [one, {"type": "array", "items": {"anyOf": [one, NULL]}}]}
        if isinstance(expanded, dict):
            return {"anyOf": [self.str_schema({"type": "str", "min_length": 1}), full]}
        return {"anyOf": [full, NULL]} if _tried(validator, None) == {} else full

    def model_schema(self, schema: Any) -> Schema:
        section, model = super().model_schema(schema), schema["cls"]
        keys = section["properties"]
        if model.__name__ == "Check":
            keys |= {"capability": _words(CAPABILITIES), "language": _words(LANGUAGES)}
        if model.__name__ == "Settings":
            status = keys["statuses"]["additionalProperties"]
            keys["statuses"]["properties"] = dict.fromkeys(BUILT_IN_RULES, status)
            text, orders = {"type": "string"}, keys["layers"]
            levels = {"type": "array", "items": {"type": ["string", "array"]}}
            keys["layers"] = {"anyOf": [levels, text, orders["items"], orders]}
            keys["extends"] = {"anyOf": [text, keys["extends"]]}
        if model.__name__ == "LayerOrder":
            keys["order"] = {"anyOf": [keys["order"], {"type": "string"}]}
        for name, field in model.model_fields.items():
            key = field.alias or name
            if not field.is_required():
                default = {"default": keys[key].pop("default")} if "default" in keys[key] else {}
                keys[key] = {**self.get_union_of_schemas([keys[key], NULL]), **default}
            if key != name and not name.endswith("_"):
                keys[name] = {**keys[key], "doNotSuggest": True}
            if key != name and field.is_required():
                section["required"].remove(key)
                either = {"anyOf": [{"required": [key]}, {"required": [name]}]}
                section.setdefault("allOf", []).append(either)
        if "required" not in section:
            section["type"] = ["object", "null"]
        return section


def _choices(validator: Any) -> Any:
    """The words of a validator that `crews.sections.one_of` made."""
    return inspect.isfunction(validator) and inspect.getclosurevars(validator).nonlocals.get(
        "words"
    )


def _tried(validator: Any, value: object) -> object:
    try:
        return validator(value)
    except ValueError:
        return None


def _words(words: Any) -> Schema:
    return {"anyOf": [{"enum": list(words)}, _any_case(words)]}


def _any_case(words: Any) -> Schema:
    def letter(each: str) -> str:
        return "[_ -]" if each == "_" else f"[{each.upper()}{each.lower()}]"

    spellings = "|".join("".join(map(letter, word)) for word in words)
    return {"type": "string", "pattern": rf"^\s*({spellings})\s*$"}


def _file(model: type[BaseModel], title: str, generator: type[GenerateJsonSchema]) -> str:
    schema = model.model_json_schema(schema_generator=generator) | {"title": title}
    return json.dumps(schema, indent=2, ensure_ascii=False) + "\n"


def schema_files() -> dict[str, str]:
    return {
        "schemas/contract.schema.json": _file(ContractFile, "crewgate contract", EditorSchema),
        "schemas/policy.schema.json": _file(PolicyFile, "crewgate policy", EditorSchema),
        "schemas/crew.schema.json": _file(Crew, "crewgate crew", EditorSchema),
        "verdicts/verdict.schema.json": _file(Verdict, "crewgate verdict, format 1", RecordSchema),
        "verdicts/decision.schema.json": _file(
            Decision, "crewgate decision, format 1", RecordSchema
        ),
    }


if __name__ == "__main__":
    for path, content in schema_files().items():
        (ROOT / path).write_text(content, encoding="utf-8")
