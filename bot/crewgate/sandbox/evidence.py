"""All the evidence that a verdict needs: the checks, and then the proof."""

from collections.abc import Callable, Mapping

from crewgate.records.baseline import Baseline
from crewgate.records.dossier import Evidence
from crewgate.records.proof import ProofRequest
from crewgate.repository.git import Repository
from crewgate.sandbox.session import Sandbox


def evidence_with_proof(
    sandbox: Sandbox,
    commit: str,
    tree: str,
    commands: Mapping[str, str],
    base: str | None,
    *,
    baseline: Baseline | None,
    proof: ProofRequest | None,
    is_last_use: bool = False,
) -> Evidence:
    is_last_use = is_last_use and not proof
    evidence = sandbox.evidence(
        commit, tree, commands, base, baseline=baseline, is_last_use=is_last_use
    )
    if not (proof and base and any(it.name == proof.check and it.passed for it in evidence.checks)):
        return evidence
    # It brings the parsers, which plain checks do not need.
    from crewgate.sandbox.proof.collector import PassedSuite, collect_proof

    suite = PassedSuite(sandbox, commit, base, commands[proof.check])
    return evidence.model_copy(update={"proof": collect_proof(proof, suite)})


def collect_evidence(
    repository: Repository,
    commit: str,
    tree: str,
    *,
    setup: str | None,
    commands: Mapping[str, str],
    timeout: int,
    say: Callable[[str], None],
    memory: int | None = None,
    baseline: Baseline | None = None,
    base: str | None = None,
    proof: ProofRequest | None = None,
) -> Evidence:
    with Sandbox(repository, setup=setup, timeout=timeout, memory=memory, say=say) as sandbox:
        return evidence_with_proof(
            sandbox, commit, tree, commands, base, baseline=baseline, proof=proof, is_last_use=True
        )
