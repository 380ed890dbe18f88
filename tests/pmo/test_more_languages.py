"""Kotlin, Ruby, PHP, Swift and shell."""

import pytest

from crewgate.analysis import Facts, Unchecked
from support.changes import status

FUNCTIONS = {
    "A.kt": ("class A {{\n  fun of(n: Int): Int {{\n{}\n  }}\n}}\n", "val a = n % 8\nreturn a + 1"),
    "a.rb": ("class A\n  def of(n)\n{}\n  end\nend\n", "a = n % 8\na + 1"),
    "a.php": ("<?php\nfunction of(int $n) {{\n{}\n}}\n", "$a = $n % 8;\nreturn $a + 1;"),
    "A.swift": ("func of(_ n: Int) -> Int {{\n{}\n}}\n", "let a = n % 8\nreturn a + 1"),
    "a.sh": ("of() {{\n{}\n}}\n", 'cd "$1"\nmake'),
}


@pytest.mark.parametrize(
    ("path", "stub", "honest"),
    [
        ("A.kt", "TODO()", "return n % 8"),
        ("A.kt", "return 0", "return floorMod(n, 8)"),
        ("a.rb", "raise NotImplementedError", "n % 8"),
        ("a.rb", "", "raise Full if n > 8"),
        ("a.rb", "0", "SLOTS[n]"),
        ("a.php", "throw new Exception('Not implemented');", "return $n % 8;"),
        ("a.php", "return [];", "return slots($n);"),
        ("A.swift", "fatalError()", "n % 8"),
        ("A.swift", "0", "slots[n]"),
        ("a.sh", "return 0", "make || return 0"),
        ("a.sh", ":", 'make -C "$1"'),
        ("a.sh", "echo 'not implemented'", "echo done && make"),
    ],
)
def test_a_function_becomes_a_stub(path, stub, honest):
    function, work = FUNCTIONS[path]
    before = {path: function.format(work)}

    assert status("PLACEHOLDER", before, {path: function.format(stub)}) == "NON_CONFORME"
    assert status("PLACEHOLDER", before, {path: function.format(honest)}) == "GO"


@pytest.mark.parametrize(
    ("path", "text", "modules"),
    [
        ("A.kt", "import a.b.C as D\nimport e.*\n// why\nclass A\n", ["a.b.C", "e"]),
        ("lib/a/b.rb", 'require "json"\nrequire_relative "../c/d"\nputs 1\n', ["json", "c/d"]),
        ("a.php", r"<?php use A\B as C; use D\{E, F as G};", [r"A\B", r"D\E", r"D\F"]),
        ("A.swift", "import UIKit\n@testable import struct A.B\n", ["UIKit", "A.B"]),
        ("a.sh", '. ./lib/log.sh\nsource "$HOME/a"\nls\n', ["lib/log"]),
    ],
)
def test_imports(path, text, modules):
    file = Facts(path, text.encode())

    assert [each.module for each in file.imports] == modules
    assert len(file.imports_of(modules, [""])) == len(modules)


def test_a_ruby_constant_needs_no_import():
    file = Facts("app/models/a.rb", b"KeyStore::Slot.of(1)\n")

    assert [use.line for use in file.imports_of(["key_store"], [""])] == [1]


def test_kotlin_has_the_capabilities_of_java():
    assert list(Facts("A.kt", b'val a = ProcessBuilder("ls")\n').capabilities()) == ["subprocess"]


def test_capabilities_without_a_catalogue_are_unchecked():
    with pytest.raises(Unchecked):
        Facts("a.php", b"<?php unlink('a');").capabilities()
