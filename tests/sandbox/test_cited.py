"""What cited tests do with a change and without it, under the real runners."""

import json
import sys
from dataclasses import replace
from textwrap import dedent

import pytest

from crewgate.gate.cases import Request, open_case
from crewgate.gate.service import GateService
from crewgate.records.dossier import Delivery, Dossier, Outcome, PlannedTask, StoryReference
from crewgate.records.plan import Claim, TriedTest
from crewgate.records.proof import CitedTests
from crewgate.repository.git import Repository
from crewgate.sandbox.proof.evidence import collect_evidence
from support.runners import lend_script_runners

PYTEST = f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {sys.executable} -m pytest -q -p no:cacheprovider"
NEW, KEPT, NOTHING = (True, True), (True, False), (False, False)
OLD, FIXED = {"calc.py": "def two(): return 1\n"}, {"calc.py": "def two(): return 2\n"}
TEST_TWO = "import calc\ndef test_two(): assert calc.two() == 2\n"


@pytest.fixture
def tried(repo):
    def results(base, change, commands, citations, setup=None):
        repo.commit(base)
        before = repo.git("rev-parse", "HEAD").strip()
        repo.change(change)
        evidence = collect_evidence(
            Repository(repo.folder),
            repo.git("rev-parse", "HEAD").strip(),
            "tree",
            setup=setup,
            commands={"unit": commands} if isinstance(commands, str) else commands,
            timeout=120,
            say=lambda line: None,
            base=before,
            cited=CitedTests(tests=list(citations)),
        )
        return {it.test: it.not_measured or (it.passes, it.fails_on_base) for it in evidence.tests}

    return results


def test_pytest_by_every_spelling_in_a_suite_that_fails_anyway(tried):
    tests = """
        import calc, pytest
        class TestCalc:
            @pytest.mark.parametrize("n", [1, 2])
            def test_two(self, n): assert calc.two() == 2
        def test_kept(): assert calc.two()
        @pytest.mark.skip
        def test_skipped(): pass
        @pytest.mark.skipif(calc.two() == 1, reason="")
        def test_skipped_on_base(): pass
        def test_broken_anyway(): assert False
    """
    breaks = "import calc\ndef test_one(): assert calc.two() == 1\ndef test_any(): pass\n"
    expected = {
        "test_a.py": NEW,
        "test_a.py::TestCalc::test_two": NEW,
        "test_a.py::TestCalc.test_two": NEW,
        "./test_a.py::test_two[1]": NEW,
        "test_a.py::TestCalc": NEW,
        "test_a.py::test_kept": KEPT,
        "test_a.py::test_skipped": NOTHING,
        "test_a.py::test_skipped_on_base": KEPT,
        "test_a.py::test_broken_anyway": (False, True),
        "test_a.py::test_tw": NOTHING,
        "test_a.py::TestOther::test_two": NOTHING,
        "test_b.py": NOTHING,
        "test_b.py::test_any": KEPT,
        "test_none.py::test_two": NOTHING,
        "../outside.py": NOTHING,
        "unrun.py::test_two": NOTHING,
    }
    change = {**FIXED, "test_a.py": tests, "unrun.py": TEST_TWO}
    commands = {"lint": "cat *.py # tests too", "unit": PYTEST}

    assert tried({**OLD, "test_b.py": breaks}, change, commands, expected) == expected


def test_the_gate_tries_what_agents_cite_with_no_proof_in_the_policy(repo):
    policy = json.dumps({"pmo": {"checks": {"unit": PYTEST}}})
    repo.commit({**OLD, "contracts/pmo.yaml": policy})
    repo.change({**FIXED, "test_a.py": TEST_TWO})
    claims = [Claim(criterion=1, proof="test_a.py::test_two")]
    delivery = Delivery(task="a", agent="a", round=1, outcome=Outcome.DELIVERED, claims=claims)
    story = StoryReference(title="Two", path="stories/US-1.md", digest="")
    task = PlannedTask(task="a", agent="a", description="Do it")

    with Repository(repo.folder) as repository:
        case = open_case(repository, Request(base="main", head="work", workflow="US-1"))
        case = replace(case, dossier=Dossier(story=story, plan=[task], deliveries=[delivery]))
        evidence = GateService(repository, print).run_checks(case).dossier.evidence

    assert evidence.tests == [TriedTest(test=claims[0].proof, passes=True, fails_on_base=True)]


def test_unittest(tried):
    tests = """
        import calc, unittest
        class Calc(unittest.TestCase):
            def test_two(self): self.assertEqual(calc.two(), 2)
            def test_kept(self): pass
            @unittest.expectedFailure
            def test_later(self): self.fail()
    """
    expected = {
        "test_a.py::Calc::test_two": NEW,
        "test_a.py::test_kept": KEPT,
        "test_a.py::test_later": NOTHING,
    }
    command = f"{sys.executable} -m unittest"

    assert tried(OLD, {**FIXED, "test_a.py": tests}, command, expected) == expected


