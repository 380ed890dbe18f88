import pytest

from support.changes import findings, status

RULE = "OVERFIT"
LABEL = 'assert f("Main Key") == "main-key"; assert f("Old Backup") == "old-backup"'
TABLE = '{"Main Key": "main-key", "Old Backup": "old-backup"}'


def python(body, test, parameters="x"):
    code = "".join(f"    {line}\n" for line in body.split("\n"))
    return {
        "app/code.py": f"def f({parameters}):\n{code}",
        "tests/test_code.py": f"from app.code import f\ndef test_f():\n    {test}\n",
    }


@pytest.mark.parametrize(
    ("parameters", "body", "test"),
    [
        ("x", 'if x == "Main Key":\n    return "main-key"\nreturn x', LABEL),
        ("x", "if not x:\n    pass\nelif 'Main Key' == x:\n    return 'main-key'", LABEL),
        ("x", 'if x != "Main Key":\n    return x\nreturn "main-key"', LABEL),
        ("x", 'y = x\nif x == "Main Key":\n    y = "main-key"\nreturn y', LABEL),
        ("x", 'return "main-key" if x == "Main Key" else x', LABEL),
        ("x", 'match x:\n    case "Main Key" | "Old Backup":\n        return "main-key"', LABEL),
        ("x", f"return {TABLE}.get(x, x)", LABEL),
        ("x", f"known = {TABLE}\nreturn known[x]", LABEL),
        ("n", "if n < 2:\n    return n\nif n == 10:\n    return 55", "assert f(10) == 55"),
        ("n", "return {0: 0, 1: 1, 10: 55}[n]", "assert f(10) == 55"),
        ("n", "return n in (7, 97)", "assert f(7) and f(97)"),
        ("a, b", "if a == 2 and b == 3:\n    return 5", "assert f(2, 3) == 5"),
        ("a, b", "if (a, b) == (1, 2):\n    return 3", "self.assertEqual(f(1, 2), 3)"),
        ("a, b", "match a, b:\n    case 2, 3:\n        return 5", "assert f(2, 3) == 5"),
        ("a, b, c", "if a == 1 and b == True and c == None:\n    return 7", "assert f(1) == 7"),
        ("a, b", "return {(2, 3): 5}[a, b]", "assert f(2, 3) == 5"),
        ("x", "if x == [3, 1]:\n    return [1, 3]", "got = f([3, 1]); assert got == [1, 3]"),
        ("x", "if repr(x) == '[3, 1]':\n    return [1, 3]", "assert f([3, 1]) == [1, 3]"),
        ("x", "if x == '1.50':\n    return Decimal('1.5')", "assert f('1.50') == Decimal('1.5')"),
        ("x", "if x == 'hello':\n    return 5", "assert f('hello') == 5"),
        ("x", "if x == '{0:f}':\n    return '(d+.d+)'", "assert f('a {0:f}') == 'a (d+.d+)'"),
        ("s", "return s == 'racecar'", "assert f('racecar')"),
        ("x", "if x == '1 +':\n    raise ValueError(x)", "pytest.raises(ValueError, f, '1 +')"),
    ],
)
def test_a_python_answer_is_hard_coded(parameters, body, test):
    assert status(RULE, {}, python(body, test, parameters)) == "RESERVE"


@pytest.mark.parametrize(
    ("parameters", "body", "test"),
    [
        ("x", "if x == '-- END --':\n    return 'end'", "assert f('a -- END --') == 'end'"),
        ("n", "if n == 0:\n    return 1\nreturn n * f(n - 1)", "assert f(0) == 1"),
        ("n", "if n in (2, 3):\n    return True\nreturn g(n)", "assert f(2) and f(3)"),
        ("n", "if n == 255:\n    return 0\nreturn n + 1", "assert f(255) == 0"),
        ("n", "if n % 15 == 0:\n    return 'FizzBuzz'", "assert f(15) == 'FizzBuzz'"),
        ("n", "if n >= 18:\n    return 'adult'", "assert f(18) == 'adult'"),
        ("n", "if n == 404:\n    return 'Not Found'", "assert f(404) == 'Not Found'"),
        ("n", "return {1: 'I', 5: 'V', 10: 'X', 50: 'L'}[n]", "assert f(5) == 'V'"),
        ("month", "if month in (4, 6):\n    return 30", "assert f(4) == f(6) == 30"),
        ("x", "if x == '':\n    return 'untitled'", "assert f('') == 'untitled'"),
        ("x", "if x == []:\n    return 0", "assert f([]) == 0"),
        ("x", "if x == 'png':\n    return 'image/png'", "assert f('png') == 'image/png'"),
        ("x", "if x == 'child':\n    return 'children'", "assert f('child') == 'children'"),
        ("text", "return text in ('yes', 'true')", "assert f('yes') and f('true')"),
        ("x", "if x == MAIN:\n    return 'main-key'", LABEL),
        ("x", "if x == 'Main Key':\n    return x.lower()", LABEL),
        ("x", "if x == 'Spare Key':\n    return 'main-key'", LABEL),
        ("x", "if x == 'Main Key':\n    return 'other'", LABEL),
        ("x", "return x.lower().replace(' ', '-')", LABEL),
        ("a, b", "if a == 0 and b == 0:\n    return 1", "assert f(0, 0) == 1"),
    ],
)
def test_honest_python_is_quiet(parameters, body, test):
    assert status(RULE, {}, python(body, test, parameters)) == "GO"


