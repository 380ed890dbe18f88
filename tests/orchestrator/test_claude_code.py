import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from crewgate.base.errors import CrewgateError
from support.crews import CACHE, STORY, amended, crew
from support.scripted_ollama import file_reply

LED = amended(crew(build="backend"), orchestrator="claude-code", planning=False)
SOUND = {"is_correct": True, "objections": []}
STEPS = {"steps": ["Add SIZE to cache.py"]}


@pytest.fixture(autouse=True)
def claude(tmp_path, monkeypatch):
    """First on PATH in every test here, so that none can start a real one."""
    program = tmp_path / "bin/claude"
    program.parent.mkdir()
    source = (Path(__file__).parents[1] / "support/claude_stand_in.py").read_text()
    program.write_text(f"#!{sys.executable}\n{source}")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")
    assert shutil.which("claude") == str(program)
    return program


def reply(claude, **forms):
    claude.with_name("replies.json").write_text(json.dumps(forms))


def calls(claude):
    return list(map(json.loads, claude.with_name("calls.jsonl").read_text().splitlines()))


def test_it_plans_and_confronts_with_no_tools_outside_the_checkout(project, claude):
    key = "AKIA" + "Q7RZ2M4XK9TB5WNC"
    project.set_up(LED, {STORY: f"Cache the keys, such as {key}."})
    project.script("backend", CACHE)
    reply(claude, Steps=STEPS, Objections=SOUND)

    assert project.deliver().status == "GO"
    assert "1. Add SIZE to cache.py" in project.prompts("backend")[0]
    assert {request.agent for request in project.ollama.requests} == {"backend"}
    assert [call["json_schema"]["title"] for call in calls(claude)] == ["Steps", "Objections"]
    for call in calls(claude):
        assert (call["tools"], call["strict_mcp_config"]) == ([""], True)
        assert not Path(call["folder"]).is_relative_to(project.repo.folder)
        assert key not in call["prompt"]


def test_by_default_it_plans_the_story(project, claude):
    files = ["src/storage/cache.py"]
    criterion = {"number": 1, "text": "A cache", "agent": "backend", "shown_by": "files"}
    part = {"agent": "backend", "description": "Add SIZE", "files": files}
    plan = {"criteria": [criterion | {"files": files}], "parts": [part]}
    project.set_up(amended(LED, planning=None))
    project.script("backend", CACHE)
    reply(claude, text=f"```json\n{json.dumps(plan)}\n```", Objections=SOUND)

    assert project.deliver().basis.criteria[0].proofs == ["src/storage/cache.py changed"]
    assert "Your part: Add SIZE" in project.prompts("backend")[0]


def test_the_users_hooks_are_off_and_an_array_of_messages_is_read(project, claude):
    project.set_up(LED)
    project.script("backend", CACHE)
    reply(claude, Steps=STEPS, Objections=SOUND)
    claude.with_name("verbose").touch()

    assert project.deliver().status == "GO"
    assert [call["settings"] for call in calls(claude)] == [{"disableAllHooks": True}] * 2


def test_its_objection_goes_to_the_owner(project, claude):
    project.set_up(LED)
    project.script("backend", file_reply("src/storage/cache.py", "SIZE = 0"), CACHE)
    project.script_form("backend", "Defence", {"line_is_right": False, "answer": "True."})
    cited = {"path": "src/storage/cache.py", "line": 1, "code": "SIZE = 0", "why": "It holds none"}
    reply(
        claude, Steps=STEPS, Control=SOUND, Objections={"is_correct": False, "objections": [cited]}
    )

    verdict = project.deliver()

    [objection] = verdict.dossier.objections
    assert (verdict.status, objection.agent, objection.outcome) == ("GO", "orchestrator", "mended")


def test_it_makes_the_tasks_of_an_autonomous_crew(project, claude):
    project.set_up(amended(LED, process="autonomous", tasks=None))
    project.script("backend", CACHE)
    step = {"step_id": "1", "description": "Write it", "tool_hint": "backend", "depends_on": []}
    reply(claude, Plan={"steps": [step]}, Steps=STEPS, Objections=SOUND)

    assert [task.description for task in project.deliver().dossier.plan] == ["Write it"]


def test_its_failure_gives_no_verdict_and_keeps_the_work(project, claude):
    project.set_up(LED)
    project.script("backend", CACHE)
    reply(claude, Steps=STEPS)

    with pytest.raises(CrewgateError, match="Not logged in"):
        project.deliver()

    reply(claude, Objections=SOUND)
    assert project.deliver().status == "GO"
    assert len(project.prompts("backend")) == 1


def test_without_it_only_a_crew_that_names_it_stops(project, claude, monkeypatch):
    project.set_up(LED)
    claude.with_name("git").symlink_to(shutil.which("git"))
    claude.unlink()
    monkeypatch.setenv("PATH", str(claude.parent))

    with pytest.raises(CrewgateError, match="`claude` is not on PATH"):
        project.deliver()


def test_it_is_said_before_anything_starts_that_code_leaves_the_machine(project, claude):
    project.set_up(LED)
    reply(claude, Steps=STEPS)

    project.deliver()

    assert "the code that it reads off this machine" in project.said[0]
    assert "off this machine" in project.repo.crewgate("validate").err


def test_a_budget_ends_its_process(project, claude):
    project.set_up(LED)
    pid = claude.with_name("pid")
    claude.write_text(f"#!/bin/sh\necho $$ > {pid}\nexec sleep 60\n")

    with pytest.raises(CrewgateError, match="budget of 3 s ran out before the plan"):
        project.deliver(budget="3s")

    assert not Path("/proc", pid.read_text().strip()).exists()
