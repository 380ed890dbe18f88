"""The values that a type annotation promises. Read from text, as it may be quoted."""

import re
from collections.abc import Callable

from crewgate.analysis.values import NOTHING, Values, collection, sequence_of, union
from crewgate.base.lazy import lazy_regex

_TYPE = lazy_regex(r"([\w.$]+)(?:[\[<](.*)[\]>])?", re.DOTALL)
_FIRST_ARGUMENT = lazy_regex(
    "Optional|Annotated|Final|ClassVar|Required|NotRequired|InitVar|Awaitable|Promise|Readonly"
)
_SEQUENCES = lazy_regex(
    "(?i)(?:readonly|mutable|frozen|abstract|async)?"
    "(?:list|tuple|set|deque|sequence|collection|iterable|iterator|generator|array)"
)
_MAPPINGS = lazy_regex("(?i)(?:mutable|default|ordered)?(?:dict|mapping|record)")
_MAX_LENGTH = 500


def promised(annotation: str, instances: Callable[[str], Values]) -> Values:
    """`instances` gives the values of a type's dotted name."""
    if len(annotation) > _MAX_LENGTH:
        return NOTHING
    text = re.sub(r"^:|\breadonly\s|[\s\"'()]", "", annotation)
    return union(_alternative(part, instances) for part in _split(text, "|"))


def _alternative(text: str, instances: Callable[[str], Values]) -> Values:
    if text.endswith("[]"):
        return sequence_of(promised(text[:-2], instances))
    match = _TYPE.fullmatch(text)
    if match is None:
        return NOTHING
    if match[2] is None:
        return instances(match[1])
    generic = match[1].rpartition(".")[2]
    arguments = [promised(argument, instances) for argument in _split(match[2], ",")]
    if generic == "Union":
        return union(arguments)
    if _FIRST_ARGUMENT.fullmatch(generic):
        return arguments[0]
    if generic.lower() == "tuple" and "..." not in match[2]:
        return collection((str(index), values) for index, values in enumerate(arguments))
    if _SEQUENCES.fullmatch(generic):
        return sequence_of(arguments[0])
    if _MAPPINGS.fullmatch(generic):
        return collection([(None, arguments[-1])], in_mapping=True)
    return instances(match[1])


def _split(text: str, separator: str) -> list[str]:
    pieces, depth = [""], 0
    for character in text:
        depth += (character in "[<") - (character in "]>")
        if character == separator and depth == 0:
            pieces.append("")
        else:
            pieces[-1] += character
    return pieces
