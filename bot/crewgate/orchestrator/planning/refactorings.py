"""Carries out a plan's moves and renames by program, as a commit of each owner."""

from collections.abc import Iterator, Mapping

from msgspec import structs

from crewgate.base.text import printable
from crewgate.orchestrator.team.context import Run
from crewgate.orchestrator.team.renames import CommitTexts
from crewgate.records.dossier import BY_PROGRAM, Delivery, Outcome, PlannedTask
from crewgate.records.plan import StoryPlan
from crewgate.refactoring import CannotRefactor, Changes, move_file, rename


def refactoring_tasks(run: Run, plan: StoryPlan) -> list[PlannedTask]:
    """One for each agent whose files they change."""
    paths = changes_of(run, plan)
    steps = [f"rename {rename.old} to {rename.new}" for rename in plan.renames]
    steps += [f"move {move.old} to {move.new}" for move in plan.moves]
    return [
        PlannedTask(
            task=f"{agent}-refactoring",
            agent=agent,
            description=f"In your files, {'; '.join(steps)}",
            assigned_by=BY_PROGRAM,
        )
        for agent in run.crew.agents
        if any(map(run.perimeter(agent).__contains__, paths))
    ]


def refactored(run: Run, task: PlannedTask) -> Delivery | None:
    """The delivery of such a task. None for any other."""
    journal, plan = run.journal, run.journal.story_plan
    if task.assigned_by != BY_PROGRAM or plan is None:
        return None
    base, perimeter = run.tree(journal.base), run.perimeter(task.agent)
    origins = {move.new: move.old for move in plan.moves}
    write = run.repository.write_text
    entries = {
        path: None if text is None else write(text, base.entry(origins.get(path, path)))
        for path, text in changes_of(run, plan).items()
        if path in perimeter
    }
    done = task.ended(journal.round, Outcome.DELIVERED, "done by program")
    done = structs.replace(done, files=sorted(map(printable, entries)))
    tree = run.repository.write_tree(journal.base, entries)
    return structs.replace(done, commit=run.synthesis.commit(tree, journal.base, [done]))


def changes_of(run: Run, plan: StoryPlan) -> Changes:
    """From the base. Renames come first, as they name the old paths. Raises CannotRefactor."""
    if not (plan.renames or plan.moves):
        return {}
    base = run.seal.visible(run.journal.base)
    texts = _Edited(CommitTexts(run.repository, base))
    for each in plan.renames:
        texts.changes |= rename(texts, each.path, each.old, each.new)
    for move in plan.moves:
        texts.changes |= move_file(texts, move.old, move.new)
    tree = run.tree(base)
    for path in texts.changes:
        if (entry := tree.entry(path)) and tree.read(entry) != texts.original[path].encode():
            raise CannotRefactor(f"{path} is not UTF-8 text, so it cannot be rewritten")
    return texts.changes


class _Edited(Mapping[str, str]):
    def __init__(self, original: Mapping[str, str]) -> None:
        self.original = original
        self.changes: Changes = {}

    def __getitem__(self, path: str) -> str:
        text = self.changes[path] if path in self.changes else self.original[path]
        if text is None:
            raise KeyError(path)
        return text

    def __iter__(self) -> Iterator[str]:
        paths = dict.fromkeys([*self.original, *self.changes])
        return (path for path in paths if self.changes.get(path, "") is not None)

    def __len__(self) -> int:
        return sum(1 for _ in self)
