"""Shows whether the judge's time follows the change, and not the repository or the ledger.

One five-file change is judged in Django 5.2, in ten times its files, and beside 10,000 verdicts.
Then each kind of change in `growth.py` is judged at two sizes. The cache is off throughout.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

import growth
import rig

from crewgate.records import seals

WORKFLOWS, ROUNDS = 1_000, 10
SIZES = {"rewritten tests": 1_000, "moved files": 300, "contracts": 200}


def fill_ledger(folder: Path, workflows: int) -> None:
    """The folder's real verdict again and again, sealed and chained, a commit for each."""
    judged = subprocess.run(
        [*rig.JUDGE, "--format", "json"], cwd=folder, env=rig.ENVIRONMENT, stdout=subprocess.PIPE
    )
    verdict, previous, stream = json.loads(judged.stdout), None, []
    for turn in range(1, ROUNDS + 1):
        for number in range(1, workflows + 1):
            verdict["pmo_verdict"]["workflow"] = f"US-{number}"
            path = f"verdicts/US-{number}/{turn:03}.yaml"
            content, seal = seals.sealed(path, verdict, previous)
            previous = seals.Link(path=path, seal=seal)
            message = f"Record\n\nRecord: {path}\nSeal: {seal}\n".encode()
            stream += [
                b"commit refs/heads/pmo/verdicts\ncommitter pmo <pmo@crewgate.invalid> now\n",
                b"data %d\n%s" % (len(message), message),
                b"M 100644 inline %s\ndata %d\n%s\n" % (path.encode(), len(content), content),
            ]
    rig.git(folder, "fast-import", "--quiet", "--date-format=now", stdin=b"".join(stream))


def build_change(folder: Path, before: growth.Files, change: growth.Files) -> Path:
    """An agent's commit on `work`, so that every rule applies."""
    rig.start_repository(folder, {path: text or "" for path, text in before.items()})
    rig.git(folder, "checkout", "-qb", "work")
    for path, text in change.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).unlink() if text is None else (folder / path).write_text(text)
    rig.git(folder, "add", "-A")
    rig.git(folder, "commit", "-qm", "Change", "-m", "Agent: backend")
    rig.git(folder, "repack", "-adq")
    return folder


def compare_sizes(scratch: Path, runs: int) -> None:
    for kind, make in growth.KINDS.items():
        field = []
        for size in (SIZES[kind], SIZES[kind] * 10):
            folder = build_change(scratch / f"{make.__name__}-{size}", *make(size))
            field.append(rig.Contender(f"{size:,} {kind}", rig.JUDGE, folder, (0, 1, 3)))
        compare(f"Ten times the {kind}", field, runs)


def compare(title: str, field: list[rig.Contender], runs: int) -> None:
    for contender in field:
        rig.refresh_index(contender.folder)
    rig.race(field, runs)
    rows = [[*each.cells(), f"{each.seconds / field[0].seconds:.2f}x"] for each in field]
    rig.print_table(title, ["time against the first"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=rig.positive, default=5)
    runs = parser.parse_args().runs
    sources = rig.django_sources()
    copies = {f"django/copy{n}/{path}": file for n in range(9) for path, file in sources.items()}
    rig.ENVIRONMENT["CREWGATE_CACHE"] = "false"
    rig.compile_crewgate()
    print(rig.describe_machine(runs))
    with tempfile.TemporaryDirectory() as scratch:
        small = rig.build_repository(Path(scratch, "small"), sources, rig.FIVE_FILES)
        wide = rig.build_repository(Path(scratch, "wide"), sources | copies, rig.FIVE_FILES)
        old = rig.build_repository(Path(scratch, "old"), sources, rig.FIVE_FILES)
        for folder, workflows in ((small, 1), (wide, 1), (old, WORKFLOWS)):
            fill_ledger(folder, workflows)
        many = f"{WORKFLOWS * ROUNDS:,} verdicts"
        places = {
            f"{len(sources):,} files, {ROUNDS} verdicts": small,
            f"{len(sources | copies):,} files, {ROUNDS} verdicts": wide,
            f"{len(sources):,} files, {many}": old,
        }
        for flags in ([], ["--record"]):
            field = [rig.Contender(name, [*rig.JUDGE, *flags], at) for name, at in places.items()]
            compare(" ".join(["crewgate judge", *flags]), field, runs)
        compare_sizes(Path(scratch), runs)


if __name__ == "__main__":
    main()
