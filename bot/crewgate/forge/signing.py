"""Gives the workflow a key that signs the ledger, and lists that key in the policy."""

import json
import secrets
import subprocess

import yaml

from crewgate.base.documents import Document
from crewgate.base.errors import CrewgateError
from crewgate.base.files import scratch_folder
from crewgate.contracts.loader import SETTINGS_FILES
from crewgate.contracts.models import PolicyFile
from crewgate.forge.api import Forge
from crewgate.forge.api.environments import store_secret
from crewgate.records.change import Entry
from crewgate.repository.git import Repository
from crewgate.repository.remotes import PushRefused, Remote
from crewgate.repository.signing import KEY_VARIABLE, require_ssh_keygen
from crewgate.repository.snapshots import CommitSnapshot

_TITLE = "Sign crewgate's ledger"
_TEXT = "`crewgate doctor --fix` gave the workflow this key. Once it is listed, only it can record."


def sign_the_ledger(repository: Repository, forge: Forge, branch: str, ledger: str) -> str:
    """Returns what is left for the user to do. No copy of the private key is kept."""
    repository.require_identity()
    remote = Remote(repository, "origin")
    if not (tip := remote.fetch_branch(branch)):
        raise CrewgateError(f"the forge has no branch {branch}: push it first")
    tree = CommitSnapshot(repository, tip)
    path = next(filter(tree.entry, SETTINGS_FILES), SETTINGS_FILES[0])
    old = tree.read(entry) if (entry := tree.entry(path)) else b"pmo:\n"
    private, public = _new_key()
    settings: dict[str, object] = {"signers": [public], "sign_local": False}
    with_settings(path, old, settings)  # so that a policy which cannot take it changes nothing
    store_secret(forge, branch, KEY_VARIABLE, private)
    if last_unsigned := remote.tip(ledger):
        settings["signed_after"] = last_unsigned
    blob = repository.text("hash-object", "-w", "--stdin", stdin=with_settings(path, old, settings))
    new_tree = repository.write_tree(tip, {path: Entry("100644", blob)})
    commit = repository.text("commit-tree", "-p", tip, "-m", _TITLE, new_tree)
    try:
        if remote.advance(branch, commit, tip):
            return "run `git pull`"
    except PushRefused:
        pass  # the branch takes only pull requests
    remote.advance(side := f"crewgate-signing-{secrets.token_hex(4)}", commit, None)
    return f"merge {forge.open_pull(side, branch, _TITLE, _TEXT).html_url}"


def with_settings(path: str, policy: bytes, settings: dict[str, object]) -> bytes:
    """They go first under `pmo`, and every other character stays."""
    try:
        text = policy.decode()
        top = getattr(yaml.compose(text), "value", [])
        [(key, section)] = (pair for pair in top if pair[0].value == "pmo")
        if getattr(section, "flow_style", False):
            at = section.start_mark.index + 1
            added = json.dumps(settings)[1:-1] + (", " if section.value else "")
        else:
            line, newline = text[key.end_mark.index :].partition("\n")[0], "\n"
            if line.endswith("\r"):
                line, newline = line[:-1], "\r\n"
            at = key.end_mark.index + len(line)
            start = newline + " " * (section.start_mark.column if section.value else 2)
            added = "".join(f"{start}{name}: {json.dumps(settings[name])}" for name in settings)
        edited = (text[:at] + added + text[at:]).encode()
        if Document(path, edited).validate(PolicyFile).pmo.signers == settings["signers"]:
            return edited
    except (AttributeError, ValueError, yaml.YAMLError, CrewgateError):
        pass
    raise CrewgateError(
        f"{path} cannot take {', '.join(settings)}: remove those keys, and save it as UTF-8"
    )


def _new_key() -> tuple[str, str]:
    require_ssh_keygen()
    with scratch_folder() as scratch:
        command = ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "pmo", "-f", "key"]
        subprocess.run(command, cwd=scratch, check=True)
        return (scratch / "key").read_text(), (scratch / "key.pub").read_text().strip()
