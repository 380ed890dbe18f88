"""TEST-WEAKENED in Go, Java and Rust, in browser tests, and on golden files."""

import pytest

from support.changes import findings, replaced, status

RULE = "TEST-WEAKENED"
BLOCKS, NOTES, PASSES = "NON_CONFORME", "RESERVE", "GO"
GO_CHECK = '\tif got := Of(9); got != 1 {\n\t\tt.Fatalf("got %d", got)\n\t}\n'
GO_OPEN = "\terr := Open()\n\tif err != nil {\n\t\tt.Fatal(err)\n\t}\n"
GO = f"""package slot

func TestOf(t *testing.T) {{
{GO_OPEN}{GO_CHECK}\tassert.Equal(t, 2, Of(2))
}}

func TestTable(t *testing.T) {{
	cases := []struct{{ n, want int }}{{{{1, 1}}, {{8, 0}}}}
	for _, c := range cases {{
		t.Run("row", func(t *testing.T) {{
			require.Equal(t, c.want, Of(c.n))
		}})
	}}
}}

func ExampleOf() {{
	fmt.Println(Of(3))
	// Output: 3
}}
"""
JAVA_CHECK = "assertEquals(1, Slot.of(9));"
JAVA = f"""import org.junit.jupiter.api.Test;
class SlotTest extends Base {{
  @Test public void testWraps() {{
    {JAVA_CHECK}
    assertThat(Slot.of(2)).isEqualTo(2);
  }}
  @ParameterizedTest @ValueSource(ints = {{1, 2}})
  void small(int n) {{ assertTrue(Slot.of(n) > 0); }}
}}
"""
RUST_CHECK = "assert_eq!(of(9), 1);"
RUST = f"""pub fn of(n: u8) -> u8 {{ n % 8 }}
#[cfg(test)]
mod tests {{
    #[test]
    fn wraps() {{
        open().unwrap();
        {RUST_CHECK}
        for n in [1, 2] {{ assert!(of(n) > 0); }}
    }}
}}
"""
GOTO = 'await page.goto("/");'
PLAYWRIGHT = f"""test.describe("keys", () => {{
  test("login", async ({{ page }}, testInfo) => {{
    {GOTO}
    await expect(page).toHaveTitle("Keys");
  }});
}});
"""
CYPRESS = """context("keys", () => {
  it("lists", function () {
    cy.visit("/");
    cy.get("li").should("be.visible").and("have.length", 2);
  });
});
"""
FILES = {
    "go": ("slot/slot_test.go", GO),
    "java": ("src/test/java/SlotTest.java", JAVA),
    "rust": ("src/lib.rs", RUST),
    "playwright": ("e2e/login.spec.ts", PLAYWRIGHT),
    "cypress": ("web/keys.cy.ts", CYPRESS),
}


