"""All that crewgate asks of a forge. What GitHub and Gitea do alike is written once, here."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import takewhile
from typing import Any
from urllib.parse import quote

from crewgate.base.text import one_line
from crewgate.forge.api.client import Api, RequestRefused
from crewgate.forge.api.models import (
    CiResult,
    Comment,
    CommitStatus,
    Issue,
    Label,
    Pull,
    PullReview,
    ReviewThread,
    State,
)

MAX_BODY = 65_536
_MAX_TITLE = 250
_MAX_DESCRIPTION = 140


class Forge(ABC):
    name: str
    how_to_read_teams: str

    def __init__(self, api: Api, repository: str, token: str, login: str | None = None) -> None:
        self.repository = repository
        self.token = token
        self._api = api
        self._root = f"/repos/{repository}"
        self._login = login

    @cached_property
    def login(self) -> str:
        """The account behind the token. Only what it wrote is taken for crewgate's own."""
        return self._login or self._ask_login()

    @abstractmethod
    def file_path(self, kind: str, revision: str) -> str:
        """The part of a file's web address between the repository and the file's own path."""

    @abstractmethod
    def writers(self) -> list[str]: ...

    @abstractmethod
    def team_members(self, organisation: str, team: str) -> list[str] | None:
        """None if there is no such team, or the token may not read it."""

    @abstractmethod
    def review_threads(self, number: int) -> list[ReviewThread]:
        """Less those that the forge reports as resolved."""

    @abstractmethod
    def _reply_in(self, number: int, thread: ReviewThread, body: str) -> tuple[str, object]:
        """The path and the fields of the request."""

    @abstractmethod
    def pulls_from(self, owner: str, branch: str) -> list[Pull]:
        """Open or not, newest first."""

    @abstractmethod
    def add_label(self, number: int, label: Label) -> None: ...

    @abstractmethod
    def remove_label(self, number: int, label: str) -> None: ...

    @abstractmethod
    def _issue_filter(self) -> dict[str, str]: ...

    @abstractmethod
    def _issue_labels(self) -> Sequence[object]: ...

    def _ask_login(self) -> str:
        return str(self._api.get("/user")["login"])

    def describe(self) -> dict[str, Any]:
        return dict(self._api.get(self._root))

    def pull(self, number: int) -> Pull:
        return Pull.model_validate(self._api.get(f"{self._root}/pulls/{number}"))

    def open_pulls(self) -> Iterator[Pull]:
        return map(Pull.model_validate, self._api.pages(f"{self._root}/pulls", state="open"))

    def reviews(self, number: int) -> list[PullReview]:
        """Those that were submitted, oldest first."""
        rows = self._api.pages(f"{self._root}/pulls/{number}/reviews")
        found = (PullReview.model_validate(row) for row in rows if row["state"] != "PENDING")
        return sorted(found, key=lambda review: review.id)

    def answer_thread(
        self, number: int, thread: ReviewThread, body: str, find: Callable[[], object]
    ) -> None:
        self._api.create(*self._reply_in(number, thread, body), find)

    def copilot_requesters(self, number: int) -> set[str]:
        return set()

    def labels_just_set(self, issue: Issue, login: str) -> list[str]:
        """By this person in the issue's last update, on a forge whose events do not name them."""
        return []

    def assignable(self) -> Iterator[str]:
        return (row["login"] for row in self._api.pages(f"{self._root}/assignees"))

    def open_pull(self, branch: str, base: str, title: str, body: str) -> Pull:
        """The open pull request from `branch`, made if there is none."""

        def find() -> Pull | None:
            pulls = self.pulls_from(self.repository.partition("/")[0], branch)
            return next((pull for pull in pulls if pull.is_open and pull.base_ref == base), None)

        fields = {"head": branch, "base": base, "title": one_line(title, _MAX_TITLE), "body": body}
        return Pull.model_validate(find() or self._api.create(f"{self._root}/pulls", fields, find))

    def close_pull(self, number: int) -> None:
        self._api.send("PATCH", f"{self._root}/pulls/{number}", {"state": "closed"})

    def commit_logins(self, number: int) -> dict[str, set[str]]:
        """By commit, the accounts of its author and its committer."""
        return {
            row["sha"]: {(row.get(role) or {}).get("login", "") for role in ("author", "committer")}
            for row in self._api.pages(f"{self._root}/pulls/{number}/commits")
        }

    def may_write(self, login: str) -> bool:
        with ignoring(404):
            answer = self._api.get(f"{self._root}/collaborators/{part(login)}/permission")
            return answer["permission"] in ("write", "admin", "owner")
        return False

    def set_status(self, commit: str, context: str, state: State, text: str, url: str) -> None:
        # GitHub refuses a description with a character of four bytes.
        text = "".join(character for character in text if character <= "\uffff")
        fields = {"context": context, "state": state, "target_url": url}
        fields["description"] = one_line(text, _MAX_DESCRIPTION)
        self._api.send("POST", f"{self._root}/statuses/{commit}", fields)

    def statuses(self, commit: str, context: str) -> list[CommitStatus]:
        """Oldest first."""
        rows = self._api.pages(f"{self._root}/commits/{commit}/statuses")
        named = (CommitStatus.model_validate(row) for row in rows if row["context"] == context)
        return sorted(named, key=lambda status: status.id)

    def dispatch(self, event_type: str, payload: object) -> bool:
        """Start the workflows that listen for this event. False if the forge has no such events."""
        return False

    def is_idled(self, workflow: str) -> bool:
        """Whether the forge turned this workflow file off, as the repository was quiet."""
        return False

    def enable(self, workflow: str) -> None:
        self._api.send("PUT", f"{self._root}/actions/workflows/{part(workflow)}/enable")

    def ci_results(self, commit: str, name: str) -> list[CiResult]:
        """The latest under this name, of each CI run that reports one."""
        if not (statuses := self.statuses(commit, name)):
            return []
        *earlier, last = statuses
        first = [*still_pending(earlier), last][0]
        return [CiResult(state=last.state, url=last.target_url or None, started=first.created_at)]

    def comment(self, identifier: int) -> Comment | None:
        with ignoring(404):
            found = self._api.get(f"{self._root}/issues/comments/{identifier}")
            return Comment.model_validate(found) if found else None
        return None

    def comments(self, number: int) -> list[Comment]:
        """Oldest first."""
        found = map(Comment.model_validate, self._api.pages(self._thread(number)))
        return sorted(found, key=lambda comment: comment.id)

    def own_comments(self, number: int) -> list[Comment]:
        return [comment for comment in self.comments(number) if comment.user.is_called(self.login)]

    def add_comment(self, number: int, body: str, find: Callable[[], Comment | None]) -> Comment:
        return Comment.model_validate(self._api.create(self._thread(number), {"body": body}, find))

    def edit_comment(self, identifier: int, body: str) -> None:
        self._api.send("PATCH", f"{self._root}/issues/comments/{identifier}", {"body": body})

    def delete_comment(self, identifier: int) -> None:
        with ignoring(404):
            self._api.send("DELETE", f"{self._root}/issues/comments/{identifier}")

    def own_issues(self) -> list[Issue]:
        """Open or not, oldest first. Listed, because the search may lag."""
        rows = self._api.pages(f"{self._root}/issues", state="all", **self._issue_filter())
        issues = (issue for issue in map(Issue.model_validate, rows) if not issue.pull_request)
        own = (issue for issue in issues if issue.user.is_called(self.login))
        return sorted(own, key=lambda issue: issue.number)

    def open_issue(
        self, title: str, body: str, assignees: list[str], find: Callable[[], Issue | None]
    ) -> Issue:
        title, labels = one_line(title, _MAX_TITLE), self._issue_labels()
        fields = {"title": title, "body": body, "labels": labels, "assignees": assignees}
        return Issue.model_validate(self._api.create(f"{self._root}/issues", fields, find))

    def edit_issue(self, number: int, title: str, body: str, state: str) -> None:
        self.set_issue(number, title=one_line(title, _MAX_TITLE), body=body, state=state)

    def set_issue(self, number: int, **fields: object) -> None:
        self._api.send("PATCH", f"{self._root}/issues/{number}", fields)

    def _thread(self, number: int) -> str:
        return f"{self._root}/issues/{number}/comments"


def still_pending(statuses: list[CommitStatus]) -> list[CommitStatus]:
    """Those since the last that ended a run."""
    return list(takewhile(lambda status: status.state == "pending", reversed(statuses)))[::-1]


def part(text: str) -> str:
    """As one part of an address."""
    return quote(text, safe="")


@contextmanager
def ignoring(*statuses: int) -> Iterator[None]:
    try:
        yield
    except RequestRefused as refusal:
        if refusal.status not in statuses:
            raise
