import hashlib

import pytest

from support.crews import CACHE, LIMITS, PYTHON, STORY, crew
from support.scripted_ollama import file_reply

OPENS = file_reply("src/storage/cache.py", "SIZE = len(open('keys').read())")
SMALL = file_reply("src/storage/cache.py", "SIZE = 4")
SIZED = {"sized": "! grep -s 'SIZE = 4' src/storage/cache.py || { echo too small; exit 1; }"}
CHECK, EXCEPTION = "CONFORMITY_CHECK", "EXCEPTION"


def test_a_finding_goes_back_to_its_owner_alone(project):
    project.set_up(crew(build="backend", expose="cloud"))
    project.script("backend", OPENS, CACHE)
    project.script("cloud", LIMITS)

    assert project.run().status == "GO"
    assert project.history() == [(CHECK, "NON_CONFORME"), (CHECK, "GO")]
    assert "FORB-01 at src/storage/cache.py:1" in project.prompts("backend")[1]
    assert len(project.prompts("cloud")) == 1


@pytest.mark.usefixtures("story_needs_no_test")
def test_a_failed_checks_output_goes_to_the_agent_whose_file_it_names(project):
    project.set_up(crew(build="backend", expose="cloud"), checks=SIZED)
    project.script("backend", SMALL, CACHE)
    project.script("cloud", LIMITS)

    assert project.run().status == "GO"
    assert "too small" in project.prompts("backend")[1]
    assert len(project.prompts("cloud")) == 1


@pytest.mark.usefixtures("story_needs_no_test")
def test_a_failure_that_names_only_a_function_goes_to_its_writer(project):
    check = "test -e src/storage/ok.txt || { echo 'FAIL: test_evict (Acceptance)'; exit 1; }"
    check = f"! ls src/storage | grep -q cache || {check}"
    project.set_up(crew(build="backend", expose="cloud"), checks={"unit": check})
    evict = file_reply("src/storage/cache.py", "def evict():\n    return 1")
    project.script("backend", evict, file_reply("src/storage/ok.txt", "ok"))
    project.script("cloud", LIMITS)

    assert project.run().status == "GO"
    assert len(project.prompts("cloud")) == 1


@pytest.mark.usefixtures("story_needs_no_test")
def test_a_new_test_that_fails_reaches_the_code_under_it_too(project):
    check = "! grep -rq 'SIZE = 4' src || { echo 'FAILED tests/test_size.py'; exit 1; }"
    tasks = crew(build="backend", expose="cloud", prove=["tests", "build"])
    project.set_up(tasks, checks={"unit": check})
    project.script("backend", SMALL, CACHE)
    project.script("cloud", LIMITS)
    project.script("tests", file_reply("tests/test_size.py", "def test_size():\n    assert 8 > 4"))

    assert project.run().status == "GO"
    assert len(project.prompts("cloud")) == 1


def test_the_storys_acceptance_commands_must_pass(project):
    story = "---\nacceptance: grep -q 'SIZE = 8' src/storage/cache.py\n---\nCache the keys.\n"
    project.set_up(crew(build="backend"), {STORY: story})
    project.script("backend", SMALL, CACHE)

    result = project.run()

    assert project.history() == [(CHECK, "NON_CONFORME"), (CHECK, "GO")]
    assert result.document["dossier"]["evidence"]["checks"][0]["name"] == "acceptance-1"


def test_a_report_is_made_again_when_its_subject_is_reworked(project):
    project.set_up(crew(build="backend", review=["security", "build"]))
    project.script("backend", OPENS, CACHE)
    project.script("security", "It opens a file.", "Nothing is opened.")

    assert project.run().status == "GO"
    assert "Nothing is opened." in project.delivered("reports/US-12/security/review.md")


def test_what_rework_cannot_mend_goes_to_the_exception_gate_and_waits(project):
    project.set_up(crew(build="backend"), max_rework=1)
    project.script("backend", OPENS)

    result = project.run()
    requests = len(project.ollama.requests)

    assert (result.code, result.rules) == (3, ["FORB-01"])
    assert project.history() == [(CHECK, "NON_CONFORME")] * 2 + [(EXCEPTION, "ESCALADE")]
    assert project.run().document == result.document
    assert len(project.ollama.requests) == requests


@pytest.mark.usefixtures("story_needs_no_test")
def test_a_missing_program_is_no_agents_to_mend(project):
    project.set_up(crew(build="backend"), checks={"unit": "no-such-program"})
    project.script("backend", CACHE)

    result = project.run()

    assert (result.code, result.rules) == (3, ["CHECK"])
    assert project.run().status == "ESCALADE"
    assert len(project.verdicts()) == 2
    assert len(project.prompts("backend")) == 1


def test_rework_after_a_secret_leaves_no_commit_that_holds_it(project):
    key = hashlib.sha256(b"vault").hexdigest()
    project.set_up(crew(build="backend", expose=["cloud", "build"]))
    leak = file_reply("src/storage/cache.py", f'MASTER_KEY = bytes.fromhex("{key}")')
    project.script("backend", leak, file_reply("src/storage/cache.py", "MASTER_KEY = None"))
    project.script("cloud", LIMITS)

    result = project.run()

    assert project.verdicts()[0]["findings"][0]["rule"] == "SECRET"
    assert result.status == "GO"
    assert key not in project.git("log", "--all", "-p") + result.out + result.err
    assert project.delivered("src/api/limits.py") == "LIMIT = 3"
    assert project.delivered("src/storage/cache.py") == "MASTER_KEY = None"


