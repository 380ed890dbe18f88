"""Types every command of docs/tutorial.md into one shell, and compares what it prints."""

import os
import re
import subprocess
import sys
from pathlib import Path

from support.scripted_ollama import file_reply

ROOT = Path(__file__).parents[1]
FLOOR = "def total(prices, discount=0):\n    return max(sum(prices) - discount, 0)"
END = "--- end of a step ---"


def steps(page):
    """Each script, with the output that the page shows for it, or None."""
    for kind, text in re.findall(r"^```(sh|console)\n(.*?)^```", page, re.M | re.S):
        if kind == "console":
            yield from re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.M)
        elif not text.startswith("pip install"):
            yield text, None


def shows(printed, shown):
    """Whether every shown line was printed, in order. An ellipsis stands for any text."""
    lines = iter(line.rstrip() for line in printed.splitlines())
    patterns = (".*".join(map(re.escape, line.split("…"))) for line in shown.splitlines() if line)
    return all(any(re.fullmatch(pattern, line) for line in lines) for pattern in patterns)


def test_the_tutorial_works_as_written_and_gives_the_readme_its_verdict(tmp_path, ollama):
    wanted = list(steps((ROOT / "docs/tutorial.md").read_text()))
    ollama.script("backend", file_reply("shop/cart.py", FLOOR))
    Path(os.environ["GIT_CONFIG_GLOBAL"]).write_text("[user]\nname=You\nemail=you@example.com\n")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    # Each step's exit code is printed, and then restored for a following `echo $?`.
    script = "".join(f'{text}\ns=$?; echo "{END}$s"; (exit $s)\n' for text, _ in wanted)

    done = subprocess.run(
        ["bash", "-c", f"exec 2>&1\n{script}"],
        cwd=tmp_path,
        env={**os.environ, "PATH": path, "OLLAMA_HOST": ollama.host},
        capture_output=True,
        text=True,
    )

    results = re.findall(rf"(.*?){END}(\d+)\n", done.stdout, re.S)
    for (command, shown), (printed, code) in zip(wanted, results, strict=True):
        assert shows(printed, shown or ""), f"Correct the tutorial: `{command}` prints\n{printed}"
        assert int(code) == {"NON_CONFORME": 1, "ESCALADE": 3}.get((shown or "").split(" ")[0], 0)
    assert (tmp_path / "shop/shop/cart.py").read_text() == f"{FLOOR}\n"
    [verdict] = [shown for _, shown in steps((ROOT / "README.md").read_text()) if shown][:1]
    assert any(shows(printed, verdict) for printed, _ in results), "Correct the README's verdict"
