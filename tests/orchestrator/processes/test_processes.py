"""What sets each process apart. Sequential and parallel are in test_delivery.py."""

import json
import re

import pytest

from crewgate.base.errors import CrewgateError
from support.crews import CACHE, LIMITS, amended, crew
from support.scripted_ollama import file_reply

SMALL = file_reply("src/storage/cache.py", "SIZE = 4")
YES = {"approved": True, "reason": "It does the task"}
NO = {"approved": False, "reason": "Four keys are too few"}
AGENT = {"role": "Engineer", "goal": "Deliver"}


def managed(**changes):
    tasks = crew("hierarchical", build="backend")
    return amended(amended(tasks, managerAgent="lead", agents={"lead": AGENT}), **changes)


def test_a_manager_assigns_a_task_and_sends_it_back_until_it_approves(project):
    project.set_up(managed(agents={"cloud": AGENT}, tasks={"build": {"agent": None}}))
    project.script_form("lead", "Assignee", {"agent": "lead"}, {"agent": "backend"})
    project.script_form("lead", "Approval", NO, YES)
    project.script("backend", f"Musing aloud.\n\n{SMALL}", CACHE)

    verdict = project.deliver()

    assert verdict.status == "GO"
    assert (verdict.dossier.plan[0].agent, verdict.dossier.plan[0].assigned_by) == (
        "backend",
        "lead",
    )
    assert "Four keys are too few" in project.prompts("backend")[1]
    assert "Musing" not in "".join(project.prompts("lead", "Approval"))
    assert [each.kind for each in verdict.dossier.deliveries[0].exchanges] == ["review"] * 2
    assert project.delivered("src/storage/cache.py") == "SIZE = 8"
    assert project.git("rev-list", "--count", "main..agent/US-12/backend") == "1"


def test_a_manager_assigns_only_within_perimeters(project):
    task = {"agent": None, "description": "Add src/api/limits.py"}
    project.set_up(managed(agents={"cloud": AGENT}, tasks={"build": task}))
    project.script_form("lead", "Assignee", {"agent": "backend"})
    project.script_form("lead", "Approval", YES)
    project.script("cloud", LIMITS)

    assert project.deliver().dossier.deliveries[0].files == ["src/api/limits.py"]


@pytest.mark.parametrize(
    "reviews",
    [[NO] * 4, ["APPROVED"] * 9, [{"approved": True, "reason": "…"}] * 9],
    ids=["refused", "broken", "copied from the example"],
)
def test_three_reviews_without_approval_go_to_a_human(project, reviews):
    project.set_up(managed())
    project.script_form("lead", "Approval", *reviews)
    project.script("backend", SMALL)

    verdict = project.deliver()

    assert (verdict.status, verdict.gate) == ("ESCALADE", "AMBIGUITY")
    assert len(verdict.dossier.deliveries[0].exchanges) == 3
    assert [each.agent for each in verdict.dossier.conflicts[0].positions] == ["backend", "lead"]


def test_a_manager_that_refuses_sound_work_too_has_no_say(project):
    expose = {"agent": "cloud", "description": "Limit it", "expectedOutput": "Files"}
    project.set_up(managed(agents={"cloud": AGENT}, tasks={"expose": expose}))
    project.script_form("lead", "Approval", *[NO] * 6)
    project.script_form("lead", "ControlApproval", YES, NO)
    project.script("backend", CACHE)
    project.script("cloud", LIMITS)

    verdict = project.deliver()

    assert verdict.status == "GO"
    assert len(project.prompts("backend")) == len(project.prompts("lead", "Approval")) == 1
    assert len(project.prompts("lead", "ControlApproval")) == 2
    assert "Keep recent keys" not in project.prompts("lead", "ControlApproval")[0]
    assert all("no say" in each.exchanges[-1].text for each in verdict.dossier.deliveries)


def test_voters_are_tried_by_model_and_only_the_sound_ones_count(project):
    large = {**AGENT, "llm": "large"}
    agents = {"cloud": AGENT, "tests": AGENT, "docs": large}
    project.set_up(amended(crew("consensual", build="backend"), agents=agents))
    project.script("backend", SMALL, CACHE)
    project.script_form("cloud", "Approval", {"approved": False, "reason": "It is all wrong"})
    project.script_form("cloud", "ControlApproval", NO)
    project.script_form("docs", "Approval", NO, YES)
    project.script_form("docs", "ControlApproval", YES, YES, YES)

    assert project.deliver().status == "GO"
    assert "too few" in project.prompts("backend")[1]
    assert "all wrong" not in project.prompts("backend")[1]
    assert not project.prompts("tests", "ControlApproval") + project.prompts("tests", "Approval")


