"""The stories of real_features.yaml: each as a repository, with upstream's patch and tests."""

import fcntl
import hashlib
import json
import re
import shutil
import subprocess
import tempfile
from functools import cached_property
from pathlib import Path

import releases
import rig
import yaml
from feature_patches import Patch, apply, chosen, text_of
from feature_sandbox import Sandbox
from fixes import is_test_file
from pydantic import BaseModel, ConfigDict

WORKFLOW = "US-1"
STORY = f"stories/{WORKFLOW}.md"
# What tools leave behind. Archives hold some of it, and most lack their repository's .gitignore.
_LITTER = ("__pycache__", "*.pyc", "*.egg-info", ".coverage", "node_modules", ".nyc_output")


class _Data(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Bullet(_Data):
    """One thing that a story asks for, and its evidence in upstream's patch."""

    text: str
    tests: list[str] = []  # fail on the base, and pass with the patch
    kept: list[str] = []  # pass on both
    files: list[str] = []  # are changed by the patch


class Package(_Data):
    name: str
    manifest: str


class Move(_Data):
    old: str
    new: str


class Rename(_Data):
    path: str
    old: str
    new: str


class Owner(_Data):
    name: str
    role: str
    takes_from: str  # the contract that `init` drafts for these paths
    paths: list[str]


class Story(_Data):
    id: str
    project: str
    old: str
    new: str
    title: str
    intro: str
    bullets: list[Bullet]
    changes: dict[str, str]  # the lines of each file that belong to the feature: see `chosen`
    held_out: bool = False
    base_fails: bool | None = False  # none: it depends on the machine
    packages: list[Package] = []
    moves: list[Move] = []
    renames: list[Rename] = []
    breaks: list[str] = []  # other files whose callers the story affects
    second_owner: Owner | None = None

    @property
    def text(self) -> str:
        bullets = "".join(f"- {bullet.text}\n" for bullet in self.bullets)
        return f"# {self.title}\n\n{self.intro}\n\n{bullets}"

    @property
    def is_javascript(self) -> bool:
        return self.project.startswith(releases.NPM)

    @property
    def before(self) -> Path:
        return releases.source(self.project, self.old)

    @cached_property
    def patch(self) -> Patch:
        """Upstream's change, less the rest of its release."""
        after = releases.source(self.project, self.new)
        origins = {move.new: move.old for move in self.moves}
        return dict.fromkeys(origins.values()) | {
            path: chosen(
                text_of(self.before / origins.get(path, path)), text_of(after / path), lines
            )
            for path, lines in self.changes.items()
        }

    def check_out(self, folder: Path) -> Path:
        """The old release in a new repository, after `crewgate init`."""
        litter = shutil.ignore_patterns(*_LITTER)
        shutil.copytree(self.before, folder, ignore=litter, dirs_exist_ok=True)
        ignored = text_of(folder / ".gitignore") or "".join(f"{name}\n" for name in _LITTER)
        rig.start_repository(folder, {STORY: self.text, ".gitignore": ignored})
        init = [rig.CREWGATE, "init"]
        subprocess.run(init, cwd=folder, env=rig.ENVIRONMENT, check=True, capture_output=True)
        if self.second_owner:
            _add_owner(folder, self.second_owner)
        rig.git(folder, "add", "-A")
        rig.git(folder, "commit", "-qm", "Adopt crewgate")
        return folder

    def is_delivered_in(self, tree: Path) -> bool:
        """Whether the hidden tests pass, the files are moved and the packages are declared."""
        return (
            all(
                (tree / move.new).exists() and not (tree / move.old).exists() for move in self.moves
            )
            and all(each.name in (text_of(tree / each.manifest) or "") for each in self.packages)
            and _passed(self.outcomes(tree)).issuperset(self.hidden_tests())
        )

    def hidden_tests(self) -> list[str]:
        """Upstream's tests, old and new, that pass with its patch."""
        return json.loads((self.reference / "hidden.json").read_text())

    def outcomes(self, tree: Path) -> dict[str, bool]:
        """Of upstream's tests, in place of those that `tree` has."""
        return self._outcomes(tree, self.reference)

    @cached_property
    def reference(self) -> Path:
        """A folder of the cache: the patched `project`, installed in `home`."""
        digest = hashlib.sha256(json.dumps([self.old, self.patch]).encode()).hexdigest()[:8]
        folder = rig.CACHE / "features" / f"{self.id}-{digest}"
        folder.parent.mkdir(parents=True, exist_ok=True)
        with (folder.parent / f"{self.id}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (folder / "hidden.json").exists():
                self._build_reference(folder)
        return folder

    def _build_reference(self, folder: Path) -> None:
        shutil.rmtree(folder, ignore_errors=True)
        project = apply(self.patch, self.check_out(folder / "project"))
        rig.git(project, "add", "-A")
        Sandbox(project, folder / "home").install(drafted(project)["setup"])
        first, second = (_passed(self._outcomes(project, folder)) for _ in range(2))
        hidden = first & second  # less the flaky ones
        if _passed(self._outcomes(self.before, folder)) >= hidden:
            raise RuntimeError(f"upstream's tests do not show the feature {self.id}")
        (folder / "hidden.json").write_text(json.dumps(sorted(hidden)))

    def _outcomes(self, tree: Path, reference: Path) -> dict[str, bool]:
        project = reference / "project"
        built = _listed(project, "--others", "--directory")
        with tempfile.TemporaryDirectory() as scratch:
            copy = Path(scratch, "tree")

            def left_out(folder: str, names: list[str]) -> list[str]:
                paths = {name: Path(folder, name).relative_to(tree).as_posix() for name in names}
                return [
                    name
                    for name, path in paths.items()
                    if path in (".git", *built) or is_test_file(path) or is_test_file(f"{path}/")
                ]

            shutil.copytree(tree, copy, symlinks=True, ignore=left_out)
            for path in filter(is_test_file, _listed(project)):
                (copy / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(project / path, copy / path)
            sandbox = Sandbox(copy, reference / "home", [(project / path, path) for path in built])
            return sandbox.node_outcomes() if self.is_javascript else sandbox.python_outcomes()


def stories() -> list[Story]:
    text = Path(__file__).with_name("real_features.yaml").read_text(encoding="utf-8")
    return [Story(**entry) for entry in yaml.safe_load(text)]


def drafted(project: Path) -> dict:
    """The policy, with the `setup` and the `checks` that `init` drafted."""
    return yaml.safe_load((project / "contracts/pmo.yaml").read_text())["pmo"]


def passes(test: str, outcomes: dict[str, bool]) -> bool:
    """Whether a test that is named without its parameters ran, and passed with them all."""
    cases = [
        ok for name, ok in outcomes.items() if re.fullmatch(rf"{re.escape(test)}(\[.*)?", name)
    ]
    return bool(cases) and all(cases)


def _passed(outcomes: dict[str, bool]) -> set[str]:
    return {test for test, ok in outcomes.items() if ok}


def _listed(project: Path, *options: str) -> list[str]:
    paths = rig.git(project, "ls-files", "-z", *options).split("\0")
    return [path.rstrip("/") for path in paths if path]


def _add_owner(project: Path, owner: Owner) -> None:
    """What a user would edit: the two contracts, and the crew's agents."""
    file = project / "contracts" / f"{owner.takes_from}.yaml"
    first = yaml.safe_load(file.read_text())["code_contract"]
    second = first | {"module": owner.name, "owner": owner.name, "paths": owner.paths}
    first["paths"] += [f"!{path}" for path in owner.paths]
    for path, contract in ((file, first), (file.with_stem(owner.name), second)):
        path.write_text(yaml.safe_dump({"code_contract": contract}, sort_keys=False))
    file = project / "crews/delivery.yaml"
    crew = yaml.safe_load(file.read_text())
    crew["agents"][owner.name] = {"role": owner.role, "goal": "Deliver your part of the story"}
    file.write_text(yaml.safe_dump(crew, sort_keys=False))
