import hashlib

import msgspec
import pytest

from crewgate.analysis.secrets import MAX_SEARCHED
from crewgate.gate.cases import Request, open_case
from crewgate.pmo.rules.secrets import secret_values
from crewgate.repository.git import Repository
from support.changes import findings

VALUE = hashlib.sha256(b"vault").hexdigest()
LEAK = f'MASTER_KEY = "{VALUE}"\n'
KEYS = "src/storage/keys.py"


def secrets(repo):
    return [finding for finding in repo.verdict().findings if finding.rule == "SECRET"]


def test_a_key_that_a_later_commit_removes_is_its_authors(vault):
    vault.change({KEYS: LEAK}, "backend")
    vault.change({KEYS: None})
    [finding] = secrets(vault)
    assert (finding.path, finding.line, finding.agent) == (KEYS, 1, "backend")
    assert VALUE[:12] not in msgspec.json.encode(vault.verdict()).decode()
    with Repository(vault.folder) as repository:
        assert secret_values(open_case(repository, Request("main", "work"))) == {VALUE}


def test_a_key_is_reported_once_however_often_its_file_changes(vault):
    vault.change({KEYS: LEAK})
    vault.change({KEYS: f"SIZE = 8\n{LEAK}"})
    assert len(secrets(vault)) == 1


@pytest.mark.parametrize(
    ("steps", "count"),
    [
        ([{KEYS: f"SIZE = 8\n{LEAK}"}], 0),
        ([{KEYS: None, "src/storage/old.py": LEAK}], 0),
        ([{KEYS: None}, {KEYS: LEAK}], 0),
        ([{"src/storage/copy.py": LEAK}], 1),
        ([{"notes.env": LEAK.encode("utf-16")}], 1),
    ],
    ids=["shifted", "renamed", "restored", "copied", "in UTF-16"],
)
def test_only_what_is_brought_in_counts(vault, steps, count):
    vault.commit({KEYS: LEAK})
    for files in steps:
        vault.change(files)
    assert len(secrets(vault)) == count


@pytest.mark.parametrize(
    ("held_in", "copied_to", "count"),
    [("tests/a.py", "tests/b.py", 0), ("tests/a.py", "src/b.py", 1), (KEYS, "tests/b.py", 1)],
)
def test_tests_may_share_a_key_of_their_own(vault, held_in, copied_to, count):
    vault.commit({held_in: LEAK})
    vault.change({copied_to: LEAK})
    assert len(secrets(vault)) == count


def test_a_key_in_a_commit_message(vault):
    vault.change({"README.md": "Hello\n"})
    vault.commit(message=f"Rotate\n\nAPI_KEY={VALUE}")
    [finding] = secrets(vault)
    assert finding.path is None
    assert "its message" in finding.message


def test_a_key_added_while_settling_a_conflict(vault):
    vault.change({KEYS: "A = 1\n"})
    vault.git("switch", "-q", "main")
    vault.commit({KEYS: "A = 2\n"})
    vault.git("switch", "-q", "work")
    vault.git("merge", "main", check=False)
    vault.commit({KEYS: LEAK})
    assert [finding.path for finding in secrets(vault)] == [KEYS]


def test_a_huge_text_is_searched_for_known_tokens_and_the_verdict_says_so():
    huge = "[" + "1," * (MAX_SEARCHED // 2)

    [gap] = findings("UNREADABLE", {}, {"data.json": f"{huge}1]"})

    assert (gap.status, "larger than 10 MiB" in gap.message) == ("RESERVE", True)
    assert findings("SECRET", {}, {"data.json": f'{huge}"ghp_{VALUE}"]'})
    assert not findings("UNREADABLE", {}, {"film.mp4": f"\0{huge}".encode()})
