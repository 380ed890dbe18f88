"""Git as people have it: partial and shallow clones, a stale main, and criss-cross merges."""

import re
import shlex
import sys

import pytest

from support.ledgers import OPENS_A_FILE

FINE = {"src/storage/cache_size.py": "SIZE = 8\n"}
NO_FIXME = {"contracts/pmo.yaml": "pmo: {checks: {clean: '! grep -r FIXME src'}}\n"}
LINES = "".join(f"line {number}\n" for number in range(9))


@pytest.fixture(autouse=True)
def _lazy_fetching(monkeypatch):
    monkeypatch.setenv("GIT_NO_LAZY_FETCH", "0")


def cloned(origin, *flags):
    origin.git("config", "uploadpack.allowFilter", "true")
    folder = origin.folder.with_name("clone")
    origin.git("clone", "-q", *flags, origin.folder.as_uri(), str(folder))
    return type(origin)(folder)


def commit_on(repo, branch, files):
    repo.git("switch", "-q", branch)
    return repo.commit(files)


@pytest.mark.parametrize("kind", ["blob:none", "tree:0"])
def test_a_partial_clone_fetches_the_files_that_checks_and_merges_need(vault, kind):
    vault.commit(NO_FIXME | {"src/old.txt": "FIXME\n", "both.txt": LINES})
    vault.change({"both.txt": "first\n" + LINES})
    commit_on(vault, "main", {"both.txt": LINES + "last\n"})
    clone = cloned(vault, f"--filter={kind}", "--no-checkout")

    result = clone.ask("judge", "--head", "origin/work")

    assert result.rules == ["CHECK"]
    assert "src/old.txt:FIXME" in result.document["dossier"]["evidence"]["checks"][0]["output"]


def test_a_partial_clone_that_cannot_fetch_gives_no_verdict(vault):
    vault.commit(NO_FIXME | {"src/old/notes.txt": "FIXME\n"})
    clone = cloned(vault, "--filter=blob:none", "--sparse")
    clone.git("sparse-checkout", "set", "contracts", "src/storage", "src/api")
    clone.change(FINE)
    vault.folder.rename(vault.folder.with_name("away"))

    clone.judge().assert_refused("lacks 1 object", "clone it in full")


@pytest.mark.parametrize("flags", [[], ["--base", "main"], ["--base", "origin/main"]], ids=str)
@pytest.mark.parametrize("branches", ["--single-branch", "--no-single-branch"])
def test_a_shallow_clone_is_told_one_command_that_works(vault, branches, flags):
    vault.change(OPENS_A_FILE)
    vault.change(FINE)
    commit_on(vault, "main", {"README.md": "# more\n"})
    clone = cloned(vault, "--depth=1", "--branch=work", branches)

    refusal = clone.ask("judge", *flags)
    refusal.assert_refused("git fetch --unshallow")
    clone.git(*shlex.split(re.search("`git (.*?)`", refusal.err)[1]))

    assert clone.ask("judge", *flags).rules == ["FORB-01"]


@pytest.fixture
def behind(vault):
    """A clone whose branch starts from origin/main, which is ahead of its own main."""
    clone = cloned(vault)
    vault.commit(OPENS_A_FILE)
    clone.git("fetch", "-q")
    clone.git("switch", "-qc", "work", "origin/main")
    clone.commit(FINE)
    return clone


@pytest.mark.parametrize("flags", [[], ["--base", "main"]], ids=str)
@pytest.mark.parametrize("has_diverged", [False, True])
def test_a_stale_main_gives_way_to_the_remotes(behind, flags, has_diverged):
    if has_diverged:
        commit_on(behind, "main", {"README.md": "# unpushed\n"})
        behind.git("switch", "-q", "work")

    result = behind.ask("judge", *flags)

    assert (result.status, result.document["subject"]["base_ref"]) == ("GO", "origin/main")
    assert behind.crewgate("hook", "pre-commit", *flags).code == 0


def test_the_local_main_counts_if_it_is_ahead_or_is_named_in_full(behind):
    assert behind.ask("judge", "--base", "refs/heads/main").rules == ["FORB-01"]

    behind.git("branch", "-f", "main", "work")
    behind.commit({"README.md": "# more\n"})

    assert behind.ask("judge").document["subject"]["base"] == behind.git("rev-parse", "main")


def test_a_base_that_tracks_a_branch_of_another_name_is_kept(behind):
    behind.git("branch", "stack", "main")
    behind.git("branch", "-u", "origin/main", "stack")

    assert behind.ask("judge", "--base", "stack").document["subject"]["base_ref"] == "stack"


@pytest.mark.parametrize("newer", ["ours", "theirs"])
def test_a_criss_cross_merge_blames_the_branch_for_its_own_work_only(vault, monkeypatch, newer):
    def on(day):
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"2030-01-0{day}T12:00:00Z")

    on(2 if newer == "ours" else 1)  # Git's single merge base is the newer of the two
    ours = vault.change({"src/api/early.py": "import storage.hsm\n"})
    on(2 if newer == "theirs" else 1)
    theirs = commit_on(vault, "main", OPENS_A_FILE)
    on(3)
    vault.git("merge", "-q", ours)
    vault.git("switch", "-q", "work")
    vault.git("merge", "-q", theirs)
    vault.write({"src/api/late.py": "import storage.hsm\n"})
    vault.git("add", "-A")
    staged = vault.ask("hook", "pre-commit")
    vault.commit()

    for result in (staged, vault.judge("--record")):
        assert [finding["path"] for finding in result.findings] == ["src/api/late.py"]
    assert vault.ask("verify").document["sound"]


@pytest.mark.parametrize(("merged", "is_let_in"), [("main", True), ("other", False)])
def test_the_pre_merge_commit_hook_blames_no_work_of_the_bases(vault, merged, is_let_in):
    vault.git("branch", "other")
    before = vault.change(FINE)
    commit_on(vault, merged, OPENS_A_FILE)
    vault.git("switch", "-q", "work")
    hook = ".git/hooks/pre-merge-commit"
    vault.write({hook: f"#!/bin/sh\nexec '{sys.executable}' -m crewgate hook pre-commit\n"})
    (vault.folder / hook).chmod(0o755)

    vault.git("merge", "-q", merged, check=False)

    assert (vault.git("rev-parse", "HEAD") != before) == is_let_in
