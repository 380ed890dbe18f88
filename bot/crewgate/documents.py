"""Reads the YAML that users write, so that every fault is named with its file and line."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Protocol, Self, TypeVar

from pydantic_core import ErrorDetails, PydanticCustomError, ValidationError

from crewgate.caching import Cache, no_cache
from crewgate.errors import ConfigError
from crewgate.fields import BeforeValidator, Limits
from crewgate.light_models import LightModel, model_validator
from crewgate.text import one_line, suggestion

MAX_BYTES = 1_000_000
_SLIPS = {
    r"^\t": "indent with spaces, not tabs",
    r"^ *(- +)?([\w-]+:|-)?\xa0": "this line has a no-break space; type a plain one",
    r"^```": "remove the Markdown fence around the file",
}

Location = Sequence[str | int]
T = TypeVar("T")


def _as_list(value: object) -> object:
    return [item for item in value if item is not None] if isinstance(value, list) else [value]


Text = Annotated[str, Limits(strip_whitespace=True, min_length=1)]
OneOrMore = Annotated[list[T], BeforeValidator(_as_list)]


class Section(LightModel):
    """A mapping in a user's file. An unknown key is refused, and an empty one is absent."""

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, given: Any) -> Any:
        return checked_keys(cls.model_fields, given)


def checked_keys(fields: Mapping[str, Any], given: Any) -> Any:
    """`given` without its empty keys. Raises at a key that is none of a model's `fields`."""
    if not isinstance(given, dict):
        return given
    names = {field.alias or name: name for name, field in fields.items()}
    for key in given:
        if key not in names and key not in fields:
            hint = "put a line that holds ': ' in quotes" if " " in key else None
            raise key_error(key, f"unknown key '{key}'; {hint or suggestion(key, names)}")
        if names.get(key, key) != key and names[key] in given:
            raise key_error(key, f"'{key}' and '{names[key]}' are one key; keep one")
    return {key: value for key, value in given.items() if value is not None}


def key_error(key: str, problem: str) -> PydanticCustomError:
    """An error for a validator to raise, which points at the line of `key`."""
    return PydanticCustomError("key", "{problem}", {"key": key, "problem": problem})


class _Validating(Protocol):
    @classmethod
    def model_validate(cls, given: Any, /) -> Self: ...


S = TypeVar("S", bound=_Validating)


class Document:
    """One YAML document. Scalars stay text until a model types them: `no` and `1.10` survive."""

    def __init__(
        self, path: str, source: bytes | str, first_line: int = 1, cache: Cache = no_cache
    ) -> None:
        self.path = path
        self._source = source
        self._first_line = first_line
        if len(source) > MAX_BYTES:
            raise ConfigError(path, None, f"the file is over the limit of {MAX_BYTES:,} bytes")
        content = source if isinstance(source, bytes) else source.encode(errors="surrogatepass")
        self.value, self._lines = cache(("yaml", hashlib.sha256(content).hexdigest()), self._parse)

    def validate(self, model: type[S]) -> S:
        try:
            return model.model_validate({} if self.value is None else self.value)
        except ValidationError as error:
            fault = self._explain(error.errors()[0])
            slip = self._typing_slip()
            raise (
                slip if slip and abs((slip.line or 0) - (fault.line or 0)) < 2 else fault
            ) from None

    def error(self, location: Location, problem: str) -> ConfigError:
        return ConfigError(self.path, self.line(location), problem)

    def line(self, location: Location) -> int:
        """The line of the value at `location`, or of the nearest one above it that exists."""
        line, inner = self._lines
        for step in location:
            steps = range(len(inner)) if isinstance(inner, list) else inner or ()
            if step in steps:
                line, inner = inner[step]
        return self._first_line + int(line)

    def _parse(self) -> object:
        from crewgate.yaml_text import YamlFault, read_plain

        try:
            return read_plain(self._source)
        except YamlFault as fault:
            line = None if fault.line is None else self._first_line + fault.line
            slip = self._typing_slip() if fault.is_syntax else None
            raise slip or ConfigError(self.path, line, str(fault)) from None

    def _typing_slip(self) -> ConfigError | None:
        """The likely cause of a fault, where the eye would miss it or the parser misplace it."""
        source = self._source
        text = source if isinstance(source, str) else source.decode("utf-8-sig", "replace")
        for slip, problem in _SLIPS.items():
            if found := re.search(slip, text, re.MULTILINE):
                line = self._first_line + text.count("\n", 0, found.start())
                return ConfigError(self.path, line, f"broken YAML: {problem}")
        return None

    def _explain(self, detail: ErrorDetails) -> ConfigError:
        location, kind = list(detail["loc"]), detail["type"]
        name = next((step for step in reversed(location) if isinstance(step, str)), "the file")
        if kind == "key":
            return self.error([*location, detail["ctx"]["key"]], detail["ctx"]["problem"])
        if kind == "missing":
            return self.error(location, f"the key '{name}' is missing")
        if kind == "value_error":
            return self.error(location, str(detail["ctx"]["error"]))
        wanted = "should hold 'key: value' lines" if kind in _MAPPINGS else detail["msg"]
        found = one_line(repr(detail["input"]), 60)
        return self.error(location, f"{name}: {wanted[0].lower()}{wanted[1:]}, not {found}")


_MAPPINGS = ("model_type", "dict_type")
