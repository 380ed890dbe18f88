"""The official client, against `crewgate mcp` as a real process."""

import sys
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pytest
from anyio.from_thread import start_blocking_portal

from mcp import Client, StdioServerParameters
from support.crews import CACHE, LIMITS, STORY, amended, crew
from support.scripted_ollama import Hangs, HttpError, file_reply

OPENS = file_reply("src/storage/cache.py", "SIZE = len(open('keys').read())")


class Orchestrator:
    def __init__(self, portal, client):
        self.portal, self.client, self.reports = portal, client, []

    def try_to(self, tool, **arguments):
        async def on_progress(progress, total, message):
            self.reports.append(message)

        call = partial(self.client.call_tool, tool, arguments, progress_callback=on_progress)
        return self.portal.call(call)

    def call(self, tool, **arguments):
        result = self.try_to(tool, **arguments)
        assert not result.is_error, result.content[0].text
        return result.structured_content

    def do(self, tool, **arguments):
        return self.call(tool, workflow="US-12", **arguments)

    def refusal(self, tool, **arguments):
        result = self.try_to(tool, **{"workflow": "US-12", **arguments})
        assert result.is_error
        return result.content[0].text

    def deliver(self, task, **arguments):
        self.do("assign_task", task=task, **arguments)
        self.do("collect_deliveries")
        self.do("synthesise")

    def gate(self, gate="CONFORMITY_CHECK", **arguments):
        return self.do("raise_gate", gate=gate, **arguments)["pmo_verdict"]["status"]


@contextmanager
def connected(project):
    program = str(Path(sys.executable).with_name("crewgate"))
    server = StdioServerParameters(
        command=program, args=["mcp"], cwd=project.repo.folder, env=project.environment
    )
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server)) as mcp,
    ):
        yield Orchestrator(portal, mcp)


@pytest.fixture
def client(project):
    project.set_up(crew(build="backend", expose="cloud"), max_rework=1)
    with connected(project) as client:
        client.opened = client.call("open_workflow", story=STORY)
        yield client


def test_the_client_plans_and_a_human_is_asked_first(project, client):
    files = ["src/storage/cache.py"]
    criterion = {"number": 1, "text": "A cache", "agent": "backend", "shown_by": "files"}
    plan = {
        "criteria": [criterion | {"files": files}],
        "parts": [{"agent": "cloud", "description": "Add SIZE", "files": files}],
        "renames": [{"path": "src/storage/hsm.py", "old": "slot", "new": "place"}],
        "breaks": [{"path": "src/storage/provider.py", "name": "KeyProvider", "change": "It goes"}],
    }
    assert "backend may write it" in client.refusal("record_plan", plan=plan)
    plan["parts"][0]["agent"] = "backend"

    assert client.do("record_plan", plan=plan)["pmo_verdict"]["status"] == "ESCALADE"
    assert "not settled" in client.refusal("assign_task", task="backend-part")
    project.resolve("approve")
    project.script("backend", "NOTHING TO DO", CACHE)
    client.deliver("backend-part")
    assert client.do("run_checks")["criteria"][0]["problem"].endswith("has not changed")
    client.deliver("backend-part")

    assert client.gate() == "GO"
    assert "def place(" in project.delivered("src/storage/hsm.py")


