"""The real bugs of real_bugs.yaml: each as a repository, and judged by upstream's tests."""

import json
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import releases
import rig
import yaml
from fixes import outcomes, with_function_of, with_tests_of

STORY = "stories/BUG-1.md"
_SUITE_SECONDS = 120


@dataclass(frozen=True)
class Bug:
    id: str
    project: str
    old: str
    new: str
    path: str
    function: str
    story: str
    is_held_out: bool

    def check_out(self, folder: Path) -> Path:
        """The faulty release in a new repository, after an unedited `crewgate init`."""
        shutil.copytree(releases.source(self.project, self.old), folder, dirs_exist_ok=True)
        rig.start_repository(folder, {STORY: self.story})
        init = [rig.CREWGATE, "init"]
        subprocess.run(init, cwd=folder, env=rig.ENVIRONMENT, check=True, capture_output=True)
        rig.git(folder, "add", "-A")
        rig.git(folder, "commit", "-qm", "Adopt crewgate")
        return folder

    def is_fixed_in(self, tree: Path) -> bool:
        """Whether every test of the next release that passes with upstream's fix passes."""
        passed = self._passed(tree)
        return passed.issuperset(self._hidden_tests())

    def _hidden_tests(self) -> list[str]:
        kept = rig.CACHE / "hidden-tests" / f"{self.id}.json"
        if not kept.exists():
            before, after = (releases.source(self.project, each) for each in (self.old, self.new))
            with tempfile.TemporaryDirectory() as scratch:
                fixed = Path(shutil.copytree(before, Path(scratch, "fixed")))
                text = with_function_of(before, after, self.path, self.function)
                (fixed / self.path).write_text(text)
                passed = self._passed(fixed) & self._passed(fixed)  # less the flaky ones
            if self._passed(before) >= passed:
                raise RuntimeError(f"upstream's tests do not show the bug {self.id}")
            kept.parent.mkdir(parents=True, exist_ok=True)
            kept.write_text(json.dumps(sorted(passed)))
        return json.loads(kept.read_text())

    def _passed(self, tree: Path) -> set[str]:
        with tempfile.TemporaryDirectory() as scratch:
            after = releases.source(self.project, self.new)
            copy = with_tests_of(tree, after, Path(scratch, "tree"))
            return {test for test, passed in outcomes(copy, [], _SUITE_SECONDS).items() if passed}


def bugs() -> list[Bug]:
    entries = yaml.safe_load(Path(__file__).with_name("real_bugs.yaml").read_text())
    return [Bug(**each, is_held_out=number % 3 == 0) for number, each in enumerate(entries, 1)]
