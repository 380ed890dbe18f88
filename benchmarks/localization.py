"""How often the function that a real fix changed is ranked first, or among the first three.

No model is called. The fixes are those of fixes.jsonl, which find_fixes.py wrote. Each story is
the body of the test that came with the fix, without its name, docstring and comments; that test
is the failing example. The older release's own tests are the passing ones. It resumes.
"""

import argparse
import ast
import json
import pickle
import shlex
import statistics
import sys
import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import releases
import rig
from fixes import test_environment, with_tests_of

from crewgate.agents.repair.ranking import Index, Suspect, is_indexed, rank
from crewgate.agents.repair.sites import Site
from crewgate.agents.task.asking import render
from crewgate.agents.task.assignment import EarlierWork
from crewgate.orchestrator.team.assignments import assertion_in
from crewgate.repository.git import Repository
from crewgate.sandbox import Sandbox
from crewgate.sandbox.tracing import Trace, trace_of

KEPT = rig.CACHE / "localization"
SUITE_SECONDS = 10
MEMORY = 2048


def fixes() -> list[dict]:
    return list(map(json.loads, Path(__file__).with_name("fixes.jsonl").read_text().splitlines()))


def story_of(fix: dict) -> str:
    path, *names = fix["test"].partition("[")[0].split("::")
    tree = ast.parse((releases.source(fix["project"], fix["new"]) / path).read_text())
    functions = (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef))
    test = next((node for node in functions if node.name == names[-1]), None)
    body = test.body[bool(ast.get_docstring(test)) :] if test else []
    code = "\n".join(map(ast.unparse, body))
    return f"# This example fails\n\n```python\n{code}\n```\n"


def observed(fix: dict) -> tuple[str, Trace]:
    """The example's output, and the trace of the example and of the suite."""
    release = f"{fix['project']}-{fix['old']}"
    before, after = (releases.source(fix["project"], fix[key]) for key in ("old", "new"))
    output, trace = _kept(f"{release}-{fix['function']}", before, after, [fix["test"]])
    return output, replace(trace, passing=_kept(release, before, before, [])[1].passing)


def _kept(name: str, code: Path, tests: Path, chosen: list[str]) -> tuple[str, Trace]:
    file = KEPT / f"{name}.pickle"
    if not file.exists():
        options = "-q -c /dev/null --rootdir . --continue-on-collection-errors -p no:cacheprovider"
        command = f"{test_environment()}/bin/python -m pytest {options} {shlex.join(chosen)}"
        with tempfile.TemporaryDirectory() as scratch:
            tree = with_tests_of(code, tests, Path(scratch, "tree"))
            (tree / ".gitignore").unlink(missing_ok=True)
            with (
                Repository(rig.start_repository(tree, {})) as repository,
                Sandbox(repository, setup=None, timeout=60, say=lambda _: None) as sandbox,
            ):
                head = repository.commit("HEAD")
                # The sandbox shows an environment only once a command has named it.
                output = sandbox.result(head, "example", command if chosen else f": {command}")
                with sandbox.copy_of(head) as copy:
                    trace = trace_of(copy, command, SUITE_SECONDS, MEMORY, fails=bool(chosen))
        KEPT.mkdir(parents=True, exist_ok=True)
        file.write_bytes(pickle.dumps((output.output, trace)))
    return pickle.loads(file.read_bytes())


def index_of(fix: dict) -> Index:
    tree = releases.source(fix["project"], fix["old"])
    paths = (file.relative_to(tree).as_posix() for file in sorted(tree.rglob("*.py")))
    return Index({p: (tree / p).read_text(errors="replace") for p in paths if is_indexed(p)})


def first_prompt(index: Index, suspect: Suspect, story: str, output: str, trace: Trace) -> str:
    job = SimpleNamespace(story=story, earlier=EarlierWork())
    site = Site(suspect, index, trace, output)
    return render("repair", job=job, site=site, failure=assertion_in(output), miss="")


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    places: dict[str, list[int]] = defaultdict(list)
    prompts = []
    for number, fix in enumerate(fixes(), 1):
        index, story, (output, trace) = index_of(fix), story_of(fix), observed(fix)
        ranked = rank(index, story, output, trace)
        place = _place_in(ranked, fix)
        places["with the example run"].append(place)
        places["of those, the third that was held out"] += [place] * (number % 3 == 0)
        places["from the story's text alone"].append(_place_in(rank(index, story), fix))
        prompts += [len(first_prompt(index, each, story, output, trace)) for each in ranked[:1]]
    rows = [
        [
            name,
            len(each),
            *(f"{sum(p <= most for p in each) / len(each):.0%}" for most in (1, 3, 5)),
        ]
        for name, each in places.items()
    ]
    rig.print_markdown(["", "fixes", "first", "first three", "first five"], rows)
    print(f"\nThe first prompt's median length is {statistics.median(prompts):,.0f} characters.")


def _place_in(ranked: list[Suspect], fix: dict) -> int:
    found = [(each.function.path, each.function.name) for each in ranked]
    wanted = fix["path"], fix["function"]
    return found.index(wanted) + 1 if wanted in found else sys.maxsize


if __name__ == "__main__":
    main()
