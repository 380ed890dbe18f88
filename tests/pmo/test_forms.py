"""Rules on parts of files, on names, on what goes with what, and on commits and branches."""

import pytest

from support.changes import findings


def contract(rule):
    return {"contracts/all.yaml": f"code_contract:\n  module: all\n  paths: ['**']\n{rule}"}


def ruled(check, more=""):
    return contract(f"  forbidden:\n    - {{id: R, text: The rule, check: {check}, {more}}}\n")


def places(check, edits, base=None, more="", agent="bot"):
    found = findings("R", ruled(check, more) | (base or {}), edits, agent)
    return [each.place for each in found]


MIXED = {
    "a.py": 'é = "ü word"  # ö\n# word\nword = 1\nx = f"{word}"\n',
    "a.ts": '\n  const é = "ü word";\n/* word */\nword();\nlet x = `${word}`;\n',
    "a.kt": 'val a = "word"\n// word\nword()\n',
}


@pytest.mark.parametrize(
    ("part", "lines"),
    [
        ("code", ["a.kt:3", "a.py:3", "a.py:4", "a.ts:4", "a.ts:5"]),
        ("comments", ["a.kt:2", "a.py:2", "a.ts:3"]),
        ("strings", ["a.kt:1", "a.py:1", "a.ts:2"]),
    ],
)
def test_a_regex_may_look_at_one_part(part, lines):
    assert sorted(places(f"{{regex: word, in: {part}}}", MIXED)) == lines


RUST = """\
fn one() { a.unwrap(); }
#[cfg(test)]
mod tests {
    fn two() { b.unwrap(); }
}
fn three() { c.unwrap(); }
#[tokio::test]
// why
async fn four() { d.unwrap(); }
#[cfg(not(test))]
fn five() { e.unwrap(); }
"""


@pytest.mark.parametrize(
    "check", ["{pattern: $X.unwrap(), language: rust}", "{regex: unwrap, in: code}"]
)
@pytest.mark.parametrize(
    ("tests", "lines"),
    [
        ("exclude", ["src/a.rs:1", "src/a.rs:6", "src/a.rs:11"]),
        ("only", ["src/a.rs:4", "src/a.rs:9", "tests/b.rs:1"]),
    ],
)
def test_tests_inside_a_source_file_are_tests(check, tests, lines):
    edits = {"src/a.rs": RUST, "tests/b.rs": "fn b() { b.unwrap(); }"}

    assert set(places(check, edits, more=f"tests: {tests}")) == set(lines)


def test_a_pattern_of_one_word_finds_the_type():
    code = "let a: any;\nlet many = 'any'; // any\nlet b = c as any;\n"

    assert places("{pattern: any, language: typescript}", {"a.ts": code}) == ["a.ts:1", "a.ts:3"]


def test_every_function_of_a_kind_has_something():
    check = r"{in: function, when: '^export ', require: '/\*\*'}"
    old = "export function old() {}\n"
    new = "/** Yes. */\nexport function a() {}\nfunction b() {}\nexport const c = () => 1;\n"

    assert places(check, {"a.ts": old + new}, {"a.ts": old}) == ["a.ts:5"]


def test_a_limit_binds_what_newly_passes_it():
    short, long = "def a():\n    pass\n", "def a():\n    b()\n    c()\n"
    base = {"short.py": short, "long.py": long}
    edits = {"short.py": long, "long.py": f"{long}    d()\n", "new.py": short}

    assert places("{max_lines: 2, in: function}", edits, base) == ["short.py:1"]
    assert places("{max_lines: 2}", edits, base) == ["short.py:1"]


def test_a_count():
    edits = {"a.py": "class A: ...\n", "b.py": "class A: ...\nclass B: ...\n"}

    assert places("{regex: '^class ', at_most: 1}", edits) == ["b.py:2"]


def test_only_a_new_name_counts():
    base = {"Old.py": "def Old(): ...\n"}
    edits = {"Old.py": "def Old(): ...\ndef New(): ...\n", "New.py": "", "Dir/new.py": ""}

    assert places("{in: file_name, regex: '[A-Z]'}", edits, base) == ["New.py:1"]
    assert places("{in: function_name, regex: '[A-Z]'}", edits, base) == ["Old.py:2"]


def test_a_new_file_needs_its_companion():
    check, more = (
        "{companion: ['tests/**/test_{name}.py', '{folder}/{name}.pyi']}",
        "paths: '**/*.py', tests: exclude",
    )
    base = {"src/old.py": "1"}
    edits = dict.fromkeys(["src/a.py", "src/b.py", "src/b.pyi", "src/c.py", "src/old.py"], "2")

    assert places(check, edits | {"tests/unit/test_a.py": "3"}, base, more) == ["src/c.py"]


def test_files_that_may_only_be_added():
    base = {"db/1.sql": "1", "db/2.sql": "2"}
    edits = {"db/1.sql": "0", "db/2.sql": None, "db/3.sql": "3"}
    check, more = "{files: [modified, deleted]}", "paths: db, applies_to: agents"

    assert places(check, edits, base, more) == ["db/1.sql", "db/2.sql"]
    assert places(check, edits, base, more, agent=None) == []


def test_a_rule_that_is_off_finds_nothing():
    assert places("{regex: a}", {"a.py": "a"}, more="status: off") == []


def test_each_commit_is_read_but_merges_and_uncommitted_work(repo):
    repo.commit(ruled("{in: subject, require: '^fix: '}"))
    repo.git("switch", "-c", "side")
    repo.commit({"a.txt": "1"}, message="fix: one\n\nA body")
    repo.git("switch", "-c", "work", "main")
    repo.commit({"b.txt": "1"}, message="fix: two")
    repo.git("merge", "--no-edit", "side")
    repo.write({"c.txt": "1"})
    assert repo.crewgate("judge", "--worktree", "--base", "main", "--format", "json").status == "GO"

    repo.commit({"c.txt": "2"}, message="Three\n\nfix: not the subject")
    [finding] = repo.judge().findings

    assert finding["message"].endswith("does not match `^fix:`")


@pytest.mark.parametrize(("branch", "status"), [("fix/a", "GO"), ("prefix/a", "NON_CONFORME")])
def test_a_branchs_name_is_judged_and_replayed(repo, branch, status):
    repo.commit(ruled("{in: branch, require: '^fix/'}"))
    repo.git("switch", "-c", branch)
    repo.commit({"a.txt": "1"})

    assert repo.crewgate("judge", "--base", "main", "--record", "--format", "json").status == status
    assert repo.crewgate("verify").code == 0
