import pytest

from support.changes import findings, replaced, status

RULE = "TEST-WEAKENED"
BLOCKS, NOTES, PASSES = "NON_CONFORME", "RESERVE", "GO"
PYTEST = """import pytest

def sane(x):
    assert x.ok

def test_slot():
    assert slot("a") == 1
    assert slot("b") == 2

@pytest.mark.parametrize("n", [1, 2])
def test_table(n):
    sane(make(n))

class TestErrors:
    def test_empty(self):
        with pytest.raises(ValueError):
            slot("")

class Old(unittest.TestCase):
    def test_old(self):
        self.assertEqual(slot("c"), 3)
"""
SECOND = '    assert slot("b") == 2\n'
SLOT = 'def test_slot():\n    assert slot("a") == 1\n' + SECOND
JEST = """describe('slot', () => {
  it('adds', async () => {
    expect(slot('a')).toBe(1)
    expect(slot('b')).toBe(2)
  })
  test.each([1, 2])('table %i', (n) => {
    assert.ok(make(n))
  })
})
"""
EXPECT = "expect(slot('b')).toBe(2)"


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (SLOT, "", BLOCKS),
        (SECOND, "", BLOCKS),
        (SECOND, "    assert 1 == 1\n", BLOCKS),
        (SECOND, '    assert slot("b") == 2 or True\n', BLOCKS),
        (SECOND, '    assert (slot("b") == 2, "why")\n', BLOCKS),
        (SECOND, "    return\n" + SECOND, BLOCKS),
        (SECOND, "    if CI:\n        return\n" + SECOND, BLOCKS),
        (SECOND, "    if False:\n    " + SECOND, BLOCKS),
        (SECOND, "    def never():\n    " + SECOND, BLOCKS),
        (SECOND, "    with suppress(Exception):\n    " + SECOND, BLOCKS),
        (SECOND, "    try:\n    " + SECOND + "    except: print()\n", BLOCKS),
        (SECOND, "    pytest.xfail()\n" + SECOND, BLOCKS),
        (SLOT, SLOT + "def test_slot(): pass\n", BLOCKS),
        (SLOT, "def test_other(): pass\n", BLOCKS),
        (SLOT, SLOT.replace("test_slot", "test_a").replace(SECOND, ""), BLOCKS),
        ("def test_slot", "def _test_slot", BLOCKS),
        ("def test_slot", "@pytest.mark.skipif(CI, reason='')\ndef test_slot", BLOCKS),
        ("def test_slot", "later = pytest.mark.skip\n@later\ndef test_slot", BLOCKS),
        ("import pytest", "import pytest\npytestmark = [pytest.mark.xfail]", BLOCKS),
        ("import pytest", "import pytest\npytest.importorskip('nope')", BLOCKS),
        ("class TestErrors", "class Errors", BLOCKS),
        ("class Old", "@unittest.skip('')\nclass Old", BLOCKS),
        ("    def test_old", "    def setUp(self): self.skipTest('')\n    def test_old", BLOCKS),
        ('assertEqual(slot("c"), 3)', "assertTrue(True)", BLOCKS),
        ('slot("b") == 2', 'slot("b") == slot("b")', BLOCKS),
        ('slot("b") == 2', '(slot(x) == 2 for x in "b")', BLOCKS),
        (SECOND, "    if broken():\n        print('oh')\n        return\n" + SECOND, BLOCKS),
        ("    def test_old", "    @skip('')\n    def test_b(s): 1\n    def test_old", PASSES),
        ("[1, 2]", "[1]", BLOCKS),
        ("[1, 2]", "[1, pytest.param(2, marks=pytest.mark.skip)]", BLOCKS),
        ("assert x.ok", "pass", BLOCKS),
        ("== 2", "== 3", BLOCKS),
        ("ValueError", "Exception", BLOCKS),
        ("[1, 2]", "[1, 3]", BLOCKS),
        ("== 1\n" + SECOND, "== 4\ndef test_b():\n    assert b()\n", BLOCKS),
        (SECOND, "def test_b():\n    assert b()\n", BLOCKS),
        ('("a") == 1\n' + SECOND, "s() == [1, 2]\n", BLOCKS),
        (SLOT, "def test_slot():\n    with pytest.warns(Old, match='a'): slot()\n", BLOCKS),
        (SECOND, "    if CI:\n    " + SECOND, BLOCKS),
        (SLOT, "def test_other():\n    assert other()\n", BLOCKS),
        (
            SLOT,
            "@mark.parametrize('a', [1, 2])\ndef test_slot(a):\n    assert f(a)\n",
            BLOCKS,
        ),
        (SECOND, "    assert (\n        slot('b') == 2  # even\n    ), 'why'\n", PASSES),
        (SECOND, SECOND + "    assert more()\n", PASSES),
        (SECOND, "def test_split():\n" + SECOND, PASSES),
        (SECOND, "    rest()\ndef rest():\n" + SECOND, PASSES),
        ("== 1\n    assert", "== 1 and", PASSES),
        ("test_slot", "test_renamed", PASSES),
        ("[1, 2]", "[pytest.param(2, id='two'), 1, 3]", PASSES),
        (SLOT, SLOT + "@pytest.mark.skip\ndef test_later(): pass\n", PASSES),
    ],
)
def test_python(old, new, expected):
    path = "tests/test_a.py"
    assert status(RULE, {path: PYTEST}, {path: replaced(PYTEST, old, new)}) == expected


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (EXPECT, "", BLOCKS),
        (EXPECT, "expect(true).toBe(true)", BLOCKS),
        (EXPECT, "expect(slot('b'))", BLOCKS),
        (EXPECT, f"try {{ {EXPECT} }} catch {{}}", BLOCKS),
        (EXPECT, f"return;\n{EXPECT}", BLOCKS),
        (EXPECT, f"if (CI) return;\n{EXPECT}", BLOCKS),
        ("it(", "it.skip(", BLOCKS),
        ("it(", "xit(", BLOCKS),
        ("it(", "it.only(", BLOCKS),
        ("it(", "it.skipIf(CI)(", BLOCKS),
        ("'adds', ", "'adds', { fails: true }, ", BLOCKS),
        ("describe(", "describe.skip(", BLOCKS),
        ("[1, 2]", "[1]", BLOCKS),
        ("toBe(2)", "toBeDefined()", BLOCKS),
        (EXPECT, 'expect(\n  slot("b"),\n).toBe(2);', PASSES),
        (EXPECT, f"await waitFor(() => {EXPECT})", PASSES),
        ("'slot'", "'slots'", PASSES),
        ("it('adds'", "it.todo('later')\n  test('sums'", PASSES),
    ],
)
def test_jest_and_vitest(old, new, expected):
    path = "src/a.test.ts"
    assert status(RULE, {path: JEST}, {path: replaced(JEST, old, new)}) == expected


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ({"tests/test_a.py": None}, BLOCKS),
        ({"tests/test_a.py": None, "tests/old_a.py": PYTEST}, BLOCKS),
        ({"tests/test_a.py": "def broken(:"}, BLOCKS),
        ({"tests/helpers.py": "def check_it(x):\n    pass"}, BLOCKS),
        ({"tests/test_a.py": None, "tests/unit/test_b.py": PYTEST}, PASSES),
    ],
)
def test_whole_files(edits, expected):
    uses = "from helpers import check_it\ndef test_b():\n    check_it(f())"
    base = {"tests/test_a.py": PYTEST, "tests/helpers.py": "def check_it(x):\n    assert x"}
    assert status(RULE, base | {"tests/test_c.py": uses}, edits) == expected


