"""Each key of a crew does what it says."""

import json

import pytest

from crewgate import AgentBuilder, CrewBuilder, CrewTaskBuilder, run_crew
from crewgate.orchestrator.limits.metering import Throttle
from support.crews import CACHE, LIMITS, STORY, amended, crew
from support.scripted_ollama import ScriptedOllama

SCHEMA = {"type": "object", "properties": {"size": {"enum": [8, 16]}}, "required": ["size"]}


def test_llm_settings_merge_field_by_field_and_each_agent_has_its_host(project):
    with ScriptedOllama() as other:
        other.details["large"] = {"capabilities": ["completion", "thinking"]}
        llm = {"model": "large", "host": other.host, "thinking": {"effort": "low"}}
        changes = {
            "llm": {
                "model": "small",
                "temperature": 0.1,
                "topP": 0.9,
                "thinking": {"enabled": True},
            },
            "agents": {"cloud": {"llm": llm}},
            "tasks": {"expose": {"llm_override": {"temperature": 0.5, "max_tokens": 99}}},
        }
        project.set_up(amended(crew(build="backend", expose="cloud"), **changes))
        project.deliver()

    [here], [there] = ([each.body for each in s.requests] for s in (project.ollama, other))
    assert (here["model"], here["options"]["temperature"], "think" in here) == ("small", 0.1, False)
    assert (there["model"], there["think"]) == ("large", "low")
    wanted = {"temperature": 0.5, "top_p": 0.9, "num_predict": 99}
    assert wanted.items() <= there["options"].items()
    assert "'thinking' has no effect, as small cannot think" in project.said


def test_guardrails_context_and_templates_reach_the_prompt(project):
    rules = {"preset": "creative", "toolRules": {"grep": ["Stay in src"], "glob": ["Never used"]}}
    agent = {
        "guardrails": rules,
        "tools": ["grep", "glob"],
        "toolPolicy": {"deny": ["glob"]},
        "promptTemplate": "{prompt}\nBe brief.",
        "verbose": True,
    }
    task = {
        "guardrails": {"header": "Here:", "rules": ["No globals"]},
        "context": {"ticket": "{workflow}"},
    }
    project.set_up(amended(crew(build="backend"), agents={"backend": agent}, tasks={"build": task}))

    project.deliver()

    [prompt] = project.prompts("backend")
    order = [
        prompt.index(text)
        for text in ("what you invent", "With grep: Stay in src", "Here:\n- No globals")
    ]
    assert order == sorted(order)
    assert "ticket: US-12" in prompt
    assert "Be brief." in prompt
    assert "Never used" not in prompt
    assert "backend: build is executing" in project.said


def test_only_an_agent_with_max_rpm_is_paced(project, monkeypatch):
    paced = []
    monkeypatch.setattr(Throttle, "wait", lambda self: paced.append(self._sent.maxlen) or 0)
    project.set_up(
        amended(crew(build="backend", expose="cloud"), agents={"backend": {"maxRpm": 3}})
    )
    project.script("backend", "Hmm.", CACHE)

    project.deliver()

    assert paced == [3, 3]


def test_structured_output_is_asked_for_and_checked(project):
    wanted = {"path": "/out/size.json", "source": "structured_output", "schema_path": "size.json"}
    text = amended(crew(pick="security"), tasks={"pick": {"deliverable": wanted}})
    project.set_up(text, {"crews/size.json": json.dumps(SCHEMA)})
    project.script("security", "Eight.", '{"size": 9}', '{"size": 8}')

    assert project.deliver().status == "GO"
    assert project.delivered("reports/US-12/security/out/size.json") == '{"size": 8}'
    assert project.ollama.requests[0].body["format"] == SCHEMA
    assert "9 is not one of [8, 16]" in project.prompts("security")[2]


def test_a_deliverable_is_the_reply_or_a_file_that_the_agent_must_write(project):
    tasks = {
        "build": {"deliverable": {"path": "src/storage/NOTES.md"}},
        "expose": {"deliverable": {"path": "src/api/limits.py", "source": "tool_call"}},
    }
    project.set_up(amended(crew(build="backend", expose="cloud"), tasks=tasks))
    project.script("backend", "Keys are cached.")
    project.script("cloud", LIMITS.replace("limits", "other"), LIMITS)

    assert project.deliver().status == "GO"
    assert project.delivered("src/storage/NOTES.md") == "Keys are cached."
    assert "must deliver src/api/limits.py" in project.prompts("cloud")[1]


def test_a_crews_json_format_binds_reports_and_warns_about_code(project):
    tasks = crew(build="backend", count="security")
    project.set_up(amended(tasks, llm={"responseFormat": "json_object"}))
    project.script("backend", CACHE)
    project.script("security", '{"keys": 8}')

    assert project.deliver().status == "GO"
    assert project.delivered("reports/US-12/security/count.json") == '{"keys": 8}'
    assert any("no effect on the task build" in line for line in project.said)


@pytest.mark.parametrize("choice", ["approve", "reject"])
def test_human_input_holds_a_task_until_the_answer_reaches_it(project, choice):
    tasks = crew(build="backend", prove=["tests", "build"], expose="cloud")
    checks = {"unit": "test -e src/storage/cache.py"}
    project.set_up(
        amended(tasks, tasks={"build": {"humanInput": True}}), checks=checks, max_rework=0
    )
    project.script("backend", CACHE)
    project.script("cloud", LIMITS)

    asked = project.deliver()

    assert (asked.status, asked.gate, len(asked.findings)) == ("ESCALADE", "AMBIGUITY", 1)
    assert not project.prompts("backend") + project.prompts("tests")
    assert project.resolve(choice, "Keep eight keys").code == 1
    assert project.deliver().status == "GO"
    assert "A human says: Keep eight keys" in project.prompts("backend")[0]
    assert (len(project.prompts("tests")), len(project.prompts("cloud"))) == (1, 1)


def test_a_built_crew_runs_by_priority_and_calls_back(project):
    project.set_up(crew(unused="backend"))
    project.script("backend", CACHE)
    agent = AgentBuilder().role("Engineer").goal("Deliver").llm(host=project.ollama.host)
    task = CrewTaskBuilder().description("Do it").expected_output("Files")
    events = []
    team = (
        CrewBuilder()
        .goal("Deliver")
        .agent("backend", agent)
        .agent("cloud", agent)
        .task("expose", task.agent("cloud"))
        .task("build", task.agent("backend").priority("high"))
        .on_task_started(lambda planned: events.append(planned.task))
        .on_step(lambda planned, state: state == "completed" and events.append(state))
        .on_task_ended(lambda delivery: events.append(delivery.outcome))
        .build()
    )

    result = run_crew(team, STORY, repository=project.repo.folder)

    assert result.verdict.status == "GO"
    assert events == ["build", "completed", "delivered", "expose", "completed", "nothing-to-do"]
