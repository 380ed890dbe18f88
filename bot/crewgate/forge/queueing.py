"""Judges a merge queue's commit. It is not recorded: if it lands, the CLOSURE gate records it."""

from dataclasses import replace

from crewgate import pmo
from crewgate.errors import CrewgateError
from crewgate.forge import comments, display, runner
from crewgate.forge.docket import Docket
from crewgate.forge.events import MergeGroup
from crewgate.forge.office import Office
from crewgate.gate import judging
from crewgate.gate.cases import open_case
from crewgate.pmo import Case
from crewgate.reports.markdown import to_markdown


def queued_case(office: Office, docket: Docket, group: MergeGroup) -> Case:
    """The queue's tree as a merge of the pull request, so that a squash hides no author."""
    repository = office.repository
    office.clone.remote.fetch(group.head_sha, group.base_sha)
    parents = [group.base_sha, docket.pull.head]
    merge = repository.write_commit(f"{group.head_sha}^{{tree}}", parents, "Merge\n", "queue")
    request = replace(docket.request(merge, docket.case.dossier), base=group.base_sha)
    return judging.without_stale_evidence(open_case(repository, request, docket.ledger))


def settle_queued(office: Office, docket: Docket, group: MergeGroup, case: Case) -> None:
    if judging.awaits_evidence(case):
        raise CrewgateError("the checks gave no evidence for the merge queue's commit")
    verdict, pull = pmo.judge(case), docket.pull
    state, description = display.status_of(verdict, case.policy.settings.mode == "observe")
    runner.annotate(verdict.findings)
    runner.write_summary(to_markdown(verdict))
    if state != "success":
        state = "failure"  # a queue cannot wait for a human
        why = f"With what is ahead of it in the merge queue, this is {description}."
        advice = "Merge the base into this branch, to have that judged here."
        text = comments.as_markdown(f"{why} {advice}")
        comments.reply(office.forge, pull.number, group.head_sha, text)
    office.set_status(group.head_sha, group.base_branch, state, description, pull.html_url)
