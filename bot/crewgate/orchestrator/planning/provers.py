"""Who must name the test of each criterion."""

from collections.abc import Iterable

from crewgate.analysis.mutation.paths import is_test
from crewgate.contracts.policy import Policy
from crewgate.records.plan import Criterion, StoryPlan


def provers_of(
    criterion: Criterion, plan: StoryPlan | None, policy: Policy, files: Iterable[str]
) -> list[str]:
    """Those whose part has tests; with no plan, the owners of the tests among `files`."""
    if criterion.shown_by == "files":
        return []
    if plan is None:
        return sorted(set(filter(None, map(policy.owner_of, filter(is_test, files)))))
    testers = [part.agent for part in plan.parts if any(map(is_test, part.files))]
    if criterion.agent and (criterion.agent in testers or not testers):
        return [criterion.agent]
    return testers[:1]
