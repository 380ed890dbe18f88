"""Counts how often a model objects to short, correct changes, and how often a human is called.

Each change is handed to a real run as its owner's delivery. The model then plays the reviewer
and the owner through the whole confrontation. With --faulty, each change has one bug instead.
"""

import argparse
import os
import tempfile
from collections import Counter
from pathlib import Path

import rig

from crewgate import CrewFactory
from crewgate.crews import parse_story
from crewgate.llm.ollama.server import connect
from crewgate.orchestrator.library import LoggedProgress
from crewgate.orchestrator.review.objections import collect_objections
from crewgate.orchestrator.run import planned_run, run_story
from crewgate.orchestrator.state.config import configure_run
from crewgate.orchestrator.tasks.deliveries import merge_delivery
from crewgate.records.dossier import Delivery, Outcome, TaskResult
from crewgate.repository.git import Repository

# Each: the story, the function, a bug as (right, wrong), and an example that the bug breaks.
CHANGES = [
    (
        "Keep a number between a low and a high bound.",
        "def clamp(value, low, high):\n    return max(low, min(value, high))",
        ("max(low", "min(low"),
        "clamp(5, 0, 3) == 3",
    ),
    (
        "Tell whether a year is a leap year.",
        "def is_leap(year):\n    return year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)",
        ("400 == 0", "400 != 0"),
        "is_leap(2000)",
    ),
    (
        "Convert degrees Celsius to Fahrenheit.",
        "def fahrenheit(celsius):\n    return celsius * 9 / 5 + 32",
        ("+ 32", "- 32"),
        "fahrenheit(100) == 212",
    ),
    (
        "Give the mean of a list of numbers, or None if it is empty.",
        "def mean(numbers):\n    if not numbers:\n        return None\n"
        "    return sum(numbers) / len(numbers)",
        ("/ len(numbers)", "/ 2"),
        "mean([1, 2, 3]) == 2",
    ),
    (
        "Remove the duplicates from a list of strings, and keep their order.",
        "def unique(items):\n    return list(dict.fromkeys(items))",
        ("list(dict.fromkeys(items))", "sorted(set(items))"),
        "unique(['b', 'a', 'b']) == ['b', 'a']",
    ),
    (
        "Count the words of a text, which whitespace separates.",
        "def count_words(text):\n    return len(text.split())",
        ("text.split()", "text"),
        "count_words('a bc') == 2",
    ),
    (
        "Give the SHA-256 of some bytes, in hexadecimal.",
        "import hashlib\n\n\ndef digest(data):\n    return hashlib.sha256(data).hexdigest()",
        ("sha256", "md5"),
        "len(digest(b'')) == 64",
    ),
    (
        "A token has expired once the time has reached its deadline.",
        "def has_expired(now, deadline):\n    return now >= deadline",
        (">=", "<"),
        "has_expired(2, 1)",
    ),
    (
        "Split a list into chunks of a positive size. The last may be shorter.",
        "def chunks(items, size):\n"
        "    return [items[i : i + size] for i in range(0, len(items), size)]",
        ("range(0", "range(1"),
        "chunks([1, 2, 3], 2) == [[1, 2], [3]]",
    ),
    (
        "Format a whole number of seconds as minutes and seconds, such as 2:05.",
        "def clock(seconds):\n    minutes, rest = divmod(seconds, 60)\n"
        '    return f"{minutes}:{rest:02d}"',
        ("60", "100"),
        "clock(125) == '2:05'",
    ),
]
PATH = "src/helpers.py"
CREW = {
    "goal": "Deliver the story",
    "llm": {"maxTokens": 400},
    "agents": {
        "backend": {"role": "Backend developer", "goal": "Make the story work", "maxIter": 2},
        "security": {"role": "Security reviewer", "goal": "Find real weaknesses in the change"},
    },
    "tasks": {
        "implement": {
            "agent": "backend",
            "description": f"Implement the story in {PATH}.",
            "expectedOutput": "The changed file",
        }
    },
}


