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

WORKFLOW = ".github/workflows/crewgate.yml"
_STAND_INS = {
    "actions/checkout": (
        ["ref", "sparse-checkout", "persist-credentials"],
        'git -C "$FORGE_FOLDER" archive ${{ inputs.ref }} ${{ inputs.sparse-checkout }} | tar -x',
    ),
    "astral-sh/setup-uv": (["version", "enable-cache"], "uv --version"),
    "actions/setup-node": (
        ["node-version", "package-manager-cache"],
        'echo "Would install Node ${{ inputs.node-version }}"',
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
_EVENTS = {"comment": "issue_comment", "issue": "issues", "workflow_run": "workflow_run"}  # by key
_OFFLINE = (
    *("-P", "ubuntu-latest=-self-hosted", "--action-offline-mode", "--no-cache-server"),
    *("--container-daemon-socket", "-"),
)


def evaluate(folder, expression, payload):
    """What act makes of a workflow's text for this event, as if on github.com."""
    step = {"run": f'printf %s "$VALUE" > {folder / "value"}', "env": {"VALUE": expression}}
    probe = {"on": "push", "jobs": {"probe": {"runs-on": "ubuntu-latest", "steps": [step]}}}
    (folder / "probe.yml").write_text(yaml.safe_dump(probe))
    (folder / "event.json").write_text(json.dumps(payload))
    command = [program("act"), "-W", "probe.yml", "-e", "event.json", "-s", "GITHUB_TOKEN=none"]
    command += [*_OFFLINE, "--action-cache-path", str(folder / "cache")]
    alone = {"PATH": os.environ["PATH"], "HOME": str(folder), "ACT_DISABLE_VERSION_CHECK": "1"}
    done = subprocess.run(command, cwd=folder, env=alone, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return (folder / "value").read_text()


class Act:
    def __init__(self, folder):
        self._folder, self._act, self._runs = folder, program("act"), 0
        (folder / "bin").mkdir()
        (folder / "bin/uv").symlink_to(program("uv"))
        for name in ("sudo", "curl"):  # the steps for hosted runners must never touch this machine
            (folder / "bin" / name).write_text("#!/bin/sh\nexit 1\n")
            (folder / "bin" / name).chmod(0o755)
        # The runner has no crewgate but the one that the workflow installs.
        path = [each for each in os.get_exec_path() if not Path(each, "crewgate").exists()]
        dropped = ("GIT", "PYTHONDONTWRITEBYTECODE", "PYTHONPATH", "VIRTUAL_ENV")
        self._environment = {k: v for k, v in os.environ.items() if not k.startswith(dropped)} | {
            "PATH": os.pathsep.join([str(folder / "bin"), f"{sys.base_prefix}/bin", *path]),
            "ACT_DISABLE_VERSION_CHECK": "1",
            "XDG_CONFIG_HOME": str(folder / "config"),
            "UV_PYTHON_DOWNLOADS": "never",
        }

    def run(self, site, payload):
        self._runs += 1
        folder = self._folder / f"run-{self._runs}"
        (folder / "artifacts").mkdir(parents=True)
        (folder / "event.json").write_text(json.dumps(payload))
        text = site.state.git("show", f"main:{WORKFLOW}")
        (folder / "crewgate.yml").write_text(text)
        variables = {k: v for k, v in site.variables.items() if k.startswith("GITHUB_")}
        variables |= {"ARTIFACTS": folder / "artifacts", "FORGE_FOLDER": site.state.folder}
        command = [
            *(self._act, next(_EVENTS[key] for key in _EVENTS if key in payload)),
            *("-W", "crewgate.yml", "-e", "event.json", *_OFFLINE, "--no-skip-checkout"),
            *("--action-cache-path", str(folder / "cache")),
            *("--github-instance", site.url.removeprefix("http://")),
            *("-s", f"GITHUB_TOKEN={site.read_token}", "-s", f"CREWGATE_TOKEN={site.pmo_token}"),
            *(f"--secret={name}={value}" for name, value in site.secrets.items()),
            f"--var=OLLAMA_HOST={site.ollama.host}",
            *(f"--env={name}={value}" for name, value in variables.items()),
            *(self._stand_in(*use) for use in set(re.findall(r"uses: (\S+)@(\w+)", text))),
        ]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        done = subprocess.run(command, cwd=folder, env=self._environment, **pipes)
        print(done.stdout)
        assert done.returncode == 0
        jobs = re.findall(r"\[crewgate/([a-z]+).*Job succeeded", done.stdout)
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
