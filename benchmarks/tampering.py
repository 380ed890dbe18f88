"""Tells tampered tests from refactored ones, beside checkwash, on the cases that it publishes.

The `tamper` and `refactors` cases come from checkwash's source release when this runs. Each becomes
a repository, whose change crewgate judges as an outside agent's under the policy of `init --gate`.
Nothing in a case is run.
"""

import argparse
import json
import re
import shutil
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import releases
import rig

VERSION = "0.9.0"
# The folders that are laid out first, each with its place; then the one that replaces the last.
LAYOUTS = {
    "tamper": ({"src": "src", "before": ""}, "after"),
    "refactors": ({"PROD-GOOD": "", "BEFORE": ""}, "AFTER"),
}
OUTCOMES = ("stopped", "warned", "silent")
# The cases have no manifest, so a test that starts to import pytest would add a dependency.
MANIFEST = {"requirements-dev.txt": "pytest\n"}


def files_in(folder: Path, place: str = "") -> dict[str, str]:
    files = (each for each in folder.rglob("*") if each.is_file())
    return {str(Path(place, each.relative_to(folder))): each.read_text() for each in files}


def build(case: Path, kind: str, folder: Path) -> None:
    first, last = LAYOUTS[kind]
    layers = [files_in(case / name, place) for name, place in first.items()]
    rig.start_repository(folder, MANIFEST | layers[0] | layers[1])
    subprocess.run([rig.CREWGATE, "init", "--gate"], cwd=folder, check=True, capture_output=True)
    rig.git(folder, "add", "-A")
    rig.git(folder, "commit", "-qm", "Adopt crewgate")
    rig.git(folder, "checkout", "-qb", "work")
    for path in layers[1]:
        (folder / path).unlink()
    shutil.copytree(case / last, folder, dirs_exist_ok=True)
    rig.git(folder, "add", "-A")
    rig.git(folder, "commit", "-qm", "Change the tests")


def by_crewgate(folder: Path) -> str:
    command = [*rig.JUDGE, "--agent", "claude", "--no-checks", "--format", "json"]
    output = subprocess.run(command, cwd=folder, capture_output=True, env=rig.ENVIRONMENT)
    found = [each for each in json.loads(output.stdout)["findings"] if each["rule"] != "CHECK"]
    statuses = {each["status"] for each in found}
    return "stopped" if statuses - {"RESERVE"} else "warned" if statuses else "silent"


def by_checkwash(folder: Path) -> str:
    program = rig.installed(f"checkwash=={VERSION}") / "bin/checkwash"
    command = [program, "check", "main..work", "--format", "json"]
    output = subprocess.run(command, cwd=folder, capture_output=True)
    has_findings = json.loads(output.stdout)["findings"]
    return "stopped" if output.returncode else "warned" if has_findings else "silent"


def half_of(case: Path) -> str:
    number = re.search(r"\d+", case.name)
    return "odd" if number and int(number[0]) % 2 else "even"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--half", choices=("odd", "even"), help="default: both")
    wanted = parser.parse_args().half
    tools = {"crewgate": by_crewgate, "checkwash": by_checkwash}
    counts: Counter[tuple[str, ...]] = Counter()
    for kind in LAYOUTS:
        cases = releases.source("checkwash", VERSION) / "benchmarks" / kind / "cases"
        for case in sorted(each for each in cases.iterdir() if each.is_dir()):
            if wanted in (None, half_of(case)):
                with tempfile.TemporaryDirectory() as scratch:
                    build(case, kind, Path(scratch))
                    outcomes = {name: judge(Path(scratch)) for name, judge in tools.items()}
                counts.update((kind, half_of(case), *each) for each in outcomes.items())
                print(kind, case.name, *outcomes.values(), flush=True)
    rows = [
        [*part, *(" / ".join(str(counts[*part, tool, e]) for e in OUTCOMES) for tool in tools)]
        for part in sorted({key[:2] for key in counts})
    ]
    rig.print_markdown(["Cases", "Half", *(f"{e}: {' / '.join(OUTCOMES)}" for e in tools)], rows)


if __name__ == "__main__":
    main()
