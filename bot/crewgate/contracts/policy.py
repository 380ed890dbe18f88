"""The policy in force: modules, their rules, and who may write where."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from msgspec import Struct, field, structs

from crewgate.analysis.files.languages import pack_of
from crewgate.analysis.files.roles import is_test_code
from crewgate.base.errors import ConfigError
from crewgate.base.text import digest
from crewgate.contracts.glob_index import GlobIndex
from crewgate.contracts.globs import Globs
from crewgate.contracts.models import Check, Example, Settings
from crewgate.records.base import Status
from crewgate.records.names import reports_folder
from crewgate.records.pinned import PinnedPolicy

LAYER = "layer:"  # starts the name of a module that `layers` stands for
PUBLIC = "public"  # in `interfaces`: every export of the module
REPORT_SUFFIXES = (".md", ".txt", ".json", ".yaml")
_CODEOWNERS_FOLDERS = ("", ".github", ".gitea", ".gitlab", "docs")
_WORKFLOW_FOLDERS = (".github/workflows/", ".gitea/workflows/", ".forgejo/workflows/")
_OWN_WORKFLOWS = tuple(f"{folder}crewgate" for folder in _WORKFLOW_FOLDERS)


def is_contract_path(path: str) -> bool:
    path = path.lower()
    return path.startswith("contracts/") and path.endswith((".yaml", ".yml"))


def is_workflow_path(path: str) -> bool:
    return path.lower().startswith(_WORKFLOW_FOLDERS)


class Rule(Struct, frozen=True):
    id: str
    text: str
    forbidden: bool
    check: Check | None  # none: prose that nothing checks
    excepted: Globs
    status: Status
    line: int
    approvers: tuple[str, ...] = ()
    approvals: int | None = None
    is_on: bool = True
    paths: Globs | None = None  # none: all those of its module
    tests: str = "include"
    for_agents: bool = False
    source: str | None = None
    refuses: tuple[Example, ...] = ()
    allows: tuple[Example, ...] = ()

    def binds(self, path: str) -> bool:
        """Given that `path` is its module's."""
        if path in self.excepted or (self.paths and path not in self.paths):
            return False
        if self.tests == "include" or is_test_code(path):
            return self.tests != "exclude"
        tests = pack_of(path).tests
        may_hold_tests = tests and tests.inline_start and self.check and self.check.is_on_content
        return self.tests == "exclude" or bool(may_hold_tests)


class Module(Struct, frozen=True):
    name: str
    owner: str | None
    paths: Globs
    paths_are_default: bool
    interfaces: tuple[str, ...]
    rules: tuple[Rule, ...]
    file: str
    line: int  # of its paths
    approvers: tuple[str, ...] = ()
    approvals: int | None = None
    rules_off: tuple[Rule, ...] = ()

    def binds(self, rule: Rule, path: str) -> bool:
        return path in self.paths and rule.binds(path)


class Policy(Struct, frozen=True, dict=True):  # `cached_property` needs the dict
    settings: Settings = field(default_factory=Settings)
    modules: tuple[Module, ...] = ()
    digest: str = digest({})
    inherited: tuple[PinnedPolicy, ...] = ()
    story_paths: Globs | None = None  # that every perimeter is narrowed to

    def narrowed(self, paths: Sequence[str] | None) -> "Policy":
        """For one story. With exclusions alone, it keeps the rest."""
        if not paths:
            return self
        globs = Globs(paths)
        kept = globs if globs.included else Globs(["**", *paths])
        return structs.replace(self, story_paths=kept)

    def is_policy_file(self, path: str) -> bool:
        """Whether the POLICY rule guards `path`. Case is ignored, as many disks ignore it."""
        lower = path.lower()
        folder, _, name = lower.rpartition("/")
        return (
            is_contract_path(lower)
            or lower in ("contracts", "crews", ".github", ".github/workflows")
            or lower.startswith(("crews/", *_OWN_WORKFLOWS))
            or (name == "codeowners" and folder in _CODEOWNERS_FOLDERS)
            or path in self._protected
        )

    def modules_at(self, path: str) -> list[Module]:
        return [self.modules[position] for position in self._index.holding(path)]

    def owned_by(self, agent: str) -> list[Module]:
        return [module for module in self.modules if module.owner == agent]

    def owner_of(self, path: str) -> str | None:
        return next((module.owner for module in self.modules_at(path) if module.owner), None)

    def perimeter(self, agent: str, workflow: str) -> "Perimeter":
        areas = [module.paths for module in self.owned_by(agent)]
        if outside := self.settings.agents.get(agent):
            areas.append(Globs(outside.paths))
        return Perimeter(self, tuple(areas), reports_folder(workflow, agent))

    def require_single_owners(self, paths: Iterable[str]) -> None:
        for path in paths:
            self.require_single_owner(path, path)

    def require_single_owner(self, path: str, shown_as: str) -> None:
        claims = [module for module in self.modules_at(path) if module.owner]
        if rival := next((other for other in claims if other.owner != claims[0].owner), None):
            raise ConfigError(
                rival.file,
                rival.line,
                f"{shown_as} is claimed by two owners, {rival.owner} here and {claims[0].owner} in "
                f"{claims[0].file}; narrow one of them, or exclude it with '!{shown_as}'",
            )

    @cached_property
    def sealed(self) -> Globs:
        return Globs(self.settings.sealed)

    @cached_property
    def _index(self) -> GlobIndex:
        return GlobIndex(module.paths for module in self.modules)

    @cached_property
    def _protected(self) -> Globs:
        return Globs(self.settings.protected)


class Perimeter:
    """Where one agent may write in one workflow."""

    def __init__(self, policy: Policy, areas: tuple[Globs, ...], reports: str) -> None:
        self.policy = policy
        self.areas = areas
        self.reports = reports

    @property
    def is_advisory(self) -> bool:
        return not self.areas

    def __contains__(self, path: str) -> bool:
        is_report = path.startswith(self.reports) and path.endswith(REPORT_SUFFIXES)
        in_story = self.policy.story_paths is None or path in self.policy.story_paths
        allowed = is_report or (in_story and bool(self._index.holding(path)))
        allowed = allowed and path not in self.policy.sealed
        return allowed and not self.policy.is_policy_file(path) and not is_workflow_path(path)

    @cached_property
    def _index(self) -> GlobIndex:
        return GlobIndex(self.areas)

    def describe(self) -> str:
        patterns = [pattern for area in self.areas for pattern in area.patterns]
        if patterns and (story := self.policy.story_paths):
            return f"{', '.join(patterns)}, and for this story only {', '.join(story.patterns)}"
        return ", ".join(patterns) or f"reports in {self.reports}"
