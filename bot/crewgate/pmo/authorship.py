"""Which agent a commit, a branch or a pull request belongs to. The policy is asked first."""

from collections.abc import Sequence

from crewgate.analysis import coding_agents
from crewgate.base.text import digest, one_line
from crewgate.contracts.globs import Globs
from crewgate.contracts.models import Settings
from crewgate.records.change import Commit
from crewgate.records.verdict import Authorship


def agents_of_commit(settings: Settings, commit: Commit) -> list[str]:
    # A forge writes "Copilot" as "123+Copilot@…" too.
    login = commit.author_email.partition("@")[0].rpartition("+")[2]
    names = {name.casefold() for name in (commit.author_name, commit.author_email, login)}
    for agent, outside in settings.agents.items():
        if any(author.casefold() in names for author in outside.authors):
            return [agent]
    if named := commit.trailers.get("agent"):
        return sorted(set(named))
    known = coding_agents.agent_of_commit(commit) if settings.detect_agents else None
    return [known] if known else []


def agent_of_change(
    settings: Settings, commits: Sequence[Commit], branch: str, login: str = ""
) -> str | None:
    """The agent that a whole change belongs to, by its branch or its pull request's author."""
    account = login.casefold().removesuffix("[bot]")
    for name, agent in settings.agents.items():
        authors = {author.casefold().removesuffix("[bot]") for author in agent.authors}
        if account in authors or (branch and branch in Globs(agent.branches)):
            return name
    # A branch's name must not free a crew's commits from their perimeters.
    if not settings.detect_agents or any("agent" in commit.trailers for commit in commits):
        return None
    return coding_agents.agent_of_login(login) or coding_agents.agent_of_branch(branch, commits)


def authorship(settings: Settings, commits: Sequence[Commit], claimed_by: str | None) -> Authorship:
    """Of commits that are oldest first. Whoever only merged is no author."""
    own = [commit for commit in commits if not commit.is_merge] or commits
    agents, people = {claimed_by} if claimed_by else set(), set()
    for commit in own:
        named = agents_of_commit(settings, commit)
        agents.update(named)
        if not named and not commit.author_email.endswith("@crewgate.invalid"):
            people.add(f"{commit.author_name} <{commit.author_email}>")
    return Authorship(
        agents=sorted(map(one_line, agents)),
        people=sorted(map(one_line, people)),
        commits=len(own),
        title=title_digest(own[-1].message if own else ""),
    )


def title_digest(message: str) -> str:
    return digest(message.strip().partition("\n\n")[0].split())[:16]
