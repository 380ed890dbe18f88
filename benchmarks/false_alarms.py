"""How often the judge would have interrupted a project, under the contracts that `init` drafts.

Each of the last commits on a repository's first-parent line is judged against its parent, once as
people's and once as the outside agent's. With --gate, the policy is that of `init --gate`, and each
commit keeps its real authors. None of the project's code runs, so CHECK is not measured.
The repositories are only read, and may be bare.
"""

import argparse
import dataclasses
import datetime
import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from crewgate.contracts.loader import load_policy
from crewgate.contracts.policy import Policy
from crewgate.gate.backtest import judge_landing
from crewgate.gate.evidence import findings_without_checks
from crewgate.pmo import Case
from crewgate.records.change import Entry
from crewgate.records.verdict import Finding
from crewgate.repository.changes import read_change
from crewgate.repository.git import Repository
from crewgate.repository.snapshots import CommitSnapshot
from crewgate.starter import draft_files

AUTHORS = {"people's": None, "the agent's": "copilot"}
# Marks are found here without the judge's list: any line that names an agent or its maker, and
# that is the author's or gives credit. It finds too much on purpose, so read what it prints.
AGENT = re.compile(
    r"claude|anthropic|copilot|cursor|codex|openai|chatgpt|devin|\baider|jules|gemini|openhands",
    re.I,
)
CREDIT = re.compile(
    r"^author |-(by|with|session):|\b(ai|agent)[- ](assist|generat)"
    r"|\b(generated|made|written|authored|created|prepared|drafted|assisted) (with|by|using)\b",
    re.I,
)


class Drafted(CommitSnapshot):
    """A commit's tree, with the files that `crewgate init` would add to it."""

    def __init__(self, repository: Repository, commit: str, gate: bool) -> None:
        super().__init__(repository, commit)
        self._drafts = draft_files(CommitSnapshot(repository, commit), gate=gate)

    def files(self, folder: str = "") -> dict[str, Entry]:
        inside = (path for path in self._drafts if not folder or path.startswith(f"{folder}/"))
        return super().files(folder) | {path: Entry("100644", path) for path in inside}

    def read(self, entry: Entry) -> bytes:
        is_draft = entry.oid in self._drafts
        return self._drafts[entry.oid].encode() if is_draft else super().read(entry)


def judged(
    repository: Repository, policy: Policy, commits: list[str], agent: str | None
) -> Iterator[tuple[str, list[Finding]]]:
    for commit in commits:
        change = read_change(repository, repository.commit(f"{commit}^"), commit)
        # Who really wrote a commit must not count.
        anonymous = [
            c._replace(author_name="", author_email="", trailers={}, message="")
            for c in change.commits
        ]
        change = dataclasses.replace(change, commits=anonymous)
        case = Case("replay", policy, change, datetime.date.today(), claimed_by=agent)
        yield commit, findings_without_checks(case)


def report(label: str, results: dict[str, list[Finding]], show: str) -> None:
    stops: Counter[str] = Counter()
    notes: Counter[str] = Counter()
    stopped = 0
    for findings in results.values():
        blocking = {it.rule for it in findings if not it.status.may_merge}
        stopped += bool(blocking)
        stops.update(blocking)
        notes.update({it.rule for it in findings if it.status.may_merge})
    print(f"  as {label}: {stopped} of {len(results)} commits blocked or escalated")
    print(f"    commits stopped, by rule: {dict(sorted(stops.items()))}")
    print(f"    commits with a reserve, by rule: {dict(sorted(notes.items()))}")
    for commit, findings in results.items():
        for it in findings:
            if show == "all" or (show == "blocking" and not it.status.may_merge):
                print(f"      {commit[:10]} {it.status} {it.rule} {it.place}: {it.message}")


def marks_of(repository: Repository, commit: str) -> list[str]:
    text = repository.text("log", "--format=author %an <%ae>%n%B", f"{commit}^..{commit}")
    return sorted(
        {line for line in text.splitlines() if AGENT.search(line) and CREDIT.search(line)}
    )


def as_marked(
    repository: Repository, policy: Policy, commits: list[str], results: Path
) -> Iterator[dict[str, Any]]:
    """Each row is saved as it comes, and those that are in `results` are not judged again."""
    results.touch()
    saved = {row["commit"]: row for row in map(json.loads, results.read_text().splitlines())}
    for commit in commits:
        if commit not in saved:
            before = repository.commit(f"{commit}^")
            saved[commit] = judge_landing(repository, policy, [], before, commit, None).document()
            with results.open("a") as file:
                print(json.dumps(saved[commit]), file=file)
        yield saved[commit] | {"marks": marks_of(repository, commit)}


def report_marks(rows: list[dict[str, Any]], show: str) -> None:
    marked = [row for row in rows if row["marks"]]
    recognised = sum(bool(row["agents"]) for row in marked)
    print(
        f"  {len(marked)} of {len(rows)} commits bear a mark; {recognised} of those are recognised"
    )
    for row in rows:
        if "problem" in row or bool(row["marks"]) != bool(row["agents"]):
            seen = row.get("problem") or row["marks"] or row["agents"]
            fault = "marked by the judge alone" if row["agents"] else "missed"
            print(f"      {row['commit'][:10]} {fault}: {seen}")
    for label, is_agents in (("the agents'", True), ("people's", False)):
        theirs = (row for row in rows if bool(row["agents"]) == is_agents)
        findings = {
            row["commit"]: msgspec.convert(row["findings"], list[Finding]) for row in theirs
        }
        report(label, findings, show)


def measure(location: str, options: argparse.Namespace) -> None:
    last, show, gate_results = options.last, options.show, options.gate
    folder, _, head = location.partition("@")
    with Repository(Path(folder)) as repository:
        tip = repository.commit(head or "HEAD")
        line = repository.text("rev-list", "--first-parent", "--reverse", f"-{last + 1}", tip)
        start, *commits = line.split()
        policy = load_policy(Drafted(repository, start, gate=bool(gate_results)))
        rules = sum(len(module.rules) for module in policy.modules)
        print(f"{folder} {start[:10]}..{tip[:10]}: {len(policy.modules)} modules, {rules} rules")
        if gate_results:
            report_marks(list(as_marked(repository, policy, commits, gate_results)), show)
            return
        for label, agent in AUTHORS.items():
            if not (agent and options.people):
                report(label, dict(judged(repository, policy, commits, agent)), show)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", metavar="FOLDER[@COMMIT]")
    parser.add_argument("--last", type=int, default=200, help="commits to judge (default: 200)")
    parser.add_argument("--show", choices=("counts", "blocking", "all"), default="blocking")
    parser.add_argument("--people", action="store_true", help="do not judge them as an agent's too")
    parser.add_argument(
        "--gate",
        type=Path,
        metavar="RESULTS",
        help="a file of JSON lines to save to and resume from; delete it when the rules change",
    )
    options = parser.parse_args()
    for each in options.repositories:
        measure(each, options)
