import pytest

from crewgate.repository.git import Repository
from crewgate.sandbox import Sandbox


def python(code):
    return f'python3 -c "import mmap, os, time; {code}"'


HOLD = python("held = b'x' * (60 << 20); time.sleep(20)")


def run(project, command, policy=None, lower=None):
    with (
        Repository(project.folder) as repository,
        Sandbox(repository, setup=None, timeout=60, memory=policy, say=print) as sandbox,
        sandbox.copy_of(repository.commit("main")) as copy,
    ):
        return copy.run(command, 60, memory=lower)


@pytest.mark.parametrize(("policy", "lower"), [(100, None), (None, 100), (100, 5000)])
def test_processes_that_together_pass_the_cap_are_killed(project, policy, lower):
    exit_code, output = run(project, f"echo started; (setsid {HOLD} &); {HOLD}", policy, lower)

    assert exit_code == 137
    assert output.startswith("started")
    assert "more than the limit of 100 MB of memory" in output


@pytest.mark.parametrize(
    "code",
    ["reserved = mmap.mmap(-1, 1 << 30)", "shared = b'x' * (60 << 20); os.fork(); os.fork()"],
)
def test_reserved_and_shared_memory_do_not_add_up(project, code):
    assert run(project, python(f"{code}; time.sleep(0.5)"), 150) == (0, "")
