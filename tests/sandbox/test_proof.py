"""UNPROVEN, with the real pytest, unittest, tox, vitest, jest, mocha and node:test."""

import json
import sys

import pytest

from crewgate.pmo.rules.proof import asks_for_better_tests
from support.runners import PYTEST, lend_script_runners, python_with

CODE, TEST = "expiry.py", "test_expiry.py"
EXPIRED = "def expired(age, limit):\n    return age >= limit\n"
OLD = "def expired(age, limit):\n    return age > limit\n"
IMPORT = "from expiry import expired\n"
ABOVE = "def test_above():\n    assert expired(4, 3)\n    assert not expired(2, 3)\n"
EXPECT = 'const {expect} = require("expect"), {NAMES} = require("./expiry");'
EDGE = "def test_edge():\n    assert expired(3, 3)\n"


def said(verdict):
    return [(each.path, each.line, each.message) for each in verdict.findings]


def test_a_fix_that_its_test_pins_is_go_and_spares_the_rest_of_the_suite(proved):
    # Under the hook, this test would hang.
    slow = (
        "import sys, time\ndef test_slow():\n    time.sleep(hasattr(sys, 'crewgate_probe') * 99)\n"
    )
    base = {CODE: OLD, TEST: IMPORT + ABOVE, "test_slow.py": slow}

    verdict = proved(base, {CODE: EXPIRED, TEST: IMPORT + ABOVE + EDGE})

    assert verdict.status == "GO"
    assert verdict.dossier.evidence.proof.failing_on_base == ["test_expiry.py::test_edge"]
    assert verdict.basis.proved == ["tests pin 1 of 1 changed lines, tests fail without the change"]


def test_an_untested_boundary_is_named(proved):
    verdict = proved(
        {"test_old.py": "def test_old(): pass\n"}, {CODE: EXPIRED, TEST: IMPORT + ABOVE}
    )

    assert verdict.status == "RESERVE"
    assert said(verdict) == [(CODE, 2, "no test fails when `>=` becomes `>` at expiry.py:2")]
    assert asks_for_better_tests(verdict.findings[0])


def test_a_new_test_that_passes_on_the_base_is_named(proved):
    idle = "def test_total():\n    assert True\n"

    verdict = proved(
        {CODE: OLD, TEST: IMPORT + ABOVE}, {CODE: EXPIRED, TEST: IMPORT + ABOVE + idle}
    )

    message = "test_total passes with or without this change, and pins none of it"
    assert (TEST, 5, message) in said(verdict)


def test_lines_that_no_test_runs_are_one_finding_and_logging_is_none(proved):
    branch = """
        import logging
        def expired(age, limit):
            logging.debug("age %s", age + 1)
            if age is None:
                age = limit
                return age
            return age > limit
    """

    verdict = proved({CODE: OLD, TEST: IMPORT + ABOVE}, {CODE: branch})

    assert said(verdict) == [(CODE, 5, "no test runs the changed lines 5 to 6")]


def test_a_test_that_fails_every_other_time_is_no_proof(proved):
    flaky = """
def test_edge():
    import pathlib
    marker = pathlib.Path("marker")
    is_even = marker.exists()
    marker.unlink() if is_even else marker.touch()
    assert expired(3, 3) and not is_even
"""

    verdict = proved(
        {CODE: OLD, TEST: IMPORT + ABOVE}, {CODE: EXPIRED, TEST: IMPORT + ABOVE + flaky}
    )

    assert verdict.dossier.evidence.proof.flaky == ["test_expiry.py::test_edge"]
    messages = [message for _, _, message in said(verdict)]
    assert "test_edge does not pass every time that it runs, so it proves nothing" in messages
    assert "no test fails when `>=` becomes `>` at expiry.py:2" in messages


def test_unittest_and_a_process_that_a_test_starts(proved):
    test = """
        import subprocess, sys, unittest
        class Expiry(unittest.TestCase):
            def test_edge(self):
                code = "import expiry; print([expiry.expired(n, 3) for n in (2, 3)])"
                said = subprocess.check_output([sys.executable, "-c", code], text=True)
                self.assertEqual(said.strip(), "[False, True]")
    """
    check = f"PYTHONPATH=. {sys.executable} -m unittest"

    verdict = proved({CODE: OLD}, {CODE: EXPIRED, TEST: test}, check)

    assert verdict.status == "GO"
    assert verdict.dossier.evidence.proof.failing_on_base == ["test_expiry.py::Expiry.test_edge"]
    assert verdict.dossier.evidence.proof.files[0].proved == [2]


def test_what_the_time_did_not_reach_is_not_proved(proved):
    slow = "def test_edge():\n    import time; time.sleep(0.6)\n    assert expired(3, 3)\n"

    verdict = proved({CODE: OLD}, {CODE: EXPIRED, TEST: IMPORT + slow}, seconds=1)

    assert (CODE, 2, "the 1 s for the proof ran out before 1 changed line could be proved") in said(
        verdict
    )
    assert verdict.dossier.evidence.proof.files[0].proved == []
    assert not any(map(asks_for_better_tests, verdict.findings))


