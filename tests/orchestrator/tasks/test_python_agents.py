import json
import textwrap
from pathlib import Path

import pytest

from crewgate.base.errors import CrewgateError
from support.crews import amended, crew

FILE = "crews/agents/worker.py"
CACHE = {"path": "src/storage/cache.py", "content": "SIZE = 8\n"}
IMPORTS = "from crewgate import NeedHumanInput, agent, on_message, orchestrated, react, skill, tool"
TOOLS = '''
@tool
def note(text: str) -> dict:
    """Take a note."""
    with open(LOG, "a") as log:
        print(text, file=log)
    return {"action": "noted"}

@tool
def broken() -> str:
    """Never works."""
    raise RuntimeError("out of order")
'''


def plan(*steps):
    """Each step is its id, its tool and then what it depends on."""
    keys = [
        {"step_id": id, "description": f"Do {id}", "tool_hint": tool, "depends_on": needs}
        for id, tool, *needs in steps
    ]
    return json.dumps({"steps": keys})


@pytest.fixture
def hire(project, tmp_path):
    def hire(body="pass", keys="", is_orchestrated=True, task=None, files=None):
        source = [
            f"{IMPORTS}\nLOG = {str(tmp_path / 'log')!r}\n{TOOLS}",
            f"@agent(name='w', version='1', description='d', {keys}",
            "    tools_required=['file_write', note, broken])",
            "@orchestrated(system_prompt='You are backend, in Python.')" * is_orchestrated,
            f"class Worker:\n{textwrap.indent(textwrap.dedent(body), '    ')}\n",
        ]
        member = {"backend": {"class": f"{FILE}:Worker", "role": None, "goal": None}}
        team = amended(crew(build="backend"), agents=member, tasks={"build": task or {}})
        project.set_up(team, {FILE: "\n".join(filter(None, source)), **(files or {})})

    (tmp_path / "log").touch()
    project.notes = lambda: (tmp_path / "log").read_text().split()
    return hire


def test_an_orchestrated_agent_gets_a_branch_and_a_verdict(project, hire):
    data = {"crews/agents/datasources/limits.yaml": "most_keys: 8"}
    hook = "def on_plan_complete(self, r): return f'{[s[\"action\"] for s in r.values()]}'"
    hire(hook, "datasources=['limits'],", files=data)
    steps = plan(("write", "file_write", "think"), ("think", None), ("log", "note", "write"))
    project.ollama.script_all(steps, "Eight is right.", json.dumps(CACHE), '{"text": "done"}')

    verdict = project.deliver()

    assert verdict.status == "GO"
    assert project.git("show", "agent/US-12/backend:src/storage/cache.py") == "SIZE = 8"
    assert verdict.dossier.deliveries[0].note == "[None, 'file_write', 'noted']"
    planning, _, writing, _ = (request.prompt for request in project.ollama.requests)
    assert '"most_keys": 8' in planning
    assert "Eight is right." in writing


def test_a_new_plan_keeps_the_finished_steps(project, hire):
    hire("async def on_plan_complete(self, texts, ctx): return '|'.join(texts)")
    first, second = plan(("a", "note"), ("b", "broken", "a")), plan(("c", "file_write", "a"))
    project.ollama.script_all(first, '{"text": "once"}', second, json.dumps(CACHE))

    verdict = project.deliver()

    assert (verdict.status, verdict.dossier.deliveries[0].note) == ("GO", "a|c")
    assert project.notes() == ["once"]
    assert "out of order" in project.ollama.requests[2].prompt


def test_the_example_of_a_new_plan_shows_a_number_that_is_free(project, hire):
    hire()
    first, second = plan(("1", "note"), ("2", "broken")), plan(("2", "file_write"))
    project.ollama.script_all(first, '{"text": "once"}', second, json.dumps(CACHE))

    assert project.deliver().status == "GO"
    planning, _, replanning, _ = (request.prompt for request in project.ollama.requests)
    assert '[{"step_id": "1"' in planning
    assert '[{"step_id": "2"' in replanning


def test_there_are_two_new_plans_at_most(project, hire):
    hire()
    left = project.ollama.script_all(*[plan(("b", "broken"))] * 4)

    verdict = project.deliver()

    assert (verdict.status, len(left)) == ("ESCALADE", 1)
    assert "after 2 new plans" in verdict.pmo_verdict.reason


