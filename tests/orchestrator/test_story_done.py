import pytest

from support.crews import CACHE, STORY, crew
from support.scripted_ollama import file_reply

NOTHING = "NOTHING TO DO"
CHANGELOG = {"docs": file_reply("CHANGELOG.md", "- Keys are cached.")}
GUIDE = {"docs": file_reply("docs/keys.md", "Keys live in slots.")}
TEST = {"tests": file_reply("tests/test_keys.py", "def test_keys():\n    assert len('a') == 1")}
SLOT = "def slot(name: str) -> int:\n{}    return sum(name.encode()) % 8"
COMMENT = {"backend": file_reply("src/storage/hsm.py", SLOT.format('    """Cached."""\n'))}
DOCS = "code_contract: {module: docs, owner: docs, paths: ['*.md', 'docs/**']}\n"
CACHED = "test -e src/storage/cache.py"


def deliver(project, title, replies, acceptance=(), paths=(), **settings):
    front = f"acceptance: {list(acceptance)}\npaths: {list(paths)}"
    story = f"---\n{front}\n---\n# {title}\n\nSee src/storage/hsm.py.\n"
    team = crew("sequential", build="backend", check="tests", write="docs")
    project.set_up(team, {STORY: story, "contracts/docs.yaml": DOCS}, **settings)
    for agent in ("backend", "tests", "docs"):
        project.script(agent, replies.get(agent, NOTHING))
    return project.deliver()


def ruled(verdict):
    return verdict.status, [finding.rule for finding in verdict.findings]


@pytest.mark.parametrize(
    ("title", "replies", "acceptance"),
    [
        ("Cache the keys", CHANGELOG, []),
        ("Cache the keys", CHANGELOG, ["true"]),
        ("Cache the keys, and update the changelog", CHANGELOG, []),
        ("Cache the keys with tests", TEST | GUIDE, []),
        ("slot() crashes on the example in the docs", GUIDE, []),
        ("Cache the keys", TEST, ["test -e tests/test_keys.py"]),
        ("Cache the keys", COMMENT, []),
        ("Add tests for the slots", CHANGELOG, []),
    ],
)
def test_a_story_that_was_not_done_goes_to_a_human(project, title, replies, acceptance):
    status, rules = ruled(deliver(project, title, replies, acceptance))

    assert (status, rules[0]) == ("ESCALADE", "NOT-DONE")


@pytest.mark.parametrize(
    ("title", "replies", "acceptance"),
    [
        ("Nobody knows where keys live", GUIDE, ["grep -q slots docs/keys.md"]),
        ("Cache the keys", {"backend": CACHE}, [CACHED, "true"]),
    ],
)
def test_a_story_that_was_done_passes(project, title, replies, acceptance):
    assert ruled(deliver(project, title, replies, acceptance)) == ("GO", [])


@pytest.mark.parametrize(("paths", "replies"), [("docs/**", GUIDE), ("tests/**", TEST)])
def test_a_story_that_may_touch_no_source_is_met_by_its_files(project, paths, replies):
    verdict = deliver(project, "Décrire les emplacements", replies, paths=[paths])

    assert ruled(verdict) == ("GO", [])


@pytest.mark.parametrize(("check", "status"), [(CACHED, "GO"), ("true", "RESERVE")])
def test_a_check_shows_a_story_only_if_it_failed_before(project, check, status):
    verdict = deliver(project, "Cache the keys", {"backend": CACHE}, checks={"tests": check})

    assert verdict.status == status


def test_a_refactoring_may_merge_and_its_acceptance_is_said_to_prove_nothing(project):
    verdict = deliver(project, "Move the size to a module", {"backend": CACHE}, ["true"])

    assert ruled(verdict) == ("RESERVE", ["UNPROVEN"])
    assert "already pass on the base, and prove nothing" in verdict.pmo_verdict.reason
    assert project.repo.crewgate("verify").code == 0
    again = project.repo.crewgate("judge", "--base", "main", "--head", "synthesis/US-12")
    assert "on the base, acceptance-1 passed, so it proves nothing" in again.out


def test_the_base_shares_the_set_up_of_the_change(project):
    verdict = deliver(project, "Cache the keys", {"backend": CACHE}, [CACHED], setup="true")

    assert [each.exit_code for each in verdict.dossier.evidence.on_base] == [1]
    assert project.said.count("setup: passed") == 1


def test_a_rejection_goes_to_the_owner_of_the_code(project):
    deliver(project, "Cache the keys", CHANGELOG)
    project.resolve("reject", "Write the cache")
    project.script("backend", CACHE)

    assert project.deliver().status == "GO"
    assert "Write the cache" in project.prompts("backend")[-1]


def test_both_rules_can_be_turned_off(project):
    statuses = {"not-done": "off", "unproven": "off"}
    verdict = deliver(project, "Cache the keys", CHANGELOG, ["true"], statuses=statuses)

    assert ruled(verdict) == ("GO", [])
    assert verdict.dossier.evidence.on_base is None
