"""How many real features one model delivers: through crewgate, and through mini-swe-agent.

The stories are those of real_features.yaml, built from releases on the package registries, and
judged by the tests that came with upstream's change. It needs bubblewrap, Node.js, and a model
server at OPENAI_BASE_URL. The same command resumes, and several may share one --results.
"""

import argparse
import json
import os
import shutil
import sys
from dataclasses import asdict
from pathlib import Path

import rig
from feature_checks import faults_of
from feature_contenders import CONTENDERS, Server
from feature_stories import Story, stories


def attempt(name: str, story: Story, server: Server, folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    project = story.check_out(folder / "project")
    result = asdict(CONTENDERS[name](story, project, server))
    result["tests_pass"] = story.is_delivered_in(project)
    (folder / "result.json").write_text(json.dumps(result))
    print(name, story.id, result, file=sys.stderr, flush=True)


def verify(chosen: list[Story]) -> bool:
    is_sound = True
    for story in chosen:
        faults = list(faults_of(story))
        summary = f"{story.id}: {len(story.patch)} files, {len(story.hidden_tests())} hidden tests"
        print(summary, *faults, sep="\n  ", flush=True)
        is_sound &= not faults
    return is_sound


def totals(results: list[dict]) -> list[object]:
    claimed = [each for each in results if each["called_done"]]
    right = sum(each["tests_pass"] for each in claimed)
    read, written, calls, interruptions, seconds = (
        sum(each[key] for each in results)
        for key in ("read", "written", "calls", "interruptions", "seconds")
    )
    return [
        f"{right} of {len(results)}",
        len(claimed) - right,
        sum(each["tests_pass"] for each in results) - right,
        f"{read:,} + {written:,}",
        calls,
        interruptions,
        f"{seconds / 60:.1f}",
    ]


def report(kept: Path, listed: list[Story]) -> None:
    summary, details = [], []
    for half, is_held_out in (("held out", True), ("tuning", False)):
        for name in CONTENDERS:
            files = {
                story.id: kept / name / story.id / "result.json"
                for story in listed
                if story.held_out == is_held_out
            }
            results = {
                id: json.loads(file.read_text()) for id, file in files.items() if file.exists()
            }
            if results:
                summary.append([half, name, *totals(list(results.values()))])
            for id, each in results.items():
                tests = "pass" if each["tests_pass"] else "fail"
                details.append([id, name, each["verdict"], tests, *totals([each])[3:]])
    costs = ["tokens read + written", "model calls", "interruptions", "minutes"]
    ends = ["delivered", "wrong, yet called done", "right, yet not called done"]
    rig.print_markdown(["stories", "", *ends, *costs], summary)
    print()
    rig.print_markdown(["story", "", "verdict", "hidden tests", *costs], details)


def main() -> None:
    everything = stories()
    ids = [story.id for story in everything]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="its name on the server")
    parser.add_argument("--only", choices=CONTENDERS, action="append", help="run just these now")
    parser.add_argument("--story", choices=ids, action="append", metavar="ID", help="likewise")
    parser.add_argument("--tuning", action="store_true", help="leave the held-out stories alone")
    parser.add_argument("--results", type=Path, default=rig.CACHE / "real-features", metavar="DIR")
    parser.add_argument("--report", action="store_true", help="run nothing, and print the tables")
    parser.add_argument("--verify", action="store_true", help="check the list, with no model")
    options = parser.parse_args()
    listed = [story for story in everything if not (options.tuning and story.held_out)]
    chosen = [story for story in listed if story.id in (options.story or ids)]
    if options.verify:
        sys.exit(0 if verify(chosen) else 1)
    if not options.model:
        parser.error("--model is required")
    kept = options.results.resolve() / options.model.replace("/", "-")
    server = Server(os.environ.get("OPENAI_BASE_URL", "http://127.0.0.1:8080/v1"), options.model)
    for name in [] if options.report else options.only or CONTENDERS:
        for story in chosen:
            if not (kept / name / story.id / "result.json").exists():
                attempt(name, story, server, kept / name / story.id)
    report(kept, listed)


if __name__ == "__main__":
    main()
