"""Writes the JSON Schemas in schemas/ and verdicts/ from the models that load those files.

usage: python scripts/write_schemas.py
"""

import inspect
import json
from pathlib import Path
from typing import Any

import msgspec
from msgspec import inspect as types
from pydantic.json_schema import GenerateJsonSchema

from crewgate.analysis import CAPABILITIES, languages
from crewgate.base.structs import NO, YES, Section
from crewgate.contracts.models import Check, ContractFile, Extends, PolicyFile, Settings
from crewgate.crews.models import Crew
from crewgate.records.decision import Decision
from crewgate.records.rules import BUILT_IN_RULES
from crewgate.records.verdict import Verdict

Schema = dict[str, Any]

ROOT = Path(__file__).parents[1]
NULL = {"type": "null"}
DIALECT = "https://json-schema.org/draft/2020-12/schema"
# crewgate reads every scalar as text. An editor has typed `1.10` and `no` by then.
TEXT = {"type": ["string", "number", "boolean"]}
INTEGER = {"type": ["integer", "string"], "pattern": r"^\d+$"}


class CrewSchema(GenerateJsonSchema):
    """Accepts every spelling that the loader does, and offers the usual one."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def str_schema(self, schema: Any) -> Schema:
        return {**super().str_schema(schema), **TEXT}

    def int_schema(self, schema: Any) -> Schema:
        return {**super().int_schema(schema), **INTEGER}

    def float_schema(self, schema: Any) -> Schema:
        return {
            **super().float_schema(schema),
            "type": ["number", "string"],
            "pattern": r"^[\d.]+$",
        }

    def bool_schema(self, schema: Any) -> Schema:
        return _yes_or_no()

    def literal_schema(self, schema: Any) -> Schema:
        return _words(schema["expected"])

    def function_before_schema(self, schema: Any) -> Schema:
        """Asks the validator itself which shorthands it takes."""
        full, validator = self.generate_inner(schema["schema"]), schema["function"]["function"]
        if words := _choices(validator):
            return _words(words)
        expanded = _tried(validator, "{}")
        if expanded == ["{}"]:
            return _one_or_more(full["items"])
        if isinstance(expanded, dict):
            return {"anyOf": [self.str_schema({"type": "str", "min_length": 1}), full]}
        return {"anyOf": [full, NULL]} if _tried(validator, None) == {} else full

    def model_schema(self, schema: Any) -> Schema:
        section, model = super().model_schema(schema), schema["cls"]
        keys = section["properties"]
        for name, field in model.model_fields.items():
            key = field.alias or name
            if not field.is_required():
                default = {"default": keys[key].pop("default")} if "default" in keys[key] else {}
                keys[key] = {**self.get_union_of_schemas([keys[key], NULL]), **default}
            if key != name:
                keys[name] = {**keys[key], "doNotSuggest": True}
            if key != name and field.is_required():
                section["required"].remove(key)
                either = {"anyOf": [{"required": [key]}, {"required": [name]}]}
                section.setdefault("allOf", []).append(either)
        if "required" not in section:
            section["type"] = ["object", "null"]
        return section


def _section_schema(kind: types.Type, defined: Schema) -> Schema:
    """Accepts every spelling that `read_section` does. Adds each section to `defined`."""
    match kind:
        case types.Metadata():
            return _section_schema(kind.type, defined)
        case types.UnionType():
            return _section_schema(kind.types[0], defined)
        case types.StructType():
            defined[kind.cls.__name__] = _keys_schema(kind, defined)
            return _with_short_forms(kind.cls, {"$ref": f"#/$defs/{kind.cls.__name__}"})
        case types.ListType():
            return _one_or_more(_section_schema(kind.item_type, defined))
        case types.DictType():
            return {
                "type": "object",
                "additionalProperties": _section_schema(kind.value_type, defined),
            }
        case types.BoolType():
            return _yes_or_no()
        case types.IntType():
            return {"minimum": kind.ge, **INTEGER}
        case types.LiteralType():
            # YAML 1.1 editors read `off` as false.
            return _either(_words(kind.values), *[{"const": False}] * ("OFF" in kind.values))
        case types.StrType():
            return {"minLength": 1, **TEXT} if kind.min_length else TEXT
    raise TypeError(f"a section cannot hold {kind}")


def _keys_schema(kind: types.StructType, defined: Schema) -> Schema:
    keys = {field.encode_name: _section_schema(field.type, defined) for field in kind.fields}
    if kind.cls is Check:
        keys |= {"capability": _words(CAPABILITIES), "language": _words(languages())}
    if kind.cls is Settings:
        status = keys["statuses"]["additionalProperties"]
        keys["statuses"]["properties"] = dict.fromkeys(BUILT_IN_RULES, status)
        levels = {"type": "array", "items": {"type": ["string", "array"]}}
        keys["layers"] = _either(levels, {"type": "string"}, keys["layers"])
    for field in kind.fields:
        if not field.required:
            default = field.default_factory() if callable(field.default_factory) else field.default
            shown = {} if isinstance(default, Section) else {"default": default}
            keys[field.encode_name] = _either(keys[field.encode_name], NULL) | shown
    required = [field.encode_name for field in kind.fields if field.required]
    schema = {"title": kind.cls.__name__, "properties": keys, "additionalProperties": False}
    if kind.cls.__doc__:
        schema["description"] = kind.cls.__doc__
    if required:
        return {"type": "object", **schema, "required": required}
    return {"type": ["object", "null"], **schema}


def _with_short_forms(section: Any, full: Schema) -> Schema:
    """Asks the section itself whether a text can stand for it."""
    if section is Extends:
        return _either({"type": "string"}, full)
    if isinstance(_tried(section.spelled_out, "a"), dict):
        return _either({"minLength": 1, **TEXT}, full)
    return full


def _either(*choices: Schema) -> Schema:
    return {"anyOf": [each for choice in choices for each in choice.get("anyOf", [choice])]}


def _one_or_more(one: Schema) -> Schema:
    return {"anyOf": [one, {"type": "array", "items": {"anyOf": [one, NULL]}}]}


def _yes_or_no() -> Schema:
    words = [word for pair in zip(YES, NO, strict=True) for word in pair]
    return {"anyOf": [{"type": "boolean"}, _any_case(words), {"enum": [0, 1]}]}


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


def _file_schema(section: type) -> Schema:
    defined: Schema = {}
    _section_schema(types.type_info(section), defined)
    return {"$defs": defined, **defined.pop(section.__name__)}


def _record_schema(record: type) -> Schema:
    schema = msgspec.json.schema(record)
    return {"$defs": schema["$defs"], **schema["$defs"].pop(record.__name__)}


def _file(title: str, schema: Schema) -> str:
    document = {"$schema": DIALECT, **schema, "title": f"crewgate {title}"}
    return json.dumps(document, indent=2, ensure_ascii=False) + "\n"


def schema_files() -> dict[str, str]:
    crew = Crew.model_json_schema(schema_generator=CrewSchema)
    return {
        "schemas/contract.schema.json": _file("contract", _file_schema(ContractFile)),
        "schemas/policy.schema.json": _file("policy", _file_schema(PolicyFile)),
        "schemas/crew.schema.json": _file("crew", crew),
        "verdicts/verdict.schema.json": _file("verdict, format 1", _record_schema(Verdict)),
        "verdicts/decision.schema.json": _file("decision, format 1", _record_schema(Decision)),
    }


if __name__ == "__main__":
    for path, content in schema_files().items():
        (ROOT / path).write_text(content, encoding="utf-8")
