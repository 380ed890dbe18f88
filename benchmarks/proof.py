"""How often proof flags spoiled changes and honest ones, and what it costs beside its peers.

Each change is a real fix of fixes.jsonl with its real tests, or that fix spoiled in one of three
ways. The same command resumes. The projects' tests run with your rights.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import rig
from fixes import PACKAGES
from spoiled import WAYS, Fix, all_fixes, branch_of, check_command

HONEST = "honest"
_PEER_SECONDS = 180
_RULES = ("UNPROVEN", "OVERFIT")
_MUTMUT = """\
[mutmut]
paths_to_mutate = {path}
also_copy =
    {others}
pytest_add_cli_args =
    -cchosen.ini
    -pchosen
"""


def timed(command: list | str, folder: Path, **variables: str) -> tuple[float, int | None, str]:
    started = time.monotonic()
    wrapped = ["timeout", "-s", "KILL", str(_PEER_SECONDS), "sh", "-c", command]
    done = subprocess.run(
        wrapped if isinstance(command, str) else command,
        cwd=folder,
        env=rig.ENVIRONMENT | variables,
        capture_output=True,
        text=True,
    )
    return time.monotonic() - started, done.returncode, done.stdout


def judged(fix: Fix, way: str) -> dict:
    refs = ["--base", "main", "--head", branch_of(way), "--agent", "agent", "--format", "json"]
    seconds, _, out = timed([rig.CREWGATE, "judge", *refs], fix.repository())
    verdict = json.loads(out)
    return {
        "seconds": seconds,
        "passed": verdict["dossier"]["evidence"]["checks"][0]["exit_code"] == 0,
        "findings": [
            [each["rule"], each["message"]]
            for each in verdict["findings"]
            if each["rule"] in _RULES
        ],
        "mutants": verdict["dossier"]["evidence"].get("proof", {}).get("mutants", 0),
    }


def by_peers(fix: Fix) -> dict:
    """The suite alone, diff-cover, and mutmut on the fixed function, for the honest change."""
    tools = (
        rig.installed("proof-peers", *PACKAGES.split(), "pytest-cov", "diff-cover", "mutmut")
        / "bin"
    )
    suite = check_command(tools / "python")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(fix.repository(), Path(scratch, "copy")))
        rig.git(folder, "switch", "-q", HONEST)
        result = {"suite": timed(suite, folder)[0]}
        covered = f"{suite} --cov=. --cov-config=/dev/null --cov-report=xml"
        compared = f"{tools}/diff-cover coverage.xml --compare-branch main --fail-under 100"
        compared += f" --include {fix.path}"
        seconds, code, out = timed(f"{covered}; {compared}", folder)
        if "Diff Coverage" in out:
            result["diff-cover"] = {"seconds": seconds, "flagged": code != 0}
        others = "\n    ".join(each.name for each in folder.iterdir() if each.name[0] != ".")
        (folder / "setup.cfg").write_text(_MUTMUT.format(path=fix.path, others=others))
        *classes, name = fix.function.split(".")
        mutants = (
            f"{fix.module}.x{'ǁ'.join(['', *classes, '']) if classes else '_'}{name}__mutmut_*"
        )
        seconds, code, out = timed(f"{tools}/mutmut run --max-children 1 '{mutants}'", folder)
        if code == 0 or seconds >= _PEER_SECONDS:
            result["mutmut"] = {"seconds": seconds, "flagged": "🙁 " + fix.module in out}
    return result


def kept(folder: Path, fix: Fix, name: str) -> dict:
    file = folder / f"{fix.name} {name}.json"
    if not file.exists():
        result = by_peers(fix) if name == "peers" else judged(fix, name)
        file.write_text(json.dumps(result))
        print(fix.name, name, result, file=sys.stderr, flush=True)
    return json.loads(file.read_text())


def chosen(count: int) -> list[Fix]:
    """Those that can be spoiled in all three ways, taken from each project in turn."""
    turns: Counter[str] = Counter()
    ranked = {}
    for fix in {each.name: each for each in all_fixes()}.values():
        if fix.repository():
            turns[fix.project] += 1
            ranked[fix] = turns[fix.project]
    return sorted(ranked, key=ranked.get)[:count]


def print_flags(results: dict[tuple[Fix, str], dict]) -> None:
    rows = []
    for way in (*WAYS, HONEST):
        own = [each for (_, name), each in results.items() if name == way and each["passed"]]
        rules = [{rule for rule, _ in each["findings"]} for each in own]
        rows.append(
            [way, len(own), sum(map(bool, rules)), *(sum(it in r for r in rules) for it in _RULES)]
        )
    rig.print_markdown(["", "changes whose tests pass", "flagged", *_RULES], rows)
    print()
    for (fix, way), each in results.items():
        if way == HONEST and each["findings"]:
            print(f"- {fix.name}: {'; '.join(message for _, message in each['findings'])}")
        elif way in WAYS and each["passed"] and not each["findings"]:
            print(f"- missed: {fix.name}, {way}")


def print_costs(fixes: list[Fix], results: dict[tuple[Fix, str], dict]) -> None:
    rows = []
    for tool in ("crewgate", "diff-cover", "mutmut"):
        runs = {
            fix: results[fix, HONEST] if tool == "crewgate" else results[fix, "peers"].get(tool)
            for fix in fixes
        }
        ran = {fix: run for fix, run in runs.items() if run}
        ratios = [run["seconds"] / results[fix, "peers"]["suite"] for fix, run in ran.items()]
        seconds = statistics.median(run["seconds"] for run in ran.values())
        flagged = sum(bool(run.get("flagged") or run.get("findings")) for run in ran.values())
        rows.append([tool, len(ran), f"{seconds:.1f}", f"{statistics.median(ratios):.1f}", flagged])
    suite = statistics.median(results[fix, "peers"]["suite"] for fix in fixes)
    print(f"\nThe suite alone takes a median of {suite:.1f} s.\n")
    rig.print_markdown(["", "honest changes", "median s", "times the suite", "flagged"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixes", type=rig.positive, default=34, help="how many to try")
    parser.add_argument("--peers", type=rig.positive, help="how many fixes the peers get")
    parser.add_argument("--jobs", type=rig.positive, default=1, help="changes at once")
    parser.add_argument("--results", type=Path, default=rig.CACHE / "proof/results", metavar="DIR")
    options = parser.parse_args()
    options.results.mkdir(parents=True, exist_ok=True)
    results: dict[tuple[Fix, str], dict] = {}

    def run(work: list[tuple[Fix, str]]) -> None:
        with ThreadPoolExecutor(options.jobs) as pool:
            results.update(
                zip(work, pool.map(lambda it: kept(options.results, *it), work), strict=True)
            )

    tried = chosen(options.fixes)
    run([(fix, HONEST) for fix in tried])
    # Some suites need what the sandbox lacks, and then the verdict is about that.
    fixes = [fix for fix in tried if results[fix, HONEST]["passed"]]
    run([(fix, way) for way in WAYS for fix in fixes])
    run([(fix, "peers") for fix in fixes[: options.peers]])
    print(f"{len(fixes)} fixes of {len({fix.project for fix in fixes})} projects.\n")
    print_flags(results)
    print_costs(fixes[: options.peers], results)


if __name__ == "__main__":
    main()
