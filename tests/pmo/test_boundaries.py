import pytest

CACHE = {"src/storage/cache.py": "SIZE = 8\n"}
OUTSIDE = "pmo: {agents: {copilot: {authors: [Copilot]}}}"


def seen(verdict):
    return [(each.rule, each.status, each.path, each.agent) for each in verdict.findings]


def test_an_agent_is_held_to_its_perimeter_and_a_person_is_not(vault):
    vault.change({**CACHE, "reports/US-1/backend/notes.md": "Done.\n"}, "backend")
    vault.change({"README.md": "Hello\n"})
    assert vault.verdict().status == "GO"

    vault.change({"src/api/routes.py": None}, "backend")
    assert seen(vault.verdict()) == [("PERIMETER", "NON_CONFORME", "src/api/routes.py", "backend")]


def test_a_claim_on_the_whole_change_overrides_trailers(vault):
    vault.change(CACHE, "backend")

    assert [each.agent for each in vault.verdict(agent="cloud").findings] == ["cloud"]


def test_an_outside_agent_is_known_by_its_author_whatever_it_claims(vault):
    vault.commit({"contracts/pmo.yaml": OUTSIDE})
    vault.git("config", "user.email", "1+Copilot@users.noreply.example.com")
    vault.change({**CACHE, ".github/workflows/docs.yml": "name: Docs\n"}, "backend")

    path = ".github/workflows/docs.yml"
    assert seen(vault.verdict()) == [("POLICY", "ESCALADE", path, "copilot")]


@pytest.mark.parametrize(
    ("target", "status"),
    [
        ("hsm.py", "GO"),
        ("../api", "NON_CONFORME"),
        ("/etc", "NON_CONFORME"),
        ("../..", "NON_CONFORME"),
    ],
)
def test_a_link_may_not_lead_out_of_the_perimeter(vault, target, status):
    (vault.folder / "src/storage/link").symlink_to(target)
    vault.change({}, "backend")

    assert vault.verdict().status == status


def test_a_name_that_is_not_utf_8_is_reported_as_text(vault):
    vault.change({"caf\udce9\x1b.txt": "x"}, "backend")

    assert vault.judge().findings[0]["path"] == r"caf\udce9\x1b.txt"


def test_two_agents_on_one_file(vault):
    vault.change(CACHE, "backend")
    vault.change({"src/storage/cache.py": "SIZE = 9\n"}, "cloud")

    assert ("SHARED-FILE", "NON_CONFORME", "src/storage/cache.py", "cloud") in seen(vault.verdict())


def test_a_squashed_commit_leaves_each_agent_its_own_files(vault):
    vault.change({**CACHE, "src/api/limits.py": "LIMIT = 3\n"}, "backend\nAgent: cloud")

    assert vault.verdict().status == "GO"


@pytest.mark.parametrize(("merger", "status"), [(None, "RESERVE"), ("backend", "NON_CONFORME")])
def test_only_a_person_may_settle_a_conflict(vault, merger, status):
    vault.change(CACHE, "backend")
    vault.git("switch", "-q", "main")
    vault.commit({"src/storage/cache.py": "SIZE = 16\n"})
    vault.git("switch", "-q", "work")
    vault.git("merge", "main", check=False)
    vault.commit({"src/storage/cache.py": "SIZE = 12\n"}, merger)

    assert seen(vault.verdict()) == [("SYNTHESIS", status, "src/storage/cache.py", merger)]


def test_code_slipped_into_a_merge(vault):
    vault.change(CACHE, "backend")
    vault.git("switch", "-q", "main")
    vault.commit({"README.md": "Moved on\n"})
    vault.git("switch", "-q", "work")
    vault.git("merge", "--no-commit", "main")
    vault.commit({"src/api/debug.py": "DEBUG = True\n"})

    assert seen(vault.verdict()) == [("SYNTHESIS", "NON_CONFORME", "src/api/debug.py", None)]


@pytest.mark.parametrize(
    ("path", "text", "rule", "status"),
    [
        ("contracts/api.yaml", None, "POLICY", "ESCALADE"),
        ("contracts/api.yaml", "code_contract: {modul: a}", "POLICY", "NON_CONFORME"),
        (
            "contracts/all.yaml",
            "code_contract: {module: a, owner: x, paths: src}",
            "POLICY",
            "NON_CONFORME",
        ),
        ("crews/team.yaml", "goal: x", "POLICY", "ESCALADE"),
        ("docs/CODEOWNERS", "* @team", "POLICY", "ESCALADE"),
        (".github/workflows/crewgate.yml", "name: x", "POLICY", "ESCALADE"),
        (".github/workflows/docs.yml", "name: x", "POLICY", "RESERVE"),
        ("verdicts/US-1/001.yaml", "pmo_verdict: {status: GO}", "LEDGER", "NON_CONFORME"),
    ],
)
def test_a_person_changes_the_gates_own_files(vault, path, text, rule, status):
    vault.change({path: text})

    verdict = vault.verdict()

    assert (verdict.status, {each.rule for each in verdict.findings}) == (status, {rule})


def test_switching_perimeter_off_does_not_hand_the_rules_to_agents(vault):
    vault.commit({"contracts/pmo.yaml": "pmo: {statuses: {PERIMETER: off}}"})
    vault.change({"README.md": "Hello\n", "contracts/api.yaml": None}, "backend")

    assert seen(vault.verdict()) == [("POLICY", "ESCALADE", "contracts/api.yaml", "backend")]


def test_an_invalid_policy_gives_no_verdict_except_on_its_repair(vault):
    good = (vault.folder / "contracts/api.yaml").read_text()
    vault.commit({"contracts/api.yaml": good.replace("forbidden", "forbiden")})

    vault.change({"contracts/api.yaml": good})
    assert vault.verdict().status == "ESCALADE"
    vault.change(CACHE)
    vault.judge().assert_refused("contracts/api.yaml:5", "forbiden")


def test_the_ledgers_own_copy_is_no_part_of_the_change(vault):
    vault.change(CACHE, "backend")
    before = vault.judge("--record").document["subject"]
    vault.git("checkout", "pmo/verdicts", "--", "verdicts")
    vault.commit()

    after = vault.verdict()

    assert after.status == "GO"
    assert (after.subject.tree, after.subject.change) == (before["tree"], before["change"])


@pytest.mark.parametrize(("tag", "target"), [("main", "work"), ("work", "main")])
def test_a_tag_cannot_stand_in_for_a_branch(vault, tag, target):
    vault.change({"README.md": "Hello\n"}, "backend")
    vault.git("tag", tag, target)

    assert vault.verdict().status == "NON_CONFORME"
