"""Moves commits between repositories: fetch, push and bundles."""

import base64
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import git

from crewgate.base.text import one_line
from crewgate.repository.git import PINNED_VARIABLES, GitError, Repository

_FETCHED = "refs/crewgate/fetched"
_BUNDLE_SIGNATURES = (b"# v2 git bundle\n", b"# v3 git bundle\n")


class PushRefused(GitError):
    pass


class Remote:
    """Without a token, Git uses the user's own credentials and hooks."""

    def __init__(self, repository: Repository, url: str, token: str | None = None) -> None:
        self._repository = repository
        self._url = url
        settings = {"gc.auto": "0", "maintenance.auto": "false"}
        if token:
            # Git reads this from the environment: no URL, argument or file holds the token.
            login = base64.b64encode(f"x-access-token:{token}".encode()).decode()
            settings[f"http.{url}.extraHeader"] = f"Authorization: Basic {login}"
            settings |= {"credential.helper": "", "core.hooksPath": os.devnull}
        self._variables = PINNED_VARIABLES | _as_variables(settings)

    def tip(self, branch: str) -> str | None:
        ref = f"refs/heads/{branch}"
        rows = (row.split("\t") for row in self._run("ls-remote", [], [ref]).splitlines())
        return next((sha for sha, name in rows if name == ref), None)

    def fetch_branch(self, branch: str) -> str | None:
        """Its tip, or None if the remote has no such branch."""
        if tip := self.tip(branch):
            self.fetch(tip)
        return tip

    def fetch(self, *commits: str) -> None:
        """Each gets a ref, by which the next fetch knows what it may leave out."""
        wanted = [sha for sha in commits if not self._repository.find_commit(f"{_FETCHED}/{sha}")]
        if wanted:
            flags = ["--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head"]
            self._run("fetch", flags, [f"{sha}:{_FETCHED}/{sha}" for sha in wanted])

    def fetch_tags(self) -> None:
        self._run("fetch", ["--quiet", "--no-recurse-submodules"], ["+refs/tags/*:refs/tags/*"])

    def advance(self, branch: str, new: str, old: str | None) -> bool:
        """Fast-forward `branch` from exactly `old`. False if someone else moved it first."""
        if old and not self._repository.is_ancestor(old, new):
            raise GitError(f"{new[:10]} does not follow from {branch}, and crewgate never forces")
        ref = f"refs/heads/{branch}"
        # The lease adds a condition to the fast-forward: a branch that was rewound stays so.
        flags = ["--quiet", "--no-follow-tags", f"--force-with-lease={ref}:{old or ''}"]
        try:
            self._run("push", flags, [f"{new}:{ref}"])
        except GitError as error:
            now = self.tip(branch)
            if now == old:
                raise PushRefused(f"the push to {branch} was refused: {error}") from None
            return now == new  # only the reply was lost
        return True

    def delete(self, branch: str, tip: str) -> None:
        """Only while it is at `tip`."""
        ref = f"refs/heads/{branch}"
        self._run("push", ["--quiet", f"--force-with-lease={ref}:{tip}"], [f":{ref}"])

    def _run(self, verb: str, flags: Sequence[str], refs: Sequence[str]) -> str:
        # `Remote.push` would hide a rejection, so the exit code is read here.
        code, out, err = git.Git(self._repository.folder).execute(
            ["git", verb, *flags, "--end-of-options", self._url, *refs],
            with_extended_output=True,
            with_exceptions=False,
            env=self._variables,
        )
        if code:
            raise GitError(f"git {verb} failed: {one_line(str(err), 400)}")
        return str(out)


def write_bundle(repository: Repository, file: Path, heads: Sequence[str], since: str) -> None:
    """The commits of `heads` that follow `since`. With none, no file is written."""
    refs = {f"refs/handed/{sha}": sha for sha in heads if not repository.is_ancestor(sha, since)}
    for ref, sha in refs.items():
        repository.run("update-ref", ref, sha)
    if refs:
        repository.run("bundle", "create", "--quiet", str(file), *refs, f"^{since}")


def read_bundle(repository: Repository, file: Path) -> None:
    """Take a bundle's objects, and none of its refs. Git's own unbundling would not check them."""
    header, _, pack = file.read_bytes().partition(b"\n\n")
    if not header.startswith(_BUNDLE_SIGNATURES):
        raise GitError(f"{file.name} is no Git bundle")
    repository.run("index-pack", "--stdin", "--strict", "--fix-thin", stdin=pack)


def _as_variables(settings: Mapping[str, str]) -> dict[str, str]:
    first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    variables = {"GIT_CONFIG_COUNT": str(first + len(settings))}
    for number, (key, value) in enumerate(settings.items(), first):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return variables
