"""What one set-up left, which other commits it holds for, and how a copy is brought to them."""

import filecmp
import os
import posixpath
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from crewgate.analysis.files.roles import is_lock_file
from crewgate.analysis.packages.paths import is_manifest
from crewgate.records.change import Entry
from crewgate.records.dossier import CheckResult
from crewgate.records.names import is_ledger_path
from crewgate.repository.copies import check_out_copy
from crewgate.repository.git import Repository
from crewgate.sandbox import overlay
from crewgate.sandbox.reads import ReadWatch, nearest
from crewgate.sandbox.startup import site_packages_in
from crewgate.sandbox.workspace import SandboxCopy

# Installers look for these without listing a folder, so a new one leaves no trace of a read.
_SETTINGS = re.compile(
    r"(^|/)(go\.(mod|work)|Cargo\.toml|build\.rs|Gemfile|composer\.json|pom\.xml|MANIFEST\.in"
    r"|[^/]*\.(gradle(\.kts)?|csproj|gemspec|gyp)|(uv|poetry|pdm|hatch)\.toml|pnpm-workspace\.yaml"
    r"|\.(npmrc|yarnrc(\.yml)?|nvmrc|python-version|tool-versions|gitattributes|gitmodules))$"
)


class Installation:
    """Make it once the set-up has ended, before anything else reads the copy."""

    def __init__(
        self,
        workspace: SandboxCopy,
        commit: str,
        files: Mapping[str, Entry],
        result: CheckResult,
        watch: ReadWatch,
    ) -> None:
        self.workspace = workspace
        self.result = result
        self.is_compiled = False
        self._commit = commit
        self._files = files
        self._folders = watch.folders
        self._used = watch.files_used()
        self._listed = watch.folders_listed()
        self.site_packages = site_packages_in(workspace.copy)
        self._is_editable = any(map(_has_editable_install, self.site_packages))
        self._installed_at = self._find_installed_folders()

    def holds_for(self, files: Mapping[str, Entry]) -> bool:
        """Whether the set-up would have done the same on a commit with these files."""
        return not any(self._depends_on(path, files.get(path)) for path in self._differing(files))

    def bring_to(
        self, copy: SandboxCopy, repository: Repository, commit: str, files: Mapping[str, Entry]
    ) -> None:
        if commit == self._commit:
            return
        is_exact = self.holds_for(files)
        # Git never runs in `copy` from outside the sandbox: the set-up could write its settings.
        with TemporaryDirectory(dir=copy.scratch) as name:
            fresh = Path(name, "copy")
            check_out_copy(repository, commit, fresh)
            for path in (".git/HEAD", ".git/index"):
                overlay.copy_file(fresh / path, copy.copy, path)
            for path in sorted(self._differing(files), key=lambda path: path in files):
                for place in [path] if is_exact else self._places(copy, path):
                    if path in files and not files[path].is_submodule:
                        overlay.copy_file(fresh / path, copy.copy, place)
                    else:
                        overlay.remove(copy.copy, place)

    def write(self, copy: SandboxCopy, changes: Mapping[str, str | None]) -> None:
        for path, text in changes.items():
            for place in self._places(copy, path):
                overlay.write_text(copy.copy, place, text)

    def _places(self, copy: SandboxCopy, path: str) -> list[str]:
        """The path and its installed copy. With none, notes in `copy` if the set-up read it."""
        if (folder := nearest(path, self._installed_at)) is not None:
            twin = f"{self._installed_at[folder]}/{path.removeprefix(folder).lstrip('/')}"
            if (copy.copy / twin).is_file() or path not in self._files:
                return [path, twin]
        if path in self._used or _is_setting(path):
            copy.newer_than_setup.add(path)
        return [path]

    def _differing(self, files: Mapping[str, Entry]) -> Iterable[str]:
        paths = {path for path, _ in self._files.items() ^ files.items()}
        return [path for path in paths if not is_ledger_path(path)]

    def _depends_on(self, path: str, new: Entry | None) -> bool:
        old = self._files.get(path)
        are_plain = all(entry.is_file for entry in (old, new) if entry)
        if _is_setting(path) or path in self._used or not are_plain:
            return True
        if old and new:
            return old.mode != new.mode
        if new and os.path.lexists(self.workspace.saved_copy / path):
            return True
        folder = nearest(path, self._folders) or ""
        if folder not in self._listed:
            return False
        # An editable install lists folders to find packages, and takes in their new files itself.
        if not self._is_editable or folder != posixpath.dirname(path):
            return True
        return any(
            posixpath.dirname(used) == folder and Path(used).suffix == Path(path).suffix
            for used in self._used
            if not _is_setting(used)
        )

    def _find_installed_folders(self) -> dict[str, str]:
        """For each folder of the commit whose files the set-up installed, where they went."""
        root, found = self.workspace.copy, {}
        for packages in self.site_packages:
            names = {entry.name for entry in packages.iterdir()}
            for path in sorted(self._used):
                parts = path.split("/")
                for start in (index for index, part in enumerate(parts) if part in names):
                    twin = packages.joinpath(*parts[start:])
                    are_files = twin.is_file() and overlay.is_plain_file(root, path)
                    if are_files and filecmp.cmp(root / path, twin, shallow=False):
                        found[posixpath.dirname(path)] = str(twin.parent.relative_to(root))
                        break
        return found


def _is_setting(path: str) -> bool:
    return is_manifest(path) or is_lock_file(path) or bool(_SETTINGS.search(path))


def _has_editable_install(packages: Path) -> bool:
    origins = (file for file in packages.glob("*.dist-info/direct_url.json") if file.is_file())
    return any(re.search(rb'"editable":\s*true', file.read_bytes()) for file in origins)
