"""Checks the ledgers offline: nothing was touched, and every verdict follows from its inputs."""

from collections import Counter
from collections.abc import Callable

from crewgate.base.errors import CrewgateError
from crewgate.gate.ledgers import all_ledgers, is_remote
from crewgate.gate.signatures import check_signatures
from crewgate.gate.verifying import integrity, logic
from crewgate.gate.verifying.replay import Replayer
from crewgate.gate.verifying.report import Fault, LedgerReport, Report, Unreplayed
from crewgate.records.decision import Decision
from crewgate.records.verdict import Verdict
from crewgate.repository.git import Repository
from crewgate.repository.ledger import DamagedRecord, Ledger

__all__ = ["Report", "verify"]


def verify(repository: Repository, replay: bool, say: Callable[[str], None]) -> Report:
    ledgers = all_ledgers(repository)
    if not ledgers:
        raise CrewgateError(
            "there is no ledger here to verify: fetch it with "
            "`git fetch origin pmo/verdicts:refs/remotes/origin/pmo/verdicts`"
        )
    has_remote = any(map(is_remote, ledgers))
    reports = [_verify(repository, ledger, has_remote, replay, say) for ledger in ledgers]
    copies = list(integrity.stray_copies(repository, ledgers))
    is_sound = not copies and not any(report.faults for report in reports)
    return Report(sound=is_sound, ledgers=reports, copies=copies)


def _verify(
    repository: Repository,
    ledger: Ledger,
    has_remote: bool,
    replay: bool,
    say: Callable[[str], None],
) -> LedgerReport:
    verdicts: dict[str, Verdict] = {}
    decisions: dict[str, Decision] = {}
    faults: list[Fault] = []
    for workflow in ledger.workflows():
        for path in ledger.verdict_paths(workflow) + ledger.decision_paths(workflow):
            try:
                if path.endswith(".decision.yaml"):
                    decisions[path] = ledger.parse(path, Decision)
                else:
                    verdicts[path] = ledger.read(path)
            except DamagedRecord:
                message = "it cannot be read: it is damaged, or needs a newer crewgate"
                faults.append(Fault(path=path, kind="damaged", message=message))
    faults += integrity.faults(repository, ledger, {**verdicts, **decisions})
    signers, missing = check_signatures(repository, ledger)
    # Beside the shared ledger, a developer's own counts for nobody else, and needs no key.
    if signers or is_remote(ledger) or not has_remote:
        faults += [
            Fault(path=path, kind="unsigned", message=f"none of the `signers` signed {commit[:10]}")
            for path, commit in missing.items()
        ]

    replayer = Replayer(repository, ledger, verdicts.values())
    replayed, unreplayed = 0, []
    for workflow in ledger.workflows():
        history = logic.History(ledger, workflow, verdicts, decisions)
        faults += history.faults()
        for path, verdict in history.verdicts.items() if replay else ():
            outcome = replayer.replay(path, verdict, history.decisions_before(path))
            if isinstance(outcome, Unreplayed):
                unreplayed.append(outcome)
                continue
            faults += [outcome] if outcome else []
            replayed += 1
            if replayed % 50 == 0:
                say(f"{ledger.name}: judged {replayed} of {len(verdicts)} again")
    return LedgerReport(
        ledger=ledger.name,
        tip=ledger.tip or "",
        verdicts=len(verdicts),
        decisions=len(decisions),
        replayed=replayed,
        signed=dict(Counter(signers.values())),
        unsigned=len((verdicts.keys() | decisions.keys()) - signers.keys()),
        faults=sorted(dict.fromkeys(faults), key=lambda fault: fault.path),
        not_replayable=unreplayed,
    )
