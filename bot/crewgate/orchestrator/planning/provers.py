"""Who must name the test of each criterion."""

from collections.abc import Iterable

from crewgate.analysis.files.roles import is_test_code
from crewgate.contracts.policy import Policy
from crewgate.records.plan import Criterion, StoryPlan


def provers_of(
    criterion: Criterion, plan: StoryPlan | None, policy: Policy, files: Iterable[str]
) -> list[str]:
    """Those whose part has tests; with no plan, the owners of the tests among `files`."""
    if criterion.shown_by == "files":
        return []
    if plan is None:
        return sorted(set(filter(None, map(policy.owner_of, filter(is_test_code, files)))))
    testers = [part.agent for part in plan.parts if any(map(_can_be_run, part.files))]
    if criterion.agent and (criterion.agent in testers or not testers):
        return [criterion.agent]
    return testers[:1]


def _can_be_run(path: str) -> bool:
    """A test of typings, such as `index.test-d.ts`, is only compiled."""
    return is_test_code(path) and "-d." not in path.rpartition("/")[2]
