"""BAD-EDIT."""

import dataclasses

import pytest

from crewgate.pmo.rules import apply_rules
from support.changes import case_of, findings, status

SCRIPT = "#!/bin/sh\nset -e\ncd /srv\nexec serve\n"
SETTINGS = "host = db\nport = 80\npool = 4\nname = shop\n"
CODE = "import os\n\ndef home():\n    path = os.getcwd()\n    return path\n"
FENCE = "`" * 3
HEX = "9f2c41d07be35a68c1f4" * 2


def closing(name):
    return f"</{name}>\n"


def numbered(text, separator):
    return "".join(f"{n}{separator}{line}\n" for n, line in enumerate(text.splitlines(), 1))


@pytest.mark.parametrize(
    ("path", "old", "new", "problem"),
    [
        ("a.py", CODE, "\n", "is emptied"),
        ("a.py", CODE, CODE + CODE.replace("return path", "return 1"), "content twice"),
        ("a.ini", SETTINGS, SETTINGS * 2, "content twice"),
        ("a.py", CODE, CODE + "def home(user):\n    return user\n", "defines home twice"),
        ("a.go", "package a\nfunc Run() {}", "package a\nfunc Run() {}\nfunc Run(a T) {}", "twice"),
        (
            "a.py",
            "class A:\n  a = 1\n",
            "class A:\n  a = 1\nclass A:\n  b = 1\n",
            "defines A twice",
        ),
        ("a.ts", "class A {\n  b() {}\n}", "class A {\n  b() {}\n  b() { c() }\n}", "b twice"),
        ("a.sh", None, SCRIPT + "EOF\n", "here-document"),
        ("a.md", "Be kind.\n", "Be \u200b\u200c\u200b\u200dkind.\n", "U+200B"),
        ("a.md", None, "# A\n" + closing("content") + closing("invoke"), "closing tag"),
        ("a.css", "a {}\n", "b {}" + closing("write_to_file"), "closing tag"),
        ("a.sql", None, "select 1;\n*** End Patch\n", "a tool's own"),
        ("a.py", None, f"{FENCE}python\n{CODE}{FENCE}\n", "code fence"),
        ("Dockerfile", "FROM a\n", f"FROM b\n{FENCE}\n", "code fence"),
        ("a.md", None, f"{FENCE}markdown\n# A\n{FENCE}\n", "code fence"),
        ("a.sh", None, numbered(SCRIPT, "\t"), "line numbers"),
        ("a.ini", SETTINGS, numbered(SETTINGS, "→"), "line numbers"),
        ("a.ini", SETTINGS, SETTINGS.replace("db", "[REDACTED]"), "redaction mark"),
        ("a.py", "key = os.getenv('A')\n", "key = ***\n", "redaction mark"),
        ("a.js", "let a\n", "let a // \u202e } \u2066\n", "U+202E"),
        ("a.py", "a = 1\n", "is_ad\u200bmin = 1\n", "U+200B"),
        ("a.md", "Be kind.\n", "Be kind.\U000e0041\U000e0042\n", "U+E0041"),
        ("a.sh", SCRIPT, SCRIPT.replace("\n", "\r\n").encode(), "CRLF"),
        ("NUL", None, "a\n", "Windows"),
        ("src/aux.rs", None, "", "Windows"),
        ("logs/10:30.txt", None, "a\n", "Windows"),
        ("notes./a.txt", None, "a\n", "Windows"),
        ("Readme.md", None, "a\n", "the same file as README.md"),
    ],
)
def test_an_edit_goes_wrong(path, old, new, problem):
    base = {path: old, "README.md": "a\n"}

    [finding] = findings("BAD-EDIT", base, {path: new})

    assert (finding.status, finding.path) == ("NON_CONFORME", path)
    assert problem in finding.message
    assert findings("BAD-EDIT", base, {path: new}, agent=None) == []


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a/__init__.py", CODE, ""),
        ("a.yaml", "kind: A\nport: 80\n", "kind: A\nport: 80\n---\nkind: A\nport: 80\nb: 1\n"),
        ("a.py", CODE, CODE + "def away():\n    path = os.getcwd()\n    return path\n"),
        ("a.py", CODE, CODE + "if os.name:\n    def home(): return 1\n"),
        ("a.ts", "function run(a) {}\n", "function run(a: A): B;\nfunction run(a) {}\n"),
        ("a.ts", "class A {\n  get b() {}\n}", "class A {\n  get b() {}\n  set b(c) {}\n}"),
        ("a.ts", "hint = 'Password'\n", "hint = '********'\n"),
        ("A.kt", "fun run(a: A) {}\n", "fun run(a: A) {}\nfun run(b: B) {}\n"),
        ("a.md", None, f"{FENCE}xml\n{closing('content')}{FENCE}\n"),
        ("a.xml", None, "<content>\na\n" + closing("content")),
        ("a.py", None, 'PATCH = """\n*** End Patch\n"""\n'),
        ("a.md", None, f"{FENCE}sh\nls\n{FENCE}\n"),
        ("a.tsv", None, numbered(SETTINGS, "\t")),
        ("a.yaml", None, numbered("a\nb\nc", ": ")),
        ("a.py", "a = 1\n", "a = 1\nMASK = '[REDACTED]'\n"),
        ("a.py", "log(f'as {token}')\n", "log(f'as [REDACTED]')\n"),
        ("a.py", "log(f'as {token}')\n", "log(f'as {redacted}')\n"),
        ("a.py", "MASK = '***'\n", "MASK = '[REDACTED]'\n"),
        ("a.ini", f"API_KEY = {HEX}\n", "API_KEY = [REDACTED]\n"),
        ("a.js", "let a\n", "let a = '\u2067של\u2069 👩\u200d💻 می\u200cشود'\n"),
        ("a.md", "a\n", "🏴\U000e0067\U000e0062\U000e007f a\u200bb\n"),
        ("pt.yaml", "a: b\n", "a: chaves \u200b\u200bseguras\n"),
        ("a.py", "a = 1\n", "\ufeffa = 2\n"),
        ("a.ini", SETTINGS.replace("\n", "\r\n").encode(), SETTINGS),
        ("src/auxiliary.rs", None, ""),
    ],
)
def test_an_edit_only_looks_wrong(path, old, new):
    assert findings("BAD-EDIT", {path: old}, {path: new}) == []