def test_an_approval_lets_the_run_end(project):
    project.set_up(crew(build="backend"), max_rework=0)
    project.script("backend", OPENS)
    project.run()
    project.repo.commit({"README.md": "HEAD moves meanwhile\n"})

    project.resolve("approve")
    result = project.run()

    assert (result.status, len(result.document["waived"])) == ("GO", 1)
    assert len(project.prompts("backend")) == 1


def test_a_rejection_goes_to_the_agent_even_when_rework_had_run_out(project):
    project.set_up(crew(build="backend"), max_rework=0)
    project.script("backend", OPENS, CACHE)
    project.run()

    project.resolve("reject", "Use a constant")

    assert project.run().status == "GO"
    assert "Use a constant" in project.prompts("backend")[1]


def test_a_rejection_that_the_agent_ignores_ends_the_run_not_conforming(project):
    project.set_up(crew(build="backend"), max_rework=1)
    project.script("backend", OPENS)
    project.run()
    project.resolve("reject", "Use a constant")

    assert project.run().status == "NON_CONFORME"
    requests = len(project.ollama.requests)
    assert project.run().status == "NON_CONFORME"
    assert len(project.ollama.requests) == requests


def test_a_question_waits_for_a_human_and_the_answer_reaches_the_agent(project):
    project.set_up(crew(build="backend"))
    project.script("backend", SMALL + "QUESTION: How many keys?\n", CACHE)

    asked = project.run()
    project.resolve("reject", "Eight of them")

    assert (asked.status, asked.document["gate"]) == ("ESCALADE", "AMBIGUITY")
    assert "How many keys?" in asked.findings[0]["message"]
    assert project.run().status == "GO"
    assert "Eight of them" in project.prompts("backend")[1]


@pytest.mark.usefixtures("story_needs_no_test")
def test_checks_wait_for_a_new_dependency_to_be_approved(project):
    project.set_up(crew(build="backend"), checks={"unit": "true"})
    project.script("backend", file_reply("src/storage/cache.py", "import fastkeyvault"))

    waiting = project.run()
    project.resolve("approve")
    result = project.run()

    assert (waiting.rules, "evidence" in waiting.document["dossier"]) == (["DEPENDENCY"], False)
    assert result.status == "GO"
    assert result.document["dossier"]["evidence"]["checks"][0]["exit_code"] == 0


def reviewed(project, report):
    contract = """
        code_contract:
          module: sizes
          paths: ["src/storage/**"]
          invariants: [{text: Caches are small, check: {review: security}}]
    """
    project.set_up(crew(build="backend", watch="security"), {"contracts/sizes.yaml": contract})
    project.script("backend", CACHE)
    project.script("security", "NOTHING TO DO: not yet", report)
    return project.run()


def test_a_reviewers_concern_about_a_changed_line_calls_a_human(project):
    result = reviewed(project, "src/storage/cache.py:1: eight is too many")

    assert result.status == "ESCALADE"
    assert "eight is too many" in result.findings[0]["message"]


def test_a_concern_about_no_changed_line_only_leaves_a_reserve(project):
    result = reviewed(project, "src/storage/cache.py:40: wrong\nsrc/storage/hsm.py:1: wrong")

    assert (result.status, result.rules) == ("RESERVE", ["INV-01"])


@pytest.mark.parametrize(("second", "status"), [("assert SIZE == 8", "GO"), ("pass", "RESERVE")])
def test_what_the_tests_do_not_pin_goes_back_to_their_owner(project, second, status):
    def suite(body):
        case = f"class Size(unittest.TestCase):\n    def test_size(self):\n        {body}"
        imports = "import unittest\nfrom storage.cache import SIZE\n"
        return file_reply("tests/test_size.py", imports + case)

    checks = {"unit": f"PYTHONPATH=src {PYTHON} -m unittest discover tests"}
    tasks = crew(build="backend", prove=["tests", "build"])
    project.set_up(tasks, checks=checks, proof="unit", max_rework=1)
    project.script("backend", CACHE)
    project.script("tests", suite("str(SIZE)"), suite(second))

    verdict = project.deliver()

    assert project.history() == [(CHECK, "RESERVE"), (CHECK, status)]
    assert "no test fails when `8` becomes `9`" in project.prompts("tests")[1]
    assert {finding.agent for finding in verdict.findings} <= {"tests"}
    assert len(project.prompts("backend")) == 1


def test_an_agent_that_asks_is_not_sent_back_before_a_human_has_answered(project):
    project.set_up(crew(build="backend"))
    project.script("backend", OPENS, "QUESTION: where else are the keys?")

    verdict = project.deliver()

    assert (verdict.status, len(project.prompts("backend"))) == ("ESCALADE", 2)
    assert "backend asks: where else are the keys?" in [it.message for it in verdict.escalated]
