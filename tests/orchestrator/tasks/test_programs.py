import os
import signal
import time
from pathlib import Path

import pytest

from crewgate.base.errors import CrewgateError
from support.crews import LIMITS, amended, crew

WRITE = "echo 'SIZE = 8' > src/storage/cache.py"


def scripted(script, *words, tasks=None, **keys):
    command = ["sh", "-c", script, "sh", *words]
    team = crew("sequential", **(tasks or {"build": "backend"}))
    return amended(team, agents={"backend": {"command": command}}, **keys)


def is_alive(pid):
    stat = Path(f"/proc/{pid}/stat")
    return stat.exists() and stat.read_text().rpartition(") ")[2][0] != "Z"


def test_its_own_commits_are_committed_afresh_and_reach_no_branch(project, monkeypatch):
    script = f"""{WRITE}; git add -A; git commit -qm 'Mine' -m 'Agent: cloud'
        git branch pmo/verdicts; git config core.hooksPath /x
        echo 'x = 1' > src/storage/loose.py; echo junk > src/storage/a.log
        echo kept > src/storage/b.log; git add -f src/storage/b.log
        echo 'ASSUMPTION: eight will do'; test -z "$GITHUB_TOKEN" """
    project.set_up(scripted(script), {".gitignore": "*.log\n"})
    project.ollama.stop()
    monkeypatch.setenv("GITHUB_TOKEN", "for the forge alone")

    verdict = project.deliver()

    [delivery] = verdict.dossier.deliveries
    assert verdict.status == "GO"
    assert delivery.files == [f"src/storage/{name}" for name in ("b.log", "cache.py", "loose.py")]
    assert delivery.assumptions == ["eight will do"]
    assert project.git("log", "--format=%an", "main..agent/US-12/backend") == "backend"
    assert "Model: program sh" in project.git("log", "-1", "agent/US-12/backend")
    assert "hookspath" not in project.git("config", "--local", "--list")


def test_the_task_comes_as_a_word_a_file_and_the_input(project):
    script = 'cd src/storage; cat > in.txt; cp "$2" file.txt; printf "%s\\n" "$1" > word.txt'
    script += '; echo "$3" > files.txt'
    described = {"build": {"description": "Change src/storage/a.py, not $(touch x) {task_file}"}}
    team = amended(scripted(script, "{task}", "{task_file}", "{files}"), tasks=described)
    project.set_up(team, {"src/storage/a.py": ""})

    assert project.deliver().status == "GO"
    [task] = {project.delivered(f"src/storage/{name}.txt") for name in ("in", "file", "word")}
    assert "not $(touch x) {task_file}" in task
    assert "Direct filesystem access" in task
    assert project.delivered("src/storage/files.txt") == "src/storage/a.py"


def test_an_overstep_is_caught_taken_back_and_reworked(project):
    script = f"{WRITE}; grep -q PERIMETER || echo 'x = 1' > src/api/extra.py"
    project.set_up(scripted(script))

    assert project.deliver().status == "GO"
    assert [status for _, status in project.history()] == ["NON_CONFORME", "GO"]
    assert project.git("diff", "--name-only", "main", "synthesis/US-12") == "src/storage/cache.py"


def test_a_program_that_keeps_overstepping_goes_to_a_human(project):
    project.set_up(scripted(f"{WRITE}; echo '# mine' >> contracts/pmo.yaml"), max_rework=1)

    verdict = project.deliver()

    assert (verdict.status, verdict.gate) == ("ESCALADE", "EXCEPTION")


def test_another_agents_work_survives_an_overstep_on_it(project):
    script = f"{WRITE}; grep -q PERIMETER || echo 'LIMIT = 9' > src/api/limits.py"
    project.set_up(scripted(script, tasks={"expose": "cloud", "build": "backend"}), max_rework=1)
    project.script("cloud", LIMITS)

    project.deliver()

    assert project.delivered("src/api/limits.py") == "LIMIT = 3"


def test_a_failure_keeps_the_work_and_never_passes(project):
    project.set_up(scripted(f"{WRITE}; rm -rf .git; echo out of credit >&2; exit 7"))

    verdict = project.deliver()

    assert verdict.status == "ESCALADE"
    assert "sh failed with exit code 7: out of credit" in verdict.pmo_verdict.reason
    assert project.delivered("src/storage/cache.py") == "SIZE = 8"


def test_a_silent_program_is_ended_with_its_children(project, tmp_path):
    project.set_up(scripted(f"{WRITE}; sleep 600 & echo $! > {tmp_path}/pid; wait"))

    done = project.run("--timeout", "2")

    assert (done.status, project.delivered("src/storage/cache.py")) == ("ESCALADE", "SIZE = 8")
    assert "silent for 2 s" in done.out
    assert not is_alive((tmp_path / "pid").read_text().strip())


def test_a_breaker_ends_a_program_that_keeps_talking(project):
    breaker = {"maxTotalDurationSeconds": 1}
    project.set_up(scripted("while :; do echo busy; sleep 0.1; done", circuitBreaker=breaker))

    assert "maxTotalDurationSeconds" in project.deliver().pmo_verdict.reason


def test_the_program_dies_with_crewgate_and_the_run_resumes(project, tmp_path):
    pid = tmp_path / "pid"
    project.set_up(scripted(f"{WRITE}; test -e {pid} || {{ echo $$ > {pid}; sleep 600; }}"))
    with project.start() as running:
        while not (pid.exists() and pid.read_text()):
            assert running.poll() is None
            time.sleep(0.05)
        os.kill(running.pid, signal.SIGKILL)

    assert project.deliver().status == "GO"
    assert not is_alive(pid.read_text().strip())


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ({"command": ["no-such-coder"]}, "'no-such-coder', which is not on PATH"),
        ({"command": "aider --yes"}, "a list of words"),
        ({"command": ["sh"], "class": "a.py:A"}, "keep one"),
        ({"class": "../a.py:A"}, "path/to/file.py:Name"),
        ({"class": "crews/a.py:A"}, "not in the base commit"),
    ],
)
def test_a_producer_that_cannot_run_is_named(project, keys, problem):
    project.set_up(amended(crew(build="backend"), agents={"backend": keys}))

    with pytest.raises(CrewgateError, match=problem):
        project.deliver()


def test_it_gets_only_the_variables_that_its_crew_names_and_no_value_is_recorded(
    project, monkeypatch
):
    team = scripted(f'{WRITE}; echo "ASSUMPTION: got $MODEL_KEY and [$CLOUD_KEY]"')
    project.set_up(amended(team, agents={"backend": {"env": ["MODEL_KEY"]}}))
    monkeypatch.setenv("MODEL_KEY", "plum-tree-orchard")
    monkeypatch.setenv("CLOUD_KEY", "quince-tree-orchard")

    [delivery] = project.deliver().dossier.deliveries

    assert delivery.assumptions == ["got $MODEL_KEY and []"]
