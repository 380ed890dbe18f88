"""Finds a Python of the version that a project asks for."""

import os
import re
import subprocess
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from crewgate.sandbox import environment, overlay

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
    return max(found, key=lambda it: (found[it] == wanted.exactly, found[it]), default=None)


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
