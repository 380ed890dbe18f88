"""Gives commands a Python environment that imports the copy, not the user's checkout."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Collection, Iterable
from importlib import resources
from pathlib import Path

from crewgate.base.errors import CrewgateError
from crewgate.base.text import one_line
from crewgate.sandbox.interpreters import WantedPython, find_python, wanted_python
from crewgate.sandbox.workspace import SandboxCopy

_VENV_SECONDS = 300
_MAX_SCRIPT_BYTES = 100_000
_BRINGS_ITS_OWN_PYTHON = re.compile(r"\b(uv|conda|(micro)?mamba|pixi|pyenv|mise|asdf)\b")
_HOOK = "_crewgate_relocation"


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
