"""One way in which a change weakens the tests, and the finding that it makes."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from crewgate.base.text import one_line
from crewgate.pmo.case import Case
from crewgate.pmo.findings import built_in
from crewgate.records.base import Status
from crewgate.records.verdict import Finding

_LISTED = 3  # more tests than this that fare alike in one file make one finding


class Harm(NamedTuple):
    path: str
    line: int | None
    subject: str  # a test's name; empty for the file itself
    what: str  # follows the subject in a sentence
    remedy: str
    is_grave: bool = True  # else it only deserves a second look
    is_a_decision: bool = False  # if grave: a human decides, and the agent is not sent back
    goes_with_code: bool = False  # that the change removes


def as_findings(case: Case, harms: Iterable[Harm]) -> Iterator[Finding]:
    alike: dict[tuple[str, str], list[Harm]] = {}
    for harm in harms:
        alike.setdefault((harm.path, harm.what), []).append(harm)
    for (path, _), group in alike.items():
        agent = case.agent_of(path)
        if not (agent or group[0].is_grave):
            continue
        others = f" (as with {len(group) - 1} more in this file)" if len(group) > _LISTED else ""
        for harm in group[:1] if others else group:
            subject = f"the test {one_line(harm.subject, 160)} in {path}" if harm.subject else path
            place = f"{path}:{harm.line}" if harm.line else path
            status = Status.RESERVE
            action = f"check at {place} that the tests still prove what they should"
            if agent and harm.is_grave and harm.is_a_decision:
                status = Status.ESCALADE
                action = f"approve if the behaviour that {place} checked is meant to go"
            elif agent and harm.is_grave:
                status = Status.NON_CONFORME
                action = f"{harm.remedy} at {place}, and mend the code instead"
            yield built_in(
                "TEST-WEAKENED",
                status,
                f"{subject} {harm.what}{others}",
                action,
                path=path,
                line=harm.line,
                agent=agent,
                about=one_line(f"{harm.subject} {harm.what}", 240),
            )