def test_a_manager_writes_no_code_even_where_it_owns_some(project):
    project.set_up(
        amended(crew("hierarchical", sum="cloud", build="backend"), managerAgent="cloud")
    )
    project.script("cloud", LIMITS, "All is well.")
    project.script("backend", CACHE)
    project.script_form("cloud", "Approval", YES)

    verdict = project.deliver()

    assert verdict.dossier.deliveries[0].files == ["reports/US-12/cloud/sum.md"]


def prefers(*words):
    def ballot(request):
        answers = dict(re.findall(r"# Answer (\d)\n```\n(\w+)", request.prompt))
        ranking = sorted(answers, key=lambda number: words.index(answers[number]))
        return json.dumps({"ranking": list(map(int, ranking)), "reason": f"{words[0]} is best"})

    return ballot


def panel(project, **tastes):
    agents = dict.fromkeys(tastes, AGENT)
    project.set_up(amended(crew("consensual", choose="analyst"), agents=agents))
    for (agent, taste), answer in zip(tastes.items(), ("LRU", "FIFO", "TTL"), strict=True):
        project.script(agent, f"{answer} it is.")
        project.script_form(agent, "Ranking", *[prefers(*taste.split())] * 3)
    return project.deliver()


def test_consensus_picks_the_report_of_the_majority_and_keeps_the_dissent(project):
    verdict = panel(project, analyst="FIFO TTL", builder="TTL LRU", critic="FIFO LRU")

    assert verdict.status == "GO"
    assert (
        project.git("diff", "--name-only", "main", "synthesis/US-12")
        == "reports/US-12/builder/choose.md"
    )
    said = [each.text for each in verdict.dossier.deliveries[0].exchanges]
    assert {"LRU it is.", "TTL it is.", "critic > analyst: TTL is best"} <= set(said)
    assert "LRU" not in project.prompts("builder")[0]
    assert not re.search(r"\b(analyst|critic|FIFO)\b", project.prompts("builder", "Ranking")[0])


def test_three_votes_with_no_majority_put_every_answer_before_a_human(project):
    verdict = panel(project, analyst="FIFO TTL", builder="TTL LRU", critic="LRU FIFO")

    assert (verdict.status, verdict.gate) == ("ESCALADE", "AMBIGUITY")
    assert len(project.prompts("analyst", "Ranking")) == 3
    held = {each.agent: each.text for each in verdict.dossier.conflicts[0].positions}
    assert held == {"analyst": "LRU it is.", "builder": "FIFO it is.", "critic": "TTL it is."}


def test_by_consensus_the_owner_writes_the_code_and_half_the_votes_are_too_few(project):
    agents = {"cloud": AGENT, "tests": AGENT}
    project.set_up(amended(crew("consensual", build="backend"), agents=agents))
    project.script("backend", SMALL, CACHE)
    project.script_form("cloud", "Approval", YES, YES)
    project.script_form("tests", "Approval", NO, YES)

    assert project.deliver().status == "GO"
    assert project.delivered("src/storage/cache.py") == "SIZE = 8"
    assert not project.prompts("cloud") + project.prompts("tests")


def fragile(process, **changes):
    tasks = crew(process, build="backend", expose="cloud")
    return amended(amended(tasks, agents={"backend": {"maxIter": 1}}), **changes)


@pytest.mark.parametrize(
    ("process", "failures", "tries", "status"),
    [("sequential", 1, 1, "ESCALADE"), ("graph", 2, 3, "GO"), ("graph", 3, 3, "ESCALADE")],
)
def test_a_graph_retries_a_failed_task_twice(project, process, failures, tries, status):
    project.set_up(fragile(process))
    project.script("backend", *["Hmm."] * failures, CACHE)

    assert project.deliver().status == status
    assert len(project.prompts("backend")) == tries


@pytest.mark.parametrize("limit", ["maxTransitions", "maxStateVisits"])
def test_a_graphs_limits_stop_the_whole_graph(project, limit):
    project.set_up(fragile("graph", graphConfig={"maxRetryCycles": 9, limit: 2}))
    project.script("backend", *["Hmm."] * 9)

    verdict = project.deliver()

    assert (len(project.prompts("backend")), project.prompts("cloud")) == (2, [])
    assert all(f"tripped on {limit} (2)" in finding.message for finding in verdict.findings)
    assert verdict.dossier.missing == ["build", "expose"]


