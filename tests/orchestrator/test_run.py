import os
import pty
import subprocess
import threading

from support.crews import CACHE, LIMITS, STORY, crew
from support.scripted_ollama import file_reply


def test_a_story_becomes_branches_a_synthesis_and_a_recorded_verdict(project):
    project.set_up(crew(build="backend", expose="cloud", review=["security", "build"]))
    project.script("backend", CACHE + "ASSUMPTION: eight keys are enough\n")
    project.script("cloud", LIMITS)
    project.script("security", "The cache has no expiry.")

    result = project.run("--model", "tiny")

    assert (result.code, result.status) == (0, "GO")
    assert project.branches() == [
        *("agent/US-12/backend", "agent/US-12/cloud", "agent/US-12/security"),
        *("main", "pmo/verdicts", "synthesis/US-12"),
    ]
    assert project.delivered("src/storage/cache.py") == "SIZE = 8"
    assert "no expiry" in project.delivered("reports/US-12/security/review.md")
    assert project.git("log", "-1", "--format=%(trailers)", "agent/US-12/backend").split("\n") == [
        *("Agent: backend", "Workflow: US-12", "Task: build", "Model: tiny"),
        "Assumption: eight keys are enough",
    ]
    assert project.git("rev-list", "--count", "--merges", "synthesis/US-12") == "3"
    assert project.verdicts() == [result.document]
    assert result.document["dossier"]["plan"][0]["interfaces"] == ["KeyProvider"]


def test_the_users_tree_index_and_branch_are_left_alone(project):
    project.set_up(crew(build="backend"))
    project.script("backend", CACHE)
    project.repo.write({"README.md": "staged\n", "contracts/draft.yaml": "not: [yaml"})
    project.git("add", "README.md")
    project.repo.write({"src/storage/hsm.py": "edited = True\n"})
    looks = [("status", "-sb"), ("diff",), ("diff", "--cached"), ("worktree", "list")]
    before = [project.git(*look) for look in looks]

    result = project.run()

    assert result.status == "GO"
    assert [project.git(*look) for look in looks] == before
    assert "contracts count once committed, and these are not: contracts/draft.yaml" in result.err
    assert "edited" not in project.delivered("src/storage/hsm.py")


def test_parallel_tasks_work_at_once_and_do_not_see_each_other(project):
    project.set_up(crew(build="backend", expose="cloud"))
    both = threading.Barrier(2, timeout=60)
    project.script("backend", lambda request: (both.wait(), CACHE)[1])
    project.script("cloud", lambda request: (both.wait(), LIMITS)[1])

    assert project.run().status == "GO"
    for agent in ("backend", "cloud"):
        assert project.git("rev-parse", f"agent/US-12/{agent}^") == project.git("rev-parse", "main")


def test_a_sequential_task_is_handed_the_work_before_it_but_not_the_conversation(project):
    project.set_up(crew("sequential", build="backend", expose="cloud"))
    project.script("backend", f"Musing aloud.\n\n{CACHE}")
    project.script("cloud", LIMITS)

    assert project.run().status == "GO"
    assert project.git("show", "agent/US-12/cloud:src/storage/cache.py") == "SIZE = 8"
    assert "src/storage/cache.py" in project.prompts("cloud")[0]
    assert "Musing" not in project.prompts("cloud")[0]


def test_dependencies_prevail_over_the_order_in_the_file(project):
    project.set_up(crew("sequential", expose=["cloud", "build"], build="backend"))
    project.script("backend", CACHE)

    assert project.run().status == "GO"
    assert [request.agent for request in project.ollama.requests] == ["backend", "cloud"]


def test_one_agent_with_two_tasks_keeps_one_branch(project):
    project.set_up(crew(first="backend", second="backend"))
    project.script("backend", CACHE, file_reply("src/storage/ttl.py", "TTL = 5"))

    assert project.run().status == "GO"
    assert project.git("rev-list", "--count", "main..agent/US-12/backend") == "2"


def test_an_agent_with_nothing_to_do_delivers_nothing(project):
    project.set_up(crew(build="backend", expose="cloud"))
    project.script("backend", CACHE)

    result = project.run()

    assert result.status == "GO"
    outcomes = {each["task"]: each["outcome"] for each in result.document["dossier"]["deliveries"]}
    assert outcomes == {"build": "delivered", "expose": "nothing-to-do"}
    assert "agent/US-12/cloud" not in project.branches()


def test_a_crew_that_delivers_only_a_report_on_nothing_is_escalated(project):
    project.set_up(crew(build="backend", review="security"))
    project.script("security", "All is well.")

    result = project.run()

    assert (result.code, result.rules) == (3, ["INCOMPLETE"])


def test_a_failed_task_skips_its_dependants_and_spares_the_others(project):
    project.set_up(crew(build="backend", prove=["tests", "build"], expose="cloud"))
    project.script("backend", *[file_reply("../escape.py", "A = 1")] * 20)
    project.script("cloud", LIMITS)

    result = project.run()

    assert (result.status, result.rules) == ("ESCALADE", ["INCOMPLETE", "INCOMPLETE"])
    assert result.document["dossier"]["missing"] == ["build", "prove"]
    assert not project.prompts("tests")
    assert project.delivered("src/api/limits.py") == "LIMIT = 3"


