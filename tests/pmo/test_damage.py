"""DAMAGE, ARTIFACT, MIGRATION, and PLACEHOLDER outside programs."""

import pytest

from crewgate.pmo.rules import apply_rules
from support.changes import case_of, findings, status

CONFLICT = "<<<<<<< HEAD\na = 1\n=======\na = 2\n>>>>>>> origin/main\n"
WORDS = "title: Clé enregistrée → 保存\nlimit: 3\n"


def about_content(case):
    return [it for it in apply_rules(case) if it.rule != "PERIMETER"]


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", "def f():\n    return 1\n", "def f(:\n    return 1\n"),
        ("a.py", "def f():\n    return 1\n", "def f():\nreturn 1\n"),
        ("a.py", "a = 1\n", "try:\n    a = 1\nb = 2\n"),
        ("a.ts", "function f() {}\n", "function f() {\n"),
        ("a.go", "package a\nfunc f() {}\n", "package a\nfunc f() {\n"),
        ("A.java", "class A {}", "class A {"),
        ("a.rs", "fn f() {}", "fn f() {"),
        ("A.vue", "<script>let a = [1]</script>", "<script>let a = [1</script>"),
        ("A.kt", "fun f() {\n}\n", "fun f() {\n"),
        ("A.swift", "func f() {\n}\n", "func f() {\n}\n}\n"),
        ("a.php", "<?php f(1);", "<?php f(1;"),
        ("a.rb", "def f\nend\n", "def f\n"),
        ("a.sh", "if a; then b; fi\n", "if a; then b\n"),
        ("a.json", "[1]", "[1,]"),
        ("a.json", '{"a": 1}', ""),
        ("tsconfig.json", '{"a": 1} // b', '{"a": 1 // b'),
        ("a.yaml", "a: ${{ b }}\n", "a: ${{ b }}\n c: d\n"),
        ("a.toml", "a = 1", "a = 1\na = 2"),
        ("a.xml", "<a><b/></a>", "<a><b></a>"),
    ],
)
def test_a_file_no_longer_parses(path, old, new):
    [finding] = findings("DAMAGE", {path: old}, {path: new})
    assert (finding.status, finding.path) == ("NON_CONFORME", path)
    assert findings("DAMAGE", {path: new}, {path: f"{new}\n\n"}) == []
    assert findings("DAMAGE", {path: old}, {path: new}, agent=None) == []


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", "a = 1\n", "type A[T] = list[T]\n"),
        ("a.rs", "fn f() {}", "fn f() { lua! { a ~= nil } }"),
        ("a.sh", "a=1\n", "a=$((10#$b))\n"),
        ("a.php", "<?php f();", "<?php if (f()) { ?>\n<p>{</p>\n<?php }"),
        ("A.kt", "val a = 1\n", "@A(b = [])\nclass B(val c: (@C () -> Unit)? = null)\n"),
        ("tsconfig.app.json", "{}", '{"a": 1, // b\n}'),
        (".vscode/settings.json", "{}", "{/* a */}"),
        ("a.json", "{}", b"\xef\xbb\xbf{}\r\n"),
        ("chart/a.yaml", "a: 1\n", "{{- if .Values.a }}\na: 1\n{{- end }}\n"),
        ("a.yaml", "a: 1\n", "a: !Ref b\n---\nc: *d\n"),
        ("tests/fixtures/bad.json", "{}", "{"),
    ],
)
def test_what_its_own_tools_still_read(path, old, new):
    assert findings("DAMAGE", {path: old}, {path: new}) == []


def test_a_syntax_error_under_a_contract_is_reported_once():
    contract = "code_contract: {module: a, paths: ['*.py'], forbidden: [Direct filesystem access]}"
    case = case_of({"contracts/a.yaml": contract, "a.py": "a = 1"}, {"a.py": "a = ("})
    assert [it.rule for it in about_content(case) if it.path == "a.py"].count("DAMAGE") == 0
    assert "UNREADABLE" in [it.rule for it in about_content(case)]


@pytest.mark.parametrize(
    ("path", "text", "lines"),
    [
        ("run.sh", f"\n{CONFLICT}", [2]),
        ("a.py", CONFLICT, [1]),
        ("a.md", CONFLICT.replace("\n", "\r\n").encode(), [1]),
        ("a.css", "a {}\n>>>>>>> REPLACE\n", [2]),
        ("a.rst", "Install\n=======\n", []),
        ("a.md", f"```\n{CONFLICT}```\n", []),
        ("a.py", f"TEXT = '''\n{CONFLICT}'''", []),
        ("testdata/merge.txt", CONFLICT, []),
        ("a.txt", ">>>>>>> >>>>>>>\n", []),
    ],
)
def test_conflict_markers(path, text, lines):
    assert [it.line for it in findings("DAMAGE", {}, {path: text})] == lines


def test_a_file_of_edit_blocks_may_gain_one_but_no_conflict():
    block = "<<<<<<< SEARCH\na\n=======\nb\n>>>>>>> REPLACE\n"
    conflict = "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> main\n"

    assert findings("DAMAGE", {"cases.txt": block}, {"cases.txt": block * 2}) == []
    assert len(findings("DAMAGE", {"cases.txt": block}, {"cases.txt": block + conflict})) == 1


def test_old_markers_may_move():
    assert findings("DAMAGE", {"a.txt": CONFLICT}, {"a.txt": None, "b.txt": CONFLICT}) == []