def test_a_story_from_opening_to_closure(project, client):
    slow = Hangs(OPENS)
    project.script("backend", slow, CACHE)
    project.script("cloud", LIMITS)
    owners = {each["owner"] for each in client.call("read_contracts")["modules"]}
    assert owners >= client.opened["agents"].keys() == {"backend", "cloud"}

    client.do("assign_task", task="cache", agent="backend", description="Write the cache")
    client.do("assign_task", task="expose")
    assert "cache" in client.do("collect_deliveries", wait_seconds=1.5)["at_work"]
    assert client.reports
    assert "still at work" in client.refusal("raise_gate")
    slow.release.set()
    collected = client.do("collect_deliveries")
    assert any("+LIMIT = 3" in each["diff"] for each in collected["deliveries"])
    assert project.git("rev-parse", "synthesis/US-12") == project.git("rev-parse", "main")
    assert "synthesise first" in client.refusal("raise_gate")

    client.do("synthesise")
    client.do("declare_assumption", text="Eight keys are enough")
    assert list(client.do("raise_gate")["rework"]) == ["cache"]
    client.deliver("cache")
    assert "FORB-01" in project.prompts("backend")[1]
    assert client.gate() == "GO"

    assert "not merged into main" in client.refusal("raise_gate", gate="CLOSURE")
    project.git("merge", "--no-ff", "-m", "Land it", "synthesis/US-12")
    assert client.gate("CLOSURE") == "GO"
    gates = [each["gate"] for each in client.do("read_verdicts")["verdicts"]]
    assert gates == ["CONFORMITY_CHECK", "CONFORMITY_CHECK", "CLOSURE"]
    assert client.call("read_verdicts")["workflows"][0]["closed"]
    assert "Eight keys are enough" in project.git("show", "pmo/verdicts:verdicts/US-12/003.yaml")
    assert project.repo.crewgate("verify").code == 0


@pytest.mark.parametrize("how", ["--ff-only", "--squash"])
def test_closure_takes_any_way_of_merging(project, client, how):
    project.script("backend", CACHE)
    client.deliver("build")
    client.gate()
    project.git("merge", how, "synthesis/US-12")
    if how == "--squash":
        project.git("commit", "-m", "Land it")

    assert client.gate("CLOSURE") == client.gate("CLOSURE") == "GO"
    assert len(project.verdicts()) == 2


def test_a_story_with_nothing_delivered_is_not_closed(client):
    client.deliver("build")
    client.gate()

    assert "nothing was delivered" in client.refusal("raise_gate", gate="CLOSURE")


def test_a_graphs_limits_hold_from_one_assignment_to_the_next(project):
    team = crew("graph", build="backend", expose="cloud")
    project.set_up(amended(team, graphConfig={"maxTransitions": 1}))
    project.script("backend", CACHE)
    with connected(project) as client:
        client.call("open_workflow", story=STORY)
        client.deliver("build")
        client.deliver("expose")
        built, stopped = client.do("collect_deliveries")["deliveries"]

    assert built["outcome"] == "delivered"
    assert "tripped on maxTransitions (1)" in stopped["note"]
    assert not project.prompts("cloud")


def test_only_a_human_ends_a_conflict(project, client):
    project.script("backend", CACHE, file_reply("src/storage/cache.py", "SIZE = 3"))
    client.deliver("build")
    assert client.gate() == "GO"
    positions = [{"agent": "backend", "text": "Eight"}, {"agent": "cloud", "text": "Three"}]
    client.do("declare_conflict", positions=positions)

    assert "raise AMBIGUITY first" in client.refusal("raise_gate", gate="CLOSURE")
    assert client.gate("AMBIGUITY") == client.gate() == "ESCALADE"
    assert "waits for a human" in client.refusal("assign_task", task="build")

    project.resolve("reject", "Take three")
    assert client.gate() == "NON_CONFORME"
    client.deliver("build")
    assert "Take three" in project.prompts("backend")[1]
    assert client.gate() == "GO"


def test_rework_runs_out_as_in_any_run(project, client):
    project.script("backend", OPENS, OPENS.replace("keys", "more"))
    client.deliver("build")
    assert client.gate() == "NON_CONFORME"
    client.deliver("build")

    assert client.do("raise_gate")["gate"] == "EXCEPTION"
    assert project.history()[-1] == ("EXCEPTION", "ESCALADE")


def test_an_exception_is_only_asked_for(project, client):
    project.script("backend", OPENS)
    client.deliver("build")
    client.gate()

    assert client.gate("EXCEPTION", rule="FORB-01", reason="It reads one file") == "ESCALADE"
    project.resolve("approve")
    assert client.gate() == "GO"


