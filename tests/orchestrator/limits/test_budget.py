"""What a run cost, and what a budget does to it."""

import os
import re
from unittest import mock

import pytest

from crewgate import CrewFactory, run_crew
from crewgate.base.errors import CrewgateError
from crewgate.orchestrator.limits.budget import Budget, Limit, parse_limit
from crewgate.orchestrator.limits.metering import Meter, MeteredModel
from crewgate.records.cost import total
from crewgate.reports.markdown import to_markdown
from support.crews import CACHE, LIMITS, STORY, amended, crew
from support.scripted_ollama import Dies, Hangs, file_reply

AGENT = {"role": "Engineer", "goal": "Deliver"}
THREE = crew("sequential", build="backend", expose="cloud", explain=["analyst", "expose"])
SOUND = {"is_correct": True}
# Over 2,000 tokens that never repeat, so that only a budget stops them.
LONG = " ".join(f"word{number}" for number in range(5000))


def calls(verdict):
    return {each.agent: each.calls for each in verdict.dossier.costs}


def endings(verdict):
    return {each.task: (each.outcome, each.note) for each in verdict.dossier.deliveries}


@pytest.mark.parametrize(
    ("limit", "spellings"),
    [
        (Limit(tokens=20000), [20000, "20000", "20k", "20K", "20,000", "20_000", "20000 tokens"]),
        (Limit(tokens=1100), ["1.1k"]),
        (Limit(seconds=600), ["10m", "10min", " 10 minutes", "600s"]),
        (Limit(seconds=5400), ["1.5h"]),
    ],
)
def test_a_budget_is_tokens_or_time(limit, spellings):
    assert set(map(parse_limit, spellings)) == {limit}


@pytest.mark.parametrize("text", ["", "0", "0s", "-5", "1.5", "1,5m", "2M", "ten", "5 days", "nan"])
def test_what_is_no_budget_is_refused(text):
    with pytest.raises(CrewgateError, match="is no budget"):
        parse_limit(text)


def test_the_metered_model_has_its_models_attributes(tmp_path):
    meter = Meter(tmp_path / "costs.json", Budget(None))

    assert MeteredModel(mock.Mock(speed=7), "backend", meter).speed == 7


