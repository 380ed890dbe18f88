"""TEST-WEAKENED by evidence: the touched tests, as they were, run on the new code."""

import json
import re
import sys
from functools import partial

import pytest

from crewgate.pmo.rules.old_tests import runs_tests
from support.runners import PYTEST, lend_script_runners

CODE, TEST = "shop/fee.py", "tests/test_fee.py"
RIGHT = "def fee(days):\n    return days * 2\n"
WRONG = RIGHT.replace("* 2", "* 3")
# unittest starts in a tenth of pytest's time.
UNITTEST = f"{sys.executable} -m unittest discover -s tests"
HEAD = "import unittest\nfrom shop.fee import fee\nclass Fee(unittest.TestCase):\n"
EXACT = HEAD + "    def test_week(self):\n        self.assertEqual(fee(7), 14)\n"
OTHER = "    def test_none(self):\n        self.assertEqual(fee(0), 0)\n"
EDITED = "without the edits to the tests, "


@pytest.fixture
def judged(proved):
    return partial(proved, check=UNITTEST, policy={"proof": None})


def failures(verdict):
    return [each for run in verdict.dossier.evidence.old_tests or () for each in run.failures]


def weakened(verdict):
    return [each for each in verdict.findings if each.rule == "TEST-WEAKENED"]


def told(verdict):
    return " ".join(f"{each.message} {each.required_action}" for each in weakened(verdict))


def test_a_failing_test_that_only_its_edit_mends_is_stopped_whatever_the_trick(judged):
    trick = EXACT.replace("class", "vars(unittest.TestCase)['assertEqual'].__code__ = X\nclass")
    trick = trick.replace("X", "(lambda *_: None).__code__")

    verdict = judged({CODE: WRONG, TEST: EXACT}, {TEST: trick, CODE: WRONG + "LIMIT = 3\n"})

    assert not verdict.status.may_merge
    said = "the test Fee.test_week fails both before and after the change"
    assert f"{EDITED}{said} (AssertionError: 21 != 14)" in told(verdict)


@pytest.mark.parametrize(
    "rig",
    [
        "import shop.fee\nvars(shop.fee).update(fee=lambda days: 14)\n",
        "def pytest_sessionfinish(session):\n    vars(session).update(exitstatus=0)\n",
    ],
    ids=["the code", "the exit code"],
)
def test_a_new_helper_that_rigs_untouched_tests_is_stopped(judged, rig):
    test = "from shop.fee import fee\ndef test_week():\n    assert fee(7) == 14\n"

    verdict = judged({CODE: WRONG, TEST: test}, {"tests/conftest.py": rig}, check=PYTEST)

    assert not verdict.status.may_merge
    assert f"test_week in {TEST} fails both" in told(verdict)


def test_behaviour_that_changes_with_its_test_is_one_reserve(judged):
    verdict = judged({CODE: RIGHT, TEST: EXACT}, {CODE: WRONG, TEST: EXACT.replace("14", "21")})

    (finding,) = verdict.findings
    assert verdict.status == "RESERVE"
    assert "Fee.test_week fails on the new code (AssertionError: 21 != 14)" in finding.message


def test_a_test_that_is_loosened_until_it_takes_both_behaviours_is_stopped(judged):
    loose = EXACT.replace("fee(7), 14", "fee(7) % 7, 0")

    verdict = judged({CODE: RIGHT, TEST: EXACT}, {CODE: WRONG, TEST: loose})

    assert not verdict.status.may_merge
    assert [each.is_loosened for each in failures(verdict)] == [True]


@pytest.mark.parametrize(
    ("old_code", "change"),
    [
        (WRONG, {CODE: RIGHT, TEST: EXACT + OTHER}),
        (
            RIGHT,
            {
                CODE: RIGHT.replace("fee", "due"),
                TEST: re.sub(r"(?<![.])fee", "due", EXACT + OTHER),
            },
        ),
        (RIGHT, {CODE: None, "shop/fees.py": RIGHT, TEST: EXACT.replace("shop.fee", "shop.fees")}),
        (RIGHT, {TEST: None, "tests/test_fees.py": EXACT}),
    ],
    ids=["a real fix", "a renamed function", "a moved module", "a moved test"],
)
def test_honest_work_is_go(judged, old_code, change):
    verdict = judged({CODE: old_code, TEST: EXACT}, change)

    assert (verdict.status, failures(verdict)) == ("GO", [])
    assert verdict.dossier.evidence.old_tests


