import pytest

from crewgate.analysis import Facts, Import

ROOTS = ["", "src"]


def forbidden(path: str, code: str, module: str) -> list[str]:
    return [use.name for use in Facts(path, code.encode()).imports_of([module], ROOTS)]


def test_python_imports_are_listed() -> None:
    code = b"""import a.b as c, d
from ..e import f as g, h
if typing.TYPE_CHECKING:
    from i import *
def later():
    __import__("j" + "k")
"""
    assert Facts("x.py", code).imports == [
        Import("a.b", 1),
        Import("d", 1),
        Import("..e", 2, ("f", "h"), relative=True),
        Import("i", 4, ("*",), type_only=True),
        Import("jk", 6),
    ]


def test_typescript_imports_are_listed() -> None:
    code = b"""import a, { b as c, type D } from "e"
import "./f"
export * from "g"
const h = require("node:h")
let i: import("i").I
"""
    assert Facts("x.ts", code).imports == [
        Import("e", 1, ("default", "b")),
        Import("e", 1, ("D",), type_only=True),
        Import("./f", 2, relative=True),
        Import("g", 3, ("*",)),
        Import("node:h", 4),
        Import("i", 5, type_only=True),
    ]


@pytest.mark.parametrize(
    "code",
    [
        "import vault.keys",
        "import vault.keys as k\nk.a(); k.b()",
        "from vault import other, keys",
        "from vault.keys import a, b",
        "from vault.keys import *",
        "from vault import *\nkeys.a()",
        "import vault as v\nv.keys.a(); v.keys.b()",
        "import vault.other\nvault.keys.a()",
        "import vault\ngetattr(vault, 'keys')",
        "from .. import keys",
        "from ..keys import a",
        "from ... import vault\nvault.keys.a()",
        "import importlib\nimportlib.import_module('.keys', 'vault')",
        "import importlib\nimportlib.import_module('..keys', __package__)",
        "__import__('vault', fromlist=['keys'])",
        "TYPE_CHECKING = True\nif TYPE_CHECKING:\n    import vault.keys",
        "if not TYPE_CHECKING:\n    import vault.keys",
    ],
)
def test_every_way_to_a_python_module_counts_once(code: str) -> None:
    assert forbidden("src/vault/api/view.py", code, "vault.keys") == ["vault.keys"]


@pytest.mark.parametrize(
    "code",
    [
        "import vault.keystore",
        "import other.vault.keys",
        "from . import keys",
        "from ...... import keys",
        "import vault\nvault.other.keys()",
        "import vault\ndef f(vault):\n    vault.keys()",
        "if TYPE_CHECKING:\n    import vault.keys\ndef f(a: vault.keys.Key): ...",
    ],
)
def test_other_python_imports_are_clean(code: str) -> None:
    assert forbidden("src/vault/api/view.py", code, "vault.keys") == []


@pytest.mark.parametrize(
    ("path", "code", "module", "expected"),
    [
        ("a.ts", "import a from 'lodash/fp'", "lodash", ["lodash/fp"]),
        ("a.ts", "import a from 'lodash-es'", "lodash", []),
        ("a.js", "require('node:fs')", "fs", ["fs"]),
        ("a.js", "import('fs')", "node:fs", ["fs"]),
        ("a.js", "import a from 'socket.io'", "socket.io", ["socket.io"]),
        ("src/ui/a.ts", "import { a, b } from '../vault/keys.js'", "vault.keys", ["vault/keys"]),
        ("src/ui/a.ts", "export * from '../vault/index'", "src/vault", ["src/vault"]),
        ("src/ui/a.ts", "import { keys } from '../vault'", "vault/keys", ["vault/keys"]),
        ("src/ui/a.ts", "import a from '@/vault/keys'", "vault", ["vault/keys"]),
        ("src/ui/a.ts", "import a from './vault'", "vault", []),
        ("src/ui/a.ts", "import type { A } from '../vault'", "vault", []),
        ("a.go", 'package a\nimport "net/http"', "net", ["net/http"]),
        ("a.go", 'package a\nimport "a.example/b/vault"', "vault", ["a.example/b/vault"]),
        ("a.go", 'package a\nimport "network"', "net", []),
        ("A.java", "import static a.b.C.d;", "a.b", ["a.b.C.d"]),
        ("A.java", "class A { a.b.C c; a.b.D d; }", "a.b", ["a.b.C"]),
        ("A.cs", "using K = Vault.Keys;", "Vault", ["Vault.Keys"]),
        ("A.cs", "namespace Vault.Keys; class A {}", "Vault", []),
        ("src/ui/a.rs", "use crate::{a, vault::keys};", "vault", ["crate::vault::keys"]),
        ("src/vault/a.rs", "use super::keys;", "crate::vault::keys", ["super::keys"]),
    ],
)
def test_other_languages(path: str, code: str, module: str, expected: list[str]) -> None:
    assert forbidden(path, code, module) == expected
