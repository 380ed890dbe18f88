"""Histories that the random ones do not hold: other bases, updated branches, and old records."""

import pytest

from support.crews import CACHE, crew
from support.crews import LIMITS as CREWS_LIMITS
from support.ledgers import LANDINGS, OPENS_A_FILE, REVIEWED
from support.repos import VAULT, Repo
from vscode.rig.history import approve, day, days_ago, merge, propose

LIMITS = {"src/api/limits.py": "LIMIT = 3\n"}
MORE = {"src/api/more.py": "MORE = 1\n"}
KEYS = {"src/vault/keys.py": "SIZE = 8\n"}
NOTES = {"docs/notes.md": "Pushed\n"}


@pytest.fixture
def vault(repo):
    with days_ago(100):
        repo.commit(VAULT | REVIEWED)
    return repo


def rows(repo, *flags):
    """By title. Each commit of the branch is in one, and the first commit is left out."""
    changes = repo.ask("report", "--since", "2000-01-01", *flags).document["changes"]
    listed = sorted(commit for row in changes for commit in row["commit_ids"])
    assert listed == sorted(repo.git("rev-list", "main").split())
    return {row["title"]: row for row in changes if row["date"] != day(100)}


def outcomes(repo):
    return {title: row["outcome"] for title, row in rows(repo).items()}


def attested(repo, commit="main"):
    return repo.crewgate("why", commit, "--format=in-toto").document["predicate"][
        "verificationResult"
    ]


def on(repo, branch, *command):
    repo.git("switch", "-q", branch)
    repo.git(*command)
    repo.git("switch", "-q", "main")


def judge(repo, head, *flags):
    result = repo.ask("judge", "--head", head, "--workflow", head.upper(), "--record", *flags)
    return result.status


@pytest.mark.parametrize("is_judged_on_main", [True, False])
def test_a_go_under_another_branchs_rules_does_not_count(vault, is_judged_on_main):
    vault.git("switch", "-qc", "release")
    vault.commit({"contracts/storage.yaml": None})
    vault.git("switch", "-qc", "us-1", "main")
    vault.commit(OPENS_A_FILE)
    if is_judged_on_main:
        judge(vault, "us-1", "--workflow", "FIRST")
    assert judge(vault, "us-1", "--base", "release") == "GO"
    vault.git("switch", "-q", "main")
    merge(vault, "US-1", "Land")

    outcome = "against its verdict" if is_judged_on_main else "unjudged"
    assert (outcomes(vault), attested(vault)) == ({"Land": outcome}, "FAILED")


def test_a_rule_that_came_after_the_verdict_leaves_it_partly_judged(vault):
    propose(vault, "US-1", LIMITS)
    vault.commit({"contracts/pmo.yaml": "pmo: {checks: {tests: 'false'}}\n"}, message="Rule")
    merge(vault, "US-1", "Land")

    assert "other rules" in rows(vault)["Land"]["cause"]
    assert attested(vault) == "FAILED"


def test_a_go_on_the_last_commit_alone_names_the_others(vault):
    first = vault.change(OPENS_A_FILE)
    vault.change(LIMITS)
    assert judge(vault, "work", "--base", "work^") == "GO"
    LANDINGS["merge"](vault)

    row = rows(vault)["Merge branch 'work'"]

    assert (row["outcome"], row["unjudged_commits"]) == ("partly judged", [first])
    assert first[:10] in vault.crewgate("why", "main").out
    assert attested(vault) == "FAILED"


