"""The policy's set-up and checks, from the languages that the project is written in."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from crewgate.analysis import language_of
from crewgate.starter import javascript, python
from crewgate.starter.manifests import Project, Recipe

# Below this, a language only serves the project's tooling or its web pages.
_MIN_SHARE = 0.2


class Commands(NamedTuple):
    setup: str
    checks: dict[str, str]


def commands_for(project: Project) -> Commands:
    languages = filter(None, map(language_of, project.layout.paths))
    counts = Counter(language.replace("typescript", "javascript") for language in languages)
    del counts["shell"]  # it serves the tooling of any project
    recipes = {
        language: recipe
        for language, find in _RECIPES.items()
        if counts[language] > counts.total() * _MIN_SHARE and (recipe := find(project))
    }
    return Commands(
        " && ".join(recipe.setup for recipe in recipes.values() if recipe.setup),
        {
            f"{language}-tests" if len(recipes) > 1 else "tests": recipe.test
            for language, recipe in recipes.items()
        },
    )


def _go(project: Project) -> Recipe | None:
    return Recipe("go mod download", "go test ./...") if project.has("go.mod") else None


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
