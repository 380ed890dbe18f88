"""`judge --worktree`, `--staged` and `--no-checks`."""

import pytest

from support.ledgers import OPENS_A_FILE

FAILING = {"contracts/pmo.yaml": "pmo: {checks: {unit: 'test -f ready'}}\n"}


def test_untracked_work_is_judged_and_nothing_of_the_users_is_written(vault):
    vault.write({**OPENS_A_FILE, "README.md": "Staged\n"})
    vault.git("add", "README.md")

    def state():
        index = (vault.folder / ".git/index").read_bytes()
        return index, vault.git("--no-optional-locks", "status", "-s"), vault.git("show-ref")

    before = state()
    results = [vault.ask("judge", flag).status for flag in ("--worktree", "--staged")]

    assert (results, state()) == (["NON_CONFORME", "GO"], before)


def test_the_index_is_judged_whatever_the_work_tree_holds(vault):
    vault.write(OPENS_A_FILE)
    vault.git("add", "-A")
    vault.write(dict.fromkeys(OPENS_A_FILE))

    assert [vault.ask("judge", flag).code for flag in ("--staged", "--worktree")] == [1, 0]


def test_ignored_files_are_left_out_and_the_branchs_commits_are_not(vault):
    vault.commit({".gitignore": "cache.py\n"})
    vault.change({"src/api/limits.py": "LIMIT = 3\n"}, "backend")
    vault.write(OPENS_A_FILE)

    result = vault.ask("judge", "--worktree", "--head", "work")

    assert (result.rules, result.document["pmo_verdict"]["workflow"]) == (["PERIMETER"], "work")


def test_a_linked_work_tree_is_judged_with_no_identity(vault, tmp_path):
    vault.git("worktree", "add", "-q", "-b", "work", str(tmp_path / "linked"))
    vault.git("config", "--remove-section", "user")
    vault.git("config", "user.useConfigOnly", "true")
    vault.folder = tmp_path / "linked"
    vault.write(OPENS_A_FILE)

    assert vault.ask("judge", "--worktree").rules == ["FORB-01"]


def test_uncommitted_work_cannot_choose_its_rules(vault):
    vault.write({**OPENS_A_FILE, "contracts/storage.yaml": None})

    assert vault.ask("judge", "--worktree", "--all").rules == ["FORB-01"]


def test_checks_run_on_the_uncommitted_work(vault):
    vault.commit(FAILING)
    vault.write({"README.md": "Not yet\n"})
    assert vault.ask("judge", "--worktree").rules == ["CHECK"]
    vault.write({"ready": ""})
    assert vault.ask("judge", "--worktree").status == "GO"


def test_no_checks_says_what_it_left_out(vault):
    vault.commit(FAILING)
    vault.change({"README.md": "Not yet\n"})

    result = vault.ask("judge", "--no-checks")

    assert (result.code, result.findings) == (0, [])
    assert result.document["pmo_verdict"]["reason"].endswith("(static rules only; not run: unit)")


def test_plain_judge_warns_only_of_work_on_top_of_what_it_judges(vault):
    vault.change({"README.md": "Done\n"})
    assert vault.ask("judge").err == ""
    vault.write(OPENS_A_FILE)

    assert "--worktree" in vault.ask("judge").err
    assert "--worktree" not in vault.ask("judge", "--head", "main").err


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--worktree --record", "commit the work first"),
        ("--staged --record", "commit the work first"),
        ("--no-checks --record", "needs its checks"),
        ("--worktree --staged", "choose one"),
        ("--staged --gate CLOSURE", "judge commits"),
        ("--worktree --head main", "leave out --head"),
    ],
)
def test_flags_that_contradict_each_other(vault, flags, words):
    vault.change({})

    vault.crewgate("judge", *flags.split()).assert_refused(words)


def test_with_nothing_committed_the_uncommitted_work_is_judged(vault):
    vault.write(OPENS_A_FILE)

    assert vault.ask("judge").rules == ["FORB-01"]
    vault.crewgate("judge", "--record").assert_refused("not committed yet")
