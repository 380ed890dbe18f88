"""Judges a merge queue's commit. It is not recorded: if it lands, the CLOSURE gate records it."""

from dataclasses import replace

from crewgate.base.errors import CrewgateError
from crewgate.forge.actions import runner
from crewgate.forge.actions.context import JobContext
from crewgate.forge.actions.events import MergeGroup
from crewgate.forge.output import comments, display
from crewgate.forge.pulls import statuses
from crewgate.forge.pulls.state import PullState
from crewgate.gate import evidence
from crewgate.pmo import Case
from crewgate.reports.markdown import to_markdown


def queued_case(job: JobContext, pr: PullState, group: MergeGroup) -> Case:
    """The queue's tree as a merge of the pull request, so that a squash hides no author."""
    repository = job.repository
    job.clone.remote.fetch(group.head_sha, group.base_sha)
    parents = [group.base_sha, pr.pull.head]
    merge = repository.write_commit(f"{group.head_sha}^{{tree}}", parents, "Merge\n", "queue")
    request = replace(pr.request(merge, pr.case.dossier), base=group.base_sha)
    return evidence.without_stale_evidence(job.gate(pr.ledger).open(request))


def judge_queued(job: JobContext, pr: PullState, group: MergeGroup, case: Case) -> None:
    if evidence.awaits_evidence(case):
        raise CrewgateError("the checks gave no evidence for the merge queue's commit")
    pull, case = pr.pull, statuses.with_statuses(job, case, group.head_sha)
    if statuses.wait_for_statuses(job, case, group.head_sha, group.base_branch, pull.html_url):
        case = statuses.with_statuses(job, case, group.head_sha)
    verdict = job.gate(pr.ledger).judge(case)
    state, description = display.status_of(verdict, case.policy.settings.mode == "observe")
    runner.annotate(verdict.findings)
    runner.write_summary(to_markdown(verdict))
    if state != "success":
        state = "failure"  # a queue cannot wait for a human
        why = f"With what is ahead of it in the merge queue, this is {description}."
        advice = "Merge the base into this branch, to have that judged here."
        text = comments.as_markdown(f"{why} {advice}")
        comments.reply(job.forge, pull.number, group.head_sha, text)
    job.set_status(group.head_sha, group.base_branch, state, description, pull.html_url)
