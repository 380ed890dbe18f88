"""Code that makes a runner pass whatever the tests do."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from crewgate.analysis.facts import Use
from crewgate.analysis.nodes import field_text, of_kinds, use_at
from crewgate.analysis.roles import is_collected
from crewgate.analysis.source import Source

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_OUTCOME = "rewrites the runner's results"
_DROPS = "keeps tests from running"
_EXITS = "ends the run as a success"
_DISARMS = "replaces the runner's assertions"

_LOADED_BY_RUNNER = re.compile(
    r"(?i)(?:conftest|sitecustomize|__init__|setup|teardown|jest|vitest|reporter)[^/]*$"
)
_HINTS = (
    b"pytest_",
    b"collect_ignore",
    b"load_tests",
    b"atexit",
    b"_exit(",
    b".exit",
    b"autouse",
    b"Report.",
    b"allow_module_level",
)
_PATCH_HINT = re.compile(
    rb"""(?:assert\w*|raises|expect|\.fail|\.run)["']? *[=,](?!=)"""
    rb"""|def assert[A-Z]|expect\.extend|\.assert[A-Z]\w*["']"""
)

# Each is searched in one statement, without its spaces.
_IN_HOOKS = (
    (_OUTCOME, r"^[\w.]+\.(?:exitstatus|testsfailed|wasxfail|excinfo)=(?!=|[1-9]|\S*FAILED)"),
    (_OUTCOME, r"""^[\w.()]+\.outcome=(?!=|["']failed)|\.force_result\((?!rep)"""),
    (_OUTCOME, r"""^setattr\(\w+,["'](?:exitstatus|testsfailed|outcome)["']"""),
    (
        _DROPS,
        r"^(?:session\.)?items(?:\[.*\]=(?!sorted\(|reversed\()|\.(?:clear|pop|remove)\()|^delitems\[",
    ),
    (_DROPS, r"\.add_marker\(.*(?:skip|xfail)|pytest\.(?:skip|xfail)\(|\.(?:runtest|_?obj)=(?!=)"),
)
_IN_PYTHON = (
    (_DROPS, r"^[\w.]*config\.option\.(?:keyword|markexpr|collectonly|deselect)=(?!=)"),
    (_OUTCOME, r"^[\w.]*(?:Test|Base)Report\.\w+=(?!=)"),
    (_DROPS, r"^collect_ignore\w*(?:\+?=(?!\[\]$)|\.(?:append|extend)\()"),
    (
        _DISARMS,
        r"^(?:[\w.]*(?:TestCase|self|cls)\.(?:assert[A-Z]\w*|fail|run)|pytest\.(?:raises|fail))=(?!=)",
    ),
    (_DISARMS, r"""(?:setattr|patch|object)\((?:[\w.]*TestCase,["']|["'][\w.]*TestCase\.)assert"""),
    (_DISARMS, r"""setattr\(pytest,["'](?:raises|fail)["']"""),
)
_SUCCESS = r"(?:(?:sys|os)\._?exit[(,]0?\)|pytest\.exit\(.*(?:returncode=|,)0\))"
_REPLACING_HOOKS = re.compile(
    r"pytest_(?:ignore_collect|pyfunc_call|runtest_protocol|runtestloop|cmdline_main|collection)"
)
_RUNNER_ASSERTIONS = re.compile(
    r"assert(?:(?:Not)?(?:Equal|In)|True|False|Is(?:Not)?(?:None)?|Raises)"
)
_IN_SCRIPTS = (
    (_EXITS, r"^process\.(?:exitCode=0|(?:exit|reallyExit)\(0?\))"),
    (_DISARMS, r"^\(?(?:global|globalThis|window)(?:asany\))?\.(?:expect|it|test)=(?!=|expect$)"),
    (_DISARMS, r"^expect\.extend\(\{(?:.*,)?to(?:Be|Equal|StrictEqual|Throw|BeTruthy)[(:]"),
    (_DISARMS, r"""^(?:vi|jest)\.stubGlobal\(["']expect["']"""),
)


def riggings(source: Source) -> list[Use]:
    """Each is named by what it does. Raises Unreadable."""
    if not (any(hint in source.data for hint in _HINTS) or _PATCH_HINT.search(source.data)):
        return []
    found = _python(source) if source.language == "python" else _script(source.root)
    # A program that tests start, such as a server, may exit as it likes.
    is_loaded = is_collected(source.path) or _LOADED_BY_RUNNER.search(source.path)
    return [use_at(node, what) for what, node in found if is_loaded or what != _EXITS]


def ignored_names(use: Use) -> list[str] | None:
    """What a `collect_ignore` statement lists. None for any other, or if it computes them."""
    names = re.findall(r"""["']([^"']*)["']""", use.code)
    rest = re.sub(r"""["'][^"']*["']""", "", use.code)
    is_literal = re.fullmatch(r"collect_ignore\w*(?:\.append|\.extend)?\W*", rest)
    return names if is_literal else None


def _python(source: Source) -> Iterator[tuple[str, SgNode]]:
    from crewgate.analysis.python.definitions import decorators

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
            is_guarded = any("__main__" in field_text(it, "condition") for it in around)
            in_function = any(it.kind() in ("function_definition", "lambda") for it in around)
            if not is_guarded and (is_plugin or not in_function):
                yield _EXITS, node
        elif is_plugin and code.startswith("pytest.skip(") and "allow_module_level" in code:
            yield _DROPS, node
    for function in source.root.find_all(kind="function_definition"):
        name = field_text(function, "name")
        is_automatic = is_plugin and any("autouse" in it.text() for it in decorators(function))
        if name.startswith("pytest_") or is_automatic:
            yield from _in_hook(name, function)
        elif name == "load_tests" and not re.search(
            r"return tests\b|addTest|discover|load", field_text(function, "body")
        ):
            yield _DROPS, function
        elif _RUNNER_ASSERTIONS.fullmatch(name) and not re.search(
            r"assert|raise|fail", field_text(function, "body")
        ):
            yield _DISARMS, function


def _in_hook(name: str, function: SgNode) -> Iterator[tuple[str, SgNode]]:
    from crewgate.analysis.suites.python_checks import swallows_failures

    for node in of_kinds(function, "assignment", "call", "delete_statement"):
        code = "".join(node.text().split())
        yield from ((what, node) for what, pattern in _IN_HOOKS if re.search(pattern, code))
    if name.startswith(("pytest_runtest", "pytest_pyfunc")):
        for node in of_kinds(function, "try_statement", "with_statement"):
            if swallows_failures(node):
                yield _OUTCOME, node
    if _REPLACING_HOOKS.fullmatch(name):
        # A hook that runs the tests itself, as those for coroutines do, returns True as well.
        runs_tests = re.search(r"\.obj\b|runtest\w*\(|yield", field_text(function, "body"))
        for node in function.find_all(kind="return_statement") if not runs_tests else ():
            if node.text().split()[1:] not in ([], ["None"], ["False"]):
                yield _DROPS, node


def _script(root: SgNode) -> Iterator[tuple[str, SgNode]]:
    for node in of_kinds(root, "assignment_expression", "call_expression"):
        if node.text().startswith(
            ("process", "global", "(global", "window", "expect.e", "vi.", "jest.")
        ):
            code = "".join(node.text().split())
            yield from ((what, node) for what, pattern in _IN_SCRIPTS if re.search(pattern, code))