def step(name, agent, description="Cache", after=()):
    return {"step_id": name, "description": description, "tool_hint": agent, "depends_on": after}


def autonomous(**changes):
    return amended(fragile("autonomous", **changes), tasks=None)


def test_the_orchestrator_plans_an_autonomous_crews_tasks_once(project):
    project.set_up(autonomous(maxDynamicAgents=1))
    steps = [step("b", "cloud", "Limit it", ["a"]), step("a", "backend"), step("c", "specialist-1")]
    cycle = [step("a", "backend", after=["b"]), step("b", "cloud", after=["a"])]
    project.script_form("orchestrator", "Plan", {"steps": cycle}, {"steps": steps})
    project.script("backend", CACHE)
    project.script("cloud", LIMITS)
    project.script("specialist-1", CACHE, "Eight is fine.")

    verdict = project.deliver()

    assert verdict.status == "GO"
    assert "dependency cycle" in project.prompts("orchestrator", "Plan")[1]
    planned = {each.agent: each for each in verdict.dossier.plan}
    assert planned["cloud"].dependencies == [planned["backend"].task]
    assert planned["specialist-1"].advisory
    assert "Limit it" in project.prompts("cloud")[0]
    project.ollama.stop()
    assert project.deliver() == verdict


def test_the_planner_sees_each_agents_files_the_most_relevant_first(project):
    others = {f"src/storage/a{n}.py": "X = 1\n" for n in range(20)}
    project.set_up(autonomous(), {**others, "src/storage/z.py": "RECENT_KEYS_IN_MEMORY = {}\n"})
    project.script_form("orchestrator", "Plan", {"steps": [step("1", "backend")]})
    project.script("backend", CACHE)

    assert project.deliver().status == "GO"
    listing = project.prompts("orchestrator", "Plan")[0].split("# Files of backend")[1]
    files = listing.split("\n\n")[0].split("\n")[1:]
    assert (files[0], len(files)) == ("src/storage/z.py", 8)


@pytest.mark.parametrize("dots", ["…", " ... "])
def test_dots_are_no_task_and_no_step(project, dots):
    project.set_up(autonomous(planning=True))
    plans = ({"steps": [step("1", "backend", text)]} for text in (dots, "Cache..."))
    project.script_form("orchestrator", "Plan", *plans)
    project.script_form("orchestrator", "Steps", {"steps": [dots]}, {"steps": ["Write it"]})
    project.script("backend", CACHE)

    [task] = project.deliver().dossier.plan

    assert (task.description, task.steps) == ("Cache...", ["Write it"])
    assert "write your own words" in project.prompts("orchestrator", "Plan")[1]


def test_no_usable_plan_is_an_error_with_its_cause(project):
    project.set_up(autonomous())
    project.script_form("orchestrator", "Plan", *[{"steps": [step("a", "intern")]}] * 9)

    with pytest.raises(CrewgateError, match=r"no usable plan.*'intern', which is none of"):
        project.deliver()
    assert len(project.ollama.requests) == 4


@pytest.mark.parametrize(
    ("description", "allowed", "last"),
    [
        ("Add src/api/limits.py", True, "cloud"),
        ("Add src/api/limits.py", False, "backend"),
        ("Add src/storage/cache.py", True, "backend"),
    ],
)
def test_a_failed_task_goes_to_a_peer_whose_perimeter_allows_it(
    project, description, allowed, last
):
    agents = {"backend": {"allowDelegation": allowed}}
    tasks = {"build": {"description": description}, "expose": None}
    project.set_up(fragile("autonomous", agents=agents, tasks=tasks))
    project.script_form("orchestrator", "Plan", {"steps": []})
    project.script("backend", "Hmm.")
    project.script("cloud", LIMITS)

    verdict = project.deliver()

    [delivery] = verdict.dossier.deliveries
    assert (delivery.agent, verdict.status == "GO") == (last, last == "cloud")
    assert [each.kind for each in delivery.exchanges] == ["delegation"] * (last == "cloud")


def test_planning_adds_steps_to_each_task(project):
    project.set_up(amended(crew(build="backend", expose="cloud"), planning=True))
    project.script_form("orchestrator", "Steps", {"steps": ["Pick a size", "Write it"]})

    verdict = project.deliver()

    assert "1. Pick a size\n2. Write it" in project.prompts("backend")[0]
    assert [len(each.steps) for each in verdict.dossier.plan] == [2, 0]
    assert any("expose runs without planned steps" in line for line in project.said)
