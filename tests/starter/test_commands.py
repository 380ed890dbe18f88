"""The set-up and the checks that are drafted for each kind of project."""

import json

import pytest
import yaml

from crewgate.base.errors import ConfigError
from crewgate.repository.git import Repository
from crewgate.repository.snapshots import WorkTreeSnapshot
from crewgate.starter import draft_files

BUILT = "[build-system]\n[project]\nname = 'shop'\n"
GROUPS = "[dependency-groups]\ntest = ['trio']\ndev = ['pytest']\n"


def drafted(repo, files):
    repo.write(files)
    with Repository(repo.folder) as repository:
        pmo = yaml.safe_load(draft_files(WorkTreeSnapshot(repository))["contracts/pmo.yaml"])["pmo"]
    return pmo.get("setup"), pmo.get("checks")


@pytest.mark.parametrize(
    ("files", "ending"),
    [
        ({}, "pip install -q pytest"),
        ({"pyproject.toml": BUILT}, "pip install -q -e . pytest"),
        ({"pyproject.toml": BUILT + "optional-dependencies.test = []"}, "-e '.[test]' pytest"),
        ({"pyproject.toml": BUILT + GROUPS}, "pip && pip install -q -e . --group dev pytest"),
        ({"pytest.ini": "[pytest]\naddopts = --cov=a -n4"}, "pytest pytest-cov pytest-xdist"),
        ({"pytest.ini": "[pytest]\naddopts = --no-header --doctest-modules"}, "-q pytest"),
        ({"pyproject.toml": "[project]"}, "uv pip install -q -r pyproject.toml pytest"),
        ({"setup.py": "", "setup.cfg": "[options.extras_require]\ntests=a"}, "'.[tests]' pytest"),
        ({"setup.py": "setup(extras_require={'dev': []})"}, "-e '.[dev]' pytest"),
        (
            {"requirements.txt": "", "requirements/test.txt": ""},
            "-q -r requirements.txt -r requirements/test.txt pytest",
        ),
        ({"pyproject.toml": BUILT + GROUPS, "uv.lock": ""}, "--no-default-groups --group dev"),
        ({"pyproject.toml": "[tool.poetry.group.test]", "poetry.lock": ""}, "-q pytest"),
    ],
)
def test_python_setup(repo, files, ending):
    setup, checks = drafted(repo, files | {"tests/test_a.py": ""})
    assert setup.endswith(ending)
    assert ("poetry install -q --with test" in setup) == ("poetry.lock" in files)
    assert checks == {"tests": "python -m pytest -q"}


@pytest.mark.parametrize(
    ("files", "is_confused"),
    [
        ({"pyproject.toml": BUILT}, True),
        ({"setup.py": "setup(name='shop')"}, True),
        ({"setup.py": "setup(packages=['shop'])"}, False),
        ({"pyproject.toml": BUILT + "[tool.setuptools]\npy-modules = []"}, False),
        ({"pyproject.toml": BUILT, "src/shop/__init__.py": ""}, False),
        ({"pyproject.toml": "[build-system]\nbuild-backend = 'hatchling.build'"}, False),
    ],
)
def test_our_folders_are_kept_from_the_package_discovery_of_setuptools(repo, files, is_confused):
    setup, _ = drafted(repo, files | {"shop/__init__.py": "", "tests/test_a.py": ""})
    assert setup.startswith("rm -rf contracts crews stories reports && ") is is_confused
    assert ("setuptools" in repo.crewgate("init").err) is is_confused


def package(**keys):
    return json.dumps({"scripts": {"test": "vitest"}} | keys)


@pytest.mark.parametrize(
    ("files", "in_setup", "test"),
    [
        ({"src/a.py": "", "test_a.py": ""}, "pytest", "PYTHONPATH=src python -m pytest -q"),
        ({"manage.py": "", "a/tests.py": "", "requirements.txt": ""}, "-r", "manage.py test"),
        ({"a.ts": "", "package.json": "\ufeff" + package()}, "npm install", "npm run test"),
        (
            {"a.js": "", "package.json": package(), "pnpm-lock.yaml": "lockfileVersion: '6.0'"},
            "pnpm@8 && pnpm install",
            "pnpm run test",
        ),
        ({"a.js": "", "package.json": package(), "yarn.lock": ""}, "yarn@1 ", "yarn run test"),
        (
            {"a.js": "", "package.json": package(packageManager="yarn@4.1.0+sha;rm x")},
            "@yarnpkg/cli-dist@4.1.0 && ",
            "yarn run test",
        ),
        (
            {"a/b.js": "", "a/package.json": package(), "package.json": '{"workspaces": ["a"]}'},
            "npm install",
            "npm run --workspaces --if-present test",
        ),
        ({"a.go": "", "go.mod": ""}, "go mod download", "go test ./..."),
        ({"src/lib.rs": "", "Cargo.toml": ""}, "cargo fetch", "--offline --workspace"),
        ({"src/A.java": "", "pom.xml": ""}, "mvn", "--offline test"),
        ({"A.cs": "", "A.csproj": ""}, "dotnet restore", "dotnet test --no-restore"),
    ],
)
def test_other_runners(repo, files, in_setup, test):
    setup, checks = drafted(repo, files)
    assert in_setup in setup
    assert checks["tests"].endswith(test)


