"""What one job of the workflow tells the next, through a job output."""

import base64
import zlib
from typing import TypeVar

import msgspec

from crewgate.base.errors import CrewgateError
from crewgate.crews import Story
from crewgate.forge.actions.events import MergeGroup
from crewgate.records.base import Record
from crewgate.records.baseline import Baseline
from crewgate.records.dossier import Delivery, Evidence, ExceptionRequest
from crewgate.records.plan import StoryPlan
from crewgate.records.proof import CitedTests, ProofRequest

MAX_PACKED = 120_000  # Linux allows a variable 128 KiB
_MAX_UNPACKED = 20_000_000

M = TypeVar("M", bound=Record)


class Checks(Record):
    commit: str
    base: str | None = None  # `commit` is merged into it
    tree: str
    setup: str | None
    commands: dict[str, str]
    timeout: int
    memory: int | None = None
    baseline: Baseline | None = None
    proof: ProofRequest | None = None
    cited: CitedTests | None = None
    trusted: bool  # the repository's own branch, or a fork's commit that a maintainer vouched for


class Remark(Record):
    """A review thread that waits for the crew."""

    comment: int  # its last
    path: str
    task: str | None  # none: no agent may write there
    text: str


class CrewRequest(Record):
    story: Story
    crew: str | None
    base: str
    ledger: str | None  # its tip, for the decisions in force
    advice: list[str]
    tasks: list[str]  # those that get a machine each
    kept: list[Delivery] = []  # of an earlier run, whose tasks need not run again
    story_plan: StoryPlan | None = None  # of that run, or that a human has approved
    remarks: list[Remark] = []


class Origin(Record):
    """The comment that asked, and where to reply."""

    thread: int
    comment: int


class Ticket(Record):
    """Written by the intake job, and so trusted."""

    pull: int
    head: str
    base_ref: str
    merged: bool
    login: str
    as_pushed: bool = False  # judge the head, even if a crew's work waits to join it
    group: MergeGroup | None = None
    origin: Origin | None = None
    exception: ExceptionRequest | None = None
    checks: Checks | None = None
    crew: CrewRequest | None = None


class CheckReport(Record):
    """Written by the job that ran the pull request's code."""

    evidence: Evidence | None = None  # none: a fork's code had no safe place to run


def pack(record: Record) -> str:
    """Opaque, as the runner prints a step's variables, and obeys commands in what it prints."""
    return base64.b64encode(zlib.compress(msgspec.json.encode(record))).decode()


def unpack(text: str, model: type[M]) -> M:
    try:
        data = zlib.decompressobj().decompress(base64.b64decode(text), _MAX_UNPACKED)
        return msgspec.json.decode(data, type=model)
    except (ValueError, zlib.error):
        raise CrewgateError("an earlier job's output is damaged: run all the jobs again") from None
