"""`crewgate doctor`."""

from collections.abc import Callable, Iterator
from pathlib import Path

from crewgate.base.errors import CrewgateError
from crewgate.base.text import counted
from crewgate.cli import doctor_forge
from crewgate.cli.options import (
    Format,
    Parser,
    add_allow_remote,
    number,
)
from crewgate.cli.output import show, table
from crewgate.contracts.loader import load_policy
from crewgate.forge.doctor import Diagnosis
from crewgate.gate.signatures import own_signer, signing_settings
from crewgate.llm.hosts import find_openai_host
from crewgate.llm.model import DEFAULT_MODEL, OPENAI_PREFIX, Connection, Silent
from crewgate.llm.ollama.server import probe
from crewgate.llm.openai.server import connect_openai
from crewgate.repository.git import Git, Repository
from crewgate.repository.signing import configured_key
from crewgate.repository.snapshots import CommitSnapshot
from crewgate.sandbox import find_confinement

_SERVER_SECONDS = 60


def add_to(parent: Parser) -> None:
    parser = parent.command("doctor", command)
    parser.option("--model", "M", "The model to look for.", default=DEFAULT_MODEL)
    add_allow_remote(parser)
    parser.formats(Format.TEXT)
    parser.flag("--fix", "Protect the ledger, rehearse, and require the status. Asks first.")
    parser.flag("--yes", "With --fix: do not ask.")
    parser.flag("--rehearse", "See a throwaway pull request get its verdict.")
    seconds = number(float, 0)
    parser.option("--wait", "SECONDS", "How long a rehearsal waits.", type=seconds, default=900)


def command(
    model: str, allow_remote: bool, form: Format, fix: bool, yes: bool, rehearse: bool, wait: float
) -> None:
    """Check what crewgate needs, and say how to mend what is missing. Exit 2 on a problem."""
    found = [*_tried("git", _git), *_tried("repository", _repository)]
    if fix or rehearse:  # these are about the forge, whose jobs need nothing of this machine
        found += _tried("token", lambda: doctor_forge.set_up(fix, yes, rehearse, wait))
    else:
        if model.startswith(OPENAI_PREFIX):
            found += _tried("server", lambda: _openai(model, allow_remote))
        else:
            found += _tried("ollama", lambda: _ollama(model))
        found += [*_tried("sandbox", _sandbox), *_tried("token", doctor_forge.examine)]
    rows = [(each.state, each.check, each.detail) for each in found]
    checks = [{"check": check, "state": state, "detail": detail} for state, check, detail in rows]
    show({"checks": checks}, table(rows), form)
    raise SystemExit(2 if any(each.state == "problem" for each in found) else 0)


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
        yield from _tried("signing", lambda: _signing(repository))


def _signing(repository: Repository) -> Iterator[Diagnosis]:
    if not configured_key(repository):
        if signing_settings(repository).signers:
            yield Diagnosis(
                "signing", "ok", "`signers` are listed; this clone's records are unsigned"
            )
    elif name := own_signer(repository):
        yield Diagnosis("signing", "ok", f"this clone signs its records as {name}")
    else:
        fix = "add the line of its .pub file to `signers` in contracts/pmo.yaml"
        yield Diagnosis("signing", "warning", f"the signing key is not listed: {fix}")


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
    kind, problem, is_allowed = find_confinement()
    if not is_allowed:
        yield Diagnosis("sandbox", "problem", f"no check can run: {problem}")
    elif problem:
        yield Diagnosis("sandbox", "warning", f"checks run with no sandbox, as {problem}")
    else:
        yield Diagnosis("sandbox", "ok", f"checks run in {kind}")