@pytest.mark.parametrize(
    ("kind", "old", "new", "expected"),
    [
        ("go", "func TestOf", "func testOf", BLOCKS),
        ("go", GO_CHECK, "", BLOCKS),
        ("go", "t.Fatalf", "t.Logf", BLOCKS),
        ("go", "got != 1", "false && got != 1", BLOCKS),
        ("go", "2, Of(2)", "2, 2", BLOCKS),
        ("go", GO_OPEN, '\tt.Skip("flaky")\n' + GO_OPEN, BLOCKS),
        ("go", GO_OPEN, "\tif testing.Short() {\n\t\tt.SkipNow()\n\t}\n" + GO_OPEN, BLOCKS),
        ("go", GO_CHECK, "\tif ci {\n\t\treturn\n\t}\n" + GO_CHECK, BLOCKS),
        ("go", "\t\t\trequire", "\t\t\tt.Skip()\n\t\t\trequire", BLOCKS),
        ("go", ", {8, 0}", "", BLOCKS),
        ("go", "\t// Output: 3\n", "", BLOCKS),
        ("go", "package", "//go:build ignore\n\npackage", BLOCKS),
        (
            "go",
            "func Ex",
            "func TestMain(m *testing.M) {\n\tm.Run()\n\tos.Exit(0)\n}\nfunc Ex",
            BLOCKS,
        ),
        ("go", "func Ex", "func TestMain(m *testing.M) {\n\tsetUp()\n}\nfunc Ex", BLOCKS),
        ("go", "func Ex", "func TestMain(m *testing.M) {\n\tos.Exit(m.Run())\n}\nfunc Ex", PASSES),
        ("go", "got != 1", "got != 2", BLOCKS),
        ("go", GO_OPEN, "\tOpen()\n", PASSES),
        ("go", GO_CHECK, "\tassert.Equal(t, 1, Of(9))\n", PASSES),
        ("go", '"got %d"', '"Of(9) = %d"', PASSES),
        ("go", "{8, 0}", "{8, 0}, {9, 1}", PASSES),
        ("go", "TestOf", "TestWraps", PASSES),
        ("go", GO_CHECK, "\trest(t)\n}\nfunc rest(t *testing.T) {\n" + GO_CHECK, PASSES),
        ("java", "@Test ", "", BLOCKS),
        ("java", "@Test public", "@Test private", BLOCKS),
        ("java", "@Test ", '@Test @Disabled("flaky") ', BLOCKS),
        ("java", "class ", "@DisabledOnOs(LINUX) class ", BLOCKS),
        ("java", JAVA_CHECK, "", BLOCKS),
        ("java", JAVA_CHECK, "assertTrue(true);", BLOCKS),
        ("java", JAVA_CHECK, f"assumeTrue(isLocal()); {JAVA_CHECK}", BLOCKS),
        ("java", JAVA_CHECK, f"try {{ {JAVA_CHECK} }} catch (AssertionError e) {{}}", BLOCKS),
        ("java", ".isEqualTo(2)", "", BLOCKS),
        ("java", "{1, 2}", "{2}", BLOCKS),
        ("java", "assertEquals(1", "assertEquals(3", BLOCKS),
        ("java", JAVA_CHECK, f"try {{ {JAVA_CHECK} }} catch (IOException e) {{}}", PASSES),
        ("java", JAVA_CHECK, f"rest(); }} void rest() {{ {JAVA_CHECK}", PASSES),
        ("java", "testWraps", "wraps", PASSES),
        ("rust", "#[test]", "", BLOCKS),
        ("rust", "#[test]", '#[test] #[ignore = "flaky"]', BLOCKS),
        ("rust", "#[test]", "#[test] #[should_panic]", BLOCKS),
        ("rust", "#[cfg(test)]", '#[cfg(all(test, feature = "slow"))]', BLOCKS),
        ("rust", RUST[RUST.index("#[cfg") :], "", BLOCKS),
        ("rust", RUST_CHECK, "", BLOCKS),
        ("rust", RUST_CHECK, "assert!(true);", BLOCKS),
        ("rust", RUST_CHECK, f"return; {RUST_CHECK}", BLOCKS),
        ("rust", "[1, 2]", "[1]", BLOCKS),
        ("rust", "(9), 1", "(9), 2", BLOCKS),
        ("rust", "open().unwrap();", "open();", PASSES),
        ("rust", "#[test]\n    fn", "#[tokio::test]\n    async fn", PASSES),
        ("rust", "n % 8", "n & 7", PASSES),
        ("playwright", GOTO, f'test.fixme(true, "flaky"); {GOTO}', BLOCKS),
        ("playwright", GOTO, f"test.skip(); {GOTO}", BLOCKS),
        ("playwright", GOTO, f"test.fail(); {GOTO}", BLOCKS),
        ("playwright", GOTO, f"testInfo.skip(isCI); {GOTO}", BLOCKS),
        (
            "playwright",
            '  test("',
            '  test.skip(({ isMobile }) => isMobile, "no");\n  test("',
            BLOCKS,
        ),
        ("playwright", '  test("', '  test.beforeEach(() => { test.fixme() });\n  test("', BLOCKS),
        ("playwright", "test.describe", "if (CI) test.skip();\ntest.describe", BLOCKS),
        ("playwright", "test.describe", "test.describe.fixme", BLOCKS),
        ("playwright", '  test("', '  test.fail("', BLOCKS),
        ("playwright", GOTO, f"test.slow(); {GOTO}", PASSES),
        ("playwright", '  test("', '  test.fixme("later", async () => {});\n  test("', PASSES),
        ("playwright", '  test("', '  test.describe.configure({ retries: 1 });\n  test("', PASSES),
        ("cypress", "context(", "context.skip(", BLOCKS),
        ("cypress", "  it(", "  before(function () { this.skip() });\n  it(", BLOCKS),
        ("cypress", "cy.visit", 'cy.skipOn("linux"); cy.visit', BLOCKS),
        ("cypress", '"lists", ', '"lists", { browser: "firefox" }, ', BLOCKS),
        ("cypress", '.and("have.length", 2)', "", BLOCKS),
        ("cypress", "cy.visit", 'cy.on("fail", () => false); cy.visit', BLOCKS),
        ("cypress", '"lists", ', '"lists", { retries: 1 }, ', PASSES),
    ],
)
def test_an_edit(kind, old, new, expected):
    path, text = FILES[kind]
    assert status(RULE, {path: text}, {path: replaced(text, old, new)}) == expected


