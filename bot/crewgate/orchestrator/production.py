"""One round of work: starts each task when it may, and takes in what comes back."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from queue import SimpleQueue

from crewgate.agents.assignment import Work
from crewgate.analysis.secrets import redact
from crewgate.orchestrator.journal import Journal, RunFolder
from crewgate.orchestrator.order import Order
from crewgate.orchestrator.progress import Progress
from crewgate.orchestrator.synthesis import Synthesis
from crewgate.orchestrator.workshop import Workshop
from crewgate.records.dossier import Conflict, Delivery, Outcome, PlannedTask, Position
from crewgate.repository.changes import diff
from crewgate.repository.git import Repository
from crewgate.text import printable


@dataclass
class Production:
    repository: Repository
    order: Order
    plan: list[PlannedTask]
    journal: Journal
    folder: RunFolder
    workshop: Workshop
    synthesis: Synthesis
    progress: Progress

    def finish_round(self, only: str | None = None) -> None:
        """Agents think in threads. Only this thread uses Git and the journal."""
        wanted = [task for task in self.plan if only in (None, task.task)]
        for task in self._pending(wanted):  # a missing model should stop us before any work
            self.workshop.model(self.order.model_for(task.task))
        results: SimpleQueue[tuple[PlannedTask, Work | Exception]] = SimpleQueue()
        starts: dict[str, str] = {}  # by busy agent: the commit that it works from
        fault: Exception | None = None
        done = self.journal.is_finished
        while starts or (self._pending(wanted) and not fault):
            if not fault and (ready := self._next_task(wanted, starts)):
                if failed := [name for name in ready.dependencies if not done(name)]:
                    self._skip(ready, failed[0])
                    continue
                starts[ready.agent] = start = self._start_of(ready)
                job = self.workshop.prepare(ready, self.journal, start, self._handed_by(ready))
                self.progress.started(ready, self.journal.round)
                # A daemon, so that Ctrl-C need not wait for a model.
                threading.Thread(target=_do, args=(ready, job, results), daemon=True).start()
                continue
            finished, work = results.get()
            start = starts.pop(finished.agent)
            if isinstance(work, Exception):
                fault = fault or work  # the others may still deliver
            else:
                self.take_in(self._commit(finished, work, start))
        if fault:
            raise fault

    def _start_of(self, task: PlannedTask) -> str:
        journal = self.journal
        is_independent = self.order.crew.process == "parallel" and not task.dependencies
        if is_independent and journal.round == journal.first_round:
            return journal.heads.get(task.agent, journal.base)
        return journal.synthesis

    def take_in(self, delivery: Delivery) -> None:
        """Merge a delivery, and count its task as done for this round."""
        journal = self.journal
        if delivery.commit and (paths := self.synthesis.merge(delivery.agent, delivery.commit)):
            journal.conflicts.append(self._merge_conflict(delivery, paths))
            note = f"its branch conflicts with the synthesis in {printable(', '.join(paths))}"
            delivery = delivery.model_copy(update={"outcome": Outcome.FAILED, "note": note})
        for question in delivery.questions:
            asked = Conflict(
                kind="question", positions=[Position(agent=delivery.agent, text=question)]
            )
            if asked not in journal.conflicts:
                journal.conflicts.append(asked)
        journal.deliveries.append(delivery)
        del journal.todo[delivery.task]
        self.folder.save(journal)
        self.synthesis.move_branches(keep_old=not journal.must_rebuild)
        self.progress.ended(delivery)

    def _pending(self, wanted: list[PlannedTask]) -> list[PlannedTask]:
        return [task for task in wanted if task.task in self.journal.todo]

    def _next_task(self, wanted: list[PlannedTask], busy: dict[str, str]) -> PlannedTask | None:
        slots = self.order.connection.jobs if self.order.crew.process == "parallel" else 1
        todo = self.journal.todo
        ready = (
            task
            for task in self._pending(wanted)
            if task.agent not in busy and not any(name in todo for name in task.dependencies)
        )
        return next(ready, None) if len(busy) < slots else None

    def _handed_by(self, task: PlannedTask) -> list[str]:
        position = self.plan.index(task)
        if task.dependencies or self.order.crew.process == "parallel" or not position:
            return task.dependencies
        return [self.plan[position - 1].task]

    def _skip(self, task: PlannedTask, failed: str) -> None:
        self.take_in(
            Delivery(
                task=task.task,
                agent=task.agent,
                round=self.journal.round,
                outcome=Outcome.SKIPPED,
                note=f"it depends on {failed}, which was not done",
            )
        )

    def _commit(self, task: PlannedTask, work: Work, start: str) -> Delivery:
        delivery = Delivery(
            task=task.task,
            agent=task.agent,
            round=self.journal.round,
            outcome=work.outcome,
            note=_safe(work.note) or None,
            model=self.order.model_for(task.task),
            assumptions=[_safe(text) for text in work.assumptions],
            questions=[_safe(text) for text in work.questions],
            prompt_tokens=work.prompt_tokens,
            reply_tokens=work.reply_tokens,
        )
        if work.outcome is not Outcome.DELIVERED:
            return delivery
        tree = self.workshop.worktree(task.agent).tree_with(work.files)
        files = [file.path for file in diff(self.repository, start, tree)]
        if not files:
            unchanged = {"outcome": Outcome.NOTHING_TO_DO, "note": "its files came back unchanged"}
            return delivery.model_copy(update=unchanged)
        commit = self.synthesis.commit(tree, start, [delivery])
        return delivery.model_copy(update={"commit": commit, "files": files})

    def _merge_conflict(self, delivery: Delivery, paths: list[str]) -> Conflict:
        rivals = [each for each in self.journal.deliveries if set(each.files) & set(paths)]
        positions = [
            Position(agent=each.agent, text=f"its version is commit {each.commit} ({each.task})")
            for each in [delivery, *rivals]
        ]
        return Conflict(kind="merge", positions=positions, paths=[printable(p) for p in paths])


def _do(
    task: PlannedTask,
    job: Callable[[], Work],
    results: SimpleQueue[tuple[PlannedTask, Work | Exception]],
) -> None:
    try:
        results.put((task, job()))
    except Exception as error:
        results.put((task, error))


def _safe(text: str) -> str:
    return printable(redact(text))
