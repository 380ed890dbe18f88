"""How each test runner and linter lists and counts its failures. `failures.py` reads by these."""

from typing import NamedTuple

_NEVER = r"(?!)"
_REST = r"[\s\S]*"


class RunnerOutput(NamedTuple):
    """All but the name are regular expressions, in which `^` and `$` match at each line."""

    name: str
    program: str  # in a command
    total: str  # what it prints once, at the end of a run
    numbers: str  # in the total: those that add up to its failures
    # Its groups, in the order of their names, tell one failure from another. A `heading` holds
    # for the failures below it, and the numbers in a `message` do not count.
    failure: str
    section: str = rf"\A{_REST}"  # where the failures are listed
    tally: str = _NEVER  # for a total with no numbers: printed once for each failure
    stopped: str = _NEVER  # in the output: some tests or files were not reached
    stop_flag: str = _NEVER  # in a command: the same, where the output does not show it


_PYTEST_TOTAL = r"^=* ?(?:(?:\d+ [a-z ]+, )*\d+ [a-z ]+|no tests ran) in [\d.]+(?:s| seconds)\b.*"
_PYTEST = RunnerOutput(
    "pytest",
    program=r"\bpy\.?test(?!\S)",
    total=_PYTEST_TOTAL,
    numbers=r"(\d+) (?:failed|error)",
    section=r"^=+ short test summary info =+$(?:\n(?!=).*)*",
    failure=r"^(?:FAILED|ERROR|SUBFAILED(?P<part>[\[(].*?[\])])) "
    r"(?P<id>[^\s\[]+(?:\[.*?\])?)(?: - .*)?$",
    stopped=r"^!{3,} .* !{3,}$|^_+ ERROR collecting |^ERROR [^\s:]+(?: - .*)?$|^INTERNALERROR>",
)
_NODE = RunnerOutput(
    "node:test",
    program=r"\b(?:node|tsx)\b.* --test\b",
    total=r"^# fail \d+\n# cancelled \d+$",
    numbers=r"(\d+)",
    failure=r"^(?P<indent> *)not ok \d+ - (?P<name>(?:(?! # TODO).)*)\n(?P=indent)  ---\n"
    r"(?: +(?:duration_ms: .*|type: 'test')\n)+ +location: '(?P<file>.*?):\d+:\d+'",
    stopped=r"^ +(?:exitCode: |failureType: '(?:hookFailed|cancelledByParent)')",
)
REPORTERS = (
    _PYTEST,
    _PYTEST._replace(  # under -qq
        total=rf"^=+ short test summary info =+$(?!{_REST}{_PYTEST_TOTAL})",
        tally=r"^_+ (?!_ ).+ _+$",
    ),
    RunnerOutput(
        "unittest",
        program=r"\bunittest\b|\bmanage\.py test\b",
        total=r"^Ran \d+ tests? in .*\n\n.*",
        numbers=r"(?:\(|, )(?:failures|errors|unexpected successes)=(\d+)",
        failure=r"^={70}\n(?:FAIL|ERROR|UNEXPECTED SUCCESS): (?P<id>.+)",
        stopped=r"^ERROR: (?:setUp(?:Class|Module) |.*\._FailedTest)",
        stop_flag=r" (?:-[a-z]*f[a-z]*|--failf\w*)\b",
    ),
    RunnerOutput(
        "jest",
        program=r"\bjest(?:\.js)?(?!\S)|\breact-scripts test\b",
        total=r"^Tests: +.*\d+ total$|^No tests found, exiting",
        numbers=r"(\d+) failed",
        section=rf"^Summary of all failing tests${_REST}|\A(?!{_REST}^Summary of all fail){_REST}",
        failure=r"^ ?FAIL +(?P<heading>.+?)(?: \([\d.]+ m?s.*\))?$|^  ● (?!Console$)(?P<name>.+)",
        stopped=r"^  ● Test suite failed to run|^Test Suites: .*\d+ of \d+ total",
    ),
    RunnerOutput(
        "mocha",
        program=r"\b_?mocha(?:\.js)?(?!\S)",
        total=r"^  \d+ passing \(.*\)(?:\n  \d+ (?:pending|failing))*|^Error: No test files found",
        numbers=r"(\d+) failing",
        section=rf"^  \d+ failing${_REST}",
        failure=r"^  \d+\) (?P<name>(?:.+\n){0,20}?.+):$",
        # `bail` leaves no trace, so a lone failure must be seen to have a test after it.
        stopped=r'"(?:before|after) (?:all|each)" hook|'
        rf"\A(?!{_REST}(?:^ +1\) {_REST}[✔✓]|^  \.*!\.){_REST}^  \d+ passing){_REST}^  1 failing",
        stop_flag=r" (?:-b|--bail)\b",
    ),
    _NODE,
    _NODE._replace(  # its `spec` reporter
        total=r"^\u2139 fail \d+\n\u2139 cancelled \d+$",
        section=rf"^✖ failing tests:${_REST}",
        failure=r"^test at (?P<file>.*?):\d+:\d+\n✖ (?P<name>.*?)(?: \([\d.]+ms\))?$",
        stopped=r"^  'test failed'$|^\u2139 cancelled [1-9]",
    ),
    RunnerOutput(
        "ruff",
        program=r"\bruff(?! +format)(?!\S)",
        total=r"^Found \d+ errors?\.$|^All checks passed!$",
        numbers=r"(\d+)",
        failure=r"^(?:(?P<file>\S.*?):\d+:\d+: )?(?P<message>(?:[A-Z]+\d+|[a-z-]+:) .*)"
        r"(?(file)|\n *--> (?P<file_below>.*?):\d+:\d+)$",
        stopped=r"invalid-syntax|SyntaxError: |\bE999 ",
    ),
    RunnerOutput(
        "eslint",
        program=r"\beslint(?:\.js)?(?!\S)",
        total=r"^✖ \d+ problems? \(.*\)$",
        numbers=r"(\d+) error",
        failure=r"^(?P<heading>\S.*)(?=\n +\d+:\d+ )|^ +\d+:\d+ +error +(?P<message>.+)",
        stopped=r" error +Parsing error",
        stop_flag=r" --max-warnings\b",
    ),
    RunnerOutput(
        "mypy",
        program=r"\bmypy(?!\S)",
        total=r"^Found \d+ errors? in \d+ files? \(.*|^Success: no issues found",
        numbers=r"Found (\d+)",
        failure=r"^(?P<file>\S.*?)(?::\d+)*: error: (?P<message>.+)",
        stopped=r"errors prevented further checking|\(Skipping most remaining errors",
    ),
)
