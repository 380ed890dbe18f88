"""Gives commands a Python of the version that the project asks for, which imports the copy."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from importlib import resources
from pathlib import Path
from typing import NamedTuple

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from crewgate.base.errors import CrewgateError
from crewgate.base.text import one_line
from crewgate.sandbox import environment, overlay
from crewgate.sandbox.workspace import SandboxCopy

_PIN = re.compile(r"^[ \t]*(?:c?python[-@]?)?(3\.\d+)(\.\d+)?[ \t]*$", re.MULTILINE)
_PROGRAM = re.compile(r"python3(\.\d+)?")
_PROBE_SECONDS = 20
# Version managers: the variable that names each one's folder, its default, and what it holds.
_MANAGERS = (
    ("PYENV_ROOT", "~/.pyenv", "versions/*"),
    ("UV_PYTHON_INSTALL_DIR", "~/.local/share/uv/python", "cpython-*"),
    ("ASDF_DATA_DIR", "~/.asdf", "installs/python/*"),
    ("MISE_DATA_DIR", "~/.local/share/mise", "installs/python/*"),
    ("RUNNER_TOOL_CACHE", "/opt/hostedtoolcache", "Python/*/*"),
)
_VENV_SECONDS = 300
_MAX_SCRIPT_BYTES = 100_000
_BRINGS_ITS_OWN_PYTHON = re.compile(r"\b(uv|conda|(micro)?mamba|pixi|pyenv|mise|asdf)\b")
_HOOK = "_crewgate_relocation"


class WantedPython(NamedTuple):
    file: str  # that asks for it
    versions: SpecifierSet
    exactly: Version | None = None  # preferred, though any release of its minor version will do


def wanted_python(root: Path) -> WantedPython | None:
    """A file that cannot be read asks for nothing: the installer says what is wrong with it."""
    if pin := _PIN.search(_text(root, ".python-version")):
        exactly = Version(pin[1] + pin[2]) if pin[2] else None
        return WantedPython(".python-version", SpecifierSet(f"=={pin[1]}.*"), exactly)
    with suppress(ValueError, KeyError, TypeError):
        versions = tomllib.loads(_text(root, "pyproject.toml"))["project"]["requires-python"]
        return WantedPython("pyproject.toml", SpecifierSet(str(versions)))
    return None


def find_python(wanted: WantedPython, preferred: list[Path], checkout: Path) -> Path | None:
    """The first of `preferred` that fits, else the newest installed one that does."""

    def fitting(pythons: Iterable[Path]) -> Iterator[tuple[Path, Version]]:
        # Each is run outside the sandbox, so none may be a file of the judged project.
        for python in (each for each in pythons if not each.is_relative_to(checkout)):
            if (version := _version(python)) and wanted.versions.contains(
                version, prereleases=False
            ):
                yield python, version

    for python, version in fitting(preferred):
        if wanted.exactly in (None, version):
            return python
    found = dict(fitting([*preferred, *_installed()]))
    return max(found, key=lambda path: (found[path] == wanted.exactly, found[path]), default=None)


def _installed() -> Iterable[Path]:
    # A shim's version depends on where it runs. Its manager's folder has the real ones.
    folders = [folder for folder in environment.listed_paths("PATH") if folder.name != "shims"]
    for variable, default, pattern in _MANAGERS:
        home = Path(os.environ.get(variable) or default).expanduser()
        folders += sorted(home.glob(f"{pattern}/bin"))
    programs = (program for folder in folders for program in sorted(folder.glob("python3*")))
    return dict.fromkeys(each.resolve() for each in programs if _PROGRAM.fullmatch(each.name))


def _version(python: Path) -> Version | None:
    with suppress(OSError, ValueError, subprocess.SubprocessError):
        said = subprocess.check_output(
            [python, "--version"], stderr=subprocess.DEVNULL, text=True, timeout=_PROBE_SECONDS
        )
        return Version(said.removeprefix("Python ").split("+")[0])
    return None


def _text(root: Path, path: str) -> str:
    is_there = overlay.is_plain_file(root, path)
    return (root / path).read_text("utf-8-sig", "replace") if is_there else ""


def make_fresh_environment(workspace: SandboxCopy, setup: str, files: Collection[str]) -> None:
    """An empty `.venv` in the copy, so that no set-up installs into the user's."""
    own = _own_environment(workspace.checkout)
    usual = [*([_interpreter(own)] if own else []), Path(sys.executable).resolve()]
    workspace.make_room(".venv")
    # Installing pip takes seconds, which other languages' projects are spared.
    is_python = "pip" in setup or any(file.endswith(".py") for file in files)
    wanted = wanted_python(workspace.copy) if is_python else None
    python = find_python(wanted, usual, workspace.checkout) if wanted else None
    if wanted and not python and not _BRINGS_ITS_OWN_PYTHON.search(setup):
        _make_with_downloaded_python(workspace, wanted)
    else:
        _make_with(workspace, python or usual[0], with_pip=is_python)
    (workspace.copy / ".venv/.gitignore").write_text("*\n")
    _activate(workspace, workspace.root / ".venv")