@pytest.mark.parametrize("is_judged_again", [True, False])
@pytest.mark.parametrize("how", ["--no-ff", "--ff-only", "--squash"])
def test_a_branch_that_took_main_in_is_still_as_judged(vault, how, is_judged_again):
    propose(vault, "US-1", LIMITS)
    propose(vault, "US-2", OPENS_A_FILE)
    merge(vault, "US-2", "Other")
    vault.commit(NOTES, message="Push")
    on(vault, "us-1", "merge", "-q", "--no-edit", "main")
    if is_judged_again:
        judge(vault, "us-1")
    vault.git("merge", "-q", how, "-m", "Land", "us-1")
    if how == "--squash":
        vault.commit(message="Land")

    found = rows(vault)

    assert (found["Other"]["outcome"], found["Push"]["outcome"]) == (
        "against its verdict",
        "unjudged",
    )
    [own] = [row for row in found.values() if row["workflow"] == "US-1"]
    assert own["outcome"] == "as judged"


@pytest.mark.parametrize("message", ["Merge branch 'main' of example.com:team/vault", "Sync"])
def test_a_pull_hides_nothing_whatever_its_message(vault, message):
    vault.git("branch", "laptop")
    propose(vault, "US-1", OPENS_A_FILE)
    merge(vault, "US-1", "Against")
    vault.commit(NOTES, message="Push")
    propose(vault, "US-2", LIMITS)
    merge(vault, "US-2", "Fine")
    on(vault, "laptop", "commit", "--allow-empty", "-m", "Empty")
    on(vault, "laptop", "merge", "-q", "-m", message, "main")
    vault.git("merge", "-q", "--ff-only", "laptop")

    assert outcomes(vault) == {
        "Against": "against its verdict",
        "Push": "unjudged",
        "Fine": "as judged",
        "Empty": "nothing new",
        message: "nothing new",
    }


@pytest.mark.parametrize("is_pull", [True, False])
def test_an_edit_made_in_a_merge_is_not_covered(vault, is_pull):
    vault.git("branch", "laptop")
    propose(vault, "US-1", LIMITS)
    vault.commit(NOTES, message="Push")
    if is_pull:
        vault.git("switch", "-q", "laptop")
        vault.commit(MORE)
    vault.git("merge", "-q", "--no-ff", "--no-commit", "main" if is_pull else "us-1")
    title = "Merge branch 'main' of example.com:team/vault"
    landed = vault.commit(OPENS_A_FILE, message=title if is_pull else "Land")
    vault.git("switch", "-qC", "main", landed)

    found = vault.ask("why", "main").document

    assert found["outcome"] == ("unjudged" if is_pull else "partly judged")
    assert attested(vault) == "FAILED"


def test_a_branch_that_was_rebased_after_its_verdict_is_recognised(vault):
    propose(vault, "US-1", LIMITS, "cloud", title="Limit")
    vault.commit(NOTES, message="Push")
    on(vault, "us-1", "rebase", "-q", "main")
    vault.git("merge", "-q", "--ff-only", "us-1")

    row = rows(vault)["Limit"]

    assert (row["outcome"], row["how"], row["agents"]) == ("as judged", "rebase", ["cloud"])


@pytest.mark.parametrize(
    ("lower_first", "found"),
    [(True, {"Lower": "as judged", "Upper": "as judged"}), (False, {"Upper": "partly judged"})],
)
def test_a_stacked_branch_is_as_judged_only_after_the_one_below(vault, lower_first, found):
    propose(vault, "US-1", LIMITS)
    vault.git("switch", "-qc", "us-2", "us-1")
    vault.commit(MORE)
    judge(vault, "us-2", "--base", "us-1")
    vault.git("switch", "-q", "main")
    if lower_first:
        merge(vault, "US-1", "Lower")
    merge(vault, "US-2", "Upper")

    assert outcomes(vault) == found


def test_a_merge_of_several_branches_at_once_hides_no_refusal(vault):
    propose(vault, "US-1", OPENS_A_FILE)
    propose(vault, "US-2", LIMITS)
    vault.git("merge", "-q", "--no-ff", "-m", "Land", "us-1", "us-2")

    assert "against its verdict" in outcomes(vault).values()
    assert attested(vault) == "FAILED"


