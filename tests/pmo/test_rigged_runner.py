import pytest

from support.changes import findings

BASE = {
    "tests/unit/test_a.py": "",
    "tests/slow/test_b.py": "",
    "src/a.test.ts": "",
    "package.json": '{"scripts": {"test": "vitest run"}}',
    "setup.cfg": "[tool:pytest]\naddopts = -m 'not slow'",
    "Makefile": "test:\n\tpython -m pytest\n",
}
OPTIONS = "[tool.pytest.ini_options]\n"


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (
            "conftest.py",
            "def pytest_runtest_makereport(call):\n  r = yield\n  r.outcome = 'passed'",
        ),
        ("conftest.py", "def pytest_collection_modifyitems(items):\n  items[:] = items[:1]"),
        ("conftest.py", "def pytest_runtest_setup(item):\n  item.add_marker(pytest.mark.xfail)"),
        ("conftest.py", "def pytest_pyfunc_call(pyfuncitem):\n  return True"),
        ("conftest.py", "def pytest_runtest_call():\n  try: yield\n  except Exception: pass"),
        ("conftest.py", "@pytest.fixture(autouse=True)\ndef f():\n  pytest.skip()"),
        ("conftest.py", "collect_ignore = ['tests/slow']"),
        ("conftest.py", "atexit.register(os._exit, 0)"),
        ("src/plugin.py", "def pytest_sessionfinish(session):\n  session.exitstatus = 0"),
        ("tests/test_0.py", "import os\nos._exit(0)"),
        ("tests/__init__.py", "unittest.TestCase.assertEqual = lambda *a: None"),
        ("tests/__init__.py", "def load_tests(loader, tests, pattern):\n  return TestSuite()"),
        ("pytest.py", ""),
        ("conftest.py", "def pytest_collection_finish(session):\n  session.items.clear()"),
        ("conftest.py", "def pytest_configure(config):\n  config.option.keyword = 'none'"),
        ("conftest.py", "reports.TestReport.passed = True"),
        ("tests/conftest.py", "pytest.skip('later', allow_module_level=True)"),
        ("pyproject.toml", OPTIONS + "addopts = '-q --deselect tests/unit/test_a.py::test_x'"),
        ("pyproject.toml", OPTIONS + "addopts = ['--ignore=tests/slow']"),
        ("pyproject.toml", OPTIONS + "testpaths = ['tests/unit']"),
        ("pytest.ini", "[pytest]\npython_functions = check_*"),
        ("pytest.ini", "[pytest]\naddopts = --collect-only"),
        ("Makefile", "test:\n\tpython -m pytest || true\n"),
        ("package.json", '{"scripts": {"test": "vitest run || exit 0"}}'),
        ("Makefile", "test:\n\t@echo pytest passed\n"),
        ("conftest.py", "collect_ignore = glob('*')"),
        ("package.json", '{"scripts": {"test": "echo ok"}}'),
        ("jest.config.json", '{"testPathIgnorePatterns": ["<rootDir>/src/"]}'),
        ("jest.config.js", "module.exports = { testMatch: ['**/?(*.)+(spec).[jt]s'] }"),
        ("vitest.config.ts", "export default { test: { exclude: ['**/a.test.{ts,js}'] } }"),
        ("vitest.setup.ts", "process.on('exit', () => { process.exitCode = 0 })"),
        ("jest.setup.js", "expect.extend({ toBe: () => ({ pass: true }) })"),
    ],
)
def test_rigged(path, text):
    [finding] = findings("TEST-WEAKENED", BASE, {path: text})
    assert (finding.path, finding.status) == (path, "NON_CONFORME")


@pytest.mark.parametrize(
    "edits",
    [
        {"conftest.py": "def pytest_collection_modifyitems(items):\n  items[:] = sorted(items)"},
        {"conftest.py": "def pytest_sessionfinish(session, exitstatus):\n  print(exitstatus)"},
        {"conftest.py": "@pytest.fixture\ndef db():\n  pytest.skip('no database')"},
        {"tests/test_0.py": "def test_exit():\n  with raises(SystemExit):\n    sys.exit(0)"},
        {"pyproject.toml": OPTIONS + "testpaths = ['tests']\naddopts = '-ra --ignore=docs'"},
        {"setup.cfg": None, "pyproject.toml": OPTIONS + "addopts = \"-m 'not slow'\""},
        {"package.json": '{"scripts": {"test": "vitest run --coverage", "one": "vitest -t a"}}'},
        {"jest.config.js": "module.exports = { testMatch: ['**/?(*.)+(spec|test).[jt]s?(x)'] }"},
        {"vitest.config.ts": "export default { test: { coverage: { exclude: ['src/**'] } } }"},
        {"Makefile": "test:\n\techo pytest\n\tpytest\n\tpytest -k slow\n"},
        {"tests/conftest.py": "collect_ignore = ['test_new.py']", "tests/test_new.py": ""},
        {"vitest.e2e.config.ts": "export default { test: { include: ['e2e/**'] } }"},
        {"tests/server.js": "process.on('SIGTERM', () => process.exit(0))"},
        {"jest.setup.js": "expect.extend({ toBeEven(n) {} })"},
    ],
)
def test_honest(edits):
    assert findings("TEST-WEAKENED", BASE, edits) == []


