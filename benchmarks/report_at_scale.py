"""Times `crewgate report` on a long history, beside `git log --raw` on the same commits.

Changes land in turn by merge, squash, rebase and fast-forward, each of two commits with a recorded
GO, and then one is pushed unjudged. Squashed and rebased branches are deleted, as forges do.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from msgspec import structs
from rig import compile_crewgate
from status_at_scale import real_verdicts

from crewgate.base.text import digest
from crewgate.pmo.authorship import title_digest
from crewgate.records import seals
from crewgate.records.verdict import Authorship, Verdict
from crewgate.repository.git import Git, Repository
from crewgate.repository.ledger import DEFAULT_BRANCH
from crewgate.repository.mainline import diff_many

WAYS = ("merge", "squash", "rebase", "fast-forward", "push")
START = 1_600_000_000  # seconds
STEP = 3600
PEER = ("git", "log", "--raw", "--no-renames", "--diff-merges=first-parent", "main")


class Proposal(NamedTuple):
    number: int
    base: str
    head: str


class FastImport:
    """Writes commits without a work tree. Each is named by its mark, such as `:7`."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._stream = folder, list[bytes]()

    def commit(
        self, branch: str, seconds: int, message: str, parents: list[str], files: dict[str, bytes]
    ) -> str:
        mark = f":{len(self._stream) + 1}"
        lines = [f"commit refs/heads/{branch}", f"mark {mark}"]
        lines += [f"committer Maintainer <maintainer@example.com> {seconds} +0000"]
        lines += [f"data {len(message)}", message]
        lines += [f"{word} {each}" for word, each in zip(("from", "merge"), parents, strict=False)]
        contents = (
            f"M 100644 inline {path}\ndata {len(data)}\n".encode() + data
            for path, data in files.items()
        )
        self._stream.append("\n".join([*lines, ""]).encode() + b"".join(contents) + b"\n")
        return mark

    def run(self) -> dict[str, str]:
        """By mark, the commit."""
        marks = self._folder / ".git/marks"
        flags = ("--quiet", "--force", f"--export-marks={marks}")
        Git(self._folder).run("fast-import", *flags, stdin=b"".join(self._stream))
        return dict(line.split() for line in marks.read_text().splitlines())


def land(folder: Path, changes: int) -> list[Proposal]:
    stream, proposals = FastImport(folder), []
    contract = "contracts/storage.yaml"
    tip = stream.commit("main", START, "Start", [], {contract: (folder / contract).read_bytes()})
    for number in range(1, changes):
        way, made = WAYS[number % len(WAYS)], START + number * STEP
        code = {f"storage/{number % 100}/part_{number % 1000}.py": f"SIZE = {number}\n".encode()}
        notes = {f"docs/{number % 100}.md": f"Part {number}\n".encode()}
        if way == "push":
            tip = stream.commit("main", made, f"Push {number}", [tip], code)
            continue
        first = stream.commit("work", made, f"Code {number}", [tip], code)
        head = stream.commit("work", made, f"Notes {number}", [first], notes)
        proposals.append(Proposal(number, tip, head))
        landed = made + STEP // 2
        if way == "fast-forward":
            tip = head
        elif way == "rebase":
            tip = stream.commit("main", landed, f"Code {number}", [tip], code)
            tip = stream.commit("main", landed, f"Notes {number}", [tip], notes)
        else:
            parents = [tip, head] if way == "merge" else [tip]
            tip = stream.commit("main", landed, f"Land {number}", parents, code | notes)
    commits = stream.run()
    Git(folder).run("update-ref", "refs/heads/main", commits[tip])
    Git(folder).run("branch", "-qD", "work")
    return [Proposal(number, commits[base], commits[head]) for number, base, head in proposals]


def record(folder: Path, verdict: Verdict, proposals: list[Proposal]) -> None:
    """A real verdict, rewritten for each proposal and committed as the ledger does."""
    with Repository(folder) as repository:
        diffs = diff_many(repository, [(each.head, each.base) for each in proposals])
    stream, previous = FastImport(folder), None
    for number, base, head in proposals:
        commits = {"base": base, "merge_base": base, "head": head}
        own = structs.replace(
            verdict,
            pmo_verdict=structs.replace(verdict.pmo_verdict, workflow=f"US-{number}"),
            subject=structs.replace(verdict.subject, change=digest(diffs[head]), **commits),
            made=Authorship(
                agents=["claude"], people=[], commits=2, title=title_digest(f"Notes {number}")
            ),
            seen=seals.CloneView(tips={"main": base}, pushed=False),
        )
        path = f"verdicts/US-{number}/001.yaml"
        content, seal = seals.sealed(path, own.document(), previous)
        previous = seals.Link(path=path, seal=seal)
        message = f"Record GO\n\nRecord: {path}\nSeal: {seal}\n"
        stream.commit(DEFAULT_BRANCH, START + number * STEP + 60, message, [], {path: content})
    stream.run()


def build(folder: Path, changes: int) -> int:
    """How many of the changes were judged."""
    verdict = real_verdicts(folder, findings=1)["GO"]
    proposals = land(folder, changes)
    record(folder, verdict, proposals)
    Git(folder).run("reflog", "expire", "--expire=now", "--all")
    Git(folder).run("gc", "--quiet", "--prune=now")
    return len(proposals)


def report(form: str) -> tuple[str, ...]:
    return sys.executable, "-m", "crewgate", "report", "--since", "2000-01-01", "--format", form


def timed(folder: Path, command: tuple[str, ...]) -> float:
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, capture_output=True, check=True)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--changes", type=int, nargs="+", default=[1000, 10_000])
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    if min(options.changes) < len(WAYS) or options.runs < 1:
        parser.error(f"give at least {len(WAYS)} changes and 1 run")
    compile_crewgate()
    commands = {"git log --raw": PEER, "report, JSON": report("json"), "HTML": report("html")}
    commands["why, one commit"] = (sys.executable, "-m", "crewgate", "why", "main")
    print(f"| Changes | {' | '.join(commands)} | JSON to git log |\n|-|-|-|-|-|-|")
    for changes in options.changes:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch, "repository")
            judged = build(folder, changes)
            printed = subprocess.run(report("json"), cwd=folder, capture_output=True, check=True)
            totals = json.loads(printed.stdout)["totals"]
            assert (totals["changes"], totals["by_outcome"]["as judged"]) == (changes, judged)
            # In turns, so that noise falls on each.
            runs = [
                [timed(folder, each) for each in commands.values()] for _ in range(options.runs)
            ]
        medians = [statistics.median(times) for times in zip(*runs, strict=True)]
        cells = " | ".join(f"{seconds:.2f} s" for seconds in medians)
        print(f"| {changes:,} | {cells} | {medians[1] / medians[0]:.1f} |")
    print(f"\nMedians of {options.runs}.")


if __name__ == "__main__":
    main()
