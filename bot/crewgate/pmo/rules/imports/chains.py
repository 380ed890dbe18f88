"""`indirect: true`: a forbidden module that is reached by way of other files."""

from collections import deque
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from crewgate import analysis
from crewgate.analysis import Import, Unreadable
from crewgate.base.lazy import Cache
from crewgate.base.text import digest, one_line
from crewgate.contracts.policy import Module, Rule
from crewgate.pmo.case import Case
from crewgate.pmo.edits import source_at
from crewgate.pmo.findings import of_contract
from crewgate.pmo.rules.imports.bans import Bans
from crewgate.pmo.rules.imports.locator import FOLLOWED, Locator
from crewgate.records.base import Status
from crewgate.records.verdict import Finding


class _Link(NamedTuple):
    path: str
    line: int
    target: str  # a file, or at the end of a chain the forbidden name


_Chain = tuple[_Link, ...]


class _File(NamedTuple):
    language: str | None
    imports: list[Import]
    problem: str | None = None


class _Graph:
    """Of one tree. It keeps each file's imports, and never its syntax tree."""

    def __init__(self, locator: Locator, facts: Cache) -> None:
        self.locator = locator
        self._facts = facts
        self.file = cache(self._read)

    def _read(self, path: str) -> _File:
        source = source_at(self.locator.tree, path, self._facts)
        if source is None or not (source.language or analysis.is_code(path)):
            return _File(None, [])
        if source.language not in FOLLOWED:
            return _File(None, [], "chains of imports are not followed in its language")
        try:
            found = [each for each in analysis.imports(source) if not each.type_only]
        except Unreadable as error:
            return _File(None, [], error.reason)
        return _File(source.language, found)


class _Search:
    """For one rule, in one tree."""

    def __init__(self, graph: _Graph, module: Module, rule: Rule) -> None:
        self._graph = graph
        self._module = module
        self._rule = rule
        self._bans = Bans(graph.locator, rule.check.imports if rule.check else [])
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
        file, onward, forbidden = self._graph.file(path), [], []
        if file.problem:
            self.problems[path] = file.problem
        for imported in file.imports:
            if name := self._bans.name_of(path, file.language, imported):
                forbidden.append(_Link(path, imported.line, name))
            else:
                targets = self._graph.locator.files(path, file.language, imported)
                onward += [_Link(path, imported.line, it) for it in targets if self.is_step(it)]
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


def indirect_imports(case: Case, before: Locator, after: Locator) -> Iterator[Finding]:
    graphs = _Graph(before, case.cache), _Graph(after, case.cache)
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
    starts = [path for path in starts if path not in rule.excepted]
    chains = [chain for start in starts for chain in new.chains(start)]
    # What a deleted file reached may have moved with its code.
    gone = [file.path for file in case.files if not file.new and file.path in module.paths]
    moved = {(it[0].target, it[-1].target) for path in gone if chains for it in old.chains(path)}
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
    for path in _unread_on_the_way(new, starts):
        yield of_contract(
            module,
            rule,
            f"this rule is unchecked beyond {path}: {new.problems[path]}",
            f'read what {path} imports against "{rule.text}"',
            status=Status(case.policy.settings.unchecked),
            about=f"unchecked: {path}",
        )


def _reaches_more(path: str, old: _Search, new: _Search) -> bool:
    was, now = ({it.target for links in side.links(path) for it in links} for side in (old, new))
    return not now <= was and bool(new.reached(path).keys() - old.reached(path).keys())


def _is_new(link: _Link, old: _Search) -> bool:
    return all(it.target != link.target for links in old.links(link.path) for it in links)


def _unread_on_the_way(search: _Search, starts: list[str]) -> list[str]:
    seen, waiting = set(starts), list(starts) if search.problems else []
    while waiting:
        targets = {link.target for link in search.links(waiting.pop())[0]} - seen
        seen |= targets
        waiting += targets
    # In the module's other files, the direct check says what it could not read.
    direct = (path for path in starts if analysis.language_of(path) in (None, *FOLLOWED))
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
