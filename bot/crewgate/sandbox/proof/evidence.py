"""All that a verdict needs: the checks, then the old tests, the cited ones and the proof."""

from collections.abc import Callable, Mapping

from msgspec import structs

from crewgate.records.baseline import Baseline
from crewgate.records.dossier import Evidence
from crewgate.records.old_tests import OldTestsRequest
from crewgate.records.proof import CitedTests, ProofRequest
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
    cited: CitedTests | None = None,
    old_tests: OldTestsRequest | None = None,
    is_last_use: bool = False,
) -> Evidence:
    is_last_use = is_last_use and not (proof or cited or old_tests)
    evidence = sandbox.evidence(
        commit, tree, commands, base, baseline=baseline, is_last_use=is_last_use
    )
    # The imports below bring the parsers, which plain checks do not need.
    if old_tests and base:
        from crewgate.sandbox.proof.old_tests import try_old_tests

        runs = try_old_tests(old_tests, sandbox, commit, base, evidence)
        evidence = structs.replace(evidence, old_tests=runs or None)
    if cited:
        from crewgate.sandbox.proof.cited import try_cited

        tests = try_cited(cited, sandbox, commit, base or commit, evidence.checks)
        evidence = structs.replace(evidence, tests=tests)
    if not (proof and base):
        return evidence
    from crewgate.pmo.rules.proof import check_to_prove
    from crewgate.sandbox.proof.collector import collect_proof
    from crewgate.sandbox.proof.suite import SuiteCommand

    check = check_to_prove(proof.check, evidence)
    if check is None:
        return evidence
    suite = SuiteCommand(sandbox, commit, base, check)
    return structs.replace(evidence, proof=collect_proof(proof, suite))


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
    cited: CitedTests | None = None,
    old_tests: OldTestsRequest | None = None,
) -> Evidence:
    with Sandbox(repository, setup=setup, timeout=timeout, memory=memory, say=say) as sandbox:
        return evidence_with_proof(
            sandbox,
            commit,
            tree,
            commands,
            base,
            baseline=baseline,
            proof=proof,
            cited=cited,
            old_tests=old_tests,
            is_last_use=True,
        )
