"""The throwaway folders in which commands run, and how a command is started there."""

import copy
import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from crewgate.base.errors import CrewgateError
from crewgate.base.text import one_line, plain_output
from crewgate.records.dossier import SandboxKind
from crewgate.repository.copies import borrow_objects_at, check_out_copy, object_folders
from crewgate.repository.git import Repository
from crewgate.sandbox import environment, kernel, overlay, visible
from crewgate.sandbox.bubblewrap import sandbox_arguments
from crewgate.sandbox.memory import default_megabytes
from crewgate.sandbox.process import run_process

_INSIDE = Path("/run/crewgate")
_CHANGED_FILES = ".crewgate-changed-files"
# As GitHub Actions runs a step with `shell: bash`. The sandbox always shows these folders.
_BASH = shutil.which("bash", path="/bin:/usr/bin")
_SHELL = (_BASH, "--noprofile", "--norc", "-eo", "pipefail") if _BASH else ("/bin/sh", "-e")


class SandboxCopy:
    """A copy of a commit, with a home and a temporary folder of its own."""

    def __init__(
        self,
        repository: Repository,
        commit: str,
        scratch: Path,
        kind: SandboxKind,
        memory: int | None = None,
    ) -> None:
        self.checkout = repository.folder
        self._kind = kind
        self.is_mounted = is_mounted = kind == "bubblewrap"
        self.scratch = scratch
        self.newer_than_setup: set[str] = set()  # changed since the set-up read them
        self._memory = memory or default_megabytes()
        self._saved = scratch / "saved"
        self.saved_copy = self._saved / "copy"
        self._live_at(scratch / "live")
        self._hidden = {Path.home(), repository.common_dir, self.checkout}
        self.home.mkdir(parents=True)
        (self._state / "tmp").mkdir()
        check_out_copy(repository, commit, self.copy)
        # Mounted, the copy takes the checkout's place, so paths to the checkout lead to it.
        self.root = self.checkout if is_mounted else self.copy
        self.home_inside = _INSIDE / "home" if is_mounted else self.home
        self.variables = environment.general_variables() | {
            "HOME": str(self.home_inside),
            "TMPDIR": "/tmp" if is_mounted else str(self._state / "tmp"),
        }
        if rustup := self.variables.get("RUSTUP_HOME"):
            _link_toolchains(Path(rustup), self.home / ".rustup")
            self.variables["RUSTUP_HOME"] = str(self.home_inside / ".rustup")
        self.path = [self.relocated(folder) for folder in environment.listed_paths("PATH")]
        self._readable: dict[Path, Path] = {}
        if kind != "none":
            self.show_programs(*self.path)
            self.show(*visible.asked_for())
            own, *borrowed = object_folders(repository)
            borrow_objects_at(self.copy, self.lend(own, "objects"))
            self.show(*borrowed)

    def _live_at(self, state: Path) -> None:
        self._state = state  # all that a command may write
        self.copy = state / "copy"
        self.home = state / "home"

    def relocated(self, path: Path) -> Path:
        """Where a command finds the copy's counterpart of a path in the checkout."""
        inside = path.is_relative_to(self.checkout)
        return self.root / path.relative_to(self.checkout) if inside else path

    def show(self, *paths: Path) -> None:
        """Let commands read `paths`, where they are."""
        self._readable |= {path: path for path in paths}

    def show_programs(self, *folders: Path) -> None:
        # Nothing of the checkout may cover the judged files.
        outside = [folder for folder in folders if not folder.is_relative_to(self.checkout)]
        shown, private = visible.toolchains(outside)
        self.show(*(place for place in shown if not place.is_relative_to(self.checkout)))
        self._hidden = self._hidden | private

    def lend(self, folder: Path, name: str) -> Path:
        """Let commands read a folder that the copy would cover. Returns where they find it."""
        place = _INSIDE / name if self.is_mounted else folder
        self._readable[place] = folder
        return place

    def make_room(self, name: str) -> Path:
        """Clear a name at the top of the copy: the commit may hold a link there."""
        place = self.copy / name
        if place.is_dir() and not place.is_symlink():
            shutil.rmtree(place)
        else:
            place.unlink(missing_ok=True)
        return place

    def describe_change(self, base: str, paths: Iterable[str]) -> None:
        """Tell commands what the copy is to be compared with, and where it differs."""
        lines = "".join(f"{path}\n" for path in paths)
        overlay.write_text(self.home, _CHANGED_FILES, lines)
        self.variables["CREWGATE_BASE"] = base
        self.variables["CREWGATE_CHANGED_FILES"] = str(self.home_inside / _CHANGED_FILES)

    def run(
        self, command: str, timeout: float, network: bool = False, *, memory: int | None = None
    ) -> tuple[int | None, str]:
        """The exit code, or None at the timeout, and the output. `memory` only lowers the cap."""
        downloads = environment.download_variables() if network else {}
        variables = self.variables | downloads | {"PATH": os.pathsep.join(map(str, self.path))}
        variables |= environment.SETUP_VARIABLES if network else {}
        files = visible.download_files(downloads) if network else set()
        readable = {file: file for file in files} | self._readable
        arguments, confine = [*_SHELL, "-c", command], None
        if self.is_mounted:
            arguments = [*self._bubblewrap(readable, network), *arguments]
        elif self._kind != "none":
            # Not the folder above them, or a command could put a link in the copy's place.
            writable = [self.copy, self.home, self._state / "tmp"]
            confine = kernel.restriction(writable, readable, self._hidden, network)
        cap = min(memory or self._memory, self._memory)
        done = run_process(arguments, self.copy, variables, timeout, memory=cap, confine=confine)
        return done.exit_code, self._without_locations(plain_output(done.output))

    def save(self) -> None:
        """Put the files away, as they are. Commands then run only in what `restored` gives."""
        self._state.rename(self._saved)

    def discard_saved(self) -> None:
        remove_folder(self._saved)

    @contextmanager
    def restored(self, is_last_use: bool = False) -> Iterator["SandboxCopy"]:
        """A throwaway workspace with the saved files. The last use takes them, and copies none."""
        twin, spare = copy.copy(self), Path(mkdtemp(dir=self.scratch))
        twin.variables, twin.path = dict(self.variables), list(self.path)
        twin._readable, twin.newer_than_setup = dict(self._readable), set()
        if self.is_mounted:
            twin._live_at(spare / "live")
        elif self._state.exists():
            # With no mount, scripts spell out this one path. An outer use waits for this one.
            self._state.rename(spare / "outer")
        try:
            if is_last_use:
                self._saved.rename(twin._state)
            else:
                _copy_folder(self._saved, twin._state)
            yield twin
        finally:
            remove_folder(twin._state)
            if (spare / "outer").exists():
                (spare / "outer").rename(self._state)
            remove_folder(spare)

    def _bubblewrap(self, readable: dict[Path, Path], network: bool) -> list[str]:
        for place in readable:
            if place.is_relative_to(self.checkout):
                self._unlink_on_the_way(place.relative_to(self.checkout))
        writable = {self.home_inside: self.home, self.root: self.copy}
        arguments = sandbox_arguments(writable, readable, self._hidden, network)
        return [*arguments, "--chdir", str(self.root)]

    def _unlink_on_the_way(self, mount_point: Path) -> None:
        # bubblewrap follows links when it makes a mount point, and they may lead outside.
        for step in (*reversed(mount_point.parents), mount_point):
            if (self.copy / step).is_symlink():
                (self.copy / step).unlink()

    def _without_locations(self, output: str) -> str:
        for root in (self.copy, self.checkout):
            start = rf"(?:file://|(?<![\w./-])){re.escape(str(root))}"
            output = re.sub(rf"{start}(/(?=\S)|(?![\w.-]))", lambda m: "" if m[1] else ".", output)
        output = output.replace(str(self.home_inside), "~")
        return output.replace(str(self._state), "").replace(str(self.scratch), "")


def remove_folder(folder: Path) -> None:
    """Unlike `shutil.rmtree`, this also removes what a command made read-only."""
    with TemporaryDirectory(dir=folder.parent, ignore_cleanup_errors=True) as trash:
        if folder.exists():
            folder.rename(Path(trash, "used"))


def _link_toolchains(machines: Path, own: Path) -> None:
    """A home for rustup in which the set-up can add the toolchain that the project names."""
    (own / "toolchains").mkdir(parents=True)
    for toolchain in machines.glob("toolchains/*"):
        (own / "toolchains" / toolchain.name).symlink_to(toolchain)
    with suppress(OSError):  # rustup then has no default, as on the machine
        shutil.copyfile(machines / "settings.toml", own / "settings.toml")


def _copy_folder(source: Path, target: Path) -> None:
    done = subprocess.run(["cp", "-a", source, target], capture_output=True, check=False)
    if done.returncode:
        cause = one_line(plain_output(done.stderr), 300)
        raise CrewgateError(f"cannot copy the files that the set-up left: {cause}")
