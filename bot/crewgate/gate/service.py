"""From a request to a verdict, with its checks run: for the command line, MCP and a crew."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from msgspec import structs

from crewgate import pmo
from crewgate.base.text import one_line
from crewgate.gate import evidence
from crewgate.gate.cases import Request, open_case
from crewgate.pmo import Case
from crewgate.pmo.canonical import sum_up
from crewgate.pmo.decisions import lacks_evidence
from crewgate.records.base import Gate
from crewgate.records.verdict import Verdict
from crewgate.repository.git import Repository
from crewgate.repository.ledger import Ledger, Recorded
from crewgate.repository.moved_base import commit_to_check

if TYPE_CHECKING:  # a change with no checks never loads the sandbox
    from crewgate.sandbox import Sandbox


@dataclass(frozen=True)
class GateService:
    """`open` a case, `judge` it, and `record` the verdict."""

    repository: Repository
    say: Callable[[str], None]
    ledger: Ledger | None = None  # default: the clone's own
    sandbox: "Sandbox | None" = None  # one that has run the set-up spares running it again

    def open(self, request: Request) -> Case:
        """At the CLOSURE gate, the case is that of the commits that landed."""
        if request.gate is not Gate.CLOSURE:
            return open_case(self.repository, request, self.ledger)
        from crewgate.gate.closure import open_closure  # the other gates start without it

        return open_closure(self.repository, request, self.ledger)

    def judge(self, case: Case) -> Verdict:
        return pmo.judge(self.run_checks(pmo.with_static_findings(case)))

    def judge_without_checks(self, case: Case) -> Verdict:
        """By the static rules alone. Its reason says so, and it must not be recorded."""
        verdict = pmo.judge(case)
        findings = [finding for finding in verdict.findings if not lacks_evidence(finding)]
        summary = sum_up(case.workflow, case.gate, findings, verdict.waived)
        not_run = ", ".join(pmo.required_commands(case))
        note = f"static rules only; not run: {not_run}" if not_run else "static rules only"
        summary = structs.replace(summary, reason=f"{summary.reason} ({one_line(note)})")
        return structs.replace(verdict, pmo_verdict=summary, findings=findings)

    def record(self, case: Case, verdict: Verdict) -> Recorded:
        branch = case.policy.settings.verdicts_branch
        return (self.ledger or Ledger.local(self.repository, branch)).append(verdict)

    def judge_and_record(self, case: Case) -> Recorded:
        return self.record(case, self.judge(case))

    def run_checks(self, case: Case) -> Case:
        """The case with evidence of its required commands, unless it has some or needs none."""
        if not evidence.awaits_evidence(case):
            return case
        from crewgate.sandbox import Sandbox
        from crewgate.sandbox.proof.evidence import evidence_with_proof

        settings, change = case.policy.settings, case.change
        commit = commit_to_check(self.repository, change.checked_base, change.head)
        collect = partial(
            evidence_with_proof,
            commit=commit,
            tree=change.tree,
            commands=pmo.required_commands(case),
            base=change.checked_base,
            baseline=evidence.baseline_of(case),
            proof=evidence.proof_request(case),
            cited=evidence.cited_tests(case),
            old_tests=evidence.old_tests_request(case),
        )
        # A resumed run may be judged by another policy than the one that its sandbox was made for.
        if self.sandbox and self.sandbox.follows(settings):
            found = collect(self.sandbox)
        else:
            with Sandbox.under(self.repository, settings, self.say) as own:
                found = collect(own, is_last_use=True)
        return evidence.with_evidence(case, found)
