import pytest

from crewgate.pmo.rules import apply_rules
from support.changes import case_of, findings

SLUG = "def slug(s):\n    return s\n"
PYTHON = {"src/api/__init__.py": "", "src/api/text.py": f"A = 1\n{SLUG}"}
EXPORT = "export function slug(s) { return s }\n"
SCRIPT = {"package.json": "{}", "src/text.ts": f"export const a = 1\n{EXPORT}"}
GO = {"go.mod": "module x.invalid/m\n", "text/a.go": "package text\nfunc Slug() {}\n"}


def lost(base, edits):
    return [it.about for it in findings("STILL-USED", base, edits)]


@pytest.mark.parametrize(
    ("user", "is_broken"),
    [
        ("from api.text import slug", True),
        ("from .text import (A,\n    slug as s)", True),
        ("import api.text\napi.text.slug(1)", True),
        ("from api import text as t\ndef f():\n    t.slug(1)", True),
        ("from api import text\ndef f(text):\n    text.slug(1)", False),
        ("from api.text import A\nfrom other.text import slug", False),
        ("try:\n    from api.text import slug\nexcept ImportError:\n    slug = None", False),
        ("'from api.text import slug'", False),
    ],
)
def test_python_users(user, is_broken):
    found = lost(PYTHON | {"src/api/pages.py": user}, {"src/api/text.py": "A = 1\n"})
    assert found == ["slug"] * is_broken


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ({"src/api/text.py": None}, ["src/api/text.py"]),
        ({"src/api/text.py": None, "src/api/text/__init__.py": "A = 1"}, ["slug"]),
        ({"src/api/text.py": None, "src/api/text/__init__.py": SLUG}, []),
        ({"src/api/text.py": None, ".gitignore": "text.py"}, []),
        ({"src/api/text.py": "from .b import slug"}, []),
        ({"src/api/text.py": "from .b import *"}, []),
        ({"src/api/text.py": "if a:\n    slug = str"}, []),
        ({"src/api/text.py": "def __getattr__(name): ..."}, []),
        ({"src/api/text.py": "", "tests/test_a.py": ""}, []),
    ],
)
def test_python_definitions(edits, expected):
    assert lost(PYTHON | {"tests/test_a.py": "from api.text import slug"}, edits) == expected


@pytest.mark.parametrize(
    ("path", "removed", "kept", "expected"),
    [
        ("a.py", SLUG, "slug(1)\n", ["slug"]),
        ("a.py", "import os\n", "os.getcwd()\n", ["os"]),
        ("a.py", "from io import open\n", "open()\n", []),
        ("a.py", SLUG, "def f(slug):\n    return slug, a.slug, f(slug=1)\n", []),
        ("a.py", "    def b(self): ...\n", "class A:\n@    def a(self): self.b()\n", ["b"]),
        ("a.py", "    def b(self): ...\n", "class A(B):\n@    def a(self): self.b()\n", []),
        ("a.ts", "function slug() {}\n", "export const a = slug()\n", ["slug"]),
        ("a.tsx", "import { B } from 'b'\n", "export const a = <B />\n", ["B"]),
        ("a.ts", "type T = 1\n", "export let a: T\n", ["T"]),
        ("a.ts", "type T = 1\n", "export function f<T>(a: T) {}\n", []),
        ("a.ts", "import fetch from 'b'\n", "export const a = fetch()\n", []),
        ("a.js", "function slug() {}\n", "slug()\n", []),
        ("a.js", "  b() {\n  }\n", "class A {\n@  a() { this.b() }\n}\n", ["b"]),
        ("A.java", "  private int b() {}\n", "class A {\n@  void a() { b(); }\n}\n", ["b"]),
        ("A.java", "  public int b() {}\n", "class A extends B {\n@  void a() { b(); }\n}\n", []),
        ("A.cs", "  private int B() {}\n", "class A {\n@  void C() { B(); }\n}\n", ["B"]),
        ("a.rs", "fn b() {}\n", "fn a() { b(); }\n", ["b"]),
        ("a.rs", "fn b() {}\n", "use c::b;\nfn a() { b(); }\n", []),
    ],
)
def test_a_use_in_the_same_file(path, removed, kept, expected):
    old = kept.replace("@", removed) if "@" in kept else removed + kept
    assert lost({path: old}, {path: kept.replace("@", "")}) == expected


