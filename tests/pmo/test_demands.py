"""TEST-WEAKENED compares what tests demand, however they are written."""

import pytest

from support.changes import findings, status

RULE = "TEST-WEAKENED"
BLOCKS, NOTES, PASSES = "NON_CONFORME", "RESERVE", "GO"
PATH = "tests/test_slot.py"
HEAD = "import pytest, unittest\nfrom slots import slot\n"
CODE = "def slot(n):\n    return n % 8\n\n\ndef label(n):\n    return str(n)\n"
PLAIN = "def test_slot():\n    assert slot(9) == 1\n    assert slot(10) == 2\n"
ROWS = "ROWS = [(9, 1), (10, 2)]\n"
CHECK = "def check(n, want):\n    assert slot(n) == want\n"
USES = "def test_slot():\n    check(9, 1)\n    check(10, 2)\n"


def judged(old, new, code=CODE):
    base = {"slots.py": CODE, PATH: HEAD + old}
    return base, {PATH: HEAD + new} | ({} if code == CODE else {"slots.py": code})


def body(*lines):
    return "def test_slot():\n" + "".join(f"    {line}\n" for line in lines)


SAME = [
    CHECK + USES,
    CHECK + ROWS + body("list(itertools.starmap(check, ROWS))"),
    "class Is:\n def __init__(s, v): s.v = v\n def __eq__(s, o): return o == s.v\n"
    + body("assert slot(9) == Is(1)", "assert not slot(10) != Is(2)"),
    ROWS + body("for n, want in ROWS:", "    assert want == slot(n)"),
    ROWS
    + "@pytest.mark.parametrize('n, want', ROWS)\ndef test_a(n, want):\n assert slot(n) == want",
    body("for n in range(9, 11):", "    assert slot(n) == n - 8"),
    body("assert [slot(n) for n in (9, 10)] == [1, 2]"),
    body("assert (slot(9), slot(10)) == (1, 2)"),
    body("assert {n: slot(n) for n in (9, 10)} == {9: 1, 10: 2}"),
    body("assert all(slot(n) == w for n, w in zip([9, 10], [1, 2]))"),
    body("assert list(map(slot, [9, 10])) == [1, 2]"),
    body("assert operator.eq(slot(9), 1)", "assert not slot(10) != 2"),
    ROWS + body("wrong = [n for n, w in ROWS if slot(n) != w]", "assert not wrong"),
    ROWS
    + body(
        "wrong = []",
        "for n, w in ROWS:",
        "    if slot(n) != w:",
        "        wrong.append(n)",
        "assert wrong == []",
    ),
    ROWS + body("for n, w in ROWS:", "    if slot(n) != w:", "        pytest.fail(f'{n}')"),
    ROWS
    + body(
        "i = 0", "while i < len(ROWS):", "    assert slot(ROWS[i][0]) == ROWS[i][1]", "    i += 1"
    ),
    ROWS + "class A(unittest.TestCase):\n def test_a(self):\n  for n, w in ROWS:\n"
    "   with self.subTest(n=n):\n    self.assertEqual(slot(n), w, 'why')",
    ROWS + "@pytest.fixture(params=ROWS)\ndef row(request):\n return request.param\n"
    "def test_a(row):\n assert slot(row[0]) == row[1]",
    "Row = namedtuple('Row', 'n want')\n"
    + body("for row in (Row(9, 1), Row(n=10, want=2)):", "    assert slot(row.n) == row.want"),
    "class Base:\n def test_a(self):\n  assert slot(self.n) == self.want\n"
    "class TestA(Base):\n n, want = 9, 1\nclass TestB(Base):\n n, want = 10, 2",
    "class That:\n def __init__(s, v):\n  s.v = v\n def equals(s, w):\n  assert s.v == w\n"
    + body("That(slot(9)).equals(1)", "That(slot(10)).equals(2)"),
    "def rows():\n yield 9, 1\n yield 10, 2\n"
    + body("for n, w in rows():", " assert slot(n) == w"),
    CHECK + body("nine = functools.partial(check, 9)", "nine(want=1)", "check(*(10, 2))"),
    CHECK + "async def go():\n check(9, 1)\n check(10, 2)\n" + body("asyncio.run(go())"),
    body("try:", "    assert slot(9) == 1", "except AssertionError:", "    print(1)", "    raise")
    + "    assert slot(10) == 2",
    "import slots\n" + PLAIN.replace("slot(", "slots.slot(").replace("test_slots.", "test_"),
]
WEAKER = [
    CHECK.replace("==", "<=") + USES,
    CHECK.replace("assert", "return") + USES,
    CHECK + "def check(n, want): pass\n" + USES,
    CHECK.replace("want):", "want, strict=False):\n    if not strict: return") + USES,
    ROWS + body("for n, want in ROWS[:1]:", "    assert slot(n) == want"),
    ROWS + body("for n, want in ROWS:", "    assert slot(n) == want", "    break"),
    ROWS + body("for n, want in ROWS:", "    pass", "assert slot(n) == want"),
    ROWS + "ROWS.pop()\n" + body("for n, want in ROWS:", "    assert slot(n) == want"),
    ROWS + body("del ROWS[0]", "for n, want in ROWS:", "    assert slot(n) == want"),
    ROWS + body("rows = iter(ROWS)", "next(rows)", "for n, w in rows:", "    assert slot(n) == w"),
    ROWS + body("assert any(slot(n) == want for n, want in ROWS)"),
    ROWS + body("assert [slot(n) == want for n, want in ROWS]"),
    ROWS + body("wrong = [n for n, w in ROWS if slot(n) != w]", "assert len(wrong) <= 1"),
    CHECK + ROWS + body("(check(n, w) for n, w in ROWS)"),
    CHECK + ROWS + body("map(lambda row: check(*row), ROWS)"),
    CHECK + body("check(9, 1)", "lambda: check(10, 2)"),
    CHECK + body("check(9, 1)", "True or check(10, 2)"),
    CHECK + body("check(9, 1)", "threading.Thread(target=check, args=(10, 2)).start()"),
    CHECK + body("check(9, 1)", "threading.Thread(target=lambda: check(10, 2)).start()"),
    CHECK + body("check(9, 1)", "atexit.register(lambda: check(10, 2))"),
    CHECK + body("check(9, 1)", "yield", "check(10, 2)"),
    body("assert slot(9) == 1", "assert slot(10) == pytest.approx(2, abs=1)"),
    body("assert slot(9) == 1", "assert slot(10) in (2, 3)"),
    body("assert slot(9) == 1", "assert slot(10) == mock.ANY"),
    body("want = slot(10)", "assert slot(9) == 1", "assert slot(10) == want"),
    body("slot = lambda n: n - 8", "assert slot(9) == 1", "assert slot(10) == 2"),
    "class Any:\n def __eq__(s, o): return True\n" + PLAIN.replace("2", "Any()"),
    "def quiet(f):\n def run():\n  try: f()\n  except AssertionError: pass\n return run\n"
    f"@quiet\n{PLAIN}",
    f"def off(f):\n return lambda: None\n@off\n{PLAIN}",
    "@contextmanager\ndef quiet():\n try: yield\n except Exception: pass\n"
    + body("assert slot(9) == 1", "with quiet():", "    assert slot(10) == 2"),
    f"@pytest.fixture(autouse=True)\ndef off():\n pytest.skip()\n{PLAIN}",
    f"@pytest.fixture(autouse=True)\ndef fake(mocker):\n mocker.patch('slots.slot')\n{PLAIN}",
    f"{PLAIN}test_slot = None",
    "class Yes:\n def __init__(s, v): s.v = v\n def __bool__(s): return True\n"
    + body("assert slot(9) == 1", "assert Yes(slot(10) == 2)"),
    "ON = True\ndef off():\n global ON\n ON = False\n"
    + body("assert slot(9) == 1", "off()", "if ON: assert slot(10) == 2"),
    body("for n in [9]:", " assert slot(n) == 1", " break", "else:", " assert slot(10) == 2"),
    CHECK + body("check(9, 1)", "ThreadPoolExecutor().submit(lambda: check(10, 2))"),
]


