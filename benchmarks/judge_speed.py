"""Times `crewgate judge` beside semgrep, checkwash and ast-grep, on Django 5.2.

semgrep and ast-grep scan the changed files for three capabilities, and checkwash reads the change
for weakened tests. crewgate does both, with all its rules for an agent. It is timed with no cache,
as on a forge, and with its cache empty, one file short, and full.
"""

import argparse
import json
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import rig

EDITED = "django/http/request.py"
JUDGE = [*rig.JUDGE, "--agent", "claude"]
VERDICTS = (0, 1, 3)  # exit codes
PEERS = ("semgrep", "checkwash", "ast-grep-cli")


@dataclass
class Judge(rig.Contender):
    cached: Path | None = None  # what the cache holds before every run. None: nothing

    def run(self) -> float:
        cache = rig.ENVIRONMENT["CREWGATE_CACHE_DIR"]
        shutil.rmtree(cache, ignore_errors=True)
        if self.cached:
            shutil.copytree(self.cached, cache)
        return super().run()


def count_findings(output: bytes) -> int:
    found = json.loads(output)
    return len(found if isinstance(found, list) else found.get("findings", found.get("results")))


def filled_cache(folder: Path, name: str) -> Path:
    """After a judgement of `work`."""
    Judge(name, JUDGE, folder, VERDICTS).run()
    cache = folder.with_name(f"{folder.name}-{name}")
    return Path(shutil.move(rig.ENVIRONMENT["CREWGATE_CACHE_DIR"], cache))


def judges(folder: Path) -> list[rig.Contender]:
    with (folder / EDITED).open("a") as file:
        file.write("# As it was before the last edit.\n")
    rig.git(folder, "commit", "-qam", "Earlier")
    earlier = filled_cache(folder, "earlier")
    rig.git(folder, "reset", "-q", "--hard", "HEAD~")
    rig.refresh_index(folder)
    judge = [*JUDGE, "--format", "json"]
    return [
        Judge("crewgate, no cache", judge, folder, VERDICTS, variables={"CI": "true"}),
        Judge("crewgate, an empty cache", judge, folder, VERDICTS),
        Judge("crewgate, one file not cached", judge, folder, VERDICTS, cached=earlier),
        Judge("crewgate, all cached", judge, folder, VERDICTS, cached=filled_cache(folder, "same")),
    ]


def contenders(folder: Path, targets: list[str], peers: Path) -> list[rig.Contender]:
    semgrep, checkwash, ast_grep = (
        rig.installed(name) / "bin" / name.removesuffix("-cli") for name in PEERS
    )
    quiet = ["--metrics=off", "--disable-version-check", "--quiet"]
    scan = [semgrep, "scan", *quiet, "--json", "--config", peers / "semgrep.yml", *targets]
    variables = {
        "PATH": f"{semgrep.parent}:{rig.ENVIRONMENT['PATH']}",
        "SEMGREP_SETTINGS_FILE": str(folder.parent / "semgrep-settings.yml"),
    }
    grep = [ast_grep, "scan", "--json=compact", "--rule", peers / "ast-grep.yml", *targets]
    return [
        *judges(folder),
        rig.Contender("semgrep", scan, folder, variables=variables),
        rig.Contender("checkwash", [checkwash, "check", "main..work", "--format", "json"], folder),
        rig.Contender("ast-grep", grep, folder),
    ]


def versions() -> str:
    listed = []
    for package in PEERS:
        frozen = subprocess.check_output([rig.installed(package) / "bin/pip", "freeze"], text=True)
        listed += [line for line in frozen.split() if line.lower().startswith(f"{package}==")]
    return ", ".join(listed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--peers",
        type=Path,
        required=True,
        metavar="DIR",
        help="holds semgrep.yml and ast-grep.yml",
    )
    parser.add_argument("--runs", type=rig.positive, default=5)
    options = parser.parse_args()
    for name in ("semgrep.yml", "ast-grep.yml"):
        if not (options.peers / name).is_file():
            parser.error(f"{options.peers} has no {name}")
    sources = rig.django_sources()
    rig.compile_crewgate()
    print(rig.describe_machine(options.runs), f"Peers: {versions()}.")
    with tempfile.TemporaryDirectory() as scratch:
        for name in ("CI", "GITHUB_ACTIONS", "GITEA_ACTIONS", "CREWGATE_CACHE"):
            rig.ENVIRONMENT.pop(name, None)  # each turns the cache off
        rig.ENVIRONMENT["CREWGATE_CACHE_DIR"] = f"{scratch}/cache"
        for added, targets in ((rig.FIVE_FILES, rig.FIVE_FILES), (list(sources), ["django"])):
            folder = rig.build_repository(Path(scratch, str(len(added))), sources, added)
            *_, semgrep, checkwash, _ = field = contenders(folder, targets, options.peers.resolve())
            rig.race(field, options.runs)
            lines = sum(sources[path].read_bytes().count(b"\n") for path in added)
            rows = [
                [
                    *each.cells(),
                    *(f"{peer.seconds / each.seconds:.1f}x" for peer in (semgrep, checkwash)),
                    str(count_findings(each.output)),
                ]
                for each in field
            ]
            title = f"{len(added)} files added, {lines:,} lines"
            rig.print_table(title, ["against semgrep", "against checkwash", "findings"], rows)


if __name__ == "__main__":
    main()
