"""A commit's provenance as an in-toto statement, with SLSA's verification summary as predicate."""

import datetime
import hashlib
import re
from typing import Any

from crewgate import __version__
from crewgate.gate.ledgers import all_ledgers
from crewgate.gate.provenance import Provenance
from crewgate.repository.git import Repository

_LOGIN = re.compile(r"(?<=://)[^/]*@")
_SHORT_SSH = re.compile(r"^(?:[^/@:]+@)?([^/@:]+):(?!//)/?")


def to_statement(repository: Repository, found: Provenance) -> dict[str, Any]:
    home, levels = _address(repository), _levels(found)
    policy: dict[str, Any] = {"uri": f"{home}#contracts"}
    inputs = []
    if found.verdict and found.record:
        policy = {"uri": f"{home}@{found.verdict.subject.base}#contracts"}
        ledger = next(known for known in all_ledgers(repository) if known.name == found.ledger)
        digest = {"sha256": hashlib.sha256(ledger.content(found.record)).hexdigest()}
        inputs = [{"uri": f"{home}@{ledger.tip}#{found.record}", "digest": digest}]
    return {
        "_type": "https://in-toto.io/Statement/v1",
        "subject": [{"uri": f"{home}@{found.commit}", "digest": {"gitCommit": found.commit}}],
        "predicateType": "https://slsa.dev/verification_summary/v1",
        "predicate": {
            "verifier": {"id": "urn:crewgate:pmo", "version": {"crewgate": __version__}},
            "timeVerified": datetime.datetime.now(datetime.UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
            "resourceUri": home,
            "policy": policy,
            "inputAttestations": inputs,
            "verificationResult": "PASSED" if levels else "FAILED",
            "verifiedLevels": levels or ["FAILED"],
            "urn:crewgate:provenance": found.document(),
        },
    }


def _levels(found: Provenance) -> list[str]:
    """Empty unless this very commit passed. One in the middle of a branch was never judged."""
    verdict = found.verdict
    if not (verdict and found.holds) or found.commit not in (found.landed_in, verdict.subject.head):
        return []
    signed = ["ORG_SOURCE_CREWGATE_SIGNED"] if found.signed_by else []
    return [f"ORG_SOURCE_CREWGATE_{verdict.status}", *signed]


def _address(repository: Repository) -> str:
    """With no login in it."""
    url = repository.optional("config", "remote.origin.url") or "."
    url = _LOGIN.sub("", _SHORT_SSH.sub(r"ssh://\1/", url))
    return f"git+{url if '://' in url else (repository.folder / url).resolve().as_uri()}"
