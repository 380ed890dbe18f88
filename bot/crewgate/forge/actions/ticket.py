"""What one job of the workflow hands to the next: a job output, or an artifact with commits."""

import base64
import zlib
from pathlib import Path
from typing import TypeVar

import msgspec

from crewgate.base.errors import CrewgateError
from crewgate.base.files import write_file
from crewgate.base.text import one_line
from crewgate.crews import Story
from crewgate.forge.actions.events import MergeGroup
from crewgate.forge.api.models import Sha
from crewgate.records.base import Gate, Record
from crewgate.records.baseline import Baseline
from crewgate.records.dossier import Delivery, Dossier, Evidence, ExceptionRequest
from crewgate.records.old_tests import OldTestsRequest
from crewgate.records.plan import StoryPlan
from crewgate.records.proof import CitedTests, ProofRequest
from crewgate.repository.git import Repository
from crewgate.repository.remotes import read_bundle, write_bundle

MAX_PACKED = 120_000  # Linux allows a variable 128 KiB
_MAX_UNPACKED = 20_000_000
CREW = "crew"
_MAX_BYTES = 100_000_000
R = TypeVar("R", bound=Record)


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
    old_tests: OldTestsRequest | None = None
    trusted: bool  # the repository's own branch, or a fork's commit that a maintainer vouched for


class Remark(Record):
    """A review thread that waits for the crew."""

    comment: int  # its last
    path: str
    task: str | None  # none: no agent may write there
    text: str


class GeneralRemark(Record):
    """A review's own text, or a plain comment, that waits for the crew."""

    key: str  # such as "review-12"
    login: str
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
    general_remarks: list[GeneralRemark] = []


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
    review: int | None = None  # that asked for changes
    exception: ExceptionRequest | None = None
    checks: Checks | None = None
    crew: CrewRequest | None = None

    @property
    def run_name(self) -> str:
        """What asked for the crew's run: an event that comes twice names the same one."""
        if self.origin:
            return f"comment-{self.origin.comment}"
        if self.review:
            return f"review-{self.review}"
        assert self.crew
        return f"story-{self.crew.story.reference.digest[:12]}"


class CheckReport(Record):
    """Written by the job that ran the pull request's code."""

    evidence: Evidence | None = None  # none: a fork's code had no safe place to run


class Round(Record):
    head: Sha
    gate: Gate
    dossier: Dossier


class CrewWork(Record):
    rounds: list[Round] = []  # oldest first
    agents: dict[str, Sha] = {}  # the tips of their branches
    problem: str | None = None  # why there is no work


def pack(record: Record) -> str:
    """Opaque, as the runner prints a step's variables, and obeys commands in what it prints."""
    return base64.b64encode(zlib.compress(msgspec.json.encode(record))).decode()


def unpack(text: str, model: type[R]) -> R:
    try:
        data = zlib.decompressobj().decompress(base64.b64decode(text), _MAX_UNPACKED)
        return msgspec.json.decode(data, type=model)
    except (ValueError, zlib.error):
        raise CrewgateError("an earlier job's output is damaged: run all the jobs again") from None


def write_artifact(
    repository: Repository, folder: Path, name: str, note: Record, heads: list[str], since: str
) -> None:
    write_bundle(repository, folder / f"{name}.bundle", heads, since)
    write_file(folder / f"{name}.json", msgspec.json.encode(note))


def read_artifact(repository: Repository, folder: Path, name: str, model: type[R]) -> R | None:
    """The note, with its commits now in `repository`. None if that job left nothing."""
    # The older artifact actions, which other servers need, unpack each into a folder of its own.
    note = min(folder.rglob(f"{name}.json"), default=None)
    if note is None:
        return None
    bundle = note.with_suffix(".bundle")
    for file in filter(Path.exists, (note, bundle)):
        if file.is_symlink() or file.stat().st_size > _MAX_BYTES:
            raise CrewgateError(f"{file.name} is a link, or over the limit of {_MAX_BYTES:,} bytes")
    if bundle.exists():
        read_bundle(repository, bundle)
    try:
        return msgspec.json.decode(note.read_bytes(), type=model)
    except ValueError as error:
        raise CrewgateError(f"{note.name} is damaged: {one_line(str(error), 200)}") from None
