"""`crewgate judge`."""

from dataclasses import replace
from pathlib import Path

from crewgate.base.errors import CrewgateError
from crewgate.cli import verdicts
from crewgate.cli.options import (
    Parser,
    VerdictFormat,
    one_of,
)
from crewgate.cli.output import say
from crewgate.gate import uncommitted
from crewgate.gate.cases import Request
from crewgate.gate.evidence import read_evidence, with_evidence
from crewgate.gate.fact_cache import local_cache
from crewgate.gate.parallel import over_cores
from crewgate.gate.service import GateService
from crewgate.pmo import Case
from crewgate.records.base import Gate
from crewgate.repository.git import Repository

_EXCLUSIVE = [
    ("--worktree", "--staged", "choose one"),
    ("--no-checks", "--record", "a recorded verdict needs its checks"),
    ("--no-checks", "--evidence", "choose one"),
    *(
        (flag, other, why)
        for flag in ("--worktree", "--staged")
        for other, why in (
            ("--record", "only commits can be recorded, so commit the work first"),
            ("--gate", "the other gates judge commits"),
        )
    ),
]


def add_to(parent: Parser) -> None:
    parser = parent.command("judge", command)
    parser.option("--base", "REF", "Where the change would land. Default: main.")
    parser.option("--head", "REF", "The change.", default="HEAD")
    parser.option("--agent", "ID", "Treat the whole change as this agent's.")
    parser.option("--workflow", "ID", "Default: the commits' Workflow trailer, else the branch.")
    usual = Gate.CONFORMITY_CHECK
    parser.option("--gate", "|".join(Gate), "Which gate.", type=one_of(Gate), default=usual)
    parser.option("--question", "TEXT", "Ask a human this, at the AMBIGUITY gate.")
    parser.option("--evidence", "FILE", "Take this evidence, and run no command.", type=Path)
    parser.flag("--all", "Hold the whole tree to the contracts' rules.", dest="whole_tree")
    parser.flag("--record", "Add the verdict to the ledger.")
    parser.formats(VerdictFormat.TEXT)
    parser.flag("--worktree", "Judge uncommitted and untracked work too.")
    parser.flag("--staged", "Judge what is staged too.")
    parser.flag("--no-checks", "Apply the static rules alone, and run no command.")


def command(
    base: str | None,
    head: str,
    agent: str | None,
    workflow: str | None,
    gate: Gate,
    question: str | None,
    evidence: Path | None,
    whole_tree: bool,
    record: bool,
    form: VerdictFormat,
    worktree: bool,
    staged: bool,
    no_checks: bool,
) -> None:
    """Judge a change. Exit 0: GO or RESERVE. 1: NON_CONFORME. 3: ESCALADE. 2: no verdict."""
    if question is not None and gate is not Gate.AMBIGUITY:
        raise CrewgateError("--question goes with --gate AMBIGUITY")
    if whole_tree and gate in (Gate.AMBIGUITY, Gate.CLOSURE):
        raise CrewgateError(f"the {gate} gate judges a change: leave out --all")
    given = {
        "--worktree": worktree,
        "--staged": staged,
        "--no-checks": no_checks,
        "--record": record,
        "--evidence": evidence,
        "--gate": gate is not Gate.CONFORMITY_CHECK,
    }
    for flag, other, why in _EXCLUSIVE:
        if given[flag] and given[other]:
            raise CrewgateError(f"{flag} does not go with {other}: {why}")
    with Repository(Path.cwd()) as repository:
        service = GateService(repository, say)
        request = Request(base, head, workflow, agent, gate, whole_tree)
        request = request if record else replace(request, cache=local_cache(repository))
        case = None if worktree or staged else _open_committed(service, request, record)
        if case is None:
            tree = (uncommitted.tree_of_index if staged else uncommitted.tree_of_work)(repository)
            request = uncommitted.as_committed(repository, request, tree)
            # The rules come from a commit, even when the whole tree is judged.
            request = replace(request, base=base or "HEAD") if whole_tree else request
            case = service.open(request)
        if evidence:
            case = with_evidence(case, read_evidence(evidence))
        if gate in (Gate.AMBIGUITY, Gate.EXCEPTION):
            case = _put_before_a_human(service, case, question)
        if not case.files:
            say("The change is empty: see --base and --head.")
        judge = service.judge_without_checks if no_checks else service.judge
        verdict = judge(replace(case, spread=over_cores))
        if record:
            path, verdict = service.record(case, verdict)
            say(f"Recorded as {path}")
    verdicts.finish(verdict, form, verdicts.how_to_decide(verdict) if record else ())


def _open_committed(service: GateService, request: Request, records: bool) -> Case | None:
    """None if all the work is uncommitted: a GO for the empty change would mislead."""
    with uncommitted.started_status(service.repository) as status:
        case = service.open(request)
        head = case.change.head
        if not (
            status() and (request.head == "HEAD" or service.repository.find_commit("HEAD") == head)
        ):
            return case
    if case.files or request.gate is not Gate.CONFORMITY_CHECK:
        say("warning: uncommitted work is left out. Commit it, or judge it with --worktree.")
        return case
    if records:
        raise CrewgateError("the work is not committed yet, and only commits can be recorded")
    say("Nothing is committed yet, so the uncommitted work is judged.")
    return None


def _put_before_a_human(service: GateService, case: Case, question: str | None) -> Case:
    from crewgate.gate import escalations

    if case.gate is Gate.AMBIGUITY:
        return escalations.with_question(case, question)
    reason = "raised at the EXCEPTION gate"
    return escalations.with_exception(service, case, None, reason, escalations.ANYONE)
