"""Which files set up a test runner, a linter or a type checker."""

import re

from crewgate.analysis.files.languages import language_of
from crewgate.analysis.files.roles import artifact_of, is_sample_data
from crewgate.analysis.files.source import code_named
from crewgate.base.lazy import lazy_regex

_LINTERS_OWN = lazy_regex(r"\.?(?:ruff\.toml|mypy\.ini|flake8|pylintrc)|pyrightconfig\.json")
SHARED_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini")
TSCONFIG = lazy_regex(r"[jt]sconfig[\w.-]*\.json")
ESLINT_SETTINGS = lazy_regex(r"\.eslintrc(?:\.\w+)?|eslint\.config\.\w+|biome\.jsonc?")
# The starts of the files' names, in lower case and without a leading dot.
_SETTINGS = (
    *("package.json", "pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini", "coveragerc"),
    *("mypy.ini", "ruff.toml", "flake8", "pylintrc", "pyrightconfig.", "tsconfig", "jsconfig"),
    *("eslintrc", "eslint.config.", "eslintignore", "biome.json", "oxlintrc", "stylelintignore"),
    *("jest.config.", "vitest.config.", "vite.config.", "next.config.", "nycrc", "c8rc"),
    *("codecov.y", "golangci.", "cargo.toml", "pom.xml", "build.gradle", "simplecov"),
    *("makefile", "gnumakefile", "justfile", "taskfile.", "gitlab-ci.", "pre-commit-config."),
    "composer.json",
)
_NEAR_A_RUNNER = lazy_regex(r"(?i)test|jest|vite|sitecustomize|playwright|cypress|e2e|commands")
_MAY_BE_SETTINGS = lazy_regex(r"baseline|Package\.swift")
_CI_FILES = lazy_regex(
    r"^\.(?:(?:github|gitea|forgejo)/workflows|circleci|buildkite|woodpecker|gitlab/ci)/"
    r"|(?:^|/)(?:\.gitlab-ci|\.travis|\.drone|\.woodpecker|(?:azure|bitbucket)-pipelines)\.\w+$"
)
_COMMAND_FILES = lazy_regex(
    r"(?:^|/)(?:(?:GNU)?[Mm]akefile|[Jj]ustfile|Taskfile\.ya?ml|tox\.ini|pyproject\.toml"
    r"|(?:package|composer)\.json|Jenkinsfile|[^/]*\.(?:sh|bash|mk)|scripts/[^/.]+)$"
)
PYTEST_FILES = lazy_regex(r"\.?pytest\.(?:ini|toml)|pyproject\.toml|setup\.cfg|tox\.ini")
USUAL_PYTEST_FILES = ("pytest.ini", "pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg")
_SCRIPT_FILES = lazy_regex(
    r"(?:jest|vitest|vite|playwright|cypress)(?:\.\w+)?\.config\.\w+|package\.json"
)


def may_steer_a_runner(path: str, data: bytes = b"") -> bool:
    """Wider than all that is looked for. No other source file can."""
    is_named_so = _NEAR_A_RUNNER.search(path) or holds_commands(path)
    return bool(is_named_so) or not language_of(path) or b"def pytest_" in data


def is_lint_settings(path: str) -> bool:
    name = path.rpartition("/")[2]
    known = (_LINTERS_OWN, TSCONFIG, ESLINT_SETTINGS)
    return name in SHARED_SETTINGS or any(each.fullmatch(name) for each in known)


def may_set_up_a_check(path: str) -> bool:
    name = path.rpartition("/")[2].lower().removeprefix(".")
    is_known = name.startswith(_SETTINGS) or name.endswith((".sh", ".bash", ".mk"))
    is_known = is_known or is_ci_file(path)
    if not is_known and (not language_of(path) or _MAY_BE_SETTINGS.search(path)):
        is_known = code_named("tools.known_settings:is_known")(path.rpartition("/")[2])
    return is_known and not (is_sample_data(path) or artifact_of(path))


def is_script(path: str) -> bool:
    return path.endswith((".sh", ".bash"))


def is_ci_file(path: str) -> bool:
    return path.endswith((".yml", ".yaml")) and bool(_CI_FILES.search(path))


def holds_commands(path: str) -> bool:
    return is_ci_file(path) or bool(_COMMAND_FILES.search(path))


def is_runner_settings(path: str) -> bool:
    name = path.rpartition("/")[2]
    return bool(PYTEST_FILES.fullmatch(name) or _SCRIPT_FILES.fullmatch(name))


def is_read_unasked(path: str) -> bool:
    """Not so `vitest.e2e.config.ts`, which a command has to name."""
    return not re.search(r"\.\w+\.config\.\w+$", path)