@pytest.mark.parametrize(
    ("steps", "problem"),
    [
        (plan(("a", None, "b"), ("b", None, "a")), "dependency cycle"),
        (plan(("a", "teleport")), "names 'teleport'"),
    ],
)
def test_an_unusable_plan_is_named(project, hire, steps, problem):
    hire()
    project.ollama.script_all(*[steps] * 4)

    assert problem in project.deliver().pmo_verdict.reason


def test_a_plan_that_ran_is_reused_for_the_same_task_alone(project, hire):
    hire(task={"description": "x" * 600 + "{ending}"})
    steps, written = plan(("a", "file_write")), json.dumps(CACHE)
    left = project.ollama.script_all(steps, written, written, steps, written)

    project.deliver()
    project.deliver(fresh=True)
    assert len(left) == 2
    assert project.run("--input", "ending=other").status == "GO"
    assert not left


def test_a_hook_that_raises_loses_no_work(project, hire):
    hire("def on_plan_complete(self, results): return results['none']")
    project.ollama.script_all(plan(("a", "file_write")), json.dumps(CACHE))

    verdict = project.deliver()

    assert verdict.status == "ESCALADE"
    assert f"{FILE}:" in verdict.pmo_verdict.reason
    assert "KeyError: 'none'" in verdict.pmo_verdict.reason
    assert project.delivered(CACHE["path"]) == "SIZE = 8"


def test_each_guarded_call_waits_for_its_own_approval(project, hire):
    hire(keys="tools_requiring_approval=[note],")
    steps = plan(("a", "file_write"), ("b", "note", "a"), ("c", "note", "b"))
    project.ollama.script_all(steps, json.dumps(CACHE), '{"text": "same"}', '{"text": "same"}')

    asked = project.deliver()
    assert (asked.status, asked.gate) == ("ESCALADE", "AMBIGUITY")
    assert 'May I call note, with {"text": "same"}?' in asked.pmo_verdict.reason
    assert project.deliver().status == "ESCALADE"
    assert project.notes() == []

    project.resolve("approve")
    assert "for time number 2" in project.deliver().pmo_verdict.reason
    assert project.notes() == ["same"]

    project.resolve("approve")
    assert project.deliver().status == "GO"
    assert project.notes() == ["same", "same"]
    assert project.delivered(CACHE["path"]) == "SIZE = 8"
    assert project.repo.crewgate("verify").code == 0


def test_an_approval_does_not_reach_into_rework(project, hire):
    body = """
    @on_message
    async def on(self, message, history, ctx):
        await ctx.tools.call("note", {"text": "x"})
        await ctx.tools.call("file_write", {"path": "src/storage/a.py", "content": "open('k')"})
        return "Done."
    """
    hire(body, "tools_requiring_approval=[note],", is_orchestrated=False)
    project.deliver()
    project.resolve("approve")

    assert "CONFLICT" in [each.rule for each in project.deliver().findings]
    assert project.notes() == ["x"]


def test_a_rejected_call_is_never_made(project, hire):
    hire(keys="tools_requiring_approval=[note],")
    project.ollama.script_all(
        plan(("a", "note")), '{"text": "x"}', plan(("b", "file_write")), json.dumps(CACHE)
    )
    project.deliver()

    project.resolve("reject", "Keep it out of the log")

    assert project.deliver().status == "GO"
    assert project.notes() == []
    assert "Keep it out of the log" in project.ollama.requests[2].prompt


def test_code_cannot_swallow_the_pause(project, hire):
    body = """
    @on_message
    async def on(self, message, history, ctx):
        try:
            await ctx.tools.call("note", {"text": "x"})
        except Exception:
            return "All done."
    """
    hire(body, "tools_requiring_approval=[note],", is_orchestrated=False)

    assert "May I call note" in project.deliver().pmo_verdict.reason
    assert project.notes() == []


def test_react_runs_tools_within_the_perimeter(project, hire):
    body = """
    @on_message
    async def on(self, message, history, ctx):
        return await react(ctx, "Work.", message, tools=["file_write"])
    """
    hire(body, is_orchestrated=False)
    calls = [("file_write", {**CACHE, "path": "src/api/x.py"}), ("note", {"text": "x"})]
    calls = [json.dumps({"name": n, "arguments": a}) for n, a in [*calls, ("file_write", CACHE)]]
    project.ollama.script_all(*calls, "Done.")

    verdict = project.deliver()

    assert (verdict.status, verdict.dossier.deliveries[0].files) == ("GO", [CACHE["path"]])
    assert "outside your perimeter" in project.ollama.requests[1].prompt
    assert project.notes() == []