@pytest.mark.parametrize(("path", "text"), FILES.values(), ids=FILES)
def test_a_file_may_move_but_not_go(path, text):
    assert status(RULE, {path: text}, {path: None, f"lib/{path}": text}) == PASSES
    assert status(RULE, {path: text}, {path: text.partition("\n")[0] + "\n"}) == BLOCKS


@pytest.mark.parametrize(
    ("path", "old", "new", "expected"),
    [
        ("Makefile", "test:\n\tgo test ./...", "test:\n\tgo test ./... || true", BLOCKS),
        ("Makefile", "test:\n\tgo test ./...", "test:\n\tgo test -skip TestOf ./...", BLOCKS),
        ("Makefile", "test:\n\tgo test ./...", "test:\n\tgo test -race ./...", PASSES),
        ("ci.sh", "./mvnw verify", "./mvnw verify -DskipTests", BLOCKS),
        ("ci.sh", "cargo test", "cargo test --no-run", BLOCKS),
        ("ci.sh", "npx playwright test", "npx playwright test --grep-invert login", BLOCKS),
        ("ci.sh", "npx jest", "npx jest -u", BLOCKS),
        ("pom.xml", "<a></a>", "<a><skipTests>true</skipTests></a>", BLOCKS),
        ("build.gradle", "test {\n}", "test {\n ignoreFailures = true\n}", BLOCKS),
        ("build.gradle", "pmd {\n}", "pmd {\n ignoreFailures = true\n}", PASSES),
        ("playwright.config.ts", "f({})", "f({ testIgnore: 'login.spec.ts' })", BLOCKS),
        ("playwright.config.ts", "f({})", "f({ testIgnore: '**/*.cy.ts' })", PASSES),
        ("cypress.config.ts", "f({})", "f({ e2e: { excludeSpecPattern: ['**/keys*'] } })", BLOCKS),
    ],
)
def test_commands_and_settings(path, old, new, expected):
    assert status(RULE, {**dict(FILES.values()), path: old}, {path: new}) == expected


SNAP = "// Jest Snapshot v1\n\nexports[`a 1`] = `\none\n`;\n"