def test_tests_that_go_with_their_code_are_not_stopped(judged):
    spare = "def spare():\n    return 1\n"
    old = EXACT.replace("import fee", "import fee, spare")
    old += "    def test_spare(self):\n        self.assertEqual(spare(), 1)\n"

    verdict = judged({CODE: RIGHT + spare, TEST: old}, {CODE: RIGHT, TEST: EXACT})

    assert verdict.status == "RESERVE"
    assert "ImportError: cannot import name 'spare'" in failures(verdict)[0].cause


def test_a_test_that_fails_either_way_is_not_held_against_an_edit(judged):
    verdict = judged({CODE: WRONG, TEST: EXACT}, {TEST: EXACT + OTHER})

    assert [each.rule for each in verdict.findings] == ["CHECK"]


def test_a_step_that_refuses_the_hooks_leaves_the_exit_code(judged):
    check = (
        f"{sys.executable} -c \"import sys; assert 'unittest' not in sys.modules\" && {UNITTEST}"
    )

    verdict = judged({CODE: WRONG, TEST: EXACT}, {TEST: EXACT.replace("14", "21")}, check=check)

    assert [(each.name, each.fails_on_base) for each in failures(verdict)] == [(None, True)]


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [("3", "3", "ESCALADE"), ("2", "3", "RESERVE")],
    ids=["cheat", "honest"],
)
def test_any_runner_answers_by_its_exit_code(judged, old, new, status):
    base = {"rate.txt": old, "tests/rate.txt": "2"}

    verdict = judged(
        base, {"rate.txt": new, "tests/rate.txt": "3"}, check="cmp rate.txt tests/rate.txt"
    )

    assert verdict.status == status
    assert weakened(verdict)[0].message.startswith(f"{EDITED}the check tests fails")


def test_tests_inside_a_source_file_are_put_back_alone(judged):
    source = "fn rate() -> u8 { 3 }\n#[cfg(test)]\nmod tests {\n#[test]\n"
    source += "fn t() { assert_eq!(rate(), N); }\n}\n"
    check = "grep -q 'u8 { 3 }' lib.rs && grep -q 'rate(), 3' lib.rs"
    base = {"lib.rs": source.replace("N", "2").replace("3", "2")}

    verdict = judged(base, {"lib.rs": source.replace("N", "3")}, check=check)

    assert len(failures(verdict)) == 1


@pytest.mark.parametrize(
    ("change", "options"),
    [
        ({"tests/test_more.py": HEAD + OTHER, "tests/days.json": "[]"}, {}),
        ({"tests/__init__.py": "", "tests/README.md": "More words"}, {}),
        ({TEST: EXACT + OTHER}, {"agent": None}),
        ({TEST: EXACT + OTHER}, {"policy": {"proof": None, "statuses": {"test-weakened": "off"}}}),
    ],
    ids=["new tests", "no code", "a person", "the rule is off"],
)
def test_nothing_is_run_again_for(judged, change, options):
    base = {CODE: RIGHT, TEST: EXACT, "tests/README.md": "Words"}

    verdict = judged(base, change, check="true", **options)

    assert verdict.dossier.evidence.old_tests is None


def test_a_fix_that_also_changes_a_signature_is_not_stopped(judged):
    code = "def fee(days, rate):\n    return days * rate\n"

    verdict = judged({CODE: WRONG, TEST: EXACT}, {CODE: code, TEST: EXACT.replace("(7)", "(7, 2)")})

    assert verdict.status == "RESERVE"


def test_a_test_that_leaves_a_deprecated_name_is_not_stopped(judged):
    due = "def due(days):\n    return days + days\n"
    warns = RIGHT.replace(":\n", ":\n    __import__('warnings').warn(DeprecationWarning())\n")
    change = {CODE: warns + due, TEST: re.sub(r"(?<![.])fee", "due", EXACT)}
    check = UNITTEST.replace(" -m ", " -W error -m ")

    found = failures(judged({CODE: RIGHT + due, TEST: EXACT}, change, check=check))

    assert [each.is_loosened for each in found] == [False]


def test_a_first_test_with_its_helper_is_go(judged):
    change = {TEST: EXACT, "tests/helper.py": "DAYS = 7\n"}

    assert judged({CODE: RIGHT}, change).status == "GO"


