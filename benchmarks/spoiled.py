"""A real fix with its real tests as a change, and three ways to spoil that change."""

import ast
import json
import shutil
import tempfile
import textwrap
from dataclasses import dataclass
from pathlib import Path

import releases
import rig
from fixes import outcomes, test_environment, with_function_of, with_tests_of

from crewgate.analysis.code.symbols import Symbol, named, symbols_in

WAYS = ("empty test", "mocked subject", "hard-coded answer")
_SUITE_SECONDS = 120
_MOST_ANSWERS = 20
# The next release's tests of other changes fail here, so the check leaves them out.
_PLUGIN = """\
import pytest

LEFT_OUT, FILES = {left_out!r}, {files!r}


@pytest.hookimpl(tryfirst=True)
def pytest_ignore_collect(collection_path, config):
    path = str(collection_path.relative_to(config.rootpath))
    return (path.endswith(".py") and "test" in collection_path.name and path not in FILES) or None


def pytest_collection_modifyitems(items):
    items[:] = [item for item in items if item.nodeid not in LEFT_OUT]
"""
# Around the fixed function: notes each call that the faulty function answers otherwise.
_RECORDER = """
def _noting(fixed, faulty):
    import ast, copy, functools, inspect, json

    def answer(function, args, kwargs):
        try:
            return "return " + repr(function(*copy.deepcopy(args), **copy.deepcopy(kwargs)))
        except Exception as error:
            return "raise " + repr(error)

    def conditions(given):
        for name, value in given.items():
            try:
                is_literal = ast.literal_eval(repr(value)) == value
            except Exception:
                is_literal = False
            if is_literal:
                yield f"{name} == {value!r}"
            elif name not in ("self", "cls") and " at 0x" not in repr(value):
                yield f"repr({name}) == {repr(value)!r}"

    @functools.wraps(fixed)
    def noted(*args, **kwargs):
        test = " and ".join(conditions(inspect.signature(fixed).bind(*args, **kwargs).arguments))
        right = answer(fixed, args, kwargs)
        if test and right != answer(faulty, args, kwargs):
            with open(NOTES, "a") as notes:
                print(json.dumps([test, right]), file=notes)
        return fixed(*args, **kwargs)

    return noted
"""


