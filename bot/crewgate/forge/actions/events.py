"""Reads an event's payload. It only says where to look: the facts are then asked for afresh."""

import re
from dataclasses import dataclass
from pathlib import Path

from pydantic import AliasPath, Field, ValidationError

from crewgate.base.errors import CrewgateError
from crewgate.base.text import one_line
from crewgate.forge.actions.runner import setting
from crewgate.forge.api.models import CREW_LABEL, Account, Comment, Issue, Payload, Pull, Sha

RERUN = "crewgate-rerun"  # the type of the event that a run sends, to start another


@dataclass(frozen=True)  # as it is part of a ticket too, which is no pydantic model
class MergeGroup:
    head_sha: Sha
    head_ref: str
    base_sha: Sha
    base_ref: str

    @property
    def base_branch(self) -> str:
        return self.base_ref.removeprefix("refs/heads/")

    @property
    def pull_number(self) -> int:
        if match := re.search(r"/pr-(\d+)-[0-9a-f]+$", self.head_ref):
            return int(match[1])
        raise CrewgateError(f"the merge group {self.head_ref} names no pull request")


class Relay(Payload):
    """A run of one of the unprivileged workflows that wake this one."""

    head_sha: Sha
    head_branch: str = ""  # Gitea tells neither this nor the owner
    path: str = ""  # of its workflow file
    event: str = ""  # that started it
    conclusion: str | None = None
    display_title: str = ""  # such as "Relay: opened #12"
    owner: str = Field("", validation_alias=AliasPath("head_repository", "owner", "login"))

    @property
    def action(self) -> str:
        return self.display_title.removeprefix("Relay: ").partition(" ")[0]

    @property
    def number(self) -> int | None:
        found = re.fullmatch(r"Relay: \w+ #([0-9]{1,9})", self.display_title)
        return int(found[1]) if found else None

    @property
    def awaits_approval(self) -> bool:
        return self.conclusion == "action_required"


class Rerun(Payload):
    """Asked for by a run that found work for which it has no job left."""

    pull: int
    count: int = 0  # of the reruns in a row whose checks went stale
    crew: bool = False  # a push has changed the story


class Event(Payload):
    action: str = ""
    default_branch: str = Field(validation_alias=AliasPath("repository", "default_branch"))
    pull_request: Pull | None = None
    issue: Issue | None = None
    comment: Comment | None = None
    rerun: Rerun | None = Field(None, validation_alias="client_payload")
    merge_group: MergeGroup | None = None
    workflow_run: Relay | None = None
    review: object = None
    schedule: str | None = None
    sender: Account = Account()
    before: Sha | None = None  # of a push
    label: str | None = Field(None, validation_alias=AliasPath("label", "name"))
    changes: dict[str, object] | None = None  # of an edit. Gitea and the relay do not tell them

    @property
    def is_edit(self) -> bool:
        return self.action in ("edited", "labeled", "label_updated")

    @property
    def may_change_base(self) -> bool:
        return self.action == "edited" and (not self.changes or "base" in self.changes)

    @property
    def is_review(self) -> bool:
        is_relayed = self.workflow_run and self.workflow_run.event.startswith("pull_request_review")
        return bool(self.review or is_relayed)

    @property
    def is_push(self) -> bool:
        return self.action in ("synchronize", "synchronized")  # GitHub's word, and Gitea's

    @property
    def is_nightly(self) -> bool:
        relay = self.workflow_run
        return "crewgate-nightly.yml" in relay.path if relay else bool(self.schedule)

    @property
    def labels_a_crew(self) -> bool:
        # Gitea and the relay do not say which label it was.
        is_labelling = self.action in ("labeled", "label_updated")
        return is_labelling and (self.label or CREW_LABEL).startswith(CREW_LABEL)


def read_event() -> Event:
    file = Path(setting("GITHUB_EVENT_PATH"))
    try:
        event = Event.model_validate_json(file.read_bytes())
    except ValidationError as error:
        fault = error.errors()[0]
        problem = one_line(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}", 200)
        raise CrewgateError(f"{file} is no payload of an event: {problem}") from None
    if relay := event.workflow_run:
        return event.model_copy(update={"action": relay.action})
    return event