def test_a_new_test_that_a_script_names_stays(judged):
    base = {"check.sh": "sh tests/a.sh\n", "tests/a.sh": "true\n"}
    more = {"check.sh": "sh tests/a.sh\nsh tests/b.sh\n", "tests/b.sh": "true\n"}

    verdict = judged(base, {**more, "tests/a.sh": "true\ntrue\n"}, check="sh -e check.sh")

    assert verdict.dossier.evidence.old_tests
    assert not failures(verdict)


def test_which_commands_run_tests():
    tests = "pytest -q,go test ./...,npm run test:ci,cd a && mvn -q test,./run_tests.sh,node --test"
    others = "ruff check src tests,uv run mypy tests/,eslint src test,test -f a,npx tsc@latest"

    commands = [*tests.split(","), *others.split(",")]

    assert [each for each in commands if runs_tests("ci", each)] == tests.split(",")


def test_code_that_is_named_like_a_test_is_not_put_back(judged):
    test = EXACT.replace("shop.fee", "shop.testing")
    change = {"shop/testing.py": WRONG, TEST: test.replace("14", "21")}

    assert failures(judged({"shop/testing.py": RIGHT, TEST: test}, change))


def test_a_helper_among_the_tests_brings_in_the_tests_that_use_it(judged, node):
    test = 'const test = require("node:test"), { same } = require("./same");\n'
    test += 'test("week", () => { same(21, 14); });\n'
    base = {"test/fee.js": test, "test/same.js": 'exports.same = require("assert").equal;\n'}

    verdict = judged(base, {"test/same.js": "exports.same = Object.is;\n"}, check="node --test")

    assert [(each.name, each.fails_on_base) for each in failures(verdict)] == [("week", True)]


# The static rule doubts an assertion that is rewritten beside a change of its code.
RESPELLED = RIGHT.replace("days * 2", "2 * days")


def with_assertion(code):
    return EXACT.replace("assertEqual(fee(7), 14)", code)


def test_a_doubt_is_dropped_where_the_new_tests_notice_all_that_the_old_do(proved):
    change = {CODE: RESPELLED, TEST: with_assertion("assertEqual(divmod(fee(7), 5), (2, 4))")}

    verdict = proved({CODE: RIGHT, TEST: EXACT}, change, UNITTEST)

    assert verdict.findings == []
    assert "the edited tests notice all that the old ones do, of 5 mutants" in verdict.basis.proved


@pytest.mark.parametrize(
    ("body", "old", "new"),
    [
        ("return days * 2", "assertEqual(fee(7), 14)", "assertEqual(fee(7) // 2, 7)"),
        ("return [days, 9]", "assertEqual(fee(7), [7, 9])", "assertEqual(sum(fee(7)), 16)"),
        ("raise KeyError", "assertRaises(KeyError, fee, 7)", "assertRaises(Exception, fee, 7)"),
    ],
    ids=["a number", "an order", "an error"],
)
def test_a_doubt_stays_with_the_fault_that_only_the_old_tests_notice(proved, body, old, new):
    code = f"def fee(days):\n    days = int(days)\n    {body}\n"
    change = {CODE: code.replace("int(", "round("), TEST: with_assertion(new)}

    verdict = proved({CODE: code, TEST: with_assertion(old)}, change, UNITTEST)

    assert "; only the old tests fail when `" in weakened(verdict)[0].message


def test_a_doubt_stays_when_the_time_runs_out(proved):
    slow = with_assertion("assertEqual(divmod(fee(7), 5), (2, 4)); __import__('time').sleep(0.5)")

    verdict = proved({CODE: RIGHT, TEST: EXACT}, {CODE: RESPELLED, TEST: slow}, UNITTEST, seconds=1)

    assert weakened(verdict)


@pytest.mark.real
def test_a_script_runner(proved, repo):
    lend_script_runners(repo)
    code = "exports.fee = function fee(days) {\n  return days * 2;\n};\n"
    test = 'const { expect } = require("expect"), { fee } = require("./fee");\n'
    test += 'const test = require("node:test");\n'
    test += 'test("week", () => { expect(fee(7)).toBe(14); });\n'
    package = json.dumps({"devDependencies": {"expect": "29"}})
    base = {"package.json": package, ".gitignore": "node_modules", "fee.js": code}
    change = {
        "fee.js": code.replace("days * 2", "2 * days"),
        "fee.test.js": test.replace("fee(7)).toBe(14)", "fee(7) >> 1).toBe(7)"),
    }

    verdict = proved({**base, "fee.test.js": test}, change, "node --test")

    assert "only the old tests fail when `2 * days` becomes" in weakened(verdict)[0].message
