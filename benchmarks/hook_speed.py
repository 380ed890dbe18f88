"""Times Claude Code's hooks around one edit of Django 5.2, beside an earlier commit of crewgate.

Each run is a turn with an edit that no cache has seen. Today's code also runs with 3,000 untracked
files in the work tree. Run it from a clone of crewgate.
"""

import argparse
import compileall
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import releases
import rig

ROOT = Path(__file__).parent.parent
EDITED = "django/http/request.py"
UNTRACKED = 3000
HOOK = ["/bin/sh", "-c", 'exec "$0" -m crewgate hook claude < "$1"', sys.executable]


class Setup:
    """One version of crewgate, in a repository of its own."""

    def __init__(self, name: str, code: Path, folder: Path, watches_commands: bool) -> None:
        self.name, self.folder, self.watches_commands = name, folder, watches_commands
        self.variables = {"PYTHONPATH": str(code), "CREWGATE_CACHE_DIR": f"{folder}-cache"}
        self.times: dict[str, list[float]] = defaultdict(list)

    def take_turn(self, number: int) -> None:
        file = self.folder / EDITED
        original = file.read_text()
        text = f"{original}\n\ndef turn_{number}(request):\n    return request.path\n"
        good, bad = (
            {"tool_name": "Write", "tool_input": {"file_path": str(file), "content": content}}
            for content in (text, f"{text}\n\nKEYS = open('keys')\n")
        )
        if not self.watches_commands:
            self._send("at the prompt", "UserPromptSubmit")
        self._send("before a write that is refused", "PreToolUse", bad, expected=b"FORB-01")
        self._send("before a write", "PreToolUse", good)
        file.write_text(text)
        self._send("after a write", "PostToolUse", good)
        if self.watches_commands:
            command = {"tool_name": "Bash", "tool_input": {"command": "ls"}}
            self._send("before a command", "PreToolUse", command)
            self._send("after a command", "PostToolUse", command)
        self._send("at the stop", "Stop")
        file.write_text(original)

    def _send(
        self, step: str, name: str, tool: dict | None = None, expected: bytes = b"{}"
    ) -> None:
        event = self.folder.with_name("event.json")
        event.write_text(json.dumps({"hook_event_name": name, "session_id": "s", **(tool or {})}))
        hook = rig.Contender(step, [*HOOK, event], self.folder, [0], variables=self.variables)
        self.times[step].append(hook.run())
        if expected not in hook.output:
            sys.exit(f"{self.name}, {step}: {hook.output.decode()}")

    def median(self, step: str) -> float | None:
        """The first turn only warms the caches."""
        return statistics.median(self.times[step][1:]) if step in self.times else None


def code_at(commit: str, folder: Path) -> Path:
    folder.mkdir()
    archive = subprocess.check_output(["git", "archive", commit, "bot"], cwd=ROOT)
    subprocess.run(["tar", "x"], cwd=folder, input=archive, check=True)
    compileall.compile_dir(folder, quiet=2)
    return folder / "bot"


def copies_of_django(scratch: Path, sources: dict[str, Path]) -> list[Path]:
    first = rig.build_repository(scratch / "earlier", sources, [EDITED])
    rig.git(first, "branch", "-f", "main", "work")
    folders = [first, *(shutil.copytree(first, scratch / name) for name in ("today", "untidy"))]
    for number in range(UNTRACKED):
        file = folders[-1] / f"scratch/p{number // 50}/m{number}.py"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("".join(f"def f{k}(x):\n    return x + {number}\n\n\n" for k in range(15)))
    for folder in folders:
        rig.refresh_index(folder)
    return folders


def report(title: str, setups: list[Setup]) -> None:
    rows = []
    for step in dict.fromkeys(step for setup in setups for step in setup.times):
        earlier, today, untidy = medians = [setup.median(step) for setup in setups]
        ratios = [f"{a / b:.2f}" if a and b else "" for a, b in ((today, earlier), (untidy, today))]
        rows.append([step, *(f"{each:.3f}" if each else "" for each in medians), *ratios])
    print(f"\n{title}. Median seconds.\n")
    names = [setup.name for setup in setups]
    rig.print_markdown(["", *names, f"today / {names[0]}", "untracked / today"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", default="2b9d866", metavar="COMMIT")
    parser.add_argument("--runs", type=rig.positive, default=9)
    options = parser.parse_args()
    release = releases.source("django", "5.2")
    whole = {str(file.relative_to(release)): file for file in release.rglob("*") if file.is_file()}
    package = {
        path: file for path, file in whole.items() if file.is_relative_to(release / "django")
    }
    package = {path: file for path, file in package.items() if path.endswith(".py")}
    rig.compile_crewgate()
    print(rig.describe_machine(options.runs))
    for name in ("CI", "GITHUB_ACTIONS", "GITEA_ACTIONS", "CREWGATE_CACHE", "CLAUDE_PROJECT_DIR"):
        rig.ENVIRONMENT.pop(name, None)  # the first four turn the cache off
    for title, sources in (("All of Django", whole), ("Its package's Python alone", package)):
        with tempfile.TemporaryDirectory() as name:
            scratch = Path(name)
            earlier, today, untidy = copies_of_django(scratch, sources)
            setups = [
                Setup(options.against, code_at(options.against, scratch / "code"), earlier, False),
                Setup("today", ROOT / "bot", today, True),
                Setup(f"with {UNTRACKED:,} untracked files", ROOT / "bot", untidy, True),
            ]
            for number in range(options.runs + 1):
                for setup in setups:  # turn by turn, so that noise hits all alike
                    setup.take_turn(number)
            report(f"{title}, {len(sources):,} files", setups)


if __name__ == "__main__":
    main()
