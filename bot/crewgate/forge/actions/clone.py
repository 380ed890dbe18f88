"""The job's own repository. It holds objects and no work tree, so nothing in it ever runs."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from crewgate.base.documents import Document
from crewgate.base.errors import ConfigError, CrewgateError
from crewgate.contracts.loader import SETTINGS_FILES, load_settings
from crewgate.contracts.models import PolicyFile, Settings
from crewgate.forge.actions import runner
from crewgate.repository.git import Git, Repository
from crewgate.repository.ledger import Ledger
from crewgate.repository.remotes import Remote
from crewgate.repository.snapshots import CommitSnapshot

_LEDGER_REF = "refs/heads/forge/ledger"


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


class Clone:
    def __init__(self, repository: Repository, remote: Remote, default_branch: str) -> None:
        self.repository = repository
        self.remote = remote
        self.default_branch = default_branch
        # Who may decide, and where it is written, is never up to a branch that anyone can make.
        self.settings = _settings(CommitSnapshot(repository, self.fetch_branch(default_branch)))
        self._fetched_tip: str | None = None

    def fetch_branch(self, branch: str) -> str:
        if tip := self.remote.fetch_branch(branch):
            return tip
        raise CrewgateError(f"the branch {branch} is gone")

    def fetch_ledger(self) -> Ledger:
        """The forge's ledger as it is now. Whatever was appended and not pushed is dropped."""
        self._fetched_tip = tip = self.remote.fetch_branch(self.settings.verdicts_branch)
        self.repository.run("update-ref", *((_LEDGER_REF, tip) if tip else ("-d", _LEDGER_REF)))
        return Ledger(self.repository, _LEDGER_REF)

    def push_ledger(self, ledger: Ledger) -> bool:
        """False if another run came first. Records are chained, so they must be made again."""
        if ledger.tip is None or ledger.tip == self._fetched_tip:
            return True
        return self.remote.advance(self.settings.verdicts_branch, ledger.tip, self._fetched_tip)


def _settings(tree: CommitSnapshot) -> Settings:
    for path in SETTINGS_FILES:
        if (entry := tree.entry(path)) and entry.is_file:
            with suppress(ConfigError):  # the judge then admits nothing but the repair
                own = Document(path, tree.read(entry)).validate(PolicyFile).pmo
                with suppress(ConfigError):
                    return load_settings(tree) if own.extends else own
                return own
    return Settings()
