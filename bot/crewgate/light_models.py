"""Models for all that the judge loads: the records and the policy.

They are written and used like pydantic's, and pydantic-core validates and serializes them.
Importing pydantic itself and building its classes would double the time of a small judgement.
"""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, ClassVar, Literal, NamedTuple, Self, dataclass_transform

from pydantic_core import PydanticUndefined, SchemaSerializer, SchemaValidator, core_schema

from crewgate.fields import (
    AfterValidator,
    BeforeValidator,
    FieldOptions,
    Schema,
    annotated,
    reference_to,
    schema_of,
)

Mode = Literal["before", "after"]
_VALIDATORS = {"before": BeforeValidator, "after": AfterValidator}


class _Rule(NamedTuple):
    mode: Mode
    fields: tuple[str, ...]  # none: the whole model


def model_validator(*, mode: Mode) -> Callable[[Any], Any]:
    """For a class method that takes the input ("before"), or a method of the model ("after")."""
    return field_validator(mode=mode)


def field_validator(*fields: str, mode: Mode = "after") -> Callable[[Any], Any]:
    """For a class method that takes the value of one of these fields."""

    def mark(method: Any) -> Any:
        method.decorator_info = _Rule(mode, fields)
        return method

    return mark


@dataclass_transform(kw_only_default=True)
class LightModel:
    """Frozen, and refuses unknown keys. It can be a field of a pydantic model."""

    # pydantic-core sets all four.
    __slots__ = (
        "__dict__",
        "__pydantic_extra__",
        "__pydantic_fields_set__",
        "__pydantic_private__",
    )
    __pydantic_fields_set__: set[str]

    model_config: ClassVar[dict[str, Any]] = {"extra": "forbid"}
    model_fields: ClassVar[dict[str, FieldOptions]] = {}
    _types: ClassVar[dict[str, Any]] = {}
    _rules: ClassVar[dict[str, _Rule]] = {}

    def __init_subclass__(cls) -> None:
        types = dict(cls.__annotations__)
        cls._types, cls.model_fields = cls._types | types, dict(cls.model_fields)
        for name in types:
            given = vars(cls).get(name, PydanticUndefined)
            is_options = hasattr(given, "default_factory")
            cls.model_fields[name] = given if is_options else FieldOptions(given)
        cls._rules = cls._rules | {
            name: _Rule(info.mode, getattr(info, "fields", ()))
            for name, member in vars(cls).items()
            if (info := getattr(member, "decorator_info", None))
        }

    def __init__(self, /, **values: Any) -> None:
        self._validator().validate_python(values, self_instance=self)

    @classmethod
    def model_validate(cls, given: object) -> Self:
        model: Self = cls._validator().validate_python(given)
        return model

    @classmethod
    def model_validate_json(cls, given: str | bytes) -> Self:
        model: Self = cls._validator().validate_json(given)
        return model

    def model_dump(self, **options: Any) -> dict[str, Any]:
        document: dict[str, Any] = self._serializer().to_python(self, **options)
        return document

    def model_dump_json(self, **options: Any) -> str:
        return self._serializer().to_json(self, **options).decode()

    def model_copy(self, *, update: Mapping[str, Any] | None = None) -> Self:
        """As in pydantic, `update` is not validated."""
        twin, changes = object.__new__(type(self)), dict(update or {})
        twin.__setstate__((vars(self) | changes, self.model_fields_set | changes.keys()))
        return twin

    @property
    def model_fields_set(self) -> set[str]:
        return self.__pydantic_fields_set__

    @classmethod
    def model_json_schema(cls, **options: Any) -> dict[str, Any]:
        from pydantic import TypeAdapter

        return TypeAdapter(cls).json_schema(**options)

    @classmethod
    @cache
    def core_schema(cls) -> Schema:
        return _model_schema(cls)

    @classmethod
    def __get_pydantic_core_schema__(cls, annotation: Any, handler: Any) -> Schema:
        return dict(cls.core_schema())

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"a {type(self).__name__} is frozen: use model_copy")

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._values() == other._values()

    def __hash__(self) -> int:
        return hash(self._values())

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={getattr(self, name)!r}" for name in self.model_fields)
        return f"{type(self).__name__}({fields})"

    def __getstate__(self) -> tuple[dict[str, Any], set[str]]:
        return vars(self), self.model_fields_set

    def __setstate__(self, state: tuple[dict[str, Any], set[str]]) -> None:
        vars(self).update(state[0])
        object.__setattr__(self, "__pydantic_fields_set__", state[1])

    @classmethod
    @cache
    def _validator(cls) -> SchemaValidator:
        return SchemaValidator(cls.core_schema(), {"title": cls.__name__})

    @classmethod
    @cache
    def _serializer(cls) -> SchemaSerializer:
        return SchemaSerializer(cls.core_schema())

    def _values(self) -> tuple[object, ...]:
        return tuple(getattr(self, name) for name in self.model_fields)


def _model_schema(model: type[LightModel]) -> Schema:
    def methods(mode: Mode) -> list[Any]:
        return [getattr(model, name) for name, rule in model._rules.items() if rule == (mode, ())]

    fields = {name: _field_schema(model, name) for name in model.model_fields}
    schema: Schema = core_schema.model_fields_schema(fields, model_name=model.__name__)
    for method in methods("before"):
        schema = core_schema.no_info_before_validator_function(method, schema)
    config = core_schema.CoreConfig(extra_fields_behavior="forbid", validate_by_name=True)
    schema = core_schema.model_schema(model, schema, config=config)
    for method in methods("after"):
        schema = core_schema.no_info_after_validator_function(method, schema)
    return {**schema, "ref": reference_to(model)}


def _field_schema(model: type[LightModel], name: str) -> Schema:
    options = model.model_fields[name]
    validators = [
        _VALIDATORS[rule.mode](getattr(model, method))
        for method, rule in model._rules.items()
        if name in rule.fields
    ]
    schema = schema_of(annotated(model._types[name], *options.metadata, *validators))
    if options.default_factory:
        schema = core_schema.with_default_schema(schema, default_factory=options.default_factory)
    elif not options.is_required():
        schema = core_schema.with_default_schema(schema, default=options.default)
    alias = options.alias
    return core_schema.model_field(schema, validation_alias=alias, serialization_alias=alias)
