"""Today's rules over past landings. It runs no code and records nothing."""

import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from msgspec import structs

from crewgate.base.text import one_line
from crewgate.contracts.loader import load_policy
from crewgate.contracts.policy import Policy
from crewgate.gate.cases import is_ledger_copy, today
from crewgate.gate.evidence import findings_without_checks
from crewgate.gate.examples import is_a_refusal
from crewgate.gate.ledgers import all_ledgers
from crewgate.pmo import Case
from crewgate.pmo.authorship import agent_of_change
from crewgate.pmo.redaction import redacted
from crewgate.pmo.rules import contract_findings
from crewgate.records.base import Record, Status
from crewgate.records.names import as_name
from crewgate.records.verdict import Finding
from crewgate.repository.changes import read_change
from crewgate.repository.git import GitError, Repository
from crewgate.repository.ledger import Ledger
from crewgate.repository.mainline import Mainline, describe_commit
from crewgate.repository.snapshots import CommitSnapshot, WorkTreeSnapshot

# The title of a merge is all that remains of the branch's name.
MERGED_BRANCH = re.compile(r"Merge pull request #\d+ from [^/ ]+/(\S+)|Merge branch '([^']+)'$")
# Less those that are known to write no code of their own.
_BOT = re.compile(r"(?!dependabot|renovate|github-actions|pre-commit-ci).*\b(?:bot|agent)\b", re.I)


class PastLanding(Record):
    commit: str
    date: str
    author: str
    title: str
    status: Status | None = None  # none: see `problem`
    problem: str | None = None
    findings: list[Finding] = []
    agents: list[str] = []
    unknown_bots: list[str] = []  # authors that are judged as people


class Backtest(Record):
    rules_from: str
    modules: int
    checks_not_run: list[str]
    totals: dict[str, int]
    by_agent: dict[str, int] = {}  # how many landings each agent had a part in
    stopped_by: dict[str, int]  # how many landings each rule would have stopped
    landings: list[PastLanding]  # newest first


class PastRefusals(NamedTuple):
    landings: int
    by_rule: dict[str, list[str]]  # the commits, newest first


def backtest(
    repository: Repository, head: str, last: int, agent: str | None, say: Callable[[str], None]
) -> Backtest:
    past = _past(repository, repository.commit(head), last)
    policy, source = todays_policy(repository)
    ledgers = all_ledgers(repository)
    landings = []
    for number, (before, commit) in enumerate(past, 1):
        if number % 25 == 0:
            say(f"{number} of {len(past)}")
        landings.append(redacted(judge_landing(repository, policy, ledgers, before, commit, agent)))
    statuses = Counter(landing.status for landing in landings)
    stops = Counter(
        name
        for landing in landings
        for name in sorted({each.name for each in landing.findings if not each.status.may_merge})
    )
    commands = [
        f"{module.name}/{rule.id}"
        for module in policy.modules
        for rule in module.rules
        if rule.check and rule.check.command
    ]
    return Backtest(
        rules_from=source,
        modules=len(policy.modules),
        checks_not_run=[*policy.settings.checks, *commands],
        totals={status.value: statuses[status] for status in Status},
        by_agent=dict(Counter(name for each in landings for name in each.agents).most_common()),
        stopped_by=dict(stops.most_common()),
        landings=landings,
    )


def past_refusals(repository: Repository, policy: Policy, last: int) -> PastRefusals:
    """By the rules of the policy's one module, alone."""
    rules, found = policy.modules[0].rules, PastRefusals(0, {})
    head = repository.find_commit("HEAD")
    for before, commit in _past(repository, head, last) if head else ():
        try:
            findings = contract_findings(landing_case(repository, policy, [], before, commit, None))
        except GitError:
            continue
        found = found._replace(landings=found.landings + 1)
        for rule in rules:
            if any(is_a_refusal(rule, finding) for finding in findings):
                found.by_rule.setdefault(rule.id, []).append(commit[:10])
    return found


def _past(repository: Repository, head: str, last: int) -> list[tuple[str, str]]:
    """Each landing after the commit before it, the newest first."""
    line = Mainline(repository, head, last)
    # The first commit, or the edge of a shallow clone, has nothing to be compared with.
    return [(parents[0], sha) for sha, parents in reversed(line.parents.items()) if parents]


def todays_policy(repository: Repository) -> tuple[Policy, str]:
    """The work tree's where it differs, so that drafted contracts can be tried before a commit."""
    flags = ("--porcelain", "--untracked-files=all")
    if repository.optional("status", *flags, "--", "contracts"):
        return load_policy(WorkTreeSnapshot(repository)), "the work tree"
    return load_policy(CommitSnapshot(repository, repository.commit("HEAD"))), "HEAD"


def judge_landing(
    repository: Repository,
    policy: Policy,
    ledgers: list[Ledger],
    before: str,
    commit: str,
    agent: str | None,
) -> PastLanding:
    facts = describe_commit(repository, commit)
    landing = PastLanding(
        commit=commit,
        date=facts["date"],
        author=one_line(facts["author"]),
        title=one_line(facts["title"]),
    )
    try:
        case = landing_case(repository, policy, ledgers, before, commit, agent)
        findings = findings_without_checks(case)
    except GitError as error:  # a missing object costs this landing alone
        return structs.replace(landing, problem=str(error))
    status = findings[0].status if findings else Status.GO
    agents = {one_line(name) for each in case.change.commits for name in case.authors_of(each)}
    authors = {each.author_name for each in case.change.commits if not case.authors_of(each)}
    bots = sorted(one_line(name) for name in authors if _BOT.match(name))
    return structs.replace(
        landing, status=status, findings=findings, agents=sorted(agents), unknown_bots=bots
    )


def landing_case(
    repository: Repository,
    policy: Policy,
    ledgers: list[Ledger],
    before: str,
    commit: str,
    agent: str | None,
) -> Case:
    change = read_change(repository, before, commit)
    named = [name for each in change.commits for name in each.trailers.get("workflow", ())]
    merged = MERGED_BRANCH.match(change.commits[-1].message.partition("\n")[0])
    branch = merged and (merged[1] or merged[2])
    if branch and not agent:
        agent = agent_of_change(policy.settings, change.commits, branch)
    return Case(
        workflow=(named or [as_name(commit[:12])])[-1],
        policy=policy,
        change=change,
        date=today(),
        claimed_by=agent,
        base_ref=before,
        head_ref=branch or before,  # with no name left, it counts as work on the base itself
        ledger_copies=frozenset(f.path for f in change.files if is_ledger_copy(f, ledgers)),
    )
