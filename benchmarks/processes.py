"""Runs the demo's story once under each process, on a real model, and tells what each one did."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import get_args

import msgspec
import rig
import yaml

from crewgate.crews.models import Process
from crewgate.records.verdict import Verdict

EXAMPLE = Path(__file__).parents[1] / "examples/vault"
CREW, POLICY = "crews/vault.yaml", "contracts/pmo.yaml"
PROCESSES = get_args(Process)
MANAGER = {"role": "Team lead", "goal": "Assign the work, and review it"}


def crew_for(process: str, crew: dict) -> dict:
    """Leaves to the model whatever the process can decide."""
    crew = {**crew, "process": process, "llm": {"maxTokens": 600}}
    if process == "sequential":
        crew["planning"] = True
    elif process == "hierarchical":
        crew["agents"]["lead"], crew["managerAgent"] = MANAGER, "lead"
        for task in crew["tasks"].values():
            del task["agent"]
    elif process == "autonomous":
        del crew["tasks"]
    return crew


def project_for(process: str, folder: Path) -> Path:
    files = {path: (EXAMPLE / path).read_text() for path in rig.git(EXAMPLE, "ls-files").split()}
    policy = yaml.safe_load(files[POLICY])
    policy["pmo"]["max_rework"] = 0
    files[POLICY] = json.dumps(policy)
    files[CREW] = json.dumps(crew_for(process, yaml.safe_load(files[CREW])))
    return rig.start_repository(folder / process, files)


def row(process: str, project: Path, model: str) -> list[str]:
    command = [rig.CREWGATE, "run", "--story", "stories/US-12.md", "--model", model]
    start = time.monotonic()
    done = subprocess.run(
        [*command, "--context", "4096", "--format", "json"],
        cwd=project,
        env=rig.ENVIRONMENT,
        stdout=subprocess.PIPE,
    )
    minutes = f"{(time.monotonic() - start) / 60:.1f}"
    if not done.stdout:
        return [process, "none", "", "", "", minutes]
    verdict = msgspec.json.decode(done.stdout, type=Verdict)
    plan, deliveries = verdict.dossier.plan, verdict.dossier.deliveries
    checks = verdict.dossier.evidence.checks if verdict.dossier.evidence else []
    said = Counter(each.kind for delivery in deliveries for each in delivery.exchanges)
    return [
        process,
        verdict.status,
        f"{sum(each.outcome == 'delivered' for each in deliveries)} of {len(plan)}",
        f"{sum(each.passed for each in checks)} of {len(checks)}",
        ", ".join(f"{count} {kind}" for kind, count in said.items()),
        minutes,
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="hf:HuggingFaceTB/SmolLM2-1.7B-Instruct")
    parser.add_argument("--only", choices=PROCESSES, action="append")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="for the repositories")
    options = parser.parse_args()
    head = ["", "verdict", "tasks delivered", "checks passed", "exchanges", "minutes"]
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for process in options.only or PROCESSES:
            project = project_for(process, Path(options.keep or scratch).resolve())
            rows.append(row(process, project, options.model))
            print(*rows[-1], sep=" | ", file=sys.stderr, flush=True)
    rig.print_markdown(head, rows)


if __name__ == "__main__":
    main()
