"""Plays the workflow's jobs in order, each in a folder of its own. `act` plays the real file."""

import io
import itertools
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

_RUN_IDS = itertools.count(1)


class Run:
    def __init__(self, site, event, apart=False, **variables):
        """With `apart`, each step is a process of its own."""
        self._site, self._apart, self._variables = site, apart, variables
        self.folder = Path(tempfile.mkdtemp(prefix="run-", dir=site.folder))
        self.artifacts = self.folder / "artifacts"
        self.artifacts.mkdir()
        (self.folder / "event.json").write_text(json.dumps(event))
        self._id = next(_RUN_IDS)
        title = event.get("workflow_run", {}).get("display_title", "")
        # On GitHub, a push skips the intake job.
        self._is_push = event.get("action") == "synchronize" or "Relay: synchronize" in title
        self.jobs = []
        self.outputs, self.log, self.summary, self.code = {}, "", "", None

    def whole(self):
        return self.intake().work().verdict()

    def intake(self, **more):
        return self if self._is_push else self._job(("intake", self._site.pmo_token), **more)

    def work(self):
        fetch = ("fetch", self._site.read_token)
        if self._is_push or self.outputs.get("work") == "checks":
            self._job(fetch, ("checks", ""))
        if self.outputs.get("work") == "crew":
            for task in json.loads(self.outputs.get("tasks", "[]")):
                self._job(fetch, ("crew", ""), CREWGATE_TASK=task)
            self._job(fetch, ("crew", ""))
        return self

    def verdict(self, **more):
        return (
            self._job(("verdict", self._site.pmo_token), **more)
            if self._is_push or "ticket" in self.outputs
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
            "GITHUB_RUN_ID": str(self._id),
            "RUNNER_TEMP": str(temp),
            "RUNNER_ENVIRONMENT": "self-hosted",
            "CREWGATE_TICKET": self.outputs.get("ticket", ""),
            "CREWGATE_REPORT": self.outputs.get("report", ""),
        }
        self.jobs.append(steps[-1][0])
        outputs = {}
        for step, token in steps:
            if step in ("intake", "verdict"):
                variables |= self._site.secrets
            if step == "checks":
                variables["CREWGATE_TICKET"] = outputs.pop("ticket", "")
                if not variables["CREWGATE_TICKET"]:
                    break
            self._step(step, variables | {"GITHUB_TOKEN": token} | more | self._variables)
            lines = files["GITHUB_OUTPUT"].read_text().splitlines()
            outputs = dict(line.split("=", 1) for line in lines)
            if self.code:
                break
        if steps[0][0] == "fetch":
            outputs.pop("ticket", None)  # only for that job's own steps
        self.outputs |= outputs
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
