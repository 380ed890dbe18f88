"""The coding agents that run with no account: how each is installed, set up and scripted."""

import json
import os
import platform
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

from support import client_runner
from support.client_runner import MODEL_PORT, SERVER_PORT, SUBTASK
from support.outside import conda_program, fetched, unavailable

MODEL = f"http://127.0.0.1:{MODEL_PORT}"
PROCESSOR = "arm64" if platform.machine() == "aarch64" else "x64"


@dataclass
class RealClient:
    package: str
    version: str
    command: list[str]
    variables: dict[str, str]
    home: dict[str, str] = field(default_factory=dict)  # its files
    server: list[str] = field(default_factory=list)

    def run(self, repo, agent, subagent=(), has_crewgate=True):
        """Gives what the agent and its subagent were sent, request by request."""
        home = repo.folder.with_name("home")
        for path, text in self.home.items():
            (home / path).parent.mkdir(parents=True, exist_ok=True)
            (home / path).write_text(text.replace("PROJECT", str(repo.folder)))
        (programs := home / "bin").mkdir(parents=True)
        for name in ("node", "git"):
            (programs / name).symlink_to(shutil.which(name) or unavailable(f"{name} is missing"))
        if has_crewgate:
            (programs / "crewgate").symlink_to(Path(sys.executable).with_name("crewgate"))
        path = os.pathsep.join([str(programs), *map(str, self._installed()), "/usr/bin", "/bin"])
        variables = {"HOME": str(home), "PATH": path, "PWD": str(repo.folder), **self.variables}
        variables |= {
            name: os.environ[name] for name in ["PYTHONPYCACHEPREFIX"] & os.environ.keys()
        }
        plan = {
            "agent": agent,
            "subagent": subagent,
            "command": self.command,
            "server": self.server,
        }
        isolated = [conda_program("bwrap", "bubblewrap"), "--dev-bind", "/", "/", "--proc", "/proc"]
        isolated += ["--unshare-net", "--unshare-pid", "--die-with-parent"]
        runner = [sys.executable, "-I", client_runner.__file__, json.dumps(plan)]
        done = subprocess.run(
            [*isolated, *runner], cwd=repo.folder, env=variables, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr[-3000:]
        requests = [json.loads(line) for line in done.stdout.splitlines()]
        return [
            [json.dumps(each["messages"]) for each in requests if each["who"] == who]
            for who in ("agent", "subagent")
        ]

    def _installed(self):
        """The folders of its programs."""
        if sys.platform != "linux":
            unavailable("only Linux can give a client loopback alone")
        install = ["npm", "install", "--prefix", ".", "--ignore-scripts", "--no-audit", "--no-fund"]
        name = f"{self.package.replace('/', '-').lstrip('@')}-{self.version}"
        modules = fetched(name, [*install, f"{self.package}@{self.version}"]) / "node_modules"
        return [modules / ".bin", modules / self.package / "bin"]


def _patch(path, text):
    added = "".join(f"+{line}\n" for line in text.splitlines())
    return ["apply_patch", f"*** Begin Patch\n*** Add File: {path}\n{added}*** End Patch\n"]


class Copilot(RealClient):
    def write(self, path, text):
        if "COPILOT_PROVIDER_WIRE_API" in self.variables:
            return _patch(path, text)
        return ["create", {"path": path, "file_text": text}]

    def shell(self, command):
        return ["bash", {"command": command, "description": "Run it"}]

    def delegate(self):
        task = {"name": "sub", "description": "sub", "agent_type": "general-purpose"}
        return [["task", task | {"prompt": SUBTASK, "mode": "sync"}]]


class Codex(RealClient):
    write = staticmethod(_patch)

    def shell(self, command):
        return ["exec_command", {"cmd": command, "login": False, "yield_time_ms": 30_000}]

    def delegate(self):
        wait = "for _ in $(seq 300); do [ -e done ] && break; sleep 0.1; done"
        return [["multi_agent_v1.spawn_agent", {"message": SUBTASK}], self.shell(wait)]


class Gemini(RealClient):
    def write(self, path, text):
        return ["write_file", {"file_path": path, "content": text}]

    def shell(self, command):
        return ["run_shell_command", {"command": command}]


class OpenCode(RealClient):
    def write(self, path, text):
        return ["write", {"filePath": path, "content": text}]

    def shell(self, command):
        return ["bash", {"command": command, "description": "Run it"}]

    def delegate(self):
        return [["task", {"description": "sub", "prompt": SUBTASK, "subagent_type": "general"}]]


def _copilot(**model):
    variables = {"COPILOT_OFFLINE": "true", "COPILOT_AUTO_UPDATE": "false"}
    variables |= {"COPILOT_ALLOW_ALL": "true", "COPILOT_PROVIDER_BASE_URL": f"{MODEL}/v1"}
    command = ["copilot", "-p", "Go", "--allow-all-tools"]
    return Copilot("@github/copilot", "1.0.102", command, variables | model)


_CODEX_SETTINGS = f"""
model = "gpt-5.5"  # a name that it does not know gets no patch tool
model_provider = "scripted"
check_for_update_on_startup = false

[features]
plugins = false
apps = false

[analytics]
enabled = false

[model_providers.scripted]
name = "scripted"
base_url = "{MODEL}/v1"
wire_api = "responses"

[projects."PROJECT"]
trust_level = "trusted"
"""
_GEMINI_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False},
}
_PROVIDER = {
    "npm": "@ai-sdk/openai-compatible",
    "options": {"baseURL": f"{MODEL}/v1"},
    "models": {"scripted": {}},
}
_DOWNLOADS = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")

COPILOT_WITH_PATCHES = _copilot(COPILOT_MODEL="gpt-5.4", COPILOT_PROVIDER_WIRE_API="responses")
REAL_CLIENTS = {
    "copilot": _copilot(COPILOT_MODEL="scripted"),
    "codex": Codex(
        "@openai/codex",
        "0.177.4",
        ["codex", "exec", "-s", "workspace-write", "--dangerously-bypass-hook-trust", "Go"],
        {},
        {".codex/config.toml": _CODEX_SETTINGS},
    ),
    "gemini": Gemini(
        "@google/gemini-cli",
        "0.72.0",
        ["gemini", "-m", "gemini-2.5-pro", "--yolo", "-p", "Go"],
        {
            "GOOGLE_GEMINI_BASE_URL": MODEL,
            "GEMINI_API_KEY": "unused",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",
        },
        {".gemini/settings.json": json.dumps(_GEMINI_SETTINGS)},
    ),
    "opencode": OpenCode(
        f"opencode-linux-{PROCESSOR}",
        "1.19.5",
        [
            "opencode",
            "run",
            "--attach",
            f"http://127.0.0.1:{SERVER_PORT}",
            "-m",
            "m/scripted",
            "Go",
        ],
        {"npm_config_offline": "true", **{f"OPENCODE_DISABLE_{name}": "1" for name in _DOWNLOADS}},
        {".config/opencode/opencode.json": json.dumps({"provider": {"m": _PROVIDER}})},
        ["opencode", "serve", "--port", str(SERVER_PORT)],
    ),
}
