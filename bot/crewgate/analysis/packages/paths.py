"""Which files declare packages, or say where they come from."""

import re

from crewgate.analysis.files.roles import is_lock_file

NODE_MANIFESTS = ("package.json", "deno.json", "deno.jsonc")
USUAL_MANIFESTS = {
    "python": ("pyproject.toml", "requirements.txt", "setup.cfg", "setup.py"),
    "node": ("package.json",),
}
INLINE_METADATA = b"# /// script"
NUGET_FILES = (
    *(".csproj", ".fsproj", ".vbproj", "/packages.config", "/Directory.Packages.props"),
    *("/Directory.Build.props", "/Directory.Build.targets"),
)
# By the end of the path, what reads it: "module:function".
READERS = {
    "/Cargo.toml": "compiled_manifests:cargo",
    "/go.mod": "compiled_manifests:go_mod",
    "/pom.xml": "compiled_manifests:maven",
    ".gradle": "compiled_manifests:gradle",
    ".gradle.kts": "compiled_manifests:gradle",
    ".versions.toml": "compiled_manifests:gradle_catalog",
    "/pnpm-workspace.yaml": "manifests:pnpm_workspace",
    **dict.fromkeys(NUGET_FILES, "other_manifests:nuget"),
    **dict.fromkeys(("/Gemfile", "/gems.rb", ".gemspec"), "other_manifests:gemfile"),
    **dict.fromkeys(("/Podfile", ".podspec"), "other_manifests:podfile"),
    "/composer.json": "other_manifests:composer",
    "/Package.swift": "other_manifests:swift",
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
    *("/.npmrc", "/.yarnrc", "/.yarnrc.yml", "/bunfig.toml"),
    *("/pip.conf", "/pip.ini", "/uv.toml", "/pdm.toml", "/.condarc", "/.cargo/config.toml"),
    *("/go.work", "/nuget.config", "/NuGet.config", "/NuGet.Config"),
)


def is_manifest(path: str) -> bool:
    name = path.rpartition("/")[2]
    return (
        name in (*PYTHON_READERS, *NODE_MANIFESTS, "pyproject.toml")
        or f"/{name}".endswith(tuple(READERS))
        or (name.endswith((".txt", ".in", ".pip")) and bool(re.search(_REQUIREMENTS, path)))
    )


def names_sources(path: str) -> bool:
    return is_manifest(path) or is_lock_file(path) or f"/{path}".endswith(_INSTALLER_SETTINGS)