def test_every_call_counts_for_its_agent_across_a_resumption(project):
    project.set_up(amended(crew(build="backend"), planning=True, agents={"security": AGENT}))
    project.script_form("orchestrator", "Steps", {"steps": ["Write it"]})
    project.script_form("security", "Objections", SOUND)
    project.script("backend", Dies("src/"), CACHE)
    with pytest.raises(CrewgateError):
        project.deliver()

    verdict = project.deliver()

    assert calls(verdict) == {"backend": 2, "orchestrator": 1, "security": 1}
    spent = total(verdict.dossier.costs)
    assert spent.prompt_tokens == pytest.approx(
        sum(len(each.prompt) // 4 for each in project.ollama.requests), abs=2
    )
    assert min(spent.reply_tokens, spent.seconds) > 0
    assert f"| total | 4 | {spent.prompt_tokens:,} |" in to_markdown(verdict)
    assert re.search(r"tokens out +time\n +backend +2 ", project.run(form="text").out)
    assert project.repo.crewgate("verify").code == 0
    assert calls(project.deliver(fresh=True))["backend"] == 1


def test_tokens_run_out_in_a_reply_and_a_new_budget_carries_on(project):
    project.set_up(THREE)
    project.script("backend", CACHE)
    project.script("cloud", LONG, LIMITS)
    project.script("analyst", "All is well.")

    verdict = project.deliver(budget="2500")

    stopped = ("failed", "the budget of 2,500 tokens ran out")
    assert (verdict.status, project.delivered("src/storage/cache.py")) == ("ESCALADE", "SIZE = 8")
    assert endings(verdict)["expose"] == endings(verdict)["explain"] == stopped
    assert calls(verdict) == {"backend": 1, "cloud": 1}
    spent = total(verdict.dossier.costs)
    assert spent.prompt_tokens + spent.reply_tokens == 2500

    again = project.deliver(budget="50k")

    assert (again.status, again.dossier.round, calls(again)["backend"]) == ("GO", 1, 1)
    assert "SIZE = 8" in project.prompts("analyst", "Objections")[0]
    assert project.repo.crewgate("verify").code == 0


def test_time_runs_out_while_the_server_is_silent(project):
    project.set_up(crew(build="backend"))
    project.script("backend", Hangs(), CACHE)

    result = project.run("--budget", "6s", form="text")

    assert (result.code, "Stopped: the budget of 6 s ran out." in result.out) == (3, True)
    assert len(project.prompts("backend")) == 1
    assert project.deliver().status == "GO"


def test_a_program_is_stopped_and_its_half_done_work_is_left_out(project):
    command = ["sh", "-c", "echo 'SIZE =' > src/storage/cache.py; sleep 60"]
    project.set_up(amended(crew(build="backend"), agents={"backend": {"command": command}}))

    verdict = project.deliver(budget="3s")

    [delivery], [cost] = verdict.dossier.deliveries, verdict.dossier.costs
    assert (delivery.outcome, delivery.files) == ("failed", [])
    assert "the budget of 3 s ran out" in delivery.note
    assert cost.calls == 0 < cost.seconds


@pytest.mark.usefixtures("story_needs_no_test")
def test_no_rework_opens_once_it_is_spent(project):
    project.set_up(
        crew(build="backend"),
        checks={"slow": "! grep 'SIZE = 1' src/storage/cache.py || ! sleep 6"},
    )
    project.script("backend", CACHE.replace("8", "1"), CACHE)

    assert project.deliver(budget="6s").status == "NON_CONFORME"
    assert (len(project.prompts("backend")), len(project.verdicts())) == (1, 1)
    assert project.deliver().status == "GO"


def test_rework_that_was_stopped_keeps_its_feedback_and_uses_no_round(project):
    project.set_up(crew(build="backend"), max_rework=1)
    project.script("backend", file_reply("src/storage/cache.py", "open('keys')"), LONG, CACHE)

    verdict = project.deliver(budget="2500")

    assert (verdict.status, verdict.dossier.missing) == ("NON_CONFORME", ["build"])
    assert project.deliver().status == "GO"
    assert "FORB-01" in project.prompts("backend")[2]


def test_a_review_that_was_stopped_is_no_go(project):
    project.set_up(amended(crew(build="backend"), agents={"security": AGENT}))
    project.script("backend", CACHE)
    project.script_form("security", "Objections", LONG, SOUND)

    verdict = project.deliver(budget="2000")

    assert (verdict.status, verdict.dossier.missing) == ("ESCALADE", ["(review)"])
    assert "budget" in verdict.findings[0].message
    assert calls(again := project.deliver()) == {"backend": 1, "security": 2}
    assert again.status == "GO"


def test_work_that_awaited_its_manager_is_not_written_again(project):
    team = crew("hierarchical", build="backend")
    project.set_up(amended(team, managerAgent="lead", agents={"lead": AGENT}, confrontation=False))
    project.script("backend", CACHE)
    project.script_form("lead", "Approval", LONG, {"approved": True, "reason": "It does"})

    assert project.deliver(budget="2000").dossier.missing == ["build"]
    verdict = project.deliver()

    assert (verdict.status, calls(verdict)) == ("GO", {"backend": 1, "lead": 2})
    assert project.delivered("src/storage/cache.py") == "SIZE = 8"


@pytest.mark.parametrize(("choice", "tries"), [("approve", 1), ("reject", 2)])
def test_a_humans_decision_on_a_stopped_run_holds(project, choice, tries):
    project.set_up(crew("sequential", build="backend", expose="cloud"))
    project.script("backend", CACHE)
    project.script("cloud", LONG, LIMITS)
    project.deliver(budget="2500")

    project.resolve(choice, "Three at most")

    assert project.deliver().status == project.deliver().status == "GO"
    assert len(project.prompts("cloud")) == tries
    assert ("Three at most" in project.prompts("cloud")[-1]) == (choice == "reject")


def test_from_python_a_call_that_cannot_fit_is_not_made(project):
    project.set_up(crew("graph", build="backend"))
    team = CrewFactory().create_from_file(project.repo.folder / "crews/team.yaml")

    with mock.patch.dict(os.environ, project.environment):
        result = run_crew(team, STORY, repository=project.repo.folder, budget=10)

    assert (result.verdict.status, project.ollama.requests) == ("ESCALADE", [])
    assert result.stopped == "the budget of 10 tokens ran out"
