"""Writes the drafted files into the work tree, and never over anything."""

from dataclasses import dataclass
from pathlib import Path

from crewgate.contracts.loader import load_policy
from crewgate.contracts.policy import is_contract_path
from crewgate.crews.loader import crew_paths
from crewgate.errors import CrewgateError
from crewgate.forge.workflows import WORKFLOWS
from crewgate.repository.git import Repository
from crewgate.repository.snapshots import WorkTreeSnapshot
from crewgate.starter.drafting import STORY_TEMPLATE, draft_files


@dataclass(frozen=True)
class Started:
    written: list[str]
    kept: list[str]
    setup: str | None
    checks: dict[str, str]


def start(repository: Repository, source: str | None = None) -> Started:
    tree = WorkTreeSnapshot(repository)
    files = draft_files(tree, source)
    ours = [*filter(is_contract_path, tree.files("contracts")), *crew_paths(tree), STORY_TEMPLATE]
    kept = [path for path in [*ours, *WORKFLOWS] if tree.entry(path)]
    for path in files:
        _require_plain_folders(repository.folder, Path(path))
    for path, text in files.items():
        file = repository.folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("x", encoding="utf-8") as stream:
            stream.write(text)
    settings = load_policy(WorkTreeSnapshot(repository)).settings
    return Started(list(files), kept, settings.setup, settings.checks)


def _require_plain_folders(root: Path, path: Path) -> None:
    for folder in path.parents[:-1]:
        if (root / folder).is_symlink() or (root / folder).is_file():
            raise CrewgateError(
                f"{folder} is a file or a link, and crewgate needs a folder there: "
                "move it, then run init again"
            )
