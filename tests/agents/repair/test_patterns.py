import ast

import pytest

from crewgate.agents.repair.patterns import versions_of
from crewgate.analysis.code.symbols import symbols_in


def versions(text, **values):
    function = symbols_in("a.py", text)[-1]
    return versions_of(text, function, list(function.lines), values)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("return a < b  # é", "return a <= b  # é"),
        ('return "é" + a[0]', 'return "é" + a[:1]'),
        ("return int(a / b)", "return round(a / b)"),
        ("return 1 if a else 2", "return 1 if a is not None else 2"),
        ('return 1 if a == "x" or b else 2', 'return 1 if a and (a == "x" or b) else 2'),
        ("return max(a)", "if not a:\n        return None\n    return max(a)"),
    ],
)
def test_a_common_fix_is_among_the_versions_and_all_of_them_parse(old, new):
    found = versions(f'def f(a, b):\n    """Does it."""\n    {old}\n')

    assert f'def f(a, b):\n    """Does it."""\n    {new}\n' in found
    assert all(map(ast.parse, found))


def test_nothing_switches_code_off():
    text = "def f(value, strict):\n    if strict is None or value == '':\n        return True\n"

    assert versions(text, value="'a'", strict="False") == []


def test_a_factor_is_left_alone():
    assert versions("def f(a):\n    return a * 100\n", a="3") == []


def test_line_ends_and_tabs_are_kept():
    found = versions("class A:\r\n\tdef f(self, a):\r\n\t\treturn a\r\n")

    assert "\t\tif not a:\r\n\t\t\treturn []\r\n\t\treturn a\r\n" in "".join(found)


def test_only_the_suspect_lines_change():
    text = "def f():\n    a = 1\n    return a + 5\n"

    assert versions_of(text, symbols_in("a.py", text)[0], [2], {}) == [
        text.replace("1", "2"),
        text.replace("1", "0"),
    ]
