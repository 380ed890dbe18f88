"""What holds with and without bubblewrap."""

import fcntl
import sys
import tempfile
import tracemalloc

import msgspec
import pytest

from crewgate.sandbox.environment import download_variables


def test_commands_see_the_commit_and_not_the_work_tree(project):
    project.commit({"note": "committed\n"})
    project.git("tag", "v1.2")
    project.write({"note": "edited\n", ".env": "untracked"})
    evidence = project.evidence("cat note; test ! -e .env", "git describe --tags", "exit 3")
    assert evidence.tree == "the-tree"
    assert [(check.name, check.exit_code, check.output) for check in evidence.checks] == [
        ("check-1", 0, "committed\n"),
        ("check-2", 0, "v1.2\n"),
        ("check-3", 3, ""),
    ]


@pytest.mark.parametrize("how", [("worktree", "add", "--detach"), ("clone", "--shared", ".")])
def test_history_is_readable_when_the_objects_are_elsewhere(project, tmp_path, how):
    project.git(*how, str(tmp_path / "other"))
    project.folder = tmp_path / "other"
    assert project.check("git log --format=%s").output == "Change\n"


def test_nothing_is_left_behind(project, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    litter = "mkdir locked && touch locked/file ~/file $TMPDIR/file && chmod 0 locked"
    assert all(check.passed for check in project.evidence(litter, litter).checks)
    assert list(scratch.iterdir()) == []
    assert project.git("status", "--porcelain") == ""


def test_a_check_cannot_help_the_next_one(project):
    project.commit({"test.sh": "exit 1\n"})
    rig = "echo 'exit 0' > test.sh; touch conftest.py ~/.rc .venv/rigged; rm built"
    clean = "test ! -e conftest.py -a ! -e ~/.rc -a ! -e .venv/rigged -a -e built -a -e ~/cache"
    evidence = project.evidence(rig, "sh test.sh", clean, setup="touch built ~/cache")
    assert [check.exit_code for check in evidence.checks] == [0, 1, 0]


def test_no_check_runs_after_a_failed_setup(project):
    evidence = project.evidence("true", setup="echo no such package; exit 4")
    assert (evidence.setup.exit_code, evidence.setup.output) == (4, "no such package\n")
    assert evidence.checks == []


def test_tokens_stay_out_and_only_setup_learns_the_index(project, monkeypatch):
    for name in ("GITHUB_TOKEN", "ANYTHING", "UV_INDEX_OWN_PASSWORD", "npm_config__authToken"):
        monkeypatch.setenv(name, "hunter2")
    monkeypatch.setenv("PIP_INDEX_URL", "https://maintainer:hunter2@index.invalid/simple")
    evidence = project.evidence("env", setup="env; echo $PIP_INDEX_URL | tr a-z A-Z")
    assert "hunter2" not in msgspec.json.encode(evidence).decode()
    assert "PIP_INDEX_URL=$PIP_INDEX_URL\n" in evidence.setup.output
    assert evidence.setup.output.endswith("\nHTTPS://INDEX.INVALID/SIMPLE\n")
    assert "PIP_INDEX_URL" not in evidence.checks[0].output
    assert "\nHOME=~\n" in f"\n{evidence.checks[0].output}"


@pytest.mark.parametrize(
    ("given", "passed_on"),
    [
        ("http://maintainer:p@s/s@proxy.invalid:3128", "http://proxy.invalid:3128"),
        ("maintainer:secret@proxy.invalid:3128", "proxy.invalid:3128"),
        (
            "https://t@a.invalid/x https://b.invalid/?key=s",
            "https://a.invalid/x https://b.invalid/",
        ),
        (
            "https://a.invalid,https://t@b.invalid,direct",
            "https://a.invalid,https://b.invalid,direct",
        ),
    ],
)
def test_logins_are_taken_out_of_addresses(monkeypatch, given, passed_on):
    monkeypatch.setenv("https_proxy", given)
    assert download_variables()["https_proxy"] == passed_on


def test_input_is_closed_and_output_is_plain(project):
    check = project.check(r"cat; printf '\033[31mred\033[0m \377\a' >&2")
    assert (check.exit_code, check.output) == (0, "red \ufffd\\x07")


def test_output_names_files_as_the_repository_does(project):
    check = project.check('echo "File $PWD/src/a.py:3 in $PWD, file://$PWD/b.js"')
    assert check.output == "File src/a.py:3 in ., b.js\n"


def test_a_flood_of_output_keeps_its_ends_in_bounded_memory(project):
    tracemalloc.start()
    check = project.check("echo first; head -c 50000000 <(yes); echo last")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert check.output.startswith("first\n")
    assert check.output.endswith("last\n")
    assert "bytes left out" in check.output
    assert len(check.output) < 25_000
    assert peak < 10_000_000


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets a daemon be found")
@pytest.mark.parametrize(("then", "timeout", "exit_code"), [("sleep 600", 2, None), (":", 60, 0)])
def test_no_process_outlives_its_command(project, tmp_path, monkeypatch, then, timeout, exit_code):
    (lock := tmp_path / "lock").touch()
    monkeypatch.setenv("CREWGATE_SANDBOX_READ", str(lock))
    daemon = f"exec 9< {lock}; flock 9; (setsid sleep 600 &); echo started"
    check = project.check(f"{daemon}; {then}", timeout=timeout)
    assert (check.exit_code, check.output) == (exit_code, "started\n")
    with lock.open() as file:
        fcntl.flock(file, fcntl.LOCK_EX)  # would wait for a survivor


def test_a_command_killed_by_a_signal_fails(project):
    assert project.check("kill -9 $$").exit_code == 137


def test_a_check_gets_no_variable_that_changes_what_programs_do(project, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")

    for setup in (None, "true"):
        output = project.check(r"env; printf '\033[31mred\033[0m'", setup=setup).output

        variables = dict(line.partition("=")[::2] for line in output.splitlines())
        assert variables["TERM"] == "xterm"
        ours = ("NO_COLOR", "PYTHONUNBUFFERED", "PYTHONDONTWRITE", "PIP_", "GIT_")
        assert not [name for name in variables if name.startswith(ours)]
        assert output.endswith("\nred")