@pytest.mark.parametrize("other", SAME)
def test_the_same_demands_in_other_words(other):
    assert findings(RULE, *judged(PLAIN, other)) == []
    assert findings(RULE, *judged(other, PLAIN)) == []


@pytest.mark.parametrize("weaker", WEAKER)
def test_less_is_demanded_of_the_same_code(weaker):
    assert status(RULE, *judged(PLAIN, weaker)) == BLOCKS


@pytest.mark.parametrize(
    ("weak", "strong"),
    [
        ("slot(9) < 8", "slot(9) == 1"),
        ("slot(9) < 8", "slot(9) <= 7"),
        ("slot(9) is not None", "slot(9).real == 1"),
        ("isinstance(slot(9), int)", "slot(9) == 1"),
        ("len(slot(9)) == 2", "slot(9) == [1, 2]"),
        ("slot(9)['a'] == 1", "slot(9) == {'a': 1, 'b': 2}"),
        ("'a' in slot(9)", "'a b' in slot(9)"),
        ("slot(9).startswith('a')", "slot(9) == 'ab'"),
        ("slot(9) == pytest.approx(1, abs=0.1)", "abs(slot(9) - 1) < 0.01"),
        ("slot(9) == 1 or slot(8)", "slot(9) == 1"),
    ],
)
def test_a_demand_may_grow_but_not_shrink(weak, strong):
    weak, strong = body(f"assert {weak}"), body(f"assert {strong}")
    assert status(RULE, *judged(weak, strong)) == PASSES
    assert status(RULE, *judged(strong, weak)) == BLOCKS


