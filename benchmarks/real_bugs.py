"""How many real bugs one model fixes: asked once, through aider, and through crewgate.

The bugs are those of real_bugs.yaml, built from releases on the package index, and judged by the
tests that came with upstream's fix. It starts Ollama, and keeps the model loaded for the whole run.
With OPENAI_BASE_URL it uses that llama-server instead. It takes hours, and the same command
resumes. The model's code runs with your rights, so use a machine that you can throw away.
"""

import argparse
import json
import os
import re
import shutil
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import rig
from bug_contenders import AIDER, CONTENDERS, Server
from bugs import Bug, bugs
from fixes import test_environment
from token_meter import CONTEXT_TOKENS, token_meter

from crewgate.llm.model import Connection, Message
from crewgate.llm.ollama.downloads import server_tag
from crewgate.llm.ollama.process import local_server
from crewgate.llm.ollama.server import connect

_SECTION = re.compile(r"^## ([\w, ]+) \((\d{4}-\S+)\)\n\n`+\n(.*)", re.MULTILINE)


_VERDICTS = ("GO", "RESERVE", "ESCALADE", "NON_CONFORME", "none")


@contextmanager
def model_server(model: str) -> Iterator[Server]:
    if url := os.environ.get("OPENAI_BASE_URL"):
        yield Server(url.removesuffix("/v1"), model, is_ollama=False)
        return
    program = shutil.which("ollama") or sys.exit("Put ollama on PATH, or set OPENAI_BASE_URL")
    with local_server(program, {"OLLAMA_KEEP_ALIVE": "-1", "OLLAMA_NO_CLOUD": "1"}) as url:
        # Fetching and loading the model are no part of any bug's time.
        with connect(url, Connection(context_tokens=CONTEXT_TOKENS)) as ollama:
            ollama.model(model).chat([Message("user", "Hello")], max_tokens=1, temperature=0)
        yield Server(url, server_tag(model), is_ollama=True)


def attempt(name: str, bug: Bug, server: Server, seconds: int, folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    project = bug.check_out(folder / "project")
    with token_meter(server.url) as meter:
        metered = replace(server, url=meter.url, reads_until=lambda: meter.reads_until)
        started = time.monotonic()
        done = CONTENDERS[name](bug, project, metered, seconds)
        spent = seconds if done.is_out_of_time else time.monotonic() - started
    is_changed = bool(rig.git(project, "diff", "main", "--name-only"))
    result = {
        "fixed": is_changed and bug.is_fixed_in(project),
        "says_fixed": done.says_fixed,
        "read": done.read or meter.prompt_tokens,
        "written": meter.reply_tokens,
        "seconds": round(spent, 1),
        "detail": done.detail,
    }
    (folder / "result.json").write_text(json.dumps(result))
    print(name, bug.id, {**result, "detail": "…"}, file=sys.stderr, flush=True)


def row(name: str, results: dict[Bug, dict]) -> list[object]:
    fixed = [bug for bug, each in results.items() if each["fixed"]]
    claimed = [each for each in results.values() if each["says_fixed"]]
    held_out = [bug for bug in results if bug.is_held_out]
    read, written, seconds = (
        sum(each[key] for each in results.values()) for key in ("read", "written", "seconds")
    )
    costs = [f"{read:,} + {written:,}", f"{seconds / 60:.1f}"]
    if fixed:
        costs += [f"{(read + written) / len(fixed):,.0f}", f"{seconds / 60 / len(fixed):.1f}"]
    return [
        name,
        f"{len(fixed)} of {len(results)}",
        f"{sum(bug in fixed for bug in held_out)} of {len(held_out)}",
        f"{sum(not each['fixed'] for each in claimed)} of {len(claimed)}",
        *(costs if fixed else [*costs, "", ""]),
    ]


def by_verdict(results: list[dict]) -> list[list[object]]:
    """crewgate's runs, by what the hidden tests say of them and by who wrote the fix."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for each in results:
        searches = [s for s in each["detail"].get("searches", ()) if s.get("fixed")]
        what = "a right fix" if each["fixed"] else "a wrong fix" if searches else "no fix"
        if searches:
            what += ", by a pattern" if searches[0].get("by_pattern") else ", by the model"
        counts[what][each["detail"]["verdict"]] += 1
    return [[what, *(counts[what][status] for status in _VERDICTS)] for what in sorted(counts)]


def by_request(folders: list[Path]) -> list[list[object]]:
    """From crewgate's transcripts. A sample's time includes its prompt and its tests."""
    samples: dict[str, list[tuple[float, bool]]] = defaultdict(list)
    for folder in folders:
        for file in folder.glob("project/.git/crewgate/runs/*/audit/round-1-implement.md"):
            started = None
            for title, when, text in _SECTION.findall(file.read_text()):
                moment = datetime.fromisoformat(when)
                started = started or moment
                if title.startswith("Sample"):
                    seconds, started = (moment - started).total_seconds(), moment
                    samples[title.partition(", ")[2]].append((seconds, text == "passes"))
    return [
        [way, len(each), f"{sum(s for s, _ in each) / 60:.1f}", sum(passes for _, passes in each)]
        for way, each in sorted(samples.items())
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True, help="as `crewgate run` takes it")
    parser.add_argument("--seconds", type=rig.positive, default=120, help="for each bug")
    parser.add_argument("--only", choices=CONTENDERS, action="append", help="run just these now")
    parser.add_argument("--bug", action="append", help="run just these now")
    parser.add_argument("--tuning", action="store_true", help="leave the held-out bugs alone")
    parser.add_argument("--results", type=Path, default=rig.CACHE / "real-bugs", metavar="DIR")
    options = parser.parse_args()
    kept = options.results.resolve() / f"{re.sub('[/:]', '-', options.model)}-{options.seconds}"
    chosen = [bug for bug in bugs() if not (options.tuning and bug.is_held_out)]
    test_environment()
    if "aider" in (options.only or CONTENDERS):
        rig.installed(AIDER)
    files = {(n, bug): kept / n / bug.id / "result.json" for n in CONTENDERS for bug in chosen}
    due = [
        (name, bug)
        for (name, bug), file in files.items()
        if name in (options.only or [name]) and bug.id in (options.bug or [bug.id])
        if not file.exists()
    ]
    if due:
        with model_server(options.model) as server:
            for name, bug in due:
                attempt(name, bug, server, options.seconds, files[name, bug].parent)
    results: dict[str, dict[Bug, dict]] = defaultdict(dict)
    for (name, bug), file in files.items():
        if file.exists():
            results[name][bug] = json.loads(file.read_text())
    rows = [row(name, each) for name, each in results.items()]
    head = ["", "fixed", "of those held out", "passed, yet wrong", "tokens read + written"]
    rig.print_markdown([*head, "minutes", "tokens a fix", "minutes a fix"], rows)
    print()
    rig.print_markdown(["crewgate", *_VERDICTS], by_verdict(list(results["crewgate"].values())))
    print()
    folders = [kept / "crewgate" / bug.id for bug in chosen]
    rig.print_markdown(["crewgate's request", "samples", "minutes", "passed"], by_request(folders))


if __name__ == "__main__":
    main()
