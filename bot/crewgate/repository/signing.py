"""Signs commits with an SSH key, and tells which key signed one. Git and ssh-keygen do the work."""

import os
import shutil
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from crewgate.base.files import scratch_folder
from crewgate.repository.git import GitError, Repository

KEY_VARIABLE = "CREWGATE_SIGNING_KEY"
_KEY_SETTING = "crewgate.signingKey"


def configured_key(repository: Repository) -> str | None:
    """A private key's text, or the path of a key."""
    return os.environ.get(KEY_VARIABLE, "").strip() or repository.optional("config", _KEY_SETTING)


def write_signed_commit(
    repository: Repository, tree: str, parents: list[str], message: str, author: str
) -> str:
    """Signed if a key is configured. A key that cannot sign is an error."""
    if not (key := configured_key(repository)):
        return repository.write_commit(tree, parents, message, author)
    require_ssh_keygen()
    with _key_file(key) as file:
        try:
            return repository.write_commit(tree, parents, message, author, signing_key=file)
        except GitError as error:
            raise GitError(
                f"the signing key cannot sign ({error}): {KEY_VARIABLE} or `git config "
                f"{_KEY_SETTING}` must give an SSH key with no passphrase, or one in ssh-agent"
            ) from None


def signing_keys(
    repository: Repository, commits: Collection[str], keys: Sequence[str]
) -> dict[str, str]:
    """By commit, the one of these public keys that signed it. Other commits are left out."""
    if not (commits and keys):
        return {}
    require_ssh_keygen()
    by_name = {f"key-{number}": key for number, key in enumerate(keys)}
    with scratch_folder() as scratch:
        allowed = scratch / "allowed_signers"
        allowed.write_text("".join(f"{name} {key}\n" for name, key in by_name.items()))
        rows = repository.text(
            *("-c", f"gpg.ssh.allowedSignersFile={allowed}", "-c", "gpg.ssh.program=ssh-keygen"),
            # The user's own GPG keys must not count.
            *("-c", "gpg.openpgp.program=false", "-c", "gpg.x509.program=false"),
            *("log", "--no-walk", "--no-show-signature", "--format=%H %G? %GS", "--stdin"),
            stdin="".join(f"{commit}\n" for commit in commits).encode(),
        )
    good = (row.partition(" G ") for row in rows.splitlines())
    return {commit: by_name[name] for commit, _, name in good if name in by_name}


@contextmanager
def _key_file(key: str) -> Iterator[Path]:
    if "PRIVATE KEY-----" not in key:
        file = Path(key).expanduser().absolute()
        # The value may be a damaged key, so no error shows it: `Path.is_file` would, if it is long.
        if not os.path.isfile(file):  # noqa: PTH113
            raise GitError(
                f"the signing key in {KEY_VARIABLE} or `git config {_KEY_SETTING}` is neither "
                "a file's path nor a whole private key, with its BEGIN and END lines"
            )
        yield file
        return
    with scratch_folder() as scratch:
        file = scratch / "key"
        file.touch(0o600)
        # A pasted secret often has other line ends, or lacks the last one. OpenSSH refuses both.
        file.write_text("".join(f"{line.strip()}\n" for line in key.splitlines()))
        yield file


def require_ssh_keygen() -> None:
    if not shutil.which("ssh-keygen"):
        raise GitError("signatures need ssh-keygen, which is not on PATH: install OpenSSH's client")
