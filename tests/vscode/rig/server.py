"""code-server with the packaged extension, cut off from the network and the user's own files."""

import json
import os
import re
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from support.repos import COMMAND
from vscode.rig.installing import run

SETTINGS = {
    "telemetry.telemetryLevel": "off",
    "remote.autoForwardPorts": False,
    "update.mode": "none",
    "extensions.autoCheckUpdates": False,
    "extensions.ignoreRecommendations": True,
    "json.schemaDownload.enable": False,
    "workbench.enableExperiments": False,
    "chat.disableAIFeatures": True,
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.reduceMotion": "on",
    "workbench.colorTheme": "Dark Modern",
    "window.title": "crewgate",
    "security.workspace.trust.startupPrompt": "never",
    "editor.wordBasedSuggestions": "off",
    "editor.minimap.enabled": False,
    "files.autoSave": "off",
}


class CodeServer:
    def __init__(self, programs: Path, home: Path):
        self.home = home
        self.command = [programs / "code-server"]
        self.environment = {
            "HOME": str(home),
            "PATH": f"{programs}:/usr/local/bin:/usr/bin:/bin",
            "EXTENSIONS_GALLERY": "{}",
            "GIT_CONFIG_NOSYSTEM": "1",
            "PYTHONPATH": os.environ.get("PYTHONPATH", ""),
        }
        self.settings = dict(SETTINGS)
        self.configure({})

    def configure(self, settings: dict) -> None:
        self.settings |= settings
        for scope in ("User", "Machine"):  # each setting counts in only one of them
            file = self.home / ".local/share/code-server" / scope / "settings.json"
            file.parent.mkdir(parents=True, exist_ok=True)
            draft = self.home / "settings.draft"  # VS Code must never read half a file
            draft.write_text(json.dumps(self.settings))
            draft.replace(file)

    def install(self) -> None:
        """As a user does."""
        run(*COMMAND, "extension", "--editor", "code-server", env=self.environment)

    @contextmanager
    def serving(self, trusted_site: str):
        """Yields the URL. Links to `trusted_site` open with no question asked."""
        flags = ["--bind-addr", "127.0.0.1:0", "--auth", "none", "--disable-proxy"]
        flags += ["--disable-telemetry", "--disable-update-check"]
        flags += ["--link-protection-trusted-domains", trusted_site]
        log = self.home / "server.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                [*self.command, *flags],
                env=self.environment,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        try:
            deadline = time.monotonic() + 120
            while not (address := re.search(r"listening on (http://\S+/)", log.read_text())):
                assert process.poll() is None, log.read_text()
                assert time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)
            yield address[1]
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