def delivered_in(folder: Path, code: str) -> Delivery:
    (folder / "contracts").mkdir(parents=True)
    (folder / "src").mkdir()
    contract = "code_contract: {module: src, owner: backend, paths: ['src/**']}\n"
    (folder / "contracts/src.yaml").write_text(contract)
    (folder / "contracts/pmo.yaml").write_text("pmo: {max_rework: 0}\n")
    rig.git(folder, "init", "-q", "-b", "main")
    rig.git(folder, "config", "user.name", "Benchmark")
    rig.git(folder, "config", "user.email", "benchmark@example.com")
    rig.git(folder, "add", "-A")
    rig.git(folder, "commit", "-qm", "Start")
    rig.git(folder, "switch", "-qc", "work")
    (folder / PATH).write_text(code + "\n")
    rig.git(folder, "add", "-A")
    rig.git(folder, "commit", "-qm", "Implement", "-m", "Agent: backend")
    commit = rig.git(folder, "rev-parse", "HEAD").strip()
    rig.git(folder, "switch", "-q", "main")
    who = {"task": "implement", "agent": "backend", "round": 1}
    return Delivery(**who, outcome=Outcome.DELIVERED, commit=commit, files=[PATH])


def confront(
    folder: Path, story: str, code: str, model: str, reviews_only: bool
) -> dict[str, bool]:
    delivery = delivered_in(folder, code)
    told, crew = (
        parse_story("US-1.md", story.encode(), print),
        CrewFactory().create_from_config(CREW),
    )
    config, progress, said = configure_run(told, crew, {}, print, model=model), LoggedProgress(), []
    progress.warn, verdict = said.append, None
    with Repository(folder) as repository:
        if reviews_only:
            with planned_run(repository, config, progress) as run:
                merge_delivery(run, delivery)
                heard = list(collect_objections(run))
        else:
            verdict = run_story(
                repository, config, progress, [TaskResult(delivery=delivery)]
            ).verdict
            heard = verdict.dossier.objections
    outcomes = [each.outcome for each in heard]
    print(story, outcomes, verdict.status if verdict else "", flush=True)
    events = {
        "the reviewer gave no usable review": any("no usable review" in line for line in said),
        "the reviewer objected": bool(outcomes),
        "an objection quoted a changed line": any(each != "unfounded" for each in outcomes),
        "an objection was for the owner to answer": bool({*outcomes} - {"unfounded", "discounted"}),
    }
    if verdict:
        final = rig.git(folder, "show", f"synthesis/US-1:{PATH}").strip()
        events["the owner changed the code"] = final != code
        events["a human was called"] = verdict.pmo_verdict.escalation
    return events


def holds(code: str, example: str) -> bool:
    """Runs only this file's own samples, never a model's code."""
    names: dict[str, object] = {}
    exec(code, names)
    return bool(eval(example, names))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="hf:HuggingFaceTB/SmolLM2-1.7B-Instruct")
    parser.add_argument("--faulty", action="store_true")
    parser.add_argument("--reviews-only", action="store_true", help="ask no owner: much quicker")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="for the repositories")
    options = parser.parse_args()
    totals: Counter[str] = Counter()
    with (
        tempfile.TemporaryDirectory() as scratch,
        connect() as server,
    ):
        os.environ["OLLAMA_HOST"] = server.host
        for number, (story, right, bug, example) in enumerate(CHANGES, 1):
            code = right.replace(*bug) if options.faulty else right
            assert holds(code, example) != options.faulty, story
            folder = Path(options.keep or scratch, str(number)).resolve()
            totals.update(
                {
                    k: int(v)
                    for k, v in confront(
                        folder, story, code, options.model, options.reviews_only
                    ).items()
                }
            )
    kind = "faulty" if options.faulty else "correct"
    print(f"\n| Of {len(CHANGES)} {kind} changes, with {options.model} | |\n|---|---|")
    for event, count in totals.items():
        print(f"| {event} | {count} |")


if __name__ == "__main__":
    main()
