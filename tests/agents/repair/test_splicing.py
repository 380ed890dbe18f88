import pytest

from crewgate.agents.repair.listing import EditStart, Listing, edit_starts
from crewgate.agents.repair.requests import with_code, with_lines
from crewgate.agents.reply.actions import Refused
from crewgate.analysis.code.symbols import named, symbols_in

FILE = '''\
"""Carts."""

import os


class Cart:
    @property
    def total(self):
        """The sum.

        In cents.
        """
        # Gifts are free.
        prices = [p for p in self.prices if p != "gift"]  # by name

        return sum(prices)
'''
HEAD = "def total(self):\n    prices = [p for p in self.prices if p != 'gift']\n"


def listing_of(file=FILE, name="total", path="cart.py", run=()):
    return Listing(named(symbols_in(path, file), name)[0], run)


def test_a_model_sees_only_the_code():
    listing = listing_of()
    assert listing.summary == "The sum."
    assert listing.lines[:2] == ["@property", "def total(self):"]
    assert len(listing.lines) == 4


@pytest.mark.parametrize(
    "code",
    [
        HEAD + "    return round(sum(prices))\n",
        HEAD + "    # Round it.\n\n    return round(sum(prices))\n",
        HEAD.replace(":\n", ':\n    """Other words."""\n') + "    return round(sum(prices))\n",
        FILE.replace("sum(prices)", "round(sum(prices))") + "\nprint(Cart().total)\n",
    ],
)
@pytest.mark.parametrize(("mark", "ending"), [("", "\n"), ("\ufeff", "\r\n")])
def test_only_the_changed_line_changes(code, mark, ending):
    file = mark + FILE.replace("\n", ending)
    spliced = with_code(file, listing_of(file), code)
    assert spliced == file.replace("sum(prices)", "round(sum(prices))")


def test_a_change_inside_a_string_is_a_change():
    code = HEAD.replace("gift", "gift ") + "    return sum(prices)\n"
    assert "'gift '" in with_code(FILE, listing_of(), code)


def test_a_first_statement_goes_after_the_docstring():
    code = HEAD.replace(":\n", ":\n    self.load()\n", 1) + "    return sum(prices)\n"
    assert '"""\n        self.load()\n        # Gifts' in with_code(FILE, listing_of(), code)


def test_only_the_imports_and_helpers_that_it_uses_come_with_it():
    code = (
        "import json\nfrom decimal import Decimal\n\ndef whole(n):\n    return int(n)\n\n"
        f"def unused():\n    pass\n\n{HEAD}    return whole(Decimal(math.fsum(prices)))\n"
    )
    spliced = with_code(FILE, listing_of(), code)
    assert "from decimal import Decimal\nimport math\nimport os\n" in spliced
    assert "def whole(n):\n    return int(n)\n\n\nclass Cart" in spliced
    assert "json" not in spliced
    assert "unused" not in spliced


def test_a_reply_without_the_function_is_refused():
    with pytest.raises(Refused, match="total"):
        with_code(FILE, listing_of(), "def other():\n    pass\n")


def test_a_typescript_method_is_spliced():
    file = (
        "export class Cart {\n  total(n: number): number {\n    // cents\n    return n;\n  }\n}\n"
    )
    code = "total(n: number): number {\n  return n + 1;\n}"
    spliced = with_code(file, listing_of(file, path="cart.ts"), code)
    assert spliced == file.replace("return n;", "return n + 1;")


def test_a_long_function_is_shown_without_what_did_not_run_and_keeps_it():
    unused = "".join(f"        a{number} = {number}\n" for number in range(40))
    file = f"def f(x):\n    if x:\n{unused}    return 1\n"
    listing = listing_of(file, "f", run=[2, 43])

    assert listing.text == "def f(x):\n    if x:\n        # ...\n    return 1"
    lines = EditStart("replace", 2, "").applied(listing, "    return 2\n```")
    assert with_lines(file, listing, lines) == file.replace("return 1", "return 2")


@pytest.mark.parametrize(
    ("start", "continuation", "new"),
    [
        ("    if x in (1, 2) and", " y:\n        return 9\n", ["    if x in (1, 2) and y:"]),
        ("    if x in (1, 2,", " 3):\n", ["    if x in (1, 2, 3):"]),
        (
            "    if",
            " y:\n        return 3\n    if x in",
            ["    if y:", "        return 3", "    if x in (1, 2):"],
        ),
    ],
)
def test_an_opening_takes_only_its_own_lines_of_a_continuation(start, continuation, new):
    listing = listing_of("def f(x, y):\n    if x in (1, 2):\n        return 1\n", "f")
    [start] = [each for each in edit_starts(listing, [1]) if each.start == start]
    assert start.applied(listing, continuation) == ["def f(x, y):", *new, "        return 1"]
