"""The throwaway folders in which commands run, and how a command is started there."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from crewgate.errors import CrewgateError
from crewgate.repository.copies import borrow_objects_at, check_out_copy, object_folders
from crewgate.repository.git import Repository
from crewgate.sandbox import environment, visible
from crewgate.sandbox.bubblewrap import sandbox_arguments
from crewgate.sandbox.process import run_process
from crewgate.text import one_line, plain_output

_INSIDE = Path("/run/crewgate")


class Workspace:
    """A copy of a commit, with a home and a temporary folder of its own."""

    def __init__(self, repository: Repository, commit: str, scratch: Path, sandboxed: bool) -> None:
        self.checkout = repository.folder
        self.sandboxed = sandboxed
        self._scratch = scratch
        self._state = scratch / "live"  # all that a command may write
        self._hidden = [Path.home(), repository.common_dir]
        self.copy = self._state / "copy"
        self.home = self._state / "home"
        self.home.mkdir(parents=True)
        (self._state / "tmp").mkdir()
        check_out_copy(repository, commit, self.copy)
        # In the sandbox the copy takes the checkout's place, so paths to the checkout lead to it.
        self.root = self.checkout if sandboxed else self.copy
        self.home_inside = _INSIDE / "home" if sandboxed else self.home
        self.variables = environment.general_variables() | {
            "HOME": str(self.home_inside),
            "TMPDIR": "/tmp" if sandboxed else str(self._state / "tmp"),
        }
        self.path = [self.relocated(folder) for folder in environment.listed_paths("PATH")]
        self._readable: dict[Path, Path] = {}
        if sandboxed:
            self.show_programs(*self.path)
            self.show(*visible.asked_for())
            own, *borrowed = object_folders(repository)
            borrow_objects_at(self.copy, self.lend(own, "objects"))
            self.show(*borrowed)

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
        self.show(*(p for p in visible.toolchains(outside) if not p.is_relative_to(self.checkout)))

    def lend(self, folder: Path, name: str) -> Path:
        """Let commands read a folder that the copy would cover. Returns where they find it."""
        if not self.sandboxed:
            return folder
        self._readable[_INSIDE / name] = folder
        return _INSIDE / name

    def make_room(self, name: str) -> Path:
        """Clear a name at the top of the copy: the commit may hold a link there."""
        place = self.copy / name
        if place.is_dir() and not place.is_symlink():
            shutil.rmtree(place)
        else:
            place.unlink(missing_ok=True)
        return place

    def run(self, command: str, timeout: int, network: bool = False) -> tuple[int | None, str]:
        """The exit code, or None at the timeout, and the output."""
        downloads = environment.download_variables() if network else {}
        variables = self.variables | downloads | {"PATH": os.pathsep.join(map(str, self.path))}
        wrapper = self._wrapper(downloads, network) if self.sandboxed else []
        done = run_process([*wrapper, "/bin/sh", "-c", command], self.copy, variables, timeout)
        return done.exit_code, self._without_locations(plain_output(done.output))

    @contextmanager
    def undone_afterwards(self) -> Iterator[None]:
        saved = self._scratch / "saved"
        done = subprocess.run(["cp", "-a", self._state, saved], capture_output=True, check=False)
        if done.returncode:
            cause = one_line(plain_output(done.stderr), 300)
            raise CrewgateError(f"cannot copy the files for the next check: {cause}")
        yield
        with TemporaryDirectory(dir=self._scratch, ignore_cleanup_errors=True) as trash:
            self._state.rename(Path(trash, "used"))
        saved.rename(self._state)

    def _wrapper(self, downloads: dict[str, str], network: bool) -> list[str]:
        files = visible.download_files(downloads) if network else set()
        readable = {file: file for file in files} | self._readable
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
        return output.replace(str(self._state), "").replace(str(self._scratch), "")
