"""What the intake and verdict jobs work with: the forge's API, and a repository of their own.

That repository holds objects and no work tree, so nothing in it ever runs.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property

from crewgate.base.documents import Document
from crewgate.base.errors import ConfigError, CrewgateError
from crewgate.contracts.loader import SETTINGS_FILES, load_settings
from crewgate.contracts.models import PolicyFile, Settings
from crewgate.forge.actions import runner
from crewgate.forge.api import Forge, connect
from crewgate.forge.api.forge import still_pending
from crewgate.forge.api.models import Pull, State
from crewgate.repository.git import Git, Repository
from crewgate.repository.ledger import Ledger
from crewgate.repository.remotes import Remote
from crewgate.repository.snapshots import CommitSnapshot

CONTEXT = "crewgate/pmo"
CREW_CONTEXT = "crewgate/crew"
_DEFAULT_REF = "refs/remotes/origin/default"


@dataclass
class JobContext:
    forge: Forge
    default_branch: str
    repository: Repository
    _ledger_tip: str | None = None  # on the forge, when last fetched or pushed

    @cached_property
    def remote(self) -> Remote:
        return forge_remote(self.repository, self.forge.token)

    @cached_property
    def default_tree(self) -> CommitSnapshot:
        tip = self.fetch_branch(self.default_branch)
        # The gate reads `signers` from the default branch, which it finds as in any clone.
        self.repository.run("update-ref", _DEFAULT_REF, tip)
        self.repository.run("symbolic-ref", "refs/remotes/origin/HEAD", _DEFAULT_REF)
        return CommitSnapshot(self.repository, tip)

    @cached_property
    def settings(self) -> Settings:
        """Who may decide, and where it is written, is not up to a branch that anyone can make."""
        return _settings(self.default_tree)

    def fetch_branch(self, branch: str) -> str:
        if tip := self.remote.fetch_branch(branch):
            return tip
        raise CrewgateError(f"the branch {branch} is gone")

    def fetch_ledger(self) -> Ledger:
        """The forge's ledger as it is now. Whatever was appended and not pushed is dropped."""
        self._ledger_tip = tip = self.remote.fetch_branch(self.settings.verdicts_branch)
        ref = f"refs/heads/forge/{self.settings.verdicts_branch}"  # never that of a clone's own
        self.repository.run("update-ref", *((ref, tip) if tip else ("-d", ref)))
        return Ledger(self.repository, ref)

    def push_ledger(self, ledger: Ledger) -> bool:
        """By compare-and-swap. False if another run came first."""
        if ledger.tip is None or ledger.tip == self._ledger_tip:
            return True
        has_won = self.remote.advance(self.settings.verdicts_branch, ledger.tip, self._ledger_tip)
        if has_won:
            self._ledger_tip = ledger.tip
        return has_won

    def set_status(
        self, commit: str, base: str, state: State, text: str, url: str, context: str = CONTEXT
    ) -> None:
        self.forge.set_status(commit, self._for_base(context, base), state, text, url)

    def has_seen(self, commit: str, base: str) -> bool:
        """Whether `commit` has been the head of a pull request into `base`."""
        return bool(self.forge.statuses(commit, self._for_base(CONTEXT, base)))

    def crews_at_work(self, pull: Pull) -> list[str]:
        """What each run that has started a crew on the head said of itself, oldest first."""
        statuses = self.forge.statuses(pull.head, self._for_base(CREW_CONTEXT, pull.base_ref))
        return [status.description for status in still_pending(statuses)]

    def _for_base(self, context: str, base: str) -> str:
        """A status belongs to a commit, so a pass under one base's rules needs its own name."""
        return context if base == self.default_branch else f"{context} ({base})"


@contextmanager
def open_job(default_branch: str, login: str | None = None) -> Iterator[JobContext]:
    url, name = runner.setting("GITHUB_API_URL"), runner.setting("GITHUB_REPOSITORY")
    forge = connect(url, name, runner.say, login)
    with job_repository() as repository:
        yield JobContext(forge, default_branch, repository)


@contextmanager
def job_repository() -> Iterator[Repository]:
    git = Git(runner.scratch("clone"))
    git.require_version()
    git.run("init", "--quiet", "--template=", "--initial-branch=forge/none")
    git.run("config", "user.name", "crewgate")
    git.run("config", "user.email", "pmo@crewgate.invalid")
    with Repository(git.folder) as repository:
        yield repository


def forge_remote(repository: Repository, token: str) -> Remote:
    return Remote(repository, f"{runner.home_url()}.git", token)


def _settings(tree: CommitSnapshot) -> Settings:
    for path in SETTINGS_FILES:
        if (entry := tree.entry(path)) and entry.is_file:
            with suppress(ConfigError):  # the judge then admits nothing but the repair
                own = Document(path, tree.read(entry)).validate(PolicyFile).pmo
                with suppress(ConfigError):
                    return load_settings(tree) if own.extends else own
                return own
    return Settings()
