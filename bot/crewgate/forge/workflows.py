"""The workflow files that `crewgate init` writes, and the folder that installs crewgate."""

import re
import shlex
from dataclasses import dataclass, field
from importlib import resources

import jinja2

from crewgate.base.errors import CrewgateError
from crewgate.base.text import one_line
from crewgate.forge.toolchains import Toolchain, toolchains_of
from crewgate.forge.wheel import WHEEL
from crewgate.records.change import Snapshot

MAIN, RELAY, NIGHTLY = FILES = ("crewgate.yml", "crewgate-relay.yml", "crewgate-nightly.yml")
GITHUB_FOLDER, GITEA_FOLDER = ".github/workflows", ".gitea/workflows"
WORKFLOWS = tuple(f"{GITHUB_FOLDER}/{name}" for name in FILES)
# Among the workflows, a change to it needs an approval, and GITHUB_TOKEN cannot push one.
INSTALLER = "crewgate"
GATE_ONLY = "CREWGATE_GATE_ONLY"
_SOURCE = re.compile(r"(crewgate(\[[\w,-]+\])? ?@ ?)?((git\+)?(https?|ssh|file)://|\.|/)[^\s]*")
_WEB_LOGIN = re.compile(r"(?<=https://)[^/@]*@|(?<=http://)[^/@]*@")
_HOST = re.compile(r"\w+://(?:[^/@]*@)?([^/:]+)|(?:[^/@]*@)?([^/:]+):")

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("crewgate.forge"),
    # A workflow has `${{ }}` of its own.
    variable_start_string="<<",
    variable_end_string=">>",
    block_start_string="<%",
    block_end_string="%>",
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)


@dataclass(frozen=True)
class Workflows:
    source: str | None = None  # as pip takes it; None for a wheel in the installer's folder
    crews: bool = True
    relayed: bool = True  # pull requests come through the relay, not by `pull_request_target`
    folders: tuple[str, ...] = (GITHUB_FOLDER,)
    toolchains: dict[str, Toolchain] = field(default_factory=dict)

    @property
    def installer(self) -> str:
        return f"{self.folders[0]}/{INSTALLER}"

    @property
    def paths(self) -> list[str]:
        return [f"{folder}/{name}" for folder in self.folders for name in FILES]

    def files(self) -> dict[str, str]:
        return {path: self._render(path.rpartition("/")[2]) for path in self.paths}

    def installer_files(self) -> dict[str, str]:
        """All but the wheel."""
        pins = resources.files("crewgate.forge").joinpath("pins.txt").read_text("utf-8")
        files = {"install.sh": self._render("install.sh"), "pins.txt": pins}
        if self.source is None:
            # Whatever the project says of wheels, this one is committed, and not to Git LFS.
            files |= {".gitignore": "!*\n", ".gitattributes": "* -filter\n*.sh eol=lf\n"}
        return {f"{self.installer}/{name}": text for name, text in files.items()}

    def missing_from(self, tree: Snapshot) -> dict[str, str]:
        """Workflows that are there stay as they are, with whatever they install from."""
        files: dict[str, str] = {}
        for folder in self.folders:
            if not tree.entry(f"{folder}/{MAIN}"):
                files |= {f"{folder}/{name}": self._render(name) for name in FILES}
        is_needed = files or self.installer in main_workflow(tree, self.folders[0])
        if is_needed and not tree.files(self.installer):
            files |= self.installer_files()
        return {path: text for path, text in files.items() if not tree.entry(path)}

    def _render(self, name: str) -> str:
        source = "" if self.source is None else _checked(self.source)
        path = source if source.startswith(".") else "" if source else f"{self.installer}/{WHEEL}"
        spec = f'"$PWD"/{shlex.quote(path)}' if path else shlex.quote(source)
        values = vars(self) | {"source": source, "spec": spec, "installer": self.installer}
        return _TEMPLATES.get_template(f"{name}.j2").render(values)


def main_workflow(tree: Snapshot, folder: str) -> str:
    """Its text, which is empty if there is none."""
    entry = tree.entry(f"{folder}/{MAIN}")
    return tree.read(entry).decode(errors="replace") if entry and entry.is_file else ""


def workflows_for(tree: Snapshot, source: str | None, crews: bool, origin: str | None) -> Workflows:
    """`origin` is the address of the repository's remote."""
    folders = _folders(tree)
    return Workflows(source, crews, _is_for_github_com(tree, origin), folders, toolchains_of(tree))


def _folders(tree: Snapshot) -> tuple[str, ...]:
    """Gitea reads only its own folder once that exists, and GitHub never reads it."""
    found = tuple(folder for folder in (GITHUB_FOLDER, GITEA_FOLDER) if tree.files(folder))
    return found or (GITHUB_FOLDER,)


def _is_for_github_com(tree: Snapshot, origin: str | None) -> bool:
    """It blocks `pull_request_target` in public repositories. With no sign, it is taken to be."""
    if host := _HOST.match(origin or ""):
        name = (host[1] or host[2]).lower()
        # An alias from ~/.ssh/config may be `github-work`, or `github.com-work`.
        return bool(re.fullmatch(r"(\w+\.)?github\.com(-.*)?|[\w-]*github[\w-]*", name))
    return not tree.files(GITEA_FOLDER)


def _checked(source: str) -> str:
    if _WEB_LOGIN.search(source):
        raise CrewgateError(
            "--source holds a login, and would be committed: leave that out, and "
            "store the token as the secret CREWGATE_SOURCE_TOKEN"
        )
    if not _SOURCE.fullmatch(source) or "${{" in source or not source.isprintable():
        raise CrewgateError(
            f"--source: '{one_line(source, 100)}' is no address or path. crewgate is not on PyPI, "
            "where a name would install a stranger's package: give `git+https://HOST/PATH@COMMIT`"
        )
    return source
