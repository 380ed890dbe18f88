"""A real Gitea, with an account for each role and a listener for its webhooks."""

import json
import os
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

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
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[webhook]
ALLOWED_HOST_LIST = loopback
[actions]
ENABLED = false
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
    def __init__(self, url, listener):
        self.url, self.api = url, f"{url}/api/v1"
        self.hook = f"http://127.0.0.1:{listener.server_address[1]}"
        self.events = listener.events
        self.tokens = {}

    def is_up(self):
        with suppress(requests.ConnectionError):
            return requests.get(f"{self.api}/version", timeout=60).ok

    def make_token(self, login, *scopes):
        fields = {"name": "-".join(scopes), "scopes": scopes}
        made = requests.post(
            f"{self.api}/users/{login}/tokens", json=fields, auth=(login, PASSWORD)
        )
        return made.json()["sha1"]


class _Listener(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        payload = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.events.append((self.headers["X-Gitea-Event"], payload))
        self.send_response(204)
        self.end_headers()


@contextmanager
def real_gitea(folder):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    (folder / "app.ini").write_text(_SETTINGS.format(folder=folder, port=port))
    command = [program("gitea"), "--config", str(folder / "app.ini")]
    listener = ThreadingHTTPServer(("127.0.0.1", 0), _Listener)
    listener.events = []
    threading.Thread(target=listener.serve_forever, args=(0.01,), daemon=True).start()
    gitea = Gitea(f"http://127.0.0.1:{port}", listener)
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
        listener.shutdown()
        listener.server_close()
