"""The consensual process: peers vote on the owner's code, or on each other's reports."""

from collections import Counter

from msgspec import structs

from crewgate.agents.reply.actions import Refused
from crewgate.agents.task.asking import NoAnswer
from crewgate.base.text import digest
from crewgate.orchestrator.planning.plan import reassigned
from crewgate.orchestrator.processes.approval import MOST_ROUNDS, dispute, until_approved
from crewgate.orchestrator.state.commit_messages import safe
from crewgate.orchestrator.tasks.attempts import TaskRun
from crewgate.orchestrator.team.context import Run
from crewgate.orchestrator.team.questions import Ranking, ask
from crewgate.records.dossier import Delivery, Exchange, PlannedTask
from crewgate.repository.snapshots import CommitSnapshot


def by_consensus(task_run: TaskRun, task: PlannedTask) -> Delivery:
    run = task_run.run
    peers = [agent for agent in run.crew.agents if agent != task.agent]
    # In rework, an elected report stays with its author.
    if not task.advisory or run.journal.files_of(task.task):
        return until_approved(task_run, task, peers)
    voters = [task.agent, *peers]
    drafts = {
        agent: task_run.attempt(reassigned(task, agent, run.config, run.policy)) for agent in voters
    }
    answers = {agent: _text(run, draft) for agent, draft in drafts.items() if draft.commit}
    for agent, draft in drafts.items():
        said = answers.get(agent, f"No answer: {draft.note}")
        task_run.exchanges.append(Exchange(kind="answer", agent=agent, text=said))
    if not answers or not peers:
        return drafts[task.agent]
    leader, has_majority = _elect(task_run, task, answers, voters)
    run.progress.say(f"{task.task}: {f'{leader} wins' if has_majority else 'nobody wins'} the vote")
    if not has_majority:
        task_run.dispute = dispute(task, {leader: answers[leader], **answers})
    questions = dict.fromkeys(text for draft in drafts.values() for text in draft.questions)
    return structs.replace(drafts[leader], questions=list(questions))


def _elect(
    task_run: TaskRun, task: PlannedTask, answers: dict[str, str], voters: list[str]
) -> tuple[str, bool]:
    """Elects an answer. After each vote with no majority, the lowest ranked drops out."""
    # Number the answers by the digest of their text, which hides who wrote each.
    running = sorted(answers, key=lambda agent: digest(answers[agent]))
    numbers = {agent: number for number, agent in enumerate(running, 1)}
    reasons: list[str] = []
    for _ in range(MOST_ROUNDS):
        firsts: Counter[str] = Counter()
        points: Counter[str] = Counter()
        heard, reasons = reasons, []
        for voter in voters:
            offered = {numbers[agent]: agent for agent in running if agent != voter}
            shown = {number: answers[agent] for number, agent in offered.items()}
            try:
                ballot = _ballot(task_run.run, voter, task, shown, heard)
            except NoAnswer as fault:
                text = f"No vote: {fault}"
            else:
                ranked = [offered[number] for number in dict.fromkeys(ballot.ranking)]
                firsts[ranked[0]] += 1
                points.update({agent: len(offered) - place for place, agent in enumerate(ranked)})
                reasons.append(ballot.reason)
                text = f"{' > '.join(ranked)}: {ballot.reason}"
            task_run.exchanges.append(Exchange(kind="ballot", agent=voter, text=safe(text)))
        running.sort(key=lambda agent: (-firsts[agent], -points[agent]))
        if firsts[running[0]] * 2 > len(voters):
            return running[0], True
        scores = [(firsts[agent], points[agent]) for agent in running]
        leader = running[0]
        if len(running) > 2 and scores[-1] < scores[-2]:
            running.pop()
        running.sort(key=numbers.__getitem__)
    return leader, False


def _ballot(
    run: Run, voter: str, task: PlannedTask, answers: dict[int, str], reasons: list[str]
) -> Ranking:
    """Raises NoAnswer."""
    if not answers:
        raise NoAnswer("its own is the only one")

    def check(form: Ranking) -> None:
        if not form.ranking or not answers.keys() >= set(form.ranking):
            raise Refused(f"rank the answers {list(answers)}, and no others")

    size = {"minItems": len(answers), "maxItems": len(answers)}
    choices = {"ranking": {"type": "array", "items": {"enum": list(answers)}, **size}}
    return ask(run, voter, Ranking, choices, check, task=task, answers=answers, reasons=reasons)


def _text(run: Run, draft: Delivery) -> str:
    tree = CommitSnapshot(run.repository, draft.commit or "")
    entries = filter(None, map(tree.entry, draft.files))
    return safe("\n".join(tree.read(entry).decode(errors="replace") for entry in entries).strip())