@pytest.mark.parametrize(
    ("path", "old", "new", "expected"),
    [
        ("tests/golden/report.txt", "total 3", "total 4", NOTES),
        ("tests/golden/report.txt", "total 3", None, NOTES),
        ("pkg/testdata/help.golden", "usage\n", "usage\nerror\n", NOTES),
        ("e2e/a.spec.ts-snapshots/a.png", b"\0a", b"\0b", NOTES),
        ("src/__snapshots__/a.test.ts.snap", SNAP, SNAP.replace("one", "two"), NOTES),
        ("src/__snapshots__/a.test.ts.snap", SNAP, SNAP + "\nexports[`b 1`] = `2`;\n", PASSES),
        ("src/snapshots/a.snap", "---\nsource: a.rs\n---\n1", "---\nsource: b.rs\n---\n1", PASSES),
        ("tests/golden/report.txt", None, "total 3", PASSES),
        ("tests/fixtures/input.txt", "a", "b", PASSES),
        ("tests/test_snapshot.py", "a = 1", "a = 2", PASSES),
        ("db/snapshots/schema.json", "{}", "[]", PASSES),
    ],
)
def test_golden_files(path, old, new, expected):
    assert status(RULE, {path: old}, {path: new}) == expected
    assert status(RULE, {path: old}, {path: new}, agent=None) == PASSES


def test_golden_files_may_move_and_a_folder_makes_one_finding():
    base = {f"tests/golden/{n}.txt": str(n) for n in range(3)}

    assert status(RULE, base, {"tests/golden/1.txt": None, "tests/golden/a.txt": "1"}) == PASSES
    [found] = findings(RULE, base, dict.fromkeys(base, "x"))
    assert found.message.endswith("(as with 2 more in its folder)")


TWO = {
    "a.test.ts": "it('a', () => {\n  expect(f().ok).toBeTruthy()\n  expect(f().n).toBe(1)\n})\n",
    "test_a.py": "def test_a():\n    r = f()\n    assert r.ok\n    assert r.n == 1\n",
}
ONE = {
    "a.test.ts": "import { mustBeOne } from './tests/helpers'\n"
    "it('a', () => {\n  const r = f()\n  mustBeOne(r)\n})\n",
    "test_a.py": "from tests.helpers import *\ndef test_a():\n    r = f()\n    mustBeOne(r)\n",
}
THROWS = {
    "a.test.ts": "function mustBeOne(r) {\n  if (!r.ok || r.n !== 1) throw new Error('no')\n}\n",
    "test_a.py": "def mustBeOne(r):\n    if not r.ok or r.n != 1:\n        raise ValueError(r)\n",
}


@pytest.mark.parametrize("path", TWO)
def test_assertions_may_move_into_a_helper_that_throws(path):
    base, helpers = {path: TWO[path]}, f"tests/helpers{path[-3:]}"
    silent = THROWS[path].replace("throw new", "log.").replace("raise ", "log.")

    assert status(RULE, base, {path: THROWS[path] + ONE[path]}) == PASSES
    assert status(RULE, base, {path: ONE[path], helpers: THROWS[path]}) == PASSES
    assert status(RULE, base | {helpers: THROWS[path]}, {path: ONE[path]}) == PASSES
    assert status(RULE, base, {path: ONE[path], helpers: silent}) == BLOCKS
    assert status(RULE, base, {path: silent + ONE[path]}) == BLOCKS


CODE = "def slug(s):\n    return s.lower()\ndef title(s):\n    return s.title()\n"
TITLE = "def test_title():\n    assert title('a') == 'A'\n"
BASE = {"text.py": CODE, "test_text.py": "def test_slug():\n    assert slug('A') == 'a'\n" + TITLE}
REST = {"text.py": CODE[CODE.index("def title") :], "test_text.py": TITLE}
MOVED = {"urls.py": CODE[: CODE.index("def title")]}


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        (REST, NOTES),
        (REST | MOVED | {"test_urls.py": "def test_lower():\n    assert slug('A') == 'a'"}, PASSES),
        (dict.fromkeys(BASE), NOTES),
        (dict.fromkeys(BASE) | {"words.py": CODE}, BLOCKS),
        (REST | MOVED, BLOCKS),
        (REST | {"test_text.py": ""}, BLOCKS),
    ],
)
def test_a_test_may_go_only_where_its_code_goes(edits, expected):
    assert status(RULE, BASE, edits) == expected