@pytest.mark.parametrize(
    ("path", "user", "is_broken"),
    [
        ("src/b.ts", "import { slug as s } from './text.js'", True),
        ("src/b.ts", "export { slug } from '@/text'", True),
        ("src/b.js", "import * as text from './text'\ntext.slug()", True),
        ("src/b.js", "const { slug } = require('./text')", True),
        ("src/B.vue", "<script>import { slug } from './text'</script>", True),
        ("src/b.ts", "import { a } from './text'\nimport { slug } from 'text'", False),
        ("src/c/b.ts", "import { slug } from './text'", False),
    ],
)
def test_script_users(path, user, is_broken):
    found = lost(SCRIPT | {path: user}, {"src/text.ts": "export const a = 1\n"})
    assert found == ["slug"] * is_broken


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ({"src/text.ts": None}, ["src/text.ts"]),
        ({"src/text.ts": None, "src/text/index.tsx": EXPORT}, []),
        ({"src/text.ts": "export * from './c'"}, []),
        ({"src/text.ts": "export { c as slug } from './c'"}, []),
        ({"src/text.ts": "export const { slug } = c"}, []),
        ({"src/text.ts": "module.exports = { a }"}, ["slug"]),
        ({"src/text.ts": "module.exports = make()"}, []),
        ({"src/text.ts": "export const a = 1\nfunction slug(s) { return s }\n"}, ["slug"]),
    ],
)
def test_script_definitions(edits, expected):
    assert lost(SCRIPT | {"src/b.ts": "import { slug } from './text'"}, edits) == expected


@pytest.mark.parametrize(
    ("path", "user", "is_broken"),
    [
        ("text/b.go", "package text\nfunc f() { Slug() }\n", True),
        ("main.go", 'package main\nimport "x.invalid/m/text"\nvar a = text.Slug\n', True),
        ("main.go", 'package main\nimport "y.invalid/text"\nvar a = text.Slug\n', False),
        ("text/b.go", "package text\nfunc Slug() {}\nfunc f() { Slug() }\n", False),
        ("text/b.go", "package text\nvar a = T{Slug: b.Slug}\n", False),
        ("text/b.go", "package text\nfunc f() { Slug := 1; g(Slug) }\n", False),
    ],
)
def test_go_users(path, user, is_broken):
    assert lost(GO | {path: user}, {"text/a.go": "package text\n"}) == ["Slug"] * is_broken


def test_qualified_names_in_java_and_rust():
    java = {
        "a/Text.java": "public class Text {\n  public static int slug() {}\n}",
        "b/B.java": "import a.Text;\nclass B { int b = Text.slug(); }",
    }
    assert lost(java, {"a/Text.java": "public class Text {}"}) == ["slug"]
    assert "Text" in lost(java, {"a/Text.java": None})
    rust = {"src/text.rs": "pub fn slug() {}", "src/lib.rs": "use crate::text::{slug};"}
    assert lost(rust, {"src/text.rs": ""}) == ["slug"]
    assert lost(rust, {"src/text.rs": "pub use other::slug;"}) == []


def test_the_finding_is_the_removers_and_names_the_users():
    users = dict.fromkeys(["a.py", "b.py"], "\nfrom api.text import slug")
    [finding] = findings("STILL-USED", PYTHON | users, {"src/api/text.py": ""})
    assert (finding.path, finding.status) == ("src/api/text.py", "NON_CONFORME")
    assert finding.message.endswith("still used at a.py:2 and in 1 more file")


def test_the_tree_is_not_listed_when_nothing_shared_goes():
    base = PYTHON | {"a.py": "import os", "a.ts": "function a() {}"}
    case = case_of(base, {"src/api/text.py": f"A = 2\n{SLUG}", "a.py": "", "a.ts": ""})
    assert "STILL-USED" not in [it.rule for it in apply_rules(case)]
    assert "" not in case.change.after.listings
