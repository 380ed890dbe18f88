"""The commands of a CI file, each with what keeps its failure from counting."""

import re
from collections.abc import Iterator

import yaml

from crewgate.analysis.code.validity import is_well_formed
from crewgate.analysis.files.model import Unreadable
from crewgate.analysis.files.source import Source
from crewgate.analysis.tools.commands import IGNORED, SWITCHED_OFF, ScriptLine

_COMMAND_KEYS = ("run", "script", "command", "commands", "cmd", "bash", "pwsh", "uses", "local")
_NEVER = r"(?:\$\{\{ *)?(?:false|0)(?: *&&.*)?(?: *\}\})?|.*&& *false(?: *\}\})?"
_MAY_FAIL = ("continue-on-error", "allow_failure", "continueOnError", "soft_fail")
_AUTOMATIC = r"pull_request\w*|push|merge_group|workflow_(?:call|run)"
_MAX_DEPTH = 50


def commands_of_jobs(source: Source) -> list[ScriptLine]:
    # The fast parser recurses in C, where a file that is nested too deeply ends the process.
    if not is_well_formed(source):
        raise Unreadable("it is not valid YAML")
    try:
        root = yaml.compose(source.text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    except yaml.YAMLError:
        raise Unreadable("it is not valid YAML") from None
    top = _entries(root)
    triggers = [*_entries(top.get("on")), *_texts(top.get("on"))]
    is_manual = triggers and not any(re.fullmatch(_AUTOMATIC, each) for each in triggers)
    obstacles = frozenset([SWITCHED_OFF] if is_manual else [])
    return [
        command
        for name, job in (_entries(top.get("jobs")) or top).items()
        for command in _commands(name, job, obstacles, set(), depth=0)
    ]


def _commands(
    job: str, node: yaml.Node, obstacles: frozenset[str], seen: set[int], depth: int
) -> Iterator[ScriptLine]:
    if id(node) in seen or depth > _MAX_DEPTH:  # an alias may lead back
        return
    seen.add(id(node))
    entries = _entries(node)
    obstacles = obstacles.union(_obstacles(entries))
    for key, value in entries.items():
        for text in _texts(value) if key in _COMMAND_KEYS else ():
            for line in text.replace("\\\n", " ").split("\n"):
                yield ScriptLine(job, value.start_mark.line + 1, line, obstacles)
    for inner in node.value if isinstance(node, yaml.SequenceNode) else entries.values():
        yield from _commands(job, inner, obstacles, seen, depth + 1)


def _obstacles(entries: dict[str, yaml.Node]) -> Iterator[str]:
    def setting(key: str, holder: dict[str, yaml.Node] = entries) -> str:
        return "".join(_texts(holder.get(key))).strip().lower()

    if any(setting(key) == "true" for key in _MAY_FAIL):
        yield IGNORED
    rules = entries.get("rules")
    ruled = [_entries(rule) for rule in rules.value] if isinstance(rules, yaml.SequenceNode) else []
    waits = [setting("when", holder) in ("manual", "never") for holder in ruled or [entries]]
    is_off = any(re.fullmatch(_NEVER, setting(key)) for key in ("if", "condition", "enabled"))
    if is_off or all(waits):
        yield SWITCHED_OFF


def _entries(node: yaml.Node | None) -> dict[str, yaml.Node]:
    pairs = node.value if isinstance(node, yaml.MappingNode) else ()
    return {key.value: value for key, value in pairs if isinstance(key, yaml.ScalarNode)}


def _texts(node: yaml.Node | None) -> list[str]:
    items = node.value if isinstance(node, yaml.SequenceNode) else [node]
    return [item.value for item in items if isinstance(item, yaml.ScalarNode)]
