import pytest

from crewgate import CrewFactory
from crewgate.crews.sections import CircuitBreaker
from crewgate.llm.model import Halted
from crewgate.orchestrator.limits.breaker import Breaker, task_limits
from crewgate.orchestrator.limits.metering import Throttle
from support.crews import CACHE, LIMITS, amended, crew
from support.scripted_ollama import Hangs

READ = "READ: README.md"


def guarded(project, *replies, **limits):
    tasks = crew("sequential", build="backend", prove=["tests", "build"])
    project.set_up(amended(tasks, tasks={"build": {"circuitBreaker": limits}}))
    project.script("backend", *replies)
    verdict = project.deliver()
    return verdict, verdict.dossier.deliveries[0]


def test_the_dossier_shows_the_states_that_a_task_went_through(project):
    verdict, delivery = guarded(project, READ, "Hmm.", CACHE, preset="strict")

    assert verdict.status == "GO"
    assert delivery.states == [
        *("assigned", "executing", "validating", "tool-calling"),
        *("executing", "validating", "executing", "validating", "completed"),
    ]


@pytest.mark.parametrize(
    ("limit", "most", "reply", "requests"),
    [
        ("maxTransitions", 4, "Hmm.", 2),
        ("maxStateVisits", 3, "Hmm.", 3),
        ("maxValidationRetries", 1, "Hmm.", 2),
        ("maxToolCallsPerRound", 2, READ, 3),
    ],
)
def test_a_limit_fails_the_task(project, limit, most, reply, requests):
    verdict, delivery = guarded(project, *[reply] * 9, maxRetries=5, **{limit: most})

    assert (verdict.status, delivery.outcome) == ("ESCALADE", "failed")
    assert f"tripped on {limit} ({most})" in delivery.note
    assert len(project.ollama.requests) == requests


def test_a_model_that_never_answers_is_left_behind(project):
    _, delivery = guarded(project, Hangs(), stateTimeoutSeconds=0.2)

    assert "tripped on stateTimeoutSeconds" in delivery.note


def test_degraded_mode_delivers_the_good_part_and_says_so(project):
    verdict, delivery = guarded(
        project, CACHE + LIMITS, maxValidationRetries=0, useDegradedMode=True
    )

    assert (delivery.outcome, delivery.files) == ("degraded", ["src/storage/cache.py"])
    assert project.delivered("src/storage/cache.py") == "SIZE = 8"
    assert verdict.status == "ESCALADE"
    assert "the task build was cut short" in verdict.findings[0].message
    assert "That task was not finished" in project.prompts("tests")[0]


def test_max_retries_starts_a_failed_task_again(project):
    verdict, delivery = guarded(project, *["Hmm."] * 6, CACHE, maxRetries=1)

    assert (verdict.status, delivery.states.count("retrying")) == ("GO", 1)


def test_a_tasks_limits_override_the_crews_which_override_the_preset():
    task = {"description": "d", "expectedOutput": "e", "agent": "a"}
    team = CrewFactory().create_from_config(
        {
            "goal": "g",
            "circuitBreaker": {"preset": "strict", "maxTransitions": 7, "maxStateVisits": 8},
            "agents": {"a": {"role": "r", "goal": "g"}},
            "tasks": {"t": {**task, "circuitBreaker": {"maxTransitions": 9}}},
        }
    )

    limits = task_limits(team, "t")

    assert (limits.max_transitions, limits.max_state_visits) == (9, 8)
    assert (limits.max_total_duration_seconds, limits.use_degraded_mode) == (600, True)


def test_only_a_limit_that_was_given_counts_time():
    now = [0.0]
    free = Breaker("free", CircuitBreaker(), lambda: now[0])
    timed = Breaker("timed", CircuitBreaker(max_total_duration_seconds=60), lambda: now[0])
    now[0] = 90
    timed.discount(40)
    timed.check()
    now[0] = 1e6
    free.check()

    with pytest.raises(Halted, match="timed tripped on maxTotalDurationSeconds"):
        timed.check()


def test_max_rpm_holds_a_request_until_the_minute_has_room():
    now = [0.0]

    def sleep(seconds):
        now[0] += seconds

    throttle, sent = Throttle(2, print, lambda: now[0], sleep), []
    for _ in range(4):
        throttle.wait()
        sent.append(now[0])
        sleep(10)

    assert sent == [0, 10, 60, 70]
