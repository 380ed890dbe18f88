"""Finds real fixes between two releases of a project, and prints each as a line of JSON.

A fix is one changed function that, put alone into the older release, makes tests of the newer
release pass that failed before. The projects' tests run with your rights, so use a machine that
you can throw away.
"""

import argparse
import ast
import difflib
import json
import shutil
import tempfile
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import releases
from fixes import is_test_file, outcomes, with_function_of, with_tests_of

from crewgate.analysis.code.symbols import symbols_in

MOST_CHANGED_LINES = 16
MOST_CHANGED_FUNCTIONS = 20
SECONDS = 15


def fixes_between(project: str, old: str, new: str) -> Iterator[dict]:
    before, after = releases.source(project, old), releases.source(project, new)
    changed = [
        path
        for path in (file.relative_to(after).as_posix() for file in sorted(after.rglob("*.py")))
        if _text(before / path) != _text(after / path)
    ]
    tests = [path for path in changed if is_test_file(path) and "test" in Path(path).name]
    functions = [
        (path, name, size)
        for path in changed
        if tests and not is_test_file(path)
        for name, size in _changed_functions(path, _text(before / path), _text(after / path))
    ]
    if not 0 < len(functions) <= MOST_CHANGED_FUNCTIONS:
        return
    with tempfile.TemporaryDirectory() as scratch:
        tree = with_tests_of(before, after, Path(scratch, "tree"))
        failing = [test for test, passed in outcomes(tree, tests, SECONDS).items() if not passed][
            :40
        ]
        for path, name, size in functions if failing else ():
            (tree / path).write_text(with_function_of(before, after, path, name))
            mended = [test for test, passed in outcomes(tree, failing, SECONDS).items() if passed]
            shutil.copy(before / path, tree / path)
            if mended:
                where = {"project": project, "old": old, "new": new, "path": path}
                yield {**where, "function": name, "lines": size, "tests": mended}


def _text(file: Path) -> str:
    return file.read_text(errors="replace") if file.is_file() else ""


def _changed_functions(path: str, old: str, new: str) -> Iterator[tuple[str, int]]:
    """With the count of lines added and removed, less comments, docstrings and layout."""
    before, after = (
        {each.name: each.text for each in symbols_in(path, text) if each.kind == "function"}
        for text in (old, new)
    )
    for name in sorted(before.keys() & after.keys()):
        with suppress(SyntaxError):
            if before[name] != after[name]:
                lines = difflib.unified_diff(_code(before[name]), _code(after[name]), n=0)
                size = sum(line[0] in "+-" for line in list(lines)[2:])
                if 0 < size <= MOST_CHANGED_LINES:
                    yield name, size


def _code(text: str) -> list[str]:
    function = ast.parse(textwrap.dedent(text)).body[0]
    if ast.get_docstring(function) is not None:
        function.body[0] = ast.Pass()
    function.returns = None
    for node in ast.walk(function):
        if isinstance(node, ast.arg):
            node.annotation = None
    return ast.unparse(function).splitlines()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="+")
    parser.add_argument("--last", type=int, default=16, help="releases of each project")
    options = parser.parse_args()
    for project in options.projects:
        for old, new in pairwise(releases.versions(project)[-options.last :]):
            for fix in fixes_between(project, old, new):
                print(json.dumps(fix), flush=True)


if __name__ == "__main__":
    main()
