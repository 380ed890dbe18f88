"""A decision together with what it was about, which only its escalation holds in full."""

from contextlib import suppress
from typing import Any

import msgspec

from crewgate.gate.overview.skimming import skim
from crewgate.records.decision import Decision
from crewgate.records.verdict import Finding
from crewgate.repository.ledger import DamagedRecord, Ledger


def described(ledger: Ledger, decision: Decision) -> dict[str, Any]:
    ruling = decision.pmo_decision
    shown: dict[str, Finding] = {}
    with suppress(DamagedRecord):  # the decision itself still names the rules and files
        verdict, _ = skim(ledger, ruling.escalation, ledger.content(ruling.escalation))
        shown = {each.binding: each for each in (*verdict.findings, *verdict.waived)}
    covers = []
    for covered in {each.binding: each for each in decision.covers}.values():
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
    files = sorted(decision.files.keys() - {each.path for each in decision.covers})
    is_wide = ruling.findings is None and any(each.path is None for each in decision.covers)
    return {**msgspec.to_builtins(ruling), "covers": covers, "files": files if is_wide else []}
