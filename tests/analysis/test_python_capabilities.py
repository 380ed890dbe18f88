import sysconfig
from pathlib import Path

import pytest

from crewgate.analysis import Facts, Use

PATH = "from pathlib import Path\n"


def used(code: str) -> list[str]:
    source = Facts("app/job.py", code.encode())
    return [f"{name}: {use.name}" for name, uses in source.capabilities().items() for use in uses]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("import io\nio.open('a')", "filesystem: io.open"),
        ("import builtins as b\nb.open('a')", "filesystem: open"),
        ("__builtins__['open']('a')", "filesystem: open"),
        ("\uff4fpen('a')", "filesystem: open"),
        ("list(map(open, names))", "filesystem: open"),
        ("import posixpath\nposixpath.isdir('a')", "filesystem: os.path.isdir"),
        ("import logging\nlogging.basicConfig(filename='a')", "filesystem: logging.basicConfig"),
        ("import os\nvars(os)['mkdir']('a')", "filesystem: os.mkdir"),
        ("import os\nos.__dict__['fork']()", "subprocess: os.fork"),
        ("import os\ngetattr(os, f\"{'po'}pen\")('a')", "subprocess: os.popen"),
        ("import os\ngetattr(os, '\\x66ork')()", "subprocess: os.fork"),
        ("import os\ngetattr(os, ''.join(['fo', 'rk']))()", "subprocess: os.fork"),
        ("import os\nfor n in ('sep', 'fork'):\n    getattr(os, n)", "subprocess: os.fork"),
        ("import os\na, b = 1, os\nb.fork()", "subprocess: os.fork"),
        ("from os import path\npath.os.fork()", "subprocess: os.fork"),
        ("import os\n(m := os).fork()", "subprocess: os.fork"),
        ("import os\nm = os if a else None\nm.fork()", "subprocess: os.fork"),
        ("import os\ntools = {'a': os}\ntools['a'].fork()", "subprocess: os.fork"),
        ("import os\ndef f(m=os):\n    m.fork()", "subprocess: os.fork"),
        ("import os\ndef host():\n    return os\nhost().fork()", "subprocess: os.fork"),
        ("import os\n[*os.popen('a')]", "subprocess: os.popen"),
        ("import os\ntype(a).b = os.fork", "subprocess: os.fork"),
        ("import os\nx: os.fork() = 1", "subprocess: os.fork"),
        ("import sys\nsys.modules.get('os').fork()", "subprocess: os.fork"),
        ("from subprocess import call", "subprocess: subprocess.call"),
        ("import smtplib\nclass Mailer(smtplib.SMTP): ...", "network: smtplib.SMTP"),
        ("import httpx\ndef f(c: httpx.Client):\n    c.post(u)", "network: httpx.Client.post"),
        ("import os\nos.environ['A'] = 'b'", "environment: os.environ"),
        ("from os import environ as e\n'A' in e", "environment: os.environ"),
        ("import os\nhome = os.environ.get('A')\nhome.strip()", "environment: os.environ"),
        ("import psycopg\npsycopg.connect(dsn)", "database: psycopg.connect"),
        ("import sqlite3\nsqlite3.connect(':memory:')", "database: sqlite3.connect"),
        ("exec(code)", "dynamic-code: exec"),
        ("import pickle\npickle.loads(blob)", "dynamic-code: pickle.loads"),
        ("def f(n='json'):\n    __import__(n)", "dynamic-code: __import__"),
        (
            "from importlib import import_module as load\nload(name)",
            "dynamic-code: importlib.import_module",
        ),
    ],
)
def test_a_use_is_found_under_its_resolved_name(code: str, expected: str) -> None:
    assert used(code) == [expected]


@pytest.mark.parametrize(
    "code",
    [
        "class A:\n    def open(self): ...\n    def b(self):\n        open('a')",
        "class A:\n    text = open('a')\n    def open(self): ...",
        "text = open('a')\ndef open(): ...",
        "def f(open=open): ...",
        "[open for open in open('a')]",
        "[open for open in doors]\nopen('a')",
        "open = None\ndel open\nopen('a')",
        "open: object\nopen('a')",
        "if a:\n    open = None\nopen('a')",
        "def f(open):\n    def g():\n        global open\n        open('a')",
    ],
)
def test_a_binding_out_of_reach_hides_nothing(code: str) -> None:
    assert used(code) == ["filesystem: open"]


@pytest.mark.parametrize(
    "code",
    [
        "def f():\n    global m\n    import os as m\ndef g():\n    m.fork()",
        "import os\ndef f():\n    m = 0\n    def g():\n        nonlocal m\n        m = os\n"
        "    g()\n    m.fork()",
        "import os\nm = None\nwhile a:\n    m.fork()\n    m = os",
        "import os\nclass A:\n    m = os\nclass B(A):\n    def f(self):\n        self.m.fork()",
    ],
)
def test_a_binding_made_elsewhere_is_followed(code: str) -> None:
    assert used(code) == ["subprocess: os.fork"]