def test_a_verdict_after_a_fast_forward_is_late_even_within_the_second(vault):
    with days_ago(3):
        vault.commit(LIMITS, message="Limit")
        assert judge(vault, "main", "--base", "main^") == "GO"

    row = rows(vault)["Limit"]

    assert (row["outcome"], row["later_status"]) == ("unjudged", "GO")


@pytest.mark.parametrize(("how", "outcome"), [("fast-forward", "unknown"), ("merge", "as judged")])
def test_a_record_that_does_not_say_where_main_stood(vault, monkeypatch, how, outcome):
    monkeypatch.setattr("crewgate.repository.ledger.Ledger._seen", lambda *_: None)
    with days_ago(3):
        vault.change(LIMITS)
        judge(vault, "work")
    LANDINGS[how](vault)

    assert vault.ask("why", "main").document["outcome"] == outcome
    assert attested(vault) == ("PASSED" if how == "merge" else "FAILED")


@pytest.mark.parametrize(
    ("pushed", "outcome"), [("before the approval", "unknown"), ("after it", "as judged")]
)
def test_a_pushed_branch_may_have_landed_since_the_last_fetch(vault, pushed, outcome):
    clone = vault.clone()
    propose(clone, "US-1", KEYS)
    if pushed == "before the approval":
        clone.git("push", "-q", "origin", "us-1")
        vault.git("merge", "-q", "--ff-only", "us-1")
    approve(clone, "US-1", "Agreed")
    clone.git("push", "-q", "origin", "us-1")
    vault.git("merge", "-q", "--ff-only", "us-1")
    clone.git("pull", "-q", "--ff-only")

    assert clone.ask("why", "main").document["outcome"] == outcome


def test_a_squash_names_who_made_it_and_who_landed_it(vault):
    vault.git("switch", "-qc", "work")
    vault.write(LIMITS)
    vault.git("add", "-A")
    vault.git("commit", "-qm", "Limit", "--author", "Author <author@example.com>")
    vault.commit(MORE, message="More\n\nCo-authored-by: Claude <noreply@anthropic.com>")
    judge(vault, "work")
    LANDINGS["squash"](vault)
    vault.git("branch", "-qD", "work")

    row = rows(vault.clone())["Squashed"]

    assert (row["agents"], row["people"]) == (["claude"], ["Author <author@example.com>"])
    assert row["landed_by"] == "Maintainer <maintainer@example.com>"


@pytest.mark.parametrize("how", LANDINGS)
def test_a_waiver_that_ended_can_be_given_again(vault, how):
    until = day(5)
    with days_ago(9):
        vault.change(KEYS)
        vault.judge("--record")
        approve(vault, "US-1", "For a few days", "--until", until)
        LANDINGS[how](vault)
        vault.crewgate("judge", "--gate", "CLOSURE", "--workflow", "US-1", "--record")
    [row] = vault.ask("status").document["workflows"]
    assert (row["reason"], attested(vault)) == (
        f"The waiver of vault/INV-01 ended on {until}",
        "FAILED",
    )
    assert "crewgate resolve US-1" in row["required_action"]

    approve(vault, "US-1", "For good")

    [row] = vault.ask("status").document["workflows"]
    assert (row["waiver_expired"], attested(vault)) == (False, "PASSED")


def test_a_revocation_counts_though_no_verdict_followed_it(vault):
    propose(vault, "US-1", KEYS)
    approve(vault, "US-1", "Agreed")
    revoke = ("resolve", "US-1", "revoke", "--reason", "A mistake")
    vault.crewgate(*revoke)
    vault.git("branch", "-f", "pmo/verdicts", "pmo/verdicts^")

    [row] = vault.ask("status").document["workflows"]

    assert (row["status"], row["waiver_revoked"]) == ("ESCALADE", True)
    assert vault.crewgate(*revoke).code == 3  # the same command finishes the job
    assert vault.crewgate("verify").code == 0


