"""Which language a file is written in."""

import re

_SUFFIXES = {
    "python": "py pyi pyw",
    "typescript": "ts tsx mts cts",
    "javascript": "js jsx mjs cjs",
    "go": "go",
    "java": "java",
    "rust": "rs",
    "csharp": "cs",
}
_OTHER_CODE = """
    adb applescript asm astro awk bash bat c c++ cbl cc cjsx clj cljc cljs cmd coffee cpp cr cshtml
    csx cu cxx dart ejs el elm erb erl ex exs f90 fish fs fsx gd gleam groovy h hh hpp hrl hs hx
    hxx ipynb jl jsp ksh kt kts lisp lua m mjsx ml mli mm mojo nim pas php phtml pl pm ps1 psm1 pxd
    pxi pyc pyx r rake razor rb rkt s sc scala scm sh sol svelte swift tcl vb vbs vue wasm wat zig
    zsh
"""
_LANGUAGE_BY_SUFFIX = {
    suffix: language for language, suffixes in _SUFFIXES.items() for suffix in suffixes.split()
}
_CODE_SUFFIXES = frozenset((*_LANGUAGE_BY_SUFFIX, *_OTHER_CODE.split()))
_INTERPRETERS = {
    "python": rb"python|pypy|uv +run",
    "typescript": rb"ts-node|tsx|deno|bun",
    "javascript": rb"node|nodejs|zx",
}

LANGUAGES: tuple[str, ...] = tuple(_SUFFIXES)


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
    for language, programs in _INTERPRETERS.items():
        if re.search(rb"[/!\s](?:%s)[\d.]*(?:\s|$)" % programs, shebang):
            return language
    return None
