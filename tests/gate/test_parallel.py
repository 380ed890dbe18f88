import os
import subprocess
import sys

import pytest

from crewgate.gate.parallel import ITEMS_A_WORKER

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="needs two cores, on Linux"
)


def test_a_large_change_gets_the_same_verdict_on_several_cores(vault):
    sources = ["A = 1\n", "open('keys')\n", "def load(:\n"]
    vault.commit({"src/storage/old.py": sources[1]})
    files = {f"src/storage/m{n}.py": sources[n % 3] for n in range(3 * ITEMS_A_WORKER)}
    vault.change({**files, "src/storage/old.py": None})

    spread = vault.judge()

    assert spread.rules.count("FORB-01") == ITEMS_A_WORKER - 1
    assert spread.document == vault.verdict().document()


def test_a_worker_that_dies_gives_no_outcome():
    script = (
        "import os; from crewgate.gate.parallel import over_cores\n"
        "print(list(over_cores(lambda n: os._exit(0) if n == 7 else n, range(200))))"
    )

    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)

    assert (done.stdout, "died: run the command again" in done.stderr) == ("", True)