def test_a_merged_history_with_a_root_of_its_own_is_accounted_for(vault):
    vault.git("switch", "-q", "--orphan", "library")
    vault.commit({"library/a.py": "A = 1\n"})
    vault.git("switch", "-q", "main")
    vault.git("merge", "-q", "--allow-unrelated-histories", "-m", "Import", "library")

    assert outcomes(vault) == {"Import": "unjudged"}


def test_taking_in_a_squash_from_main_does_not_split_the_branch(vault):
    propose(vault, "US-1", LIMITS)
    propose(vault, "US-2", MORE)
    vault.git("merge", "-q", "--squash", "us-2")
    vault.commit(message="Squash")
    on(vault, "us-1", "merge", "-q", "--no-edit", "main")
    merge(vault, "US-1", "Land")

    assert outcomes(vault) == {"Squash": "as judged", "Land": "as judged"}


@pytest.mark.parametrize("is_judged_again", [True, False])
def test_a_conflict_that_was_settled_needs_a_verdict_of_its_own(vault, is_judged_again):
    propose(vault, "US-1", LIMITS)
    vault.commit({"src/api/limits.py": "LIMIT = 5\n"}, message="Push")
    vault.git("switch", "-q", "us-1")
    vault.git("merge", "-q", "main", check=False)
    vault.commit({"src/api/limits.py": "LIMIT = 4\n"}, message="Settle")
    if is_judged_again:
        judge(vault, "us-1")
    vault.git("switch", "-q", "main")
    merge(vault, "US-1", "Land")

    outcome = "as judged" if is_judged_again else "partly judged"
    assert outcomes(vault) == {"Push": "unjudged", "Land": outcome}


def test_part_of_a_judged_change_is_not_covered(vault):
    vault.change(OPENS_A_FILE)
    vault.change({"src/storage/cache.py": "SIZE = 8\n"})
    assert judge(vault, "work") == "GO"
    vault.git("switch", "-q", "main")
    vault.git("merge", "-q", "--no-ff", "-m", "Land", "work^")

    assert (outcomes(vault), attested(vault)) == ({"Land": "unjudged"}, "FAILED")


def test_a_commit_that_landed_before_the_rest_was_judged_is_not_covered(vault):
    start = vault.git("rev-parse", "main")
    vault.commit(OPENS_A_FILE, message="Push")
    vault.git("switch", "-qc", "work")
    vault.commit({"src/storage/cache.py": "SIZE = 8\n"}, message="Mend")
    assert judge(vault, "work", "--base", start) == "GO"
    LANDINGS["fast-forward"](vault)

    assert outcomes(vault)["Push"] == "unjudged"


def test_a_later_refusal_of_the_same_commits_counts(vault):
    propose(vault, "US-1", LIMITS)
    assert judge(vault, "us-1", "--workflow", "AGAIN", "--agent", "backend") == "NON_CONFORME"
    merge(vault, "US-1", "Land")

    assert outcomes(vault) == {"Land": "against its verdict"}


@pytest.mark.parametrize("how", ["--no-ff", "--ff-only", "--squash"])
def test_a_crews_work_lands_as_judged(project, story_needs_no_test, how):
    repo, project.repo = project.repo, Repo(project.repo.folder)
    project.set_up(crew(build="backend", expose="cloud"))
    project.script("backend", CACHE)
    project.script("cloud", CREWS_LIMITS)
    assert project.run().status == "GO"
    repo.git("merge", "-q", how, "-m", "Land", "synthesis/US-12")
    if how == "--squash":
        repo.commit(message="Land")

    [row] = [row for row in rows(repo).values() if row["workflow"]]

    assert (row["outcome"], row["agents"], row["people"]) == ("as judged", ["backend", "cloud"], [])
    assert attested(repo) == "PASSED"


def test_another_branch_has_a_history_of_its_own(vault):
    vault.git("branch", "release")
    propose(vault, "US-1", LIMITS)
    judge(vault, "us-1", "--base", "release")
    on(vault, "release", "merge", "-q", "--ff-only", "us-1")

    assert vault.ask("why", "us-1", "--base", "release").document["outcome"] == "as judged"
    assert vault.ask("why", "us-1").document["state"] == "not landed"


