"""The crew job: one task of the matrix, or the whole run. It has no token."""

from dataclasses import dataclass, replace

from crewgate.base.errors import CrewgateError
from crewgate.contracts.loader import load_policy
from crewgate.crews import find_crew
from crewgate.forge.actions import runner
from crewgate.forge.actions.job import job_repository
from crewgate.forge.actions.ticket import (
    CREW,
    CrewRequest,
    CrewWork,
    Round,
    Ticket,
    read_artifact,
    write_artifact,
)
from crewgate.llm.model import Connection
from crewgate.orchestrator.run import run_story, run_task
from crewgate.orchestrator.state.config import Progress, RunConfig, configure_run
from crewgate.records.base import Record
from crewgate.records.dossier import TaskResult
from crewgate.records.names import agent_branch
from crewgate.repository import branches
from crewgate.repository.git import Repository
from crewgate.repository.ledger import DEFAULT_BRANCH, Ledger
from crewgate.repository.snapshots import CommitSnapshot


def run(
    ticket: Ticket, task: str | None, model: str | None, connection: Connection, progress: Progress
) -> None:
    runner.require_no_token()
    if ticket.crew is None or task not in (None, *ticket.crew.tasks):
        raise CrewgateError("this ticket asks for no crew, or not for this task")
    with job_repository() as repository:
        job = _CrewJob(repository, ticket.crew, ticket.head, model, connection, progress)
        if task:
            job.do_task(task)
        else:
            job.finish()


@dataclass(frozen=True)
class _CrewJob:
    repository: Repository
    crew: CrewRequest
    start: str
    model: str | None
    connection: Connection
    progress: Progress

    def do_task(self, task: str) -> None:
        done = run_task(self.repository, self._config(), self.progress, task)
        self._write_artifact(f"task-{task}", done, [*filter(None, [done.delivery.commit])])

    def finish(self) -> None:
        """A task whose job left nothing is done here."""
        try:
            work = self._finish()
        except CrewgateError as error:
            self._write_artifact(CREW, CrewWork(problem=str(error)), [])
            raise
        self._write_artifact(CREW, work, [work.rounds[-1].head, *work.agents.values()])

    def _finish(self) -> CrewWork:
        config, incoming = self._config(), runner.scratch("incoming")
        names = (f"task-{task}" for task in self.crew.tasks)
        done = [read_artifact(self.repository, incoming, name, TaskResult) for name in names]
        done += [TaskResult(delivery=delivery) for delivery in self.crew.kept]
        result = run_story(self.repository, config, self.progress, filter(None, done))
        ledger = Ledger(self.repository, f"refs/heads/{result.ledger}")
        verdicts = map(ledger.read, ledger.verdict_paths(config.workflow))
        prefix = agent_branch(config.workflow, "")
        tips = branches.list_branches(self.repository, prefix)
        return CrewWork(
            rounds=[
                Round(head=verdict.subject.head, gate=verdict.gate, dossier=verdict.dossier)
                for verdict in verdicts
                if verdict.dossier.run == result.verdict.dossier.run
            ],
            agents={branch.removeprefix(prefix): tip for branch, tip in tips.items()},
        )

    def _config(self) -> RunConfig:
        wanted, base = self.crew, CommitSnapshot(self.repository, self.crew.base)
        # The run's own ledger starts as the forge's, so that humans' decisions count in it.
        names = {load_policy(base).settings.verdicts_branch, DEFAULT_BRANCH}
        for name in names if wanted.ledger else ():
            self.repository.run("update-ref", f"refs/heads/{name}", wanted.ledger or "")
        crew = find_crew(base, wanted.crew, runner.say)
        config = configure_run(
            wanted.story, crew, {}, runner.say, model=self.model, connection=self.connection
        )
        feedback: dict[str, list[str]] = {}
        for remark in wanted.remarks:
            feedback.setdefault(remark.task or "", []).append(remark.text)
        advice = tuple(wanted.advice)
        config = replace(config, advice=advice, feedback=feedback, story_plan=wanted.story_plan)
        return replace(config, start=self.start, base=wanted.base)

    def _write_artifact(self, name: str, note: Record, heads: list[str]) -> None:
        write_artifact(self.repository, runner.scratch("outgoing"), name, note, heads, self.start)
