"""The policy's set-up and checks, from the project's languages and its own commands."""

import re
import shlex
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from crewgate.analysis import language_of
from crewgate.starter import javascript, python
from crewgate.starter.manifests import Project, Recipe
from crewgate.starter.tools import OwnCheck, own_checks

# Below this, a language only serves the project's tooling or its web pages.
_MIN_SHARE = 0.2


class Commands(NamedTuple):
    setup: str
    checks: dict[str, str]
    sources: dict[str, str]  # by a check's name, the file that it was taken from
    proof: str | None


def commands_for(project: Project) -> Commands:
    languages = filter(None, map(language_of, project.layout.sources("")))
    counts = Counter(language.replace("typescript", "javascript") for language in languages)
    main = [language for language in _RECIPES if counts[language] > counts.total() * _MIN_SHARE]
    recipes = {language: recipe for language in main if (recipe := _RECIPES[language](project))}
    own = own_checks(project, javascript.manager_of(project)) if recipes else []
    setup, checks, sources, tests = list[str](), dict[str, str](), {}, []
    for language, recipe in recipes.items():
        prefix = f"{language}-" if len(recipes) > 1 else ""
        tests.append(f"{prefix}tests")
        checks[tests[-1]] = recipe.test
        steps = [recipe.setup]
        for check in (each for each in own if each.language == language):
            name = prefix + check.purpose
            name += f"-{check.command.split()[0]}" if name in sources else ""
            needs, command = _fitted(project, check, recipe)
            is_done = re.search(rf" {re.escape(needs.rpartition(' ')[2])}(?!\S)", recipe.setup)
            needs = "" if is_done and language == "python" else needs
            steps = [needs] if language == "java" else [*steps, needs]
            env = "".join(f"{key}={shlex.quote(value)} " for key, value in check.step.env.items())
            checks[name], sources[name] = env + command, check.step.source
        setup += filter(None, dict.fromkeys(steps))
    return Commands(" && ".join(setup), checks, sources, next(iter(tests), None))


def _fitted(project: Project, check: OwnCheck, usual: Recipe) -> tuple[str, str]:
    """What the set-up must also do, and the command."""
    tool, _, arguments = check.command.partition(" ")
    version = re.fullmatch(r"v?(\d+\.[\d.]+)", check.step.version)
    if check.language == "python":
        needs = python.installation(project, tool, arguments, version[1] if version else "")
        runner = usual.test.removesuffix(" -q") if "pytest" in usual.test else "python -m pytest"
        return needs, f"{runner} {arguments or '-q'}" if tool == "pytest" else check.command
    if check.language == "javascript":
        before, is_set, _ = usual.test.partition("CI=true ")
        return "", before + is_set + check.command if check.purpose == "tests" else check.command
    if check.language == "java":
        maven = f"{tool} -Dmaven.repo.local=$HOME/.m2"
        return f"{maven} -Dmaven.test.failure.ignore {arguments}", f"{maven} --offline {arguments}"
    if tool == "golangci-lint":
        major, release = ("" if version and version[1][0] == "1" else "/v2"), version and version[1]
        package = f"github.com/golangci/golangci-lint{major}/cmd/golangci-lint"
        install = f"GOBIN=$HOME/.local/bin go install {package}"
        return f"{install}@{f'v{release}' if release else 'latest'}", check.command
    return "", re.sub(r"^cargo (test|clippy)", r"\g<0> --offline", check.command)


def _go(project: Project) -> Recipe | None:
    # Each copy of a commit would otherwise compile the standard library again.
    setup = "go mod download && go build testing"
    return Recipe(setup, "go test ./...") if project.has("go.mod") else None


def _rust(project: Project) -> Recipe | None:
    test = "cargo test --quiet --offline --workspace"
    return Recipe("cargo fetch", test) if project.has("Cargo.toml") else None


def _java(project: Project) -> Recipe | None:
    # Both tools fetch part of what tests need only when tests run, and neither looks at HOME.
    if project.has("pom.xml"):
        maven = "mvn -B -q -Dmaven.repo.local=$HOME/.m2"
        return Recipe(f"{maven} -Dmaven.test.failure.ignore test", f"{maven} --offline test")
    if project.has("build.gradle") or project.has("build.gradle.kts"):
        program = "sh gradlew" if project.has("gradlew") else "gradle"
        gradle = f"GRADLE_USER_HOME=$HOME/.gradle {program} --no-daemon"
        return Recipe(f"{gradle} test --test-dry-run", f"{gradle} --offline cleanTest test")
    return None


def _csharp(project: Project) -> Recipe | None:
    found = any(file.endswith((".sln", ".slnx", ".csproj")) for file in project.layout.files())
    return Recipe("dotnet restore", "dotnet test --no-restore") if found else None


_RECIPES: dict[str, Callable[[Project], Recipe | None]] = {
    "python": python.recipe,
    "javascript": javascript.recipe,
    "go": _go,
    "rust": _rust,
    "java": _java,
    "csharp": _csharp,
}