def test_a_conflict_goes_to_a_human_unsettled(project):
    agents = {"cloud": {"paths": ["src/**"]}}
    project.set_up(crew(build="backend", expose="cloud"), agents=agents)
    project.script("backend", CACHE)
    project.script("cloud", file_reply("src/storage/cache.py", "SIZE = 16"))

    result = project.run("--jobs", "1")

    assert (result.status, result.document["gate"]) == ("ESCALADE", "AMBIGUITY")
    [conflict] = result.document["dossier"]["conflicts"]
    assert conflict["paths"] == ["src/storage/cache.py"]
    assert {position["agent"] for position in conflict["positions"]} == {"backend", "cloud"}
    assert project.delivered("src/storage/cache.py") == "SIZE = 8"
    assert project.git("show", "agent/US-12/cloud:src/storage/cache.py") == "SIZE = 16"


def test_a_wholly_advisory_crew_is_warned_of(project):
    project.set_up(crew(review="security"))
    project.script("security", "No concern.")

    result = project.run()

    assert result.status == "GO"
    assert "the whole crew is advisory" in result.err


def test_inputs_fill_placeholders_and_other_braces_stay(project):
    text = crew(build="backend").replace("Do build", """'Keep {size} {unit} as {"a": 1} {gap}'""")
    project.set_up(text, {STORY: "---\ninputs: {size: 4, unit: keys}\n---\nCache the keys.\n"})

    result = project.run("--input", "size=8")

    assert 'Keep 8 keys as {"a": 1} {gap}' in project.prompts("backend")[0]
    assert "--input gap=" in result.err


def test_the_crew_is_the_arguments_then_the_storys_then_the_shipped_one(project):
    story = {STORY: "---\ncrew: other\n---\nCache the keys.\n"}
    project.set_up(crew(build="backend"), {"crews/other.yml": crew(expose="cloud"), **story})

    assert project.run("team").document["dossier"]["crew"] == "team"
    assert project.run().document["dossier"]["crew"] == "other"
    project.repo.commit({STORY: "Cache the keys.\n"})
    assert project.run().document["dossier"]["crew"] == "delivery"


def test_a_models_words_trigger_nothing_from_a_commit(project):
    project.set_up(crew(build="backend"))
    project.script("backend", CACHE + "ASSUMPTION: fixes #12 for @octocat [skip ci] \x1b[2J\n")

    project.run()

    message = project.git("log", "-1", "--format=%B", "agent/US-12/backend")
    assert "octocat" in message
    assert not any(trigger in message for trigger in ("#12", "@octocat", "[skip ci]", "\x1b"))


def test_the_summary_says_what_to_do_next_and_transcripts_stay_out_of_the_tree(project):
    project.set_up(crew(build="backend"))
    project.script("backend", CACHE)

    result = project.run(form="text")

    assert result.out.startswith("GO  US-12")
    assert "git merge synthesis/US-12" in result.out
    assert "backend: build, round 1: delivered src/storage/cache.py" in result.err
    assert "tokens/s" in result.err
    assert "\x1b" not in result.out + result.err
    [transcript] = (project.repo.folder / ".git/crewgate/runs/US-12/audit").iterdir()
    assert "Keep recent keys" in transcript.read_text()
    assert "SIZE = 8" in transcript.read_text()
    assert project.git("diff", "--name-only", "main", "synthesis/US-12") == "src/storage/cache.py"


def test_progress_is_one_plain_line_a_step(project):
    project.set_up(crew(unused="backend"), checks={"unit": "sh -c 'echo \"a\"'"})
    project.script("backend", CACHE)

    result = project.run("delivery", form="text")

    lines = [line for line in result.err.splitlines() if not line.lower().startswith("warning")]
    assert [line for line in lines if line.startswith("unit")] == ["unit: passed"]
    [idle] = [line for line in lines if line.startswith("cloud")]
    assert idle.endswith(": not needed for this story")
    assert "not needed for this story\n" in result.out
    assert not any(word in result.err for word in ("echo", "started"))


def test_a_terminal_gets_live_progress(project, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    project.set_up(crew(build="backend"))
    project.script("backend", CACHE)
    screen, terminal = pty.openpty()

    with project.start(stderr=terminal, stdout=subprocess.DEVNULL) as process:
        os.close(terminal)
        shown = b""
        with os.fdopen(screen, "rb", buffering=0) as display:
            try:
                while chunk := display.read(4096):
                    shown += chunk
            except OSError:  # how Linux ends a terminal
                pass

    assert process.returncode == 0
    assert b"backend: build, round 1" in shown
    assert b"\x1b[2K" in shown


def test_the_reason_names_the_task_that_failed_and_not_one_that_was_skipped(project):
    project.set_up(crew(implement="backend", deploy=["cloud", "implement"]))
    project.script("backend", *["I would rather not."] * 20)

    assert "implement failed" in project.run().document["pmo_verdict"]["reason"]