@pytest.mark.parametrize(
    "code",
    [
        "Path(a).parent.parent.touch()",
        "Path(a).parents[1].with_suffix('.b').touch()",
        "(a / Path(b)).touch()",
        "(BASE / 'a').touch()",
        "p = Path(a)\np /= b\np.touch()",
        "p = Path(a)\nwhile b:\n    q = p.parent\n    p = q\n    q.touch()",
        "for p in [Path(a), Path(b)]:\n    p.touch()",
        "for i, p in enumerate(sorted(map(Path, a))):\n    p.touch()",
        "def f(ps: list[Path]):\n    [p.touch() for p in ps]",
        "def f(ps: dict[str, Path]):\n    for k, p in ps.items():\n        p.touch(); k.touch()",
        "def f(*ps: Path):\n    ps[0].touch()",
        "def f(p: 'Path | None'):\n    p.touch()",
        "def f(p: Optional[Path] = None):\n    p.touch()",
        "def root() -> Path: ...\nroot().touch()",
        "from typing import cast\ncast(Path, a).touch()",
        "class A:\n    root: Path\ndef f(a: A):\n    a.root.touch()",
        "class A:\n    def __init__(me, p: Path):\n        me.p = p\nA(b).p.touch()",
        "class A:\n    @property\n    def p(self):\n        return Path(a)\n"
        "    def f(self):\n        self.p.touch()",
        "def f(config):\n    config.p = Path(a)\n    config.p.touch()",
    ],
)
def test_a_path_is_followed(code: str) -> None:
    assert used(PATH + code) == ["filesystem: pathlib.Path.touch"]


@pytest.mark.parametrize(
    "code",
    [
        "lambda open: open()",
        "with door as open:\n    open()",
        "try: ...\nexcept E as open:\n    open()",
        "match a:\n    case [open]:\n        open()",
        "def f():\n    open()\ndef open(): ...",
        "def f(open):\n    return lambda: open()",
        "f(open=True).open()",
        "import re\nre.compile('a')",
        "import ast\nast.literal_eval(a)",
        "import os\nos = Fake()\nos.fork()",
        "import os\nhasattr(os, 'fork')",
        "import importlib\nimportlib.import_module('json')",
        "import subprocess as s\ntry: ...\nexcept (s.TimeoutExpired, s.SubprocessError): ...",
        "import subprocess\ndef f(p: subprocess.Popen[str]) -> subprocess.Popen: ...",
        "from subprocess import Popen\ndef f(p: 'Popen'): ...",
        "import subprocess\nisinstance(a, subprocess.Popen), subprocess.DEVNULL",
        "import requests\nrequests.codes.ok, requests.exceptions.Timeout, requests.HTTPError",
        "import socket\nsocket.AF_INET, socket.inet_aton(a)",
        "from socket import *\nprint(len([]), AF_INET)",
        "import logging\nlogging.basicConfig(level=1)",
        "import io, zipfile\nzipfile.ZipFile(io.BytesIO(a))",
        "import gzip\ngzip.GzipFile(fileobj=a)",
        PATH + "p = Path(a)\np = str(p)\np.replace(b)",
        PATH + "def f(p: str | Path):\n    p.replace('a', 'b')",
        PATH + "a, b = Path(c), door\nb.open()",
        PATH + "class A:\n    def f(self):\n        self.p = Path(a)\n"
        "class B:\n    def f(self):\n        self.p.open()",
    ],
)
def test_a_look_alike_is_clean(code: str) -> None:
    assert used(code) == []


def test_each_use_has_its_line_and_its_whole_expression() -> None:
    source = Facts("a.py", b"import os\n\nos.rmdir(\n    a,\n)\nos.rmdir(b)\n")
    assert source.capabilities().get("filesystem", []) == [
        Use("os.rmdir", 3, "os.rmdir( a, )"),
        Use("os.rmdir", 6, "os.rmdir(b)"),
    ]


def test_a_long_chain_is_followed_to_its_end() -> None:
    assert used(PATH + "p = Path(a)" + ".parent" * 300 + "\np.touch()") == [
        "filesystem: pathlib.Path.touch"
    ]


def test_a_variable_that_is_built_up_over_many_lines_is_read() -> None:
    code = "import os\nname = 'a'\n" + "name += 'b'\n" * 100 + "os.rmdir(name)"
    assert used(code) == ["filesystem: os.rmdir"]


@pytest.mark.parametrize("name", ["shutil", "subprocess", "webbrowser", "tempfile", "pydoc"])
def test_asking_for_one_capability_gives_the_same_uses_as_asking_for_all(name: str) -> None:
    file = Facts("a.py", Path(sysconfig.get_path("stdlib"), f"{name}.py").read_bytes())
    every = file.capabilities()

    assert every
    assert {each: file.capabilities([each]).get(each) for each in every} == every