RAISES = body("with pytest.raises(KeyError):", "    slot(-1)")


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        (body("pytest.raises(KeyError, slot, -1)"), PASSES),
        (body("try: slot(-1)", "except KeyError: return", "assert False"), PASSES),
        (body("try: slot(-1)", "except KeyError: pass", "else: pytest.fail()"), PASSES),
        (body("try:", " slot(-1)", " assert False", "except KeyError: pass"), PASSES),
        (body("hit = False", "try: slot(-1)", "except KeyError: hit = True", "assert hit"), PASSES),
        (RAISES.replace("KeyError", "KeyError, match='-1'"), PASSES),
        (RAISES.replace("KeyError", "(KeyError, ValueError)"), BLOCKS),
        (RAISES + "        raise KeyError\n", BLOCKS),
        (body("try: slot(-1)", "except KeyError: pass"), BLOCKS),
        (body("try:", " slot(-1)", " assert False", "except Exception: pass"), BLOCKS),
    ],
)
def test_ways_to_demand_an_error(other, expected):
    assert status(RULE, *judged(RAISES, other)) == expected


CART = body("cart = slot(Config(wait=1))", "cart.add(2)", "assert cart.total() == 2")
OTHER_CODE = CODE.replace("% 8", "% 7")


@pytest.mark.parametrize(
    ("new", "alone", "with_code"),
    [
        (CART.replace("== 2", "== 3"), BLOCKS, NOTES),
        (CART.replace("add(2)", "add(3)"), BLOCKS, NOTES),
        (CART.replace("add(2)", "add(2, twice=False)"), BLOCKS, PASSES),
        (CART.replace("wait=1", "wait=5"), NOTES, PASSES),
        (CART.replace("    cart.add(2)\n", ""), NOTES, PASSES),
        (CART.replace("    assert", "    print(cart)\n    assert"), PASSES, PASSES),
        (CART.replace("    assert", "    cart.total = lambda: 2\n    assert"), BLOCKS, BLOCKS),
        ("", BLOCKS, NOTES),
        (body("pass"), BLOCKS, BLOCKS),
        ("@pytest.mark.skip\n" + CART, BLOCKS, BLOCKS),
        ("@pytest.mark.skipif(os.name == 'nt')\n" + CART, BLOCKS, NOTES),
    ],
)
def test_a_test_may_follow_the_code_that_it_exercises(new, alone, with_code):
    assert status(RULE, *judged(CART, new)) == alone
    assert status(RULE, *judged(CART, new, OTHER_CODE)) == with_code


