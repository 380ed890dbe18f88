"""The languages that can be analysed. A new one is a file in `compiled/`, and a row here."""

import re
from typing import NamedTuple


class Language(NamedTuple):
    """Code is named as "module:name" in this package, and loaded on first use."""

    suffixes: str
    reader: str  # (path, text, root) to a `queries.Reader`: imports and capabilities
    suite: str | None = None  # root to a `suites.model.Suite`: tests
    declarations: str | None = None  # root to signatures
    interpreters: bytes | None = None  # a pattern for the program of a `#!` line


_SCRIPT = (
    "javascript.reader:JavaScriptReader",
    "suites.javascript:read_suite",
    "signatures.javascript:declarations",
)
_PYTHON = (
    "python.reader:PythonReader",
    "suites.python:read_suite",
    "signatures.python:declarations",
)

# By the name of the ast-grep grammar.
LANGUAGES = {
    "python": Language("py pyi pyw", *_PYTHON, rb"python|pypy|uv +run"),
    "typescript": Language("ts tsx mts cts", *_SCRIPT, rb"ts-node|tsx|deno|bun"),
    "javascript": Language("js jsx mjs cjs", *_SCRIPT, rb"node|nodejs|zx"),
    "go": Language(
        "go", "compiled.go:GoReader", "suites.go:read_suite", "signatures.go:declarations"
    ),
    "java": Language("java", "compiled.java:JavaReader", "suites.java:read_suite"),
    "rust": Language("rs", "compiled.rust:RustReader", "suites.rust:read_suite"),
    "csharp": Language("cs", "compiled.csharp:CSharpReader"),
}
_OTHER_CODE = """
    adb applescript asm astro awk bash bat c c++ cbl cc cjsx clj cljc cljs cmd coffee cpp cr cshtml
    csx cu cxx dart ejs el elm erb erl ex exs f90 fish fs fsx gd gleam groovy h hh hpp hrl hs hx
    hxx ipynb jl jsp ksh kt kts lisp lua m mjsx ml mli mm mojo nim pas php phtml pl pm ps1 psm1 pxd
    pxi pyc pyx r rake razor rb rkt s sc scala scm sh sol svelte swift tcl vb vbs vue wasm wat zig
    zsh bats feature robot
"""
_LANGUAGE_BY_SUFFIX = {
    suffix: language for language, row in LANGUAGES.items() for suffix in row.suffixes.split()
}
_CODE_SUFFIXES = frozenset((*_LANGUAGE_BY_SUFFIX, *_OTHER_CODE.split()))


def suffix_of(path: str) -> str:
    _, dot, suffix = path.rpartition("/")[2].rpartition(".")
    return suffix.lower() if dot else ""


def language_of(path: str) -> str | None:
    return _LANGUAGE_BY_SUFFIX.get(suffix_of(path))


def is_code(path: str) -> bool:
    """Whether the path names a program, in a language that can be analysed or not."""
    return suffix_of(path) in _CODE_SUFFIXES


def language_of_script(data: bytes) -> str | None:
    """The language that a `#!` line names."""
    if not data.startswith(b"#!"):
        return None
    shebang = data[:256].splitlines()[0]
    for language, row in LANGUAGES.items():
        if (programs := row.interpreters) and re.search(
            rb"[/!\s](?:%s)[\d.]*(?:\s|$)" % programs, shebang
        ):
            return language
    return None
