"""Real fixes: one function of a release, as the next release has it."""

import json
import os
import re
import resource
import shutil
import signal
import sys
import tempfile
from pathlib import Path

import pytest
import rig

from crewgate.analysis.code.symbols import named, symbols_in

# What these projects and their tests import.
PACKAGES = (
    "pytest<9 six pytz mock decorator text-unidecode wcwidth "
    "orderedmultidict freezegun beautifulsoup4 numpy"
)
_MEMORY = 4 << 30
_TEST_SECONDS = 5  # of processor time: some bugs are endless loops
_TEST_FILE = re.compile(
    r"(^|/)(tests?|testing)(/|\.py$)|(^|/)(test_[^/]*|conftest|\w+_tests?)\.py$"
)


def is_test_file(path: str) -> bool:
    return bool(_TEST_FILE.search(path))


def with_function_of(before: Path, after: Path, path: str, name: str) -> str:
    """The file at `path` as `before` has it, but for one function."""
    old, new = ((tree / path).read_text(errors="replace") for tree in (before, after))
    was, now = (named(symbols_in(path, text), name)[-1] for text in (old, new))
    lines = old.split("\n")
    return "\n".join([*lines[: was.first - 1], now.text.removesuffix("\n"), *lines[was.last :]])


def with_tests_of(before: Path, after: Path, folder: Path) -> Path:
    """A copy of `before`, with the tests of `after`."""
    shutil.copytree(before, folder, ignore=shutil.ignore_patterns(".git"))
    for file in after.rglob("*"):
        if file.is_file() and is_test_file(path := file.relative_to(after).as_posix()):
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, folder / path)
    return folder


def test_environment() -> Path:
    return rig.installed("test-packages", *PACKAGES.split())


def outcomes(tree: Path, tests: list[str], seconds: int) -> dict[str, bool]:
    """Whether each test passes. A fork spares the start of pytest."""
    packages = next(test_environment().glob("lib/*/site-packages"))
    with tempfile.TemporaryFile("w+") as log:

        class Reporter:
            def pytest_runtest_setup(self) -> None:
                signal.signal(signal.SIGVTALRM, lambda *_: pytest.fail("too slow"))
                signal.setitimer(signal.ITIMER_VIRTUAL, _TEST_SECONDS)

            def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
                if report.when == "call" and not report.skipped:
                    print(json.dumps([report.nodeid, report.passed]), file=log, flush=True)

        if not (child := os.fork()):
            try:
                signal.alarm(seconds)
                resource.setrlimit(resource.RLIMIT_AS, (_MEMORY, _MEMORY))
                os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
                os.chdir(tree)
                for stream in (0, 1, 2):
                    os.dup2(os.open(os.devnull, os.O_RDWR), stream)
                sys.dont_write_bytecode = True
                sys.path[:0] = [str(tree / "src"), str(tree)]
                sys.path.append(str(packages))
                own = {file.stem for root in sys.path[:2] for file in Path(root).glob("*")}
                for name in [name for name in sys.modules if name.partition(".")[0] in own]:
                    del sys.modules[name]
                options = ["-c", os.devnull, "--rootdir", ".", "-p", "no:cacheprovider", "--tb=no"]
                options += ["--assert=plain", "--continue-on-collection-errors"]
                pytest.main([*options, *tests], [Reporter()])
            finally:
                os._exit(0)
        os.waitpid(child, 0)
        log.seek(0)
        return dict(map(json.loads, log))