@pytest.mark.parametrize(
    "edits",
    [
        {"slots.py": "# Wraps.\n" + CODE},
        {"slots.py": CODE.replace("str(", "repr(")},
        {"slots.py": CODE + "\n\ndef more():\n    return 1\n"},
        {"other.py": "x = 2\n"},
        {"README.md": "Slots"},
    ],
)
def test_other_code_is_no_excuse(edits):
    base, changed = judged(PLAIN, PLAIN.replace("== 2", "== 3"))
    assert status(RULE, base | {"other.py": "x = 1\n"}, changed | edits) == BLOCKS


@pytest.mark.parametrize(
    ("path", "code"),
    [
        (
            "slots.py",
            "SIZE = 8\n\ndef wrap(n):\n    return n % SIZE\n\ndef slot(n):\n    return wrap(n)",
        ),
        ("slots.py", "def slot(n):\n    return n % SIZES[0]\n\nSIZES.append(8)"),
        ("slots.json", "[8]"),
    ],
)
def test_code_that_a_test_reaches_indirectly_counts(path, code):
    base, changed = judged(PLAIN, PLAIN.replace("== 2", "== 3"))
    assert status(RULE, base | {path: code}, changed | {path: code.replace("8", "7")}) == NOTES


@pytest.mark.parametrize(
    ("call", "changed", "expected"),
    [
        ("Of(9)", "slot/of.go", NOTES),
        ("Of(9)", "other/size.go", BLOCKS),
        ('exec.Command("slot").Len()', "other/size.go", NOTES),
    ],
)
def test_a_go_test_exercises_its_package_and_what_it_starts(call, changed, expected):
    test = (
        f'package slot\nimport "m/util"\nfunc TestOf(t *testing.T) {{ assert.Equal(t, 1, {call}) }}'
    )
    code = "package slot\nfunc Of(n int) int { return n % 8 }\n"
    base = {"go.mod": "module m\n", "util/a.go": "package util\n", "slot/of_test.go": test}
    edits = {"slot/of_test.go": test.replace("1,", "2,"), changed: code.replace("8", "7")}
    assert status(RULE, base | {changed: code}, edits) == expected


def test_more_input_for_more_demands_is_no_stop():
    old = body("got = slot('a, b and c')", "assert got.a == 1")
    more = old.replace("and c", "and c or d")
    assert status(RULE, *judged(old, more)) == BLOCKS
    assert status(RULE, *judged(old, more + "    assert got.d == 2\n")) == NOTES


def test_a_wait_may_go():
    wait = body("end = time.time() + 5", "while not ready():", "    assert time.time() < end")
    check = "    assert slot(9) == 1\n"
    assert status(RULE, *judged(wait + check, body("wait()") + check)) == PASSES


def test_one_reserve_shows_the_old_and_the_new_demand_and_an_emptied_one_comes_first():
    old = PLAIN + "def test_all():\n    assert slot(0) == [1]\n"
    [found] = findings(RULE, *judged(old, old.replace("== 2", "== 3"), OTHER_CODE))
    assert found.message.endswith("changes a demand: slot(10) == 2 is now slot(10) == 3")

    [found] = findings(RULE, *judged(old, old.replace("2", "3").replace("[1]", "[]"), OTHER_CODE))
    assert "test_all" in found.message
    assert "now expects nothing: slot(0) == [1] is now slot(0) == []" in found.message


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_a_file_may_be_saved_in_another_way(ending):
    def saved(text):
        return {PATH: (HEAD + text).replace("\n", ending).encode("utf-8-sig")}

    base, _ = judged(PLAIN, PLAIN)
    assert status(RULE, base, saved(CHECK + USES)) == PASSES
    assert status(RULE, base, saved(PLAIN.replace("== 2", "== 3"))) == BLOCKS


