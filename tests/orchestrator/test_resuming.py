import os
import shutil
import signal

import pytest

from support.crews import CACHE, LIMITS, STORY, crew
from support.scripted_ollama import Dies, Hangs, file_reply


@pytest.fixture
def halfway(project):
    """A run that has finished one task, and whose model is thinking about the other."""
    project.set_up(crew(build="backend", expose=["cloud", "build"]))
    thinking = Hangs()
    project.script("backend", CACHE)
    project.script("cloud", thinking, LIMITS)
    # A shell's background jobs, CI's among them, inherit an ignored Ctrl-C.
    with project.start(preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        assert thinking.reached.wait(120)
        yield process
        process.kill()


@pytest.mark.parametrize(("how", "code"), [("SIGINT", 130), ("SIGTERM", 130), ("SIGKILL", -9)])
def test_a_stopped_run_resumes_without_redoing_finished_tasks(project, halfway, how, code):
    halfway.send_signal(getattr(signal, how))
    _, err = halfway.communicate(timeout=120)

    assert (halfway.returncode, "Traceback" in err) == (code, False)
    assert project.git("status", "--porcelain") == ""
    assert project.run().status == "GO"
    assert len(project.prompts("backend")) == 1
    assert len(project.git("worktree", "list").split("\n")) == 1


def test_a_second_run_of_the_workflow_is_refused(project, halfway):
    project.run().assert_refused("US-12 is already running")


# Every Git command that writes is a step at which the process can die.
KILLER = """#!/bin/sh
{git} "$@"; code=$?
case " $* " in *" update-ref "*|*" commit-tree "*|*" worktree add "*|*" update-index "*)
  echo >> {count}; [ "$(wc -l < {count})" = {step} ] && kill -9 $PPID;;
esac
exit $code
"""


@pytest.mark.parametrize("step", range(1, 17))
def test_kill_9_after_any_write_loses_nothing(project, tmp_path, monkeypatch, step):
    project.set_up(crew(build="backend"))
    opens = file_reply("src/storage/cache.py", "SIZE = len(open('keys').read())")
    project.script("backend", *[lambda asked: CACHE if "FORB-01 at" in asked.prompt else opens] * 9)
    killer = tmp_path / "git"
    killer.write_text(KILLER.format(git=shutil.which("git"), count=tmp_path / "count", step=step))
    killer.chmod(0o755)
    with monkeypatch.context() as patch:
        patch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
        assert project.run().code == -signal.SIGKILL

    assert project.run().status == "GO"
    assert [status for _, status in project.history()] == ["NON_CONFORME", "GO"]
    assert project.git("rev-list", "--count", "--no-merges", "main..synthesis/US-12") == "2"
    assert len(project.prompts("backend")) <= 3
    assert project.git("status", "--porcelain") == ""
    project.git("fsck", "--no-dangling")


def test_ollama_dying_stops_the_run_and_keeps_the_other_agents_work(project):
    project.set_up(crew(build="backend", expose="cloud"))
    project.script("backend", CACHE)
    project.script("cloud", *[Dies("src/api/lim")] * 9)

    project.run().assert_refused("Ollama")
    assert "pmo/verdicts" not in project.branches()
    project.ollama._replies.clear()
    project.script("cloud", LIMITS)

    assert project.run().status == "GO"
    assert len(project.prompts("backend")) == 1


def test_a_finished_run_needs_no_model_and_records_nothing_more(project):
    project.set_up(crew(build="backend"))
    project.script("backend", CACHE)
    first = project.run()
    project.ollama.stop()

    assert project.run().document == first.document
    project.git("merge", "synthesis/US-12")
    assert project.run().document == first.document
    assert len(project.verdicts()) == 1


@pytest.mark.parametrize(
    ("edit", "flags"),
    [
        ({STORY: "Cache sixteen keys.\n"}, ()),
        ({"README.md": "HEAD moves\n"}, ()),
        ({}, ("--fresh",)),
        ({}, ("--model", "larger")),
    ],
)
def test_a_new_round_keeps_the_old_branches_reachable(project, edit, flags):
    project.set_up(crew(build="backend", expose="cloud"))
    project.script("backend", CACHE, file_reply("src/storage/cache.py", "SIZE = 16"))
    project.script("cloud", LIMITS)
    old = project.run().document["subject"]["head"]
    if edit:
        project.repo.commit(edit)

    result = project.run(*flags)

    assert result.document["dossier"]["round"] == 2
    assert project.delivered("src/storage/cache.py") == "SIZE = 16"
    assert project.git("rev-parse", "crewgate-archive/US-12/1/synthesis") == old
    assert "agent/US-12/cloud" not in project.branches()


def test_a_persons_commit_on_the_synthesis_is_kept_and_judged(project):
    project.set_up(crew(build="backend"))
    project.script("backend", CACHE)
    project.run()
    project.git("switch", "-q", "synthesis/US-12")
    project.repo.commit({"src/storage/disk.py": "open('keys')\n"})
    project.run().assert_refused("synthesis/US-12 is checked out")
    project.git("switch", "-q", "main")

    result = project.run()

    assert (result.status, result.findings[0]["path"]) == ("NON_CONFORME", "src/storage/disk.py")


def test_a_damaged_journal_names_its_fix(project):
    project.set_up(crew(build="backend"))
    project.script("backend", CACHE, CACHE)
    project.run()
    (project.repo.folder / ".git/crewgate/runs/US-12/journal.json").write_text("{")

    project.run().assert_refused("--fresh")
    assert project.run("--fresh").status == "GO"


@pytest.mark.parametrize("option", [("--samples", "3"), ("--context", "8192"), ("--timeout", "99")])
@pytest.mark.usefixtures("story_needs_no_test")
def test_a_failed_run_starts_anew_with_a_new_option_and_one_that_passed_does_not(project, option):
    checks = {"sized": "! grep -s 'SIZE = 1' src/storage/cache.py"}
    project.set_up(crew(build="backend"), checks=checks, max_rework=0)
    project.script("backend", CACHE.replace("8", "1"), CACHE)
    assert project.deliver().status == "ESCALADE"

    again = project.run(*option)

    assert (again.status, f"{option[0]} changed" in again.err) == ("GO", True)
    assert project.run("--samples", "5").status == "GO"
    assert len(project.prompts("backend")) == 2
