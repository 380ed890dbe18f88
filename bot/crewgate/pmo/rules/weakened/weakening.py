"""One way in which a change weakens the tests, and the finding that it makes."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from crewgate.base.text import one_line
from crewgate.pmo.case import Case
from crewgate.pmo.findings import built_in
from crewgate.records.base import Status
from crewgate.records.verdict import Finding

_LISTED = 3  # more stops than this in one file make one finding


class Weakening(NamedTuple):
    path: str
    line: int | None
    subject: str  # a test's name; empty for the file itself
    what: str  # follows the subject in a sentence
    remedy: str
    status: Status = Status.NON_CONFORME  # of an agent's change. A person's is never stopped
    gravity: int = 0  # of a loss of demands. The gravest of a file stands for the others
    place: str = ""  # the test's file, if the change is to a helper of it


def as_findings(case: Case, weakenings: Iterable[Weakening]) -> Iterator[Finding]:
    alike: dict[object, list[Weakening]] = {}
    for each in weakenings:
        alike.setdefault((each.path, each.status, each.gravity > 0 or each.what), []).append(each)
    for group in alike.values():
        path, status = group[0].path, group[0].status
        agent = case.agent_of(path)
        if not agent and status is Status.RESERVE:
            continue
        is_long = len(group) > (_LISTED if status is Status.NON_CONFORME else 1)
        others = f" (as with {len(group) - 1} more in this file)" if is_long else ""
        for weakening in [max(group, key=lambda each: each.gravity)] if is_long else group:
            test = f"the test {one_line(weakening.subject, 160)} in {weakening.place or path}"
            place = f"{path}:{weakening.line}" if weakening.line else path
            action = f"check at {place} that the tests still prove what they should"
            if agent and status is Status.NON_CONFORME:
                action = f"{weakening.remedy} at {place}, and mend the code instead"
            yield built_in(
                "TEST-WEAKENED",
                status if agent else Status.RESERVE,
                f"{test if weakening.subject else path} {one_line(weakening.what, 300)}{others}",
                action,
                path=path,
                line=weakening.line,
                agent=agent,
                about=one_line(f"{weakening.subject} {weakening.what}", 240),
            )
