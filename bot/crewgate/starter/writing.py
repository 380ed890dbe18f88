"""Writes the drafted files into the work tree, and loses nothing that is there."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from crewgate.base.errors import CrewgateError
from crewgate.base.files import write_files
from crewgate.contracts.loader import load_policy
from crewgate.contracts.policy import is_contract_path
from crewgate.crews.loader import crew_paths
from crewgate.forge.workflows import workflow_paths
from crewgate.repository.git import Repository
from crewgate.repository.snapshots import WorkTreeSnapshot
from crewgate.starter.clients import SERVERS, SKILL, servers_with_ours, skill
from crewgate.starter.drafting import STORY_TEMPLATE, draft_files
from crewgate.starter.hooks import clients_in_use, hook_settings


@dataclass(frozen=True)
class Started:
    written: list[str]
    kept: list[str]
    setup: str | None
    checks: dict[str, str]


def start(
    repository: Repository,
    source: str | None = None,
    claude: bool = False,
    gate: bool = False,
    hooks: bool = False,
    clients: Sequence[str] = (),
) -> Started:
    """`hooks` without `gate` drafts nothing: it must not bring a crew to whoever chose none."""
    root, tree = repository.folder, WorkTreeSnapshot(repository)
    load_policy(tree)  # nothing is written beside a broken contract
    files = {} if hooks and not gate else draft_files(tree, source, gate)
    ours = [*filter(is_contract_path, tree.files("contracts")), *crew_paths(tree), STORY_TEMPLATE]
    kept = [path for path in [*ours, *workflow_paths(tree)] if tree.entry(path)]
    # Each is the user's own file with crewgate added, or None if crewgate is in it.
    merged = hook_settings(root, clients or clients_in_use(root)) if hooks else {}
    if claude:
        merged[SERVERS] = servers_with_ours(root)
        merged[SKILL] = None if tree.entry(SKILL) else skill()
    kept += [path for path, text in merged.items() if text is None]
    files |= {path: text for path, text in merged.items() if text}
    for path in files:
        _require_plain_folders(root, Path(path))
        if path not in merged and os.path.lexists(root / path):
            raise CrewgateError(f"{path} is in the way: move it, then run init again")
    write_files({root / path: text for path, text in files.items()})
    settings = load_policy(WorkTreeSnapshot(repository)).settings
    return Started(list(files), kept, settings.setup, settings.checks)


def add_file(repository: Repository, path: str, text: str) -> None:
    _require_plain_folders(repository.folder, Path(path))
    if os.path.lexists(repository.folder / path):
        raise CrewgateError(f"{path} is in the way: move it, then try again")
    write_files({repository.folder / path: text})


def _require_plain_folders(root: Path, path: Path) -> None:
    for folder in path.parents[:-1]:
        if (root / folder).is_symlink() or (root / folder).is_file():
            raise CrewgateError(
                f"{folder} is a file or a link, and crewgate needs a folder there: "
                "move it, then run init again"
            )
