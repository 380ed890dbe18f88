"""Lines of policy that the project's history and layout suggest. None is written for the user."""

import json
import re
from collections import Counter
from collections.abc import Iterator

from crewgate.analysis import language_of
from crewgate.analysis.files.roles import is_product
from crewgate.base.text import counted, one_line
from crewgate.contracts.models import Settings
from crewgate.contracts.policy import Policy
from crewgate.gate.backtest import Backtest
from crewgate.records.rules import BUILT_IN_RULES
from crewgate.records.verdict import Finding
from crewgate.starter.layout import Layout
from crewgate.starter.patterns import below, exactly

_INSTRUCTIONS = "instructions"
# Without these, an agent could change its own limits or leak a key.
_NEVER_LOWERED = ("PERIMETER", "POLICY", "LEDGER", "SECRET", "DEAD-RULE")
_MOST_OFFERS = 3
_FEWEST_STOPS = 2  # one stop is no habit
_API_FOLDER = re.compile(r"(?:[^./][^/]*/)*?(?:apis?|schemas?)(?=/)")
_HAS_EXPORTS = ("python", "typescript", "javascript", "go")
_MOST_FOLDERS = 8


def fewer_stops(past: Backtest, settings: Settings) -> Iterator[str]:
    found = (landing.findings for landing in past.landings)
    stops = [[each for each in findings if not each.status.may_merge] for findings in found]
    left = [set(map(_remedy, findings)) for findings in stops if findings]
    total, chosen = len(left), set[str]()
    while len(chosen) < _MOST_OFFERS:
        rests = (remedies - chosen for remedies in left)
        freed = Counter(remedy for rest in rests if len(rest) == 1 for remedy in rest if remedy)
        if max(freed.values(), default=0) < _FEWEST_STOPS:
            break
        chosen.add(freed.most_common(1)[0][0])
        left = [remedies for remedies in left if remedies - chosen]
    if not chosen:
        return
    yield ""
    yield f"Under `pmo`, this would turn {total - len(left)} of the {total} stops into reserves:"
    if lowered := sorted(chosen - {_INSTRUCTIONS}):
        yield f"  statuses: {{{', '.join(f'{rule}: RESERVE' for rule in lowered)}}}"
    if _INSTRUCTIONS in chosen:
        edits = [each for findings in stops for each in findings if _remedy(each) == _INSTRUCTIONS]
        yield "  agents:  # they may then edit their own instructions, unasked"
        for agent in sorted({each.agent or "" for each in edits}):
            own = settings.agents[agent].paths if agent in settings.agents else ["**"]
            files = sorted({exactly(each.path or "") for each in edits if each.agent == agent})
            yield f"    {one_line(agent)}: {{paths: {_listed([*own, *files])}}}"


def _remedy(finding: Finding) -> str:
    """Empty if none is safe to offer."""
    is_prose = (finding.path or "").endswith((".md", ".mdc", ".cursorrules"))
    if finding.rule == "POLICY" and finding.agent and is_prose:
        return _INSTRUCTIONS
    is_lowered = finding.rule in BUILT_IN_RULES and finding.rule not in _NEVER_LOWERED
    return finding.rule if is_lowered else ""


def unknown_bots(past: Backtest) -> Iterator[str]:
    bots = Counter(name for landing in past.landings for name in landing.unknown_bots)
    if bots:
        yield ""
        yield "These bots are judged as people. If one is a coding agent, name it under `agents`:"
    for name, count in bots.most_common():
        key = re.sub(r"[^a-z0-9]+", "-", name.lower().removesuffix("[bot]")).strip("-") or "bot"
        yield f"    {key}: {{authors: {_listed([name])}}}  # {counted(count, 'landing')}"


def public_interfaces(layout: Layout, policy: Policy) -> Iterator[str]:
    sources = (path for path in layout.paths if language_of(path) in _HAS_EXPORTS)
    found = (_API_FOLDER.match(path) for path in sources if is_product(path))
    folders = Counter(each[0] for each in found if each).most_common(_MOST_FOLDERS)
    if folders and not any(module.interfaces for module in policy.modules):
        paths = _listed(sorted(below(folder) for folder, _ in folders))
        yield ""
        yield "For a human to decide on breaks of your API, save this as contracts/public-api.yaml:"
        yield f"  code_contract: {{module: public-api, interfaces: public, paths: {paths}}}"


def _listed(texts: list[str]) -> str:
    return json.dumps(texts, ensure_ascii=False)
