import pytest

from crewgate.base.errors import CrewgateError
from support.crews import CACHE, crew
from support.scripted_ollama import file_reply

BUG = {
    "src/storage/cache.py": "SIZE = 4\n",
    "tests/run.sh": "for t in tests/test_*.sh; do [ ! -e $t ] || sh $t || exit 1; done\n",
}
CHECKS = {"lint": "! grep -rq ugly tests", "tests": "sh tests/run.sh"}


def a_test(size, remark=""):
    line = f"grep -q 'SIZE = {size}' src/storage/cache.py || {{ echo wrong size; exit 1; }}"
    return file_reply("tests/test_size.sh", line + remark)


def test_bugfix_shows_that_the_test_fails_before_anyone_fixes_the_bug(project):
    project.set_up(crew(unused="backend"), BUG, checks=CHECKS)
    project.script("tests", a_test(4), a_test(8))
    project.script("backend", CACHE)

    verdict = project.deliver("bugfix")

    assert verdict.status == "GO"
    assert "The test passes without any fix" in project.prompts("tests")[1]
    failing = verdict.dossier.deliveries[0].failing
    assert (failing.name, failing.exit_code) == ("tests", 1)
    assert "now fails:\nwrong size" in project.prompts("backend")[0]
    assert project.prompts("reviewer", "Objections")


def test_no_fix_starts_without_a_test_that_fails(project):
    project.set_up(crew(unused="backend"), BUG, checks=CHECKS)
    project.script("tests", a_test(4), "NOTHING TO DO: no bug", a_test(4, "  # ugly"))

    verdict = project.deliver("bugfix")

    assert (verdict.status, verdict.dossier.missing) == ("ESCALADE", ["reproduce", "fix"])
    assert not project.prompts("backend")


def test_rework_cannot_bend_the_test_to_the_bug(project):
    project.set_up(
        crew(unused="backend"),
        BUG,
        checks={"tests": "sh tests/run.sh # test_size.sh"},
        max_rework=1,
    )
    project.script("tests", a_test(8), *[a_test(4)] * 3)

    assert project.deliver("bugfix").status == "ESCALADE"
    assert len(project.prompts("tests")) == 4
    assert "SIZE = 8" in project.delivered("tests/test_size.sh")


def test_bugfix_needs_a_command_that_runs_tests(project):
    project.set_up(crew(unused="backend"))

    with pytest.raises(CrewgateError, match="no command runs tests: add `checks`"):
        project.deliver("bugfix")
    assert not project.ollama.requests


def test_review_only_reports_even_through_an_agent_that_owns_code(project):
    project.set_up(crew(unused="backend"))
    for agent in ("correctness", "security", "lead"):
        project.script(agent, f"Findings of {agent}.")
    project.script("tests", a_test(8), "The size has no test.")

    verdict = project.deliver("review")

    changed = project.git("diff", "--name-only", "main", "synthesis/US-12").split("\n")
    assert (verdict.status, len(changed)) == ("GO", 4)
    assert all(path.startswith("reports/US-12/") for path in changed)
    assert "The size has no test." in project.prompts("lead")[0]
    assert not [line for line in project.said if "warning" in line]
