"""The set-up and test commands of a Python project."""

import re
import shlex
from collections.abc import Mapping

from crewgate.starter.manifests import Project, Recipe, table
from crewgate.starter.roles import is_python_test

_TEST_NAMES = ("test", "tests", "testing", "dev", "develop", "development")
_PIP = "pip install -q"
OUR_FOLDERS = ("contracts", "crews", "stories", "reports")
_PACKAGES = re.compile(r"\b(?:packages|py[-_]modules|package[-_]dir|ext[-_]modules)\b")
_PLUGINS = {
    "pytest-cov": r"--(?:no-)?cov\b",
    "pytest-xdist": r"(?:-n[ =\d'a]|--numprocesses|--dist\b)",
    "pytest-timeout": "--timeout",
    "pytest-asyncio": "--asyncio-mode",
    "pytest-benchmark": "--benchmark-",
    "pytest-rerunfailures": "--reruns",
}
_POETRY = f"python -m venv ~/poetry && ~/poetry/bin/{_PIP} poetry && ~/poetry/bin/poetry"


def recipe(project: Project) -> Recipe | None:
    if not any(map(is_python_test, project.layout.paths)):
        return None
    pyproject = project.toml("pyproject.toml")
    own_runner = _own_runner(project)
    runner = [] if own_runner else ["pytest", *_plugins(project, pyproject)]
    test = own_runner or "python -m pytest -q"
    if project.has("uv.lock"):
        steps = _uv(pyproject, runner)
    elif project.has("poetry.lock") or table(pyproject, "tool", "poetry", "dependencies"):
        steps = _poetry(pyproject, runner)
    else:
        steps = _pip(project, pyproject, runner)
        if project.layout.sources("src") and not _is_installable(project, pyproject):
            test = f"PYTHONPATH=src {test}"
    if finds_packages_by_itself(project):
        steps.insert(0, f"rm -rf {' '.join(OUR_FOLDERS)}")  # of the throwaway copy
    return Recipe(" && ".join(steps), test)


def installation(project: Project, tool: str, arguments: str, version: str) -> str:
    """The step that installs a tool as the project pins it. Empty if the set-up has it already."""
    if tool == "pytest":
        plugins = _plugins_for(arguments)
        return f"{_PIP} {' '.join(plugins)}" if plugins else ""
    pyproject, has_uv = project.toml("pyproject.toml"), project.has("uv.lock")

    def smallest(*keys: str) -> str:
        choices = table(pyproject, *keys)
        names = [name for name in choices if re.search(rf"'{tool}(?![\w-])", str(choices[name]))]
        return shlex.quote(min(names, key=lambda name: len(str(choices[name])))) if names else ""

    sync = "uv sync -q --inexact --no-default-groups"
    if group := smallest("dependency-groups"):
        install = sync if has_uv else f"{_PIP} --upgrade pip && {_PIP}"
        return f"{install} --group {group}"
    if extra := smallest("project", "optional-dependencies"):
        return f"{sync} --extra {extra}" if has_uv else f"{_PIP} -e '.[{extra}]'"
    for file in project.layout.paths:
        is_a_list = re.fullmatch(r"[\w-]*requirements[\w/-]*\.txt", file)
        if is_a_list and re.search(rf"(?m)^{tool}(?![\w-])", project.text(file)):
            return f"{_PIP} -r {file}"
    return f"{_PIP} {tool}{f'=={version}' if version else ''}"


def finds_packages_by_itself(project: Project) -> bool:
    """setuptools then takes crewgate's folders for more packages, and refuses to build."""
    pyproject, layout = project.toml("pyproject.toml"), project.layout
    backend = table(pyproject, "build-system").get("build-backend", "setuptools")
    if not (_is_installable(project, pyproject) and str(backend).startswith("setuptools")):
        return False
    settings = [
        *table(pyproject, "tool", "setuptools"),
        *table(project.ini("setup.cfg"), "options"),
    ]
    is_told = _PACKAGES.search(f"{' '.join(settings)} {project.text('setup.py')}")
    return not (is_told or layout.folders("src") or any(map(layout.sources, ("src", *OUR_FOLDERS))))


