"""Who may give which command. The forge is asked each time, and no answer means no."""

from collections.abc import Sequence

from crewgate.forge.actions.context import JobContext
from crewgate.forge.api.models import Account
from crewgate.forge.decisions.commands import CommandRefused
from crewgate.forge.pulls.state import PullState
from crewgate.records.change import Commit
from crewgate.records.verdict import Finding

# The crew declares these; no person's commit causes them.
_ABOUT_THE_CREW = ("CONFLICT", "INCOMPLETE")


def require_approver(job: JobContext, user: Account) -> None:
    approvers = job.clone.settings.approvers
    if approvers and not any(map(user.is_called, approvers)):
        raise CommandRefused(f"only the policy's approvers decide: {', '.join(approvers)}")


def forbid_self_approval(job: JobContext, pr: PullState, user: Account) -> None:
    settings = job.clone.settings
    if settings.self_approval or not (commits := _commits_in_question(pr)):
        return
    # An address in a commit is a claim, so whoever opened the pull request answers for them all.
    owners = {pr.pull.user.login}
    logins = job.forge.commit_logins(pr.pull.number)
    owners.update(login for commit in commits for login in logins.get(commit.sha, ()))
    if not any(map(user.is_called, owners)):
        return
    approvers = settings.approvers or set(job.forge.writers()) - {job.forge.login}
    if not all(map(user.is_called, approvers)):
        raise CommandRefused(
            "these findings are on your own commits, and the policy's `self_approval` is false. "
            "Ask another approver"
        )


def _commits_in_question(pr: PullState) -> list[Commit]:
    """People's commits that the escalated findings are about."""
    # A trailer is a claim too: only the ledger tells which commits a crew made.
    runs = [past.dossier for _, past in pr.history if past.dossier.start]
    crews = {delivery.commit for dossier in runs for delivery in dossier.deliveries}
    findings = pr.history[-1].verdict.escalated
    causes = (_causes(pr, each) for each in findings if each.rule not in _ABOUT_THE_CREW)
    return [commit for commits in causes for commit in commits if commit.sha not in crews]


def _causes(pr: PullState, finding: Finding) -> Sequence[Commit]:
    """The commits that touch what the finding binds. If none does, it may be any."""
    case, story = pr.case, pr.story and pr.story.path
    module = next((each for each in case.policy.modules if each.name == finding.module), None)

    def is_bound(path: str) -> bool:
        if finding.path and finding.rule != "DEPENDENCY":
            return path == finding.path
        return path in module.paths if module else path != story and path not in case.ledger_copies

    commits = case.change.commits
    return [each for each in commits if any(is_bound(f.path) for f in each.files)] or commits
