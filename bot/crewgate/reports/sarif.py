"""A verdict as SARIF 2.1.0, for code scanning and editors."""

import re
from typing import Any
from urllib.parse import quote

from crewgate.records.base import Status
from crewgate.records.verdict import Finding, Verdict

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
# Code scanning refuses a result with no place, and the rules are what such a finding is about.
_NO_PATH = "contracts"


def to_sarif(verdict: Verdict) -> dict[str, Any]:
    rules = {finding.name: finding.rule_text for finding in [*verdict.findings, *verdict.waived]}
    indexes = {name: index for index, name in enumerate(rules)}
    driver = {
        "name": "crewgate",
        "version": verdict.crewgate,
        "rules": [{"id": name, "shortDescription": _message(text)} for name, text in rules.items()],
    }
    results = [_result(finding, indexes) for finding in verdict.findings]
    properties: dict[str, Any] = {
        "pmo_verdict": verdict.pmo_verdict.document(),
        "gate": verdict.gate.value,
        "head": verdict.subject.head,
        # Code scanning ignores `suppressions`, and would open an alert for each among the results.
        "waived": [_result(finding, indexes) | _suppression(finding) for finding in verdict.waived],
    }
    if verdict.basis:
        properties["basis"] = verdict.basis.document()
    run = {"tool": {"driver": driver}, "results": results, "properties": properties}
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _result(finding: Finding, indexes: dict[str, int]) -> dict[str, Any]:
    place = {
        "artifactLocation": {"uri": quote(finding.path or _NO_PATH), "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": finding.line or 1},
    }
    return {
        "ruleId": finding.name,
        "ruleIndex": indexes[finding.name],
        "level": "warning" if finding.status is Status.RESERVE else "error",
        "message": _message(f"{finding.message}. To do: {finding.required_action}"),
        "locations": [{"physicalLocation": place}],
        # Code scanning reads only the second.
        "partialFingerprints": dict.fromkeys(
            ("crewgate/v1", "primaryLocationLineHash"), finding.fingerprint
        ),
        "properties": {"status": finding.status.value}
        | ({"agent": finding.agent} if finding.agent else {}),
    }


def _suppression(finding: Finding) -> dict[str, Any]:
    why = finding.decision.describe() if finding.decision else "waived"
    return {"suppressions": [{"kind": "external", "justification": why}]}


def _message(text: str) -> dict[str, str]:
    # In SARIF's plain text, brackets make a link and braces a placeholder.
    escaped = re.sub(r"[\\\[\]]", r"\\\g<0>", text)
    return {"text": escaped.replace("{", "{{").replace("}", "}}")}
