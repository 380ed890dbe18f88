"""A real Gitea, with an account for each role. Its Actions queue runs, and no runner takes them."""

import json
import os
import socket
import sqlite3
import subprocess
import time
from contextlib import closing, contextmanager, suppress

import requests

from support.forges.tools import program

ROLES = ("maintainer", "author", "reader", "pmo")
PASSWORD = "only-for-this-test"
_SETTINGS = """\
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
WORK_PATH = {folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
LOCAL_ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = {folder}/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[queue]
TYPE = channel
[indexer]
ISSUE_INDEXER_TYPE = db
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
"""


def wait_for(find, what, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert time.monotonic() < deadline, f"{what} never came"
        time.sleep(0.05)
    return found


class Gitea:
    def __init__(self, url, folder):
        self.url, self.api, self._database = url, f"{url}/api/v1", folder / "gitea.db"
        self.tokens = {}

    def queued(self, repository_id):
        """The events that started crewgate.yml, newest first. No API shows a run's payload."""
        query = "SELECT event_payload FROM action_run WHERE repo_id = ? AND workflow_id = ?"
        with closing(sqlite3.connect(f"file:{self._database}?mode=ro", 30, uri=True)) as database:
            rows = database.execute(f"{query} ORDER BY id DESC", (repository_id, "crewgate.yml"))
            return [json.loads(payload) for [payload] in rows]

    def is_up(self):
        with suppress(requests.ConnectionError):
            return requests.get(f"{self.api}/version", timeout=60).ok

    def make_token(self, login, *scopes):
        fields = {"name": "-".join(scopes), "scopes": scopes}
        made = requests.post(
            f"{self.api}/users/{login}/tokens", json=fields, auth=(login, PASSWORD)
        )
        return made.json()["sha1"]


class Runner:
    """Speaks the runner's protocol, to end the relay's runs: that is what wakes crewgate.yml."""

    def __init__(self, gitea, registration_token):
        self._url, self._headers = f"{gitea.url}/api/actions/runner.v1.RunnerService", {}
        fields = {"name": "runner", "token": registration_token, "labels": ["ubuntu-latest"]}
        runner = self._call("Register", fields)["runner"]
        self._headers = {"x-runner-uuid": runner["uuid"], "x-runner-token": runner["token"]}

    def end_runs(self, is_wanted):
        while task := self._call("FetchTask", {}).get("task"):
            if is_wanted(task["context"]["event"]):
                self._call("UpdateTask", {"state": {"id": task["id"], "result": "RESULT_SUCCESS"}})

    def _call(self, method, fields):
        reply = requests.post(f"{self._url}/{method}", json=fields, headers=self._headers)
        assert reply.ok, reply.text
        return reply.json()


@contextmanager
def real_gitea(folder):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    (folder / "app.ini").write_text(_SETTINGS.format(folder=folder, port=port))
    command = [program("gitea"), "--config", str(folder / "app.ini")]
    gitea = Gitea(f"http://127.0.0.1:{port}", folder)
    # Gitea runs `git config --global`, which replaces the file that GIT_CONFIG_GLOBAL names.
    # The tests set that to the null device, so Gitea must not inherit it.
    alone = {"cwd": folder, "env": {"PATH": os.environ["PATH"], "HOME": str(folder)}}
    with (folder / "log.txt").open("w") as log:
        server = subprocess.Popen([*command, "web"], stdout=log, stderr=log, **alone)
    try:
        wait_for(gitea.is_up, "Gitea")
        for role in ROLES:
            details = ["--username", role, "--password", PASSWORD, "--email", f"{role}@example.com"]
            create = [*command, "admin", "user", "create", *details, "--must-change-password=false"]
            subprocess.run(create, check=True, capture_output=True, **alone)
            gitea.tokens[role] = gitea.make_token(role, "all")
        gitea.tokens["pmo"] = gitea.make_token(
            "pmo", "write:repository", "write:issue", "read:user", "read:organization"
        )
        gitea.tokens["read-only"] = gitea.make_token("pmo", "read:repository")
        yield gitea
    finally:
        server.kill()
        server.wait()
