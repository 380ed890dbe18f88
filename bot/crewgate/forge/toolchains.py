"""The toolchain versions that a project asks for, which GitHub's `setup-` actions then install.

Python and Rust need no action: the sandbox's set-up fetches them.
"""

import re
from typing import NamedTuple

from crewgate.records.change import Snapshot

# The value reaches a workflow's step, and may come from a fork.
_VERSION = r"([\w^~<>=*][\w.*/^~<>=|+ -]{0,59})"
_WHOLE_FILE = rf"^\s*{_VERSION}\s*(?:#.*)?$"
_JAVA_17_UP = r"(1[7-9]|[2-9]\d)"
_MAX_BYTES = 1_000_000


class Toolchain(NamedTuple):
    action: str  # pinned
    settings: str  # its other inputs
    manifests: str  # the names of the files that show that a project uses it
    places: list[tuple[str, str]]  # a file at the top, and what finds the version in it; best first


TOOLCHAINS = {
    "node": Toolchain(
        "actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0",
        "package-manager-cache: false",
        r"package\.json",
        [
            (".nvmrc", _WHOLE_FILE),
            (".node-version", _WHOLE_FILE),
            (".tool-versions", r"^node(?:js)?[ \t]+([\d.]+)"),
            ("package.json", rf'"volta"\s*:\s*{{[^}}]*"node"\s*:\s*"{_VERSION}"'),
            ("package.json", rf'"engines"\s*:\s*{{[^}}]*"node"\s*:\s*"{_VERSION}"'),
        ],
    ),
    "go": Toolchain(
        "actions/setup-go@b7ad1dad31e06c5925ef5d2fc7ad053ef454303e # v7.0.0",
        "cache: false",
        r"go\.mod",
        [
            (".tool-versions", r"^go(?:lang)?[ \t]+([\d.]+)"),
            *((file, r"^toolchain[ \t]+go([\d.]+)\s") for file in ("go.work", "go.mod")),
            *((file, r"^go[ \t]+([\d.]+)\s") for file in ("go.work", "go.mod")),
        ],
    ),
    "java": Toolchain(
        "actions/setup-java@b6effb05e454b25005698d916606bdc6ffcbf961 # v5.7.0",
        "distribution: temurin",
        r"pom\.xml|build\.gradle(\.kts)?",
        [
            (".java-version", r"^(?:[a-z]+\d*-)?(?:1\.)?(\d+)"),
            (".tool-versions", r"^java[ \t]+(?:[a-z-]+)?(\d+)"),
            (".sdkmanrc", r"^java=(\d+)"),
            # A build file names the oldest Java that will do, and today's build tools need 17.
            (
                "pom.xml",
                rf"<(?:java\.version|[\w.]*release|[\w.]*source)>{_JAVA_17_UP}<",
            ),
            *(
                (file, rf"(?:JavaLanguageVersion\.of\(|jvmToolchain\(|VERSION_){_JAVA_17_UP}\b")
                for file in ("build.gradle", "build.gradle.kts")
            ),
        ],
    ),
    "dotnet": Toolchain(
        "actions/setup-dotnet@a98b56852c35b8e3190ac28c8c2271da59106c68 # v6.0.0",
        "cache: false",
        r".*\.[cf]sproj",
        [
            ("global.json", rf'"sdk"\s*:\s*{{[^}}]*"version"\s*:\s*"{_VERSION}"'),
            (".tool-versions", r"^dotnet(?:-core)?[ \t]+([\d.]+)"),
            ("Directory.Build.props", r"<TargetFrameworks?>net(\d+\.\d)"),
        ],
    ),
}


def toolchains_of(tree: Snapshot) -> dict[str, Toolchain]:
    names = {path.rpartition("/")[2] for path in tree.files()}
    return {
        name: toolchain
        for name, toolchain in TOOLCHAINS.items()
        if any(map(re.compile(toolchain.manifests).fullmatch, names))
    }


def wanted_versions(tree: Snapshot) -> dict[str, str]:
    """A toolchain for which the project names none is left out, and stays the runner's."""
    versions = {}
    for name, toolchain in TOOLCHAINS.items():
        for path, pattern in toolchain.places:
            if found := re.search(pattern, _text(tree, path), re.MULTILINE):
                versions[name] = found[1].strip()
                break
    return versions


def _text(tree: Snapshot, path: str) -> str:
    entry = tree.entry(path)
    content = tree.read(entry)[:_MAX_BYTES] if entry and entry.is_file else b""
    return content.decode("utf-8-sig", "replace").replace("\r\n", "\n") + "\n"