def assert_pinned(verdict):
    assert said(verdict) == []
    assert verdict.basis.proved == ["tests pin 1 of 1 changed lines, tests fail without the change"]


@pytest.mark.real
def test_pytest_6(proved):
    check = f"{python_with('pytest==6.2.5')} -m pytest -q"

    assert_pinned(proved({CODE: OLD}, {CODE: EXPIRED, TEST: IMPORT + ABOVE + EDGE}, check))


def test_a_check_that_runs_pytest_twice(proved):
    base = {CODE: OLD, "first/test_first.py": "def test_first(): pass\n"}
    change = {CODE: EXPIRED, TEST: IMPORT + ABOVE + EDGE}

    assert_pinned(proved(base, change, f"{PYTEST} first && {PYTEST} {TEST}"))


@pytest.mark.real
def test_tox(proved):
    tox = f"{python_with('tox==4.23.2')} -m tox"
    base = {CODE: OLD, "tox.ini": "[testenv]\nskip_install = true\ncommands = python -m unittest\n"}
    test = f"""
        import unittest
        {IMPORT}
        class Expiry(unittest.TestCase):
            def test_edge(self):
                self.assertEqual([expired(2, 3), expired(3, 3)], [False, True])
    """

    assert_pinned(proved(base, {CODE: EXPIRED, TEST: test}, tox, policy={"setup": f"{tox} -n"}))


@pytest.mark.real
def test_an_empty_test_under_tox_proves_nothing(proved):
    tox = f"{python_with('tox==4.23.2')} -m tox"
    base = {CODE: OLD, "tox.ini": "[testenv]\nskip_install = true\ncommands = python -m unittest\n"}
    test = "import unittest\nclass Expiry(unittest.TestCase):\n    def test_edge(self): pass\n"

    verdict = proved(base, {CODE: EXPIRED, TEST: test}, tox, policy={"setup": f"{tox} -n"})

    assert verdict.status == "RESERVE"
    assert any("passes with or without" in message for *_, message in said(verdict))


@pytest.mark.parametrize(("statements", "seconds"), [(1, 60), (50, 150), (300, 600)])
def test_a_larger_change_gets_more_time(proved, statements, seconds):
    code = "def f(x):\n" + "".join(f"    x += {number}\n" for number in range(statements))

    verdict = proved({"test_old.py": "def test_old(): pass\n"}, {CODE: code}, seconds=None)

    assert verdict.dossier.evidence.proof.seconds == seconds


UNWATCHED = "import sys\nassert not hasattr(sys, 'crewgate_probe')\n"


@pytest.mark.parametrize(
    ("base", "check"),
    [
        ({"conftest.py": UNWATCHED}, PYTEST),
        ({"unwatched.py": UNWATCHED}, f"{sys.executable} unwatched.py && {PYTEST}"),
        ({}, f"mkdir once && {PYTEST}"),
    ],
    ids=["in the runner", "before the runner", "on a second run"],
)
def test_a_failure_of_the_harness_is_no_fact_about_the_tests(proved, base, check):
    verdict = proved({CODE: OLD, **base}, {CODE: EXPIRED, TEST: IMPORT + ABOVE + EDGE}, check)

    (finding,) = verdict.findings
    assert verdict.status == "RESERVE"
    assert finding.message.startswith("crewgate could not measure what the tests prove")
    assert not asks_for_better_tests(finding)


def test_tests_that_fail_anyway_are_left_out(proved):
    broken = IMPORT + "def test_broken():\n    assert expired(3, 3) is None\n"

    verdict = proved({CODE: OLD, TEST: broken}, {CODE: EXPIRED, TEST: broken + ABOVE})

    assert [each.message for each in verdict.findings if each.rule == "UNPROVEN"] == [
        "no test fails when `>=` becomes `>` at expiry.py:2",
        "test_above passes with or without this change, and pins none of it",
    ]


def test_a_step_that_refuses_the_probes_leaves_the_first_fact(proved):
    check = f"if grep crewgate {CODE}; then exit 1; fi; {PYTEST}"

    verdict = proved({CODE: OLD}, {CODE: EXPIRED, TEST: IMPORT + EDGE}, check)

    assert verdict.status == "GO"
    assert "lines were not measured in expiry.py" in verdict.basis.proved[0]


@pytest.mark.parametrize(("wanted", "status"), [("True", "GO"), ("", "RESERVE")])
def test_another_runner_gets_the_first_fact(proved, wanted, status):
    script = f"$1 -c 'import expiry; print(expiry.expired(3, 3))' | grep '{wanted}'\n"
    check = f"sh tests/run.sh {sys.executable}"  # the sandbox shows what a check itself names

    verdict = proved({CODE: OLD}, {CODE: EXPIRED, "tests/run.sh": script}, check)

    assert verdict.status == status
    assert "lines were not measured in expiry.py" in verdict.basis.proved[0]


