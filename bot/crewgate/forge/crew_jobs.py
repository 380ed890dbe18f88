"""Runs the orchestrator on a runner: one task of the matrix, or the crew to its end."""

from dataclasses import dataclass, replace

from crewgate.contracts.loader import load_policy
from crewgate.crews import find_crew
from crewgate.errors import CrewgateError
from crewgate.forge import runner
from crewgate.forge.handover import CREW, CrewWork, Round, TaskWork, hand_over, take_over
from crewgate.forge.ticket import CrewOrder
from crewgate.orchestrator import Order, Progress
from crewgate.orchestrator.order import Connection, place_order
from crewgate.orchestrator.run import open_run
from crewgate.records.base import Record
from crewgate.records.names import agent_branch
from crewgate.repository import branches
from crewgate.repository.git import Repository
from crewgate.repository.ledger import DEFAULT_BRANCH, Ledger
from crewgate.repository.snapshots import CommitSnapshot


@dataclass(frozen=True)
class CrewJob:
    repository: Repository
    crew: CrewOrder
    start: str
    model: str | None
    connection: Connection
    progress: Progress

    def do_task(self, task: str) -> None:
        with open_run(self.repository, self._order(), self.progress) as run:
            delivery = run.produce_alone(task)
        work = TaskWork(delivery=delivery, costs=run.desk.workshop.meter.costs)
        self._hand_over(f"task-{task}", work, [delivery.commit] if delivery.commit else [])

    def finish(self) -> None:
        """A task whose job left nothing is done here."""
        try:
            work = self._finish()
        except CrewgateError as error:
            self._hand_over(CREW, CrewWork(problem=str(error)), [])
            raise
        self._hand_over(CREW, work, [work.rounds[-1].head, *work.agents.values()])

    def _finish(self) -> CrewWork:
        order, incoming = self._order(), runner.scratch("incoming")
        with open_run(self.repository, order, self.progress) as run:
            for task in self.crew.tasks:
                if work := take_over(self.repository, incoming, f"task-{task}", TaskWork):
                    run.take_in(work.delivery, work.costs)
            result = run.finish()
        ledger = Ledger(self.repository, f"refs/heads/{result.ledger}")
        verdicts = map(ledger.read, ledger.verdict_paths(order.workflow))
        prefix = agent_branch(order.workflow, "")
        tips = branches.list_branches(self.repository, prefix)
        return CrewWork(
            rounds=[
                Round(head=each.subject.head, gate=each.gate, dossier=each.dossier)
                for each in verdicts
                if each.dossier.run == result.verdict.dossier.run
            ],
            agents={branch.removeprefix(prefix): tip for branch, tip in tips.items()},
        )

    def _order(self) -> Order:
        wanted, base = self.crew, CommitSnapshot(self.repository, self.crew.base)
        # The run's own ledger starts as the forge's, so that humans' decisions count in it.
        names = {load_policy(base).settings.verdicts_branch, DEFAULT_BRANCH}
        for name in names if wanted.ledger else ():
            self.repository.run("update-ref", f"refs/heads/{name}", wanted.ledger or "")
        crew = find_crew(base, wanted.crew, runner.say)
        order = place_order(
            wanted.story, crew, {}, runner.say, model=self.model, connection=self.connection
        )
        return replace(order, start=self.start, base=wanted.base, advice=tuple(wanted.advice))

    def _hand_over(self, name: str, note: Record, heads: list[str]) -> None:
        hand_over(self.repository, runner.scratch("outgoing"), name, note, heads, self.start)
