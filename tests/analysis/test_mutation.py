import ast
import textwrap
from pathlib import Path

import pytest

import crewgate
from crewgate.analysis.files.roles import is_product
from crewgate.analysis.files.source import Source
from crewgate.analysis.mutation.targets import targets_in


def target_file(new, old=None, path="a.py"):
    before, after = (it and Source(path, textwrap.dedent(it).encode()) for it in (old, new))
    return targets_in([(before, after)], [])[0]


def faults(new, old=None, path="a.py"):
    return [(m.old, m.new) for it in target_file(new, old, path).targets for m in it.mutants]


@pytest.mark.parametrize(
    ("path", "code", "expected"),
    [
        ("a.py", "def f(a):\n  return a >= 3", [("a >= 3", "not (a >= 3)"), (">=", ">")]),
        ("a.py", "if a == b:\n  pass", [("a == b", "not (a == b)")]),
        ("a.py", "if a and b:\n  pass", [("a and b", "not (a and b)"), ("and", "or")]),
        ("a.py", "def f(strict=True):\n  return", [("True", "False")]),
        ("a.py", "é = 'é' * 8", [("é = 'é' * 8", None), ("8", "9")]),
        ("a.py", "raise ValueError(f'{a + 1} > 2')", [("raise ValueError(f'{a + 1} > 2')", None)]),
        ("a.py", "if n > top:\n  top = n", [("n > top", "not (n > top)"), ("top = n", None)]),
        ("a.ts", "const f = (a: 1) => a < b;", [("a < b", "!(a < b)"), ("<", "<=")]),
        ("a.js", "if (a) b(); else return c", [("a", "!(a)"), ("b();", None), ("c", "undefined")]),
        ("a.js", "export const MOST = 3", [("3", "undefined"), ("3", "4")]),
    ],
)
def test_mutants(path, code, expected):
    assert faults(code, path=path) == expected


@pytest.mark.parametrize(
    ("path", "code"),
    [("a.py", "def f(wait: int = 0{}):\n  pass"), ("a.ts", "function f(wait: number = 0{}) {{}}")],
)
def test_a_new_parameter_leaves_the_old_defaults_alone(path, code):
    new = faults(code.format(", strict = 1"), code.format(""), path)

    assert ("0", "1") not in new


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.py", "import os\n'''Words'''\nsize: int\n__version__ = '2'\nTIMEOUT = 30"),
        ("a.py", "log = logging.getLogger(__name__)\nself._logger.info('%d', n + 1)\nprint(1)"),
        ("a.py", "if TYPE_CHECKING:\n  X = 1\nif __name__ == '__main__':\n  main()"),
        ("a.py", "try:\n  import a\nexcept ImportError:\n  a = 0"),
        ("a.py", "class A:\n  def f(self):\n    raise NotImplementedError\n  def g(self): ..."),
        ("a.ts", "import a from 'a';\ninterface A { a: 1 }\ntype B = 2;\nconsole.warn(1 + a);"),
        ("a.js", "'use strict';\nconst fs = require('fs');\nlet later;"),
    ],
)
def test_what_no_test_must_pin(path, code):
    assert target_file(code, path=path).targets == []


def test_only_what_the_change_brought_is_mutated():
    old = "def f(a):\n  if a > 0:\n    raise E('no')\n  return g(a)\n"
    new = "def f(a):\n  if a > 0 and ready:\n    raise E(f'not {a}')\n"
    new += "  with lock:\n    return g( a )\n"

    assert faults(new, old) == [("a > 0 and ready", "not (a > 0 and ready)"), ("and", "or")]


def test_a_statement_that_only_leaves_its_block_has_changed():
    old, new = "for a in b:\n  f(a)\n  g(a)\n", "for a in b:\n  f(a)\ng(a)\n"

    assert faults(new, old) == [("g(a)", None)]


@pytest.mark.parametrize("name", ["sandbox/process.py", "sandbox/line_recorder.py", "base/text.py"])
def test_probes_and_mutants_of_real_code_are_valid(name):
    file = target_file((Path(crewgate.__file__).parent / name).read_text())
    mutants = [mutant for target in file.targets for mutant in target.mutants]

    assert len(mutants) > 15
    for text in (file.probed(), *map(file.mutated, mutants)):
        assert ast.dump(ast.parse(text)) != ast.dump(ast.parse(file.text))


def test_which_files_need_proof():
    paths = (
        "src/a.py click/testing.py main.go tests/a.py setup.py docs/conf.py a.d.ts vite.config.ts"
    )

    assert list(filter(is_product, paths.split())) == ["src/a.py", "click/testing.py", "main.go"]


def go_function(results, body):
    return f"package a\nfunc f(n int) {results} {{\n{body}\n}}\n"


@pytest.mark.parametrize(
    ("results", "body", "expected"),
    [
        ("bool", "return n >= 3", [("n >= 3", "!(n >= 3)"), (">=", ">")]),
        ("(*T, error)", "return load(n)", [("load(n)", "nil, nil")]),
        ("(int, error)", 'return 0, errors.New("no")', [('errors.New("no")', "nil")]),
        ("", "n++", [("n++", None)]),
        ("error", 'if err != nil { return fmt.Errorf("f: %w", err) }\nreturn nil', []),
        ("", 'mu.Lock()\ndefer mu.Unlock()\nlog.Printf("%d", n+1)', []),
    ],
)
def test_mutants_of_go(results, body, expected):
    assert faults(go_function(results, body), path="a.go") == expected
