"""How much working code one model gives: asked once, through aider, and through crewgate.

Each story is a HumanEval problem. Its docstring's examples are the visible check, and its own
tests are hidden. It takes hours: the same command resumes, and time spent suspended is not counted.
The model's code runs with your rights, so use a machine that you can throw away.
"""

import argparse
import json
import shutil
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import rig
from humaneval import Problem, problems
from token_meter import token_meter
from yield_contenders import AIDER, CONTENDERS

from crewgate.llm.hosts import find_host

_TICK = 0.2
_SUSPENDED = 3  # seconds between two ticks


class SharedClock:
    """Splits the passing time evenly between the stories at work, so their times add up."""

    def __init__(self) -> None:
        self.seconds: dict[Path, float] = {}
        self.lock = threading.Lock()
        threading.Thread(target=self._tick, daemon=True).start()

    def _tick(self) -> None:
        while True:
            before = time.monotonic()
            time.sleep(_TICK)
            passed = time.monotonic() - before
            with self.lock:
                for story in self.seconds if passed < _SUSPENDED else ():
                    self.seconds[story] += passed / len(self.seconds)


def solve(name: str, problem: Problem, model: str, folder: Path, clock: SharedClock) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    with clock.lock:
        clock.seconds[folder] = 0
    try:
        with token_meter(find_host(None).url) as meter:
            attempt = CONTENDERS[name](problem, model, meter.url, folder)
    finally:
        with clock.lock:
            seconds = clock.seconds.pop(folder)
    if meter.unanswered or not meter.reply_tokens:
        raise RuntimeError(f"Ollama failed {name} on problem {problem.number}; see {folder}")
    result = {
        "solved": problem.is_solved_by(attempt.code),
        "prompt_tokens": meter.prompt_tokens,
        "reply_tokens": meter.reply_tokens,
        "seconds": round(seconds, 1),
        "verdict": attempt.verdict,
        "findings": attempt.findings,
    }
    (folder / "result.json").write_text(json.dumps(result))
    print(name, problem.number, result, file=sys.stderr, flush=True)


def row(name: str, results: list[dict]) -> list[object]:
    passed = [each for each in results if each["verdict"] in ("GO", "RESERVE")]
    wrong, right = ([each for each in passed if each["solved"] is it] for it in (False, True))
    totals = [sum(each[key] for each in results) for key in ("prompt_tokens", "reply_tokens")]
    return [
        name,
        f"{sum(each['solved'] for each in results)} of {len(results)}",
        *(f"{total:,}" for total in totals),
        f"{sum(each['seconds'] for each in results) / 60:.1f}",
        f"{len(wrong)} of {len(passed)}" if passed else "",
        *(
            f"{sum(bool(it['findings']) for it in some)} of {len(some)}" if passed else ""
            for some in (wrong, right)
        ),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True, help="its name on the Ollama at OLLAMA_HOST")
    parser.add_argument("--jobs", type=rig.positive, default=1, help="stories at once")
    parser.add_argument("--only", choices=CONTENDERS, action="append", help="run just these now")
    parser.add_argument("--first", type=int, default=0, help="tune with another first problem")
    parser.add_argument("--every", type=rig.positive, default=5)
    parser.add_argument("--results", type=Path, default=rig.CACHE / "yield", metavar="DIR")
    options = parser.parse_args()
    chosen, clock = problems()[options.first :: options.every], SharedClock()
    if "aider" in (options.only or CONTENDERS):
        rig.installed(AIDER)
    kept = options.results.resolve() / options.model.replace("/", "-").replace(":", "-")
    folders = {
        (name, each): kept / name / str(each.number) for name in CONTENDERS for each in chosen
    }
    with ThreadPoolExecutor(options.jobs) as pool:
        runs = [
            pool.submit(solve, name, problem, options.model, folder, clock)
            for (name, problem), folder in folders.items()
            if name in (options.only or CONTENDERS) and not (folder / "result.json").exists()
        ]
    head = ["", "solved", "prompt tokens", "reply tokens", "minutes", "passed, yet wrong"]
    head += ["wrong ones with a finding", "right ones with a finding"]
    rows = []
    for name in CONTENDERS:
        files = [folders[name, problem] / "result.json" for problem in chosen]
        rows.append(row(name, [json.loads(file.read_text()) for file in files if file.exists()]))
    rig.print_markdown(head, rows)
    if faults := [str(fault) for run in runs if (fault := run.exception())]:
        sys.exit("\n".join([*faults, "The same command tries these again."]))


if __name__ == "__main__":
    main()