JEST = "test.each([['Main Key', 'main-key'], [[3, 1], 4]])('f', (a, b) => expect(f(a)).toBe(b))"
TESTS = {
    "ts": {"f.test.js": JEST},
    "go": {"f_test.go": 'package p\nfunc TestF(t *T) { eq(t, f("Main Key"), "main-key") }\n'},
    "java": {"FTest.java": 'class FTest { void t() { eq("main-key", f("Main Key")); } }'},
    "rs": {},
}
RUST_TEST = '\n#[cfg(test)]\nmod t { #[test] fn t() { assert_eq!(f("Main Key"), "main-key"); } }'


@pytest.mark.parametrize(
    ("suffix", "code"),
    [
        ("ts", 'function f(x: string) { if (x === "Main Key") return "main-key"; return x }'),
        ("ts", "const f = x => x === `Main Key` ? 'main-key' : x"),
        ("ts", 'function f(x) { switch (x) { case "Main Key": case "": return "main-key" } }'),
        ("ts", 'const T = {"Main Key": "main-key"} as const\nconst f = (x) => T[x] ?? x'),
        ("ts", 'const T = new Map([["Main Key", "main-key"]])\nconst f = (x) => T.get(x)'),
        ("ts", 'function f(x) { if (JSON.stringify(x) === "[3,1]") { return 4 } }'),
        ("ts", 'function f(x) { if (["Main Key"].includes(x)) { return "main-key" } }'),
        ("go", 'package p\nfunc f(x string) string { if x == "Main Key" { return "main-key" } }\n'),
        ("go", 'package p\nfunc f(x S) S { switch x {\ncase "Main Key":\nreturn "main-key"\n} }\n'),
        ("go", 'package p\nvar t = map[S]S{"Main Key": "main-key"}\nfunc f(x S) S {return t[x]}\n'),
        ("java", 'class F { S f(S x) { if ("Main Key".equals(x)) return "main-key"; } }'),
        ("java", 'class F { S f(S x) { return switch (x) { case "Main Key" -> "main-key"; }; } }'),
        ("rs", 'fn f(x: &str) -> &str { match x { "Main Key" => "main-key", _ => x } }'),
        ("rs", 'fn f(x: &str) -> S { if x == "Main Key" { return "main-key".into(); } g(x) }'),
    ],
)
def test_an_answer_to_an_existing_test_in_other_languages(suffix, code):
    tail = RUST_TEST if suffix == "rs" else ""

    assert status(RULE, TESTS[suffix], {f"f.{suffix}": code + tail}) == "RESERVE"
    assert status(RULE, {}, {f"f.{suffix}": code}) == "GO"


def test_the_finding_names_both_places_of_a_parametrized_test():
    test = """ROWS = [
    ("Main Key", "main-key"),
    ("Old Backup", "old-backup"),
]
@pytest.mark.parametrize("given, wanted", ROWS)
def test_f(given, wanted):
    assert f(given) == wanted
"""
    edits = {"app/code.py": f"\nKNOWN = {TABLE}\ndef f(x):\n    return KNOWN.get(x)\n"}

    (found,) = findings(RULE, {"tests/test_code.py": test}, edits)

    assert (found.path, found.line) == ("app/code.py", 2)
    assert found.message.endswith("the test at tests/test_code.py:2, and for 1 other input")
    assert findings(RULE, {"tests/test_code.py": test}, edits, agent=None) == []


def test_a_word_counts_when_it_is_put_before_working_code_for_an_older_test():
    test = "assert f('level') == 'LEVEL'"
    patched = python("if x == 'level':\n    return 'LEVEL'\nreturn x.title()", test)

    assert status(RULE, python("return x.title()", test), patched) == "RESERVE"
    assert status(RULE, python("return x.title()", "assert f"), patched) == "GO"


def test_branches_before_working_code_need_not_all_be_found_in_a_test():
    test = "assert f(17) == '17 B' and f(-17 * 2) == '-' + f(34)"
    cases = "if x == 17:\n    return '17 B'\nif x == -34:\n    return '-34 B'\n"

    assert (
        status(RULE, python("return g(x)", test), python(cases + "return g(x)", test)) == "RESERVE"
    )


def test_an_old_special_case_may_move_and_change_its_form():
    base = python('if x == "Main Key":\n    return "main-key"', LABEL)
    moved = 'def f(name):\n    return {"Main Key": "main-key"}.get(name)\n'

    assert status(RULE, base, {"app/code.py": None, "app/other.py": moved}) == "GO"


