"""Reads a verdict without its dossier's long lists, where parsing YAML spends most of its time."""

import re
from contextlib import suppress
from functools import lru_cache

import msgspec
import yaml

from crewgate.base.yaml_text import Loader
from crewgate.records import seals
from crewgate.records.verdict import Verdict
from crewgate.repository.ledger import Ledger

Turn = tuple[str, int]  # an agent, and a round in which it worked

# How the ledger lays a dossier out. Text that spans lines is always indented further.
_LONG_LIST = re.compile(
    rb"^  (plan|deliveries|conflicts|reviews|evidence):\n((?:(?:  - |    ).*\n|\n)*)", re.MULTILINE
)
_TURN = re.compile(rb"^    agent: (.+)\n    round: (\d+)$", re.MULTILINE)


def skim(ledger: Ledger, path: str, content: bytes) -> tuple[Verdict, set[Turn]]:
    """What is not laid out as expected is read whole, which may raise DamagedRecord."""
    head, key, dossier = content.partition(b"\ndossier:\n")
    deliveries = dict(_LONG_LIST.findall(dossier)).get(b"deliveries", b"")
    turns = _TURN.findall(deliveries)
    if len(turns) == (b"\n" + deliveries).count(b"\n  - ") and seals.is_intact(path, content):
        with suppress(yaml.YAMLError, ValueError):
            rest = yaml.load(head + key + _LONG_LIST.sub(b"", dossier), Loader)
            return msgspec.convert(rest, Verdict), {(_name(agent), int(n)) for agent, n in turns}
    verdict = ledger.read(path)
    return verdict, {(each.agent, each.round) for each in verdict.dossier.deliveries}


@lru_cache(maxsize=256)
def _name(written: bytes) -> str:
    return str(yaml.load(written, Loader))