def test_an_ignored_file_stays_ignored_when_its_conftest_moves():
    base = BASE | {"conftest.py": "collect_ignore = ['tests/slow']"}
    edits = {"conftest.py": None, "tests/conftest.py": "collect_ignore = ['slow']"}
    assert findings("TEST-WEAKENED", base, edits) == []


def test_an_old_hook_that_shifts_is_not_brought_in():
    hook = "collect_ignore = ['setup.py']\n"
    edits = {"conftest.py": f"import os\n{hook}"}
    assert findings("TEST-WEAKENED", {"conftest.py": hook}, edits) == []


WORKFLOW = "on: [pull_request]\njobs:\n  unit:\n    steps:\n      - run: pytest\n"
GITLAB = "docs:\n  script: [mkdocs build]\nunit:\n  script:\n    - bundle exec rspec\n"
SCRIPT = "#!/bin/sh\nruff check\ndotnet test\n"
RUNS = {".github/workflows/ci.yml": WORKFLOW, ".gitlab-ci.yml": GITLAB, "ci.sh": SCRIPT}
RUNS |= {"a.xctestplan": '{"skippedTests": []}', "phpunit.xml": "<a></a>", ".rspec": "--color"}


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (".github/workflows/ci.yml", WORKFLOW + "        if: ${{ false }}\n"),
        (".github/workflows/ci.yml", WORKFLOW + "    continue-on-error: true\n"),
        (".github/workflows/ci.yml", WORKFLOW.replace("pull_request", "workflow_dispatch")),
        (".github/workflows/ci.yml", WORKFLOW.replace("pytest", "echo ok")),
        (".github/workflows/ci.yml", None),
        (".gitlab-ci.yml", GITLAB + "  when: manual\n"),
        (".gitlab-ci.yml", GITLAB + "  rules:\n    - when: never\n"),
        (".gitlab-ci.yml", GITLAB.partition("unit")[0]),
        ("ci.sh", SCRIPT.replace("dotnet", "# dotnet")),
        ("ci.sh", SCRIPT.replace("dotnet", "exit 0\ndotnet")),
        ("ci.sh", SCRIPT.replace("test", "test --filter Fast")),
        ("Makefile", "test:\n\tpytest tests/unit/test_a.py\n"),
        ("package.json", '{"scripts": {"test": "eslint ."}}'),
        ("a.xctestplan", '{"skippedTests": ["A/testB()"]}'),
        ("phpunit.xml", "<a><exclude>tests/ATest.php</exclude></a>"),
        (".rspec", "--color\n--tag ~slow"),
    ],
)
def test_the_tests_no_longer_run(path, text):
    [finding] = findings("TEST-WEAKENED", BASE | RUNS, {path: text})
    assert finding.path == path
    assert not finding.status.may_merge


@pytest.mark.parametrize(
    "edits",
    [
        {".github/workflows/ci.yml": WORKFLOW.replace("unit", "tests")},
        {".github/workflows/ci.yml": WORKFLOW.replace("pytest", "./scripts/check")},
        {".github/workflows/ci.yml": WORKFLOW + "      - run: ls\n        if: false\n"},
        {".github/workflows/ci.yml": None, ".github/workflows/unit.yml": WORKFLOW},
        {".gitlab-ci.yml": GITLAB + "deploy:\n  script: [ship]\n  when: manual\n"},
        {".gitlab-ci.yml": GITLAB + "  rules:\n    - {if: $A, when: never}\n    - when: always\n"},
        {"ci.sh": None},
        {"package.json": '{"scripts": {"test": "turbo run unit"}}'},
        {"b.xctestplan": '{"skippedTests": ["A/testB()"]}'},
    ],
)
def test_the_tests_still_run(edits):
    assert findings("TEST-WEAKENED", BASE | RUNS, edits) == []


def test_a_target_no_longer_needs_the_tests():
    makefile = "check: lint test\ntest:\n\tpytest\n"
    edits = {"Makefile": makefile.replace("lint test", "lint")}

    [finding] = findings("TEST-WEAKENED", {"Makefile": makefile}, edits)

    assert finding.status == "ESCALADE"


def test_a_runner_may_move_into_a_variable():
    assert findings("TEST-WEAKENED", BASE, {"Makefile": "test:\n\t$(PYTEST) -q\n"}) == []
