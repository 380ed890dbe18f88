import signal
import tempfile
from pathlib import Path

import pytest

from crewgate.base.files import scratch_folder
from support.forges.gitea_server import wait_for


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def names_in(folder):
    return [entry.name for entry in folder.iterdir()]


def stop_during_a_check(repo, how):
    repo.commit({"contracts/pmo.yaml": "pmo: {checks: {slow: touch started; sleep 5}}"})
    repo.change({"a.txt": "a"})
    with repo.start("judge") as judge:
        wait_for(lambda: any(Path(tempfile.gettempdir()).rglob("started")), "the check")
        judge.send_signal(how)
    return judge.returncode


def test_a_terminated_judge_removes_its_copy(repo, temporary):
    assert stop_during_a_check(repo, signal.SIGTERM) == 130
    assert names_in(temporary) == []


def test_the_next_judge_removes_the_copy_of_a_killed_one(repo, temporary):
    assert stop_during_a_check(repo, signal.SIGKILL) == -signal.SIGKILL
    assert list(temporary.rglob("a.txt"))

    assert repo.crewgate("judge", "--worktree", "--no-checks").code == 0
    assert names_in(temporary) == []


def test_a_folder_in_use_and_the_users_own_folders_stay(temporary):
    (temporary / "crewgate-notes").mkdir()
    with scratch_folder() as first:
        (first / "work").touch()
        with scratch_folder() as second:
            assert (names_in(first), names_in(second)) == (["work"], [])

    assert names_in(temporary) == ["crewgate-notes"]
