"""A light model must behave as the same declaration does under pydantic."""

import copy
import datetime
import pickle
from typing import Annotated, Literal

import pydantic
import pytest

from crewgate import fields, light_models
from crewgate.records.base import Status
from crewgate.records.cost import Cost
from crewgate.records.dossier import Dossier


class Strict(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(extra="forbid", frozen=True, populate_by_name=True)


def declare(base, kit, decorators):
    class Part(base):
        """One part."""

        name: Annotated[str, kit.BeforeValidator(str), kit.AfterValidator(str.upper)]

    class Whole(base):
        count: int = kit.Field(1, gt=0)
        limit: int | None = kit.Field(None, gt=0)
        share: Annotated[float, kit.Field(le=1)] = 0
        status: Status = Status.GO
        day: datetime.date | None = None
        parts: list[Part] = []
        first: Part = kit.Field(default_factory=lambda: Part(name="a"))
        kinds: dict[str, Literal["a", "b"]] = {}
        either: bool | list[str] = False
        pair: tuple[int, str] | None = None
        from_: str = kit.Field("", alias="from")

        @decorators.field_validator("kinds")
        @classmethod
        def _lower(cls, kinds):
            return {key.lower(): value for key, value in kinds.items()}

        @decorators.model_validator(mode="before")
        @classmethod
        def _number_is_count(cls, given):
            return {"count": given} if isinstance(given, int) else given

        @decorators.model_validator(mode="after")
        def _is_within_limit(self):
            if self.limit and self.count > self.limit:
                raise ValueError("over the limit")
            return self

    return Whole


REAL = declare(Strict, pydantic, pydantic)
LIGHT = declare(light_models.LightModel, fields, light_models)
MIXED = declare(light_models.LightModel, pydantic, pydantic)


def outcome(model, given):
    try:
        found = model.model_validate(given)
    except pydantic.ValidationError as error:
        return [(each["loc"], each["type"], each["msg"]) for each in error.errors()]
    dumps = found.model_dump(), found.model_dump_json(by_alias=True, exclude_defaults=True)
    return *dumps, found.model_fields_set, repr(found)


@pytest.mark.parametrize("model", [LIGHT, MIXED])
@pytest.mark.parametrize(
    "given",
    [
        *({}, 3, 0, "text", {"other": 1}, {"count": "2"}, {"count": "two"}, {"limit": 0}),
        *({"count": 3, "limit": 2}, {"share": 2}, {"status": "RESERVE"}, {"status": "go"}),
        *({"day": "2030-01-02"}, {"day": "soon"}, {"parts": ({"name": 5},)}, {"parts": [{}]}),
        *({"kinds": {"X": "a"}}, {"kinds": {"X": "c"}}, {"either": "yes"}, {"either": ["a"]}),
        *({"pair": ["1", "a"]}, {"pair": [1]}, {"from": "a"}, {"from_": "a"}),
    ],
    ids=str,
)
def test_it_accepts_refuses_and_dumps_as_pydantic_does(model, given):
    assert outcome(model, given) == outcome(REAL, given)


def test_its_json_schema_is_pydantics():
    assert LIGHT.model_json_schema() == REAL.model_json_schema()


def test_it_is_a_frozen_value():
    cost = Cost(agent="a", calls="2")

    assert cost == Cost(agent="a", calls=2) != cost.model_copy(update={"calls": 3})
    assert len({cost, copy.deepcopy(cost), pickle.loads(pickle.dumps(cost))}) == 1
    assert Dossier().plan is not Dossier().plan
    with pytest.raises(AttributeError, match="frozen"):
        cost.calls = 3


def test_it_can_be_a_field_of_a_pydantic_model():
    class Holder(pydantic.BaseModel):
        dossier: Dossier
        costs: list[Cost]

    costs = [Cost(agent="a")]
    holder = Holder(dossier=Dossier(costs=costs), costs=costs)

    assert Holder.model_validate_json(holder.model_dump_json()) == holder
