"""Times `crewgate judge` beside semgrep and ast-grep, on Django 5.2.

The peers scan the changed files for three capabilities. crewgate reads the change from Git,
and applies its built-in rules as well.
"""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

import rig

FINDINGS = {
    "crewgate": lambda output: output["findings"],
    "semgrep": lambda output: output["results"],
    "ast-grep": lambda output: output,
}


def contenders(folder: Path, targets: list[str], peers: Path) -> list[rig.Contender]:
    semgrep, ast_grep = programs()
    quiet = ["--metrics=off", "--disable-version-check", "--quiet"]
    scan = [semgrep, "scan", *quiet, "--json", "--config", peers / "semgrep.yml", *targets]
    variables = {
        "PATH": f"{semgrep.parent}:{rig.ENVIRONMENT['PATH']}",
        "SEMGREP_SETTINGS_FILE": str(folder.parent / "semgrep-settings.yml"),
    }
    grep = [ast_grep, "scan", "--json=compact", "--rule", peers / "ast-grep.yml", *targets]
    return [
        rig.Contender("crewgate", [*rig.JUDGE, "--format", "json"], folder),
        rig.Contender("semgrep", scan, folder, variables=variables),
        rig.Contender("ast-grep", grep, folder),
    ]


def time_hooks(scratch: Path, sources: Mapping[str, Path], runs: int) -> None:
    """Claude Code's hooks around a write that adds one forbidden line to a file."""
    folder = rig.build_repository(scratch / "hooks", sources, rig.FIVE_FILES[:1])
    rig.git(folder, "branch", "-f", "main", "work")
    file = folder / "django/http/request.py"
    edited = file.read_text() + "\nKEYS = open('keys')\n"
    write = {"tool_name": "Write", "tool_input": {"file_path": str(file), "content": edited}}
    rows = []
    for event in ("UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"):
        if event == "PostToolUse":
            file.write_text(edited)
        (scratch / "event").write_text(json.dumps({"hook_event_name": event, **write}))
        command = ["/bin/sh", "-c", 'exec "$0" hook claude < "$1"', rig.CREWGATE, scratch / "event"]
        hook = rig.Contender(event, command, folder, exit_codes=[0])
        rig.race([hook], runs)
        rows.append([*hook.cells(), str(hook.output.count(b"FORB-01"))])
    rig.print_table("The hooks, on a one-file edit", ["findings"], rows)


def programs() -> tuple[Path, Path]:
    return rig.installed("semgrep") / "bin/semgrep", rig.installed("ast-grep-cli") / "bin/ast-grep"


def versions() -> str:
    listed = []
    for package in ("semgrep", "ast-grep-cli"):
        frozen = subprocess.check_output([rig.installed(package) / "bin/pip", "freeze"], text=True)
        listed += [line for line in frozen.split() if line.lower().startswith(f"{package}==")]
    return ", ".join(listed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--peers",
        type=Path,
        required=True,
        metavar="DIR",
        help="holds semgrep.yml and ast-grep.yml",
    )
    parser.add_argument("--runs", type=rig.positive, default=5)
    options = parser.parse_args()
    for name in ("semgrep.yml", "ast-grep.yml"):
        if not (options.peers / name).is_file():
            parser.error(f"{options.peers} has no {name}")
    sources = rig.django_sources()
    rig.compile_crewgate()
    print(rig.describe_machine(options.runs), f"Peers: {versions()}.")
    with tempfile.TemporaryDirectory() as scratch:
        for added, targets in ((rig.FIVE_FILES, rig.FIVE_FILES), (list(sources), ["django"])):
            folder = rig.build_repository(Path(scratch, str(len(added))), sources, added)
            _, semgrep, _ = field = contenders(folder, targets, options.peers.resolve())
            rig.race(field, options.runs)
            lines = sum(sources[path].read_bytes().count(b"\n") for path in added)
            rows = [
                [
                    *each.cells(),
                    f"{semgrep.seconds / each.seconds:.1f}x",
                    str(len(FINDINGS[each.name](json.loads(each.output)))),
                ]
                for each in field
            ]
            title = f"{len(added)} files added, {lines:,} lines"
            rig.print_table(title, ["speed against semgrep", "findings"], rows)
        time_hooks(Path(scratch), sources, options.runs)


if __name__ == "__main__":
    main()
