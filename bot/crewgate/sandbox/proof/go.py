"""Speaks to `go_hook.sh`: asks it for tests, and reads what they did."""

import posixpath
import re
from collections.abc import Collection, Iterator
from importlib import resources
from pathlib import Path

from crewgate.sandbox import overlay
from crewgate.sandbox.proof.facts import RunFact, file_of
from crewgate.sandbox.startup import reports_in
from crewgate.sandbox.workspace import SandboxCopy

_FAMILY = "go"
_ENDED = re.compile(r"--- (PASS|FAIL|SKIP): ([^\s/]+) \(")  # a subtest counts with its test
_PASSED = {"PASS": True, "FAIL": False, "SKIP": None}


def install_hook(copy: SandboxCopy, folder: str) -> None:
    """Only for a Go project: a command may ask whether there is a `go`."""
    if any(any(copy.copy.glob("*/" * depth + "go.mod")) for depth in range(4)):
        hook = copy.home / folder / "bin/go"
        hook.parent.mkdir()
        hook.write_bytes((resources.files(__package__) / "go_hook.sh").read_bytes())
        hook.chmod(0o755)
        copy.path.insert(0, copy.home_inside / folder / "bin")


def ask(
    copy: SandboxCopy,
    reports: Path,
    files: Collection[str] | None,
    tests: Collection[str] | None,
    stops_at_failure: bool,
) -> None:
    """A file stands for its whole package."""
    if stops_at_failure:
        (reports / "go-stops").touch()
    if files is None:
        return
    lines = []
    for folder in {posixpath.dirname(file) for file in files if file.endswith(".go")}:
        own = (test for test in tests or () if posixpath.dirname(file_of(test)) == folder)
        names = "|".join(test.partition("::")[2] for test in own)
        if any((copy.copy / folder).glob("*_test.go")):
            lines.append(f"{copy.root.resolve() / folder}\t{names and f'^({names})$'}\n")
    (reports / "go-asked").write_text("".join(lines), encoding="utf-8")


def facts(copy: SandboxCopy, reports: Path) -> Iterator[RunFact]:
    if (reports / "go-started").exists():
        yield RunFact(family=_FAMILY, started=True, failed=(reports / "go-failed").exists())
    for log in sorted(reports.glob("go-log.*")):
        text = b"".join(reports_in(reports, log.name)).decode(errors="replace")
        folder, _, output = text.partition("\n")
        files = _files_of_tests(copy, posixpath.relpath(folder or "/", copy.root.resolve()))
        for ending, name in _ENDED.findall(output):
            if name in files:
                cause = _cause(name, output) if ending == "FAIL" else None
                test = f"{files[name]}::{name}"
                yield RunFact(family=_FAMILY, test=test, passed=_PASSED[ending], cause=cause)
        # Tests run side by side, so all that is known is which package reached a probe.
        numbers = b"".join(reports_in(reports, f"go-probes{log.suffix}"))
        for number in set(re.findall(rb"\d+", numbers)):
            for file in set(files.values()):
                yield RunFact(family=_FAMILY, probe=int(number), by=file)


def _files_of_tests(copy: SandboxCopy, folder: str) -> dict[str, str]:
    """By the test's name, which is all that Go prints."""
    paths = (file.relative_to(copy.copy) for file in (copy.copy / folder).glob("*_test.go"))
    return {
        name.decode(errors="replace"): str(path)
        for path in sorted(paths)
        if overlay.is_plain_file(copy.copy, str(path))
        for name in re.findall(rb"(?m)^func ([^\s(]+)\(", (copy.copy / path).read_bytes())
    }


def _cause(name: str, output: str) -> str | None:
    own = output.partition(f"=== RUN   {name}\n")[2].partition(f"--- FAIL: {name} (")[0]
    messages = re.findall(r"_test\.go:\d+: (\S.*)", own)
    return messages[-1] if messages else None
