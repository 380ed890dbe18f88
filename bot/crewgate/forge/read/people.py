"""Whose work a finding is, and who may decide on it.

The forge is asked only when an answer is needed, and no answer means no.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from msgspec import structs

from crewgate.forge.actions.job import JobContext
from crewgate.forge.api import Forge, ignoring
from crewgate.forge.read.codeowners import CodeOwners
from crewgate.forge.read.state import PullState
from crewgate.pmo.rules.dossier import is_before_work
from crewgate.records.change import Commit
from crewgate.records.decision import Choice
from crewgate.records.verdict import Finding

CODEOWNERS = "codeowners"
_MAX_ASSIGNEES = 10
# The crew declares these; no person's commit causes them.
_ABOUT_THE_CREW = ("CONFLICT", "INCOMPLETE")
_COPILOT = {"copilot", "copilot-swe-agent[bot]"}
_PRIVATE_ADDRESS = re.compile(r"<(?:\d+\+)?([\w-]+)@users\.noreply\.")


@dataclass(frozen=True)
class Authors:
    forge: Forge
    pr: PullState

    @property
    def of_the_pull(self) -> set[str]:
        """The people behind it: whoever opened it, or asked Copilot for it."""
        user = self.pr.pull.user
        if user.login.casefold() in _COPILOT:
            return self._copilot_requesters
        return set() if user.is_bot or user.is_called(self.forge.login) else {user.login}

    def of(self, finding: Finding) -> set[str]:
        """In lower case. A crew's commits are nobody's own."""
        is_undelivered = finding.rule == "INCOMPLETE" and not self.pr.case.dossier.run
        is_planned = bool(self.pr.case.dossier.run) and is_before_work(self.pr.case)
        if is_planned or (finding.rule in _ABOUT_THE_CREW and not is_undelivered):
            return set()
        causes = self._causes(finding)
        commits = [commit for commit in causes if commit.sha not in self._crews_commits]
        if not commits:
            return set()
        # An address in a commit is a claim, so whoever opened the pull request answers for all.
        logins = {self.pr.pull.user.login, *self.of_the_pull}
        for commit in commits:
            own = self._commit_logins.get(commit.sha, set())
            logins |= own
            if any(login.casefold() in _COPILOT for login in own):
                named = " ".join(commit.trailers.get("co-authored-by", ()))
                logins |= {*self._copilot_requesters, *_PRIVATE_ADDRESS.findall(named)}
        return {login.casefold() for login in logins}

    def is_crews(self, finding: Finding) -> bool:
        if not self.pr.case.dossier.run:
            return False
        commits = (commit.sha for commit in self._causes(finding))
        return finding.rule in _ABOUT_THE_CREW or not self._crews_commits.isdisjoint(commits)

    def _causes(self, finding: Finding) -> Sequence[Commit]:
        """The commits that touch what the finding binds. If none does, it may be any."""
        if finding.rule == "DEPENDENCY":  # which binds the package, wherever it is used
            finding = structs.replace(finding, path=None)
        commits, paths = self.pr.case.change.commits, set(self.pr.paths_of(finding))
        return [each for each in commits if any(f.path in paths for f in each.files)] or commits

    @cached_property
    def _crews_commits(self) -> set[str | None]:
        # A trailer is a claim too: only the ledger tells which commits a crew made.
        runs = [past.dossier for _, past in self.pr.history if past.dossier.start]
        return {delivery.commit for dossier in runs for delivery in dossier.deliveries}

    @cached_property
    def _commit_logins(self) -> dict[str, set[str]]:
        return self.forge.commit_logins(self.pr.pull.number)

    @cached_property
    def _copilot_requesters(self) -> set[str]:
        """Copilot also assigns its pull request to whoever asked for it."""
        pull = self.pr.pull
        assigned = {assignee.login for assignee in pull.assignees if not assignee.is_bot}
        return self.forge.copilot_requesters(pull.number) or assigned


@dataclass(frozen=True)
class Group:
    """The approvers of one finding. Each also needs write permission."""

    names: list[str]  # as people wrote them. None: every writer
    logins: set[str] = field(default_factory=set)  # in lower case
    problems: list[str] = field(default_factory=list)  # why some may be missing

    def describe(self) -> str:
        who = ", ".join(self.names) or "anyone with write permission"
        return f"{who} ({'; '.join(self.problems)})" if self.problems else who


class Approvers:
    def __init__(self, job: JobContext, pr: PullState) -> None:
        self._job, self._pr, self._settings = job, pr, job.settings
        self._teams: dict[str, list[str] | None] = {}
        self.authors = Authors(job.forge, pr)

    def of(self, finding: Finding) -> Group:
        names = (finding.approvers and finding.approvers.names) or self._settings.approvers
        named = self._group(name for name in names if name.casefold() != CODEOWNERS)
        if len(named.names) == len(names):
            return named
        owners = self._owners(finding)
        return Group(
            [*named.names, *owners.names],
            named.logins | owners.logins,
            [*named.problems, *owners.problems],
        )

    def objection(self, login: str, finding: Finding, choice: Choice) -> str | None:
        """Why this writer may not decide so."""
        group, login = self.of(finding), login.casefold()
        if group.names and login not in group.logins:
            return f"only the approvers of {finding.name} decide on it: {group.describe()}"
        if choice is not Choice.APPROVE:
            return None
        if finding.approvers and login in map(str.casefold, finding.approvers.given):
            return f"you have approved {finding.name} already, and it waits for another approver"
        if login in self.excluded(finding):
            return (
                f"{finding.name} is on your own commits, and the policy's `self_approval` is "
                "false. Ask another approver"
            )
        return None

    def excluded(self, finding: Finding) -> set[str]:
        """The authors who may not approve it. One who is known to be the only approver may."""
        if self._settings.self_approval or not (authors := self.authors.of(finding)):
            return set()
        group = self.of(finding)
        everyone = group.logins if group.names else self._writers
        return authors - everyone if len(everyone) == 1 and not group.problems else authors

    def candidates(self, finding: Finding) -> set[str]:
        """Its approvers who are known to have write permission."""
        group, writers = self.of(finding), self._writers or self._assignable_writers
        return writers & group.logins if group.names else writers

    def assignees(self, findings: Iterable[Finding]) -> list[str]:
        """Those who may approve one of these. Unnamed writers only if there are few."""
        found: dict[str, None] = {}
        for finding in findings:
            given = map(str.casefold, finding.approvers.given if finding.approvers else ())
            able = self.candidates(finding) - self.excluded(finding) - set(given)
            if self.of(finding).names or len(able) <= _MAX_ASSIGNEES:
                found |= dict.fromkeys(sorted(able))
        return list(found)[:_MAX_ASSIGNEES]

    def may_write(self, login: str) -> bool:
        with ignoring(403):
            return self._job.forge.may_write(login)
        return False

    def _group(self, names: Iterable[str]) -> Group:
        group, forge = Group([name.removeprefix("@") for name in names]), self._job.forge
        for name in group.names:
            organisation, _, team = name.partition("/")
            if team and name not in self._teams:
                self._teams[name] = forge.team_members(organisation, team)
            if (members := self._teams.get(name, [name])) is None:
                how = forge.how_to_read_teams
                group.problems.append(f"the team {name} is unknown, or reading it takes {how}")
            group.logins.update(each.casefold() for each in members or () if each != forge.login)
        return group

    def _owners(self, finding: Finding) -> Group:
        """Those who own every file of the finding that has an owner."""
        if self._codeowners is None:
            return Group(
                [CODEOWNERS], problems=["no CODEOWNERS file on the default branch names an owner"]
            )
        lists = {tuple(self._codeowners.of(path)) for path in self._pr.paths_of(finding)}
        groups = [self._group(names) for names in sorted(lists) if names]
        if len(groups) < 2:
            return groups[0] if groups else Group([])
        common = set.intersection(*(group.logins for group in groups))
        problems = sorted({problem for group in groups for problem in group.problems})
        if not common:
            problems.append("nobody owns all of these files: split the change")
        return Group(sorted(common) or [CODEOWNERS], common, problems)

    @cached_property
    def _codeowners(self) -> CodeOwners | None:
        return CodeOwners.read(self._job.default_tree, self._job.forge.name)

    @cached_property
    def _writers(self) -> set[str]:
        """Empty if the forge will not tell."""
        forge = self._job.forge
        with ignoring(403, 404):
            return {login.casefold() for login in forge.writers() if login != forge.login}
        return set()

    @cached_property
    def _assignable_writers(self) -> set[str]:
        """A guess from the first page: enough to assign an issue, and never to allow anything."""
        forge = self._job.forge
        others = (login for login in islice(forge.assignable(), 30) if login != forge.login)
        with ignoring(403, 404):
            return {login.casefold() for login in others if forge.may_write(login)}
        return set()
