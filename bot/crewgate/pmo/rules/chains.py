"""`indirect: true`: a forbidden module that is reached by way of other files."""

from collections import deque
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from crewgate.analysis import (
    Import,
    ProjectFacts,
    Unchecked,
    Unreadable,
    is_code,
    language_of,
)
from crewgate.analysis.code.modules import Modules
from crewgate.analysis.files.languages import pack_of
from crewgate.base.text import digest, one_line
from crewgate.contracts.policy import Module, Rule
from crewgate.pmo.case import Case
from crewgate.pmo.findings import of_contract
from crewgate.pmo.rules.bans import Bans
from crewgate.records.base import Status
from crewgate.records.verdict import Finding


class _Link(NamedTuple):
    path: str
    line: int
    target: str  # a file, or at the end of a chain the forbidden name


_Chain = tuple[_Link, ...]


class _Graph:
    """Of one tree."""

    def __init__(self, project: ProjectFacts) -> None:
        self.project = project
        self.imports = cache(self._read)
        self.problems: dict[str, str] = {}

    def _read(self, path: str) -> list[tuple[Modules, Import]]:
        file = self.project.file(path)
        if file is None or not (file.language or is_code(path)):
            return []
        modules = self.project.modules(file.pack)
        try:
            if not (file.language and modules.finds_files):
                raise Unchecked("chains of imports are not followed in its language")
            return [(modules, each) for each in file.imports if not each.type_only]
        except Unreadable as error:
            self.problems[path] = error.reason
            return []


class _Search:
    """For one rule, in one tree."""

    def __init__(self, graph: _Graph, module: Module, rule: Rule) -> None:
        self._graph = graph
        self._module = module
        self._rule = rule
        self._bans = Bans(graph.project, rule.check.imports if rule.check else [])
        self.links = cache(self._links)
        self.reached = cache(self._reached)
        self.problems: dict[str, str] = {}

    def is_step(self, path: str) -> bool:
        """The module's own files answer for themselves, and an excepted one may import freely."""
        return path not in self._module.paths and path not in self._rule.excepted

    def chains(self, start: str) -> Iterator[_Chain]:
        for link in self.links(start)[0]:
            yield from ((link, *rest) for rest in self.reached(link.target).values())

    def _links(self, path: str) -> tuple[list[_Link], list[_Link]]:
        """To the next files, and to forbidden modules."""
        imports, onward, forbidden = self._graph.imports(path), [], []
        if problem := self._graph.problems.get(path):
            self.problems[path] = problem
        for modules, imported in imports:
            if name := self._bans.name_of(path, modules, imported):
                forbidden.append(_Link(path, imported.line, name))
            else:
                targets = modules.files(path, imported)
                onward += [
                    _Link(path, imported.line, target) for target in targets if self.is_step(target)
                ]
        return onward, forbidden

    def _reached(self, start: str) -> dict[str, _Chain]:
        """The shortest chain to each forbidden name."""
        found: dict[str, _Chain] = {}
        seen, waiting = {start}, deque[tuple[str, _Chain]]([(start, ())])
        while waiting:
            path, chain = waiting.popleft()
            onward, forbidden = self.links(path)
            for link in forbidden:
                found.setdefault(link.target, (*chain, link))
            for link in onward:
                if link.target not in seen:
                    seen.add(link.target)
                    waiting.append((link.target, (*chain, link)))
        return found


def indirect_imports(case: Case) -> Iterator[Finding]:
    graphs = _Graph(case.before), _Graph(case.after)
    for module in case.policy.modules:
        for rule in module.rules:
            if rule.check and rule.check.indirect:
                old, new = (_Search(graph, module, rule) for graph in graphs)
                yield from _brought_in(case, module, rule, old, new)


def _brought_in(
    case: Case, module: Module, rule: Rule, old: _Search, new: _Search
) -> Iterator[Finding]:
    changed = {file.path for file in case.files}
    starts = [path for path in sorted(changed) if path in module.paths]
    # A file outside the module can complete a chain that starts in an unchanged one.
    outside = filter(new.is_step, sorted(changed))
    if case.is_whole_tree or any(_reaches_more(path, old, new) for path in outside):
        starts = module.paths.files_in(case.change.after)
    is_due = not rule.for_agents or any(map(case.agents_of, changed))
    starts = [path for path in starts if is_due and rule.binds(path)]
    chains = [chain for start in starts for chain in new.chains(start)]
    # What a deleted file reached may have moved with its code.
    gone = [file.path for file in case.files if not file.new and file.path in module.paths]
    moved = {
        (old_chain[0].target, old_chain[-1].target)
        for path in gone
        if chains
        for old_chain in old.chains(path)
    }
    reported = set()
    for chain in chains:
        start, name = chain[0].path, chain[-1].target
        had_it = any(earlier[-1].target == name for earlier in old.chains(start))
        if had_it or (chain[0].target, name) in moved:
            continue
        edited = [link for link in chain if link.path in changed] or [chain[0]]
        cause = next((link for link in edited if _is_new(link, old)), edited[-1])
        if (cause.path, cause.line) not in reported:
            reported.add((cause.path, cause.line))
            yield _finding(case, module, rule, chain, cause)
    for path in _unread_on_the_way(case.after, new, starts):
        yield of_contract(
            module,
            rule,
            f"this rule is unchecked beyond {path}: {new.problems[path]}",
            f'read what {path} imports against "{rule.text}"',
            status=Status(case.policy.settings.unchecked),
            about=f"unchecked: {path}",
        )


def _reaches_more(path: str, old: _Search, new: _Search) -> bool:
    was, now = (
        {known.target for links in side.links(path) for known in links} for side in (old, new)
    )
    return not now <= was and bool(new.reached(path).keys() - old.reached(path).keys())


def _is_new(link: _Link, old: _Search) -> bool:
    return all(known.target != link.target for links in old.links(link.path) for known in links)


def _unread_on_the_way(project: ProjectFacts, search: _Search, starts: list[str]) -> list[str]:
    seen, waiting = set(starts), list(starts) if search.problems else []
    while waiting:
        targets = {link.target for link in search.links(waiting.pop())[0]} - seen
        seen |= targets
        waiting += targets
    # In the module's other files, the direct check says what it could not read.
    direct = (
        path
        for path in starts
        if not language_of(path) or project.modules(pack_of(path)).finds_files
    )
    return sorted(seen.intersection(search.problems).difference(direct))


def _finding(case: Case, module: Module, rule: Rule, chain: _Chain, cause: _Link) -> Finding:
    name = one_line(chain[-1].target, 120)
    shown = " -> ".join([*(f"{link.path}:{link.line}" for link in chain), name])
    return of_contract(
        module,
        rule,
        f"the change brings in an indirect import of {name}: {shown}",
        f"break the chain {shown}",
        path=cause.path,
        line=cause.line,
        agent=case.agent_of(cause.path),
        about=digest(cause.target, name)[:12],
    )
