"""Who may change what: PERIMETER, SHARED-FILE and SYNTHESIS."""

from collections.abc import Iterator
from functools import cache

from crewgate.contracts.policy import Perimeter
from crewgate.pmo.case import Case
from crewgate.pmo.findings import built_in
from crewgate.records.base import Status
from crewgate.records.change import FileChange, follow_links
from crewgate.records.verdict import Finding


def perimeter(case: Case) -> Iterator[Finding]:
    perimeter_of = cache(lambda agent: case.policy.perimeter(agent, case.workflow))
    for file in case.files:
        for agent in case.agents_of(file.path):
            allowed = perimeter_of(agent)
            if overstep := _overstep(case, file, allowed):
                yield built_in(
                    "PERIMETER",
                    Status.NON_CONFORME,
                    f"{agent} {overstep}",
                    f"undo the change to {file.path}, and keep to {allowed.describe()}",
                    path=file.path,
                    agent=agent,
                    about=agent,
                )


def _overstep(case: Case, file: FileChange, allowed: Perimeter) -> str | None:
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
    for file in case.files:
        agents = case.agents_of(file.path)
        if len(agents) > 1:
            keeper = case.agent_of(file.path)
            yield built_in(
                "SHARED-FILE",
                Status.NON_CONFORME,
                f"{' and '.join(agents)} each changed {file.path}",
                f"leave {file.path} to {keeper}, and drop the other commits that change it",
                path=file.path,
                agent=next(agent for agent in agents if agent != keeper),
            )


def synthesis(case: Case) -> Iterator[Finding]:
    if not any(map(case.authors_of, case.change.commits)):
        return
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
                if not agent:
                    status, action = Status.RESERVE, f"review how {merge} settled {path}"
            yield built_in("SYNTHESIS", status, message, action, path=path, agent=agent)
