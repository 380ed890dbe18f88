"""Checks run on the merge of the head into the base's tip, and evidence is bound to that tree."""

import json

import pytest

CALLS = {"caller.sh": "sh old.sh\n"}
RENAMES = {"old.sh": None, "new.sh": "true\n"}


def governed(repo, **settings):
    settings = {"checks": {"calls": "test ! -e caller.sh || sh caller.sh"}} | settings
    repo.commit({"contracts/pmo.yaml": json.dumps({"pmo": settings}), "old.sh": "true\n"})
    return repo


def on_main(repo, files):
    repo.git("switch", "-q", "main")
    commit = repo.commit(files)
    repo.git("switch", "-q", "work")
    return commit


def test_a_branch_that_passes_alone_fails_once_main_has_renamed_what_it_calls(repo):
    governed(repo).change(CALLS)
    assert repo.judge("--record").status == "GO"
    on_main(repo, RENAMES)
    refs = repo.git("for-each-ref", "refs/heads/main", "refs/heads/work")

    result = repo.judge("--record")

    assert (result.status, result.rules) == ("NON_CONFORME", ["CHECK"])
    assert repo.git("for-each-ref", "refs/heads/main", "refs/heads/work") == refs
    repo.git("gc", "-q", "--prune=now")  # which drops the merge
    report = repo.ask("verify").document
    assert (report["sound"], report["ledgers"][0]["replayed"]) == (True, 2)


def test_a_branch_that_fails_alone_passes_once_main_has_what_it_calls(repo):
    governed(repo).change({"caller.sh": "sh new.sh\n"})
    on_main(repo, RENAMES)

    assert repo.judge().status == "GO"


def test_evidence_lapses_when_the_base_moves_and_holds_once_it_is_merged_in(repo, tmp_path):
    governed(repo).change(CALLS)
    (before := tmp_path / "before.json").write_text(repo.judge().out)
    on_main(repo, {"README.md": "# more\n"})
    (after := tmp_path / "after.json").write_text(repo.judge().out)

    assert "no evidence" in repo.judge("--evidence", str(before)).findings[0]["message"]
    repo.git("merge", "-q", "main")
    assert repo.judge("--evidence", str(after)).status == "GO"


@pytest.mark.parametrize("settings", [{}, {"checks": {}}], ids=["checks", "no checks"])
@pytest.mark.parametrize("theirs", [{"old.sh": "echo theirs\n"}, {"old.sh": None}])
def test_a_branch_that_conflicts_says_where(repo, settings, theirs):
    governed(repo, **settings).change({"old.sh": "echo ours\n"})
    on_main(repo, theirs)

    [finding] = repo.judge().findings

    assert (finding["rule"], finding["status"]) == ("MERGE", "NON_CONFORME")
    assert finding["path"] == "old.sh"
    assert repo.crewgate("hook", "pre-commit").code == 0


def test_with_the_rule_off_a_conflict_leaves_the_head_to_be_checked(repo):
    governed(repo, statuses={"merge": "off"}).change({"old.sh": "false\n", **CALLS})
    on_main(repo, {"old.sh": "echo theirs\n"})

    assert repo.judge().rules == ["CHECK"]


def test_a_verdict_of_another_version_is_not_replayed_and_verify_says_so(repo, monkeypatch):
    governed(repo).change(CALLS)
    repo.judge("--record")
    monkeypatch.setattr("crewgate.gate.verifying.replay.__version__", "9.0")

    result = repo.crewgate("verify")

    assert result.code == 0
    assert result.out.endswith("Not judged again: 1 verdict.\n")


def test_a_check_is_told_the_bases_tip_and_the_paths_as_they_land(repo):
    told = 'echo "$CREWGATE_BASE"; cat "$CREWGATE_CHANGED_FILES"; test ! -e theirs.txt'
    lines = "".join(f"line {number}\n" for number in range(9))
    repo.commit({"a.txt": lines, "gone.txt": "gone\n"})
    governed(repo, checks={"told": {"run": told, "paths": "src/**"}})
    repo.change({"a.txt": lines + "more\n", "gone.txt": None, "café 1.txt": "", "b\nc": "x"})
    tip = on_main(repo, {"a.txt": None, "src/a.txt": lines, "theirs.txt": "theirs\n"})

    [check] = repo.verdict().dossier.evidence.checks

    assert not check.passed  # only then is its output kept
    assert check.output.splitlines() == [tip, '"b\\nc"', "café 1.txt", "gone.txt", "src/a.txt"]


@pytest.mark.parametrize(
    ("check", "status"),
    [
        ("test ! -e caller.sh\ntrue", "NON_CONFORME"),
        ("test ! -e caller.sh | cat", "NON_CONFORME"),
        ("test ! -e caller.sh || true\n[[ a == a ]]", "GO"),
        ("set +e\ntest ! -e caller.sh\ntrue", "GO"),
        ({"run": "test ! -e caller.sh", "paths": ["src/**"]}, "GO"),
        ({"run": "test ! -e caller.sh", "paths": ["*.sh"]}, "NON_CONFORME"),
        ({"run": "test ! -e caller.sh", "paths": ["!docs/**"]}, "NON_CONFORME"),
        ({"run": "test ! -e caller.sh", "paths": ["!*.sh"]}, "GO"),
        ({"run": "# a\nsh -c 'test \"$A$B$C\" = 1\\$x\\;'", "env": {"A": 1, "B": "$x;"}}, "GO"),
        ({"status": "ci/test"}, "RESERVE"),
        ({"status": "ci/test", "paths": "src/**"}, "GO"),
        ({"run": "test ! -e caller.sh\ntrue", "env": {"A": None}}, "NON_CONFORME"),
    ],
)
def test_the_forms_of_a_check(repo, check, status):
    governed(repo, checks={"it": check}).change(CALLS)

    assert repo.verdict().status == status


@pytest.mark.parametrize(
    ("check", "cause"),
    [
        ({"paths": ["src/**"]}, "'run'"),
        ({"run": "true", "status": "ci/test"}, "exactly one"),
        ({"status": "ci/test", "env": {"A": "1"}}, "'env' goes with 'run'"),
        ({"status": "crewgate/pmo"}, "crewgate's own status"),
        ({"run": "true", "path": "src"}, "did you mean 'paths'"),
        ({"run": "true", "env": {"A; false": "1"}}, "no variable's name"),
        ({"run": "true", "env": ["A=1"]}, "'key: value'"),
    ],
)
def test_a_faulty_check_is_named(repo, check, cause):
    governed(repo, checks={"it": check}).change(CALLS)

    repo.judge().assert_refused("contracts/pmo.yaml", cause)


def test_a_plain_check_stays_a_string(repo):
    governed(repo, checks={"plain": "true", "more": {"run": "true", "env": {"A": "b"}}})

    checks = repo.ask("validate", "contracts/pmo.yaml").document["pmo"]["checks"]

    assert (checks["plain"], checks["more"]["env"]) == ("true", {"A": "b"})