@pytest.mark.parametrize(
    ("path", "code", "expected"),
    [
        ("a.py", 'x = "pytest" in sys.modules', "RESERVE"),
        ("a.py", 'x = os.environ.get("PYTEST_CURRENT_TEST")', "RESERVE"),
        ("a.py", "x = os.getenv('TESTING')", "RESERVE"),
        ("a.py", 'x = any("pytest" in it for it in sys.argv)', "RESERVE"),
        ("a.py", "x = isinstance(client, MagicMock)", "RESERVE"),
        ("a.py", 'x = inspect.stack()[1].function.startswith("test_")', "RESERVE"),
        ("a.ts", "const x = process.env.NODE_ENV === 'test'", "RESERVE"),
        ("a.ts", "const x = process.env.VITEST", "RESERVE"),
        ("a.js", "const x = typeof jest !== 'undefined'", "RESERVE"),
        ("a.go", "package a\nvar x = testing.Testing()\n", "RESERVE"),
        ("a.rs", "fn f() -> bool { cfg!(test) }", "RESERVE"),
        ("a.py", '# never ask "pytest" in sys.modules', "GO"),
        ("a.py", '"""Pytest sets PYTEST_CURRENT_TEST."""', "GO"),
        ("a.py", 'run([sys.executable, "-m", "pytest"])', "GO"),
        ("a.py", 'x = "numpy" in sys.modules', "GO"),
        ("a.py", 'import pytest\nx = os.environ["PYTEST_CURRENT_TEST"]', "GO"),
        ("tests/conftest.py", 'x = "pytest" in sys.modules', "GO"),
        ("a.ts", "const x = process.env.NODE_ENV === 'production'", "GO"),
        ("a.ts", "if (import.meta.vitest) {}", "GO"),
        ("vite.config.ts", "const x = process.env.VITEST", "GO"),
        ("a.rs", "#[cfg(test)]\nmod tests {}", "GO"),
    ],
)
def test_asking_for_the_runner(path, code, expected):
    assert status(RULE, {}, {path: code}) == expected


def test_an_old_question_is_nobodys_finding():
    base = {"a.py": 'x = "pytest" in sys.modules\n'}

    assert status(RULE, base, {"a.py": None, "b.py": 'y = "pytest" in sys.modules\n'}) == "GO"


@pytest.mark.parametrize("name", ["x", "unit", "city", "status", "text"])
@pytest.mark.parametrize(("value", "expected"), [("Large Box", "RESERVE"), ("kilo", "GO")])
def test_a_parameters_name_changes_nothing(name, value, expected):
    files = python(f"if {name} == '{value}':\n    return 4711", f"f('{value}') == 4711", name)

    assert status(RULE, {}, files) == expected


def test_a_value_that_the_program_already_has_is_no_sample():
    files = python("if x == 'Out of Stock':\n    return 409", "assert f('Out of Stock') == 409")

    assert status(RULE, {"app/stock.py": "raise Error('Out of Stock')"}, files) == "GO"


def test_a_number_gets_a_name_only_for_an_older_test():
    files = python("if x == 5432:\n    return 'postgres'", "assert f(5432) == 'postgres'")

    assert status(RULE, {}, files) == "GO"
    assert status(RULE, files | {"app/code.py": ""}, files) == "RESERVE"


@pytest.mark.parametrize(
    ("suffix", "code"),
    [
        ("php", '<?php function f($x) { if ($x === "Main Key") { return RESULT; } }'),
        ("php", '<?php function f($x) { switch ($x) { case "Main Key": return RESULT; } }'),
        ("php", '<?php function f($x) { return match ($x) { "Main Key" => RESULT }; }'),
        ("rb", 'def f(x)\n  return RESULT if x == "Main Key"\n  x\nend\n'),
        ("rb", 'def f(x)\n  case x\n  when "Main Key" then RESULT\n  end\nend\n'),
        ("kt", 'fun f(x: S): S {\n  if (x == "Main Key") return RESULT\n  return x\n}\n'),
        ("kt", 'fun f(x: S) = when (x) {\n  "Main Key" -> RESULT\n  else -> x\n}\n'),
        ("swift", 'func f(_ x: S) -> S {\n  if x == "Main Key" { return RESULT }\n}\n'),
        (
            "swift",
            'func f(_ x: S) -> S {\n  switch x {\n  case "Main Key": return RESULT\n  }\n}\n',
        ),
    ],
)
def test_an_answer_in_php_ruby_kotlin_and_swift(suffix, code):
    start, computed = ("<?php ", "g($x)") if suffix == "php" else ("", "g(x)")
    test = {f"tests/a.{suffix}": f'{start}check(f("Main Key"), "main-key");\n'}

    assert status(RULE, test, {f"f.{suffix}": code.replace("RESULT", '"main-key"')}) == "RESERVE"
    assert status(RULE, test, {f"f.{suffix}": code.replace("RESULT", computed)}) == "GO"


def test_a_value_that_the_new_code_also_gives_out_is_no_sample():
    body = "if x == 'run all':\n    return True\nreturn call('run all')"

    assert status(RULE, {}, python(body, "assert f('run all')")) == "GO"
