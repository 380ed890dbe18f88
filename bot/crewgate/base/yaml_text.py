"""All use of PyYAML that the judge may need. Import it late: most judgements need none."""

from typing import Any

import yaml

MAX_DEPTH = 40
MAX_VALUES = 100_000  # counted with aliases expanded

Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
# A line counted from 0, and the Lines of what the value there holds, by key or in a list.
Lines = tuple[int, Any]


class YamlFault(Exception):
    def __init__(self, line: int | None, problem: str, is_syntax: bool = False) -> None:
        super().__init__(problem)
        self.line = line
        self.is_syntax = is_syntax


def read_plain(source: bytes | str) -> tuple[Any, Lines]:
    """One document, with every scalar as text, and where each value stands."""
    try:
        _check_depth(source)
        roots = [root for root in yaml.compose_all(source, Loader) if not _is_null(root)]
    except yaml.MarkedYAMLError as error:
        problem = f"broken YAML: {' '.join(filter(None, [error.problem, error.context]))}"
        if "alias" in problem:
            problem += "; a value that starts with '*' needs quotes"
        line = error.problem_mark.line if error.problem_mark else 0
        raise YamlFault(line, problem, is_syntax=True) from None
    except yaml.YAMLError:
        raise YamlFault(None, "this is not UTF-8 text; save it as UTF-8") from None
    if len(roots) > 1:
        raise _fault_at(roots[1], "a second YAML document starts here; keep one a file")
    return _Converter().convert(roots[0], 0) if roots else (None, (0, None))


def read_typed(source: bytes | str) -> Any:
    """With YAML's own types and no limits, for what crewgate wrote. Raises ValueError."""
    try:
        return yaml.load(source, Loader)
    except yaml.YAMLError as error:
        raise ValueError(str(error)) from None


def write(document: object) -> str:
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)


class _Converter:
    def __init__(self) -> None:
        self._values_left = MAX_VALUES

    def convert(self, node: yaml.Node, depth: int) -> tuple[Any, Lines]:
        self._values_left -= 1
        if self._values_left < 0 or depth > MAX_DEPTH:
            limits = f"{MAX_VALUES:,} values or {MAX_DEPTH} levels"
            raise _fault_at(node, f"with its aliases expanded, the file is over {limits}")
        if not node.tag.startswith("tag:yaml.org"):
            raise _fault_at(node, "a value that starts with '!' needs quotes")
        if isinstance(node, yaml.SequenceNode):
            items = [self.convert(item, depth + 1) for item in node.value]
            return [value for value, _ in items], (_line(node), [lines for _, lines in items])
        if isinstance(node, yaml.MappingNode):
            return self._convert_mapping(node, depth + 1)
        return None if _is_null(node) else node.value, (_line(node), None)

    def _convert_mapping(self, node: yaml.MappingNode, depth: int) -> tuple[Any, Lines]:
        own: dict[str, Any] = {}
        inherited: dict[str, Any] = {}
        lines: dict[str, Lines] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise _fault_at(key, "a value that starts with '{' or '[' needs quotes")
            if key.value in own:
                raise _fault_at(key, f"the key '{key.value}' is given twice; keep one")
            converted, (_, inner) = self.convert(value, depth)
            if not key.tag.endswith(":merge"):
                own[key.value], lines[key.value] = converted, (_line(key), inner)
                continue
            for parent in converted if isinstance(converted, list) else [converted]:
                if not isinstance(parent, dict):
                    raise _fault_at(key, "'<<' takes a mapping, or a list of them")
                inherited = parent | inherited
        return inherited | own, (_line(node), lines)


def _check_depth(source: bytes | str) -> None:
    # Events come without recursion; composing a deep document would overflow the C stack.
    depth = 0
    for event in yaml.parse(source, Loader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            raise _fault_at(event, f"nested deeper than the limit of {MAX_DEPTH}")


def _line(place: yaml.Node | yaml.Event) -> int:
    return int(place.start_mark.line) if place.start_mark else 0


def _fault_at(place: yaml.Node | yaml.Event, problem: str) -> YamlFault:
    return YamlFault(_line(place), problem)


def _is_null(node: yaml.Node) -> bool:
    return bool(node.tag.endswith(":null"))


class _Dumper(getattr(yaml, "CSafeDumper", yaml.SafeDumper)):  # type: ignore[misc]
    def ignore_aliases(self, data: object) -> bool:
        return True


def _represent_text(dumper: yaml.SafeDumper, text: str) -> yaml.ScalarNode:
    style = "|" if "\n" in text else None
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style=style)


_Dumper.add_representer(str, _represent_text)