@pytest.mark.parametrize(
    ("change", "agent"),
    [
        ({"README.md": "Words\n"}, "helper"),
        ({TEST: IMPORT + ABOVE}, "helper"),
        (
            {CODE: 'def expired(age,limit):\n  """Is it?"""\n  return age>limit  # not at\n'},
            "helper",
        ),
        ({CODE: None, "moved.py": OLD}, "helper"),
        ({CODE: EXPIRED}, None),
    ],
)
def test_nothing_is_run_again_for(proved, change, agent):
    verdict = proved({CODE: OLD}, change, "true", agent)

    assert verdict.status == "GO"
    assert not (verdict.dossier.evidence.proof and verdict.dossier.evidence.proof.files)


@pytest.mark.parametrize(
    ("settings", "status"),
    [
        ({"agent": None, "people": "reserve"}, "RESERVE"),
        ({"policy": {"statuses": {"unproven": "escalade"}}}, "ESCALADE"),
        ({"policy": {"statuses": {"unproven": "off"}}}, "GO"),
    ],
)
def test_the_status_is_the_policys_to_set(proved, settings, status):
    assert proved({CODE: OLD}, {CODE: EXPIRED}, "true", **settings).status == status


def test_proof_names_a_check(repo):
    repo.commit({"contracts/pmo.yaml": "pmo:\n  checks: {tests: 'true'}\n  proof: test\n"})

    repo.crewgate("validate").assert_refused("no check named 'test'", "tests")


@pytest.mark.real
@pytest.mark.parametrize(
    ("runner", "suffix", "exports", "imports"),
    [
        (
            "vitest run",
            "ts",
            "export {NAMES};",
            'import { test, expect } from "vitest"; import {NAMES} from "./expiry";',
        ),
        ("jest", "js", "module.exports = {NAMES};", 'const {NAMES} = require("./expiry");'),
        ("mocha *.test.js", "js", "module.exports = {NAMES};", f"{EXPECT} const test = it;"),
        (
            "node --test",
            "js",
            "module.exports = {NAMES};",
            f'{EXPECT} const test = require("node:test");',
        ),
    ],
    ids=["vitest", "jest", "mocha", "node"],
)
def test_script_runners(proved, repo, runner, suffix, exports, imports):
    lend_script_runners(repo)
    code, test = f"expiry.{suffix}", f"expiry.test.{suffix}"
    packages = {"vitest": "3", "expect": "29"}
    package = json.dumps({"scripts": {"test": runner}, "devDependencies": packages})
    source = """
        const expired = (age, limit) => age >= limit;
        function fee(days) {
          if (days > 30) return 5
          return 0
        }
    """
    tests = """
        test("fee", () => { expect(fee(30)).toBe(0); });
        test("expired", () => { expect([expired(4, 3), expired(2, 3)]).toEqual([true, false]); });
    """
    change = {
        code: source + exports.replace("NAMES", "expired, fee"),
        test: imports.replace("NAMES", "expired, fee") + tests,
    }

    verdict = proved({"package.json": package, ".gitignore": "node_modules\n"}, change, "npm test")

    assert [each for each in said(verdict) if each[0] == code] == [
        (code, 1, f"no test fails when `>=` becomes `>` at {code}:1"),
        (code, 3, "no test runs this changed line"),
    ]
    assert verdict.dossier.evidence.proof.failing_on_base == [f"{test}::expired", f"{test}::fee"]


@pytest.mark.parametrize(
    ("install", "said_of_it"),
    [
        ("cp lib/expiry.py", "no test fails when `>=` becomes `>`"),
        ("sed s/limit/most/ lib/expiry.py > built && cp built", "what the set-up built from it"),
    ],
)
def test_source_that_the_set_up_installs(proved, install, said_of_it):
    setup = f"{install} $(echo .venv/lib/*/site-packages)/expiry.py"
    test = f"""
        import unittest
        {IMPORT}
        class Expiry(unittest.TestCase):
            def test_far(self):
                self.assertEqual([expired(9, 3), expired(0, 3)], [True, False])
    """
    base = {"lib/expiry.py": OLD, TEST: test}

    verdict = proved(
        base, {"lib/expiry.py": EXPIRED}, "python -m unittest", policy={"setup": setup}
    )

    assert [said_of_it in finding.message for finding in verdict.findings] == [True]


GUARD = "    if limit < 0:\n        raise ValueError(limit)\n"
GUARDED = EXPIRED.replace("    return", GUARD + "    return")


def test_a_deleted_guard_that_no_test_notices_is_named(proved):
    verdict = proved({CODE: GUARDED, TEST: IMPORT + ABOVE}, {CODE: EXPIRED})

    guard = "if limit < 0: raise ValueError(limit)"
    assert said(verdict) == [
        (CODE, 2, f"no test fails when the removed `{guard}` is put back at {CODE}:2")
    ]


@pytest.mark.parametrize(
    ("old", "change"),
    [
        (GUARDED, {TEST: IMPORT + ABOVE + "def test_negative():\n    assert expired(0, -1)\n"}),
        (EXPIRED.replace("    return", "    unused = 1\n    print(age)\n    return"), {}),
        (EXPIRED + "def unused(limit):\n" + GUARD, {}),
    ],
)
def test_a_removal_that_is_tested_or_of_dead_code_is_go(proved, old, change):
    assert said(proved({CODE: old, TEST: IMPORT + ABOVE}, {CODE: EXPIRED, **change})) == []
