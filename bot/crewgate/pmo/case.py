"""All that the judge is told, and the facts that follow from it directly."""

import datetime
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from crewgate.analysis.project import Known, ProjectFacts
from crewgate.base.lazy import Cache, no_cache
from crewgate.contracts.policy import Module, Policy, Rule
from crewgate.pmo.authorship import agents_of_commit
from crewgate.records.base import Gate
from crewgate.records.change import Change, Commit, FileChange
from crewgate.records.decision import Decision
from crewgate.records.dossier import Dossier
from crewgate.records.verdict import Finding

# Like `map`, but free to work elsewhere meanwhile, or to decline with None.
Spread = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any] | None]


@dataclass(frozen=True)
class Case:
    workflow: str
    policy: Policy
    change: Change
    date: datetime.date
    gate: Gate = Gate.CONFORMITY_CHECK
    dossier: Dossier = field(default_factory=Dossier)
    claimed_by: str | None = None  # the agent that the whole change belongs to
    ledger_copies: frozenset[str] = frozenset()  # changed paths that equal the ledger's own files
    base_ref: str | None = None
    head_ref: str | None = None
    pull_request: int | None = None
    decisions: Sequence[Decision] = ()  # the workflow's, oldest first
    unsigned: Collection[str] = ()  # the `escalation` of each approval that lacks its signature
    # The last verdict's findings with a request to waive them that no human has refused.
    open_exceptions: Sequence[Finding] = ()
    # What the rules that read no evidence found, if they have run on this case already.
    static_findings: Sequence[Finding] | None = None
    spread: Spread | None = None  # makes a large change quicker, and its verdict no different
    cache: Cache = no_cache  # of facts about files. Never for a verdict that is recorded
    known: Known = field(default_factory=dict, compare=False, repr=False)  # in this process

    @cached_property
    def before(self) -> ProjectFacts:
        return ProjectFacts(self.change.before, self.cache, self.known)

    @cached_property
    def after(self) -> ProjectFacts:
        return ProjectFacts(self.change.after, self.cache, self.known)

    @property
    def is_whole_tree(self) -> bool:
        return self.change.merge_base is None

    @cached_property
    def files(self) -> list[FileChange]:
        kept = (file for file in self.change.files if file.path not in self.ledger_copies)
        return sorted(kept, key=lambda file: file.path)

    @cached_property
    def landing_paths(self) -> list[str]:
        """The changed paths, also under the names that the base has since moved them to."""
        merged = (path for path in self.change.merged_paths or () if path not in self.ledger_copies)
        return sorted({*merged, *(file.path for file in self.files)})

    @cached_property
    def touched(self) -> list[tuple[Module, list[str]]]:
        """The modules that change, each with its changed paths."""
        paths: dict[str, list[str]] = {module.name: [] for module in self.policy.modules}
        for file in self.files:
            for module in self.policy.modules_at(file.path):
                paths[module.name].append(file.path)
        return [(each, paths[each.name]) for each in self.policy.modules if paths[each.name]]

    def rules_in_play(self) -> list[tuple[Module, Rule, list[str]]]:
        """The contracts' rules, each with the changed paths that it binds."""
        return self._rules_in_play

    @cached_property
    def _rules_in_play(self) -> list[tuple[Module, Rule, list[str]]]:
        def bound(rule: Rule, paths: list[str]) -> list[str]:
            theirs = filter(self.agents_of, paths) if rule.for_agents else paths
            return list(filter(rule.binds, theirs))

        found = (
            (module, rule, bound(rule, paths))
            for module, paths in self.touched
            for rule in module.rules
        )
        return [row for row in found if row[2]]

    def agents_of(self, path: str) -> list[str]:
        """The agents that a changed path belongs to. With none, it is people's."""
        return [self.claimed_by] if self.claimed_by else self._agents_by_path.get(path, [])

    def agent_of(self, *paths: str) -> str | None:
        """The one agent to answer for these paths: an owner first."""
        pairs = [(agent, path) for path in paths for agent in self.agents_of(path)]
        owners = (agent for agent, path in pairs if agent == self.policy.owner_of(path))
        return next(owners, pairs[0][0] if pairs else None)

    def authors_of(self, commit: Commit) -> list[str]:
        """The agents behind a commit. A squashed one may name several."""
        if self.claimed_by:
            return [self.claimed_by]
        return agents_of_commit(self.policy.settings, commit)

    @cached_property
    def _agents_by_path(self) -> dict[str, list[str]]:
        agents: dict[str, set[str]] = {}
        for commit in self.change.commits:
            authors = self.authors_of(commit)
            for file in commit.files if authors else ():
                owner = self.policy.owner_of(file.path) if len(authors) > 1 else None
                agents.setdefault(file.path, set()).add(owner if owner in authors else authors[0])
        return {path: sorted(names) for path, names in agents.items()}
