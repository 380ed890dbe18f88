"""Advice on a valid policy. Unlike the judge, it may guess."""

import difflib
import re
import unicodedata
from collections.abc import Collection, Iterator
from itertools import product

from crewgate.analysis import is_code
from crewgate.analysis.coding_agents import known_agents
from crewgate.contracts.globs import Globs
from crewgate.contracts.models import Settings
from crewgate.contracts.policy import LAYER, PUBLIC, Module, Policy, Rule
from crewgate.contracts.slips import is_slip
from crewgate.records.change import Snapshot

_GUESSES = (
    (r"file|disk|fichier|disque", "{capability: filesystem}"),
    (r"network|http|socket|internet|r[ée]seau", "{capability: network}"),
    (r"subprocess|shell|spawn|processus", "{capability: subprocess}"),
    (r"environ|\benv\b", "{capability: environment}"),
    (r"database|\bsql|\bdb\b|base de donn", "{capability: database}"),
    (r"\beval\b|\bexec\b|dynami", "{capability: dynamic-code}"),
    (r"import|depend|dépend", "{imports: [MODULE]}"),
    (r"print|console", '{pattern: "print($$$)", language: python}'),
    (r"todo|fixme", '{regex: "TODO|FIXME"}'),
)


def suggested_check(rule: Rule) -> str:
    """For a line that nothing checks."""
    found = (check for words, check in _GUESSES if re.search(words, rule.text, re.IGNORECASE))
    return next(found, '{command: "A TEST THAT PROVES IT"}')


def doubts(module: Module, tree: Snapshot) -> Iterator[str]:
    """Likely slips, each of which would leave code unguarded."""
    files = [entry for path, entry in tree.files().items() if path in module.paths]
    if module.name.startswith(LAYER) and not files:
        layer = module.name.removeprefix(LAYER)
        yield f"{module.file}:{module.line}: the layer {layer} names no single folder or file"
    elif not files:
        yield f"{module.file}:{module.line}: no file matches {', '.join(module.paths.patterns)} yet"
    for pattern in module.paths.included if files else ():
        if not Globs([pattern]).is_in(tree):
            yield f"{module.file}:{module.line}: no file matches {pattern} yet"
    for rule in module.rules:
        if rule.check and re.fullmatch(r"/.*\\.*/|/.+/[gimsu]+", rule.check.regex or ""):
            yield f"{module.file}:{rule.line}: the slashes around this regex are searched for too"
        for name in rule.check.imports if rule.check else ():
            if near := _misspelt_submodule(name, tree):
                yield f"{module.file}:{rule.line}: there is no {name}; did you mean '{near}'?"
    for interface in module.interfaces if files else ():
        word = re.split(r"[.:]", interface)[-1].encode()
        contents = (tree.read(entry) for entry in files if entry.is_file)
        if interface != PUBLIC and not any(word in content for content in contents):
            yield f"{module.file}: the interface {interface} is nowhere in {module.name} yet"


def doubts_on_settings(settings: Settings, tree: Snapshot) -> Iterator[str]:
    others = {f"the agent {name}": agent.paths for name, agent in settings.agents.items()}
    for at, rule in enumerate(settings.changes, 1):
        others[f"rule {at} of changes, in needs or except"] = [*rule.needs, *rule.except_]
    for key, patterns in (settings.guarded_paths | others).items():
        for pattern in Globs(patterns).included:
            if not Globs([pattern]).is_in(tree):
                yield f"the policy: no file matches {pattern} yet, of {key}"
    for name, known in product(settings.agents, known_agents()):
        if is_slip(name.casefold(), known):
            yield f"the policy: the agent {name} is not {known}, whose work crewgate recognises"


def _misspelt_submodule(name: str, tree: Snapshot) -> str | None:
    """The nearest one, if the name's parent is one of the repository's own folders."""
    if not (parts := re.fullmatch(r"([\w./-]+[./])(\w+)", name)) or is_code(name):
        return None
    inside = re.compile(rf"(?:^|/){re.escape(parts[1].replace('.', '/'))}([^/.]+)")
    children = {found[1] for path in tree.files() if (found := inside.search(path))}
    near = difflib.get_close_matches(parts[2], children, n=1)
    return parts[1] + near[0] if near and parts[2] not in children else None


def misspelt_owners(policy: Policy, agents: Collection[str]) -> Iterator[str]:
    """An owner that is nearly an agent's id leaves that agent with nowhere to write."""
    idle = {agent.lower(): agent for agent in agents if not policy.owned_by(agent)}
    for module in policy.modules:
        if module.owner and module.owner not in agents:
            plain = unicodedata.normalize("NFKC", module.owner).lower()
            for near in difflib.get_close_matches(plain, idle, n=1, cutoff=0.85):
                yield f"{module.file}: the owner is '{module.owner}', but the agent '{idle[near]}'"
