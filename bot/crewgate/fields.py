"""Turns a field's annotation into a schema of pydantic-core, for `light_models.py`.

`Field` and the validators here are written like pydantic's, and work in its models too.
"""

from collections.abc import Callable
from datetime import date
from enum import Enum
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic_core import PydanticUndefined, core_schema

Schema = Any
Handler = Callable[[Any], Schema]

_PLAIN = {str: "str", int: "int", float: "float", bool: "bool", date: "date", Any: "any"}


class BeforeValidator:
    def __init__(self, function: Callable[[Any], Any]) -> None:
        self._function = function

    def __get_pydantic_core_schema__(self, annotation: Any, handler: Handler) -> Schema:
        return core_schema.no_info_before_validator_function(self._function, handler(annotation))


class AfterValidator:
    def __init__(self, function: Callable[[Any], Any]) -> None:
        self._function = function

    def __get_pydantic_core_schema__(self, annotation: Any, handler: Handler) -> Schema:
        return core_schema.no_info_after_validator_function(self._function, handler(annotation))


class Limits:
    """Keys of pydantic-core's schema for a number, a text or a list, such as `gt=0`."""

    def __init__(self, **limits: object) -> None:
        self._limits = limits

    def __get_pydantic_core_schema__(self, annotation: Any, handler: Handler) -> Schema:
        schema = handler(annotation)
        if schema["type"] == "nullable":
            return core_schema.nullable_schema(self._limited(schema["schema"]))
        return self._limited(schema)

    def _limited(self, schema: Schema) -> Schema:
        if schema["type"] in ("function-before", "function-after"):
            return {**schema, "schema": self._limited(schema["schema"])}
        if schema["type"] not in ("int", "float", "str", "list", "dict"):
            raise TypeError(f"a {schema['type']} takes no limits")
        return {**schema, **self._limits}


class FieldOptions:
    def __init__(
        self,
        default: Any = PydanticUndefined,
        *,
        default_factory: Callable[[], Any] | None = None,
        alias: str | None = None,
        **limits: object,
    ) -> None:
        self.default = default
        self.default_factory = default_factory
        self.alias = alias
        self.metadata = [Limits(**limits)] if limits else []

    def is_required(self) -> bool:
        return self.default is PydanticUndefined and self.default_factory is None


Field: Any = FieldOptions  # typed Any, as it stands where a field's default does


def schema_of(annotation: Any) -> Schema:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        inner, *earlier, last = arguments
        if isinstance(last, FieldOptions):
            return schema_of(annotated(inner, *earlier, *last.metadata))
        if isinstance(last, BeforeValidator | AfterValidator | Limits):
            return last.__get_pydantic_core_schema__(annotated(inner, *earlier), schema_of)
    elif origin in (Union, UnionType):
        choices = [schema_of(each) for each in arguments if each is not NoneType]
        schema = core_schema.union_schema(choices) if len(choices) > 1 else choices[0]
        return core_schema.nullable_schema(schema) if NoneType in arguments else schema
    elif origin is Literal:
        return core_schema.literal_schema(list(arguments))
    elif origin is list:
        return core_schema.list_schema(schema_of(arguments[0]))
    elif origin is dict:
        return core_schema.dict_schema(*map(schema_of, arguments))
    elif annotation in _PLAIN:
        return {"type": _PLAIN[annotation]}
    elif hasattr(annotation, "core_schema"):
        return annotation.core_schema()
    elif (
        isinstance(annotation, type)
        and issubclass(annotation, str)
        and issubclass(annotation, Enum)
    ):
        members, ref = list(annotation), reference_to(annotation)
        return core_schema.enum_schema(annotation, members, sub_type="str", ref=ref)
    from pydantic import TypeAdapter  # which knows every other annotation, and is slow to import

    adapter = TypeAdapter(annotation)
    adapter.rebuild()  # a model with `defer_build` has no schema yet
    return adapter.core_schema


def annotated(annotation: Any, *metadata: object) -> Any:
    return Annotated[annotation, *metadata] if metadata else annotation


def reference_to(kind: type) -> str:
    """pydantic's own spelling, from which a JSON Schema names its definitions."""
    return f"{kind.__module__}.{kind.__qualname__}:{id(kind)}"
