"""Runs a project's commands and tests under bubblewrap, with no code of crewgate's."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from fixes import is_test_file

# Every tree is seen at the same path, so one editable install serves them all.
_PROJECT, _HOME = "/project", "/home/user"
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc", "/opt")
_FOR_INSTALLERS = re.compile(r"^(pip|npm_config)_|_proxy$|cert|ca_bundle", re.IGNORECASE)
_TEST_SECONDS = 180


@dataclass(frozen=True)
class Sandbox:
    tree: Path
    home: Path  # holds the virtual environment
    read_only: Sequence[tuple[Path, str]] = ()  # more to show, and where in the tree

    def prefix(self, *, installs: bool = False) -> list[str]:
        """What goes before a shell command. Only an installation has the network."""
        node = Path(shutil.which("node") or "/usr/bin/node").resolve().parent
        path = f"{_HOME}/venv/bin:{_PROJECT}/node_modules/.bin:{node}:/usr/bin:/bin"
        variables = {"PATH": path, "HOME": _HOME, "LANG": "C.UTF-8", "PAGER": "cat"}
        words = ["bwrap", "--unshare-all", "--die-with-parent", "--new-session", "--clearenv"]
        words += ["--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
        for folder in (*_SYSTEM, sys.base_prefix, node.parent):
            words += ["--ro-bind-try", folder, folder]
        words += ["--bind", self.tree, _PROJECT, "--bind", self.home, _HOME, "--chdir", _PROJECT]
        for source, place in self.read_only:
            words += ["--ro-bind", source, f"{_PROJECT}/{place}"]
        if installs:
            words.append("--share-net")
            variables |= {
                key: os.environ[key] for key in filter(_FOR_INSTALLERS.search, os.environ)
            }
        for name, value in variables.items():
            words += ["--setenv", name, value]
        return [*map(str, words), "bash", "-c"]

    def run(self, command: str, *, installs: bool = False) -> subprocess.CompletedProcess[str]:
        limit = [] if installs else ["timeout", str(_TEST_SECONDS)]
        return subprocess.run(
            [*limit, *self.prefix(installs=installs), command],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        )

    def install(self, command: str) -> None:
        self.home.mkdir(parents=True, exist_ok=True)
        if not (self.tree / "package.json").exists():
            python = shlex.quote(str(Path(sys.executable).resolve()))
            command = f"{python} -m venv ~/venv && {command}"
        done = self.run(command, installs=True)
        if done.returncode:
            raise RuntimeError(f"`{command}` failed in {self.tree}:\n{done.stdout[-3000:]}")

    def python_outcomes(self) -> dict[str, bool]:
        """Whether each test passes, as pytest names it. One that did not run is left out."""
        options = "-q -rpfE --tb=no --color=no -p no:cacheprovider --continue-on-collection-errors"
        output = self.run(f"python -m pytest {options}").stdout
        passed = re.findall(r"^PASSED (.*)", output, re.MULTILINE)
        failed = re.findall(r"^(?:FAILED|ERROR) (.*?)(?: - .*)?$", output, re.MULTILINE)
        outcomes = dict.fromkeys(passed, True) | dict.fromkeys(failed, False)
        return {test: ok for test, ok in outcomes.items() if is_test_file(test.partition("::")[0])}

    def node_outcomes(self) -> dict[str, bool]:
        """Whether each file of test/ passes, and each test in it, as `path::title`."""
        outcomes = {}
        for file in sorted(self.tree.glob("test/*.js")):
            path = file.relative_to(self.tree).as_posix()
            done = self.run(f"node --test-reporter=tap {shlex.quote(path)}")
            outcomes[path] = not done.returncode
            for title, ok in tests_in_tap(done.stdout):
                outcomes[f"{path}::{title}"] = ok and outcomes.get(f"{path}::{title}", True)
        return outcomes


def tests_in_tap(output: str) -> list[tuple[str, bool]]:
    if "# Subtest" in output:  # node-tap and node:test give each test a line
        points = re.findall(r"^(not )?ok \d+ - (.*?)(?: # time=.*)?$", output, re.MULTILINE)
        return [(title, not failed) for failed, title in points]
    # tape prints a title, then its assertions. With no comment after them, it died there.
    parts = re.findall(r"^# (.*)\n((?:(?!# ).*\n)*)(?=# )", output, re.MULTILINE)
    points = [(title, re.findall(r"^(not )?ok ", body, re.MULTILINE)) for title, body in parts]
    return [(title, not any(failed)) for title, failed in points if failed]