def test_a_folder_that_the_change_adds_is_gone_from_the_base(tried):
    change = {
        "calc.py": None,
        "maths/calc.py": OLD["calc.py"],
        "test_a.py": "def test_moved(): import maths\ndef test_left(): pass\n",
    }
    expected = {"test_a.py::test_moved": NEW, "test_a.py::test_left": KEPT}

    assert tried(OLD, change, PYTEST, expected) == expected


def test_a_failure_in_the_first_of_two_runs_says_nothing_of_the_second(tried):
    change = {**FIXED, "a/test_a.py": TEST_TWO, "b/test_b.py": "def test_kept(): pass\n"}
    expected = {"a/test_a.py::test_two": NEW, "b/test_b.py::test_kept": KEPT}

    assert tried(OLD, change, f"{PYTEST} a && {PYTEST} b", expected) == expected


def test_what_the_set_up_builds_is_built_from_the_base(tried):
    tests = TEST_TWO.replace("calc", "built")
    setup, expected = "sed s/return/return\\ 0+/ calc.py > built.py", {"test_a.py": NEW}

    assert tried(OLD, {**FIXED, "test_a.py": tests}, PYTEST, expected, setup) == expected


def test_a_test_that_needs_another_file_to_run_first(tried):
    base = {**OLD, "test_a.py": "import calc\ndef test_first(): calc.ready = True\n"}
    change = {**FIXED, "test_b.py": TEST_TWO.replace("== 2", "== 2 and calc.ready")}

    assert tried(base, change, PYTEST, ["test_b.py"]) == {"test_b.py": NEW}


def test_a_command_that_fails_only_under_the_hook_is_no_fact_about_the_test(tried):
    base = {**OLD, "conftest.py": "import sys\nassert not hasattr(sys, 'crewgate_probe')\n"}

    found = tried(base, {**FIXED, "test_a.py": TEST_TWO}, PYTEST, ["test_a.py::test_two"])

    assert "the check unit passes, but not while crewgate watches" in found["test_a.py::test_two"]


def test_a_script_is_judged_by_its_exit_code(tried):
    script = "check_two() { grep -q 2 calc.py; }\ncheck_two\n"
    base = {**OLD, "tests/old.sh": "true\n"}
    change = {**FIXED, "tests/new.sh": script, "tests/unrun.sh": script}
    expected = {
        "tests/new.sh::check_two": NEW,
        "tests/new.sh::check": NOTHING,
        "tests/old.sh": KEPT,
        "tests/unrun.sh": NOTHING,
    }

    assert tried(base, change, "sh tests/old.sh && sh tests/new.sh", expected) == expected


def test_an_exit_code_says_nothing_of_one_test_where_the_check_fails(tried):
    change = {**FIXED, "tests/new.sh": "grep -q 2 calc.py\n"}

    [result] = tried(OLD, change, "sh tests/new.sh; false", ["tests/new.sh"]).values()

    assert "does not name its tests" in str(result)


@pytest.mark.real
@pytest.mark.parametrize(
    ("runner", "imports"),
    [
        ("jest", ""),
        ("vitest run --globals", ""),
        ("mocha --bail", ""),
        ("node --test test/", 'const { describe, it } = require("node:test");'),
    ],
)
def test_script_runners_by_name(tried, repo, runner, imports):
    lend_script_runners(repo)
    head = f'{imports}\nconst assert = require("assert");\n'
    tests = """
        describe("calc", () => {
          it("gives two", () => assert.equal(require("../calc"), 2));
          describe("always", () => { it("is a number", () => assert(require("../calc"))); });
          it.skip("waits", () => {});
        });
    """
    base = {
        "package.json": json.dumps({"scripts": {"test": runner}, "devDependencies": {"a": "1"}}),
        ".gitignore": "node_modules\n",
        "calc.js": "module.exports = 1;\n",
    }
    change = {
        "calc.js": "module.exports = 2;\n",
        "more.js": "module.exports = 3;\n",
        "test/a.test.js": head + 'require("../more");\nit("loads", () => {});\n',
        "test/b.test.js": head + dedent(tests),
    }
    expected = {
        "test/a.test.js::loads": NEW,
        "test/b.test.js": NEW,
        "test/b.test.js::gives two": NEW,
        "test/b.test.js::calc gives two": NEW,
        "test/b.test.js::calc > always > is a number": KEPT,
        "test/b.test.js::waits": NOTHING,
        "test/b.test.js::two": NOTHING,
    }

    assert tried(base, change, "npm test", expected) == expected


@pytest.mark.real
def test_tape_is_judged_by_its_exit_code(tried, repo):
    lend_script_runners(repo)
    package = {"scripts": {"test": "tape test/*.js"}, "devDependencies": {"tape": "5"}}
    base = {"package.json": json.dumps(package), ".gitignore": "node_modules\n"}
    test = 'require("tape")("gives two", (t) => { t.equal(require("../calc"), 2); t.end(); });\n'
    change = {"calc.js": "module.exports = 2;\n", "test/a.js": test}
    expected = {"test/a.js::gives two": NEW, "test/a.js::gives three": NOTHING}

    assert tried(base, change, "npm test", expected) == expected