def _make_with(workspace: SandboxCopy, python: Path, with_pip: bool) -> None:
    workspace.show_programs(python.parent)
    command = [str(python), "-I", "-m", "venv", *([] if with_pip else ["--without-pip"]), ".venv"]
    exit_code, output = workspace.run(shlex.join(command), _VENV_SECONDS)
    if exit_code != 0:
        raise CrewgateError(
            f"{python} cannot make a virtual environment for the set-up: {one_line(output, 400)}"
        )


def _make_with_downloaded_python(workspace: SandboxCopy, wanted: WantedPython) -> None:
    """uv puts it in the throwaway home."""
    cause = "install one, or uv, which downloads it"
    if shutil.which("uv"):
        version = str(wanted.exactly or wanted.versions)
        flags = ["--no-config", "--no-project", "--seed", "--python", version]
        command = shlex.join(["uv", "venv", *flags, ".venv"])
        exit_code, output = workspace.run(command, _VENV_SECONDS, network=True)
        if exit_code == 0:
            return
        cause = f"install one, as uv could not download it: {one_line(output, 400)}"
    raise CrewgateError(
        f"{wanted.file} asks for Python {wanted.versions}, and this machine has none: {cause}"
    )


def compile_packages(workspace: SandboxCopy) -> None:
    """uv leaves no bytecode, and commands write none, so each would compile its imports again."""
    # A file that does not compile is only slower to import.
    workspace.run(".venv/bin/python -I -S -m compileall -qq .venv/lib", _VENV_SECONDS)


def lend_own_environment(workspace: SandboxCopy) -> None:
    """The user's packages, with the copy in the place of whatever came from the checkout."""
    hook = _relocation_hook(workspace)
    (workspace.home / ".crewgate").mkdir()
    (workspace.home / ".crewgate/sitecustomize.py").write_text(hook, encoding="utf-8")
    workspace.variables["PYTHONPATH"] = str(workspace.home_inside / ".crewgate")
    own = _own_environment(workspace.checkout)
    if own is None:
        return
    place = workspace.make_room(own.name) if own.parent == workspace.checkout else None
    workspace.show(own)
    workspace.show_programs(own / "bin", _interpreter(own).parent, *_linked_from(own))
    if workspace.is_mounted:
        _activate(workspace, own)
    else:
        place = place or workspace.home / ".crewgate/venv"
        _stand_in(own, place, hook)
        _activate(workspace, place)


def show_named_environments(workspace: SandboxCopy, commands: Iterable[str]) -> None:
    """A check may call `/opt/envs/shop/bin/pytest`. Only virtual environments open so easily."""
    named = re.findall(r"(?<![\w./-])(/[\w./+@-]+)/bin/\w", " ".join(commands))
    for venv in map(Path, map(os.path.normpath, named)):
        if os.access(venv / "pyvenv.cfg", os.R_OK):
            workspace.show_programs(venv / "bin", *_linked_from(venv))


def _own_environment(checkout: Path) -> Path | None:
    active = os.environ.get("VIRTUAL_ENV")
    folders = [checkout / ".venv", checkout / "venv", *([checkout / active] if active else [])]
    return next((f for f in folders if (f / "pyvenv.cfg").is_file() and _is_usable(f)), None)


def _is_usable(venv: Path) -> bool:
    return (venv / "bin/python").exists()


def _interpreter(venv: Path) -> Path:
    return (venv / "bin/python").resolve()


def _linked_from(venv: Path) -> list[Path]:
    """The base interpreter's folder as the environment spells it, which may be through a link."""
    rows = (row.partition("=") for row in (venv / "pyvenv.cfg").read_text().splitlines())
    return [Path(value.strip()) for key, _, value in rows if key.strip() == "home"]


def _activate(workspace: SandboxCopy, venv: Path) -> None:
    workspace.path.insert(0, venv / "bin")
    workspace.variables["VIRTUAL_ENV"] = str(venv)


def _relocation_hook(workspace: SandboxCopy) -> str:
    source = (resources.files(__package__) / "relocation.py").read_text(encoding="utf-8")
    return f"{source}\n\nrelocate({str(workspace.checkout)!a}, {str(workspace.root)!a})\n"


def _stand_in(own: Path, place: Path, hook: str) -> None:
    """An environment that reads the packages of `own`, and takes any install itself.

    It loads the hook on its own, so a command that sets PYTHONPATH or passes -I still gets it.
    """
    (place / "bin").mkdir(parents=True)
    (place / ".gitignore").write_text("*\n")
    shutil.copy(own / "pyvenv.cfg", place)
    for program in (own / "bin").iterdir():
        twin = place / "bin" / program.name
        if _is_script(program):
            twin.write_bytes(program.read_bytes().replace(bytes(own), bytes(place)))
            shutil.copymode(program, twin)
        else:
            twin.symlink_to(program)
    for packages in own.glob("lib*/*/site-packages"):
        twin = place / packages.relative_to(own)
        twin.mkdir(parents=True)
        (twin / f"{_HOOK}.py").write_text(hook, encoding="utf-8")
        line = f"import site; site.addsitedir({str(packages)!a}); import {_HOOK}\n"
        (twin / f"{_HOOK}.pth").write_text(line)


def _is_script(file: Path) -> bool:
    is_small = file.is_file() and not file.is_symlink() and file.stat().st_size < _MAX_SCRIPT_BYTES
    return is_small and b"\0" not in file.read_bytes()
