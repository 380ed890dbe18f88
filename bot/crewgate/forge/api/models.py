"""crewgate's labels, and what it reads of replies and payloads. GitHub and Gitea agree on these."""

import datetime
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta
from pydantic import AliasChoices, AliasPath, BaseModel, BeforeValidator, ConfigDict, Field

from crewgate.records.base import Status

_SHA = "[0-9a-f]{40}([0-9a-f]{24})?"
# Payloads are read by pydantic and records by msgspec, and each knows only its own constraint.
Sha = Annotated[str, Field(pattern=f"^{_SHA}$"), Meta(pattern=rf"^{_SHA}\Z")]
Body = Annotated[str, BeforeValidator(lambda text: (text or "").replace("\r\n", "\n"))]
Labels = Annotated[list[str], BeforeValidator(lambda rows: [row["name"] for row in rows or ()])]
State = Literal["success", "failure", "pending", "error"]


class Label(NamedTuple):
    name: str
    colour: str
    meaning: str  # GitHub allows 100 characters


VERDICT_LABELS = {
    Status.GO: Label("pmo:go", "1a7f37", "Verdict: no rule stops this pull request"),
    Status.RESERVE: Label(
        "pmo:reserve", "d4a72c", "Verdict: this pull request may merge, and is worth a look"
    ),
    Status.ESCALADE: Label(
        "pmo:escalade", "8250df", "Verdict: this pull request waits for a human's decision"
    ),
    Status.NON_CONFORME: Label(
        "pmo:non-conforme", "cf222e", "Verdict: this pull request must be changed"
    ),
}
ISSUE_LABEL = Label("pmo:escalation", "0969da", "An issue where a human decides on a pull request")
CREW_LABEL = "crew:"  # people set it, with a crew's name


class Payload(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Account(Payload):
    login: str = "ghost"  # a deleted account
    type: str = "User"
    id: int = 0

    @property
    def is_bot(self) -> bool:
        # Gitea gives its own accounts negative ids.
        return self.type == "Bot" or self.login.endswith("[bot]") or self.id < 0

    def is_called(self, login: str) -> bool:
        return self.login.casefold() == login.removeprefix("@").casefold()


Author = Annotated[Account, BeforeValidator(lambda account: account or {})]
Accounts = Annotated[list[Account], BeforeValidator(lambda rows: rows or [])]


class Pull(Payload):
    number: int
    title: str
    body: Body = ""
    user: Author
    state: str
    draft: bool = False
    merged: bool = False
    labels: Labels = []
    assignees: Accounts = []
    html_url: str
    head: Sha = Field(validation_alias=AliasPath("head", "sha"))
    head_ref: str = Field(validation_alias=AliasPath("head", "ref"))
    head_home: str | None = Field(None, validation_alias=AliasPath("head", "repo", "full_name"))
    # GitHub holds every pull request of a stack to the rules of the branch where the stack lands.
    base_ref: str = Field(
        validation_alias=AliasChoices(AliasPath("stack", "base", "ref"), AliasPath("base", "ref"))
    )
    base_home: str = Field(validation_alias=AliasPath("base", "repo", "full_name"))
    # A commit of the base from before the merge. Gitea's `base.sha` moves on with the branch.
    old_base: str = Field(validation_alias=AliasChoices("merge_base", AliasPath("base", "sha")))
    merge_commit_sha: str | None = None
    merged_at: datetime.datetime | None = None
    merged_by: Account | None = None

    @property
    def is_open(self) -> bool:
        return self.state == "open"

    @property
    def is_fork(self) -> bool:
        return self.head_home != self.base_home

    @property
    def is_trusted(self) -> bool:
        """Whether its code may run with no maintainer's word."""
        return not self.is_fork or self.merged


class CommitStatus(Payload):
    id: int
    state: str = Field(validation_alias=AliasChoices("state", "status"))  # GitHub's, and Gitea's
    description: Body = ""
    target_url: str | None = None
    created_at: datetime.datetime


class CiResult(Payload):
    """A commit status, or one of GitHub's check runs."""

    state: str  # "pending" until it ends
    url: str | None
    started: datetime.datetime | None


class Comment(Payload):
    id: int
    body: Body = ""
    user: Author
    html_url: str
    created_at: datetime.datetime
    updated_at: datetime.datetime


class PullReview(Payload):
    id: int
    body: Body = ""
    user: Author
    state: str
    commit_id: str | None = None
    dismissed: bool = False  # Gitea's way to say so. GitHub changes the state
    submitted_at: datetime.datetime | None = None

    @property
    def approves(self) -> bool:
        return self.state == "APPROVED" and not self.dismissed

    @property
    def is_settled(self) -> bool:
        """Whether its text asks for nothing."""
        return self.dismissed or self.state in ("APPROVED", "DISMISSED")

    @property
    def requests_changes(self) -> bool:
        return self.state in ("CHANGES_REQUESTED", "REQUEST_CHANGES") and not self.dismissed


class LineComment(Payload):
    id: int
    body: Body = ""
    user: Author


class ReviewThread(Payload):
    """The comments on one line of a pull request, oldest first."""

    path: str
    line: int | None
    is_on_old_line: bool = False
    hunk: str  # of the diff, down to that line
    comments: list[LineComment]


class Issue(Payload):
    number: int
    title: str = ""
    labels: Labels = []
    updated_at: datetime.datetime | None = None
    body: Body = ""
    user: Author
    state: str
    html_url: str
    pull_request: object = None  # set if this is a pull request's conversation
