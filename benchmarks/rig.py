"""What the benchmarks share: fetched components, sample repositories and a stopwatch."""

import compileall
import os
import platform
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import crewgate

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "crewgate-benchmarks"
CREWGATE = str(Path(sys.executable).with_name("crewgate"))
JUDGE = [CREWGATE, "judge", "--base", "main", "--head", "work", "--workflow", "US-1"]
ENVIRONMENT = {
    **{name: value for name, value in os.environ.items() if not name.startswith("GIT_")},
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
}
FIVE_FILES = [
    "django/core/cache/backends/base.py",
    "django/core/files/storage/filesystem.py",
    "django/core/mail/__init__.py",
    "django/http/request.py",
    "django/http/response.py",
]
# The three capabilities that the peers' rules look for.
CONTRACT = """\
code_contract:
  module: django
  paths: ["django/**"]
  forbidden: [Direct filesystem access, Network access, Running subprocesses]
"""


def installed(name: str, *requirements: str) -> Path:
    """A virtual environment with the requirements, else with `name`. pip compiles bytecode."""
    folder = CACHE / name
    if not (folder / "installed").exists():
        print(f"Installing {name} in {folder}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        pip = [folder / "bin/pip", "install", "--quiet", "--compile", *(requirements or [name])]
        subprocess.run(pip, check=True, stdout=sys.stderr)
        (folder / "installed").touch()
    return folder


def django_sources() -> dict[str, Path]:
    packages = next(installed("django==5.2").glob("lib/*/site-packages"))
    return {str(file.relative_to(packages)): file for file in packages.glob("django/**/*.py")}


def compile_crewgate() -> None:
    for folder in {Path(crewgate.__file__).parent, *Path(sys.prefix).glob("lib/*/site-packages")}:
        compileall.compile_dir(folder, quiet=2, workers=0)


def git(folder: Path, *arguments: str, stdin: bytes | None = None) -> str:
    command = ["git", "-c", "gc.auto=0", *arguments]
    return subprocess.check_output(command, cwd=folder, env=ENVIRONMENT, input=stdin).decode()


def start_repository(folder: Path, files: Mapping[str, str]) -> Path:
    """A new repository, with `files` in its one commit."""
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    git(folder, "init", "-q", "-b", "main")
    git(folder, "config", "user.name", "Benchmark")
    git(folder, "config", "user.email", "benchmark@example.com")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "Start")
    return folder


def build_repository(folder: Path, sources: Mapping[str, Path], added: Iterable[str]) -> Path:
    """`main` has the contract and the other sources; `work`, checked out, adds `added`."""
    (folder / "contracts").mkdir(parents=True)
    (folder / "contracts/django.yaml").write_text(CONTRACT)
    git(folder, "init", "-q", "-b", "main")
    git(folder, "config", "user.name", "Benchmark")
    git(folder, "config", "user.email", "benchmark@example.com")
    added = set(added)
    for branch, paths in (("main", sources.keys() - added), ("work", added)):
        git(folder, "checkout", "-qB", branch)
        for path in paths:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(sources[path], folder / path)
        git(folder, "add", "-A")
        git(folder, "commit", "-qm", branch)
    git(folder, "repack", "-adq")
    return folder


def refresh_index(folder: Path) -> None:
    """As in a checkout that is in use. Git reads again every file as recent as its index."""
    time.sleep(1.1)
    git(folder, "update-index", "-q", "--refresh", "--force-write-index")


@dataclass
class Contender:
    name: str
    command: Sequence[str | Path]
    folder: Path
    exit_codes: Sequence[int] = (0, 1)
    forget: Path | None = None  # a cache to delete before every run
    variables: Mapping[str, str] = field(default_factory=dict)
    times: list[float] = field(default_factory=list)
    megabytes: float = 0
    output: bytes = b""

    @property
    def seconds(self) -> float:
        return statistics.median(self.times)

    def cells(self) -> list[str]:
        spread = f"{min(self.times):.2f} to {max(self.times):.2f}"
        return [self.name, f"{self.seconds:.2f}", spread, f"{self.megabytes:.0f}"]

    def run(self) -> float:
        if self.forget:
            self.forget.unlink(missing_ok=True)
        with tempfile.TemporaryFile() as out, tempfile.TemporaryDirectory() as scratch:
            # Linux counts the memory of the forking process, so a small one does the measuring.
            meter = [sys.executable, "-S", Path(__file__).with_name("meter.py"), f"{scratch}/usage"]
            done = subprocess.run(
                [*meter, *self.command],
                cwd=self.folder,
                env={**ENVIRONMENT, **self.variables},
                stdout=out,
                stderr=subprocess.PIPE,
            )
            out.seek(0)
            self.output = out.read()
            if done.returncode not in self.exit_codes or not self.output:
                sys.exit(f"{self.name} failed with {done.returncode}:\n{done.stderr.decode()}")
            seconds, megabytes = map(float, Path(scratch, "usage").read_text().split())
        self.megabytes = max(self.megabytes, megabytes)
        return seconds


def race(contenders: Sequence[Contender], runs: int) -> None:
    """One run each to warm the disk's cache, then turn by turn, so that noise hits all alike."""
    for contender in contenders:
        contender.run()
    for _ in range(runs):
        for contender in contenders:
            contender.times.append(contender.run())


def print_table(title: str, extra_columns: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"\n{title}\n")
    print_markdown(["", "median s", "range", "peak MB", *extra_columns], rows)


def print_markdown(head: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in (head, ["---"] * len(head), *rows):
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def describe_machine(runs: int) -> str:
    return (
        f"crewgate {crewgate.__version__}, Python {platform.python_version()}, "
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, "
        f"load {os.getloadavg()[0]:.1f}. Whole processes, {runs} runs each. "
        "Peak memory is that of the largest single process."
    )


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)
