"""Fetches the policy that `extends` names, once for each clone."""

from contextlib import suppress
from pathlib import Path

from crewgate.base.errors import CrewgateError
from crewgate.base.files import write_file
from crewgate.records.pinned import PinnedPolicy, copy_policy, object_format
from crewgate.repository.git import Git, GitError, Repository

_VARIABLES = {
    "GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file",
    "GIT_HTTP_LOW_SPEED_LIMIT": "1",
    "GIT_HTTP_LOW_SPEED_TIME": "60",
}


def fetch_policy(repository: Repository, url: str, commit: str) -> PinnedPolicy:
    """Raises ValueError if that commit holds no usable policy."""
    file = repository.state_dir / "extends" / commit
    with suppress(OSError, ValueError):
        cached = PinnedPolicy(url=url, commit=commit, objects=file.read_text())
        if cached.files():
            return cached
    policy = _fetch(repository, url, commit)
    with suppress(OSError):  # a read-only clone fetches each time
        write_file(file, policy.objects)
    return policy


def _fetch(repository: Repository, url: str, commit: str) -> PinnedPolicy:
    import tempfile

    address = str(repository.folder / url) if url.startswith(".") else url
    # In a repository of its own, as a shallow fetch would make the user's clone shallow.
    with tempfile.TemporaryDirectory(prefix="crewgate-extends-") as scratch:
        git = Git(Path(scratch), _VARIABLES)
        git.run("init", "--quiet", "--template=", f"--object-format={object_format(commit)}")
        try:
            flags = ("--quiet", "--depth=1", "--no-tags", "--no-auto-maintenance")
            git.run("fetch", *flags, "--end-of-options", address, commit)
        except GitError as error:
            raise CrewgateError(
                f"the policy extends {url} at {commit[:10]}, which cannot be fetched: {error}"
            ) from None
        if (kind := git.text("cat-file", "-t", commit)) != "commit":
            raise ValueError(f"that id names a {kind}, not a commit")
        with Repository(git.folder) as fetched:
            return copy_policy(url, commit, lambda _, oid: fetched.read_object(oid))
