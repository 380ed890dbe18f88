from unittest.mock import patch

import pytest

from crewgate.orchestrator.team.assignments import summary_of
from crewgate.sandbox import SandboxCopy
from support.crews import CACHE, LIMITS, amended, crew
from support.scripted_ollama import Endless, file_reply

PATH = "src/storage/cache.py"
SIZED = {"sized": f"grep -q 'SIZE = [08]' {PATH}"}
STUB = {PATH: "SIZE = 0\n"}


def sized(size, more=""):
    return file_reply(PATH, f"SIZE = {size}{more}")


def sampling(samples, **tasks):
    build = {"samples": samples, "description": f"Change {PATH}"}
    return amended(crew("sequential", build="backend", **tasks), tasks={"build": build})


@pytest.mark.usefixtures("story_needs_no_test")
def test_fresh_samples_are_drawn_until_the_checks_pass(project):
    project.set_up(sampling(5), STUB, checks=SIZED)
    project.script("backend", sized(1), sized(2), CACHE)

    verdict = project.deliver()

    assert project.history() == [("CONFORMITY_CHECK", "GO")]
    assert len(set(project.prompts("backend"))) == 1  # so the server's cache serves them all
    heat = [each.body["options"]["temperature"] for each in project.ollama.requests_of("backend")]
    assert heat == [0.2, 0.7, 0.7]
    assert project.git("rev-list", "--count", "main..agent/US-12/backend") == "1"
    notes = [each.text for each in verdict.dossier.deliveries[0].exchanges]
    assert notes == [f"sample {n} of 5: the check sized fails" for n in (1, 2)]


def test_when_no_sample_passes_the_best_is_judged_and_fails(project):
    checks = {**SIZED, "named": f"grep -qE 'NAME|= 0' {PATH}"}
    project.set_up(sampling(3), STUB, checks=checks, max_rework=0)
    project.script("backend", sized(1), sized(2, "\nNAME = 'a'"), sized(3))

    assert project.deliver().status == "ESCALADE"
    assert project.delivered(PATH) == "SIZE = 2\nNAME = 'a'"


def test_a_check_that_waits_for_a_later_task_costs_no_sample(project):
    checks = {"limits": "test -e src/api/limits.py", "tidy": f"! grep -q 'SIZE = 1' {PATH}"}
    project.set_up(sampling(5, expose="cloud"), STUB, checks=checks)
    project.script("backend", sized(1), CACHE)
    project.script("cloud", LIMITS)

    assert project.deliver().status == "GO"
    assert len(project.prompts("backend")) == 2


@pytest.mark.usefixtures("story_needs_no_test")
def test_no_check_runs_on_a_sample_with_a_new_dependency(project):
    project.set_up(sampling(2), STUB, checks=SIZED)
    project.script("backend", sized(8, "\nimport leftpad"), CACHE)

    verdict = project.deliver()

    assert verdict.status == "GO"
    assert "needs a human" in verdict.dossier.deliveries[0].exchanges[0].text


def test_a_question_ends_the_sampling(project):
    project.set_up(sampling(5), STUB, checks=SIZED, max_rework=0)
    project.script("backend", sized(1), "QUESTION: How many keys?")

    verdict = project.deliver()

    assert verdict.dossier.conflicts[0].positions[0].text == "How many keys?"
    assert len(project.prompts("backend")) == 2


@pytest.mark.usefixtures("story_needs_no_test")
def test_the_flag_overrides_the_crew(project):
    project.set_up(sampling(1), STUB, checks=SIZED, max_rework=0)
    project.script("backend", sized(1), CACHE)

    assert project.run("--samples", "2").status == "GO"


def test_a_sample_ends_at_the_talk_after_its_file(project):
    project.set_up(sampling(2), STUB, checks=SIZED)
    second = file_reply("src/storage/a.txt", "a")
    said = f"{CACHE}\nASSUMPTION: eight keys are enough for now\n{second}"
    project.script("backend", Endless(f"{said}\n", "This code sets the size. "))

    [delivery] = project.deliver().dossier.deliveries

    assert delivery.files == ["src/storage/a.txt", PATH]
    assert delivery.assumptions == ["eight keys are enough for now"]
    assert delivery.reply_tokens < 50
    assert delivery.prompt_tokens > 100


PYTEST = """\
=================================== FAILURES ===================================
{noise}
>       assert size() == 8
E       assert 4 == 8
.venv/lib/python3.11/site-packages/pluggy/_hooks.py:512: in __call__
tests/test_size.py:9: AssertionError
========================= 1 failed, 80 passed in 0.31s =========================
"""


def test_feedback_keeps_what_failed_and_where():
    assert summary_of(PYTEST.format(noise="    context = build()\n" * 100)).splitlines() == [
        ">       assert size() == 8",
        "E       assert 4 == 8",
        "tests/test_size.py:9: AssertionError",
        "1 failed, 80 passed in 0.31s",
    ]


@pytest.mark.parametrize("lines", [3, 3000])
def test_feedback_in_an_unknown_form_keeps_both_ends(lines):
    kept = summary_of("\n".join(f"step {n}" for n in range(lines)))

    assert kept.startswith("step 0\n")
    assert kept.endswith(f"step {lines - 1}")
    assert len(kept) < 1600


@pytest.mark.usefixtures("story_needs_no_test")
def test_a_run_with_samples_and_rework_does_its_set_up_once(project):
    project.set_up(sampling(2), STUB, checks=SIZED, setup="touch installed")
    project.script("backend", sized(1), sized(2), sized(3), CACHE)
    done = []
    run = SandboxCopy.run

    def counted(workspace, command, *rest, **options):
        done.append(command.split()[0])
        return run(workspace, command, *rest, **options)

    with patch.object(SandboxCopy, "run", counted):
        project.deliver()

    assert [status for _, status in project.history()] == ["NON_CONFORME", "GO"]
    assert done.count("grep") >= 6
    assert done.count("touch") == 1
