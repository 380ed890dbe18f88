"""Finds a repository's ledgers when no base names the policy."""

import difflib
from contextlib import suppress

from crewgate.base.documents import Document
from crewgate.base.errors import ConfigError, CrewgateError
from crewgate.base.text import one_line
from crewgate.contracts.loader import SETTINGS_FILES
from crewgate.contracts.models import PolicyFile
from crewgate.repository import branches
from crewgate.repository.git import GitError, Repository
from crewgate.repository.ledger import DEFAULT_BRANCH, Ledger
from crewgate.repository.snapshots import CommitSnapshot


def all_ledgers(repository: Repository) -> list[Ledger]:
    """Those that exist: the clone's own first, then the remotes' copies."""
    names = _branch_names(repository)
    own = [Ledger.local(repository, name) for name in names]
    copies = [ledger for name in names for ledger in Ledger.remotes(repository, name)]
    return list({ledger.ref: ledger for ledger in own + copies if ledger.tip}.values())


def is_remote(ledger: Ledger) -> bool:
    return ledger.ref.startswith("refs/remotes/")


def is_forges(ledger: Ledger, pull_request: int | None) -> bool:
    """Only the forge's own decisions count for a pull request, whatever a clone records."""
    return is_remote(ledger) and pull_request is not None


def own_ledger_of(repository: Repository, workflow: str) -> Ledger:
    """The clone's own ledger that holds `workflow`."""
    ledgers = all_ledgers(repository)
    holders = [ledger for ledger in ledgers if ledger.verdict_paths(workflow)]
    if not holders:
        raise unknown_workflow(workflow, ledgers)
    if is_remote(holders[0]):
        raise CrewgateError(
            f"{workflow} was judged on the forge ({holders[0].name}), where only its own decisions "
            "count: comment `/pmo approve`, `/pmo reject` or `/pmo exception` on its pull request"
        )
    return holders[0]


def unknown_workflow(workflow: str, ledgers: list[Ledger]) -> CrewgateError:
    known = {name.lower(): name for ledger in ledgers for name in ledger.workflows()}
    hint = "`crewgate status` lists the workflows, and `crewgate judge --record` records one"
    if close := difflib.get_close_matches(workflow.lower(), known, n=1):
        hint = f"did you mean '{known[close[0]]}'? {hint}"
    return CrewgateError(f"no verdict is recorded for '{one_line(workflow, 110)}': {hint}")


def _branch_names(repository: Repository) -> list[str]:
    revisions = ["HEAD"]
    with suppress(GitError):
        revisions.insert(0, branches.default_branch(repository))
    names = []
    for commit in dict.fromkeys(filter(None, map(repository.find_commit, revisions))):
        tree = CommitSnapshot(repository, commit)
        for path in SETTINGS_FILES:
            if (entry := tree.entry(path)) and entry.is_file:
                with suppress(ConfigError):  # a broken policy must not hide past verdicts
                    settings = Document(path, tree.read(entry)).validate(PolicyFile).pmo
                    names.append(settings.verdicts_branch)
    return list(dict.fromkeys([*names, DEFAULT_BRANCH]))
