import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crewgate.analysis import (
    CAPABILITIES,
    Facts,
    Unreadable,
    is_code,
    language_of,
)
from crewgate.analysis.files.source import MAX_SOURCE_BYTES, is_binary

LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize 1\n" % (b"0" * 64)


def lines_using(capability: str, path: str, data: bytes) -> list[int]:
    return [use.line for use in Facts(path, data).capabilities().get(capability, [])]


@pytest.mark.parametrize(
    ("path", "language", "code"),
    [
        ("a/B.PYW", "python", True),
        ("a.d.cts", "typescript", True),
        ("a.jsx", "javascript", True),
        ("a.lua", None, True),
        ("a.py/README", None, False),
        ("a.yaml", None, False),
    ],
)
def test_the_extension_gives_the_language(path: str, language: str | None, code: bool) -> None:
    assert (language_of(path), is_code(path)) == (language, code)


@pytest.mark.parametrize(
    ("path", "data", "language"),
    [
        ("bin/go", b"#!/usr/bin/env python3.12\n", "python"),
        ("bin/go", b"#!/usr/bin/env -S node --flag\r\n", "javascript"),
        ("bin/go", b"#!/bin/sh\n# python\n", "shell"),
        ("notes.md", b"#!/usr/bin/python\n", None),
    ],
)
def test_a_script_names_its_language(path: str, data: bytes, language: str | None) -> None:
    assert Facts(path, data).language == language


@pytest.mark.parametrize(
    "data",
    [
        b"\xef\xbb\xbf# a\r\nopen(a)\r\n",
        b"# a\ropen(a)\r",
        b"# coding: latin-1\nopen('\xe9')\n",
        b"# coding: latin-1\ropen('\xe9')\r",
        b"# coding: utf-7\n+AG8-pen(a)\n",
    ],
)
def test_python_is_decoded_as_python_does(data: bytes) -> None:
    assert lines_using("filesystem", "a.py", data) == [2]


@pytest.mark.parametrize("end", ["\r", "\r\n", "\u2028"])
def test_every_line_end_closes_a_javascript_comment(end: str) -> None:
    assert len(lines_using("network", "a.js", f"// a{end}fetch(a)".encode())) == 1


@pytest.mark.parametrize(
    ("path", "data", "line"),
    [
        ("a.py", b"a = 1\nb = 2\ndef f(:\n    pass\n", 3),
        ("a.py", b"a = 1\nb = 2\nc = '\xff'\n", 3),
        ("a.py", b"# coding: nonsense\n", 1),
        ("a.py", b"# coding: hex\n", 1),
        ("a.py", b"a = 1\nb\0 = 2\n", 2),
        ("a.ts", b"let a\nlet b = (1;\n", 2),
        ("a.ts", b"let a\n'\xff'", 2),
        ("a.py", LFS_POINTER, None),
        ("a.lua", b"print(1)", None),
    ],
)
def test_what_cannot_be_read_says_where(path: str, data: bytes, line: int | None) -> None:
    with pytest.raises(Unreadable) as raised:
        _ = Facts(path, data).imports
    assert raised.value.line == line


def test_a_huge_file_is_refused() -> None:
    with pytest.raises(Unreadable, match="larger than 4 MiB"):
        _ = Facts("a.py", b"#" * (MAX_SOURCE_BYTES + 1)).imports


@pytest.mark.parametrize(("path", "core"), [("a.py", b"eval"), ("a.ts", b"eval")])
def test_deep_nesting_is_refused(path: str, core: bytes) -> None:
    with pytest.raises(Unreadable, match="nested too deeply"):
        lines_using("dynamic-code", path, b"(" * 5000 + core + b")" * 5000)


def test_binary_files_and_pointers_are_recognised() -> None:
    assert is_binary(b"\x89PNG\0")
    assert not is_binary("é".encode())
    assert Facts("a.bin", LFS_POINTER).is_lfs_pointer
    assert not Facts("a.js", LFS_POINTER + b"fetch(a)\n").is_lfs_pointer


@pytest.mark.parametrize(
    "code",
    [
        "def f[T: int = bool, *Ts = *tuple[int], **P = [int]](a: T = 1): ...",
        "type Pair[T = int] = tuple[T, T]",
        'f"{a["b"]:{c}} {"\\n".join(d)}"; t"{a!r}"',
        "try: ...\nexcept A, B: ...",
        "def f():\n    a = (b +\nc)\n    return *[a], 1",
        "if a:\n    @b\n# c\n    def d(): ...",
        "a = b'\\N'",
    ],
)
def test_current_python_is_read(code: str) -> None:
    assert lines_using("filesystem", "a.py", f"{code}\nopen(a)".encode()) == [code.count("\n") + 2]


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.ts", "interface A<in out T, out U = 1> {\n  <V>(a: V): T\n  // b\n  <W>(a: W): U\n}"),
        ("a.ts", "export type * as a from 'a'; import defer * as b from 'b'"),
        ("a.ts", "export { a } from 'a' with { type: 'json' }"),
        ("a.ts", "for (await using a of b) {}; class A { static accessor a = 1 }"),
        ("a.ts", "load<typeof import('a')>(); let a: import('a').A<B>[]"),
        ("a.ts", "declare module 'a' {\n  global {\n    var a: 1\n  }\n}"),
        ("a.ts", "interface A {\n  a: [symbol: string]\n  in: 1\n  abstract: 2\n}"),
        ("a.ts", "interface A {\n  <T>(a: T): a is B\n  <U>(a: U): a is C\n}"),
        ("a.ts", "sql<{\n  id: number\n}>`a`; type A = `\\`${B}`"),
        ("a.tsx", '<a href="?b=1&c=2">d & e</a>'),
        ("a.js", "function f(a: string): void {}"),
    ],
)
def test_current_typescript_is_read(path: str, code: str) -> None:
    assert lines_using("network", path, f"{code};\nfetch(a)".encode()) == [code.count("\n") + 2]


def test_respelling_never_parts_a_call_from_its_arguments() -> None:
    code = b"interface A {\n  <T>(): T\n  <U>(): U\n}\nrequire\n<any>('fs').rm(a)"
    with pytest.raises(Unreadable):
        lines_using("filesystem", "a.ts", code)


FRAGMENTS = [
    *("import os\n", "import a from 'fs'\n", "use std::fs;", "require", "import", "getattr"),
    *("open", "fetch", "os", "a", "self", "this", "'fs'", '""', "f'{a}'", "`${a}`", "new "),
    *("const ", "class a", "def a", "lambda", "await ", "return ", " as ", "=>", "()", "[]", "{}"),
    *"()[]{}.,:;=*/+ \n",
]


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(
    st.sampled_from(["a.py", "a.ts", "a.js", "a.rs"]),
    st.lists(st.sampled_from(FRAGMENTS), max_size=8).map("".join),
)
def test_any_text_is_unreadable_or_gives_lines_of_the_file(path: str, code: str) -> None:
    try:
        lines = [line for it in CAPABILITIES for line in lines_using(it, path, code.encode())]
    except Unreadable as error:
        lines = [error.line or 1]
    assert all(1 <= line <= code.count("\n") + 1 for line in lines)
