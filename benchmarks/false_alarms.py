"""How often the judge would have interrupted a project, under the contracts that `init` drafts.

Each of the last commits on a repository's first-parent line is judged against its parent, once as
people's and once as the outside agent's. None of the project's code runs, so CHECK is not measured.
The repositories are only read, and may be bare.
"""

import argparse
import dataclasses
import datetime
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from crewgate.contracts.loader import load_policy
from crewgate.contracts.policy import Policy
from crewgate.gate.evidence import findings_without_checks
from crewgate.pmo import Case
from crewgate.records.change import Entry
from crewgate.records.verdict import Finding
from crewgate.repository.changes import read_change
from crewgate.repository.git import Repository
from crewgate.repository.snapshots import CommitSnapshot
from crewgate.starter import draft_files

AUTHORS = {"people's": None, "the agent's": "copilot"}


class Drafted(CommitSnapshot):
    """A commit's tree, with the files that `crewgate init` would add to it."""

    def __init__(self, repository: Repository, commit: str) -> None:
        super().__init__(repository, commit)
        self._drafts = draft_files(CommitSnapshot(repository, commit))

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
            c._replace(author_name="", author_email="", trailers={}) for c in change.commits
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


def measure(location: str, last: int, show: str) -> None:
    folder, _, head = location.partition("@")
    with Repository(Path(folder)) as repository:
        tip = repository.commit(head or "HEAD")
        line = repository.text("rev-list", "--first-parent", "--reverse", f"-{last + 1}", tip)
        start, *commits = line.split()
        policy = load_policy(Drafted(repository, start))
        rules = sum(len(module.rules) for module in policy.modules)
        print(f"{folder} {start[:10]}..{tip[:10]}: {len(policy.modules)} modules, {rules} rules")
        for label, agent in AUTHORS.items():
            report(label, dict(judged(repository, policy, commits, agent)), show)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", metavar="FOLDER[@COMMIT]")
    parser.add_argument("--last", type=int, default=200, help="commits to judge (default: 200)")
    parser.add_argument("--show", choices=("counts", "blocking", "all"), default="blocking")
    options = parser.parse_args()
    for each in options.repositories:
        measure(each, options.last, options.show)
