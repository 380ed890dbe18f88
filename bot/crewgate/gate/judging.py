"""Takes a case to its verdict, and the verdict to the ledger."""

import dataclasses
from collections.abc import Callable
from pathlib import Path

from crewgate import pmo
from crewgate.errors import ConfigError
from crewgate.pmo import Case
from crewgate.records.dossier import Evidence
from crewgate.records.verdict import Verdict
from crewgate.repository.git import Repository
from crewgate.repository.ledger import Ledger, Recorded
from crewgate.text import one_line

Say = Callable[[str], None]


def rule_on(repository: Repository, case: Case, say: Say) -> Verdict:
    """Judge, with evidence collected afresh unless the dossier brings its own."""
    verdict = pmo.judge(case)
    commands = pmo.required_commands(case)
    if not commands or case.dossier.evidence or pmo.evidence_must_wait(verdict.findings):
        return verdict

    from crewgate.sandbox import collect_evidence

    settings = case.policy.settings
    evidence = collect_evidence(
        repository,
        case.change.head,
        case.change.tree,
        setup=settings.setup,
        commands=commands,
        timeout=settings.timeout,
        say=say,
    )
    return pmo.judge(with_evidence(case, evidence))


def without_stale_evidence(case: Case) -> Case:
    """Keep the dossier's evidence only if it is for this tree, and of every required command."""
    evidence = case.dossier.evidence
    if evidence is None:
        return case
    setup = evidence.setup
    ran = {(result.name, result.command) for result in evidence.checks}
    complete = ran >= set(pmo.required_commands(case).items()) or (setup and not setup.passed)
    same_setup = (setup.command if setup else None) == case.policy.settings.setup
    usable = evidence.tree == case.change.tree and same_setup and complete
    return case if usable else with_evidence(case, None)


def with_evidence(case: Case, evidence: Evidence | None) -> Case:
    return dataclasses.replace(case, dossier=case.dossier.model_copy(update={"evidence": evidence}))


def read_evidence(file: Path) -> Evidence:
    """From a YAML or JSON file that holds evidence, or a verdict with its evidence."""
    from pydantic import ValidationError

    from crewgate.documents import Document

    value = Document(str(file), file.read_bytes()).value
    if isinstance(value, dict) and isinstance(value.get("dossier"), dict):
        value = value["dossier"].get("evidence")
    try:
        return Evidence.model_validate(value)
    except ValidationError as error:
        problem = f"this is neither evidence nor a verdict with some: {one_line(str(error), 200)}"
        raise ConfigError(str(file), None, problem) from None


def record(repository: Repository, case: Case, verdict: Verdict) -> Recorded:
    """Append to the clone's own ledger. A forge appends to its own with `Ledger.append`."""
    return Ledger.local(repository, case.policy.settings.verdicts_branch).append(verdict)