def test_an_edit_changes_every_line_ending():
    base = {"a.ini": SETTINGS.replace("\n", "\r\n").encode()}
    edit = {"a.ini": SETTINGS.replace("80", "81")}

    assert status("BAD-EDIT", base, edit) == "RESERVE"
    assert status("BAD-EDIT", base | {".gitattributes": "* text=auto\n"}, edit) == "GO"


def test_a_project_that_has_no_use_for_windows_names_files_freely():
    assert status("BAD-EDIT", {"routes/:id.txt": ""}, {"routes/:name.txt": ""}) == "GO"


def with_old_mode(mode, base, edits):
    """The mode is that of the first edited path."""
    case = case_of(base, edits)
    first, *others = case.change.files
    files = [first._replace(old=first.old._replace(mode=mode)), *others]
    case.change.before._files[first.path] = files[0].old
    case = dataclasses.replace(case, change=dataclasses.replace(case.change, files=files))
    return [finding.status for finding in apply_rules(case) if finding.rule == "BAD-EDIT"]


def test_a_script_loses_its_executable_bit():
    edited = SCRIPT + "exit\n"

    assert with_old_mode("100755", {"run": SCRIPT}, {"run": edited}) == ["NON_CONFORME"]
    assert with_old_mode("100755", {"run": SCRIPT}, {"run": None, "b/run": SCRIPT}) == ["RESERVE"]
    assert with_old_mode("100755", {"a.ini": SETTINGS}, {"a.ini": "a = 1\n"}) == []


def test_a_link_becomes_a_copy():
    base = {"a.ini": SETTINGS, "b.ini": "a.ini"}

    assert with_old_mode("120000", base, {"b.ini": SETTINGS + "a = 1\n"}) == ["RESERVE"]
    assert with_old_mode("120000", base, {"b.ini": "include = a.ini\n"}) == []
