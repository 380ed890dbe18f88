"""Reads records in brief, as parsing a dossier's long lists would take most of the time."""

import json
import re
from contextlib import suppress
from functools import lru_cache
from typing import Any

import msgspec
import yaml

from crewgate.base.yaml_text import Loader
from crewgate.records import seals
from crewgate.records.decision import Decision
from crewgate.records.verdict import Finding, Verdict
from crewgate.repository.ledger import DamagedRecord, Ledger

Turn = tuple[str, int]  # an agent, and a round in which it worked
# How the ledger lays a dossier out. Text that spans lines is always indented further.
_LONG_LIST = re.compile(
    rb"^  (plan|deliveries|conflicts|reviews|evidence):\n((?:(?:  - |    ).*\n|\n)*)", re.MULTILINE
)
_NOT_TEXT = re.compile(r"true|false|null|-?(0|[1-9][0-9]*)(\.[0-9]+)?")
_TURN = re.compile(rb"^    agent: (.+)\n    round: (\d+)$", re.MULTILINE)


def skim(ledger: Ledger, path: str, content: bytes) -> tuple[Verdict, set[Turn]]:
    """What is not laid out as expected is read whole, which may raise DamagedRecord."""
    head, key, dossier = content.partition(b"\ndossier:\n")
    deliveries = dict(_LONG_LIST.findall(dossier)).get(b"deliveries", b"")
    turns = _TURN.findall(deliveries)
    if len(turns) == (b"\n" + deliveries).count(b"\n  - ") and seals.is_intact(path, content):
        with suppress(yaml.YAMLError, ValueError, TypeError):
            rest = _as_written(head + key + _LONG_LIST.sub(b"", dossier))
            return msgspec.convert(rest, Verdict), {(_name(agent), int(n)) for agent, n in turns}
    verdict = ledger.read(path)
    return verdict, {(delivery.agent, delivery.round) for delivery in verdict.dossier.deliveries}


def _as_written(source: bytes) -> Any:
    """Reads just the YAML that the ledger writes, which spares PyYAML's slow constructor."""
    stack: list[list[Any]] = [[]]
    for event in yaml.parse(source, Loader):
        if isinstance(event, yaml.ScalarEvent):
            is_text = event.style or not _NOT_TEXT.fullmatch(event.value)
            stack[-1].append(event.value if is_text else json.loads(event.value))
        elif isinstance(event, yaml.CollectionStartEvent):
            stack.append([])
        elif isinstance(event, yaml.CollectionEndEvent):
            items = stack.pop()
            is_list = isinstance(event, yaml.SequenceEndEvent)
            stack[-1].append(items if is_list else dict(zip(items[::2], items[1::2], strict=True)))
        elif isinstance(event, yaml.AliasEvent):
            raise ValueError("the ledger writes no alias")
    [[document]] = stack
    return document


@lru_cache(maxsize=256)
def _name(written: bytes) -> str:
    return str(yaml.load(written, Loader))


def described(ledger: Ledger, decision: Decision) -> dict[str, Any]:
    """With what it was about, which only its escalation holds in full."""
    ruling = decision.pmo_decision
    shown: dict[str, Finding] = {}
    with suppress(DamagedRecord):  # the decision itself still names the rules and files
        verdict, _ = skim(ledger, ruling.escalation, ledger.content(ruling.escalation))
        shown = {finding.binding: finding for finding in (*verdict.findings, *verdict.waived)}
    covers = []
    for covered in {covered.binding: covered for covered in decision.covers}.values():
        finding = shown.get(covered.binding)
        request = finding and finding.exception
        covers.append(
            {
                **covered.view({"rule", "module", "path"}),
                "rule_text": finding and finding.rule_text,
                "message": finding and finding.message,
                "agent": finding and finding.agent,
                "requested_by": request and request.by,
                "request": request and request.reason,
            }
        )
    # A finding on a whole module names no file, though the decision is bound to some.
    files = sorted(decision.files.keys() - {covered.path for covered in decision.covers})
    is_wide = ruling.findings is None and any(covered.path is None for covered in decision.covers)
    return {**msgspec.to_builtins(ruling), "covers": covers, "files": files if is_wide else []}