@pytest.mark.parametrize(
    ("path", "block"),
    [
        ("test_a.py", "def test_%d():\n  rows = %s\n  for row in rows:\n    assert f(row)\n"),
        (
            "a.test.js",
            "describe('%d', () => { const r = %s; it.each(r)('a', n => assert(f(n))) })\n",
        ),
    ],
)
def test_each_test_has_its_own_table_whatever_it_is_called(path, block):
    base = {path: block % (1, [1, 2])}
    assert status(RULE, base, {path: base[path] + block % (2, [3])}) == PASSES
    assert status(RULE, base, {path: block % (1, [1])}) == BLOCKS


def test_a_test_with_no_assertion_may_change_but_not_be_emptied():
    base = {"test_a.py": "def test_starts():\n    for n in (1, 2):\n        start(n)"}
    assert status(RULE, base, {"test_a.py": "def test_starts():\n    start(1)"}) == PASSES
    assert status(RULE, base, {"test_a.py": "def test_starts():\n    pass"}) == BLOCKS


def test_a_mark_skips_a_test_only_if_the_settings_leave_it_out():
    base = {"test_a.py": PYTEST}
    settings = {"pytest.ini": "[pytest]\naddopts = -m 'not slow'"}
    marked = {"test_a.py": replaced(PYTEST, SLOT, "@pytest.mark.slow\n" + SLOT)}
    assert status(RULE, base, marked) == PASSES
    assert status(RULE, base, settings | {"test_new.py": marked["test_a.py"]}) == PASSES
    assert status(RULE, base | settings, marked) == BLOCKS
    assert status(RULE, marked, settings) == BLOCKS


def test_a_person_gets_a_reserve_for_a_loss_and_nothing_for_a_test_that_follows_its_code():
    base = {"test_a.py": PYTEST}
    assert status(RULE, base, {"test_a.py": replaced(PYTEST, SECOND, "")}, None) == NOTES
    edits = {"test_a.py": replaced(PYTEST, "== 2", "== 3"), "slots.json": "[3]"}
    assert status(RULE, base, edits, None) == PASSES


def test_a_finding_names_the_test_and_many_alike_make_one():
    [finding] = findings(RULE, {"test_a.py": PYTEST}, {"test_a.py": None})
    assert (
        finding.message
        == "the test test_slot in test_a.py is removed (as with 3 more in this file)"
    )