SKILLS = """
@skill("cache.write")
async def write(self, ctx, size: int):
    print("noise")
    await ctx.memory.remember("size", str(size))
    text = f"SIZE = {await ctx.memory.recall('size')}"
    await ctx.tools.call("file_write", {"path": "src/storage/cache.py", "content": text})
    return {"size": size}

@skill("cache.ask")
async def ask(self, text):
    raise NeedHumanInput(f"How many keys, for {text[:7]}?")
"""
WRITE = {"skill": "cache.write", "context": {"size": 8}}


def test_the_code_comes_from_the_base_and_needs_no_model(project, hire):
    hire(SKILLS, is_orchestrated=False, task=WRITE)
    project.ollama.stop()
    assert project.repo.crewgate("validate").code == 0
    project.repo.write({FILE: "raise SystemExit('the work tree ran')"})

    assert project.run().status == "GO"
    assert project.delivered(CACHE["path"]) == "SIZE = 8"
    assert f"{FILE}:1: SystemExit" in project.repo.crewgate("validate", "--import-agents").err


def test_a_pull_request_cannot_swap_the_code(project, hire):
    hire(SKILLS, is_orchestrated=False, task=WRITE)
    base = project.git("rev-parse", "HEAD")
    project.repo.commit({FILE: "raise SystemExit('the pull request ran')"})

    verdict = project.deliver(base=base)

    assert verdict.dossier.deliveries[0].files == [CACHE["path"]]
    assert [each.rule for each in verdict.findings] == ["POLICY"]


def test_a_question_reaches_a_human(project, hire):
    hire(SKILLS, is_orchestrated=False, task={"skill": "cache.ask"})

    assert project.deliver().dossier.conflicts[0].positions[0].text == "How many keys, for # Story?"


def test_a_choice_between_skills_stops_the_run_before_any_work(project, hire):
    hire(SKILLS, is_orchestrated=False)

    with pytest.raises(CrewgateError, match=r"name one of cache\.ask, cache\.write"):
        project.deliver()


def alone(project, *arguments):
    return project.repo.crewgate("agent", "run", *arguments, env=project.environment)


def test_an_agent_tried_alone_writes_nothing(project, hire):
    hire(SKILLS, is_orchestrated=False)

    done = alone(project, FILE, "--skill", "cache.write", "4", "--format", "json")

    assert json.loads(done.out)["files"] == {CACHE["path"]: "SIZE = 4"}
    assert project.git("status", "--porcelain") == ""
    assert "size: Input should be" in alone(project, FILE, "--skill", "cache.write", "big").err


def test_alone_and_with_no_terminal_a_guarded_call_is_not_made(project, hire):
    hire(keys="tools_requiring_approval=[note],")
    project.ollama.script_all(plan(("a", "note")), '{"text": "x"}')

    assert alone(project, FILE, "Take a note").code == 3
    assert project.notes() == []


def test_the_shipped_example(project):
    example = Path(__file__).parents[3] / "examples/agents/triage.py"
    project.ollama.script_all(plan(("a", "assign")), '{"team": "billing", "title": "Paid twice"}')

    assert alone(project, str(example), "I paid twice").out == "billing: Paid twice\n"


def test_an_agent_with_no_tools_and_a_plain_hook_runs_as_in_apollia(project, tmp_path):
    source = """
        from crewgate import agent, orchestrated

        @agent(name="mail-room", version="1.0.0", description="Handles the mail.")
        @orchestrated(system_prompt="Handle each message, with `mail.file` or `mail.flag`.")
        class MailRoom:
            def on_plan_complete(self, step_results: dict) -> str:
                return "\\n\\n".join(step["text"] for step in step_results.values())
    """
    (tmp_path / "triage.py").write_text(textwrap.dedent(source))
    project.ollama.script_all(plan(("a", None), ("b", None, "a")), "Archived.", "Flagged.")

    done = alone(project, str(tmp_path / "triage.py"), "Two emails")

    assert done.out == "Archived.\n\nFlagged.\n"
