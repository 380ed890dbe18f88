"""Reads the crew job's artifact. That job ran a model and judged code, so it is not trusted."""

import re

from msgspec import structs

from crewgate.base.errors import CrewgateError
from crewgate.base.text import one_line
from crewgate.contracts.policy import Policy, is_workflow_path
from crewgate.crews import Crew, find_crew
from crewgate.crews.owners import with_every_owner
from crewgate.forge.actions import runner
from crewgate.forge.actions.job import JobContext
from crewgate.forge.actions.ticket import CREW, CrewRequest, CrewWork, Round, Ticket, read_artifact
from crewgate.records.base import Gate
from crewgate.records.change import Commit
from crewgate.repository.changes import read_change
from crewgate.repository.git import Repository
from crewgate.repository.snapshots import CommitSnapshot

_MAX_ROUNDS = 100
# What a forge acts on in a message: references, mentions, and orders to skip other checks.
_ACTIVE = re.compile(
    r"(?<!\w)@\w|[#!]\d|\bGH-\d|/(issues|pulls?)/\d|\[(skip[ -]|no ci|ci skip|actions skip)"
    r"|^skip-checks:",
    re.IGNORECASE | re.MULTILINE,
)


class WorkRefused(CrewgateError):
    def __init__(self, problem: str) -> None:
        super().__init__(f"the crew's work was refused, and none of it pushed: {problem}")


def read_work(job: JobContext, start: str, wanted: CrewRequest) -> CrewWork:
    job.remote.fetch(start, wanted.base)
    work = read_artifact(job.repository, runner.scratch("incoming"), CREW, CrewWork)
    if work is None or work.problem:
        problem = work.problem if work else "its job handed nothing over, and its log tells why"
        raise CrewgateError(f"the crew did not finish: {problem}")
    return work


def checked_rounds(
    repository: Repository, policy: Policy, ticket: Ticket, wanted: CrewRequest, work: CrewWork
) -> list[Round]:
    """Less those whose commits were rebuilt, to be rid of a secret."""
    start = ticket.head
    crew = find_crew(CommitSnapshot(repository, wanted.base), wanted.crew, lambda _: None)
    crew = with_every_owner(crew, policy)
    commits = _checked_commits(repository, work, crew, policy, wanted.story.id, start)
    last = work.rounds[-1].head
    return [
        _checked_round(handed, wanted, crew, commits, ticket.run_name, start)
        for handed in work.rounds
        if handed.head in {start, *commits} and repository.is_ancestor(handed.head, last)
    ]


def _checked_commits(
    repository: Repository, work: CrewWork, crew: Crew, policy: Policy, workflow: str, start: str
) -> set[str]:
    """Each new commit is an agent's, or a plain merge. Returns them all."""
    if not 0 < len(work.rounds) <= _MAX_ROUNDS:
        raise WorkRefused(f"it has {len(work.rounds)} rounds")
    if strangers := sorted(work.agents.keys() - set(crew.roster)):
        raise WorkRefused(f"'{one_line(strangers[0], 100)}' is not in the crew")
    commits: dict[str, Commit] = {}
    for tip in {work.rounds[-1].head, *work.agents.values()}:
        if repository.find_commit(tip) != tip or not repository.is_ancestor(start, tip):
            raise WorkRefused(f"{tip[:10]} does not follow from the pull request's head")
        commits |= {commit.sha: commit for commit in read_change(repository, start, tip).commits}
    for commit in commits.values():
        if problem := _fault(repository, commit, crew, policy, workflow):
            raise WorkRefused(f"the commit {commit.sha[:10]} {problem}")
    return set(commits)


def _checked_round(
    handed: Round, wanted: CrewRequest, crew: Crew, commits: set[str], run: str, start: str
) -> Round:
    """With all that the PMO knows by itself in place of what it was told."""
    dossier = handed.dossier
    planned = {task.task for task in dossier.plan}
    agents = {task.agent for task in dossier.plan} | {each.agent for each in dossier.deliveries}
    if not planned or not agents <= set(crew.roster):
        raise WorkRefused("its dossier has no plan, or names an agent that is not in the crew")
    if handed.gate is Gate.CLOSURE or not {each.task for each in dossier.deliveries} <= planned:
        raise WorkRefused("its dossier claims a closure, or a task that was not planned")
    if not {cost.agent for cost in dossier.costs or ()} <= {*crew.roster, "orchestrator"}:
        raise WorkRefused("its dossier gives the cost of an agent that is not in the crew")
    finished = {delivery.task for delivery in dossier.deliveries if delivery.outcome.finished}
    known = {
        "run": run,
        "start": start,
        "story": wanted.story.reference_after(dossier.deliveries),
        "crew": crew.name,
        "statuses": None,  # only the forge may say what its CI did
        "missing": [
            task for task in {**crew.tasks, **dict.fromkeys(planned)} if task not in finished
        ],
        "deliveries": [
            delivery if delivery.commit in commits else structs.replace(delivery, commit=None)
            for delivery in dossier.deliveries
        ],
        "exceptions": [structs.replace(each, by="orchestrator") for each in dossier.exceptions],
    }
    return structs.replace(handed, dossier=structs.replace(dossier, **known))


def _fault(
    repository: Repository, commit: Commit, crew: Crew, policy: Policy, workflow: str
) -> str | None:
    text = repository.read_object(commit.sha).decode(errors="replace")
    headers, _, message = text.partition("\n\n")
    # People chose these ids. One such as GH-12 links an issue, and after these words closes none.
    names = {"Workflow": [workflow], "Agent": crew.roster, "Task": list(crew.tasks)}
    own = {f"{key}: {name}" for key, known in names.items() for name in known}
    if _ACTIVE.search("\n".join(line for line in message.split("\n") if line not in own)):
        return "has a message that the forge would act on"
    agents = commit.trailers.get("agent", [])
    if commit.is_merge:
        if commit.files or commit.conflicts or agents:
            return "is a merge that changes something"
    elif len(agents) != 1 or agents[0] not in crew.roster:
        return "names no agent of the crew"
    role = agents[0] if agents else "orchestrator"
    is_ours = (commit.author_name, commit.author_email) == (role, f"{role}@crewgate.invalid")
    if not is_ours or "\nparent " not in headers:
        return f"was not made by {role} on the pull request's head"
    for file in commit.files:
        # Once pushed, a workflow would run with the repository's secrets, whatever the verdict.
        if is_workflow_path(file.path) or policy.is_policy_file(file.path):
            return f"changes {one_line(file.path, 200)}, which no agent may touch"
    return None
