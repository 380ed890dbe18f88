"""Which of a ledger's records were signed by one of the policy's `signers`."""

from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from crewgate.base.documents import Document
from crewgate.base.errors import CrewgateError
from crewgate.contracts.loader import SETTINGS_FILES
from crewgate.contracts.models import PolicyFile, Settings
from crewgate.contracts.signers import read_signer
from crewgate.records.names import is_ledger_path
from crewgate.repository import branches
from crewgate.repository.changes import parse_trailers
from crewgate.repository.git import GitError, Repository, decode
from crewgate.repository.ledger import Ledger
from crewgate.repository.mainline import Mainline
from crewgate.repository.signing import KEY_VARIABLE, signing_keys, write_signed_commit
from crewgate.repository.snapshots import CommitSnapshot


class Signatures(NamedTuple):
    signers: dict[str, str]  # by the path of each signed record, the signer's name
    missing: dict[str, str]  # by the path of each record that must be signed and is not, its commit


def signed_by(
    repository: Repository, ledger: Ledger, paths: Collection[str] | None = None
) -> dict[str, str]:
    """By path, who signed each of these records, or of all. An unsigned record is left out."""
    return check_signatures(repository, ledger, paths).signers


def untrusted(repository: Repository, ledger: Ledger, paths: Collection[str]) -> Collection[str]:
    """Those of these records that the policy wants signed, and that are not."""
    if paths and _needs_signatures(repository, ledger):
        return check_signatures(repository, ledger, paths).missing
    return ()


def require_signer(repository: Repository, ledger: Ledger) -> None:
    if _needs_signatures(repository, ledger) and not own_signer(repository):
        raise CrewgateError(
            "the policy lists signers, and an approval that none of them signed would not count: "
            f"give crewgate a listed key, in {KEY_VARIABLE} or `git config crewgate.signingKey`"
        )


def check_signatures(
    repository: Repository, ledger: Ledger, paths: Collection[str] | None = None
) -> Signatures:
    settings = signing_settings(repository)
    if not (settings.signers and ledger.tip):
        return Signatures({}, {})
    line = Mainline(repository, ledger.tip)
    diffs = line.diffs(line.commits, "verdicts")
    last_writer = {
        file.path: commit
        for commit in line.commits
        for file in diffs.get(commit, ())
        if is_ledger_path(file.path) and (paths is None or file.path in paths)
    }
    names = _names_by_key(settings)
    keys = signing_keys(repository, set(last_writer.values()), list(names))
    signers = {
        path: names[keys[commit]]
        for path, commit in last_writer.items()
        if commit in keys and _records(repository, commit, path)
    }
    start = line.positions.get(settings.signed_after or "", -1)
    missing = {
        path: commit
        for path, commit in last_writer.items()
        if path not in signers and line.positions[commit] > start
    }
    return Signatures(signers, missing)


def own_signer(repository: Repository) -> str | None:
    """Who this clone signs as, if its key is listed. The commit that it tries is on no branch."""
    names = _names_by_key(signing_settings(repository))
    trial = write_signed_commit(repository, repository.text("mktree"), [], "Try the key\n", "pmo")
    return names.get(signing_keys(repository, [trial], list(names)).get(trial, ""))


def signing_settings(repository: Repository) -> Settings:
    """The default branch's own, so that no network is needed, and no other branch has a say."""
    revision = "HEAD"
    with suppress(GitError):
        revision = branches.base_branch(repository, None)
    if commit := repository.find_commit(revision):
        tree = CommitSnapshot(repository, commit)
        for path in SETTINGS_FILES:
            entry = tree.entry(path)
            if entry and entry.is_file and b"signers" in (content := tree.read(entry)):
                return Document(path, content).validate(PolicyFile).pmo
    return Settings()


def _needs_signatures(repository: Repository, ledger: Ledger) -> bool:
    settings = signing_settings(repository)
    is_local = ledger.ref == f"refs/heads/{settings.verdicts_branch}"
    return bool(settings.signers) and (settings.sign_local or not is_local)


def _names_by_key(settings: Settings) -> dict[str, str]:
    return {signer.key: signer.name for signer in map(read_signer, settings.signers)}


def _records(repository: Repository, commit: str, path: str) -> bool:
    """A signature covers one record. In a shallow clone, the oldest commit seems to add all."""
    return path in parse_trailers(decode(repository.read_object(commit))).get("record", ())
