"""`crewgate doctor`."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import typer

from crewgate.cli.options import AllowRemoteOption, Format, FormatOption
from crewgate.cli.output import say, show, table
from crewgate.contracts.loader import load_policy
from crewgate.errors import CrewgateError
from crewgate.forge.actions.context import CONTEXT
from crewgate.forge.api import RequestRefused
from crewgate.forge.api.connection import forge_of
from crewgate.llm.hosts import find_openai_host
from crewgate.llm.model import DEFAULT_MODEL, OPENAI_PREFIX, Connection, Silent
from crewgate.llm.ollama.server import probe
from crewgate.llm.openai.server import connect_openai
from crewgate.repository.git import Git, Repository
from crewgate.repository.snapshots import CommitSnapshot
from crewgate.sandbox import bubblewrap_problem
from crewgate.text import counted

_SERVER_SECONDS = 60


class Diagnosis(NamedTuple):
    check: str
    state: Literal["ok", "warning", "problem"]
    detail: str  # with the fix, unless all is well


def command(
    model: Annotated[str, typer.Option(metavar="M", help="The model to look for.")] = DEFAULT_MODEL,
    allow_remote: AllowRemoteOption = False,
    form: FormatOption = Format.TEXT,
) -> None:
    """Check what crewgate needs, and say how to mend what is missing. Exit 2 on a problem."""
    found = [
        *_tried("git", _git),
        *_tried("repository", _repository),
        *(
            _tried("server", lambda: _openai(model, allow_remote))
            if model.startswith(OPENAI_PREFIX)
            else _tried("ollama", lambda: _ollama(model))
        ),
        *_tried("sandbox", _sandbox),
        *_tried("token", _forge),
    ]
    rows = [(each.state, each.check, each.detail) for each in found]
    show({"checks": [each._asdict() for each in found]}, table(rows), form)
    raise typer.Exit(2 if any(each.state == "problem" for each in found) else 0)


def _tried(check: str, examine: Callable[[], Iterator[Diagnosis]]) -> Iterator[Diagnosis]:
    try:
        yield from examine()
    except CrewgateError as error:
        yield Diagnosis(check, "problem", str(error))


def _git() -> Iterator[Diagnosis]:
    git = Git(Path.cwd())
    git.require_version()
    yield Diagnosis("git", "ok", git.text("version"))


def _repository() -> Iterator[Diagnosis]:
    with Repository(Path.cwd()) as repository:
        head = repository.commit("HEAD")
        repository.require_identity()
        if repository.shallow_boundary:
            yield Diagnosis("repository", "warning", "it is shallow: run `git fetch --unshallow`")
        else:
            yield Diagnosis("repository", "ok", str(repository.folder))
        yield from _tried("contracts", lambda: _contracts(CommitSnapshot(repository, head)))


def _contracts(tree: CommitSnapshot) -> Iterator[Diagnosis]:
    policy = load_policy(tree)
    policy.require_single_owners(tree.files())
    if policy.modules:
        yield Diagnosis("contracts", "ok", f"{counted(len(policy.modules), 'module')} committed")
    else:
        yield Diagnosis("contracts", "warning", "none committed: run `crewgate init`, and commit")


def _ollama(model: str) -> Iterator[Diagnosis]:
    found = probe()
    if found.version is None and found.is_local and found.program:
        yield Diagnosis("ollama", "ok", "installed; a run starts it, and fetches a missing model")
        return
    if found.version is None:
        fix = "install it from https://ollama.com/download" if found.is_local else "start it there"
        detail = f"none answers at {found.host}: {fix}, or set OLLAMA_HOST. Only `run` needs it"
        yield Diagnosis("ollama", "problem", detail)
        return
    if found.is_local:
        yield Diagnosis("ollama", "ok", f"version {found.version} at {found.host}")
    else:
        yield Diagnosis("ollama", "warning", f"{found.host} is another host: use --allow-remote")
    if found.has_model(model):
        yield Diagnosis("model", "ok", model)
    else:
        yield Diagnosis("model", "warning", f"{model} is not there yet: the first run fetches it")


class _Warnings(Silent):
    def __init__(self) -> None:
        self.messages: list[str] = []

    def warn(self, message: str) -> None:
        self.messages.append(message)


def _openai(model: str, allow_remote: bool) -> Iterator[Diagnosis]:
    address = find_openai_host(None)
    if not (address.is_local or allow_remote):  # asking it would send it the key
        yield Diagnosis("server", "warning", f"{address.url} is another host: use --allow-remote")
        return
    warnings = _Warnings()
    with connect_openai(None, Connection(allow_remote, _SERVER_SECONDS), warnings) as server:
        yield Diagnosis("server", "ok", f"OpenAI-compatible, at {server.host}")
        try:
            found = server.model(model)
        except CrewgateError as error:
            yield Diagnosis("model", "problem", str(error))
            return
    if warnings.messages:
        yield Diagnosis("model", "warning", warnings.messages[0])
    else:
        yield Diagnosis("model", "ok", f"{model}, with {found.context_tokens} tokens of context")


def _sandbox() -> Iterator[Diagnosis]:
    if problem := bubblewrap_problem():
        yield Diagnosis("sandbox", "warning", f"checks run with no sandbox: {problem}")
    else:
        yield Diagnosis("sandbox", "ok", "checks run in bubblewrap")


def _forge() -> Iterator[Diagnosis]:
    if Git(Path.cwd()).optional("config", "remote.origin.url") is None:
        return
    if not os.environ.get("GITHUB_TOKEN"):
        yield Diagnosis(
            "token", "warning", "set GITHUB_TOKEN, for `publish` and to check the forge"
        )
        return

    with Repository(Path.cwd()) as repository:
        forge = forge_of(repository, "origin", say)
        try:
            details = forge.describe()
        except RequestRefused as refusal:
            raise CrewgateError(
                f"{refusal}: set GITHUB_TOKEN to one for {forge.repository}"
            ) from None
        if details.get("permissions", {}).get("push"):
            yield Diagnosis("token", "ok", f"its account may write to {forge.repository}")
        else:
            yield Diagnosis("token", "warning", "it only reads: `publish` needs write permission")
        branch, tree = (
            details["default_branch"],
            CommitSnapshot(repository, repository.commit("HEAD")),
        )
        ledger = load_policy(tree).settings.verdicts_branch
    if forge.requires_status(branch, CONTEXT):
        yield Diagnosis("protection", "ok", f"{branch} requires {CONTEXT}")
    else:
        fix = f"require the status {CONTEXT} in the branch protection of {branch}"
        yield Diagnosis("protection", "warning", f"no verdict stops a merge: {fix}")
    if forge.is_protected(ledger):
        yield Diagnosis("ledger", "ok", f"{ledger} is protected")
    else:
        fix = "protect it from deletion and forced pushes, once it exists"
        yield Diagnosis("ledger", "warning", f"any writer can rewrite {ledger}: {fix}")
