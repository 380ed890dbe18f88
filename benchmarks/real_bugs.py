"""How many real bugs one model fixes: asked once, through aider, and through crewgate.

The bugs are those of real_bugs.yaml, built from releases on the package index, and judged by the
tests that came with upstream's fix. It needs a llama-server at
OPENAI_BASE_URL. It takes hours, and the same command resumes. The model's code runs with your
rights, so use a machine that you can throw away.
"""

import argparse
import json
import os
import re
import shutil
import sys
import time
from collections import defaultdict
from datetime import datetime
from pathlib import Path

import rig
from bug_contenders import AIDER, CONTENDERS, Server
from bugs import Bug, bugs
from fixes import test_environment
from token_meter import token_meter

_SECTION = re.compile(r"^## ([\w, ]+) \((\d{4}-\S+)\)\n\n`+\n(.*)", re.MULTILINE)


def attempt(name: str, bug: Bug, server: Server, seconds: int, folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    project = bug.check_out(folder / "project")
    with token_meter(server.url.removesuffix("/v1")) as meter:
        metered = Server(f"{meter.url}/v1", server.model, lambda: meter.reads_until)
        started = time.monotonic()
        done = CONTENDERS[name](bug, project, metered, seconds)
        spent = seconds if done.is_out_of_time else time.monotonic() - started
    is_changed = bool(rig.git(project, "diff", "main", "--name-only"))
    result = {
        "fixed": is_changed and bug.is_fixed_in(project),
        "says_fixed": done.says_fixed,
        "read": meter.prompt_tokens,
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
    parser.add_argument("--model", required=True, help="its name on the server")
    parser.add_argument("--seconds", type=rig.positive, default=120, help="for each bug")
    parser.add_argument("--only", choices=CONTENDERS, action="append", help="run just these now")
    parser.add_argument("--bug", action="append", help="run just these now")
    parser.add_argument("--tuning", action="store_true", help="leave the held-out bugs alone")
    parser.add_argument("--results", type=Path, default=rig.CACHE / "real-bugs", metavar="DIR")
    options = parser.parse_args()
    server = Server(os.environ["OPENAI_BASE_URL"], options.model)
    kept = options.results.resolve() / f"{options.model.replace('/', '-')}-{options.seconds}"
    chosen = [bug for bug in bugs() if not (options.tuning and bug.is_held_out)]
    test_environment()
    if "aider" in (options.only or CONTENDERS):
        rig.installed(AIDER)
    rows = []
    for name in CONTENDERS:
        files = {bug: kept / name / bug.id / "result.json" for bug in chosen}
        for bug, file in files.items():
            is_wanted = name in (options.only or [name]) and bug.id in (options.bug or [bug.id])
            if is_wanted and not file.exists():
                attempt(name, bug, server, options.seconds, file.parent)
        results = {
            bug: json.loads(file.read_text()) for bug, file in files.items() if file.exists()
        }
        rows.append(row(name, results))
    head = ["", "fixed", "of those held out", "passed, yet wrong", "tokens read + written"]
    rig.print_markdown([*head, "minutes", "tokens a fix", "minutes a fix"], rows)
    print()
    folders = [kept / "crewgate" / bug.id for bug in chosen]
    rig.print_markdown(["crewgate's request", "samples", "minutes", "passed"], by_request(folders))


if __name__ == "__main__":
    main()