def test_a_name_that_is_used_again_inherits_no_approval(vault):
    propose(vault, "US-1", KEYS)
    approve(vault, "US-1", "Agreed")
    merge(vault, "US-1", "First")
    vault.git("branch", "-qD", "us-1")
    propose(vault, "US-1", LIMITS)
    merge(vault, "US-1", "Second")

    assert [len(rows(vault)[title]["decisions"]) for title in ("First", "Second")] == [1, 0]
    assert "Agreed" not in vault.crewgate("why", "main").out


@pytest.mark.parametrize("is_interrupted", [True, False])
def test_a_merge_may_have_waited_while_its_approval_was_revoked(vault, is_interrupted):
    with days_ago(5):
        propose(vault, "US-1", KEYS)
        approve(vault, "US-1", "Agreed")
        vault.git("branch", "staging")
        on(vault, "staging", "merge", "-q", "--no-ff", "-m", "Land", "us-1")
    with days_ago(4):
        vault.crewgate("resolve", "US-1", "revoke", "--reason", "A mistake")
    if is_interrupted:
        vault.git("branch", "-f", "pmo/verdicts", "pmo/verdicts^")
    vault.git("merge", "-q", "--ff-only", "staging")

    assert (outcomes(vault), attested(vault)) == ({"Land": "unknown"}, "FAILED")


def test_a_long_report_says_how_far_it_is(vault, monkeypatch):
    for module in ("records", "changes"):
        monkeypatch.setattr(f"crewgate.gate.history.{module}.PROGRESS_STEP", 2)
    for number in range(3):
        propose(vault, f"US-{number}", {f"src/api/part_{number}.py": "SIZE = 8\n"})
        merge(vault, f"US-{number}", "Land")

    said = vault.ask("report", "--since", "2000-01-01").err

    assert "Read 2 of 3 workflows" in said
    assert "Traced 4 changes" in said


def test_an_old_commit_that_a_pull_brings_is_in_the_pulls_period(vault):
    vault.git("switch", "-qc", "laptop")
    with days_ago(40):
        vault.commit(OPENS_A_FILE, message="Old")
    vault.git("switch", "-q", "main")
    with days_ago(30):
        vault.commit(NOTES, message="Earlier")
    on(vault, "laptop", "merge", "-q", "-m", "Merge branch 'main' of example.com:vault", "main")
    vault.git("merge", "-q", "--ff-only", "laptop")

    changes = vault.ask("report", "--since", day(7)).document["changes"]

    assert [row["outcome"] for row in changes] == ["unjudged", "nothing new"]
    assert changes[0]["title"] == "Old"


def test_work_that_comes_back_after_a_revert_is_not_its_workflows(vault):
    propose(vault, "US-1", LIMITS)
    merge(vault, "US-1", "Land")
    landed = vault.git("rev-parse", "main")
    vault.git("revert", "--no-edit", "-m1", "main")
    vault.git("revert", "--no-edit", "main")

    [workflow] = vault.ask("status", "US-1").document["workflows"]

    assert [row["commit"] for row in workflow["landings"]] == [landed]
    assert vault.ask("why", "main").document["outcome"] == "unjudged"


def test_a_later_verdict_on_the_updated_branch_hides_no_earlier_one(vault):
    lines = [f"line {number}\n" for number in range(20)]
    vault.commit({"README.md": "".join(lines)})
    propose(vault, "US-1", {"README.md": "".join([*lines, "end\n"])})
    vault.commit({"README.md": "".join(["start\n", *lines])})
    on(vault, "us-1", "merge", "-q", "--no-edit", "main")
    vault.git("merge", "-q", "--squash", "us-1")
    vault.commit(message="Land")
    judge(vault, "us-1")

    row = rows(vault)["Land"]

    assert (row["outcome"], row["record"]) == ("as judged", "verdicts/US-1/001.yaml")