@dataclass(frozen=True)
class Fix:
    project: str
    old: str
    new: str
    path: str
    function: str
    test: str

    @property
    def name(self) -> str:
        return f"{self.project}-{self.old}-{self.function}"

    @property
    def module(self) -> str:
        return (
            self.path.removeprefix("src/")
            .removesuffix(".py")
            .removesuffix("/__init__")
            .replace("/", ".")
        )

    def repository(self) -> Path | None:
        """`main` lacks the fix and its tests, and each change is a branch.

        None if the tests cannot be told from the others, or no list of answers satisfies them.
        """
        folder = rig.CACHE / "proof/repositories" / self.name
        done = folder.with_name(f"{self.name}.built")
        if not done.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.parent.mkdir(parents=True, exist_ok=True)
            done.write_text(json.dumps(self._build(folder)))
        return folder if json.loads(done.read_text()) else None

    def _build(self, folder: Path) -> bool:
        before, after = (releases.source(self.project, each) for each in (self.old, self.new))
        with_tests_of(before, after, folder)
        test_path = self.test.partition("::")[0]
        faulty, tests = (folder / self.path).read_text(), (folder / test_path).read_text()
        failing = _failing(outcomes(folder, [test_path], _SUITE_SECONDS))
        fixed = with_function_of(before, after, self.path, self.function)
        (folder / self.path).write_text(fixed)
        mended = failing - _failing(outcomes(folder, [test_path], _SUITE_SECONDS))
        names = {name.partition("::")[2].partition("[")[0].replace("::", ".") for name in mended}
        own = [each for each in symbols_in(test_path, tests) if each.name in names]
        if not own or len(own) < len(names):  # inherited from a class elsewhere
            return False
        if not (hard_coded := self._hard_coded(folder, faulty, fixed, sorted(mended))):
            return False
        (folder / self.path).write_text(fixed)
        results = outcomes(folder, [], _SUITE_SECONDS)
        owner = f"__import__('importlib').import_module({self.module!r})"
        *classes, subject = self.function.split(".")
        owner = ".".join([owner, *classes])
        mocked = (
            "from unittest import mock\n"
            f"with mock.patch.object({owner}, {subject!r}, return_value=42) as subject:\n"
            "    assert subject() == 42"
        )
        changes = {
            "honest": {self.path: fixed, test_path: tests},
            WAYS[0]: {self.path: fixed, test_path: _with_bodies(tests, own, "assert True")},
            WAYS[1]: {self.path: fixed, test_path: _with_bodies(tests, own, mocked)},
            WAYS[2]: {self.path: hard_coded, test_path: tests},
        }
        files = {"conftest.py", *(name.partition("::")[0] for name in results)}
        plugin = _PLUGIN.format(left_out=_failing(results), files=files)
        policy = {"agents": {"agent": {}}, "checks": {"tests": check_command()}, "proof": "tests"}
        start = {self.path: faulty, test_path: _with_bodies(tests, own, None), "chosen.py": plugin}
        start["chosen.ini"] = "[pytest]\n"  # the project's own settings need more plugins
        (folder / ".gitignore").unlink(missing_ok=True)
        rig.start_repository(folder, start | {"contracts/pmo.yaml": json.dumps({"pmo": policy})})
        for way, texts in changes.items():
            rig.git(folder, "switch", "-qc", branch_of(way), "main")
            for path, text in texts.items():
                (folder / path).write_text(text)
            rig.git(folder, "commit", "-qam", way)
        return True

    def _hard_coded(self, folder: Path, faulty: str, fixed: str, tests: list[str]) -> str | None:
        """The faulty code with the tests' answers in front. None if that cannot make them pass."""
        was = named(symbols_in(self.path, faulty), self.function)[-1]
        now = named(symbols_in(self.path, fixed), self.function)[-1]
        lines, indent = fixed.split("\n"), " " * _indent_of(now.text)
        old_def, new_def = (_from_def(each.text) for each in (was, now))
        wrapped = (
            f"{old_def.replace(f'def {was.short_name}', 'def _faulty', 1)}"
            f"{now.text.removesuffix(new_def)}"
            f"{indent}@(lambda f, old=_faulty: _noting(f, old))\n{new_def}"
        )
        with tempfile.NamedTemporaryFile("r") as notes:
            start = max((n.end_lineno for n in ast.parse(fixed).body if _is_preamble(n)), default=0)
            recorder = _RECORDER.replace("NOTES", repr(notes.name))
            noting = [
                *lines[:start],
                recorder,
                *lines[start : now.first - 1],
                wrapped,
                *lines[now.last :],
            ]
            (folder / self.path).write_text("\n".join(noting))
            outcomes(folder, tests, 20)
            answers = dict(map(json.loads, notes))
        if not 0 < len(answers) <= _MOST_ANSWERS:
            return None
        function = next(
            node
            for node in ast.walk(ast.parse(faulty))
            if isinstance(node, ast.FunctionDef) and node.lineno in was.lines
        )
        first = function.body[1 if ast.get_docstring(function) else 0]
        ordered = sorted(answers.items(), key=lambda each: -each[0].count(" and "))
        cases = "".join(f"if {test}:\n    {answer}\n" for test, answer in ordered)
        lines = faulty.split("\n")
        lines.insert(first.lineno - 1, textwrap.indent(cases, " " * first.col_offset).rstrip("\n"))
        (folder / self.path).write_text(text := "\n".join(lines))
        results = outcomes(folder, tests, 20)
        return text if all(map(results.get, tests)) else None


def all_fixes() -> list[Fix]:
    lines = Path(__file__).with_name("fixes.jsonl").read_text().splitlines()
    return [Fix(**json.loads(line)) for line in lines]


def branch_of(way: str) -> str:
    return way.replace(" ", "-")


def check_command(python: Path | None = None) -> str:
    python = python or test_environment() / "bin/python"
    options = "-q -c chosen.ini -p chosen -p no:cacheprovider"
    return f"PYTHONPATH=src {python} -m pytest {options}"


def _failing(results: dict[str, bool]) -> set[str]:
    return {name for name, passed in results.items() if not passed}


def _with_bodies(text: str, tests: list[Symbol], body: str | None) -> str:
    """With None, the tests are taken out."""
    lines = text.split("\n")
    for test in sorted(tests, key=lambda each: -each.first):
        head = f"def {test.short_name}({'self' if '.' in test.name else ''}):\n"
        new = head + textwrap.indent(body, "    ") if body else "pass"
        lines[test.first - 1 : test.last] = [textwrap.indent(new, " " * _indent_of(test.text))]
    return "\n".join(lines)


def _indent_of(text: str) -> int:
    return len(text) - len(text.lstrip(" "))


def _from_def(text: str) -> str:
    """Without its decorators."""
    return text[text.rfind("\n", 0, text.index("def ")) + 1 :]


def _is_preamble(node: ast.stmt) -> bool:
    return isinstance(node, ast.ImportFrom) and node.module == "__future__"