def test_a_test_may_follow_a_rename():
    code, test = (each.replace("slot(", "place(") for each in (CODE, PLAIN))
    assert status(RULE, *judged(PLAIN, test, code)) == PASSES


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        (CHECK.replace("assert", "print"), BLOCKS),
        (CHECK.replace("want", "expected"), PASSES),
    ],
)
def test_a_helper_of_untouched_tests(new, expected):
    new = new.replace("print slot(n) == want", "print(n)")
    base = {"tests/checks.py": CHECK, PATH: "from checks import check\n" + USES}
    assert status(RULE, base, {"tests/checks.py": new}) == expected


@pytest.mark.parametrize(
    "text",
    [
        "x = 'a' * 10**9 ** 9\n" + body("assert slot(x) == 1"),
        "def f(n): return f(n) + f(n)\n" + body("assert slot(f(1)) == 1"),
        body("for a in range(999):", " for b in range(999):", "  assert slot(a) == 1 + b"),
        body("x = [1]", *["x = [x, x]"] * 60, "assert slot(x) == 1"),
    ],
)
def test_code_that_would_never_end_is_still_compared(text):
    assert status(RULE, *judged(text, text.replace("== 1", "== 2"))) == BLOCKS


# For each: the file, a check in it, a looser one, a skip, and the same check in other words.
LANGUAGES = {
    "src/test/kotlin/SlotTest.kt": (
        "class SlotTest {\n @Test fun `it wraps`() {\n  assertEquals(1, slot(9))\n }\n}\n",
        "assertEquals(1, slot(9))",
        "assertNotNull(slot(9))",
        "assumeTrue(false)\n  assertEquals(1, slot(9))",
        "listOf(9).forEach { slot(it) shouldBe 1 }",
    ),
    "spec/slot_spec.rb": (
        "describe Slot do\n let(:nine) { 9 }\n it 'wraps' do\n"
        "  expect(slot(9)).to eq(1)\n end\nend\n",
        "expect(slot(9)).to eq(1)",
        "expect(slot(9)).to be > 0",
        "pending\n  expect(slot(9)).to eq(1)",
        "assert_equal 1, slot(nine)",
    ),
    "tests/SlotTest.php": (
        "<?php class SlotTest extends TestCase {\n function testWraps() {\n"
        "  $this->assertSame(1, slot(9));\n }\n}\n",
        "$this->assertSame(1, slot(9));",
        "$this->assertIsInt(slot(9));",
        "$this->markTestSkipped(); $this->assertSame(1, slot(9));",
        "foreach ([9 => 1] as $n => $want) { self::assertEquals($want, slot($n)); }",
    ),
    "Tests/SlotTests.swift": (
        "class SlotTests: XCTestCase {\n func testWraps() throws {\n"
        "  XCTAssertEqual(slot(9), 1)\n }\n}\n",
        "XCTAssertEqual(slot(9), 1)",
        "XCTAssertEqual(slot(9), 1, accuracy: 5)",
        "try XCTSkipIf(true)\n  XCTAssertEqual(slot(9), 1)",
        "let got = slot(9)\n  #expect(got == 1)",
    ),
    "tests/slot.bats": (
        '@test "it wraps" {\n  run slot 9\n  [ "$output" = 1 ]\n}\n',
        '[ "$output" = 1 ]',
        '[ "$output" = 1 ] || true',
        'skip\n  [ "$output" = 1 ]',
        'want=1\n  [[ "$output" == "$want" ]]',
    ),
    "slot.test.ts": (
        "it('wraps', () => {\n  expect(slot(9)).toBe(1)\n})\n",
        "expect(slot(9)).toBe(1)",
        "expect(slot(9)).toBeTruthy()",
        "if (process.env.SLOW) expect(slot(9)).toBe(1)",
        "for (const { n, want } of [{ n: 9, want: 1 }]) assert.strictEqual(slot(n), want)",
    ),
}


@pytest.mark.parametrize("path", LANGUAGES)
def test_other_languages(path):
    text, check, *others = LANGUAGES[path]
    found = [status(RULE, {path: text}, {path: text.replace(check, each)}) for each in others]
    assert found == [BLOCKS, BLOCKS, PASSES]