def test_each_main_language_gets_a_check(repo):
    files = {"test_a.py": "", "a.ts": "", "package.json": package()}
    assert list(drafted(repo, files)[1]) == ["python-tests", "javascript-tests"]
    assert list(drafted(repo, {f"shop/m{n}.py": "" for n in range(5)})[1]) == ["tests"]


@pytest.mark.parametrize(
    "files",
    [
        {"a.py": "", "pyproject.toml": BUILT},
        {"a.js": "", "package.json": package(scripts={"test": "echo no test specified; exit 1"})},
        {"a.js": "", "package.json": "[1]"},
    ],
)
def test_no_check_is_drafted_that_could_only_fail(repo, files):
    assert drafted(repo, files) == (None, None)


@pytest.mark.parametrize("manifest", ["pyproject.toml", "package.json", "setup.cfg"])
def test_a_broken_manifest_is_named(repo, manifest):
    with pytest.raises(ConfigError, match=f"^{manifest}.*cannot be read"):
        drafted(repo, {"test_a.py": "", "a.js": "", manifest: "{oops"})


def workflow(*steps, on="pull_request", **job):
    steps = [step if isinstance(step, dict) else {"run": step} for step in steps]
    text = yaml.safe_dump({"on": on, "jobs": {"check": {"steps": steps, **job}}})
    return {".github/workflows/ci.yml": text}


PYTHON = {"tests/test_a.py": "", "more/test_b.py": ""}
USUAL = {"tests": "python -m pytest -q"}


def test_the_checks_are_those_of_ci_with_their_flags(repo):
    files = workflow(
        "pip install -e .\nuv run --frozen ruff check --select E src && make types",
        {"run": "coverage run -m pytest -x -n 2 --cov=a -m 'not slow'", "env": {"MODE": "a b"}},
    )
    files["Makefile"] = "SOURCE := src\ntypes: deps\n\t@mypy --strict $(SOURCE)\ndeps:\n\tls\n"
    files["pyproject.toml"] = BUILT + "[dependency-groups]\ntyping = ['mypy==1.9']\n"

    setup, checks = drafted(repo, PYTHON | files)

    assert checks == {
        "tests": "MODE='a b' python -m pytest -n 2 -m 'not slow'",
        "lint": "ruff check --select E src",
        "types": "mypy --strict src",
    }
    assert all(words in setup for words in ("-q ruff", "--group typing", "pytest-xdist"))


@pytest.mark.parametrize(
    "files",
    [
        workflow("ruff check", on="release"),
        workflow("ruff check --fix", "ruff format"),
        workflow("pytest ${{ matrix.flags }}", "mypy $(git ls-files)", "ruff check | tee log"),
        workflow("cd docs\nruff check", {"run": "mypy", "working-directory": "docs"}),
        workflow({"run": "mypy", "continue-on-error": True}, {"run": "flake8", "if": "a"}),
        workflow("pytest --database", services={"db": {}}),
        workflow("pytest tests", "pytest more"),
        {".github/workflows/ci.yml": "jobs: [", "Makefile": "lint: lint\n"},
    ],
)
def test_a_command_that_is_no_gate_or_needs_the_runner_is_left_out(repo, files):
    assert drafted(repo, PYTHON | files)[1] == USUAL


@pytest.mark.parametrize(
    ("files", "lint", "in_setup"),
    [
        (PYTHON | {"justfile": "lint *args:\n  flake8 src {{args}}\n"}, "flake8 src", "flake8"),
        (PYTHON | {".gitlab-ci.yml": "a: {script: [pylint src]}"}, "pylint src", "pylint"),
        (
            PYTHON | workflow("tox -e a") | {"tox.ini": "[testenv:a]\ncommands=flake8 {posargs:b}"},
            "flake8 b",
            "flake8",
        ),
        (
            PYTHON
            | workflow({"uses": "pre-commit/action@v3"})
            | {".pre-commit-config.yaml": "repos: [{rev: v0.9.1, hooks: [{id: ruff}]}]"},
            "ruff check",
            "ruff==0.9.1",
        ),
        (
            {
                "a.ts": "",
                "package.json": package(scripts={"test": "a", "lint": "b"}),
                "yarn.lock": "",
            },
            "yarn run lint",
            "yarn install",
        ),
        (
            {"a.rs": "", "Cargo.toml": ""} | workflow("cargo clippy --locked -- -D warnings"),
            "cargo clippy --offline -- -D warnings",
            "cargo fetch",
        ),
    ],
)
def test_the_linter_is_found_and_installed(repo, files, lint, in_setup):
    setup, checks = drafted(repo, files)

    assert (checks["lint"], in_setup in setup) == (lint, True)
