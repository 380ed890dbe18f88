"""Tries a drafted rule on its own examples and on the project's history, and writes it out."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import Any

import yaml

from crewgate.base.documents import Document
from crewgate.base.errors import ConfigError
from crewgate.base.text import counted, one_line
from crewgate.contracts.loader import load_module
from crewgate.contracts.policy import Module, Policy
from crewgate.gate.backtest import PastRefusals, past_refusals
from crewgate.gate.examples import failed_examples
from crewgate.records.change import Snapshot
from crewgate.repository.git import Repository

Entry = dict[str, Any]  # a contract's rule, as YAML has it

LANDINGS_TRIED = 50
# A rule that refuses more of the history than this is one that the project does not keep.
_MOST_REFUSED = 0.05
_NAME = "written-rules"
_KEYS = ("text", "source", "check", "paths", "except", "tests", "applies_to", "status")
_EXAMPLES = ("refuses", "allows")
_HEAD = """\
# Drafted from your instructions for coding agents. Read each rule before you commit it.
# To drop one, give it `status: OFF`: then `crewgate rules` will not draft it again.
code_contract:
  module: {name}
  paths: ["**", "!contracts/**/*.yaml"]
  invariants:
"""


def problems_of(entry: Entry, tree: Snapshot) -> list[str]:
    """Why it cannot be offered. A draft may come from a model, so it may run nothing."""
    if unknown := [key for key in entry if key not in (*_KEYS, *_EXAMPLES)]:
        return [f"unknown key '{unknown[0]}'; use {', '.join((*_KEYS[2:], *_EXAMPLES))}"]
    try:
        module = module_of([entry], tree)
    except ConfigError as fault:
        return [each.problem for each in (fault, *fault.others)]
    [rule] = (*module.rules, *module.rules_off)
    if not ("check" in entry and rule.check) or rule.check.kind in ("command", "review", "human"):
        return ["give it a `check` that reads the change: no command, review or human"]
    if not (rule.refuses and rule.allows):
        return ["give it an example under both `refuses` and `allows`"]
    return list(failed_examples(module, rule, tree))


def module_of(entries: Sequence[Entry], tree: Snapshot) -> Module:
    return load_module(Document("the draft", contract_text(_NAME, entries)), tree)


class Draft:
    """A contract of rules that have no problems, each with what it would have refused."""

    def __init__(
        self, entries: Sequence[Entry], repository: Repository, tree: Snapshot, policy: Policy
    ) -> None:
        taken = {module.name for module in policy.modules}
        names = (f"{_NAME}-{number}".removesuffix("-1") for number in count(1))
        self.name = next(n for n in names if n not in taken and not tree.entry(_path_of(n)))
        self.path = _path_of(self.name)
        self.entries = [{"id": f"R-{at:02}", **entry} for at, entry in enumerate(entries, 1)]
        self.past = PastRefusals(0, {})
        if entries:
            tried = Policy(policy.settings, (module_of(self.entries, tree),))
            self.past = past_refusals(repository, tried, LANDINGS_TRIED)
        for entry in self.entries:
            if len(self.refused_by(entry)) > max(1, self.past.landings * _MOST_REFUSED):
                entry["status"] = "OFF"

    def refused_by(self, entry: Entry) -> list[str]:
        return self.past.by_rule.get(entry["id"], [])

    def history_of(self, entry: Entry) -> str:
        landings, refused = counted(self.past.landings, "landing"), self.refused_by(entry)
        latest = f", as {refused[0]}" if refused else ""
        return f"It would have refused {len(refused) or 'none'} of the last {landings}{latest}"

    def text(self) -> str:
        notes = {entry["id"]: self.history_of(entry) for entry in self.entries}
        return contract_text(self.name, self.entries, notes if self.past.landings else {})


def contract_text(name: str, entries: Sequence[Entry], notes: Mapping[str, str] = {}) -> str:
    def lines(entry: Entry) -> Iterator[str]:
        if note := notes.get(entry.get("id", "")):
            yield f"    # {one_line(note)}"
        keys = [key for key in ("id", *_KEYS, *_EXAMPLES) if key in entry]
        for key in keys:
            yield f"    {'-' if key == keys[0] else ' '} {key}: {_in_one_line(entry[key])}"

    return _HEAD.format(name=name) + "\n".join("\n".join([*lines(each), ""]) for each in entries)


def _path_of(name: str) -> str:
    return f"contracts/{name}.yaml"


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.ScalarNode:
        return self.represent_scalar(
            "tag:yaml.org,2002:str", text, None if text.isprintable() else '"'
        )

    def ignore_aliases(self, data: object) -> bool:
        return True


_Dumper.add_representer(str, _Dumper.represent_text)


def _in_one_line(value: object) -> str:
    options: Any = {"sort_keys": False, "allow_unicode": True, "width": math.inf}
    return str(yaml.dump([value], Dumper=_Dumper, default_flow_style=True, **options)).strip()[1:-1]
