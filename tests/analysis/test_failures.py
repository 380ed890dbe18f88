"""Two failures are compared on what the real tools print."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from msgspec import structs

from crewgate.analysis.tools.failures import compare, failures_in, without_old_failures
from crewgate.base.text import plain_output, shorten
from crewgate.records.dossier import CheckResult
from support.outside import fetched

PACKAGES = ("jest@29.7.0", "mocha@10.8.2", "eslint@9.17.0")


def python_tests(*names):
    """A test fails if its name starts with `bad`."""
    methods = (
        f"    def test_{name}(self):\n        self.assertFalse({name.startswith('bad')})\n"
        for name in names
    )
    return {"test_a.py": "import unittest\n\n\nclass A(unittest.TestCase):\n" + "".join(methods)}


def js_tests(*names, imports=""):
    suites = (
        f"describe('of {name}', () => {{\n"
        f"  it('{name}', () => require('assert').ok(!'{name}'.startsWith('bad')));\n}});\n"
        for name in names
    )
    return {"test/a.test.js": imports + "".join(suites)}


def node_tests(*names):
    return js_tests(*names, imports="const {describe, it} = require('node:test');\n")


def python_names(*names):
    return {"a.py": "".join(f"print({n if n.startswith('bad') else 1})\n" for n in names)}


def js_names(*names):
    return {
        "a.js": "".join(f"String({n if n.startswith('bad') else 1});\n" for n in names),
        "eslint.config.js": "module.exports = [{files: ['a.js'], rules: {'no-undef': 2}}];\n",
    }


@pytest.fixture(scope="session")
def node_tools():
    install = ["npm", "install", "--prefix", ".", "--no-audit", *PACKAGES]
    return fetched("reporters", install) / "node_modules/.bin"


@pytest.fixture
def run(tmp_path, request):
    folders = [Path(sys.executable).parent, os.environ["PATH"]]
    if request.node.get_closest_marker("real"):
        folders.insert(0, request.getfixturevalue("node_tools"))
    variables = {"PATH": os.pathsep.join(map(str, folders)), "HOME": str(tmp_path)}

    def run(command, files):
        folder = tmp_path / "project"
        shutil.rmtree(folder, ignore_errors=True)
        for path, text in {"package.json": "{}", **files}.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text)
        shell = ["bash", "-eo", "pipefail", "-c", f"exec 2>&1; {command}"]
        done = subprocess.run(shell, cwd=folder, env=variables, capture_output=True, check=False)
        output = plain_output(done.stdout)
        return CheckResult(name="check", command=command, exit_code=done.returncode, output=output)

    return run


def real(*values):
    return pytest.param(*values, marks=pytest.mark.real)


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("python -m pytest -q", python_tests),
        ("export A=b && pytest -v --color=yes | cat", python_tests),
        ("pytest -qq", python_tests),
        ("python -m unittest", python_tests),
        ("python -m unittest -v", python_tests),
        ("ruff check .", python_names),
        ("ruff check --output-format concise", python_names),
        ("mypy a.py", python_names),
        real("node --test", node_tests),
        real("node --test --test-reporter=spec", node_tests),
        real("jest", js_tests),
        real("jest --verbose", js_tests),
        real("mocha", js_tests),
        real("mocha -R dot", js_tests),
        real("eslint .", js_names),
    ],
)
def test_only_a_new_failure_is_a_difference(run, command, files):
    before = run(command, files("bad_old", "bad_mended", "good"))
    shifted = run(command, files("added", "more", "bad_old", "good"))
    swapped = run(command, files("bad_new", "bad_old", "good"))

    assert len(failures_in(before)) == 2, before.output
    kind, (old,), new, _ = compare(before, shifted)
    assert (kind, new) == ("alike", ())
    assert "bad_old" in old
    kind, (old,), (new,), _ = compare(before, swapped)
    assert kind == "worse"
    assert "bad_old" in old
    assert "bad_new" in new
    feedback = without_old_failures(before, swapped).output
    assert "bad_new" in feedback
    said = [line for line in feedback.splitlines() if " | " not in line]  # no excerpt of source
    assert not any("bad_old" in line for line in said)


@pytest.mark.real
def test_feedback_is_the_same_whatever_a_test_takes_and_whichever_file_ends_first(run):
    def files(first, *names):
        """jest starts with the largest file, and gives no time for a test that took none."""
        return {
            f"test/{name}.test.js": f"it('{name}', () => expect(1).toBe(2));\n"
            + "//\n" * 99 * (name == first)
            for name in names
        }

    command = "jest -i --no-cache --verbose"
    before = run(command, files("old_a", "old_a", "old_b"))
    after = run(command, files("old_b", "old_a", "old_b", "fresh"))
    untimed = structs.replace(before, output=re.sub(r" \([\d.]+ m?s\)", "", before.output))

    feedback = without_old_failures(untimed, after).output

    assert untimed.output != before.output
    assert before.output.index("old_a") < before.output.index("old_b")
    assert after.output.index("old_b") < after.output.index("old_a")
    assert "old_" not in feedback
    assert "Expected: 2" in feedback


BROKEN_PYTHON = {"test_b.py": "import missing\n"}
BROKEN_JS = {"test/b.test.js": "require('missing');\n"}
TWO_TOOLS = {**python_tests("bad_old"), **python_names("bad_lint")}


def scripts(text):
    return {"package.json": '{"name": "a", "version": "1.0.0", "scripts": {' + text + "}}"}


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("pytest -x", python_tests("bad_old", "good")),
        ("pytest", {**python_tests("bad_old"), "pytest.ini": "[pytest]\naddopts = --maxfail=1"}),
        ("pytest", {**python_tests("good"), **BROKEN_PYTHON}),
        ("pytest --continue-on-collection-errors", {**python_tests("good"), **BROKEN_PYTHON}),
        ("pytest -rs", python_tests("bad_old")),
        ("pytest | tail -2", python_tests("bad_old", "bad_too")),
        ("pytest test_a.py && pytest test_b.py", python_tests("bad_old")),
        ("pytest\nruff check .", TWO_TOOLS),
        ("ruff check . && pytest", TWO_TOOLS),
        ("sh check", {**TWO_TOOLS, "check": "ruff check . && pytest"}),
        ("python -m unittest -vf", python_tests("bad_old", "good")),
        ("python -m unittest", {**python_tests("good"), **BROKEN_PYTHON}),
        ("mypy a.py", {"a.py": "def (\n"}),
        ("ruff check .", {"a.py": "def (\n"}),
        ("python a.py", {"a.py": "assert False\n"}),
        ("exit 1", {}),
        real("jest", {**js_tests("good"), **BROKEN_JS}),
        real("node --test", {**node_tests("good"), **BROKEN_JS}),
        real("node --test --test-reporter=spec", {**node_tests("good"), **BROKEN_JS}),
        real("mocha", {**js_tests("good"), **BROKEN_JS}),
        real("mocha", {**js_tests("bad_old", "good"), ".mocharc.json": '{"bail": true}'}),
        real("mocha -R min", {**js_tests("bad_old", "good"), ".mocharc.json": '{"bail": true}'}),
        real(
            "npm test", {**js_tests("bad", "good"), **scripts('"test": "mocha", "posttest": "a"')}
        ),
        real("npm test", {**js_names("bad"), **scripts('"test": "eslint . && mocha"')}),
        real("npm test", {**js_names("bad"), **scripts('"pretest": "eslint .", "test": "mocha"')}),
    ],
)
def test_a_run_that_may_hide_a_failure_is_never_excused(run, command, files):
    result = run(command, files)

    comparison = compare(result, result, files.get("package.json", ""))

    assert not result.passed
    assert comparison.kind == "unknown"
    assert comparison.why


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("ruff check . && pytest", python_tests("bad_old")),
        real(
            "npm test", {**js_tests("bad", "good"), **scripts('"test": "npm run a", "a": "mocha"')}
        ),
    ],
)
def test_a_failure_of_the_last_step_hides_nothing(run, command, files):
    result = run(command, files)

    assert compare(result, result).kind == "alike", result.output


@pytest.mark.parametrize(
    ("command", "before", "after"),
    [
        ("pytest", python_tests("good"), python_tests("bad")),
        ("pytest", {}, python_tests("bad")),
        ("pytest test_a.py", {}, python_tests("bad")),
        ("pytest", python_tests("bad"), {**python_tests("bad"), **BROKEN_PYTHON}),
        ("pytest", python_tests("bad"), {**python_tests("bad"), "conftest.py": "import missing"}),
        ("ruff check . && pytest", python_tests("bad_old"), TWO_TOOLS),
        ("ruff check . && pytest", python_names("bad"), python_names("bad", "bad")),
        ("make", *({**python_tests(*n), "Makefile": "a:\n\tpytest"} for n in (["bad"], ["bad2"]))),
        real("mocha", js_tests("bad", "good"), {**js_tests("bad", "good"), **BROKEN_JS}),
    ],
)
def test_what_the_base_is_known_to_be_free_of_is_new(run, command, before, after):
    assert compare(run(command, before), run(command, after)).kind == "worse"


@pytest.mark.parametrize("command", ["pytest -x", "ruff check . && pytest"])
def test_a_failure_that_the_base_never_reached_is_not_called_new(run, command):
    before = run(command, {**python_tests("bad_a", "bad_b"), **python_names("bad")})
    after = run(command, python_tests("bad_b"))

    assert compare(before, after).kind == "unknown"


def test_cut_output_counts_only_if_it_still_names_every_failure(run):
    whole = run("pytest", python_tests(*(f"bad_{number}" for number in range(20))))
    roomy, tight = (
        structs.replace(whole, output=shorten(whole.output, limit)) for limit in (4000, 900)
    )

    assert len(whole.output) > 4000
    assert compare(whole, roomy).kind == "alike"
    assert compare(whole, tight).kind == compare(tight, whole).kind == "unknown"


@pytest.mark.parametrize("exit_code", [None, 137])
def test_a_run_that_was_killed_tells_nothing(run, exit_code):
    whole = run("pytest", python_tests("bad"))

    for output in (whole.output, ""):
        killed = structs.replace(whole, exit_code=exit_code, output=output)
        assert compare(whole, killed).kind == "unknown"


def test_cases_of_one_test_are_told_apart(run):
    text = "import pytest\n@pytest.mark.parametrize('a', [{}])\ndef test_a(a): assert not a\n"
    before, after = (run("pytest", {"test_a.py": text.format(a)}) for a in ("'a - 1'", "'a - 2'"))

    assert compare(before, after).new == ("test_a.py::test_a[a - 2]",)
