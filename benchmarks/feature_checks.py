"""Verifies what real_features.yaml says of a story, by running it."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import rig
from feature_patches import apply, text_of
from feature_sandbox import Sandbox
from feature_stories import Story, drafted, passes


def faults_of(story: Story) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as scratch:
        base = story.check_out(Path(scratch, "base"))
        patched = apply(story.patch, Path(shutil.copytree(base, Path(scratch, "patched"))))
        yield from _of_the_patch(story)
        yield from _of_the_bullets(story, story.outcomes(base), story.outcomes(patched))
        if story.is_delivered_in(base) or not story.is_delivered_in(patched):
            yield "the hidden tests do not tell the base from the patch"
        validate = [rig.CREWGATE, "validate"]
        done = subprocess.run(validate, cwd=base, env=rig.ENVIRONMENT, capture_output=True)
        if done.returncode:
            yield f"crewgate validate fails: {(done.stdout + done.stderr).decode()}"
        for tree in (base, patched):
            yield from _of_the_checks(story, tree)


def _of_the_patch(story: Story) -> Iterator[str]:
    if len(story.patch) < 3:
        yield "the patch spans fewer than three files"
    for path, text in story.patch.items():
        if text == text_of(story.before / path):
            yield f"the patch leaves {path} as it is"


def _of_the_bullets(story: Story, before: dict[str, bool], after: dict[str, bool]) -> Iterator[str]:
    cited = [test for bullet in story.bullets for test in (*bullet.tests, *bullet.kept)]
    for number, bullet in enumerate(story.bullets, 1):
        if sum(map(bool, (bullet.tests, bullet.kept, bullet.files))) != 1:
            yield f"bullet {number} needs one kind of evidence"
        for path in set(bullet.files) - set(story.patch):
            yield f"bullet {number}: {path} is not in the patch"
        for test in (*bullet.tests, *bullet.kept):
            if cited.count(test) > 1:
                yield f"bullet {number}: {test} is cited twice"
            if not passes(test, after):
                yield f"bullet {number}: {test} does not pass with the patch"
            if passes(test, before) != (test in bullet.kept):
                yield f"bullet {number}: {test} does the opposite on the base"


def _of_the_checks(story: Story, tree: Path) -> Iterator[str]:
    """The checks that `init` drafts end alike with the patch and without it."""
    installed = story.reference / "project"
    for path in rig.git(installed, "ls-files", "--others", "--directory").splitlines():
        (tree / path).parent.mkdir(parents=True, exist_ok=True)
        subprocess.run(["cp", "-aT", installed / path, tree / path], check=True)
    checks = drafted(tree).get("checks") or {}
    if not checks:
        yield "init drafts no check"
    for command in checks.values():
        done = Sandbox(tree, story.reference / "home").run(f"set -eo pipefail; {command}")
        if story.base_fails not in (None, bool(done.returncode)):
            yield f"`{command}` exits with {done.returncode}, {tree.name}:\n{done.stdout[-1500:]}"