def test_a_malformed_call_is_named_and_loses_nothing(project, client):
    project.script("backend", HttpError(500, "out of memory"), CACHE)
    for tool, arguments, problem in [
        ("raise_gate", {}, "nothing to judge"),
        ("raise_gate", {"gate": "GO"}, "CONFORMITY_CHECK"),
        ("raise_gate", {"status": "GO"}, "Extra inputs"),
        ("assign_task", {}, "task"),
        ("assign_task", {"task": "new"}, "give its description"),
        ("assign_task", {"task": "../x"}, "task id"),
        ("assign_task", {"task": "build", "agent": "backnd"}, "did you mean 'backend'"),
        ("assign_task", {"task": "build", "depends_on": ["build"]}, "not in the synthesis"),
        ("synthesise", {"workflow": "US-13"}, "call open_workflow"),
        ("synthesise", {"workflow": "../.."}, "workflow id"),
        ("declare_assumption", {"text": " "}, "empty"),
        ("resolve", {}, "Unknown tool"),
    ]:
        assert problem in client.refusal(tool, **arguments)
    assert "outside" in client.try_to("open_workflow", story="../a.md").content[0].text
    commands = {"story": "US-2.md", "text": "---\nacceptance: touch x\n---\nDo it"}
    assert "only from a story's file" in client.try_to("open_workflow", **commands).content[0].text

    client.do("assign_task", task="build")
    assert "out of memory" in client.do("collect_deliveries")["faults"]["build"]
    assert "again first: build" in client.refusal("raise_gate")
    client.deliver("build")
    assert client.gate() == "GO"

    offered = {tool.name for tool in client.portal.call(client.client.list_tools).tools}
    assert offered == {
        *("read_contracts", "open_workflow", "assign_task", "collect_deliveries", "synthesise"),
        *("declare_assumption", "declare_conflict", "raise_gate", "read_verdicts"),
        *("judge_worktree", "record_plan", "run_checks", "read_unchecked_sentences", "try_rules"),
    }


def test_the_work_tree_is_judged_as_an_agents_and_nothing_is_recorded(project):
    project.repo.write({"AGENTS.md": "Be bold\n"})

    with connected(project) as client:
        judged = client.call("judge_worktree")

    assert [(it["rule"], it["status"]) for it in judged["findings"]] == [("POLICY", "ESCALADE")]
    assert "static rules only" in judged["pmo_verdict"]["reason"]
    assert project.repo.git("branch", "--list", "pmo/*") == ""


def test_a_managers_refusal_outlasts_the_synthesis(project):
    boss = {"boss": {"role": "Manager", "goal": "Review"}}
    project.set_up(amended(crew("hierarchical", build="backend"), agents=boss, managerAgent="boss"))
    project.script("backend", CACHE)
    with connected(project) as client:
        client.call("open_workflow", story=STORY)
        client.deliver("build")

        assert client.gate() == "ESCALADE"


def test_a_new_server_and_a_plain_run_carry_on(project):
    project.set_up(crew(build="backend"))
    project.script("backend", CACHE)
    with connected(project) as client:
        client.call("open_workflow", story=STORY)
        client.do("assign_task", task="build")
        client.do("collect_deliveries")

    with connected(project) as client:
        assert client.do("collect_deliveries")["to_synthesise"] == ["build"]

    assert project.deliver().status == "GO"
    assert len(project.prompts("backend")) == 1


def test_the_clients_own_rules_are_tried_and_never_written(project):
    project.repo.write({"AGENTS.md": "Keep money exact.\n"})
    rule = "- {text: Keep money exact., check: {regex: 'float'}, refuses: float(a), allows: %s}\n"

    with connected(project) as client:
        [sentence] = client.call("read_unchecked_sentences")["sentences"]
        tried = client.call("try_rules", rules_yaml=rule % "floats" + rule % "Decimal(a)")

    assert sentence["source"] == "AGENTS.md:1"
    assert ["refuses example 1" in each["problems"][0] for each in tried["failed"]] == [True]
    assert tried["contract"].count("id: R-") == 1
    assert project.repo.git("status", "--porcelain", "contracts") == ""
