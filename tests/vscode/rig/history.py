"""Two months of a team's work: long names, expired waivers, and every way to land."""

import datetime
import os
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

from crewgate.gate.cases import today
from support.ledgers import REVIEWED
from support.quick_repos import QuickRepo
from support.repos import VAULT

MARKUP = "<img src=x onerror=alert(1)> [go](command:x) $(bug)"
LONG_NAME = "PLATFORM-20417-rotate_the_customer_managed_encryption_keys_in_every_region"
LONG_PATH = "src/vault/customer_managed_encryption_keys/rotation_schedule_for_every_region.py"
SEVERAL = {LONG_PATH: "DAYS = 90\n", "contracts/pmo.yaml": "pmo: {max_rework: 5}\n"}


def day(ago: int) -> str:
    return str(today() - datetime.timedelta(days=ago))


@contextmanager
def days_ago(days: int, hour: int = 9):
    """Sets the clock of Git, and of crewgate in this process."""
    now = datetime.datetime.fromisoformat(f"{day(days)}T{hour:02}:00:00+00:00")
    clock = SimpleNamespace(UTC=datetime.UTC, datetime=SimpleNamespace(now=lambda zone: now))
    dates = {f"GIT_{role}_DATE": now.isoformat() for role in ("AUTHOR", "COMMITTER")}
    with mock.patch("crewgate.gate.cases.datetime", clock), mock.patch.dict(os.environ, dates):
        yield


def propose(repo, workflow: str, files: dict, agent=None, title="Change") -> None:
    repo.git("switch", "-qc", workflow.lower(), "main")
    repo.commit(files, agent, title)
    result = repo.crewgate("judge", "--workflow", workflow, "--record")
    assert result.code != 2, result.err
    repo.git("switch", "-q", "main")


def approve(repo, workflow: str, reason: str, *flags: str) -> None:
    result = repo.crewgate("resolve", workflow, "approve", "--reason", reason, *flags)
    assert result.code == 0, result.err


def merge(repo, workflow: str, title: str) -> None:
    repo.git("merge", "-q", "--no-ff", "-m", title, workflow.lower())


def expired_waiver(repo, workflow: str) -> None:
    """It was requested and approved, it landed and was closed, and then its last day passed."""
    until = day(5)
    with days_ago(30):
        propose(repo, workflow, {"src/storage/legacy.py": "open('old')\n"}, "backend")
        repo.crewgate("exception", workflow, "FORB-01", "--reason", "The old store is a file")
    with days_ago(28):
        approve(repo, workflow, "Until the old store is migrated", "--until", until)
        merge(repo, workflow, "Read keys from the old store")
        closing = ("judge", "--gate", "CLOSURE", "--workflow", workflow, "--record")
        assert repo.crewgate(*closing).code == 0


def two_months(folder: Path) -> QuickRepo:
    repo = QuickRepo(folder)
    with days_ago(70):
        repo.commit(VAULT | REVIEWED)
    with days_ago(50):
        propose(repo, "US-1", {"src/api/limits.py": "LIMIT = 3\n"}, "cloud")
        merge(repo, "US-1", "Limit each client to three requests")
    with days_ago(44):
        propose(repo, "US-2", {"src/storage/disk.py": "open('keys')\n"}, "backend")
        merge(repo, "US-2", "Cache keys on disk")
    with days_ago(37):
        repo.commit({"README.md": "# The vault\n"}, message=f"=1+1 {MARKUP}")
    expired_waiver(repo, "US-3")
    with days_ago(16):
        propose(repo, "US-4", {"src/vault/sizes.py": "SIZE = 8\n"})
    with days_ago(16, hour=14):
        approve(repo, "US-4", f"@sum(A1);=2+2 {MARKUP}")
        merge(repo, "US-4", "Set the size of keys")
    with days_ago(9):
        propose(repo, LONG_NAME, SEVERAL)
    return repo
