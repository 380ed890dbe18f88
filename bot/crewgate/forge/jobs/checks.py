"""The checks job: runs the required commands on the judged code, with no token."""

from msgspec import structs

from crewgate.analysis.secrets import redact
from crewgate.analysis.tools.explanation import explained
from crewgate.base.errors import CrewgateError
from crewgate.base.text import shorten
from crewgate.forge.actions import runner
from crewgate.forge.actions.job import job_repository
from crewgate.forge.actions.ticket import MAX_PACKED, CheckReport, Checks, Ticket, pack
from crewgate.pmo.redaction import redacted
from crewgate.records.dossier import CheckResult, Evidence
from crewgate.repository.git import Repository
from crewgate.repository.moved_base import commit_to_check
from crewgate.repository.snapshots import CommitSnapshot
from crewgate.sandbox import bubblewrap_problem
from crewgate.sandbox.proof.evidence import collect_evidence


def run(ticket: Ticket) -> None:
    runner.require_no_token()
    if ticket.checks is None:
        raise CrewgateError("this ticket asks for no checks")
    with job_repository() as repository:
        runner.set_outputs(report=_run_checks(repository, ticket.checks))


def _run_checks(repository: Repository, checks: Checks) -> str:
    """The packed report."""
    if not checks.trusted and (not runner.is_disposable() or bubblewrap_problem()):
        runner.say("A fork's code runs only in a sandbox on a hosted runner, unless vouched for.")
        return pack(CheckReport())
    commit = commit_to_check(repository, checks.base, checks.commit)
    if CommitSnapshot(repository, commit).evidence_digest() != checks.tree:
        raise CrewgateError("Git merges otherwise here than in the intake job: use one Git version")
    evidence = collect_evidence(
        repository,
        commit,
        checks.tree,
        setup=checks.setup,
        commands=checks.commands,
        timeout=checks.timeout,
        memory=checks.memory,
        baseline=checks.baseline,
        proof=checks.proof,
        cited=checks.cited,
        old_tests=checks.old_tests,
        base=checks.base,
        say=lambda line: runner.say(redact(line)),
    )
    evidence, limit = redacted(evidence.with_results(explained)), MAX_PACKED
    while len(packed := pack(CheckReport(evidence=evidence))) > MAX_PACKED and limit:
        limit //= 2
        evidence = _shortened(evidence, limit + 1)
    return packed


def _shortened(evidence: Evidence, limit: int) -> Evidence:
    def cut(result: CheckResult) -> CheckResult:
        return structs.replace(result, output=shorten(result.output, limit))

    return evidence.with_results(cut)
