"""Plays the workflow's jobs in order, each in a folder of its own. `act` plays the real file."""

import io
import json
import os
import shutil
import subprocess
import tempfile
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from unittest import mock

from crewgate.cli import run_command
from support.repos import COMMAND


class Run:
    def __init__(self, site, event, apart=False, **variables):
        """With `apart`, each step is a process of its own."""
        self._site, self._apart, self._variables = site, apart, variables
        self.folder = Path(tempfile.mkdtemp(prefix="run-", dir=site.folder))
        self.artifacts = self.folder / "artifacts"
        self.artifacts.mkdir()
        (self.folder / "event.json").write_text(json.dumps(event))
        self.outputs, self.log, self.summary, self.code = {}, "", "", None

    def whole(self):
        return self.intake().work().verdict()

    def intake(self, **more):
        return self._job(("intake", self._site.pmo_token), **more)

    def work(self):
        fetch = ("fetch", self._site.read_token)
        if self.outputs.get("work") == "checks":
            self._job(fetch, ("checks", ""))
        if self.outputs.get("work") == "crew":
            for task in json.loads(self.outputs.get("tasks", "[]")):
                self._job(fetch, ("crew", ""), CREWGATE_TASK=task)
            self._job(fetch, ("crew", ""))
        return self

    def verdict(self, **more):
        return (
            self._job(("verdict", self._site.pmo_token), **more)
            if "ticket" in self.outputs
            else self
        )

    def _job(self, *steps, **more):
        temp = Path(tempfile.mkdtemp(prefix="job-", dir=self.folder))
        shutil.copytree(self.artifacts, temp / "crewgate/incoming")
        files = {"GITHUB_OUTPUT": temp / "output", "GITHUB_STEP_SUMMARY": temp / "summary"}
        for file in files.values():
            file.touch()
        variables = {
            **self._site.variables,
            **{name: str(file) for name, file in files.items()},
            "GITHUB_EVENT_PATH": str(self.folder / "event.json"),
            "RUNNER_TEMP": str(temp),
            "RUNNER_ENVIRONMENT": "self-hosted",
            "CREWGATE_TICKET": self.outputs.get("ticket", ""),
            "CREWGATE_REPORT": self.outputs.get("report", ""),
        }
        for step, token in steps:
            self._step(step, variables | {"GITHUB_TOKEN": token} | more | self._variables)
            if self.code:
                break
        lines = files["GITHUB_OUTPUT"].read_text().splitlines()
        self.outputs |= dict(line.split("=", 1) for line in lines)
        self.summary += files["GITHUB_STEP_SUMMARY"].read_text()
        if (outgoing := temp / "crewgate/outgoing").exists():
            shutil.copytree(outgoing, self.artifacts, dirs_exist_ok=True)
        return self

    def _step(self, step, variables):
        if self._apart:
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
            done = subprocess.run([*COMMAND, "github", step], env=os.environ | variables, **pipes)
            self.code, log = done.returncode, done.stdout
        else:
            stream = io.StringIO()
            with (
                mock.patch.dict(os.environ, variables),
                redirect_stdout(stream),
                redirect_stderr(stream),
            ):
                self.code = run_command(["github", step])
            log = stream.getvalue()
        print(f"--- {step}: {self.code}\n{log}")
        assert "Traceback" not in log
        self.log += log