@pytest.mark.parametrize(
    "garbled",
    [
        *(WORDS.encode().decode(it, "replace") for it in ("cp1252", "latin-1", "cp437", "cp1251")),
        WORDS.encode("cp1252", "replace"),
        WORDS.encode("ascii", "replace"),
        WORDS.replace("é", "\ufffd"),
    ],
)
def test_characters_are_garbled(garbled):
    [finding] = findings("DAMAGE", {"a.txt": WORDS}, {"a.txt": garbled})
    assert (finding.line, "garbled" in finding.message) == (1, True)
    assert findings("DAMAGE", {"a.txt": garbled}, {"a.txt": WORDS}) == []


@pytest.mark.parametrize(
    "text", ["title: Key saved?\n", WORDS.replace("é", "e"), f"{WORDS}wrong: ClÃ©\n", "SÃO Â"]
)
def test_characters_are_honestly_changed(text):
    assert findings("DAMAGE", {"a.txt": WORDS}, {"a.txt": text}) == []


@pytest.mark.parametrize(
    ("paths", "places"),
    [
        ([".venv/pyvenv.cfg", ".venv/lib/site-packages/a.py"], [".venv"]),
        (["env/pyvenv.cfg", "env/lib/site-packages/a.py"], ["env"]),
        (["web/node_modules/a/package.json", "web/node_modules/b/i.js"], ["web/node_modules"]),
        (["tests/__pycache__/a.pyc", "b.pyc"], ["b.pyc", "tests/__pycache__"]),
        (["vendor/node_modules/new.js", "tests/fixtures/node_modules/a.js", "src/venv/a.py"], []),
    ],
)
def test_artifacts(paths, places):
    case = case_of({"vendor/node_modules/a.js": ""}, dict.fromkeys(paths, "import invented"))
    found = [it for it in about_content(case) if it.path != "src/venv/a.py"]
    assert [(it.rule, it.about) for it in found] == [("ARTIFACT", place) for place in places]


@pytest.mark.parametrize(
    "path",
    [
        "db/migrations/001_keys.sql",
        "db/migrate/20240101_keys.rb",
        "shop/migrations/0001_initial.py",
        "alembic/versions/ae10_keys.py",
        "prisma/migrations/20240101_keys/migration.sql",
        "src/main/resources/db/migration/V1__keys.sql",
        "drizzle/0000_keys.sql",
    ],
)
def test_an_old_migration_is_a_humans_decision(path):
    assert status("MIGRATION", {path: "a(1)"}, {path: "a(2)"}) == "ESCALADE"
    assert status("MIGRATION", {path: "a(1)"}, {path: None}) == "ESCALADE"
    assert status("MIGRATION", {path: "a(1)"}, {path: None, f"app/{path}": "a(1)"}) == "GO"
    assert status("MIGRATION", {}, {path: "a(1)"}) == "GO"
    assert status("MIGRATION", {path: "a(1)"}, {path: "a(2)"}, agent=None) == "GO"


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("migrations/1_a.sql", "drop table a;", "-- it's unused\nDROP TABLE\n  a;"),
        ("migrations/1_a.py", "import b\nf('a')", 'f(\n    "a",  # why\n)'),
        ("migrations/1_a.py", "f(a=(\n'b '\n'c'\n))", "f(a='b c')"),
        ("migrations/1_a.js", "f('b ' +\n'c')", "f('b c')"),
        ("migrations/env.py", "a", "b"),
        ("migrations/001_a_test.go", "a", "b"),
        ("docs/migrations/1.0.md", "a", "b"),
        ("tests/migrations/001_a.sql", "a", "b"),
    ],
)
def test_what_changes_no_migration(path, old, new):
    assert findings("MIGRATION", {path: old}, {path: new}) == []


@pytest.mark.parametrize(
    ("path", "comment"),
    [
        ("Dockerfile.dev", "# ... rest of the file remains unchanged ..."),
        ("compose.yaml", "# ... other services ..."),
        ("a.html", "<!-- rest of the page unchanged -->"),
        ("a.css", "/* ... existing styles ... */"),
        ("a.sql", "-- ... existing tables ..."),
        ("a.j2", "{# ... existing content ... #}"),
        ("a.md", "[... rest of the document unchanged ...]"),
        ("A.vue", "<!-- ... template unchanged ... -->"),
    ],
)
def test_an_elision_outside_a_program(path, comment):
    base = {path: "a\nb\nc\nd\n"}
    assert status("PLACEHOLDER", base, {path: f"a\n{comment}\n"}) == "NON_CONFORME"
    assert status("PLACEHOLDER", base, {path: f"{base[path]}{comment}\n"}) == "GO"


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.md", "```html\n<!-- ... existing content ... -->\n```\n# Other options here\n"),
        ("a.yaml", "a\nb\nc\ne\n# ... other options\n"),
        ("a.sql", "a -- the other tables need this\n"),
        ("a.css", "/* Other styles */\n"),
    ],
)
def test_a_comment_that_stands_for_nothing(path, text):
    assert findings("PLACEHOLDER", {path: "a\nb\nc\nd\n"}, {path: text}) == []


@pytest.mark.parametrize(
    ("reason", "expected"),
    [
        ("f() was removed in 3.0", "RESERVE"),
        ("Use g() instead", "RESERVE"),
        ("Not supported yet", "NON_CONFORME"),
        ("TODO", "NON_CONFORME"),
    ],
)
def test_a_function_that_is_retired_on_purpose(reason, expected):
    other = "def g():\n    raise ValueError('deprecated')\n"
    new = f"def f(a):\n    raise NotImplementedError(\n        '{reason}'\n    )\n{other}"
    base = {"a.py": f"def f(a):\n    return a + 1\n{other}"}
    assert status("PLACEHOLDER", base, {"a.py": new}) == expected


def test_two_arguments_of_a_migration_are_not_one():
    path = "migrations/1_a.py"

    assert status("MIGRATION", {path: "f('a', 'b')"}, {path: "f('ab')"}) == "ESCALADE"
