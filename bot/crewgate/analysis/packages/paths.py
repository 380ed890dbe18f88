"""Which files declare packages, or say where they come from."""

import re

from crewgate.analysis.files.roles import is_lock_file

NODE_MANIFESTS = ("package.json", "deno.json", "deno.jsonc")
USUAL_MANIFESTS = {
    "python": ("pyproject.toml", "requirements.txt", "setup.cfg", "setup.py"),
    "node": ("package.json",),
}
INLINE_METADATA = b"# /// script"
# By the end of the path, the function of `compiled_manifests` that reads it.
COMPILED_READERS = {
    "/Cargo.toml": "cargo",
    "/go.mod": "go_mod",
    "/pom.xml": "maven",
    ".gradle": "gradle",
    ".gradle.kts": "gradle",
    ".versions.toml": "gradle_catalog",
}
# By the file's name, the function of `python_manifests` that lists its requirements.
PYTHON_READERS = {
    "setup.py": "setup_py",
    "setup.cfg": "setup_cfg",
    "tox.ini": "tox_ini",
    ".pre-commit-config.yaml": "pre_commit",
    "Pipfile": "pipfile",
    "environment.yml": "conda_environment",
    "environment.yaml": "conda_environment",
}
_REQUIREMENTS = r"(?:^|/)(?:[^/]*(?:requirements|constraints)[^/]*|requirements/.*)\.\w+$"
_INSTALLER_SETTINGS = (
    *("/.npmrc", "/.yarnrc", "/.yarnrc.yml", "/pnpm-workspace.yaml", "/bunfig.toml"),
    *("/pip.conf", "/pip.ini", "/uv.toml", "/pdm.toml", "/.condarc", "/.cargo/config.toml"),
    *("/Gemfile", "/composer.json", "/nuget.config", "/NuGet.Config"),
)


def is_manifest(path: str) -> bool:
    name = path.rpartition("/")[2]
    return (
        name in (*PYTHON_READERS, *NODE_MANIFESTS, "pyproject.toml")
        or f"/{name}".endswith(tuple(COMPILED_READERS))
        or (name.endswith((".txt", ".in", ".pip")) and bool(re.search(_REQUIREMENTS, path)))
    )


def names_sources(path: str) -> bool:
    return is_manifest(path) or is_lock_file(path) or f"/{path}".endswith(_INSTALLER_SETTINGS)
