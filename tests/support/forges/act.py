"""Runs the real workflow file under act, with stand-ins for the actions that need GitHub."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import yaml

from support.forges.tools import program
from support.keys import make_key

WORKFLOW = ".github/workflows/crewgate.yml"
_STAND_INS = {
    "astral-sh/setup-uv": (
        [
            *("enable-cache", "save-cache", "cache-suffix", "cache-dependency-glob", "prune-cache"),
            *("ignore-empty-workdir", "tool-dir", "tool-bin-dir"),
        ],
        'echo "$UV_TOOL_BIN_DIR" >> "$GITHUB_PATH"',
    ),
    "actions/cache/restore": (["path", "key"], "true"),
    "actions/cache/save": (["path", "key"], "true"),
    "actions/upload-artifact": (
        ["name", "path", "overwrite", "retention-days"],
        'cp -r "${{ inputs.path }}" "$ARTIFACTS/${{ inputs.name }}"',
    ),
    "actions/download-artifact": (
        ["pattern", "path", "merge-multiple"],
        'mkdir -p "${{ inputs.path }}";'
        'cp "$ARTIFACTS"/${{ inputs.pattern }}/* "${{ inputs.path }}"',
    ),
}
_EVENTS = {"comment": "issue_comment", "issue": "issues", "schedule": "schedule"}  # by payload key


class Act:
    def __init__(self, folder):
        self._folder, self._act, self._runs = folder, program("act"), 0
        self.key = make_key(folder, "pmo")
        (folder / "bin").mkdir()
        (folder / "bin/uv").symlink_to(program("uv"))
        for name in ("sudo", "curl"):  # the steps for hosted runners must never touch this machine
            (folder / "bin" / name).write_text("#!/bin/sh\nexit 1\n")
            (folder / "bin" / name).chmod(0o755)
        dropped = ("GIT", "PYTHONDONTWRITEBYTECODE")
        self._environment = {k: v for k, v in os.environ.items() if not k.startswith(dropped)} | {
            "PATH": f"{folder / 'bin'}:{Path(sys.base_prefix, 'bin')}:{os.environ['PATH']}",
            "ACT_DISABLE_VERSION_CHECK": "1",
            "XDG_CONFIG_HOME": str(folder / "config"),
            "UV_PYTHON_DOWNLOADS": "never",
            "UV_TOOL_DIR": str(folder / "tools"),
            "UV_TOOL_BIN_DIR": str(folder / "tools-bin"),
        }
        build = [program("uv"), "build", "-q", "--wheel", "-o", folder, Path(__file__).parents[3]]
        subprocess.run(build, env=self._environment, check=True)
        [self.wheel] = folder.glob("*.whl")

    def run(self, site, payload):
        self._runs += 1
        folder = self._folder / f"run-{self._runs}"
        (folder / "artifacts").mkdir(parents=True)
        (folder / "event.json").write_text(json.dumps(payload))
        text = site.git("show", f"main:{WORKFLOW}")
        (folder / "crewgate.yml").write_text(text)
        variables = {k: v for k, v in site.variables.items() if k.startswith("GITHUB_")}
        variables["ARTIFACTS"] = folder / "artifacts"
        command = [
            *(
                self._act,
                next((_EVENTS[key] for key in _EVENTS if key in payload), "pull_request_target"),
            ),
            *("-W", "crewgate.yml", "-e", "event.json", "-P", "ubuntu-latest=-self-hosted"),
            *("--action-offline-mode", "--no-cache-server", "--container-daemon-socket", "-"),
            *("--action-cache-path", str(folder / "cache")),
            *("--github-instance", site.url.removeprefix("http://")),
            *("-s", f"GITHUB_TOKEN={site.read_token}", "-s", f"CREWGATE_TOKEN={site.pmo_token}"),
            *("-s", f"CREWGATE_SIGNING_KEY={self.key.read_text()}"),
            f"--var=OLLAMA_HOST={site.ollama.host}",
            *(f"--env={name}={value}" for name, value in variables.items()),
            *(self._stand_in(*use) for use in set(re.findall(r"uses: (\S+)@(\w+)", text))),
        ]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        done = subprocess.run(command, cwd=folder, env=self._environment, **pipes)
        print(done.stdout)
        assert done.returncode == 0
        jobs = re.findall(r"\[crewgate/([A-Za-z]+).*Job succeeded", done.stdout)
        return SimpleNamespace(log=done.stdout, jobs=jobs)

    def _stand_in(self, name, commit):
        inputs, script = _STAND_INS[name]
        steps = [{"shell": "bash", "run": script}]
        action = {"name": name, "description": name, "runs": {"using": "composite", "steps": steps}}
        action["inputs"] = {each: {"description": each} for each in inputs}
        (self._folder / name).mkdir(parents=True, exist_ok=True)
        (self._folder / name / "action.yml").write_text(yaml.safe_dump(action))
        home = "/".join(name.split("/")[:2])
        return f"--local-repository={home}@{commit}={self._folder / home}"
