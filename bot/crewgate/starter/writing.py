"""Writes the drafted files into the work tree, and loses nothing that is there."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from crewgate.base.errors import CrewgateError
from crewgate.base.files import write_files
from crewgate.contracts.loader import load_policy
from crewgate.contracts.policy import is_contract_path
from crewgate.crews.loader import crew_paths
from crewgate.forge.wheel import WHEEL, pack_wheel
from crewgate.forge.workflows import Workflows, workflows_for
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
    origin = repository.optional("config", "remote.origin.url")
    workflows = workflows_for(tree, source, not gate, origin)
    files: dict[str, str | bytes] = {}
    if gate or not hooks:
        files |= draft_files(tree, source, gate, origin)
    if source is None and f"{workflows.installer}/install.sh" in files:
        files[f"{workflows.installer}/{WHEEL}"] = pack_wheel()
    grown = {} if gate or hooks else _gates_with_crews(tree, workflows)
    ours = [*filter(is_contract_path, tree.files("contracts")), *crew_paths(tree), STORY_TEMPLATE]
    ours += [*workflows.paths, *tree.files(workflows.installer)]
    kept = [path for path in ours if tree.entry(path) and path not in grown]
    # Each is the user's own file with crewgate added, or None if crewgate is in it.
    merged = hook_settings(root, clients or clients_in_use(root)) if hooks else {}
    merged |= grown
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


def _gates_with_crews(tree: WorkTreeSnapshot, workflows: Workflows) -> dict[str, str]:
    """The new text of each workflow file that is still as `init --gate` wrote it."""
    entries = {path: entry for path in workflows.paths if (entry := tree.entry(path))}
    if not entries:
        return {}
    old, new = replace(workflows, crews=False).files(), workflows.files()
    unedited = (path for path, entry in entries.items() if tree.read(entry) == old[path].encode())
    return {path: new[path] for path in unedited if new[path] != old[path]}


def _require_plain_folders(root: Path, path: Path) -> None:
    for folder in path.parents[:-1]:
        if (root / folder).is_symlink() or (root / folder).is_file():
            raise CrewgateError(
                f"{folder} is a file or a link, and crewgate needs a folder there: "
                "move it, then run init again"
            )
