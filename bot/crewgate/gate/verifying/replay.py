"""Judges a recorded verdict's commits again, with its own evidence, decisions and date."""

import dataclasses
from collections.abc import Iterable, Sequence

from crewgate import __version__, pmo
from crewgate.base.errors import CrewgateError
from crewgate.gate.cases import Request, open_exceptions, read_case
from crewgate.gate.evidence import with_evidence
from crewgate.gate.verifying.report import Fault, Unreplayed
from crewgate.records.decision import Decision
from crewgate.records.verdict import Verdict
from crewgate.repository.git import GitError, Repository
from crewgate.repository.ledger import Ledger
from crewgate.repository.mainline import existing_commits

_LABELS = {"pull_request"}


class Replayer:
    def __init__(self, repository: Repository, ledger: Ledger, verdicts: Iterable[Verdict]) -> None:
        self._repository = repository
        self._ledger = ledger
        commits = (sha for each in verdicts for sha in (each.subject.base, each.subject.head))
        self._present = existing_commits(repository, commits)

    def replay(
        self, path: str, verdict: Verdict, decisions: Sequence[Decision]
    ) -> Fault | Unreplayed | None:
        if verdict.crewgate != __version__:
            why = f"crewgate {verdict.crewgate} judged it, and this is {__version__}"
            return Unreplayed(path=path, why=why)
        for commit in (verdict.subject.head, verdict.subject.base):
            if commit not in self._present:
                return Unreplayed(path=path, why=f"this clone lacks the commit {commit[:10]}")
        try:
            difference = _difference(verdict, self._judge(verdict, decisions))
        except GitError as error:
            return Unreplayed(path=path, why=str(error))
        except CrewgateError as error:
            difference = f"no verdict: {error}"
        if difference:
            return Fault(path=path, kind="wrong", message=f"judged again, it has {difference}")
        return None

    def _judge(self, verdict: Verdict, decisions: Sequence[Decision]) -> Verdict:
        subject = verdict.subject
        request = Request(
            base=subject.base,
            head=subject.head,
            workflow=verdict.pmo_verdict.workflow,
            agent=subject.claimed_by,
            gate=verdict.gate,
            whole_tree=subject.merge_base is None,
            dossier=verdict.dossier,
            inherited=verdict.inherited or (),
        )
        case = dataclasses.replace(
            read_case(self._repository, request, self._ledger),
            base_ref=subject.base_ref,
            head_ref=subject.head_ref,
            date=verdict.date,
            decisions=decisions,
            unsigned=subject.unsigned or (),
            open_exceptions=open_exceptions(verdict),
        )
        return pmo.judge(with_evidence(case, verdict.dossier.evidence))


def _difference(recorded: Verdict, again: Verdict) -> str | None:
    if again.status is not recorded.status:
        return f"the status {again.status}, not {recorded.status}"
    if (again.findings, again.waived) != (recorded.findings, recorded.waived):
        return "other findings"
    if again.basis != recorded.basis:
        return "another basis"
    if recorded.made not in (None, again.made):
        return "other authors"
    keys = set(recorded.subject.__struct_fields__) - _LABELS
    then, now = (verdict.subject.view(keys) for verdict in (recorded, again))
    return next((f"another subject.{key}" for key in then if then[key] != now[key]), None)
