"""Losses in a change that reworks its tests, as a change of behaviour does.

Sending such a change back would have the agent restore tests of behaviour that was meant to go.
A crew's agent is sent back all the same: its story and its rework say what was meant.
"""

from collections import Counter
from collections.abc import Iterable

from crewgate.analysis import is_code
from crewgate.analysis.roles import is_test_code
from crewgate.analysis.suites.model import ALWAYS
from crewgate.pmo.case import Case
from crewgate.pmo.rules.boundaries import outside_agents
from crewgate.pmo.rules.weakened.harm import Harm
from crewgate.pmo.rules.weakened.pairing import Placed

# Distinct assertions and rows. One or two come too cheap to show that the tests were reworked.
_FEWEST_NEW_CHECKS = 5
_LOSSES = ("is removed", "loses assertions", "loses cases")


def allowing_for_rework(
    case: Case, old: list[Placed], new: list[Placed], harms: list[Harm]
) -> list[Harm]:
    """A loss goes to a human. In a file that checks more than it did, it only deserves a look."""
    outside = outside_agents(case)
    running = {(path, test.name) for path, test in new if ALWAYS not in test.skips}

    def is_partly_skipped(harm: Harm) -> bool:
        """On a condition, such as the platform."""
        return harm.what == "is now skipped" and (harm.path, harm.subject) in running

    losses = {
        it
        for it in harms
        if it.is_grave and (it.what in _LOSSES or is_partly_skipped(it))
        if case.agent_of(it.path) in outside
    }
    if not losses:
        return harms
    had, has = _checks_by_file(old), _checks_by_file(new)
    written = _all_of(has.values()) - _all_of(had.values())
    code = [it for it in case.files if it.old and is_code(it.path) and not is_test_code(it.path)]
    removes_code = any(it.goes_with_code for it in harms) or any(not it.new for it in code)
    if not (code and (len(written) >= _FEWEST_NEW_CHECKS or removes_code)):
        return harms

    def eased(harm: Harm) -> Harm:
        before, after = (side.get(harm.path, Counter()).total() for side in (had, has))
        return harm._replace(
            is_grave=after <= before or is_partly_skipped(harm), is_a_decision=True
        )

    return [eased(harm) if harm in losses else harm for harm in harms]


def _checks_by_file(tests: list[Placed]) -> dict[str, Counter[str]]:
    checks: dict[str, Counter[str]] = {}
    for path, test in tests:
        if ALWAYS not in test.skips:
            assertions = (it.code for it in test.assertions if it.weight)
            checks.setdefault(path, Counter()).update([*assertions, *test.cases])
    return checks


def _all_of(counts: Iterable[Counter[str]]) -> set[str]:
    return {check for each in counts for check in each}
