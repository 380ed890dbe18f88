"""Whose work a pull request and each of its findings is."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from msgspec import structs

from crewgate.forge.api import Forge
from crewgate.forge.pulls.state import PullState
from crewgate.pmo.rules.dossier import is_before_work
from crewgate.records.change import Commit
from crewgate.records.verdict import Finding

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
        commits = [each for each in self._causes(finding) if each.sha not in self._crews_commits]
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
        commits = (each.sha for each in self._causes(finding))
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
        assigned = {each.login for each in pull.assignees if not each.is_bot}
        return self.forge.copilot_requesters(pull.number) or assigned
