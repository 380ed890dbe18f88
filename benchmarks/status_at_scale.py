"""Times `crewgate status --format json` on a large ledger, against one with a single workflow.

Both ledgers repeat the verdicts of a real rework: sealed NON_CONFORME rounds by a crew of three,
then GO, or ESCALADE for one workflow in ten. Exits with 1 if a ratio misses the target.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from msgspec import structs
from rig import compile_crewgate

from crewgate.gate.cases import Request, open_case
from crewgate.gate.service import GateService
from crewgate.records import seals
from crewgate.records.dossier import Delivery, Dossier, Outcome, PlannedTask, StoryReference
from crewgate.records.verdict import Verdict
from crewgate.repository.git import Git, Repository
from crewgate.repository.ledger import DEFAULT_BRANCH, Ledger

TARGET = 5
AGENTS = ("backend", "tests", "security")
CONTRACT = """code_contract:
  module: storage
  paths: ["storage/**"]
  forbidden:
    - Direct filesystem access
    - {text: Network access, status: ESCALADE}
"""
CHANGES = {
    "NON_CONFORME": "open('keys')\n",
    "ESCALADE": "import socket\nsocket.socket()\n",
    "GO": "SIZE = 8\n",
}


def real_verdicts(folder: Path, findings: int) -> dict[str, Verdict]:
    """Makes a repository, and has the judge rule on one change of each status."""
    git = Git(folder)

    def commit(path: str, text: str) -> None:
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).write_text(text)
        git.run("add", "-A")
        git.run("commit", "-qm", "Change")

    folder.mkdir()
    git.run("init", "-qb", "main")
    git.run("config", "user.name", "Maintainer")
    git.run("config", "user.email", "maintainer@example.com")
    commit("contracts/storage.yaml", CONTRACT)
    verdicts = {}
    with Repository(folder) as repository:
        for status, code in CHANGES.items():
            git.run("switch", "-qc", status, "main")
            commit("storage/cache.py", code * findings)
            case = open_case(repository, Request("main", status))
            verdicts[status] = GateService(repository, print).judge(case)
            assert verdicts[status].status == status
    git.run("switch", "-q", "main")
    return verdicts


def in_round(verdict: Verdict, workflow: str, number: int) -> Verdict:
    """The dossier grows as a run's does: all deliver once, and one agent again in each round."""
    turns = [(agent, 1) for agent in AGENTS] + [(AGENTS[0], n) for n in range(2, number + 1)]
    work = {"outcome": Outcome.DELIVERED, "commit": verdict.subject.head, "model": "coder"}
    work |= {"files": ["storage/cache.py"], "assumptions": ["Eight keys are enough."]}
    dossier = Dossier(
        round=number,
        crew="delivery",
        story=StoryReference(title="Cache keys", path=f"stories/{workflow}.md", digest="0" * 64),
        plan=[PlannedTask(task=each, agent=each, description="Do your part.") for each in AGENTS],
        deliveries=[Delivery(task=agent, agent=agent, round=n, **work) for agent, n in turns],
    )
    named = structs.replace(verdict.pmo_verdict, workflow=workflow)
    return structs.replace(verdict, pmo_verdict=named, dossier=dossier)


def fill_ledger(folder: Path, verdicts: dict[str, Verdict], workflows: int, rounds: int) -> None:
    """In one commit, for `status` reads only the ledger's tip."""
    stream = [f"commit refs/heads/{DEFAULT_BRANCH}\ncommitter pmo <> 0 +0000\ndata 0\n".encode()]
    previous = None
    for index in range(1, workflows + 1):
        last = "GO" if index % 10 else "ESCALADE"
        for number, status in enumerate(["NON_CONFORME"] * (rounds - 1) + [last], 1):
            path = f"verdicts/US-{index}/{number:03}.yaml"
            document = in_round(verdicts[status], f"US-{index}", number).document()
            content, seal = seals.sealed(path, document, previous)
            previous = seals.Link(path=path, seal=seal)
            stream.append(f"M 100644 inline {path}\ndata {len(content)}\n".encode() + content)
    Git(folder).run("fast-import", "--quiet", stdin=b"".join(stream))


def time_status(folder: Path, workflows: int) -> float:
    command = [sys.executable, "-m", "crewgate", "status", "--format", "json"]
    start = time.perf_counter()
    output = subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout
    seconds = time.perf_counter() - start
    document = json.loads(output)
    assert (document["totals"]["workflows"], document["problems"]) == (workflows, [])
    return seconds


def situations(verdict: Verdict) -> dict[str, Callable[[Repository], object]]:
    """What comes before each timed run."""
    return {
        "first": lambda it: (it.state_dir / "status.json").unlink(missing_ok=True),
        "unchanged": lambda _: None,
        "after a new verdict": lambda it: Ledger.local(it).append(in_round(verdict, "US-1", 1)),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workflows", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=10, help="verdicts in each workflow")
    parser.add_argument("--findings", type=int, default=1, help="in each verdict but GO")
    parser.add_argument("--runs", type=int, default=7)
    options = parser.parse_args()
    if min(options.workflows, options.rounds, options.findings, options.runs) < 1:
        parser.error("each number must be at least 1")
    compile_crewgate()
    ratios = {}
    with tempfile.TemporaryDirectory() as scratch:
        sizes = {Path(scratch, "small"): 1, Path(scratch, "large"): options.workflows}
        for folder, workflows in sizes.items():
            verdicts = real_verdicts(folder, options.findings)
            fill_ledger(folder, verdicts, workflows, options.rounds)
        print(f"| Reading | 1 workflow | {options.workflows:,} workflows | Ratio |\n|-|-|-|-|")
        for name, prepare in situations(verdicts["GO"]).items():
            times: dict[Path, list[float]] = {folder: [] for folder in sizes}
            for folder in list(sizes) * options.runs:  # in turns, so that noise falls on both
                with Repository(folder) as repository:
                    prepare(repository)
                times[folder].append(time_status(folder, sizes[folder]))
            small, large = map(statistics.median, times.values())
            ratios[name] = large / small
            print(f"| {name} | {small:.2f} s | {large:.2f} s | {ratios[name]:.1f} |")
    missed = [name for name, ratio in ratios.items() if ratio > TARGET]
    print(f"\nMedians of {options.runs}. Above {TARGET} times: {', '.join(missed) or 'none'}.")
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