def _plugins(project: Project, pyproject: Mapping[str, object]) -> list[str]:
    """Those whose options the project always gives pytest, which stops on an unknown one."""
    sections = [
        table(pyproject, "tool", "pytest"),
        table(pyproject, "tool", "pytest", "ini_options"),
        table(project.ini("setup.cfg"), "tool:pytest"),
        *(table(project.ini(file), "pytest") for file in ("pytest.ini", ".pytest.ini", "tox.ini")),
    ]
    return _plugins_for(" ".join(str(section.get("addopts", "")) for section in sections))


def _plugins_for(options: str) -> list[str]:
    return [name for name, flag in _PLUGINS.items() if re.search(rf"(?<![\w-]){flag}", options)]


def _own_runner(project: Project) -> str | None:
    settings = ("pyproject.toml", "setup.cfg", "tox.ini", *_requirement_files(project))
    if project.has("pytest.ini") or any("pytest" in project.text(file) for file in settings):
        return None
    if project.has("manage.py"):
        return "python manage.py test"
    scripts = filter(project.has, ("runtests.py", "tests/runtests.py"))
    return next((f"python {script}" for script in scripts), None)


def _uv(pyproject: Mapping[str, object], runner: list[str]) -> list[str]:
    # Neither --locked nor --frozen: an agent can edit the manifest, but cannot lock it again.
    flags = ["--all-packages"] if table(pyproject, "tool", "uv", "workspace") else []
    if group := _for_tests(table(pyproject, "dependency-groups")):
        flags += ["--no-default-groups", "--group", group]
    if extra := _for_tests(table(pyproject, "project", "optional-dependencies")):
        flags += ["--extra", extra]
    return [" ".join([_PIP, "uv", *runner]), " ".join(["uv sync -q --inexact", *flags])]


def _poetry(pyproject: Mapping[str, object], runner: list[str]) -> list[str]:
    group = _for_tests(table(pyproject, "tool", "poetry", "group"))
    install = "~/poetry/bin/poetry install -q" + (f" --with {group}" if group else "")
    return [f"{_POETRY} lock -q", install, *(f"{_PIP} {name}" for name in runner)]


def _pip(project: Project, pyproject: Mapping[str, object], runner: list[str]) -> list[str]:
    extra = _for_tests(
        table(pyproject, "project", "optional-dependencies")
        or table(project.ini("setup.cfg"), "options.extras_require")
        or _extras_in_setup_script(project.text("setup.py"))
    )
    wanted = [word for file in _requirement_files(project) for word in ("-r", file)]
    steps, installer = [], _PIP
    if group := _for_tests(table(pyproject, "dependency-groups")):
        steps = [f"{_PIP} --upgrade pip"]  # --group came in pip 25.1
        wanted += ["--group", group]
    if _is_installable(project, pyproject):
        wanted[:0] = ["-e", f".[{extra}]" if extra else "."]
    elif "project" in pyproject:
        # An application: pip cannot install its dependencies without building it.
        steps, installer = [f"{_PIP} uv"], "uv pip install -q"
        wanted[:0] = ["-r", "pyproject.toml", *(["--extra", extra] if extra else [])]
    return [*steps, f"{installer} {shlex.join(wanted + runner)}"] if wanted or runner else []


def _is_installable(project: Project, pyproject: Mapping[str, object]) -> bool:
    in_src = "project" in pyproject and bool(project.layout.sources("src"))
    return in_src or "build-system" in pyproject or project.has("setup.py")


def _requirement_files(project: Project) -> list[str]:
    """The file for running the project, and the one for testing it."""
    spellings = (
        *("requirements-{}.txt", "requirements_{}.txt", "{}-requirements.txt"),
        *("{}_requirements.txt", "requirements/{}.txt", "{}/requirements.txt"),
    )
    for_tests = (spelling.format(name) for name in _TEST_NAMES for spelling in spellings)
    choices = (("requirements.txt", "requirements/base.txt"), for_tests)
    return [file for files in choices if (file := next(filter(project.has, files), None))]


def _extras_in_setup_script(script: str) -> dict[str, object]:
    # setup.py is never run here. A wrong guess is harmless: pip only warns of an unknown extra.
    keys = re.findall(r"""["'](\w+)["']\s*:""", script) if "extras_require" in script else []
    return dict.fromkeys(keys)


def _for_tests(choices: Mapping[str, object]) -> str | None:
    """The group or extra that brings pytest, else the first that is named like one for tests."""
    names = [name for name in _TEST_NAMES if name in choices]
    return min(names, key=lambda name: "pytest" not in str(choices[name]), default=None)
