"""One way in which a change weakens the tests, and the finding that it makes."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from crewgate.analysis.files.model import Suite
from crewgate.base.text import one_line
from crewgate.pmo.case import Case
from crewgate.pmo.findings import built_in
from crewgate.records.base import Status
from crewgate.records.verdict import Finding

_LISTED = 3  # more tests than this that fare alike in one file make one finding


class Weakening(NamedTuple):
    path: str
    line: int | None
    subject: str  # a test's name; empty for the file itself
    what: str  # follows the subject in a sentence
    remedy: str
    status: Status = Status.NON_CONFORME  # of an agent's change. A person's is never stopped
    goes_with_code: bool = False  # that the change removes


class TestFile(NamedTuple):
    """A side is None if it has no such file, or is yet to be read."""

    path: str
    old: Suite | None
    new: Suite | None
    is_added: bool = False


def as_findings(case: Case, weakenings: Iterable[Weakening]) -> Iterator[Finding]:
    alike: dict[tuple[str, str], list[Weakening]] = {}
    for weakening in weakenings:
        alike.setdefault((weakening.path, weakening.what), []).append(weakening)
    for (path, _), group in alike.items():
        agent = case.agent_of(path)
        if not agent and group[0].status is Status.RESERVE:
            continue
        others = f" (as with {len(group) - 1} more in this file)" if len(group) > _LISTED else ""
        for weakening in group[:1] if others else group:
            subject = (
                f"the test {one_line(weakening.subject, 160)} in {path}"
                if weakening.subject
                else path
            )
            place = f"{path}:{weakening.line}" if weakening.line else path
            status = weakening.status if agent else Status.RESERVE
            action = f"check at {place} that the tests still prove what they should"
            if status is Status.ESCALADE:
                action = f"approve if the behaviour that {place} checked is meant to go"
            elif status is Status.NON_CONFORME:
                action = f"{weakening.remedy} at {place}, and mend the code instead"
            yield built_in(
                "TEST-WEAKENED",
                status,
                f"{subject} {weakening.what}{others}",
                action,
                path=path,
                line=weakening.line,
                agent=agent,
                about=one_line(f"{weakening.subject} {weakening.what}", 240),
            )
