"""Takes a run that was made on a laptop to a pull request. Its ledger stays behind."""

from crewgate import pmo
from crewgate.base.errors import CrewgateError
from crewgate.forge.api import Forge
from crewgate.forge.read.state import holds_secret
from crewgate.gate.cases import Request, read_case, with_decisions
from crewgate.orchestrator.state.commit_messages import inert
from crewgate.records.base import Record
from crewgate.records.names import agent_branch, synthesis_branch
from crewgate.records.verdict import Verdict
from crewgate.reports.markdown import environment
from crewgate.repository import branches
from crewgate.repository.git import Repository
from crewgate.repository.ledger import Ledger
from crewgate.repository.remotes import Remote


class Published(Record):
    workflow: str
    branches: list[str]
    pull_request: int
    url: str


def publish(
    repository: Repository,
    forge: Forge,
    remote: Remote,
    ledger: Ledger,
    verdict: Verdict,
    base: str | None,
) -> Published:
    workflow = verdict.pmo_verdict.workflow
    synthesis = synthesis_branch(workflow)
    tips = branches.list_branches(repository, agent_branch(workflow, ""), synthesis)
    if synthesis not in tips:
        raise CrewgateError(f"there is no branch {synthesis}: only a crew's run can be published")
    base = base or forge.describe()["default_branch"]
    base_tip = remote.fetch_branch(base)
    if base_tip is None:
        raise CrewgateError(f"the forge has no branch {base}: push it, or name another with --base")
    if repository.is_ancestor(tips[synthesis], base_tip):
        raise CrewgateError(f"{base} already holds all of {synthesis}: there is nothing to publish")
    olds = {branch: remote.fetch_branch(branch) for branch in tips}
    for branch, tip in tips.items():
        # Against the forge's base, as the user's unpushed commits go too.
        request = Request(base_tip, tip, workflow)
        case = with_decisions(repository, ledger, read_case(repository, request, ledger))
        if holds_secret(pmo.judge(case)):
            raise CrewgateError(
                f"{branch} holds a secret, so nothing was pushed: "
                f"`crewgate judge --base {base_tip[:10]} --head {branch}` shows where"
            )
        if (old := olds[branch]) and not repository.is_ancestor(old, tip):
            raise CrewgateError(
                f"the forge's {branch} has commits that yours lacks, and crewgate never forces: "
                "merge them, or delete that branch there"
            )
    for branch, tip in tips.items():
        if olds[branch] != tip and not remote.advance(branch, tip, olds[branch]):
            raise CrewgateError(f"{branch} moved on the forge meanwhile: publish again")
    story = verdict.dossier.story
    title = inert(f"{workflow}: {story.title}" if story else workflow, 200)
    body = environment("crewgate.forge").get_template("published.md.j2").render(verdict=verdict)
    pull = forge.open_pull(synthesis, base, title, body)
    return Published(
        workflow=workflow, branches=list(tips), pull_request=pull.number, url=pull.html_url
    )
