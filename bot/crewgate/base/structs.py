"""The base of the records, and the sections of the files that users write.

Both are msgspec's structs, as importing pydantic would double the time of a small judgement.
"""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache
from typing import Annotated, Any, TypeVar, dataclass_transform

from msgspec import Meta, Struct, StructMeta, field, inspect

from crewgate.base.text import one_line, suggestion

Location = Sequence[str | int]
Text = Annotated[str, Meta(min_length=1)]  # read without the spaces around it

YES = ("true", "yes", "on", "y", "t", "1")
NO = ("false", "no", "off", "n", "f", "0")


class _KeywordsOnly(StructMeta):
    """msgspec passes `frozen` on to subclasses, but not `kw_only`."""

    def __new__(cls, *definition: Any, **options: Any) -> Any:
        return super().__new__(cls, *definition, kw_only=True, **options)


@dataclass_transform(kw_only_default=True, frozen_default=True, field_specifiers=(field,))
class Frozen(Struct, metaclass=_KeywordsOnly, frozen=True, forbid_unknown_fields=True):
    pass


class Section(Frozen):
    """A mapping in a user's file. `__post_init__` raises ValueError if its keys do not agree."""

    @classmethod
    def spelled_out(cls, given: Any) -> Any:
        """The mapping that a short form stands for."""
        return given


S = TypeVar("S", bound=Section)


class Mistake(ValueError):
    """A fault in a section, with the keys that lead to it."""

    def __init__(self, problem: str, *location: str | int) -> None:
        super().__init__(problem)
        self.location = location


def read_with(function: Callable[[Any], Any]) -> Meta:
    """Passes a key's value through `function`, which may raise ValueError."""
    return Meta(extra={"read": function})


def without_empty_keys(given: dict[str, Any], known: Collection[str]) -> dict[str, Any]:
    """Raises Mistake at an unknown key."""
    for mistake in unknown_keys(given, known):
        raise mistake
    return {key: value for key, value in given.items() if value is not None}


def unknown_keys(given: dict[str, Any], known: Collection[str]) -> Iterator[Mistake]:
    for key in given:
        if key not in known:
            hint = "put a line that holds ': ' in quotes" if " " in key else suggestion(key, known)
            yield Mistake(f"unknown key '{key}'; {hint}", key)


def as_list(given: object) -> list[Any]:
    """One item stands for a list of one, and an empty item for nothing."""
    return [item for item in given if item is not None] if isinstance(given, list) else [given]


def unfit(location: Location, wanted: str, given: object) -> str:
    key = next((step for step in reversed(location) if isinstance(step, str)), "the file")
    return f"{key}: {wanted}, not {one_line(repr(given), 60)}"


def read_section(section: type[S], given: object) -> tuple[S, list[Mistake]]:
    """From YAML in which every scalar is text. With any mistakes, there is no section.

    `msgspec.convert` takes no short forms, stops at the first error, and leaves out the keys of a
    mapping, which are what leads to the line.
    """
    reader = _Reader()
    return reader.read(_type_of(section), given, ()), reader.mistakes


_type_of = cache(inspect.type_info)


class _Reader:
    def __init__(self) -> None:
        self.mistakes: list[Mistake] = []  # their locations start at the top of the file

    def read(self, kind: inspect.Type, given: Any, location: Location) -> Any:
        earlier = len(self.mistakes)
        try:
            match kind:
                case inspect.Metadata(extra={"read": function}):
                    value = self.read(kind.type, given, location)
                    return None if self.mistakes[earlier:] else function(value)
                case inspect.UnionType():  # with None, which stands for an absent key
                    return self.read(kind.types[0], given, location)
                case inspect.StructType() if issubclass(kind.cls, Section):
                    values = self._keys(kind, kind.cls.spelled_out(given), location)
                    return None if self.mistakes[earlier:] else kind.cls(**values)
                case inspect.ListType():
                    items = enumerate(as_list(given))
                    return [self.read(kind.item_type, item, (*location, at)) for at, item in items]
                case inspect.DictType():
                    return self._entries(kind, given, location)
                case _:
                    return _read_scalar(kind, given, location)
        except ValueError as error:
            self._note(error, location)
            return None

    def _keys(self, kind: inspect.StructType, given: object, location: Location) -> dict[str, Any]:
        fields = {each.encode_name: each for each in kind.fields}
        stated, values = _mapping(given, location), {}
        unknown = list(unknown_keys(stated, fields))
        for mistake in unknown:
            self._note(mistake, location)
        for key, each in fields.items():
            if stated.get(key) is not None:
                values[each.name] = self.read(each.type, stated[key], (*location, key))
            elif each.required and not unknown:  # which may be this one, misspelt
                self._note(ValueError(f"the key '{key}' is missing"), location)
        return values

    def _entries(self, kind: inspect.DictType, given: object, location: Location) -> dict[str, Any]:
        entries = {}
        for key, value in _mapping(given, location).items():
            name = self.read(kind.key_type, key, (*location, key))
            entries[name] = self.read(kind.value_type, value, (*location, key))
        return entries

    def _note(self, error: ValueError, location: Location) -> None:
        below = error.location if isinstance(error, Mistake) else ()
        self.mistakes.append(Mistake(str(error), *location, *below))


def _mapping(given: object, location: Location) -> dict[str, Any]:
    if not isinstance(given, dict):
        raise ValueError(unfit(location, "should hold 'key: value' lines", given))
    return given


def _read_scalar(kind: inspect.Type, given: object, location: Location) -> object:
    word = given.strip().lower() if isinstance(given, str) else ""
    match kind:
        case inspect.BoolType():
            if word in YES + NO:
                return word in YES
            wanted = "true or false"
        case inspect.IntType():
            least = kind.ge or 0
            number = re.fullmatch(r"\+?(\d+(?:_\d+)*)(?:\.0+)?", word)
            if number and int(number[1]) >= least:
                return int(number[1])
            wanted = f"a whole number, at least {least}"
        case inspect.LiteralType():
            for choice in kind.values:
                if str(choice).lower() == re.sub("[ -]", "_", word):
                    return choice
            wanted = f"one of {', '.join(map(str, kind.values))}"
        case inspect.StrType():
            if isinstance(given, str) and (word or not kind.min_length):
                return given.strip() if kind.min_length else given
            wanted = "some text"
        case _:
            raise TypeError(f"a section cannot hold {kind}")
    raise ValueError(unfit(location, f"should be {wanted}", given))
