"""The findings that bear on what the user has checked out."""

from collections.abc import Iterator
from typing import Any

from crewgate.gate.overview.summaries import Summary, brief
from crewgate.records.names import agent_branch, synthesis_branch
from crewgate.repository import branches
from crewgate.repository.git import Repository
from crewgate.repository.ledger import Ledger


def checked_out_findings(
    repository: Repository, found: list[tuple[Ledger, Summary]]
) -> Iterator[dict[str, Any]]:
    """On an agent's branch, only that agent's."""
    commit, branch = repository.find_commit("HEAD"), branches.branch_name(repository, "HEAD") or ""
    for ledger, summary in found:
        workflow, subject, path = summary["workflow"], summary["subject"], summary["path"]
        if not (subject and path and summary["finding_count"]) or summary["closed"]:
            continue
        # A pull request from a fork's main is no verdict on ours.
        is_named = branch == subject["head_ref"] != subject["base_ref"]
        is_whole = is_named or commit == subject["head"] or branch == synthesis_branch(workflow)
        if not is_whole and not branch.startswith(agent_branch(workflow, "")):
            continue
        source = {"workflow": workflow, "ledger": ledger.name, "verdict": path}
        for finding in ledger.read(path).findings:
            if is_whole or branch == agent_branch(workflow, finding.agent or ""):
                yield {**source, "commit": subject["head"], **brief(finding)}
