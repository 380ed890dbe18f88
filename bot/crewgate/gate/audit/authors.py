"""Which agents and people made a change that landed."""

from typing import Any

from crewgate.analysis.secrets import redact
from crewgate.base.text import one_line
from crewgate.contracts.models import Settings
from crewgate.gate.backtest import MERGED_BRANCH
from crewgate.pmo.authorship import agent_of_change, agents_of_commit
from crewgate.records.change import Commit
from crewgate.records.verdict import Verdict
from crewgate.repository.changes import parse_trailers
from crewgate.repository.git import Repository
from crewgate.repository.mainline import describe_commit, existing_commits


def authors(
    repository: Repository,
    settings: Settings,
    last: str,
    before: list[str],
    verdict: Verdict | None,
) -> dict[str, Any]:
    """Of the commits up to `last` that `before` does not hold."""
    facts, landed = describe_commit(repository, last), _commits(repository, last, before)
    commits, agents, people = landed, set[str | None](), set[str]()
    if verdict:
        subject = verdict.subject
        agents.add(subject.claimed_by)
        agents.update(each.agent for each in (*verdict.findings, *verdict.waived))
        agents.update(each.agent for each in verdict.dossier.deliveries if each.commit)
        # A squash drops the marks of the commits that were judged.
        is_here = existing_commits(repository, [subject.head])
        if is_here and not repository.is_ancestor(subject.head, last):
            commits = _commits(repository, subject.head, before) or landed
    for commit in commits:
        agents.update(named := agents_of_commit(settings, commit))
        if not named:
            people.add(f"{commit.author_name} <{commit.author_email}>")
    if merged := MERGED_BRANCH.match(facts["title"]):
        agents.add(agent_of_change(settings, commits, merged[1] or merged[2]))
    return {
        "title": one_line(redact(facts["title"])),
        "commits": len(landed),
        "agents": sorted(one_line(agent) for agent in agents if agent),
        "people": sorted(map(one_line, people)),
        "landed_by": one_line(facts["committer"]),
    }


def _commits(repository: Repository, last: str, before: list[str]) -> list[Commit]:
    """Without the merges, unless there is nothing else."""
    layout = ("--no-commit-header", "--format=%x00%H%x00%P%x00%an%x00%ae%x00%B")
    listing = repository.run("rev-list", *layout, last, "--not", *before, "--")
    fields = iter(listing.decode(errors="replace").split("\0")[1:])
    commits = [
        Commit(sha, " " in parents, name, email, parse_trailers(text), (), frozenset(), text)
        for sha, parents, name, email, text in zip(*[fields] * 5, strict=False)
    ]
    return [each for each in commits if not each.is_merge] or commits
