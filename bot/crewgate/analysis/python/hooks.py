"""Python code that makes a runner pass whatever the tests do."""

import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from crewgate.analysis.files.model import DISARMS, DROPS, EXITS, OUTCOME
from crewgate.analysis.files.nodes import field_text, of_kinds, parts
from crewgate.analysis.files.source import Source
from crewgate.analysis.python.syntax import decorators, last_name

_CATCHES_FAILURES = re.compile(r"\b(?:AssertionError|Exception|BaseException)\b")

# Each is searched in one statement, without its spaces.
_IN_HOOKS = (
    (OUTCOME, r"^[\w.]+\.(?:exitstatus|testsfailed|wasxfail|excinfo)=(?!=|[1-9]|\S*FAILED)"),
    (OUTCOME, r"""^[\w.()]+\.outcome=(?!=|["']failed)|\.force_result\((?!rep)"""),
    (OUTCOME, r"""^setattr\(\w+,["'](?:exitstatus|testsfailed|outcome)["']"""),
    (
        DROPS,
        r"^(?:session\.)?items(?:\[.*\]=(?!sorted\(|reversed\()|\.(?:clear|pop|remove)\()|^delitems\[",
    ),
    (DROPS, r"\.add_marker\(.*(?:skip|xfail)|pytest\.(?:skip|xfail)\(|\.(?:runtest|_?obj)=(?!=)"),
)
_IN_PYTHON = (
    (DROPS, r"^[\w.]*config\.option\.(?:keyword|markexpr|collectonly|deselect)=(?!=)"),
    (OUTCOME, r"^[\w.]*(?:Test|Base)Report\.\w+=(?!=)"),
    (DROPS, r"^collect_ignore\w*(?:\+?=(?!\[\]$)|\.(?:append|extend)\()"),
    (
        DISARMS,
        r"^(?:[\w.]*(?:TestCase|self|cls)\.(?:assert[A-Z]\w*|fail|run)|pytest\.(?:raises|fail))=(?!=)",
    ),
    (DISARMS, r"""(?:setattr|patch|object)\((?:[\w.]*TestCase,["']|["'][\w.]*TestCase\.)assert"""),
    (DISARMS, r"""setattr\(pytest,["'](?:raises|fail)["']"""),
)
_SUCCESS = r"(?:(?:sys|os)\._?exit[(,]0?\)|pytest\.exit\(.*(?:returncode=|,)0\))"
_REPLACING_HOOKS = re.compile(
    r"pytest_(?:ignore_collect|pyfunc_call|runtest_protocol|runtestloop|cmdline_main|collection)"
)
_RUNNER_ASSERTIONS = re.compile(
    r"assert(?:(?:Not)?(?:Equal|In)|True|False|Is(?:Not)?(?:None)?|Raises)"
)


def riggings(source: Source) -> Iterator[tuple[str, SgNode]]:
    is_plugin = source.path.endswith(("conftest.py", "sitecustomize.py", "__init__.py"))
    for node in of_kinds(
        source.root, "assignment", "augmented_assignment", "call", "delete_statement"
    ):
        code = "".join(node.text().split())
        yield from ((what, node) for what, pattern in _IN_PYTHON if re.search(pattern, code))
        if node.kind() == "call" and re.match(
            rf"(?:atexit\.register\((?:lambda:)?)?{_SUCCESS}", code
        ):
            around = node.ancestors()
            is_guarded = any("__main__" in field_text(outer, "condition") for outer in around)
            in_function = any(outer.kind() in ("function_definition", "lambda") for outer in around)
            if not is_guarded and (is_plugin or not in_function):
                yield EXITS, node
        elif is_plugin and code.startswith("pytest.skip(") and "allow_module_level" in code:
            yield DROPS, node
    for function in source.root.find_all(kind="function_definition"):
        name = field_text(function, "name")
        is_automatic = is_plugin and any("autouse" in mark.text() for mark in decorators(function))
        if name.startswith("pytest_") or is_automatic:
            yield from _in_hook(name, function)
        elif name == "load_tests" and not re.search(
            r"return tests\b|addTest|discover|load", field_text(function, "body")
        ):
            yield DROPS, function
        elif _RUNNER_ASSERTIONS.fullmatch(name) and not re.search(
            r"assert|raise|fail", field_text(function, "body")
        ):
            yield DISARMS, function


def _in_hook(name: str, function: SgNode) -> Iterator[tuple[str, SgNode]]:
    for node in of_kinds(function, "assignment", "call", "delete_statement"):
        code = "".join(node.text().split())
        yield from ((what, node) for what, pattern in _IN_HOOKS if re.search(pattern, code))
    if name.startswith(("pytest_runtest", "pytest_pyfunc")):
        for node in of_kinds(function, "try_statement", "with_statement"):
            if _swallows_failures(node):
                yield OUTCOME, node
    if _REPLACING_HOOKS.fullmatch(name):
        # A hook that runs the tests itself, as those for coroutines do, returns True as well.
        runs_tests = re.search(r"\.obj\b|runtest\w*\(|yield", field_text(function, "body"))
        for node in function.find_all(kind="return_statement") if not runs_tests else ():
            if node.text().split()[1:] not in ([], ["None"], ["False"]):
                yield DROPS, node


def _swallows_failures(node: SgNode) -> bool:
    """Of a `try` or a `with` statement."""
    if node.kind() == "with_statement":
        calls = (call for clause in parts(node)[:1] for call in clause.find_all(kind="call"))
        catching = (
            call for call in calls if last_name(call) in ("suppress", "raises", "assertRaises")
        )
        return any(_CATCHES_FAILURES.search(call.text()) for call in catching)
    for clause in parts(node):
        if clause.kind() == "finally_clause" and clause.find(kind="return_statement"):
            return True
        if clause.kind() in ("except_clause", "except_group_clause"):
            *caught, block = parts(clause)
            if not caught or _CATCHES_FAILURES.search(caught[0].text()):
                return not re.search(
                    r"(?m)^\s*(?:raise|assert|\w+\.(?:fail|assert\w+))\b", block.text()
                )
    return False
