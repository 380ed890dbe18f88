"""Reads the YAML that users write, so that every fault is named with its file and line."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Protocol, Self, TypeVar

import yaml
from pydantic_core import ErrorDetails, PydanticCustomError, ValidationError

from crewgate.errors import ConfigError
from crewgate.fields import BeforeValidator, Limits
from crewgate.light_models import LightModel, model_validator
from crewgate.text import one_line, suggestion

MAX_BYTES = 1_000_000
MAX_DEPTH = 40
MAX_VALUES = 100_000  # counted with aliases expanded
_SLIPS = {
    r"^\t": "indent with spaces, not tabs",
    r"^ *(- +)?([\w-]+:|-)?\xa0": "this line has a no-break space; type a plain one",
    r"^```": "remove the Markdown fence around the file",
}

Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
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

    def __init__(self, path: str, source: bytes | str, first_line: int = 1) -> None:
        self.path = path
        self._source = source
        self._first_line = first_line
        if len(source) > MAX_BYTES:
            raise ConfigError(path, None, f"the file is over the limit of {MAX_BYTES:,} bytes")
        try:
            self._check_depth(source)
            roots = [root for root in yaml.compose_all(source, Loader) if not _is_null(root)]
        except yaml.MarkedYAMLError as error:
            raise self._syntax_error(error) from None
        except yaml.YAMLError:
            raise ConfigError(path, None, "this is not UTF-8 text; save it as UTF-8") from None
        if len(roots) > 1:
            raise self._error_at(roots[1], "a second YAML document starts here; keep one a file")
        self._root = roots[0] if roots else None
        self._values_left = MAX_VALUES
        self.value = self._convert(self._root, 0) if self._root else None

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
        node = marked = self._root
        for step in location:
            if isinstance(node, yaml.MappingNode):
                pairs = (pair for pair in node.value if pair[0].value == step)
                marked, node = next(pairs, (marked, node))
            elif isinstance(node, yaml.SequenceNode) and step in range(len(node.value)):
                marked = node = node.value[int(step)]
        return self._first_line + (marked.start_mark.line if marked else 0)

    def _check_depth(self, source: bytes | str) -> None:
        # Events come without recursion; composing a deep document would overflow the C stack.
        depth = 0
        for event in yaml.parse(source, Loader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                raise self._error_at(event, f"nested deeper than the limit of {MAX_DEPTH}")

    def _convert(self, node: yaml.Node, depth: int) -> Any:
        self._values_left -= 1
        if self._values_left < 0 or depth > MAX_DEPTH:
            limits = f"{MAX_VALUES:,} values or {MAX_DEPTH} levels"
            raise self._error_at(node, f"with its aliases expanded, the file is over {limits}")
        if not node.tag.startswith("tag:yaml.org"):
            raise self._error_at(node, "a value that starts with '!' needs quotes")
        if isinstance(node, yaml.SequenceNode):
            return [self._convert(item, depth + 1) for item in node.value]
        if isinstance(node, yaml.MappingNode):
            return self._convert_mapping(node, depth + 1)
        return None if _is_null(node) else node.value

    def _convert_mapping(self, node: yaml.MappingNode, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        inherited: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self._error_at(key, "a value that starts with '{' or '[' needs quotes")
            if key.value in own:
                raise self._error_at(key, f"the key '{key.value}' is given twice; keep one")
            converted = self._convert(value, depth)
            if not key.tag.endswith(":merge"):
                own[key.value] = converted
                continue
            for parent in converted if isinstance(converted, list) else [converted]:
                if not isinstance(parent, dict):
                    raise self._error_at(key, "'<<' takes a mapping, or a list of them")
                inherited = parent | inherited
        return inherited | own

    def _error_at(self, place: yaml.Node | yaml.Event, problem: str) -> ConfigError:
        line = place.start_mark.line if place.start_mark else 0
        return ConfigError(self.path, self._first_line + line, problem)

    def _syntax_error(self, error: yaml.MarkedYAMLError) -> ConfigError:
        line = error.problem_mark.line if error.problem_mark else 0
        problem = f"broken YAML: {' '.join(filter(None, [error.problem, error.context]))}"
        if "alias" in problem:
            problem += "; a value that starts with '*' needs quotes"
        return self._typing_slip() or ConfigError(self.path, self._first_line + line, problem)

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


def _is_null(node: yaml.Node) -> bool:
    return bool(node.tag.endswith(":null"))
