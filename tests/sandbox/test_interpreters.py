"""The set-up gets the Python that the project asks for."""

import os
import platform
import shutil
import sys
from pathlib import Path

import pytest

from crewgate.base.errors import CrewgateError
from crewgate.sandbox.python import find_python, wanted_python
from support.forges.tools import program
from support.outside import unavailable

OURS = Path(sys.executable).resolve()


def requires(versions):
    return {"pyproject.toml": f"[project]\nrequires-python = '{versions}'\n"}


@pytest.mark.parametrize(
    ("files", "chosen"),
    [
        ({".python-version": "3.61\n"}, "3.61.10"),
        ({".python-version": "\ufeff# pinned\r\n3.61.2\r\n3.62\r\n"}, "3.61.2"),
        ({".python-version": "3.61.7"}, "3.61.10"),
        ({".python-version": "cpython@3.62", **requires(">=3.8")}, "3.62.0"),
        ({".python-version": "my-virtualenv", **requires(">=3.60")}, "3.62.0"),
        (requires(">=3.60, <3.62"), "3.61.10"),
        (requires(">=3.8"), "ours"),
        ({".python-version": platform.python_version()}, "ours"),
        (requires(">=3.64"), None),
    ],
)
def test_the_choice_among_installed_versions(tmp_path, monkeypatch, files, chosen):
    monkeypatch.setenv("PYENV_ROOT", str(tmp_path))
    for version in ("3.61.2", "3.61.10", "3.62.0", "3.63.0a1"):
        program = tmp_path / f"versions/{version}/bin/python3"
        program.parent.mkdir(parents=True)
        program.write_text(f"#!/bin/sh\necho Python {version}\n")
        program.chmod(0o755)
    (project := tmp_path / "project").mkdir()
    for name, text in files.items():
        (project / name).write_text(text)

    found = find_python(wanted_python(project), [OURS], project)

    assert (found and ("ours" if found == OURS else found.parts[-3])) == chosen


@pytest.mark.parametrize("text", ["[project", "project = 1", "project.requires-python = 'new'", ""])
def test_an_unreadable_manifest_asks_for_nothing(tmp_path, text):
    (tmp_path / "pyproject.toml").write_text(text)

    assert wanted_python(tmp_path) is None


@pytest.mark.real
def test_checks_run_on_another_real_python(sandboxed):
    minor = f"3.{sys.version_info.minor}"
    sandboxed.commit({"app.py": "", **requires(f">=3.8, !={minor}.*")})
    if not find_python(wanted_python(sandboxed.folder), [], sandboxed.folder):
        unavailable("no second version of Python is installed")

    check = sandboxed.check("python --version", setup="pip --version")

    assert check.passed
    assert not check.output.startswith(f"Python {minor}.")


def test_a_version_that_is_not_installed_gives_no_verdict(unsandboxed, monkeypatch):
    folders = os.environ["PATH"].split(os.pathsep)
    monkeypatch.setenv(
        "PATH", os.pathsep.join(f for f in folders if not shutil.which("uv", path=f))
    )
    unsandboxed.commit({".python-version": "3.99\n"})
    assert unsandboxed.check("true", setup="true").passed  # it is no Python project

    unsandboxed.commit({"app.py": ""})
    with pytest.raises(CrewgateError, match=r"\.python-version asks for Python ==3\.99\.\*"):
        unsandboxed.check("true", setup="true")


@pytest.mark.real
def test_uv_is_asked_for_a_version_that_is_not_installed(sandboxed, monkeypatch, tmp_path):
    (tmp_path / "mirror").mkdir()
    (tmp_path / "tools").mkdir()
    (tmp_path / "tools/uv").symlink_to(program("uv"))
    monkeypatch.setenv("PATH", str(tmp_path / "tools"), prepend=os.pathsep)
    monkeypatch.setenv("UV_PYTHON_INSTALL_MIRROR", (tmp_path / "mirror").as_uri())
    sandboxed.commit({"app.py": "", **requires("==3.9.2")})

    with pytest.raises(CrewgateError, match=r"uv could not download it: .*mirror.*cpython-3\.9\.2"):
        sandboxed.check("true", setup="true")


def test_no_file_of_the_project_is_run_to_learn_its_version(tmp_path):
    (tmp_path / ".python-version").write_text("3.99\n")
    (python := tmp_path / "python3").write_text("#!/bin/sh\necho Python 3.99.0\n")
    python.chmod(0o755)

    assert find_python(wanted_python(tmp_path), [python], tmp_path) is None
