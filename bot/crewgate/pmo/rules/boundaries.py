"""Who may change what: PERIMETER, SHARED-FILE and SYNTHESIS."""

from collections.abc import Callable, Iterator
from functools import cache

from crewgate.analysis.coding_agents import known_agents
from crewgate.contracts.globs import Globs
from crewgate.contracts.policy import Perimeter, is_workflow_path
from crewgate.pmo.case import Case
from crewgate.pmo.findings import built_in
from crewgate.records.base import Status
from crewgate.records.change import FileChange, follow_links
from crewgate.records.verdict import Finding

_EVERYWHERE = Globs(["**"])


class _OutsidePerimeter(Perimeter):
    """Unlike a crew's, it may hold workflows. POLICY then asks a human about them."""

    def __contains__(self, path: str) -> bool:
        if is_workflow_path(path) and not self.policy.is_policy_file(path):
            story = self.policy.story_paths
            return (story is None or path in story) and any(path in area for area in self.areas)
        return super().__contains__(path)


def perimeters(case: Case) -> Callable[[str], Perimeter]:
    """Where each agent may write in this case."""
    outside, declared = outside_agents(case), case.policy.settings.agents
    policy = case.policy.narrowed(case.dossier.story.paths if case.dossier.story else None)

    @cache
    def perimeter_of(agent: str) -> Perimeter:
        own = policy.perimeter(agent, case.workflow)
        if agent in outside:
            areas = own.areas if agent in declared else (_EVERYWHERE,)
            return _OutsidePerimeter(own.policy, areas, own.reports)
        return own

    return perimeter_of


def outside_agents(case: Case) -> set[str]:
    """The known and the declared ones."""
    return _coding_agents(case).union(case.policy.settings.agents)


def _coding_agents(case: Case) -> set[str]:
    """The known ones, less any whose name an agent of a crew bears."""
    crew = {name for commit in case.change.commits for name in commit.trailers.get("agent", ())}
    return {name for name in known_agents() if name not in crew and not case.policy.owned_by(name)}


def perimeter(case: Case) -> Iterator[Finding]:
    perimeter_of = perimeters(case)
    for file in case.files:
        for agent in case.agents_of(file.path):
            allowed = perimeter_of(agent)
            if breach := _breach(case, file, allowed):
                way_out = f"keep to {allowed.describe()}"
                if case.policy.is_policy_file(file.path):
                    way_out = "leave that change to a person"
                yield built_in(
                    "PERIMETER",
                    Status.NON_CONFORME,
                    f"{agent} {breach}",
                    f"undo the change to {file.path}, and {way_out}",
                    path=file.path,
                    agent=agent,
                    about=agent,
                )


def _breach(case: Case, file: FileChange, allowed: Perimeter) -> str | None:
    if file.path not in allowed:
        verb = "added" if not file.old else "changed" if file.new else "deleted"
        return f"{verb} {file.path}, which is outside its perimeter"
    if file.new and file.new.is_submodule and not (file.old and file.old.is_submodule):
        return f"added a submodule at {file.path}"
    if file.new and file.new.is_symlink and not _stays_inside(case, file.path, allowed):
        return f"made {file.path} a link that points out of its perimeter"
    return None


def _stays_inside(case: Case, link: str, allowed: Perimeter) -> bool:
    tree = case.change.after
    target = follow_links(tree, link)
    if not target or ".git" in target.lower().split("/"):
        return False
    entry = tree.entry(target)
    reached = tree.files(target) if entry and entry.is_folder else [target]
    return all(path in allowed for path in reached)


def shared_file(case: Case) -> Iterator[Finding]:
    # Coding agents take turns on a branch, as people do: one writes, and another's review amends.
    coding_agents = _coding_agents(case)
    for file in case.files:
        agents = [agent for agent in case.agents_of(file.path) if agent not in coding_agents]
        if len(agents) > 1:
            owner = case.policy.owner_of(file.path)
            keeper = owner if owner in agents else agents[0]
            yield built_in(
                "SHARED-FILE",
                Status.NON_CONFORME,
                f"{' and '.join(agents)} each changed {file.path}",
                f"leave {file.path} to {keeper}, and drop the other commits that change it",
                path=file.path,
                agent=next(agent for agent in agents if agent != keeper),
            )


def synthesis(case: Case) -> Iterator[Finding]:
    agents = {agent for commit in case.change.commits for agent in case.authors_of(commit)}
    if not agents:
        return
    # Bringing a branch up to date is part of a coding agent's job, and its result is judged.
    is_routine = agents <= _coding_agents(case)
    for commit in case.change.commits:
        if not commit.is_merge:
            continue
        agent = next(iter(case.authors_of(commit)), None)
        merge = f"the merge {commit.sha[:10]}"
        # A conflict over a deleted or binary file can be settled with no difference to show.
        changed = {file.path for file in commit.files} | commit.conflicts
        for path in sorted(changed - case.ledger_copies):
            status = Status.NON_CONFORME
            message = f"{merge} changes {path}, where Git found no conflict"
            action = f"redo {merge} untouched, and change {path} in a commit of its own"
            if path in commit.conflicts:
                message = f"{merge} settles a conflict in {path}"
                action = f"leave the conflict in {path} to a person"
                if is_routine or not agent:
                    status, action = Status.RESERVE, f"review how {merge} settled {path}"
            elif is_routine:
                status, action = Status.RESERVE, f"review what {merge} changes in {path}"
            yield built_in("SYNTHESIS", status, message, action, path=path, agent=agent)
